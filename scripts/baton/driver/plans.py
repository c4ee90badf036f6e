"""Starting a run from a plan, and adding a plan's tasks to a run."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from baton.base.errors import BatonError
from baton.base.words import say
from baton.core.control import answers, steering
from baton.core.plan.parse import Plan, parse_addition, parse_agent, parse_plan
from baton.core.plan.read import read_json
from baton.core.plan.variables import filled
from baton.core.store.folders import copy_in, create_run, find_run, is_run, outputs
from baton.core.store.run import Run, agent_spec
from baton.core.store.settings import Settings
from baton.core.transport import transport_for
from baton.driver.wiring import Wiring, engine_for


def open_plan(
    source: str,
    settings: dict[str, Any],
    out: str | None,
    assignments: Sequence[str] = (),
    confirmed: bool = False,
    has_courier: bool = True,
) -> Run:
    """A new run of the plan at `source`, or the run there if it is one that awaits consent."""
    if is_run(Path(source)) or is_run(outputs(out) / source):
        run = find_run(source, out)
        if confirmed:
            answers.confirm(run)
        return run
    return create_from(filled(read_json(source, "plan"), assignments), settings, out, confirmed, has_courier)


def create_from(
    fields: Any, settings: dict[str, Any], out: str | None, confirmed: bool = False, has_courier: bool = True
) -> Run:
    """A new run of a plan that has been read."""
    wiring, given = Wiring(settings), Settings(settings)
    plan = parse_plan(fields, wiring, given.retry_max, out, given.sender or "")
    if not has_courier:
        _refuse_residents(plan, wiring)
    if plan.needs_consent and not confirmed:
        given.asked = {"consent": say(Settings(plan.settings).lang, "consent")}
    return create_run(out, {**settings, **plan.settings}, plan.tasks, files=plan.files)


def _refuse_residents(plan: Plan, wiring: Wiring) -> None:
    for name in plan.agent_names:
        if transport_for(wiring, agent_spec(Settings(plan.settings).agents, name)).needs_courier:
            raise BatonError(
                f"{name} is a resident agent: only a model can send to it. Use `start`, then `wait`."
            )


def add_plan(
    run: Run, source: str, given: dict[str, Any], assignments: Sequence[str] = (), confirmed: bool = False
) -> steering.Change:
    """`given` are settings for a run that began without them, as when it had no resident agent."""
    if run.playbook_name:
        raise BatonError(f"this is a {run.playbook_name} run, which makes its own tasks. Use its commands.")
    value = filled(read_json(source, "plan"), assignments)
    with run.lock():
        # A copy, since a transport's `check` adds to the settings, and a refusal must leave none of that.
        settings = {**run.settings, **{key: item for key, item in given.items() if not run.settings.get(key)}}
        plan = parse_addition(value, Wiring(settings), run)
        copy_in(run.folder, plan.files)
        return steering.add(
            run, plan.tasks, {**settings, **plan.settings}, plan.needs_consent and not confirmed
        )


def hand_over(run: Run, names: Sequence[str], name: str, answer: str, force: bool) -> None:
    """`retry --agent`. The agent is checked like one in a plan, and runs with its own permissions."""
    if run.playbook_name:
        raise BatonError(f"this is a {run.playbook_name} run, which casts its own roles. Use its commands.")
    with run.change():
        settings = dict(run.settings)
        agent, needed = parse_agent(name.strip(), Wiring(settings), run, answers.to_hand_over(run, names))
        steering.add(run, (), {**settings, **needed}, needs_consent=False)
        answers.hand_over(engine_for(run), names, agent, answer, force)
