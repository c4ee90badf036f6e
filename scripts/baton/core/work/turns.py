"""The hook for tasks that work in one folder, where each would meet the others' half-made changes.

Coding agents that may write in one checkout take turns. Other programs run side by side, and a check that
fails beside one is run again when the folder is quiet.
"""

from __future__ import annotations

import math
import os
from functools import cache
from typing import TYPE_CHECKING, Callable

from baton.base.stored import State, Stored
from baton.core.playbook import Hook
from baton.core.store.model import Attempt, Task
from baton.core.store.run import Run
from baton.core.work.users_checkout import checkout_around, written_folder

if TYPE_CHECKING:
    from baton.core.transport import Transports


class TurnNotes(State):
    checkout = Stored("turn_in", "")  # the one that the task has to itself while it is running
    repeated = Stored("check_repeated", 0)  # the attempt whose check is run, or was run, a second time


class Turns(Hook):
    def __init__(
        self, run: Run, transports: Transports | None, has_own_folder: Callable[[Task], bool]
    ) -> None:
        super().__init__(run)
        self.transports, self._has_own_folder = transports, has_own_folder
        self._place = cache(lambda folder: checkout_around(folder) or os.path.realpath(folder))
        self._seen = -1  # the ledger's revision for which the next three were found
        self._at_gates: set[str] = set()  # the checks and reviews that are under way
        self._taken: dict[str, str] = {}  # the task whose turn it is, by checkout
        self._repeating: set[str] = set()  # the places in which a check is to be run again

    def holds(self, task: Task) -> bool:
        self._look()
        if not (self._taken or self._repeating):
            return False
        if task.owner:
            return self._is_repeat(task) and bool(self._others(task, self.run.open_attempts()))
        if self._written_place(task) in self._repeating:
            return True
        return self._taken.get(self._turn_in(task), task.id) != task.id

    def prepare(self, task: Task) -> Task | None:
        if self.holds(task):  # another has taken the turn in this very step
            return None
        TurnNotes(self.run.notes(task.id)).checkout = self._turn_in(task)
        return task

    def repeats(self, check: Task) -> bool:
        """Whether a check that has failed is to be run again, because another agent was at work beside it."""
        run, ran = self.run, self.run.attempt_of(check)
        if not ran or self._is_repeat(check) or self._has_own_folder(run.tasks[check.serves]):
            return False
        attempts = (attempt for task in run.tasks for attempt in run.attempts(task))
        if not self._others(check, [one for one in attempts if (one.ended or math.inf) > ran.created]):
            return False
        TurnNotes(run.notes(check.serves)).repeated = run.tasks[check.serves].attempt
        return True

    def _look(self) -> None:
        run = self.run
        if self._seen == run.ledger.revision:
            return
        known = (*filter(None, map(run.tasks.get, self._at_gates)), *run.ledger.saved_since(self._seen))
        at_gates = [task for task in known if task.is_gate and task.state in ("waiting", "running")]
        self._at_gates = {task.id for task in at_gates}
        self._seen, busy = run.ledger.revision, [attempt.task for attempt in run.open_attempts()]
        turns = {
            name: TurnNotes(run.notes(name)).checkout for name in (*busy, *(one.serves for one in at_gates))
        }
        self._taken = {checkout: name for name, checkout in turns.items() if checkout}
        self._repeating = {self._place(chore.options["cwd"]) for chore in at_gates if self._is_repeat(chore)}

    def _is_repeat(self, chore: Task) -> bool:
        judged = self.run.tasks[chore.serves] if chore.is_check else None
        return bool(judged and TurnNotes(self.run.notes(judged.id)).repeated == judged.attempt)

    def _others(self, check: Task, attempts: list[Attempt]) -> list[Attempt]:
        """Those of other tasks that may write where the check runs. One that waits for the user is quiet."""
        place, tasks = self._place(check.options["cwd"]), self.run.tasks
        return [
            attempt
            for attempt in attempts
            if attempt.task != check.serves and not (attempt.question or tasks[attempt.task].owner)
            if self._written_place(tasks[attempt.task]) == place
        ]

    def _written_place(self, task: Task) -> str:
        if not self.transports or self._has_own_folder(task):
            return ""
        folder = written_folder(self.run, self.transports, task)
        return self._place(str(folder)) if folder else ""

    def _turn_in(self, task: Task) -> str:
        """The checkout in which the task must wait for its turn. A playbook orders its agents itself."""
        spec = self.run.spec(task)
        if self.run.playbook_name or not self.transports or not self.transports(spec["via"]).is_model(spec):
            return ""
        place = self._written_place(task)
        return place if is_code_checkout(place) else ""


def is_code_checkout(top: str) -> bool:
    """OpenClaw makes each agent's workspace a repository too, and runs from a chat start there."""
    return bool(top) and os.path.exists(f"{top}/.git") and not os.path.exists(f"{top}/SOUL.md")
