"""Taking in a task's work: committing it, testing it together with the run's branch, and merging it.

This is slow, so it runs in a process of its own, and takes the run's lock only to note what came of it.
"""

from __future__ import annotations

from pathlib import Path

from baton import git
from baton.base.errors import BatonError
from baton.base.files import write_text
from baton.core.step import scheduler
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.work import checks
from baton.core.work.secrets import hide
from baton.git import Command, commits, integration, jobs
from baton.git.checkout import Checkout, exclusive
from baton.git.integration import Findings
from baton.keys.repo import worktrees
from baton.keys.repo.state import MERGE, Change, HandIn, Repos, Tested, handed_in, repo_of, work_of
from baton.keys.repo.words import say

SHOWN = 3500  # bytes of a failed test's output, or of a list of files


def is_merged_at_once(task: Task) -> bool:
    """Whether no review, approval or pick stands between its tests and the run's branch."""
    return not (task.review or task.approve or task.group)


def patch_path(run: Run, task: Task) -> Path:
    return run.folder / "patches" / f"{worktrees.folder_of(run, task).name}.patch"


def hand_in(folder: str, task_id: str) -> HandIn:
    run = Run(Path(folder))
    task = run.task(task_id)
    site, handed = worktrees.site_of(run, task), handed_in(run, task)
    if task.state == "running" and handed.gate == task.gate and handed.result in ("joined", "conflict"):
        return handed  # the process that found this was killed before it could say so
    with run.change():
        Repos(run).has_worktrees = True
    with exclusive(run.folder / worktrees.FOLDER / f".{integration.label(site['integration'])}.lock"):
        try:
            with jobs.held(site) as checkout:
                return record(run, task, _Intake(run, task, site, checkout).take())
        except BatonError as error:
            return record(run, task, HandIn(result="trouble", reason=str(error)))


def record(run: Run, task: Task, handed: HandIn) -> HandIn:
    handed = handed._replace(attempt=task.attempt, gate=task.gate, is_late=task.state != "running")
    with run.change():
        work_of(run, task).hand_in = handed._replace(reason=hide(run, handed.reason))
    return handed


