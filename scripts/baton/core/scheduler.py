"""What should happen next, as pure functions of the ledger's records and the time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from baton.core.model import Attempt, Task

_DEAD_ENDS = ("failed", "skipped", "cancelled")


def ready(tasks: Mapping[str, Task], open_attempts: Iterable[Attempt], now: float) -> Iterator[Task]:
    """The tasks that could be sent now, in plan order. Several may be for one agent."""
    busy_agents, unreleased = set(), set()
    for attempt in open_attempts:
        busy_agents.add(attempt.agent)
        unreleased.add(attempt.task)
    delivered = {name for name, task in tasks.items() if task.state == "done"} - unreleased
    for task in tasks.values():
        if (
            task.state == "waiting"
            and delivered.issuperset(task.after)
            and task.agent not in busy_agents
            and task.id not in unreleased
            and task.not_before <= now
        ):
            yield task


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
    roots = [task.id for task in tasks.values() if task.state in _DEAD_ENDS]
    return {name: root for name, root in downstream(tasks, roots).items() if tasks[name].state == "waiting"}


def final_state(tasks: Mapping[str, Task], open_attempts: Iterable[Attempt]) -> str | None:
    """done or failed once nothing is left to do or to wait for."""
    if any(True for _ in open_attempts):
        return None
    states = {task.state for task in tasks.values()}
    if states & {"waiting", "running", "blocked"}:
        return None
    return "failed" if states & {"failed", "skipped"} else "done"


def after_failure(task: Task, detail: str, retry_max: int, not_before: float = 0.0) -> Task:
    failures = task.failures + 1
    state = "waiting" if failures < retry_max else "failed"
    return task._replace(state=state, failures=failures, note=detail, not_before=not_before)
