"""A batch that comes after another over the same items follows it item by item.

Each of its tasks then comes after its twin, the other batch's task for that item. It gets only that result,
does not wait for the other items or fail with them, and its `when` goes by that twin's choice.
"""

from __future__ import annotations

import os
from collections.abc import Iterable

from baton.base.stored import record
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.keys.each.source import Source, path_of


def has_same_items(one: Task, other: Task) -> bool:
    """Whether both are templates of batches, with the same `each`."""
    if one.item or other.item or not (one.given.get("each") and other.given.get("each")):
        return False
    first, second = (record(Source, task.given["each"]) for task in (one, other))
    return first._replace(items=tuple(first.items)) == second._replace(items=tuple(second.items))


class Twins:
    def __init__(self, run: Run, template: Task, unlisted: Iterable[str] = ()) -> None:
        self._run = run
        self.batches = {name for name in template.after if has_same_items(template, run.tasks[name])}
        self.are_made = any(run.tasks[name].state == "done" for name in self.batches)
        self._by_item: dict[str, dict[str, str]] = {}  # the twins' ids, by their batches' in small letters
        gone = set(unlisted)
        for task in run.tasks.values() if self.batches else ():
            if task.item and task.group in self.batches and task.id not in gone:
                same = _identity(record(Source, task.given["each"]), task.item)
                self._by_item.setdefault(same, {})[task.group.casefold()] = task.id

    def of(self, source: Source, item: str) -> dict[str, str]:
        return self._by_item.get(_identity(source, item), {})

    def linked(self, task: Task, source: Source) -> Task:
        """An item's task with its twins in place of their batches."""
        if not self.batches:
            return task
        own, before = self.of(source, task.item), (self._run.tasks[name] for name in task.after)
        after = [one.id for one in before if (one.group if one.item else one.id) not in self.batches]
        votes = {
            own.get(name.casefold(), name): wanted for name, wanted in task.given.get("when", {}).items()
        }
        given = {**task.given, "when": votes} if votes else task.given
        return task._replace(after=[*after, *own.values()], given=given)


def _identity(source: Source, item: str) -> str:
    """A batch with `repo` names its files from another folder than one without."""
    return os.path.realpath(path_of(source, item)) if source.files else item