class _Intake:
    def __init__(self, run: Run, task: Task, site: jobs.Site, checkout: Checkout) -> None:
        self.run, self.task, self.site, self.checkout = run, task, site, checkout
        self.work, self.branch = work_of(run, task), site["integration"]
        self.tip = integration.tip(checkout.repo, self.branch)
        self.log = run.folder / f"tests/{task.id}-{task.attempt}.log"
        self.is_late = task.state != "running"

    def take(self) -> HandIn:
        checkout, site = self.checkout, self.site
        self._make_ready()
        others = [*site["needs"], *jobs.undoing(site, self.tip), self.branch]
        must_change = Repos(self.run).workflow.must_change and not self.task.dropped
        found = integration.combine(checkout, jobs.subject(site, "Task"), site["start"], others, must_change)
        may_go_on = not found.faults
        if may_go_on:
            found = self._examine()
            may_go_on = not found.faults or self._is_excused(found)
        elif self.is_late and checkout.unfinished():
            checkout.git("merge", "--abort")  # no agent will come to settle the conflict
        head = git.head(checkout.repo.path, checkout.branch)
        self._note(head, found)
        if not may_go_on:
            return self._sent_back(found)
        if not (self.is_late or self.task.gate == MERGE or is_merged_at_once(self.task)):
            return HandIn(result="passed")
        return self._join(head)

    def _make_ready(self) -> None:
        checkout, work = self.checkout, self.work
        if self.is_late or not checkout.is_open():
            checkout.open(self.tip, self.log)
        if work.tested_in_place == self.task.attempt:
            checkout.disown([path for path, kind in checkout.work().items() if kind == "change"])
        last = handed_in(self.run, self.task)
        if self.task.gate == MERGE and last.result == "passed" and git.head(checkout.folder):
            # Only what was reviewed is merged, whatever a reviewer has done in the folder since.
            commits.put_aside(checkout, work.change.commit)
            record(self.run, self.task, HandIn())

    def _examine(self) -> Findings:
        tested, head = self.work.tested, git.head(self.checkout.folder)
        if self.task.gate == MERGE and tested.commit == head and tested.passed:
            return Findings((), head, tested.commands)
        required, others = self._commands()
        return integration.examine(self.checkout, self.tip, self.branch, self.log, required, others)

    def _commands(self) -> tuple[list[Command], list[Command]]:
        """Those that must pass, and those that are only run so that the report can say how they went.

        A check that passed for an earlier task must still pass. But a task with a check of its own may undo
        what one before it showed, as when it fixes the bug that the other reproduced.
        """
        run, task, test = self.run, self.task, repo_of(self.run, self.task).test
        required: list[Command] = [
            command for command in (test, () if task.dropped else task.check) if command
        ]
        before = [
            one.check
            for one in run.tasks.values()
            if one.check and task.id in scheduler.downstream(run.tasks, [one.id])
        ]
        replaced = [
            one.check for one in run.tasks.values() if work_of(run, one).replaced and one.state != "done"
        ]
        others: list[Command] = []
        for command, passed in Repos(run).checked.get(self.tip, ()):
            # One that reads Baton's variables is about its own task's result, not about the code.
            if isinstance(command, str) or command in (*required, *replaced) or "BATON_" in " ".join(command):
                continue
            (required if passed and not (task.check and command in before) else others).append(command)
        return required, others

    def _is_excused(self, found: Findings) -> bool:
        """Whether the user has overruled the gate, or the task was done before there was a branch to join."""
        own = (verdict for verdict in self.task.verdicts if verdict["attempt"] == self.task.attempt)
        is_overruled = any(one.get("overruled") and one["gate"] not in ("review", "ending") for one in own)
        if self.is_late:
            return is_overruled or "tests" not in dict(found.faults)
        return is_overruled and self.task.gate == MERGE

    def _note(self, head: str, found: Findings) -> None:
        work, folder = self.work, self.checkout.folder
        change = work.change
        if head != change.commit:
            before = git.run(folder, "merge-base", self.tip, head)
            if self.site["undo"] and work.start:  # taking the old work out is no part of the new
                before = git.ask(folder, "merge-tree", "--write-tree", work.start, before) or before
            change = Change(before, head, *git.changed(folder, before, head))
            write_text(patch_path(self.run, self.task), git.patch(folder, before, head) + "\n")
        with self.run.change():
            work.change = change
            if change.before == head:  # it has no commit of its own, and has only followed the run's branch
                work.start = head
            if found.commands:
                passed = "tests" not in dict(found.faults)
                work.tested = Tested(found.tested, passed, found.commands)
                self.run.log("tested", task=self.task.id, commit=found.tested, passed=passed)

    def _join(self, head: str) -> HandIn:
        repos, tested = Repos(self.run), self.work.tested
        if tested.commit == head:
            with self.run.change():
                repos.checked = {**repos.checked, head: tested.commands}
        integration.advance(self.checkout.repo, self.branch, head)
        self.checkout.git("switch", "--detach")  # git lets the user check a branch out only when it is free
        return HandIn(
            result="joined", reason=say(self.run.lang, "joined", branch=self.branch, commit=head[:7])
        )

    def _sent_back(self, found: Findings) -> HandIn:
        lang, faults = self.run.lang, {fault: checks.excerpt(what, SHOWN) for fault, what in found.faults}
        said = [say(lang, f"fault_{fault}", what=what, log=self.log) for fault, what in faults.items()]
        if "dropped" in faults:
            if (
                faults["dropped"] == self.work.dropped_before
            ):  # the agent may be right, which only the user can say
                return HandIn(result="trouble", reason=say(lang, "still_dropped", what=faults["dropped"]))
            with self.run.change():
                self.work.dropped_before = faults["dropped"]
        return HandIn(result="conflict" if "conflict" in faults else "faulty", reason="\n".join(said))
