"""What a run stores of its repositories, and of each task that works in one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Optional

from baton.base.stored import State, Stored, StoredRecord, StoredRecords
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.git import Command, Repo

NAME = "repo"
MERGE = "merge"  # the last gate, for a task whose work must wait for other gates before it is merged


class Workflow(NamedTuple):
    """What a playbook may set. The defaults are a plan's."""

    timeout: float = 1800.0  # for one task's set-up, or for its commit, merge and tests together
    push: bool = False
    must_change: bool = False  # a task that changes nothing is sent back


class Repos(State):
    by_name = StoredRecords("repos", Repo)
    workflow = StoredRecord("repo_workflow", Workflow())
    uncommitted = Stored[Mapping[str, Sequence[str]]]("repo_uncommitted", {})  # at the start, by repository
    # For each commit that the run's branch has been at: the commands that were run on it, and if each passed.
    checked = Stored[Mapping[str, Sequence[tuple[Command, bool]]]]("repo_checked", {})
    saves = Stored[Mapping[str, str]]("saves", {})  # the checkpoints under way: each one's key and task
    has_worktrees = Stored("has_worktrees", False)
    clearing = Stored("clearing", False)  # the worktrees are being removed
    clearings = Stored("clearings", 0)  # how often they have been


class HandIn(NamedTuple):
    """What came of committing, testing and merging an attempt's work."""

    attempt: int = 0
    # "passed" is not merged yet. "trouble" is a question for the user, and costs the agent no attempt.
    result: Literal["", "passed", "joined", "conflict", "faulty", "trouble"] = ""
    reason: str = ""
    is_late: bool = False  # the task had ended already
    gate: str = ""


class Tested(NamedTuple):
    commit: str = ""
    passed: Optional[bool] = None
    commands: Sequence[tuple[Command, bool]] = ()


class Change(NamedTuple):
    """A task's work as it was last handed in."""

    before: str = ""  # the commit or tree that it is compared with: as a rule, where the run's branch was
    commit: str = ""
    files: Sequence[str] = ()
    added: int = 0
    removed: int = 0


class Replaced(NamedTuple):
    """The work for an instruction that no longer holds."""

    folder: str
    branch: str
    start: str
    before: str
    commit: str


class Work(State):
    version = Stored("repo.version", 0)  # of the instruction that the rest is for
    folder = Stored("repo.folder", "")  # the worktree's name, if it is not the task's id
    branch = Stored("repo.branch", "")
    start = Stored("repo.start", "")  # the commit that the branch was made from, once it has been
    change = StoredRecord("repo.change", Change())
    tested = StoredRecord("repo.tested", Tested())
    hand_in = StoredRecord("repo.hand_in", HandIn())
    replaced = StoredRecords("repo.replaced", Replaced)  # by branch
    conflicts = Stored("repo.conflicts", 0)
    openings = Stored("repo.openings", 0)
    dropped_before = Stored("repo.dropped", "")  # the lost lines for which it was last sent back
    is_withdrawn = Stored("repo.withdrawn", False)  # it is dropped, and its branch only undoes what it merged
    awaits_pick = Stored("repo.awaits_pick", False)  # one of several tries, which is merged only if it wins
    # The attempt that the first release committed and then tested in its worktree, which left files there.
    tested_in_place = Stored("repo.tested_in_place", 0)


def work_of(run: Run, task: Task) -> Work:
    return Work(run.notes(task.id))


def handed_in(run: Run, task: Task) -> HandIn:
    """Of the task's current attempt."""
    handed = work_of(run, task).hand_in
    return handed if handed.attempt == task.attempt else HandIn()


def repo_of(run: Run, task: Task) -> Repo:
    return Repos(run).by_name[task.given[NAME]]


def is_writer(task: Task) -> bool:
    """Whether it has a branch. A chore with a repository, as a team's manager is, only reads a copy."""
    return bool(task.given.get(NAME)) and not task.chore


def writers(run: Run, repo_name: str = "") -> list[Task]:
    return [task for task in run.tasks.values() if is_writer(task) and repo_name in ("", task.given[NAME])]


def branch_of_run(run: Run, repo_name: str) -> str:
    """The token keeps the name apart from the user's branches and from other runs'."""
    return f"baton/{repo_name}-{run.token}"
