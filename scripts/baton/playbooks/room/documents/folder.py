"""A room's folder: making it, finding it, and writing inside it."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict

from baton.base.errors import BatonError, suggest
from baton.base.files import MIB, read_text, write_text
from baton.base.stored import State, Stored
from baton.base.templates import render
from baton.base.text import language
from baton.core.plan.read import read_json
from baton.core.store.folders import in_installed_skill
from baton.playbooks.room.roles import PRESETS, is_plain_name

FORMAT = 1
ROOMS, CARD = "war-rooms", "room.json"
DECISIONS, CHALLENGES = "DECISIONS.md", "agents/chaos/challenges.md"

_FOLDERS = ("agents", "artifacts", "comms", "lessons", "roles")
_STARTERS = ("BRIEF", "DECISIONS", "STATUS", "BLOCKERS", "TLDR")


class Entry(TypedDict, total=False):
    """One session in room.json."""

    number: int
    mode: str
    run: str
    nearby: str  # the run's folder from the room, so that a workspace can move as a whole


class Card(State):
    """room.json."""

    format = Stored("format", 0)
    preset = Stored("preset", "software")
    lang = Stored("lang", "")
    sessions = Stored[Sequence[Entry]]("sessions", [])

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        self.fields = fields


class Room:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.name
        self.blueprint = f"artifacts/{self.name.upper()}-BLUEPRINT.md"
        self.reverse = f"artifacts/{self.name.upper()}-REVERSE.md"

    def card(self) -> Card:
        """A room made by hand has none, and gets the defaults."""
        path = self.path / CARD
        stored = read_json(path, "room file") if path.exists() else {"format": FORMAT}
        card = Card(stored if isinstance(stored, dict) else {})
        if isinstance(card.format, int) and card.format > FORMAT:
            raise BatonError(f"{path} has format {card.format}, from a newer Baton. Update the skill.")
        sessions_sound = isinstance(card.sessions, list) and all(
            isinstance(entry, dict) and all(isinstance(entry.get(key), str) for key in ("run", "mode"))
            for entry in card.sessions
        )
        known = card.preset in list(PRESETS) and card.lang in ("", "en", "zh")
        if card.format != FORMAT or not known or not sessions_sound:
            raise BatonError(f"{path} is damaged. Restore it, or remove it to go on with the defaults.")
        return card

    def lang(self) -> str:
        return self.card().lang or language(self.read("BRIEF.md"))

    def save_card(self, card: Card) -> None:
        self.write(CARD, json.dumps(card.fields, ensure_ascii=False, indent=2) + "\n")

    def read(self, name: str) -> str:
        """One of the room's files. A missing one is empty."""
        path = self.path / name
        return read_text(path, "room's file", 16 * MIB) if path.is_file() else ""

    def read_if_sound(self, name: str) -> str:
        """For a session at work, which a file saved in another encoding must not stop."""
        try:
            return self.read(name)
        except BatonError:
            return ""

    def write(self, name: str, text: str) -> None:
        path = self.path / name
        if not self.path.is_dir():
            raise BatonError(
                f"the room {self.path} is gone. If it moved, go on with `room run` on its new path."
            )
        if not path.parent.resolve().is_relative_to(self.path):
            raise BatonError(f"{path.parent} is a link that leads out of the room. Make it a plain folder.")
        write_text(path, text)

    def update(self, name: str, text: str) -> None:
        if text != self.read(name):
            self.write(name, text)

    def put_block(self, name: str, block: str, body: str) -> None:
        """Replace Baton's own part of a file, and keep whatever was written around it."""
        opening, closing = f"<!-- baton: {block} -->\n", f"<!-- baton: end of {block} -->\n"
        before, _, rest = (self.read(name).rstrip("\n") + "\n").partition(opening)
        after = rest.partition(closing)[2] if closing in rest else rest
        self.update(name, f"{before.rstrip()}\n\n{opening}\n{body}\n\n{closing}{after}".lstrip())

    def newest_document(self) -> str:
        """The blueprint or the reverse session's document, whichever was written last."""
        made = [name for name in (self.blueprint, self.reverse) if (self.path / name).is_file()]
        return max(made, key=lambda name: (self.path / name).stat().st_mtime, default=self.blueprint)

    def inside(self, name: str) -> Path:
        """An existing file of the room, named from the room, from its artifacts or by its whole path."""
        for base in (self.path, self.path / "artifacts", Path.cwd()):
            if os.path.isfile(base / name):
                found = (base / name).resolve()
                if not found.is_relative_to(self.path):
                    raise BatonError(f"{found} is outside the room. Name a file in {self.path}.")
                return found
        artifacts = (path.name for path in self.path.glob("artifacts/*") if path.is_file())
        hint = suggest(Path(name).name, artifacts) or "It has no artifacts yet: run it first."
        raise BatonError(f"the room {self.name} has no file {name[:200]!r}. {hint}")


def _place(name: str, workspace: str | None) -> Path:
    """A plain name is in war-rooms/; anything with a slash is a path."""
    base = Path(workspace or ".").expanduser()
    is_path = name in (".", "..") or "/" in name or os.sep in name
    return (base / os.path.expanduser(name) if is_path else base / ROOMS / name).resolve()


def find_room(name: str, workspace: str | None = None) -> Room:
    """The room with this name or path. From inside a workspace, its rooms are found by name too."""
    place = _place(name, workspace)
    above = (
        [] if workspace else [_place(name, str(parent)) for parent in Path.cwd().parents if "/" not in name]
    )
    for path in (place, *above, Path(name).resolve()):
        if any(os.path.isfile(path / file) for file in (CARD, "BRIEF.md")):
            room = Room(path)
            room.card()
            return room
    nearest = suggest(place.name, (path.parent.name for path in place.parent.glob("*/BRIEF.md")))
    raise BatonError(
        f"there is no room at {place}. " + (nearest or "Give its path, or make it with `room init`.")
    )


def create_room(name: str, workspace: str | None, preset: str, lang: str | None) -> Room:
    """The folder appears whole or not at all."""
    if not is_plain_name(name, 48):
        raise BatonError(
            f"{name[:80]!r} cannot name a room. Use up to 48 letters, digits and '-', such as my-app; "
            "--workspace DIR says where it goes."
        )
    path = _place(name, workspace)
    if in_installed_skill(path):
        raise BatonError(
            f"{path} is inside the installed skill, where an update would delete it. Pass --workspace DIR."
        )
    taken = BatonError(
        f"{path} already exists, and a room is never overwritten. Run it, or choose another name."
    )
    if path.exists():
        raise taken
    draft = Room(path.with_name(f".{name}.{os.urandom(4).hex()}"))
    try:
        _furnish(draft, name, preset, lang)
        draft.path.rename(path)
    except OSError:
        if path.exists():
            raise taken from None
        raise
    finally:
        shutil.rmtree(draft.path, ignore_errors=True)
    return Room(path)


def _furnish(room: Room, name: str, preset: str, lang: str | None) -> None:
    for folder in _FOLDERS:
        (room.path / folder).mkdir(parents=True)
    room.save_card(Card({"format": FORMAT, "preset": preset, "lang": lang, "sessions": []}))
    lang = lang or language(name)
    values = {
        "name": name,
        "roles": ", ".join(PRESETS[preset]).upper(),
        "focus": render("room/presets.md", lang, preset),
    }
    for starter in _STARTERS:
        room.write(f"{starter}.md", render("room/starters.md", lang, starter.lower(), **values) + "\n")
    room.write("DNA.md", render("room/dna.md", lang, "dna", name=name) + "\n")
