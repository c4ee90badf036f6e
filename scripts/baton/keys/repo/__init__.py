"""The plan key `repo`: each task has a git worktree of its own, and what passes is merged into one branch.

A team uses the same hook. The user's branch and checkout are never changed.

| Module      | Job                                                              |
|-------------|------------------------------------------------------------------|
| `reading`   | the key's value in a plan                                        |
| `worktrees` | opening, saving and removing each task's worktree                |
| `hand_in`   | committing, testing and merging a task's work; `gate` starts it  |
| `briefs`    | what an author, a reviewer and a later task are told of the code |
| `facts`     | the branch and the changes, as the status and the report give them |
"""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from baton.base.errors import BatonError
from baton.core.key import Key
from baton.core.playbook import Outcome
from baton.core.step import slow
from baton.core.store.model import Gate, Task
from baton.core.store.run import Run
from baton.keys.repo import briefs, facts, hand_in, worktrees
from baton.keys.repo.state import MERGE, NAME, HandIn, Repos, handed_in, is_writer, repo_of, work_of, writers
from baton.keys.repo.words import say

if TYPE_CHECKING:
    from baton.core.plan.fields import Fields
    from baton.core.plan.reading import Reading

# Conflicts that cost a task no attempt. Each agent that merges first can cause one, and a team has 8.
FREE_CONFLICTS = 8
GATE_PROGRAM = Path(__file__).with_name("gate.py")


def latecomers(run: Run) -> list[Task]:
    return [task for task in writers(run) if _is_latecomer(run, task)]


def _is_latecomer(run: Run, task: Task) -> bool:
    """Whether it has ended and has yet to be merged, as when the user has overruled its last gate."""
    work, handed = work_of(run, task), handed_in(run, task)
    has_ended = work.is_withdrawn or (task.state == "done" and not work.awaits_pick)
    return has_ended and handed.result != "joined" and not handed.is_late


