"""What a team stores: its projects, rules and members, and its notes on each task."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping, Sequence
from typing import Any, Final, Literal, NamedTuple

from baton.base.errors import BatonError, suggest
from baton.base.stored import State, Stored, StoredRecord, StoredRecords
from baton.core.store.model import Spec, Task
from baton.core.store.run import Run
from baton.git import Repo

ORCHESTRATOR, PM, ENGINEER = ROLES = ("orchestrator", "pm", "engineer")
USER = "user"  # in place of a member's name
UNASSIGNED = "unassigned"  # the agent of a task that any engineer of its project may take
UNFINISHED = ("waiting", "running", "blocked")

Kind = Literal["", "plan", "check-in", "work", "tests"]  # only the first release made "tests" tasks
PLAN: Final = "plan"
CHECK_IN: Final = "check-in"
WORK: Final = "work"

MAX_PROJECTS = 8
MAX_ENGINEERS = 8


class Project(NamedTuple):
    name: str
    goal: str
    constraints: str
    spec: str
    test: str
    repo: str
    branch: str  # the user's own, which the work starts from and never changes
    base: str  # its commit when the team started
    setup: str = ""
    copy: Sequence[str] = ()
    commit: str = ""  # the form of Baton's own commit messages, if the spec gives one

    @property
    def repository(self) -> Repo:
        return Repo(
            self.name, self.repo, self.branch, self.base, self.setup, self.copy, self.test, self.commit
        )


class Rules(NamedTuple):
    max_engineers: int = 3  # for each project
    check_in: float = 1800.0  # a PM's; the orchestrator's is four times as long
    stall: float = 1800.0
    test_timeout: float = 1800.0  # also for a set-up, a commit and its hooks
    quiet_hours: Sequence[int] = ()  # from and until, in minutes after local midnight
    push: bool = False
    permissions: str = "ask"
    allow: Sequence[str] = ()  # more commands that need no prompt


class Member(NamedTuple):
    name: str
    role: str
    project: str  # empty for the orchestrator
    left: Literal["", "dismissed", "replaced"] = ""


class Pulse(NamedTuple):
    """The times are on the clock that skips sleep."""

    mark: str  # a digest of all that shows progress
    changed: float
    saved: float  # when the last checkpoint was due


class Evidence(NamedTuple):
    """What a PM or the user says of one deliverable or success criterion."""

    by: str
    text: str
    is_met: bool
    commit: str  # where the project's branch was then


class TeamState(State):
    projects = StoredRecords("projects", Project)
    rules = StoredRecord("rules", Rules())
    roles = Stored[Mapping[str, Spec]]("roles", {})
    members = StoredRecords("members", Member)
    inboxes = Stored[Mapping[str, Sequence[tuple[str, bool]]]](
        "inboxes", {}
    )  # news, and whether it is urgent
    dry = Stored[Mapping[str, int]]("dry", {})  # how many tasks each project had when it last ran out
    evidence = StoredRecords("evidence", Evidence)  # by the project's name and the label, as in "shop D1"
    round_at = Stored("round_at", 0.0)
    pulses = StoredRecords("signs", Pulse)  # by the attempt's tag


class TaskNotes(State):
    kind = Stored[Kind]("kind", "")
    project = Stored("project", "")
    news = Stored[Sequence[str]]("news", [])  # what a check-in brings
    serves = Stored[Sequence[str]]("serves", [])  # the labels of the spec's deliverables and criteria
    replacements = Stored("replacements", 0)  # of its engineer, by the PM
    is_staffed = Stored("opening", False)  # its engineer is chosen, although it may not have started
    stalls = Stored[Sequence[int]]("stalls", [])  # the attempts that hung
    seen = Stored("seen", 0)  # the last attempt that the watchdog has acted on


class _TaskData:
    def __init__(self, run: Run, task_id: str) -> None:
        self._run, self._id = run, task_id

    def get(self, key: str, default: Any, /) -> Any:
        return self._run.tasks[self._id].data.get(key, default)

    def __setitem__(self, key: str, value: Any) -> None:
        task = self._run.tasks[self._id]
        self._run.save(task._replace(data={**task.data, key: value}))


def notes(run: Run, task: Task) -> TaskNotes:
    """Setting one stores the task, so take it from `run.tasks` again before you store it yourself."""
    return TaskNotes(_TaskData(run, task.id))


def rules(run: Run) -> Rules:
    return TeamState(run).rules


def projects(run: Run) -> list[Project]:
    return list(TeamState(run).projects.values())


def project(run: Run, name: str) -> Project:
    known = TeamState(run).projects
    if name not in known:
        raise BatonError(f"this team has no project {name[:80]!r}. {suggest(name, known)}")
    return known[name]


def project_of(run: Run, task: Task) -> Project:
    """The orchestrator reads the first."""
    return project(run, notes(run, task).project or projects(run)[0].name)


def work(run: Run, project_name: str = "") -> list[Task]:
    """The engineers' tasks in a project, or in all."""
    noted = ((task, notes(run, task)) for task in run.tasks.values())
    return [task for task, note in noted if note.kind == WORK and project_name in ("", note.project)]


def short_id(task: Task) -> str:
    """A task's id within its project."""
    return task.id.partition(".")[2]


def parse_quiet_hours(text: str) -> list[int]:
    found = re.fullmatch(r"(\d\d?)(?:[:：]([0-5]\d))? ?[-–~～] ?(\d\d?)(?:[:：]([0-5]\d))?", text.strip())
    numbers = [int(part or 0) for part in found.groups()] if found else [0] * 4
    start, end = numbers[0] * 60 + numbers[1], numbers[2] * 60 + numbers[3]
    if max(start, end) > 1440 or start % 1440 == end % 1440:
        raise BatonError(f"quiet hours cannot be {text[:40]!r}. Give two local times, such as 23:00-07:00.")
    return [start % 1440, end % 1440]


def is_quiet(run: Run) -> bool:
    hours = rules(run).quiet_hours
    if not hours:
        return False
    now, (start, end) = time.localtime(run.now()), hours
    return (now.tm_hour * 60 + now.tm_min - start) % 1440 < (end - start) % 1440
