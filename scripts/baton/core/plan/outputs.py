"""Seeing to it that no two agents write the same `output`."""

from __future__ import annotations

import os
from collections.abc import Sequence

from baton.base.errors import BatonError
from baton.core.key import find_key
from baton.core.plan.reading import Reading
from baton.core.step.scheduler import downstream
from baton.core.store.model import Task
from baton.core.work.files import is_a_path, output_of_one


def one_each(group: list[Task], reading: Reading) -> list[Task]:
    """The tasks of one entry, each with a path of its own where they would have shared one."""
    return [
        task._replace(output=output_of_one(task.output, task.id.removeprefix(f"{task.group}.")))
        if any(other is not task and _clash(task, other, reading) for other in group)
        else task
        for task in group
    ]


def check_apart(tasks: Sequence[Task], reading: Reading) -> None:
    """Tasks may share a folder, and one may work on the file of a task that it comes after."""
    unfinished = [task for task in reading.existing.values() if task.state != "done" and not task.dropped]
    everything = {**reading.existing, **{task.id: task for task in tasks}}
    writers: dict[str, list[Task]] = {}
    for task in (*unfinished, *tasks):
        if os.path.splitext(task.output)[1] and (place := _place(task, reading)):
            writers.setdefault(place, []).append(task)
    for group in (group for group in writers.values() if len(group) > 1):
        later = {task.id: downstream(everything, [task.id]) for task in group}
        for at, task in enumerate(group):
            for other in () if task.id in reading.existing else group[:at]:
                is_in_order = task.id in later[other.id] or other.id in later[task.id]
                if not is_in_order and _clash(task, other, reading):
                    raise BatonError(
                        f"the tasks {other.id!r} and {task.id!r} would both write {task.output[:200]!r}. "
                        "Give each its own `output`, or put one `after` the other."
                    )


def _clash(one: Task, other: Task, reading: Reading) -> bool:
    place = _place(one, reading)
    if not place or place != _place(other, reading):
        return False
    return not any(find_key(name).keeps_apart(one, other) for name in one.given if name in other.given)


def _place(task: Task, reading: Reading) -> str:
    """Where the output goes, or nothing if it is no path. Agents whose folder is unknown may share one."""
    if not is_a_path(task.output):
        return ""
    folder = reading.transport(task.agent).folder(reading.spec(task.agent)) or ""
    return os.path.abspath(os.path.join(folder, os.path.expanduser(task.output))).casefold()
