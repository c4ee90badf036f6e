"""From a blueprint to a project's brief or a team's spec. Both are made from the room's files as they
stand, so the user's edits count, and the run may be long gone."""

from __future__ import annotations

import re
from pathlib import Path

from baton.base.errors import BatonError
from baton.base.files import write_text
from baton.base.markdown import is_rule, outline
from baton.base.templates import render
from baton.base.text import clip
from baton.playbooks.project import documents
from baton.playbooks.room.book import EARLIER, Book
from baton.playbooks.room.documents import blueprint
from baton.playbooks.room.documents.folder import CHALLENGES, DECISIONS, Room
from baton.playbooks.room.parse import sections
from baton.playbooks.room.parse.lines import tidy
from baton.playbooks.room.roles import names_of
from baton.playbooks.room.state import SessionState
from baton.playbooks.room.words import say
from baton.playbooks.team.spec import spec_text

BACKGROUND_BYTES = 24_000

_OF_THE_BRIEF = {"problem": "problem|问题", "constraints": "constraint|约束", "success": "success|成功标准"}
# A reverse session's outputs, under the names of the sections that they stand in for.
_OF_A_REVERSE = {
    "summary": sections.REVERSE["product"]["day_one"],
    "scope": sections.REVERSE["reverse"]["critical_path"],
    "excluded": sections.REVERSE["reverse"]["cut_list"],
    "risks": sections.REVERSE["chaos"]["killer"],
}


class Export:
    def __init__(self, room: Room) -> None:
        self.room, name = room, room.newest_document()
        self.source, text = room.path / name, room.read(name)
        self.lang = "zh" if f"## {say('zh', 'in_force')}" in text else room.card().lang or "en"
        body = blueprint.without_record(text, self.lang)
        self.parts = sections.find(body, sections.BLUEPRINT if name == room.blueprint else _OF_A_REVERSE)
        if not {"summary", "scope"} <= self.parts.keys():
            raise BatonError(
                f"{self.source} is missing, or has no summary or scope. Run the room to its end."
            )
        self.parts.update(sections.find(tidy(room.read("BRIEF.md")), _OF_THE_BRIEF))
        open_risks = sections.find(text, {"open": f"^{say(self.lang, 'open_risks')}$"}).get("open", "")
        self.parts["risks"] = f"{self.parts.get('risks', '')}\n\n{open_risks}".strip()
        book = Book(SessionState({}))
        book.adopt(room.read(DECISIONS), room.read(CHALLENGES), names_of(()), EARLIER)
        self.decisions = blueprint.constraints(book, self.lang)

    def write_brief(self, project: Path) -> Path:
        decided = "\n".join(f"- {line}" for line in self.decisions)
        parts = {**self.parts, "decided": decided and f"{say(self.lang, 'binding')}\n\n{decided}"}
        order = ("summary", "problem", "scope", "excluded", "constraints", "decided", "architecture")
        head = render("room/starters.md", self.lang, "exported", name=project.name, path=self.source)
        text = "\n\n".join([head, *self._sections(parts, *order, "roadmap", "risks", "success")])
        path = documents.brief_path(project)
        return _write_new(path, text + "\n", is_taken=documents.is_filled_in(project))

    def write_spec(self, repo: Path, test: str) -> Path:
        items = {key: _items(text) for key, text in self.parts.items()}
        excluded = (say(self.lang, "leave_out", text=item) for item in items.get("excluded", ()))
        background = "\n\n".join(self._sections(self.parts, "architecture", "roadmap", "risks"))
        text = spec_text(
            self.lang,
            self.room.name,
            " ".join(items["summary"]),
            repo=str(repo),
            test=test,
            constraints=[*items.get("constraints", ()), *self.decisions, *excluded],
            deliverables=items["scope"],
            success=items.get("success", ()),
            background=clip(
                f"{say(self.lang, 'full_text', path=self.source)}\n\n{background}", BACKGROUND_BYTES
            ),
        )
        path = self.room.path / f"artifacts/{self.room.name.upper()}-SPEC.md"
        return _write_new(path, text, is_taken=path.exists())

    def _sections(self, parts: dict[str, str], *keys: str) -> list[str]:
        return [f"## {say(self.lang, key)}\n\n{parts[key]}" for key in keys if parts.get(key)]


def _write_new(path: Path, text: str, is_taken: bool) -> Path:
    if is_taken and path.read_bytes() != text.encode():
        raise BatonError(f"{path} exists already, and was left as it is. Move it away to get a new one.")
    write_text(path, text)
    return path


def _items(text: str) -> list[str]:
    """A section's list items or table rows, each on one line. In a section with none, its paragraphs."""
    text = "\n".join("" if line.level else line.raw for line in outline(text))
    text = re.sub(r"(?m)^\|.*\n\|[-:| ]+$", "", text)  # a table's head
    blocks = [
        " ".join(block.split()) for block in re.split(r"\n(?=\n\S|[-*+] |\d{1,3}[.)、] ?|\|)", f"\n{text}")
    ]
    listed = [
        re.subn(r"^(?:[-*+] |\d{1,3}[.)、] ?|\| ?)", "", block) for block in blocks if not is_rule(block)
    ]
    return [item.rstrip(" |") for item, is_item in listed if is_item] or [item for item, _ in listed if item]
