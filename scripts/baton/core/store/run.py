"""A run: one plan being carried out, in a folder of its own."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable

from baton.base import locks
from baton.base.errors import BatonError, suggest
from baton.base.files import file_name
from baton.base.words import say
from baton.core.control import questions
from baton.core.control.questions import Option, Question
from baton.core.store.ledger import Ledger
from baton.core.store.model import Attempt, Event, Limit, RunState, Spec, Task
from baton.core.store.settings import Settings

LEDGER = "ledger.db"
MAX_TASKS = 10_000
MAX_TAKEOVERS = 3  # agents offered for one task

Clock = Callable[[], float]


class TaskStore:
    def __init__(self, ledger: Ledger, task_id: str) -> None:
        self._ledger, self._prefix = ledger, f"{task_id}:"  # no id has a colon

    def get(self, key: str, default: Any) -> Any:
        return self._ledger.get(self._prefix + key, default)

    def __setitem__(self, key: str, value: Any) -> None:
        self._ledger.put(self._prefix + key, value)


class Run(Settings):
    """Reading needs no lock. Change a run inside `with run.change():`."""

    def __init__(self, folder: Path, clock: Clock = time.time, ledger: Ledger | None = None) -> None:
        self.folder = folder
        self.now = clock
        self.ledger = ledger or Ledger.load(folder / LEDGER)
        super().__init__(self.ledger)
        self._lock_path = os.path.join(folder, "step.lock")
        self._locked = False
        self.is_copy = False

    def close(self) -> None:
        """Let go of the ledger's file. What has been read can still be looked at."""
        self.ledger.close()

    def copy(self) -> Run:
        """A copy in memory, to try changes on."""
        copy = Run(self.folder, self.now, self.ledger.copy())
        copy.is_copy = True
        return copy

    @property
    def settings(self) -> Mapping[str, Any]:
        """Every stored value, by its key."""
        return self.ledger.store

    @property
    def tasks(self) -> Mapping[str, Task]:
        return self.ledger.tasks

    @property
    def state(self) -> RunState:
        return self.ended or ("needs_user" if self.questions() else "running")

    @property
    def report_path(self) -> Path:
        return self.folder / "report.md"

    def awake(self) -> float:
        """A clock that stands still while the machine sleeps."""
        return self.now() - self.slept

    def questions(self) -> list[Question]:
        """Everything that waits for a person."""
        if self.ended:
            return []
        blocked = (
            [task for task in self.tasks.values() if task.state == "blocked"] if self.ledger.blocked else []
        )
        asked = dict(self.asked)
        if any(task.asks == "consent" for task in blocked):  # tasks added later share one question
            asked.setdefault("consent", say(self.lang, "consent_added"))
        lang, tasks = self.lang, self.tasks
        held_up = [attempt for attempt in self.ledger.open.values() if attempt.question]
        return [
            *(
                questions.of_run(lang, key, text, self.offered.get(key, {}), key in tasks)
                for key, text in asked.items()
            ),
            *(
                questions.of_task(lang, task, self.takeovers(task))
                for task in blocked
                if task.asks != "consent"
            ),
            *(
                questions.of_attempt(lang, tasks[attempt.task], attempt, self.takeovers(tasks[attempt.task]))
                for attempt in held_up
            ),
        ]

    def takeovers(self, task: Task) -> list[Option]:
        """An option for each of a few other agents of the plan, to hand a task to that has gone wrong."""
        if self.playbook_name or task.owner:  # a playbook casts its own roles
            return []
        others = [name for name in self.named_agents if name not in (task.agent, task.review.get("by"), "*")]
        others = [name for name in others if name not in task.instead_of]
        attempt = self.attempt_of(task)
        may_go_on = bool(attempt and (attempt.may_go_on or attempt.phase != "closed"))
        return [questions.takeover(self.lang, task.id, name, may_go_on) for name in others[:MAX_TAKEOVERS]]

    def retry_at(self, task: Task) -> float | None:
        """When a limit that holds the task back ends."""
        if task.state != "waiting":
            return None
        limits = self.limits
        until = min(free_at(task, agent, limits) for agent in (task.agent, *task.shared_by))
        return until if until > self.now() else None

    def task(self, task_id: str) -> Task:
        if task_id not in self.tasks:
            raise BatonError(f"this run has no task {task_id[:80]!r}. {suggest(task_id, self.tasks)}")
        return self.tasks[task_id]

    def work(self) -> list[Task]:
        """The tasks of the plan or the playbook, without the chores of gates and plan keys."""
        return [task for task in self.tasks.values() if not task.owner]

    def notes(self, task_id: str) -> TaskStore:
        """Where a hook keeps its `State` about one task. Saving the task never overwrites it."""
        return TaskStore(self.ledger, task_id)

    def use(self, key: str) -> None:
        """Give the run a plan key's hook, although its plan does not have the key."""
        if key not in self.given:
            self.given = {**self.given, key: None}

    def attempts(self, task_id: str) -> list[Attempt]:
        return list(self.ledger.attempts.get(task_id, {}).values())

    def attempt_of(self, task: Task) -> Attempt | None:
        """The task's current attempt: once it is done, the one whose result counts."""
        return self.ledger.attempts.get(task.id, {}).get(task.attempt)

    def open_attempts(self) -> list[Attempt]:
        return list(self.ledger.open.values())

    def spec(self, task: Task) -> Spec:
        """How to reach the agent for this task. `agent` is its name, unless the spec gives another."""
        own = {} if "via" in task.options else agent_spec(self.agents, task.agent)
        return {"agent": task.agent, **own, **task.options}

    def name_of(self, agent: str) -> str:
        """The name by which the user knows the agent. It is plain text, still to be escaped for a page."""
        return self.display_names.get(agent, agent)

    def result_path(self, task_id: str, number: int) -> Path:
        """Where the worker may write its result."""
        return self.folder / "results" / file_name(f"{task_id}-{number}.md")

    def result_of(self, task: Task) -> Path:
        """Where the whole text of the task's current attempt is."""
        attempt = self.attempt_of(task)
        if attempt and attempt.result:
            return self.folder / attempt.result
        return self.result_path(task.id, task.attempt)

    def artifacts_folder(self, task: Task) -> Path:
        """The files of the task's current attempt."""
        attempt = self.attempt_of(task)
        return self.folder / (
            attempt.files if attempt and attempt.files else f"artifacts/{file_name(task.id)}"
        )

    def attempt_folder(self, task_id: str, number: int) -> Path:
        return self.folder / "attempts" / file_name(f"{task_id}-{number}")

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Be the only process that advances the run, and see its latest state."""
        if self._locked:
            yield
            return
        with locks.holding(self._lock_path):
            self._locked = True
            try:
                self.ledger.refresh()
                yield
            finally:
                self._locked = False

    @contextmanager
    def driving(self) -> Iterator[None]:
        """Show other processes that a lasting driver has the run. A second driver is harmless."""
        with locks.holding(self.folder / "probe.lock"):
            descriptor = locks.acquire(self.folder / "driver.lock", wait=False)
        try:
            yield
        finally:
            locks.release(descriptor)

    def has_driver(self) -> bool:
        self.ledger.refresh()
        if not os.path.exists(self.folder / "driver.lock"):
            return False
        # To test a lock is to hold it for an instant, which others must not take for a driver.
        with locks.holding(self.folder / "probe.lock"):
            return locks.is_held(self.folder / "driver.lock")

    @contextmanager
    def change(self) -> Iterator[None]:
        """Take the lock and make all of the block's changes, or none."""
        with self.lock(), self.ledger.transaction():
            yield

    def get(self, key: str, default: Any = None) -> Any:
        """A stored value, untyped. Baton's own code declares its keys with base/stored.py."""
        return self.settings.get(key, default)

    def put(self, key: str, value: Any) -> None:
        self.ledger.put(key, value)

    __setitem__ = put

    def log(self, kind: str, /, **data: Any) -> None:
        self.ledger.add_event(Event(self.now(), kind, data))

    def add(self, task: Task) -> None:
        """Add a task after those it depends on. This reopens a run that had ended."""
        check_id(task.id)
        if task.id.casefold() in map(str.casefold, self.tasks):
            raise BatonError(f"this run already has a task {task.id!r}. Choose another id.")
        if len(self.tasks) >= MAX_TASKS:
            raise BatonError(f"a run holds at most {MAX_TASKS:,} tasks. Start a new run.")
        for needed in task.after:
            self.task(needed)
        self.save(task)
        self.reopen()

    def save(self, task: Task) -> Task:
        """Store a task. A change of state leaves an event."""
        before = self.tasks.get(task.id)
        if task.state == "waiting" and task.needs_consent:  # however it came to be set going
            task = task._replace(state="blocked", asks="consent")
        elif task.state != "blocked":
            task = task._replace(asks=None)
        with self.ledger.transaction():
            self.ledger.save_task(task)
            if not before or before.state != task.state:
                note = "" if task.state == "running" else task.note
                self.log("task", task=task.id, agent=task.agent, state=task.state, detail=note)
        return task

    def save_attempt(self, attempt: Attempt) -> None:
        """Store an attempt. Each step in its life leaves an event."""
        before = self.ledger.attempts.get(attempt.task, {}).get(attempt.number)
        stage, detail = _stage(attempt)
        with self.ledger.transaction():
            self.ledger.save_attempt(attempt)
            if not before or _stage(before) != (stage, detail):
                facts = {"task": attempt.task, "agent": attempt.agent, "number": attempt.number}
                self.log("attempt", **facts, state=stage, detail=detail)

    def hold(self, task_id: str, why: str) -> Task:
        """Block a task that is not out, until the user says to try it again."""
        return self.save(self.task(task_id)._replace(state="blocked", asks="held", note=why))

    def ask(self, key: str, text: str, options: Sequence[str] | Mapping[str, str] = ()) -> None:
        """Put a question to the user, with the label of each option. The run is `needs_user` meanwhile."""
        labels = dict(options) if isinstance(options, Mapping) else {name: name for name in options}
        if self.asked.get(key) != text:
            with self.ledger.transaction():
                self.asked = {**self.asked, key: text}
                self.offered = {**self.offered, key: labels}
                self.log("question", key=key, detail=text)

    def unask(self, key: str) -> None:
        """The question has been answered, or no longer matters."""
        if key in self.asked:
            with self.ledger.transaction():
                self.asked = {other: text for other, text in self.asked.items() if other != key}
                self.log("settled", key=key)

    def reopen(self) -> None:
        if self.pruned:
            raise BatonError(f"`prune` is removing the run {self.folder.name}. Start a new one.")
        if self.ended:
            self.ended = None
            self.log("run", state="running")


