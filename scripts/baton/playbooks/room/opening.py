"""Starting a session of a room, and finding the ones that it has had."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from baton.base.errors import BatonError
from baton.base.files import read_text
from baton.base.text import language, one_line
from baton.core.store.folders import create_run
from baton.playbooks.kit.runs import readable
from baton.playbooks.room import roles
from baton.playbooks.room.book import EARLIER, Book
from baton.playbooks.room.documents.folder import CHALLENGES, DECISIONS, Entry, Room
from baton.playbooks.room.parse.brief import MAX_BRIEF, Brief, read_brief
from baton.playbooks.room.session import Session, postmortem_name
from baton.playbooks.room.state import Mode, SessionState
from baton.playbooks.room.words import say


def latest(room: Room, mode: Mode | None = None) -> Session | None:
    """The room's last session, or its last in this mode, unless its run is gone or cannot be opened."""
    entries = [entry for entry in room.card().sessions if mode in (None, entry["mode"])]
    places = (entries[-1]["run"], entries[-1].get("nearby")) if entries else ()
    for session in map(Session, readable((room.path / str(place)).resolve() for place in places)):
        # A copy of a room lists the runs of the original, which are not its own. A moved room keeps them.
        has_moved = not session.room.path.is_dir()
        if session.room_path and (session.room.path == room.path or has_moved):
            return session
    return None


def has_finished(room: Room, mode: Mode) -> bool:
    """Whether the last session in this mode reached its end, by the room's own files."""
    numbers = [entry.get("number", 0) for entry in room.card().sessions if entry["mode"] == mode]
    return bool(numbers) and (room.path / postmortem_name(numbers[-1])).is_file()


def take_brief(state: SessionState, brief: Brief) -> None:
    chosen = brief.chosen or roles.PRESETS[state.preset]
    state.brief, state.role_rows = brief.text, brief.roles
    state.waves = roles.REVERSE_WAVES if state.mode == "reverse" else roles.waves(chosen, brief.roles)


def session_settings(room: Room, mode: Mode, lang: str | None) -> dict[str, Any]:
    """Everything that a new session takes from the room. Refuses a room that is not ready."""
    brief, card, earlier = read_brief(room.path), room.card(), latest(room)
    lang = lang or card.lang or language("".join(brief.said))
    goal = say(lang, f"goal_{mode}", name=room.name, about=one_line(brief.said[0], 160))
    settings = {"playbook": "room", "goal": goal, "lang": lang}
    state = SessionState(settings)
    state.room_path, state.mode, state.preset = str(room.path), mode, card.preset
    state.dna = read_text(room.path / "DNA.md", "DNA", MAX_BRIEF)
    if not state.dna.strip():
        raise BatonError(f"{room.path / 'DNA.md'} is empty. Copy it from a new room, and adapt it.")
    state.number = len(card.sessions) + 1
    while (room.path / postmortem_name(state.number)).exists():
        state.number += 1
    state.heard = earlier.heard if earlier else {}
    state.noted = [say(lang, "unread_roles", line=line, text=text) for line, text in brief.unread]
    take_brief(state, brief)
    book = Book(state)
    book.adopt(room.read(DECISIONS), room.read(CHALLENGES), roles.names_of(brief.roles), EARLIER)
    book.save()
    return settings


def open_session(room: Room, out: str | None, settings: Mapping[str, Any]) -> Session:
    """Make the run, and list it in the room. Its tasks come later, so a crash in between sends nothing."""
    session, card = Session(create_run(out, settings)), room.card()
    if room.read(session.artifact):
        room.write(kept_artifact(session), room.read(session.artifact))
    folder = session.run.folder
    entry = Entry(number=session.number, mode=session.mode, run=str(folder))
    if folder.anchor == room.path.anchor:
        entry["nearby"] = Path(os.path.relpath(folder, room.path)).as_posix()
    card.sessions = [*card.sessions, entry]
    room.save_card(card)
    return session


def kept_artifact(session: Session) -> str:
    """Where an earlier session's blueprint is kept."""
    return f"{session.artifact.removesuffix('.md')}.before-session-{session.number}.md"
