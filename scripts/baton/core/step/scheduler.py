"""What should happen next, as pure functions of the ledger's records and the time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from baton.core.store.model import Attempt, FinalState, Task, TaskState

DEAD_ENDS: tuple[TaskState, ...] = ("failed", "skipped", "cancelled")


def ready(tasks: Mapping[str, Task], open_attempts: Iterable[Attempt], now: float) -> list[Task]:
    """The tasks that could be sent now: gates first, then in plan order. Several may be for one agent.

    Those that cannot do without a dropped task have been dropped with it, so the others do not wait for it.
    """
    busy_agents, unreleased = set(), set()
    for attempt in open_attempts:
        busy_agents.add("" if attempt.parallel else attempt.agent)
        unreleased.add(attempt.task)
    delivered = {
        name for name, task in tasks.items() if task.state == "done" or task.dropped or task.set_aside
    }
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


def follows(task: Task) -> bool:
    """Whether it has yet to start, so that its state depends only on the tasks before it."""
    if task.dropped:
        return bool(task.dropped_with)
    return task.state in ("waiting", "skipped") or task.asks == "consent"


def lost(tasks: Mapping[str, Task]) -> dict[str, Task]:
    """The tasks that give no result as things stand, each with the task to blame, which may be itself."""
    from graphlib import TopologicalSorter  # check_status.py starts faster without it

    blame: dict[str, Task] = {}
    for name in TopologicalSorter({task.id: task.after for task in tasks.values()}).static_order():
        task = tasks[name]
        own = task if task.state in DEAD_ENDS else None
        if cause := _cause([tasks[other] for other in task.after], blame) if follows(task) else own:
            blame[name] = cause
    return blame


def _cause(before: list[Task], blame: Mapping[str, Task]) -> Task | None:
    """Why a task that comes after these cannot start."""
    needed = [task for task in before if not task.set_aside]
    gone = [(task, blame[task.id]) for task in needed if task.id in blame]
    # A task goes on without some of a group that were dropped, and without a branch that was not taken.
    groups = {task.group for task in needed if task.group and task.id not in blame}
    fatal = [
        cause
        for task, cause in gone
        if not (cause.is_passed_over or (cause.dropped and task.group in groups))
    ]
    if fatal:
        return max(fatal, key=lambda cause: cause.dropped)
    return (
        min((cause for _, cause in gone), key=lambda cause: cause.dropped)
        if gone and len(gone) == len(needed)
        else None
    )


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
