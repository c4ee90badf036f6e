"""The records that the ledger keeps. They are immutable: change one with `_replace` and save it."""

# Annotations are not postponed here: NamedTuple would compile each one, at every start.
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Optional

RETRY_MAX = 3
TIMEOUT = 1800.0
MAX_PARALLEL = 32
REVIEW_ROUNDS = 3

TaskState = Literal["waiting", "running", "done", "failed", "blocked", "skipped", "cancelled"]
FinalState = Literal["done", "failed", "cancelled"]
RunState = Literal[FinalState, "running", "needs_user"]
Phase = Literal["sending", "sent", "closed"]
# How an attempt ended. references/architecture.md explains each.
Ending = Literal[
    "", "done", "failed", "rejected", "blocked", "unclear", "limited", "superseded", "withdrawn", "cancelled"
]
GateKind = Literal["check", "review", "approve"]
# What a person is needed for. core/control/questions.py has the options of each.
QuestionKind = Literal[
    "consent",
    "paused",
    "budget",
    "uncounted",
    "playbook",
    "blocked",
    "refused",
    "held",
    "overdue",
    "terminal",
    "permission",
    "unclear",
    "approve",
    "review",
    "gate",
    "items",
]

OPEN_STATES: tuple[TaskState, ...] = ("waiting", "running")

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
    options: Spec = {}  # laid over the agent's spec; with "via", used in its place
    data: Mapping[str, Any] = {}  # a playbook's own notes
    state: TaskState = "waiting"
    attempt: int = 0  # the current attempt's number; once done, the one whose result counts
    failures: int = 0  # since the user last renewed the attempts
    note: str = ""  # the last failure, the question, or why it was skipped
    answers: Sequence[Sequence[str]] = ()  # pairs of a question and the user's answer
    not_before: float = 0.0
    chore: bool = False  # overhead, such as a check-in or a gate: not counted as progress
    asks: Optional[QuestionKind] = None  # why it is blocked
    free_retries: int = 0  # in a row
    to_clarify: bool = False  # its next attempt only carries the short question about the last one
    needs_consent: bool = False  # the user has yet to agree to it
    dropped: bool = False
    dropped_with: str = ""  # the task that it depends on, if that is the one that the user dropped
    version: int = 0  # grows each time it starts over, with a new instruction or on new results
    built_on: Optional[Mapping[str, int]] = None  # the attempts whose results it started from, by task
    inputs: Sequence[str] = ()  # files in the run's folder
    group: str = ""  # the id in the plan, when that gave the task to several agents
    needs_any: bool = False  # it can start with any one of `after` done, once the others have ended
    item: str = ""  # what it is for, when it is one of a batch. Its `group` is then the batch's id.
    shared_by: Sequence[str] = ()  # the agents of whom the first that is free takes it
    instead_of: Sequence[str] = ()  # the agents from whom it has been taken over, in order
    choices: Sequence[str] = ()
    choice: str = ""
    check: Sequence[str] = ()
    review: Mapping[str, Any] = {}  # by, prompt and rounds
    approve: bool = False
    gate: str = ""  # the name of the gate that its result is at, or last failed
    owner: str = ""  # of a chore that is no task of the plan or the playbook: a gate's kind, or a plan key
    serves: str = ""  # the task that such a chore is about, if it is about one
    given: Mapping[str, Any] = {}  # the values of its plan keys, by their names in keys/
    set_aside: bool = False  # the run can do without it: it is not handed on, and its failure fails nothing
    rounds: int = 0  # reviews failed since the user last renewed them
    verdicts: Sequence[Mapping[str, Any]] = ()  # each a `Verdict`, oldest first

    @property
    def is_gate(self) -> bool:
        """Whether it is the chore that checks or reviews the task that it serves."""
        return self.owner in ("check", "review")

    @property
    def is_check(self) -> bool:
        """Whether a program's exit status decides it, so that its `agent` is no agent."""
        return self.owner == "check"

    @property
    def gate_of(self) -> str:
        return self.serves

    @property
    def gate_kind(self) -> str:
        return self.owner

    @property
    def is_passed_over(self) -> bool:
        """Whether it lies on a branch of the plan that was not taken."""
        return self.dropped and self.state == "skipped"


class Attempt(NamedTuple):
    task: str
    number: int
    agent: str
    tag: str
    created: float
    deadline: float  # 0 while the clock is stopped for a person
    phase: Phase = "sending"  # closed once the agent is free again
    taken: float = 0.0  # when the agent was first seen at work on it
    ended: float = 0.0
    outcome: Ending = ""
    detail: str = ""
    question: str = ""  # what a person must settle before it can go on
    handle: Mapping[str, Any] = {}  # the transport's own notes
    options: Sequence[str] = ()  # the answers to `question` that the transport takes
    version: int = 0  # of the task's instruction
    withdrawn: bool = False  # its result never counts
    result: str = ""  # where its text is, within the run's folder, if not in the worker's own file
    judged: str = ""  # the result file's fingerprint when it was read, to tell a later one from it
    spec: Spec = {}  # how its agent was reached
    folder: str = ""  # where the agent worked
    files: str = ""  # the folder of its artifacts, within the run's
    found: Mapping[str, str] = {}  # a stamp of each file that could pass for its `output`, as it began
    may_go_on: bool = False  # it was closed although its agent was not seen to stop
    parallel: bool = False  # the agent can take another task meanwhile
    usage: Mapping[str, Any] = {}  # a `Usage`
    asked: str = ""  # the short question that was put about it
    marker: str = ""  # how it had ended, when that question was about something else
    first_turn: Mapping[str, Any] = {}  # tag, handle, deadline and end, once the question has a turn
    clarifies: int = 0  # the attempt that it asks about, for an agent with no conversation
    background: bool = False  # the agent has stopped, but says that its job goes on
    accepted: bool = False  # its text counts as done, and only the playbook has yet to see it


class Gate(NamedTuple):
    """A step between an agent's [DONE] and its task being done."""

    name: str
    kind: GateKind
    by: str = ""  # the reviewer. Checks with the same name here take turns.
    prompt: str = ""  # for a reviewer, or for the user who approves
    argv: Sequence[str] = ()  # of a check
    cwd: str = ""  # of a check; by default the agent's folder
    timeout: float = 0.0  # by default the task's
    rounds: int = REVIEW_ROUNDS
    options: Spec = {}  # laid over a reviewer's spec


class Verdict(NamedTuple):
    """What one gate said of one attempt."""

    attempt: int
    gate: str
    by: str  # an agent, "user", or nothing for a check
    passed: bool
    reason: str = ""
    overruled: bool = False  # the user passed what the gate had not


class Limit(NamedTuple):
    """A rate limit or an outage that one agent has met. All its tasks wait for the same end."""

    until: float = 0.0
    is_told: bool = False  # the user has heard of the wait


class Event(NamedTuple):
    at: float
    kind: str
    data: Mapping[str, Any]
