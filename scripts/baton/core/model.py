"""The records that the ledger keeps. They are immutable: change one with `_replace` and save it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

RETRY_MAX = 3
TIMEOUT = 1800.0
MAX_PARALLEL = 32

OPEN_STATES = ("waiting", "running")
FINAL_STATES = ("done", "failed", "cancelled")  # of a run

Spec = Mapping[str, Any]  # how to reach an agent: "via" and that transport's keys


class Task(NamedTuple):
    id: str
    agent: str
    prompt: str
    after: Sequence[str] = ()
    timeout: float = TIMEOUT
    expect: str = ""  # what output is expected
    output: str = ""  # where it goes
    title: str = ""  # shown in reports in place of a long prompt
    options: Spec = {}  # laid over the agent's spec
    data: Mapping[str, Any] = {}  # a playbook's own notes
    state: str = "waiting"  # or running, done, failed, blocked, skipped, cancelled
    attempt: int = 0  # the current attempt's number; once done, the one whose result counts
    failures: int = 0  # since the budget was last renewed
    note: str = ""  # the last failure, the question, or why it was skipped
    answers: Sequence[Sequence[str]] = ()  # pairs of a question and the user's answer
    not_before: float = 0.0
    chore: bool = False  # a playbook's own overhead, such as a check-in: not counted as progress


class Attempt(NamedTuple):
    task: str
    number: int
    agent: str
    tag: str
    created: float
    deadline: float
    phase: str = "sending"  # then sent, then closed once the agent is free again
    taken: float = 0.0  # when the agent was first seen at work on it
    ended: float = 0.0
    outcome: str = ""  # done, failed, rejected (by a playbook), blocked, superseded or cancelled
    detail: str = ""
    question: str = ""  # what a person must settle before it can go on
    handle: Mapping[str, Any] = {}  # the transport's own notes


class Event(NamedTuple):
    at: float
    kind: str
    data: Mapping[str, Any]


class Question(NamedTuple):
    key: str  # a task's id, or the key under which a playbook asked
    text: str
