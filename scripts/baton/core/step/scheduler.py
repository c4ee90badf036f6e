"""What should happen next, as pure functions of the ledger's records and the time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from baton.core.store.model import Attempt, FinalState, Task, TaskState

_DEAD_ENDS: tuple[TaskState, ...] = ("failed", "skipped", "cancelled")


def is_excused(task: Task) -> bool:
    """Whether what comes after it goes on without it, as when one of several agents was dropped."""
    return task.set_aside or (task.dropped and bool(task.group))


def ready(tasks: Mapping[str, Task], open_attempts: Iterable[Attempt], now: float) -> list[Task]:
    """The tasks that could be sent now: gates first, then in plan order. Several may be for one agent."""
    busy_agents, unreleased = set(), set()
    for attempt in open_attempts:
        busy_agents.add("" if attempt.parallel else attempt.agent)
        unreleased.add(attempt.task)
    delivered = {name for name, task in tasks.items() if task.state == "done" or is_excused(task)}
    delivered -= unreleased
    found = [
        task
        for task in tasks.values()
        if task.state == "waiting"
        and task.agent not in busy_agents
        and delivered.issuperset(task.after)
        and task.id not in unreleased
        and task.not_before <= now
    ]
    return sorted(found, key=lambda task: not (task.owner or task.to_clarify))


def downstream(tasks: Mapping[str, Task], roots: Iterable[str]) -> dict[str, str]:
    """Every task that depends on one of `roots`, however indirectly, with that root."""
    reached = {root: root for root in roots}
    if not reached:
        return {}
    dependents: dict[str, list[str]] = {}
    for task in tasks.values():
        for needed in task.after:
            dependents.setdefault(needed, []).append(task.id)
    found, queue = {}, list(reached)
    for current in queue:
        for dependent in dependents.get(current, ()):
            if dependent not in reached:
                reached[dependent] = found[dependent] = reached[current]
                queue.append(dependent)
    return found


def doomed(tasks: Mapping[str, Task]) -> dict[str, str]:
    """The waiting tasks that can never start, each with the task that is to blame."""
    roots = [task.id for task in tasks.values() if task.state in _DEAD_ENDS and not is_excused(task)]
    return {name: root for name, root in downstream(tasks, roots).items() if tasks[name].state == "waiting"}


def final_state(tasks: Mapping[str, Task], open_attempts: Iterable[Attempt]) -> FinalState | None:
    """How the run ends, once nothing is left to do or to wait for."""
    if any(True for _ in open_attempts):
        return None
    if any(task.state in ("waiting", "running", "blocked") for task in tasks.values()):
        return None
    # The chore of a gate or a plan key matters only through what its owner made of it.
    counted = [task for task in tasks.values() if not (task.dropped or task.owner or task.set_aside)]
    states = {task.state for task in counted if not (task.chore and task.state == "cancelled")}
    if "failed" in states:
        return "failed"
    if "cancelled" in states or (tasks and not counted):
        return "cancelled"
    return "failed" if "skipped" in states else "done"


def after_failure(task: Task, detail: str, retry_max: int, not_before: float = 0.0) -> Task:
    failures = task.failures + 1
    state: TaskState = "waiting" if failures < retry_max else "failed"
    return task._replace(state=state, failures=failures, note=detail, not_before=not_before)
