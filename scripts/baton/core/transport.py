"""What the engine asks of a transport."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Callable, Final, Literal, NamedTuple, Optional

from baton.base.errors import BatonError
from baton.base.stored import State, Stored
from baton.base.usage import Usage
from baton.core.store.model import Attempt, Spec
from baton.core.store.run import Run

Status = Literal["unsent", "queued", "working", "unknown", "needs_person", "ended", "error", "refused"]

UNSENT: Final = "unsent"  # has not gone out: the engine calls `send` (again)
QUEUED: Final = "queued"  # went out, but the agent has not taken it up
WORKING: Final = "working"
UNKNOWN: Final = "unknown"  # went out, and nothing can be seen: the result file and the deadline decide
NEEDS_PERSON: Final = "needs_person"  # `detail` is the question; costs no attempt and stops the clock
ENDED: Final = "ended"  # the agent has stopped, with nothing queued; `reply` is its reply to this brief
ERROR: Final = "error"  # its turn or process failed, or was killed; `detail` says how
REFUSED: Final = "refused"  # will not go out; costs no attempt and blocks the task with `detail`

BUSY = (WORKING, QUEUED, NEEDS_PERSON)


class Seen(NamedTuple):
    status: Status
    reply: str = ""
    detail: str = ""  # with ENDED: something that the user should know about the reply
    retry_after: float = 0.0  # with ERROR: a limit or an outage, to be waited out for this many seconds
    sent: bool = True  # False with NEEDS_PERSON when the person is needed before the brief can go out
    since: float = 0.0  # with WORKING: when the agent took the task, if the transport can tell
    exit_status: Optional[int] = None  # of a process that ended by itself
    options: Sequence[str] = ()  # with NEEDS_PERSON: the answers that `Transport.answer` takes
    costs_attempt: bool = True  # False with ERROR when the brief never reached the agent
    # With UNKNOWN: the look failed or is not back yet, so the agent may be at work and must not be retried.
    # At the deadline, `detail` is put to the user. With no `detail`, the engine waits for the next look.
    blind: bool = False


class Job:
    """One turn of an attempt, as its transport sees it.

    An attempt has a second turn when its ending needs the short question. That turn has its own tag, folder,
    result file and handle, so a transport sends and observes it like any other.
    """

    def __init__(self, run: Run, attempt: Attempt, first_turn: bool = False) -> None:
        self.run = run
        self.task = run.tasks[attempt.task]
        self.is_question = bool(attempt.first_turn) and not first_turn
        self.agent, self.number = attempt.agent, attempt.number
        self.tag: str = attempt.tag if self.is_question else attempt.first_turn.get("tag", attempt.tag)
        self.began: float = attempt.first_turn["ended"] if self.is_question else attempt.created
        self.spec = attempt.spec or run.spec(self.task._replace(agent=attempt.agent))

    @property
    def attempt(self) -> Attempt:
        return self.run.ledger.attempts[self.task.id][self.number]

    @property
    def handle(self) -> Mapping[str, Any]:
        attempt = self.attempt
        return attempt.handle if self.is_question else attempt.first_turn.get("handle", attempt.handle)

    @property
    def folder(self) -> Path:
        """Holds brief.md, and any file that the transport needs."""
        folder = self.run.attempt_folder(self.task.id, self.number)
        return folder / "question" if self.is_question else folder

    @property
    def result_path(self) -> Path:
        if self.is_question:
            return self.run.result_path(self.task.id, self.number).with_suffix(".answer.md")
        return self.run.result_path(self.task.id, self.number)

    @property
    def artifacts(self) -> Path:
        return self.run.artifacts_folder(self.task._replace(attempt=self.number))

    @property
    def brief(self) -> str:
        """The whole message for the agent. It starts with `tag`."""
        return (self.folder / "brief.md").read_text(encoding="utf-8")

    @property
    def environment(self) -> dict[str, str]:
        """The variables for a process. A check gets those of the task that it judges."""
        run = self.run
        task = run.tasks[self.task.serves] if self.task.is_check else self.task
        is_own = task is self.task
        return {
            "BATON_AGENT": self.agent if is_own else task.agent,
            "BATON_TASK": task.id,
            "BATON_ATTEMPT": str(self.number if is_own else task.attempt),
            "BATON_RESULT": str(self.result_path if is_own else run.result_of(task)),
            "BATON_ARTIFACTS": str(self.artifacts if is_own else run.artifacts_folder(task)),
            "BATON_RUN": str(run.folder),
            **({"BATON_ITEM": task.item} if task.item else {}),
        }

    @property
    def asks_about(self) -> Job | None:
        """For the short question: the turn that did the work."""
        if self.is_question:
            return Job(self.run, self.attempt, first_turn=True)
        number = self.attempt.clarifies
        return Job(self.run, self.run.ledger.attempts[self.task.id][number]) if number else None

    @property
    def earlier(self) -> list[Attempt]:
        """The attempts before this one at the same instruction, oldest first."""
        attempts = self.run.attempts(self.task.id)[: self.number - 1]
        return [attempt for attempt in attempts if attempt.version == self.attempt.version]

    @property
    def resumes(self) -> Job | None:
        """The turn whose conversation this one goes on with, if the transport can do that."""
        if self.is_question:
            return self.asks_about
        earlier = self.earlier
        return Job(self.run, earlier[-1]) if earlier and earlier[-1].agent == self.agent else None

    def remember(self, **values: Any) -> None:
        """Store notes in `handle` now, so that they outlive a crash on the next line."""
        handle, first_turn = {**self.handle, **values}, self.attempt.first_turn
        if first_turn and not self.is_question:
            self.update(first_turn={**first_turn, "handle": handle})
        else:
            self.update(handle=handle)

    def get(self, key: str, default: Any = None) -> Any:
        """With `__setitem__`, this lets a `State` of base/stored.py give types to the handle."""
        return self.handle.get(key, default)

    def __setitem__(self, key: str, value: Any) -> None:
        self.remember(**{key: value})

    def update(self, **fields: Any) -> None:
        self.save(self.attempt._replace(**fields))

    def save(self, attempt: Attempt) -> None:
        if attempt != self.attempt:
            self.run.save_attempt(attempt)


class Transport:
    """Calls come one at a time, under the run's lock, from any process, and should return quickly."""

    keys: frozenset[str] = frozenset()  # what an agent's spec may hold besides "via" and "files"
    # Whether the agent is a process: a lasting driver must start it, and it is stopped at its deadline.
    expires = False
    # Whether the agent is behind a gateway: a model or a script job must make the sends, and a look is slow.
    needs_courier = False
    longest_pause = 0.2  # seconds between looks, once nothing has changed for a while

    def check(self, name: str, spec: Spec) -> str:
        """The agent's canonical name. Raises BatonError if it cannot be reached."""
        return name

    def warnings(self, name: str, spec: Spec) -> Sequence[str]:
        """What the user should hear about this agent when a run starts."""
        return ()

    def residents(self) -> Sequence[str]:
        """The agents that "*" stands for."""
        return ()

    def is_resident(self, name: str) -> bool:
        """Whether an agent has this name, even one that the sender may not reach."""
        return False

    def can_send(self, spec: Spec) -> bool:
        """Whether this process may send. If not, the task waits for one that may."""
        return True

    def converses(self, spec: Spec) -> bool:
        """Whether a job can go on with the conversation of `job.resumes`."""
        return False

    def in_parallel(self, spec: Spec) -> bool:
        """Whether the agent can have several tasks out at once."""
        return False

    def reads_files(self, spec: Spec) -> bool:
        """If not, everything travels in the brief and the reply."""
        return spec.get("files") is not False

    def asks_to_read(self, job: Job) -> bool:
        """Whether the agent would stop for permission to read the run's files."""
        return False

    def folder(self, spec: Spec) -> Path | None:
        """Where the agent works, if that is known."""
        return None

    def starts_agent(self, spec: Spec) -> bool:
        """Whether Baton starts the agent, so that a playbook can give it a `cwd` and `permissions`."""
        return "cwd" in self.keys

    def may_write(self, spec: Spec) -> bool:
        """Whether the agent could change files in its `folder` without the user being asked."""
        return self.reads_files(spec)

    def is_model(self, spec: Spec) -> bool:
        """False for a plain program, which is taken to spend no tokens."""
        return True

    def counts_usage(self, spec: Spec) -> bool:
        """Whether `usage` says anything."""
        return False

    def units(self, spec: Spec) -> Sequence[str]:
        """The units of a budget, "tokens" and "usd", in which `usage` counts this agent's spending."""
        return ("tokens", "usd") if self.counts_usage(spec) else ()

    def has_window(self, spec: Spec) -> bool:
        """Whether the agent lives in a terminal window, and so keeps its context from task to task."""
        return False

    def warm(self, run: Run, agents: Mapping[str, Spec]) -> None:
        """Start these agents ahead of their tasks. It only saves time, so a failure is left for `send`."""

    def close(self, run: Run, agents: Mapping[str, Spec]) -> None:
        """Close the windows that Baton opened for these agents. The next task opens one again."""

    def remembers(self, job: Job) -> bool:
        """Whether the agent's window still holds this finished turn as its latest."""
        return False

    def progress(self, job: Job) -> str:
        """Any text that changes while the agent gets on with this turn, and stays the same if it is stuck."""
        return ""

    def closing(self, spec: Spec) -> str:
        """The section of templates/task_prompt.md that tells the agent how to answer."""
        return "answer-reply"

    def send(self, job: Job) -> Seen:
        """Move the brief on. Called until it has gone out, also after a crash, so it must look first."""
        raise NotImplementedError

    def observe(self, job: Job) -> Seen:
        """Look, and change nothing but the handle."""
        raise NotImplementedError

    def end_file(self, job: Job) -> Path | None:
        """A file that appears when the turn ends. A driver looks for it more often than it observes."""
        return None

    def answer(self, job: Job, option: str) -> None:
        """The user has chosen one of `Seen.options`."""
        raise BatonError(f"{job.agent} takes no answer from Baton. Answer in its own terminal.")

    def usage(self, job: Job) -> Usage:
        """What this turn has cost. Asked at its end, and under a budget also now and then before."""
        return Usage()

    def stop(self, job: Job) -> bool:
        """Stop the agent's work on this turn. False if it may go on; the handle's `unstopped` says what."""
        return False

    def release(self, job: Job) -> None:
        """The turn is over: let go of whatever it held. May be called twice."""


Transports = Callable[[str], Transport]  # by the spec's "via"


def transport_for(transports: Transports, spec: Spec) -> Transport:
    return transports(spec["via"])


class Stopping(State):
    """Part of every transport's handle."""

    unstopped = Stored[Sequence[str]]("unstopped", [])  # what `stop` could not end, for the user


class Doing(State):
    """Part of the handle of a transport that can see an agent's tool calls. See core/work/activity.py."""

    activity = Stored("activity", "")  # the latest call, in one masked line
    tool_calls = Stored[Optional[int]]("tool_calls", None)
