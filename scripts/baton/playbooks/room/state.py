"""What a session keeps in its run, and in each of its tasks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

from baton.base.stored import State, Stored, record
from baton.core.store.model import Task

Mode = Literal["forward", "reverse"]
# proof is wave 0, review is an attack by CHAOS, and respond is a role's answer to that attack.
Kind = Literal["proof", "work", "review", "respond", "blueprint", "postmortem", "action"]


class Mission(NamedTuple):
    """What a task is for. It is stored as the task's `data`."""

    kind: Kind
    phase: int
    decisions: Sequence[int] = ()  # the numbers of those that CHAOS is to attack
    voids: Sequence[int] = ()  # decisions that the role must look at again
    wounds: Sequence[int] = ()  # challenges that it must answer
    text: str = ""  # a next action
    folder: str = ""  # where a next action's files go
    inbox: Mapping[str, str] = {}  # the messages in its brief, by key


def mission(task: Task) -> Mission:
    return record(Mission, task.data)


def own_folder(task: Task) -> str:
    """Where in the room the role may put files of its own."""
    return mission(task).folder or f"agents/{task.agent}"


class Sent(TypedDict):
    file: str
    text: str
    to: str


class Blocker(TypedDict):
    task: str
    text: str


class Answered(Blocker):
    answer: str


class CounterProposal(TypedDict):
    phase: int
    text: str


class SessionState(State):
    # Taken from the room when the session opens
    room_path = Stored("room", "")
    number = Stored("number", 0)
    mode = Stored[Mode]("mode", "forward")
    preset = Stored("preset", "")
    brief = Stored("brief", "")
    dna = Stored("dna", "")
    role_rows = Stored[Mapping[str, Sequence[Any]]]("roles", {})
    waves = Stored[Sequence[Sequence[str]]]("waves", [])

    # How far it has come. The phases are wave 0, each wave, the blueprint, the post-mortem and the actions.
    phase = Stored("phase", 0)
    stage = Stored["Kind | None"]("stage", None)  # the kind of the tasks last added
    latest = Stored[Sequence[str]]("latest", [])  # their ids
    pivots = Stored("pivots", 0)  # how often this phase's gate has sent voided decisions back
    closed = Stored("closed", False)
    stopped = Stored("stopped", False)  # the user chose to stop

    # What the roles have made
    decision_rows = Stored[Sequence[Mapping[str, Any]]]("decisions", [])
    challenge_rows = Stored[Sequence[Mapping[str, Any]]]("challenges", [])
    proof = Stored("proof", "")  # wave 0's verdict
    draft = Stored("draft", "")  # LEAD's blueprint
    shown = Stored("shown", "")  # the draft as it was written to the blueprint's file
    basis = Stored[Mapping[str, int]]("basis", {})  # the book's counts when the draft was written
    outputs = Stored[Mapping[str, str]]("outputs", {})  # of a reverse session
    lessons = Stored[Mapping[str, str]]("lessons", {})
    suggested = Stored[Sequence[str]]("suggested", [])
    messages = Stored[Sequence[Sent]]("messages", [])
    heard = Stored[Mapping[str, Sequence[str]]]("heard", {})  # by role: the keys of the messages it has had
    blockers = Stored[Sequence[Blocker]]("blockers", [])
    unlogged = Stored[Sequence[str]]("unlogged", [])  # attacks by CHAOS that lack a decision or a verdict
    counters = Stored[Sequence[CounterProposal]]("counters", [])

    # What the user has said
    answered = Stored[Sequence[Answered]]("answered", [])
    directions = Stored[Sequence[str]]("directions", [])
    assumption = Stored("assumption", "")  # what wave 0 says that it tested
    overruled = Stored("overruled", False)  # wave 0 failed, and the session went on
    left_void = Stored[Sequence[int]]("left_void", [])  # void decisions that nothing replaces

    # What went wrong
    noted = Stored[Sequence[str]]("warnings", [])
    unwritten = Stored[Sequence[str]]("unwritten", [])  # why a file of the room is out of date
    dna_changed = Stored("dna_changed", False)