def _stage(attempt: Attempt) -> tuple[str, str]:
    if attempt.outcome:
        return attempt.outcome, attempt.detail
    if attempt.question:
        return "needs_user", attempt.question
    if attempt.background or attempt.first_turn:
        return "background" if attempt.background else "asking", ""
    return "working" if attempt.taken else attempt.phase, ""


def free_at(task: Task, agent: str, limits: Mapping[str, Limit]) -> float:
    """The time before which this agent must not be sent this task."""
    own = task.not_before if agent == task.agent else 0.0
    return max(own, limits[agent].until) if agent in limits and not task.is_check else own


def agent_spec(agents: Mapping[str, Spec], name: str) -> Spec:
    return agents.get(name) or agents.get("*") or {"via": "session"}


def plain_id(text: str) -> str:
    """The nearest thing to `text` that can be a task's id."""
    plain = "".join(char if char.isalnum() or char in "_-." else "-" for char in text)
    return plain.replace("..", "-").strip("-.")[:64]


def check_id(task_id: str) -> None:
    """Ids become file names, so they must not be paths."""
    if not task_id or plain_id(task_id) != task_id:
        raise BatonError(
            f"the task id {task_id[:80]!r} is not a plain name: use up to 64 letters, digits, '_', '-' "
            f"and '.', such as {plain_id(task_id) or 'task-1'!r}."
        )
