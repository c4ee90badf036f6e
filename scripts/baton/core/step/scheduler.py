"""What should happen next, as pure functions of the ledger's records and the time."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping

from baton.core.store.model import Attempt, FinalState, Task, TaskState

DEAD_ENDS: tuple[TaskState, ...] = ("failed", "skipped", "cancelled")


def ready(
    tasks: Mapping[str, Task], open_attempts: Iterable[Attempt], full: set[str] | frozenset[str] = frozenset()
) -> Iterator[Task]:
    """The waiting tasks that have what they need: chores first, then in plan order.

    Those whose agents are all `full` are left out, and the caller may add to that set as it goes.
    """
    unreleased = {attempt.task for attempt in open_attempts}
    waiting = [task for task in tasks.values() if task.state == "waiting"]
    if any(task.owner or task.to_clarify for task in waiting):
        waiting.sort(key=lambda task: not (task.owner or task.to_clarify))
    for task in waiting:
        if task.agent in full and full.issuperset(task.shared_by):
            continue
        if task.id not in unreleased and has_its_needs(task, tasks, unreleased):
            yield task


def has_its_needs(task: Task, tasks: Mapping[str, Task], unreleased: Container[str] = ()) -> bool:
    """A task that cannot do without a lost one has been marked as lost itself, so the rest need not wait."""
    for name in task.after:
        before = tasks[name]
        is_spared = before.dropped or before.set_aside or (task.needs_any and before.state in DEAD_ENDS)
        if name in unreleased or not (before.state == "done" or is_spared):
            return False
    return True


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
        if cause := _cause(task, tasks, blame) if follows(task) else own:
            blame[name] = cause
    return blame


def _cause(task: Task, tasks: Mapping[str, Task], blame: Mapping[str, Task]) -> Task | None:
    """Why the task cannot start."""
    needed = [tasks[name] for name in task.after if not tasks[name].set_aside]
    gone = [(before, blame[before.id]) for before in needed if before.id in blame]
    # It goes on without some of a group that were dropped, and without a branch that was not taken.
    groups = {before.group for before in needed if before.group and before.id not in blame}
    fatal = [
        cause
        for before, cause in gone
        if not (task.needs_any or cause.is_passed_over or (cause.dropped and before.group in groups))
    ]
    if fatal:
        return max(fatal, key=lambda cause: cause.dropped)
    if gone and len(gone) == len(needed):
        return min((cause for _, cause in gone), key=lambda cause: cause.dropped)
    return None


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