class RepoKey(Key):
    on_plan = on_task = reviews = True
    order = 60  # after the keys that make tasks, choose their agents or pick among them

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.repos = Repos(run)
        self._latecomers: list[Task] = []
        self._seen = -1  # the ledger's revision at the last look

    @classmethod
    def read(cls, fields: Fields, reading: Reading) -> Any:
        from baton.keys.repo.reading import read

        return fields.given[NAME] is not False and read(fields.given[NAME], fields.where, reading)

    @classmethod
    def check(cls, tasks: Sequence[Task], reading: Reading) -> None:
        from baton.keys.repo.reading import check

        check(tasks, reading)

    @classmethod
    def keeps_apart(cls, one: Task, other: Task) -> bool:
        return bool(cls.of(one) and cls.of(other)) and not os.path.isabs(one.output)

    def changed(self, engine: Any) -> None:
        run = self.run
        saved, self._seen = list(filter(is_writer, run.ledger.saved_since(self._seen))), run.ledger.revision
        for task in saved:
            worktrees.follow(run, task)
        tasks = (run.tasks[name] for name in dict.fromkeys(task.id for task in (*self._latecomers, *saved)))
        self._latecomers = [task for task in tasks if _is_latecomer(run, task)]

    def tick(self, engine: Any) -> None:
        run = self.run
        worktrees.follow_saves(run)
        if self._latecomers and worktrees.is_cleared(run) and not self.repos.saves:
            task, timeout = self._latecomers[0], self.repos.workflow.timeout
            try:
                slow.call(
                    run,
                    f"merge-{worktrees.folder_of(run, task).name}-{task.attempt}",
                    hand_in.hand_in,
                    str(run.folder),
                    task.id,
                    timeout=timeout,
                )
            except BatonError as error:
                hand_in.record(run, task, HandIn(result="trouble", reason=str(error)))

    def has_own_folder(self, task: Task) -> bool:
        return bool(self.of(task))

    def prepare(self, task: Task) -> Task | None:
        if not self.of(task):
            return task
        try:
            if self._latecomers or not worktrees.is_open(self.run, task):
                return None
        except BatonError as error:
            self.run.hold(task.id, say(self.run.lang, "unopened", error=error))
            return None
        return task._replace(options={**task.options, **briefs.place(self.run, task, task.agent)})

    def context(self, task: Task) -> str:
        return briefs.for_author(self.run, task) if is_writer(task) else ""

    def handed_on(self, task: Task, has_files: bool) -> str:
        return briefs.change(self.run, task, has_files) if is_writer(task) else ""

    def gates(self, task: Task, gates: Sequence[Gate]) -> Sequence[Gate]:
        if not is_writer(task):
            return gates
        is_tested = repo_of(self.run, task).test or self.run.playbook_name
        first = self._gate(task, "check" if task.check else "tests" if is_tested else "commit")
        later = [self._on_the_commit(task, gate) for gate in gates if gate.name != "check"]
        if hand_in.is_merged_at_once(task) or work_of(self.run, task).awaits_pick:
            return [first, *later]
        return [first, *later, self._gate(task, MERGE)]

    def _gate(self, task: Task, name: str) -> Gate:
        """A repository's gates take turns, so their tests do not compete for ports or databases either."""
        argv, timeout = [sys.executable, str(GATE_PROGRAM)], self.repos.workflow.timeout
        timeout = timeout if self.run.playbook_name else task.timeout
        return Gate(
            name, "check", f"tests-{self.of(task)}", argv=argv, cwd=str(self.run.folder), timeout=timeout
        )

    def _on_the_commit(self, task: Task, gate: Gate) -> Gate:
        if gate.kind != "review" or not worktrees.folder_of(self.run, task).is_dir():
            return gate
        return gate._replace(options=briefs.place(self.run, task, gate.by))

    def judge(self, task: Task, gate: Gate, outcome: Outcome) -> Outcome:
        handed = handed_in(self.run, task)
        if not is_writer(task) or gate.kind != "check" or not handed.result or handed.gate != gate.name:
            return outcome  # among them a gate that was stopped at its deadline
        outcome = outcome._replace(detail=handed.reason)
        if handed.result == "conflict":
            work = work_of(self.run, task)
            work.conflicts += 1
            return outcome._replace(kind="rejected", costs_attempt=work.conflicts > FREE_CONFLICTS)
        if handed.result == "trouble":
            return outcome._replace(kind="blocked")
        return outcome._replace(kind="rejected" if handed.result == "faulty" else "done")

    def finished(self, task: Task, text: str) -> None:
        if task.state == "failed" or self.repos.workflow.push:
            worktrees.save(self.run, task)

    def conclude(self, state: str) -> str | None:
        if not self.repos.clearing:
            if self.repos.saves or latecomers(self.run):
                return None
            self.repos.clearing = self.repos.has_worktrees
        return state if worktrees.is_cleared(self.run) else None

    def ending(self) -> None:
        run, repos = self.run, self.repos
        if repos.has_worktrees:
            repos.clearing = True
            slow.call(
                run, f"stop-{repos.clearings}-{run.ended_at:.0f}", worktrees.finish_clearing, str(run.folder)
            )

    def keeps(self) -> str:
        kept = worktrees.only_copies(self.run)
        return f"{kept[0]} has work that no commit holds" if kept else ""

    def proposal(self, task: Task) -> Sequence[str]:
        if not self.of(task):
            return ()
        repo = repo_of(self.run, task)
        parts = {"repo": shlex.quote(repo.path), "setup": repo.setup, "test": repo.test}
        return [f"{key}: {value}" for key, value in parts.items() if value]

    def warnings(self) -> Sequence[str]:
        return facts.warnings(self.run)

    def task_status(self, task: Task) -> dict[str, Any]:
        return {"changes": facts.changes(self.run, task)}

    def status(self) -> dict[str, Any]:
        return {"branches": [branch.as_json() for branch in facts.branches(self.run)]}

    def sections(self) -> Sequence[tuple[str, Sequence[str]]]:
        """A playbook puts these lines in sections of its own."""
        return [] if self.run.playbook_name else facts.sections(self.run)

    def notices(self) -> Sequence[str]:
        return [] if self.run.playbook_name else facts.notices(self.run)

    def patches(self) -> Sequence[tuple[str, str]]:
        return facts.patches(self.run)


KEY = RepoKey
