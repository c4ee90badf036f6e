"""What the engine asks of a playbook. The base class is a plain plan, which adds nothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from baton.core.model import Task
from baton.core.run import Run

if TYPE_CHECKING:
    from baton.core.engine import Engine


class Outcome(NamedTuple):
    """How an attempt ended."""

    kind: str  # done, failed, rejected (finished, but not good enough) or blocked
    text: str = ""  # the result file and the reply together
    detail: str = ""  # the failure or the question
    marker: str = ""  # DONE, FAILED or BLOCKED; empty if the agent gave none
    stopped: bool = False  # the agent ended its turn in the normal way
    retry_after: float = 0.0


class Playbook:
    """Hooks run under the run's lock. A playbook keeps its state in the ledger and has no loop."""

    reviews = False  # whether `review` must see the whole turn, so that a result waits for the agent to stop

    def __init__(self, run: Run) -> None:
        self.run = run

    def tick(self, engine: Engine) -> None:
        """Called on every step, several times a second: for what depends on time. Keep it cheap."""

    def prepare(self, task: Task) -> Task | None:
        """Before each attempt: the task as it should be stored and sent, or None to hold it for now."""
        return task

    def context(self, task: Task) -> str:
        """Text for this attempt's brief, after the task's prompt."""
        return ""

    def review(self, task: Task, outcome: Outcome) -> Outcome | None:
        """Accept or overrule how an attempt ended. None means not yet: it is asked again next step."""
        return outcome

    def finished(self, task: Task, text: str) -> None:
        """A task is done or has failed for good. Runs in the transaction that records it, so once."""

    def answer(self, key: str, text: str) -> None:
        """The user has answered what `run.ask` asked. Raise BatonError to leave the question open."""

    def conclude(self, state: str) -> str | None:
        """No task is left. The run's final state, done or failed, or None to keep it open."""
        return state

    def ending(self) -> None:
        """The run ends, perhaps cancelled, and its report is next. Called again if a crash undoes the end."""

    def status(self) -> dict[str, Any]:
        """More fields for the run object. Only reads."""
        return {}

    def sections(self) -> Sequence[tuple[str, Sequence[str]]]:
        """Titles and plain lines for the status and the top of the report. Only reads."""
        return ()
