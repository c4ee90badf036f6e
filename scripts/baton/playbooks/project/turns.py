"""A turn is one command for one role. This makes tasks of turns, and stops those that go in circles."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Optional

from baton.base.stored import record
from baton.base.text import one_line
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.playbooks.project.state import ProjectState
from baton.playbooks.project.words import say

MAX_VISITS = 4  # of one story to one role: once, and sent back three times
MAX_FIXES = 3  # in one smoke test
CHAIN_SHOWN = 12

# A turn's kind names the rule in rules.py that chooses the next turn.
Kind = Literal["step", "relay", "bug", "fix", "review", "finalize", "smoke", "iterate", "route", "revise"]


class Turn(NamedTuple):
    role: str
    command: str
    kind: Kind = "step"
    documents: str = ""  # a key of documents.WANTED
    story: str = ""
    sender: str = ""  # the role that handed it off
    continues: bool = False  # the role keeps the context of its last turn


class Notes(NamedTuple):
    """What is kept about a turn. It is stored as the task's `data`."""

    number: int = 0  # its place among the turns; 0 for a gate
    turn: Sequence[Any] = ()  # the fields of its `Turn` after the command
    at: float = 0.0  # when it was handed off
    held: bool = False  # it hit a limit and waited for the user, so the limits count anew from it
    before: Optional[Mapping[str, str]] = None  # the documents as they were before its first attempt
    following: Sequence[Sequence[Any]] = ()  # the turns that its result leads to
    failed: bool = False  # its verdict on the work that it judged was FAIL


def notes(task: Task) -> Notes:
    return record(Notes, task.data)


def with_notes(task: Task, changed: Notes) -> Task:
    return task._replace(data=changed._asdict())


def turn_of(task: Task) -> Turn:
    return Turn(task.agent, task.prompt, *notes(task).turn)


def taken(run: Run) -> list[Task]:
    """The tasks that are turns, in order."""
    return [task for task in run.tasks.values() if not task.owner]


def previous(run: Run, task: Task) -> Task | None:
    number = notes(task).number
    return taken(run)[number - 2] if number > 1 else None


def chain(turns: Iterable[Turn], timeout: float, last: Task | None = None) -> list[Task]:
    """Tasks that run one after another, following `last`."""
    tasks = []
    for turn in turns:
        number = notes(last).number + 1 if last else 1
        task = Task(f"{number}-{turn.role}", turn.role, turn.command, [last.id] if last else [], timeout)
        last = with_notes(task, Notes(number, list(turn[2:])))
        tasks.append(last)
    return tasks


def append(run: Run, turn: Turn) -> None:
    """Add the next turn. Past a limit it is held for the user."""
    [task] = chain([turn], ProjectState(run).timeout, taken(run)[-1])
    question = _limit(run, turn)
    run.add(with_notes(task, notes(task)._replace(at=run.now(), held=bool(question))))
    if question:
        run.hold(task.id, question)


def _limit(run: Run, turn: Turn) -> str:
    recent: list[Turn] = []
    for task in taken(run):
        if notes(task).held:
            recent.clear()
        recent.append(turn_of(task))
    relayed, max_hops = [past for past in recent if past.kind == "relay"], ProjectState(run).max_hops
    same_story = [past for past in recent if turn.story and past.story == turn.story]
    visits = sum(past.role == turn.role for past in same_story)
    if visits >= MAX_VISITS and not turn.continues:
        shown = _shown([*same_story, turn])
        return say(run.lang, "bouncing", story=turn.story, role=turn.role, count=visits, chain=shown)
    if turn.kind == "relay" and len(relayed) > max_hops:
        return say(run.lang, "hop_limit", count=max_hops, chain=_shown([*relayed, turn]))
    if turn.kind == "bug" and sum(past.kind == "bug" for past in recent) >= MAX_FIXES:
        return say(run.lang, "still_failing", count=MAX_FIXES, chain=_shown([*recent, turn]))
    return ""


def _shown(turns: Sequence[Turn]) -> str:
    links = [f"{turn.role} {one_line(turn.command, 60)}" for turn in turns[-CHAIN_SHOWN:]]
    return " → ".join(["…", *links] if len(turns) > CHAIN_SHOWN else links)
