"""What the engine asks of a playbook, and of any other hook. The base classes add nothing to a plain plan."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from baton.core.store.model import REVIEW_ROUNDS, Gate, Task
from baton.core.store.run import Run


class Outcome(NamedTuple):
    """How an attempt ended."""

    kind: Literal["done", "failed", "rejected", "blocked"]  # rejected: finished, but not good enough
    text: str = ""  # the result file and then the reply, each with its marker
    detail: str = ""  # the failure or the question
    marker: str = ""  # DONE, FAILED or BLOCKED; empty if the agent gave no clear one
    stopped: bool = False  # the agent ended its turn in the normal way
    retry_after: float = 0.0
    costs_attempt: bool = True
    unclear: bool = False  # with failed: it may well be finished, so the agent is asked
    question: str = ""  # set by `review`: more to ask the agent, in the one short question
    asked: bool = False  # that question has been put, or cannot be. Asking again goes to the user.
    answer: str = ""  # what the agent said to it
    refused: bool = False  # with failed: no retry can help until the user acts, as on an empty balance


class Hook:
    """Hooks run under the run's lock, so slow work goes through step/slow.py. State goes in the ledger."""

    reviews = False  # whether it may turn a result down, so that a status shows none before `review` has

    def __init__(self, run: Run) -> None:
        self.run = run

    def tick(self, engine: Any) -> None:
        """Called with the `Engine` several times a second: for what depends on time. Keep it cheap."""

    def changed(self, engine: Any) -> None:
        """The ledger has changed. Called before any task is skipped or sent, and again if it changes more."""

    def holds(self, task: Task) -> bool:
        """Whether a task that is otherwise ready must wait, as for the user's answer. Only reads."""
        return False

    def has_own_folder(self, task: Task) -> bool:
        """Whether `prepare` gives the task a folder in which no other works. Only reads."""
        return False

    def outlives(self, task: Task) -> Sequence[str]:
        """The tasks before this one whose new result does not make it out of date. Only reads."""
        return ()

    def successors(self, task: Task) -> Sequence[str]:
        """Who takes over, in turn, when the task's agent is out of attempts or at a limit. Only reads."""
        return ()

    def prepare(self, task: Task) -> Task | None:
        """Before each attempt: the task as it should be stored and sent, or None to hold it for now."""
        return task

    def context(self, task: Task) -> str:
        """Text for this attempt's brief, after the task's prompt."""
        return ""

    def handed_on(self, task: Task, has_files: bool) -> str:
        """Text under this task's result, in the briefs of its reviewers and of the tasks after it."""
        return ""

    def review(self, task: Task, outcome: Outcome) -> Outcome | None:
        """Accept or overrule how an attempt ended. None means not yet: it is asked again next step."""
        return outcome

    def judge(self, task: Task, gate: Gate, outcome: Outcome) -> Outcome:
        """Accept or overrule a gate: done passes, rejected goes back to the author, blocked asks the user.

        Done with the marker FAILED records a failure and goes on, for when another task takes up the fault.
        Runs in the transaction that records the verdict, so once. The hooks above never see a gate's chore.
        """
        return outcome

    def finished(self, task: Task, text: str) -> None:
        """A task is done or has failed for good. Runs in the transaction that records it, so once."""

    def answer(self, key: str, text: str) -> None:
        """The user has answered what `run.ask` asked. Raise BatonError to leave the question open."""

    def conclude(self, state: str) -> str | None:
        """No task is left. The run's final state, or None to keep it open."""
        return state

    def ending(self) -> None:
        """The run ends, perhaps cancelled, and its report is next. Called again if a crash undoes the end."""

    def reported(self) -> None:
        """The report is written, as the run has ended or waits for the user. It may be called again."""

    def keeps(self) -> str:
        """Why `prune` must leave this ended run, such as work that exists nowhere else. Only reads."""
        return ""

    def proposal(self, task: Task) -> Sequence[str]:
        """What else the task would run or involve, for a user who is asked to agree to it. Only reads."""
        return ()

    def warnings(self) -> Sequence[str]:
        """What the user should hear when the run starts, or gets more tasks. Only reads."""
        return ()

    def task_status(self, task: Task) -> dict[str, Any]:
        """More fields for the task object. Only reads."""
        return {}

    def status(self) -> dict[str, Any]:
        """More fields for the run object. Only reads."""
        return {}

    def sections(self) -> Sequence[tuple[str, Sequence[str]]]:
        """Titles and plain lines for the status and the top of the report. Only reads."""
        return ()

    def sections_for_chat(self) -> Sequence[tuple[str, Sequence[str]]]:
        """Those of its sections that a chat shows. A chat names no task by its id."""
        return self.sections()

    def notices(self) -> Sequence[str]:
        """The few lines of `sections` that must reach the user with the answer, word for word. Only reads."""
        return ()

    def patches(self) -> Sequence[tuple[str, str]]:
        """Titles and unified diffs of the code that the run has changed, for report.html. Only reads."""
        return ()


class Playbook(Hook):
    """The hook that makes a run's tasks, in place of a plan. A run has at most one."""

    hands_on = False  # whether `context` gives the earlier results, so that a brief need not quote them

    def gates(self, task: Task) -> Sequence[Gate]:
        """What a result must pass, in order, once `review` has called it done. Asked again after each."""
        gates = [Gate("check", "check", argv=task.check)] if task.check else []
        if review := task.review:
            rounds = review.get("rounds", REVIEW_ROUNDS)
            gates.append(Gate("review", "review", review["by"], review.get("prompt", ""), rounds=rounds))
        return [*gates, Gate("approve", "approve")] if task.approve else gates

    def proposal(self, task: Task) -> Sequence[str]:
        check = [f"check: {' '.join(task.check)}"] if task.check else []
        return [*check, f"review: {task.review['by']}"] if task.review else check
