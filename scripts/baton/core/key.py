"""What a plan key gives: how its value is read, and the hook that acts on it.

The key NAME is the module or package `baton/keys/NAME`, whose `KEY` is a subclass of `Key`. It is imported
only for a plan that has the key, and for that plan's run.

    class Deadline(Key):
        on_task = True

        @classmethod
        def read(cls, fields: Fields, reading: Reading) -> str:
            return fields.text("deadline")

        def context(self, task: Task) -> str:
            return f"It is due on {self.of(task)}." if self.of(task) else ""

    KEY = Deadline

State is declared with base/stored.py: `MyState(run)` for the run, `MyNotes(run.notes(task.id))` for a task.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from baton.base.files import SCRIPTS
from baton.core.playbook import Hook, Outcome
from baton.core.store.model import Gate, Task

if TYPE_CHECKING:
    from baton.core.plan.fields import Fields
    from baton.core.plan.reading import Reading


class Key(Hook):
    name = ""  # set from the module's name
    on_plan = False  # where a plan may have it. With both, the plan's value is each task's default.
    on_task = False
    order = 50  # keys are called from the lowest to the highest, after the playbook

    # Reading a plan, or the tasks that `add` brings. Raise BatonError to refuse it.

    @classmethod
    def read(cls, fields: Fields, reading: Reading) -> Any:
        """The value to store, as JSON. `fields` are those of the plan or the task that has the key."""
        raise NotImplementedError

    @classmethod
    def expand(cls, tasks: list[Task], reading: Reading) -> list[Task]:
        """The tasks that one entry with this key stands for. It is given one for each of its agents."""
        return tasks

    @classmethod
    def check(cls, tasks: Sequence[Task], reading: Reading) -> None:
        """Refuse what shows only in all the new tasks together. Their `after` now holds task ids."""

    @classmethod
    def keeps_apart(cls, one: Task, other: Task) -> bool:
        """Whether two tasks that have this key may have the same `output`, as neither could overwrite it."""
        return False

    # The stored values.

    @classmethod
    def of(cls, task: Task) -> Any:
        """The task's value, or None."""
        return task.given.get(cls.name)

    @property
    def of_plan(self) -> Any:
        """The plan's value, or None."""
        return self.run.given.get(self.name)

    # Hooks that a playbook has in another form.

    def gates(self, task: Task, gates: Sequence[Gate]) -> Sequence[Gate]:
        """The gates so far, with this key's put where they belong."""
        return gates

    # Chores: work that the key itself gives to an agent. No other hook sees one, it passes no gate, and it is
    # not among the run's tasks. It never asks the user for a retry: it is done, or it fails.

    def start_chore(self, chore: Task) -> Task:
        """Send a chore, or send again one that has ended. Its `prompt` is the whole brief.

        `serves` may name the task that it is about. Returns it as stored, with an id that no task has.
        """
        run, name = self.run, chore.id
        while name in run.tasks and run.tasks[name].owner != self.name:
            name += "_"
        before = run.tasks.get(name)
        attempt, version = (before.attempt, before.version + 1) if before else (0, 0)
        return run.save(
            chore._replace(id=name, chore=True, owner=self.name, attempt=attempt, version=version)
        )

    def chore_outcome(self, chore: Task, outcome: Outcome) -> Outcome:
        """As `Hook.review`, for one of this key's chores."""
        return outcome

    def chore_finished(self, chore: Task, text: str) -> None:
        """As `Hook.finished`, for one of this key's chores."""


@cache
def key_names() -> Sequence[str]:
    names = (name.removesuffix(".py") for name in os.listdir(SCRIPTS / "baton" / "keys"))
    return sorted(name for name in names if name.isidentifier() and not name.startswith("_"))


def find_key(name: str) -> type[Key]:
    key = cast("type[Key]", import_module(f"baton.keys.{name}").KEY)
    key.name = name
    return key
