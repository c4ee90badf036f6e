"""What a change to one task means for the tasks after it. Two rules, whatever caused the change:

- A task is out of date when the results before it are no longer those that it was built on. It starts over.
- A task that has not started is skipped, or dropped, for just as long as it could not start.

Nothing else skips a task or brings one back, so no order of commands can strand one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from baton.base.words import say
from baton.core.step import scheduler
from baton.core.step.watcher import Watcher
from baton.core.store.model import Task


class Effects(NamedTuple):
    redone: Sequence[str] = ()
    dropped: Sequence[str] = ()
    still_working: Sequence[str] = ()  # agents that could not be stopped


class Dependents:
    """Each rule goes through every task, so it is applied only after a change that could matter to it."""

    def __init__(self, watcher: Watcher) -> None:
        self.watcher, self.run, self.hooks = watcher, watcher.run, watcher.hooks
        self._seen = -1  # the ledger's revision at the last look
        self._built_upon: set[str] = set()
        self._lost: set[str] = set()

    def follow(self) -> Effects:
        run = self.run
        saved, self._seen = run.ledger.saved_since(self._seen), run.ledger.revision
        self._built_upon.update(name for task in saved if task.built_on is not None for name in task.after)
        redone, working = [], []
        if any(task.id in self._built_upon or self._is_out_of_date(task) for task in saved):
            while stale := next(filter(self._is_out_of_date, run.tasks.values()), None):
                redone += [stale.id] if stale.attempt else []
                # If it could go out again at once, it must not do so beside an agent that is still at it.
                working += self.start_over(stale, waits=scheduler.has_its_needs(stale, run.tasks))
        may_matter = redone or any(self._may_change_the_lost(task) for task in saved)
        return Effects(redone, self._mark_the_lost() if may_matter else (), working)

    def _is_out_of_date(self, task: Task) -> bool:
        # A playbook keeps its own account of what its tasks have built on.
        if task.built_on is None or task.dropped or not task.after or self.run.playbook_name:
            return False
        return task.built_on != self.results_before(task)

    def results_before(self, task: Task) -> dict[str, int]:
        """What the task would be built on now: the number of the attempt that counts, by task."""
        outlived = self.hooks.outlives(task)
        before = (self.run.tasks[name] for name in task.after if name not in outlived)
        return {one.id: one.attempt for one in before if one.state == "done" and not one.set_aside}

    def start_over(self, task: Task, waits: bool = False) -> list[str]:
        """Nothing made for the task so far counts. Returns who may still be at work on it."""
        with self.run.ledger.transaction():
            working = self.watcher.withdraw(task.id, say(self.run.lang, "instruction_changed"), waits=waits)
            fresh = task._replace(failures=0, rounds=0, free_retries=0, not_before=0.0, note="", gate="")
            fresh = fresh._replace(
                to_clarify=False, dropped=False, dropped_with="", set_aside=False, choice=""
            )
            self.run.save(
                fresh._replace(state="waiting", version=task.version + bool(task.attempt), built_on=None)
            )
        return working

    def _may_change_the_lost(self, task: Task) -> bool:
        is_lost = task.state in scheduler.DEAD_ENDS or task.id in self._lost
        return is_lost or bool(self._lost and task.after and task.state in ("waiting", "blocked"))

    def _mark_the_lost(self) -> list[str]:
        """Returns the tasks that are newly dropped."""
        run, blame = self.run, scheduler.lost(self.run.tasks)
        self._lost = set(blame)
        wanted = (
            self._marked(task, blame.get(task.id)) for task in run.tasks.values() if scheduler.follows(task)
        )
        changed = [task for task in wanted if task != run.tasks[task.id]]
        if changed:
            with run.ledger.transaction():
                for task in changed:
                    run.save(task)
        return [task.id for task in changed if task.dropped]

    def _marked(self, task: Task, cause: Task | None) -> Task:
        lang = self.run.lang
        if not cause:
            was_lost = task.state in scheduler.DEAD_ENDS
            return (
                task._replace(state="waiting", dropped=False, dropped_with="", note="") if was_lost else task
            )
        if not cause.dropped:
            note = say(lang, "upstream", task=cause.id)
            return task._replace(state="skipped", dropped=False, dropped_with="", note=note)
        note = say(lang, "passed_over_with" if cause.is_passed_over else "dropped_with", task=cause.id)
        return task._replace(state=cause.state, dropped=True, dropped_with=cause.id, note=note)
