"""What waits for a person: each question, its kind and its options."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from baton.core.store.model import Attempt, QuestionKind, Task

# The first option of each kind is the one to recommend. Kinds with none take free text, or no answer.
OPTIONS: Mapping[QuestionKind, Sequence[str]] = {
    "consent": ("confirm", "cancel"),  # a split that the model chose
    "paused": ("resume", "cancel"),
    "budget": ("continue", "cancel"),
    "playbook": (),  # asked with `run.ask`
    "blocked": (),  # the agent's own question
    "refused": ("retry", "drop"),  # the send
    "held": ("retry", "drop"),  # by the playbook, with `run.hold`
    "overdue": ("wait", "restart", "drop"),
    "terminal": (),  # a prompt in the agent's own terminal
    "permission": (),  # the transport gives the options
    "unclear": ("accept", "retry", "drop"),
    "approve": ("accept", "drop"),
    "review": ("accept", "retry", "drop"),  # its last round failed
    "gate": ("retry", "accept", "drop"),  # it could give no verdict
}

# While the run has one of these questions, nothing new is sent.
HOLDS: Mapping[str, QuestionKind] = {"consent": "consent", "paused": "paused", "budget": "budget"}

# Before the key of one of the run's own questions, when a task has the same id. No id has a colon.
RUN_PREFIX = "run:"


class _KeyAndText(NamedTuple):
    key: str  # a task's id, or the key under which the run asked
    text: str


class Question(_KeyAndText):
    """Playbooks unpack it as (key, text), so the rest are plain attributes."""

    kind: QuestionKind
    options: Sequence[str]
    task: str  # empty for a question about the whole run


def make(key: str, text: str, kind: QuestionKind, task: str = "", options: Sequence[str] = ()) -> Question:
    question = Question(key, text)
    question.kind, question.task, question.options = kind, task, options or OPTIONS[kind]
    return question


def of_run(
    asked: Mapping[str, str], options: Mapping[str, Sequence[str]], tasks: Mapping[str, Task]
) -> Iterator[Question]:
    for key, text in asked.items():
        shown = RUN_PREFIX + key if key in tasks else key
        yield make(shown, text, HOLDS.get(key, "playbook"), options=options.get(key, ()))


def of_task(task: Task, last: Attempt | None) -> Question:
    """A blocked task's question. A ledger from before kinds were stored shows it by its last attempt."""
    is_agents_own = last is not None and (last.outcome, last.detail) == ("blocked", task.note)
    return make(task.id, task.note, task.asks or ("blocked" if is_agents_own else "refused"), task.id)


def of_attempt(attempt: Attempt) -> Question:
    kind: QuestionKind = "permission" if attempt.options else "overdue" if attempt.deadline else "terminal"
    return make(attempt.task, attempt.question, kind, attempt.task, attempt.options)
