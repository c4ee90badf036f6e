"""Asking the user, once, before a model starts whose spending the run's budget cannot count.

Such an agent's tasks wait for the answer, and the others go on. Plain programs spend no tokens, so they are
never asked about.
"""

from __future__ import annotations

from baton.base.stored import record
from baton.base.usage import Usage
from baton.base.words import say
from baton.core.control.questions import UNCOUNTED
from baton.core.hooks import Hooks
from baton.core.store.model import OPEN_STATES, Attempt, Spec, Task
from baton.core.store.run import Run, agent_spec
from baton.core.transport import Transports, transport_for


def ask_about_uncounted(hooks: Hooks, transports: Transports) -> None:
    """Put the question, change it or withdraw it, to fit the tasks as they now stand."""
    run = hooks.run
    if not run.budget or "consent" in run.asked:
        return

    def is_uncounted(name: str, spec: Spec) -> bool:
        transport = transport_for(transports, spec)
        if name in run.allowed_uncounted or not transport.is_model(spec):
            return False
        return name in unpriced or not run.budget.keys() & set(transport.units(spec))

    def named(name: str) -> Spec:
        return {"agent": name, **agent_spec(run.agents, name)}

    tasks = [task for task in run.tasks.values() if _is_budgeted(task)]
    unpriced = {one.agent for task in tasks for one in run.attempts(task.id) if _went_uncounted(run, one)}
    due = {task.agent: run.spec(task) for task in tasks if task.state == "waiting"}
    helpers = {name: None for task in tasks if task.state in OPEN_STATES for name in _helpers(hooks, task)}
    due = {**{name: named(name) for name in helpers}, **due}
    names = [name for name, spec in due.items() if is_uncounted(name, spec)]
    if names:  # one answer also covers those that the run needs only later
        names += (name for name in run.named_agents if name not in due and is_uncounted(name, named(name)))
        agents = ("、" if run.lang == "zh" else ", ").join(names)
        run.ask(UNCOUNTED, say(run.lang, "ask_uncounted", agents=agents))
    else:
        run.unask(UNCOUNTED)
    if names != run.uncounted:
        run.uncounted = names


def allow(run: Run) -> None:
    run.allowed_uncounted, run.uncounted = [*run.allowed_uncounted, *run.uncounted], []


def holds(run: Run, task: Task) -> bool:
    return UNCOUNTED in run.asked and task.agent in run.uncounted and _is_budgeted(task)


def _helpers(hooks: Hooks, task: Task) -> list[str]:
    """Those who may yet review a task, share it or take it over. They are asked about at the start."""
    reviewers = [task.review["by"]] if task.review else []
    return [*reviewers, *(task.shared_by if task.state == "waiting" else ()), *hooks.successors(task)]


def _is_budgeted(task: Task) -> bool:
    """A check spends nothing, and a summary is one short turn, which must not hold up the results."""
    return not task.is_check and bool(task.serves or not task.owner)


def _went_uncounted(run: Run, attempt: Attempt) -> bool:
    """Whether it surely spent something, and none of that is known in the budget's units.

    So it is with a model that has no price, and with a CLI that was stopped before it gave its totals.
    """
    if attempt.phase != "closed":
        return False
    usage = record(Usage, attempt.usage)
    tokens = (usage.input or 0) + (usage.output or 0)
    if (tokens and "tokens" in run.budget) or (usage.usd is not None and "usd" in run.budget):
        return False
    return bool(tokens or (attempt.taken and 0 < attempt.deadline <= attempt.ended))
