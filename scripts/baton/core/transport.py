"""What the engine asks of a transport."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from baton.core.model import Attempt, Spec
from baton.core.run import Run

UNSENT = "unsent"  # has not gone out: the engine calls `send` (again)
QUEUED = "queued"  # went out, but the agent has not taken it up
WORKING = "working"
UNKNOWN = "unknown"  # went out, and nothing can be seen: only the result file and the deadline decide
NEEDS_PERSON = "needs_person"  # `detail` is the question; costs no attempt and stops the clock
ENDED = "ended"  # the agent has stopped, with nothing queued; `reply` is its reply to this brief
ERROR = "error"  # its turn or process failed; `detail` says how
REFUSED = "refused"  # will not go out; costs no attempt and blocks the task with `detail`


class Seen(NamedTuple):
    status: str
    reply: str = ""
    detail: str = ""
    retry_after: float = 0.0  # with ERROR: seconds to hold the retry back, as for a rate limit
    sent: bool = True  # False with NEEDS_PERSON when the person is needed before the brief can go out
    since: float = 0.0  # with WORKING: when the agent took the task, if the transport can tell


class Job:
    """One attempt, as its transport sees it."""

    def __init__(self, run: Run, attempt: Attempt) -> None:
        self.run = run
        self.task = run.tasks[attempt.task]
        self.agent, self.number, self.tag = attempt.agent, attempt.number, attempt.tag
        self.spec = run.spec(self.task)

    @property
    def attempt(self) -> Attempt:
        return self.run.ledger.attempts[self.task.id][self.number]

    @property
    def handle(self) -> Mapping[str, Any]:
        return self.attempt.handle

    @property
    def folder(self) -> Path:
        """Holds brief.md, and any file that the transport needs."""
        return self.run.attempt_folder(self.task.id, self.number)

    @property
    def result_path(self) -> Path:
        return self.run.result_path(self.task.id, self.number)

    @property
    def brief(self) -> str:
        """The whole message for the agent. It starts with `tag`."""
        return (self.folder / "brief.md").read_text(encoding="utf-8")

    def remember(self, **values: Any) -> None:
        """Store notes in `handle` now, so that they outlive a crash on the next line."""
        self.update(handle={**self.handle, **values})

    def update(self, **fields: Any) -> None:
        changed = self.attempt._replace(**fields)
        if changed != self.attempt:
            self.run.ledger.save_attempt(changed)


class Transport(Protocol):
    """Calls come one at a time, under the run's lock, from any process, and should return quickly."""

    keys: frozenset[str]  # what an agent's spec may hold besides "via"
    lingers: bool  # whether dependents wait for the agent to stop after it has written its result
    expires: bool  # whether an agent still working at its deadline is stopped and retried

    def check(self, name: str, spec: Spec) -> str:
        """The agent's canonical name. Raises BatonError if it cannot be reached."""

    def can_send(self, spec: Spec) -> bool:
        """Whether this process may send. If not, the task waits for one that may."""

    def closing(self, spec: Spec) -> str:
        """The section of templates/task_prompt.md that tells the agent how to answer."""

    def send(self, job: Job) -> Seen:
        """Move the brief on. Called until it has gone out, also after a crash, so it must look first."""

    def observe(self, job: Job) -> Seen:
        """Look, and change nothing but the handle."""

    def stop(self, job: Job) -> bool:
        """Stop the agent's work on this attempt. False if it may still be going on."""

    def release(self, job: Job) -> None:
        """The attempt is over: let go of whatever it held. May be called twice."""
