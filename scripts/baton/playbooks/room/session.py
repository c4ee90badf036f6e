"""One session of a room: a run, read in the room's own terms."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from baton.base.templates import render
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.playbooks.room.book import MAX_DECISIONS, Book
from baton.playbooks.room.documents.folder import CHALLENGES, DECISIONS, Room
from baton.playbooks.room.roles import CHAOS, LEAD, Role, names_of, seated
from baton.playbooks.room.state import Kind, SessionState, mission
from baton.playbooks.room.words import say
from baton.report.status import Attached

T = TypeVar("T")


class Session(SessionState):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.run = run
        self.is_reverse = self.mode == "reverse"

    @property
    def room(self) -> Room:
        return Room(Path(self.room_path))

    @property
    def roles(self) -> dict[str, Role]:
        return {name: Role(*role) for name, role in self.role_rows.items()}

    @property
    def names(self) -> dict[str, str]:
        return names_of(self.role_rows)

    @property
    def seated(self) -> list[str]:
        return seated(self.waves, self.is_reverse)

    @property
    def blueprint_phase(self) -> int:
        return len(self.waves) + 1

    @property
    def artifact(self) -> str:
        """The document that the session leads to: the blueprint, or a reverse session's own."""
        return self.room.reverse if self.is_reverse else self.room.blueprint

    @property
    def artifact_path(self) -> Path:
        return self.room.path / self.artifact

    @property
    def postmortem(self) -> str:
        return postmortem_name(self.number)

    @property
    def is_open(self) -> bool:
        """Whether the session can still go on. A failed one can: its tasks may be tried again."""
        return self.run.state != "cancelled" and not self.closed

    def settle_in(self, room: Room) -> None:
        """Store where the room is, which changes if the user moves it."""
        self.room_path = str(room.path)
        attached = Attached(self.run)
        attached.folder = self.room_path
        attached.answer_with = ["room", "answer", self.room_path]
        attached.offer_with = ["room", "next", self.room_path]

    def book(self) -> Book:
        return Book(self)

    def current_book(self) -> Book:
        """The book with the edits made by hand since it was saved."""
        book = self.book()
        book.adopt(
            self.room.read_if_sound(DECISIONS), self.room.read_if_sound(CHALLENGES), self.names, self.phase
        )
        return book

    def answerable(self, owner: str) -> str:
        """The role that defends a decision: its owner, or a stand-in if the owner is not in this session."""
        stand_in = self.waves[-1][-1] if self.is_reverse else LEAD
        return owner if owner in self.seated and owner != CHAOS else stand_in

    def tasks(self, *kinds: Kind) -> list[Task]:
        return [task for task in self.run.tasks.values() if mission(task).kind in kinds]

    def document(self, task: Task) -> str:
        """Where in the room the task's result is filed."""
        return f"agents/{task.agent}/s{self.number}-{task.id}.md"

    def document_path(self, task: Task) -> Path:
        return self.room.path / self.document(task)

    def warn(self, text: str) -> None:
        self.noted = with_new(self.noted, text)

    def warnings(self) -> list[str]:
        count = len(self.book().made())
        wide = [self.say("too_many", count=count, limit=MAX_DECISIONS)] if count > MAX_DECISIONS else []
        return [*wide, *self.noted, *self.unwritten]

    def phase_name(self, phase: int) -> str:
        if phase < self.blueprint_phase:
            return self.say("wave", number=phase)
        return self.say(("blueprint", "postmortem", "actions")[phase - self.blueprint_phase])

    def say(self, key: str, /, **values: object) -> str:
        return say(self.run.lang, key, **values)

    def prompt(self, part: str, /, **values: object) -> str:
        return render("room/prompts.md", self.run.lang, part, **values)


def with_new(items: Sequence[T], item: T) -> Sequence[T]:
    """The list with the item in it once, since a step is repeated after a crash."""
    return items if item in items else [*items, item]


def postmortem_name(session: int) -> str:
    return f"lessons/session-{session}-postmortem.md"
