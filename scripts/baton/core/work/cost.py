"""What a run has cost, and whether its budget is spent."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from baton.base.stored import record
from baton.base.usage import Usage
from baton.base.words import say
from baton.core.store.model import Attempt, Task
from baton.core.store.run import Run

OVERRUN = 1.25  # turns that are out may take the run this far past its budget, so that most can finish


def total(usages: Iterable[Usage]) -> Usage:
    """The sum of what is known. A field stays None when nothing is known of it."""
    known = ([value for value in column if value is not None] for column in zip(Usage(), *usages))
    sums: list[Any] = [round(sum(values), 6) if values else None for values in known]
    return Usage(*sums)


def usage_of(attempts: Iterable[Attempt]) -> Usage:
    return total(record(Usage, attempt.usage) for attempt in attempts if attempt.usage)


def seconds_of(run: Run, attempts: Iterable[Attempt]) -> float | None:
    spans = [max(0.0, (attempt.ended or run.now()) - attempt.created) for attempt in attempts]
    return round(sum(spans), 3) if spans else None


def attempts_of(run: Run, tasks: Iterable[Task] | None = None) -> list[Attempt]:
    """Every attempt at these tasks, or in the whole run."""
    chosen = run.tasks.values() if tasks is None else tasks
    return [attempt for task in chosen for attempt in run.attempts(task.id)]


def by_agent(run: Run) -> dict[str, list[Attempt]]:
    """Each agent's attempts. A check is no agent."""
    found: dict[str, list[Attempt]] = {}
    for attempt in attempts_of(run, (task for task in run.tasks.values() if task.gate_kind != "check")):
        found.setdefault(attempt.agent, []).append(attempt)
    return found


def spent(run: Run, at_work: Iterable[Usage] = ()) -> dict[str, float]:
    """In the budget's own terms. Cached tokens cost a fraction of the others, and are not counted.

    The ledger has only the turns that are over. `at_work` is what others have cost so far.
    """
    usage = total([usage_of(attempts_of(run)), *at_work])
    return {"tokens": (usage.input or 0) + (usage.output or 0), "usd": usage.usd or 0.0}


def overspent(run: Run, at_work: Iterable[Usage] = ()) -> str:
    """The question for the user, if the budget is spent."""
    so_far = spent(run, at_work) if run.budget else {}
    for unit, limit in run.budget.items():
        if so_far[unit] - run.spent_before.get(unit, 0) >= limit:
            return say(run.lang, "budget", spent=amount(unit, so_far[unit]), limit=amount(unit, limit))
    return ""


def room(run: Run, at_work: Iterable[Usage] = ()) -> dict[str, float]:
    """How much more the turns that are out may spend before they are stopped, in each unit of the budget."""
    so_far = spent(run, at_work) if run.budget else {}
    return {
        unit: limit * OVERRUN - (so_far[unit] - run.spent_before.get(unit, 0))
        for unit, limit in run.budget.items()
    }


def amount(unit: str, value: float) -> str:
    if unit == "tokens":
        return f"{value:,.0f} tokens"
    return f"${value:.4f}" if 0 < value < 0.1 else f"${value:,.2f}"
