"""Changing a live or ended run: adding, amending and dropping tasks. A bad change is refused whole."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from baton.base.errors import BatonError
from baton.base.words import say
from baton.core.step.engine import Engine
from baton.core.store.model import Task
from baton.core.store.run import MAX_TASKS, Run


class Change(NamedTuple):
    tasks: Sequence[str]  # those that the user named
    dependents: Sequence[str] = ()  # done again, or dropped with them
    still_working: Sequence[str] = ()  # agents that could not be stopped


def members(run: Run, name: str) -> list[Task]:
    """The task with this id, and every task of the group with it."""
    return [task for task in run.tasks.values() if name in (task.id, task.group)] or [run.task(name)]


def named(run: Run, name: str) -> list[Task]:
    """The tasks that a name in a steering command stands for."""
    tasks = members(run, name)
    if tasks[0].is_gate:
        raise BatonError(f"{name} is a gate of {tasks[0].serves}. Name that task, or `accept` it.")
    if all(task.owner for task in tasks):
        raise BatonError(
            f"{name} is Baton's own work for the plan's `{tasks[0].owner}`. Name a task of the plan."
        )
    return tasks


def add(run: Run, tasks: Sequence[Task], settings: Mapping[str, Any], needs_consent: bool) -> Change:
    """`tasks` and `settings` come from core/plan/parse.py, which has checked them against the run."""
    if len(run.tasks) + len(tasks) > MAX_TASKS:
        raise BatonError(f"a run holds at most {MAX_TASKS:,} tasks. Start a new run.")
    with run.change():
        for key, value in settings.items():
            if value != run.settings.get(key):
                run.put(key, value)
        for task in tasks:
            run.save(task._replace(needs_consent=needs_consent))
        run.warnings = None
        run.reopen()
    return Change([task.id for task in tasks])


def amend(engine: Engine, name: str, prompt: str) -> Change:
    """Change the instruction. Nothing made for the old one counts, so what was built on it is done again."""
    run = engine.run
    if not prompt.strip():
        raise BatonError(
            "the new prompt is empty. Give the whole instruction, as the agent should now read it."
        )
    with run.change():
        tasks = named(run, name)
        tasks = [task for task in tasks if not task.dropped] or tasks
        if run.playbook_name and any(task.state == "done" for task in tasks):
            raise BatonError(
                f"{name} is done, and the {run.playbook_name} has built on it. Use its own commands."
            )
        working = []
        # One of the group that stays dropped must have the new instruction too, if it is brought back.
        for task in [] if tasks[0].dropped else [task for task in named(run, name) if task.dropped]:
            run.save(task._replace(prompt=prompt.strip(), title="", answers=()))
        for task in tasks:
            # The user's answers were about the old instruction, and must not outrank the new one.
            working += engine.dependents.start_over(
                task._replace(prompt=prompt.strip(), title="", answers=())
            )
            run.log("amended", task=task.id, detail=prompt.strip())
        run.reopen()
        effects = engine.tidy()
    return _change(tasks, effects.redone, [*working, *effects.still_working])


def drop(engine: Engine, name: str, reason: str = "") -> Change:
    """Withdraw a task, with those that cannot start without it. The run can be done without them."""
    run = engine.run
    with run.change():
        tasks = [task for task in named(run, name) if task.state != "done" and not task.dropped]
        if not tasks:
            raise BatonError(f"{name} is done or dropped already, so there is nothing to drop.")
        why, working = reason or say(run.lang, "dropped"), []
        for task in tasks:
            working += engine.watcher.withdraw(task.id, why)
            run.save(task._replace(state="cancelled", dropped=True, set_aside=False, gate="", note=why))
        if run.ended != "cancelled":
            run.reopen()
        effects = engine.tidy()
    return _change(tasks, effects.dropped, [*working, *effects.still_working])


def _change(tasks: Sequence[Task], dependents: Sequence[str], working: Sequence[str]) -> Change:
    named = [task.id for task in tasks if not task.owner]
    return Change(named, list(dict.fromkeys(dependents)), list(dict.fromkeys(working)))


def drop_all(engine: Engine, names: Sequence[str]) -> Change:
    change = Change([])
    with engine.run.change():
        for name in names:
            if name not in (*change.tasks, *change.dependents):
                change = Change(*([*old, *new] for old, new in zip(change, drop(engine, name))))
    return change
