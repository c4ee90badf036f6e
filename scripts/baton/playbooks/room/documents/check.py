"""What breaks a room's rules, found in its files, so that an edit by hand is judged as well."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import NamedTuple

from baton.base.markdown import without_comments
from baton.base.results import read_result
from baton.playbooks.room import opening
from baton.playbooks.room.book import MAX_DECISIONS, Book
from baton.playbooks.room.documents import comms
from baton.playbooks.room.documents.folder import CHALLENGES, DECISIONS, Room
from baton.playbooks.room.parse.entries import (
    KILLED,
    WHOLE_BLUEPRINT,
    WOUNDED,
    DecisionLine,
    challenge_id,
    challenges,
    decision_id,
    logged_decisions,
    mitigations,
)
from baton.playbooks.room.parse.lines import count_words
from baton.playbooks.room.parse.messages import MAX_WORDS, PRIORITIES, TYPES, messages, one_of
from baton.playbooks.room.roles import names_of
from baton.playbooks.room.state import SessionState
from baton.playbooks.room.words import say


class Problem(NamedTuple):
    file: str  # from the room
    line: int  # from 1
    rule: str
    detail: str


class Checker:
    def __init__(self, room: Room) -> None:
        self.room = room
        self.session = opening.latest(room)
        self.lang = self.session.run.lang if self.session else room.lang()
        self.names = self.session.names if self.session else names_of(())
        self.logged = list(logged_decisions(room.read(DECISIONS), self.names))
        self.challenge_log = without_comments(room.read(CHALLENGES))

    def problems(self) -> list[Problem]:
        first: dict[int, DecisionLine] = {}
        found = []
        for decision in self.logged:
            if decision.number is not None and first.setdefault(decision.number, decision) is not decision:
                values = {"id": f"D{decision.number:03d}", "first": first[decision.number].line + 1}
                found.append(self._problem(DECISIONS, decision.line, "repeated_decision", **values))
        return sorted({*found, *self._challenges(first), *self._messages(), *self._dna()})

    def warnings(self) -> Iterator[str]:
        """What deserves a look, but breaks no rule."""
        book = Book(self.session or SessionState({}))
        from_earlier_sessions = len(book.decisions) - len(book.made())
        count = len(self.logged) - from_earlier_sessions
        if count > MAX_DECISIONS:
            yield say(self.lang, "too_many", count=count, limit=MAX_DECISIONS)
        given = list(mitigations(self.challenge_log))
        live = {decision.number for decision in self.logged if not decision.voided}
        for wound in challenges(self.challenge_log):
            answered = any(
                wound.number in said.challenges or wound.target in said.decisions for said in given
            )
            if wound.verdict == WOUNDED and wound.target in live and not answered:
                detail = say(self.lang, "unmitigated", id=decision_id(wound.target))
                yield f"{CHALLENGES}:{wound.line + 1}: {detail}"

    def _problem(self, file: str, index: int, rule: str, **values: object) -> Problem:
        return Problem(file, index + 1, rule, say(self.lang, rule, **values))

    def _challenges(self, known: Mapping[int, DecisionLine]) -> Iterator[Problem]:
        first: dict[int, int] = {}  # the line on which each id is first used
        for challenge in challenges(self.challenge_log):
            line, number, target = challenge.line, challenge.number, decision_id(challenge.target)
            decision = known.get(challenge.target)
            if number is not None and first.setdefault(number, line) != line:
                values = {"id": challenge_id(number), "first": first[number] + 1}
                yield self._problem(CHALLENGES, line, "repeated_challenge", **values)
            if not decision and challenge.target != WHOLE_BLUEPRINT:
                yield self._problem(CHALLENGES, line, "unknown_decision", id=target)
            elif not challenge.verdict:
                yield self._problem(CHALLENGES, line, "no_ruling", id=target)
            elif challenge.verdict == KILLED and decision and not decision.voided:
                where = f"{CHALLENGES}:{line + 1}"
                yield self._problem(DECISIONS, decision.line, "killed_in_force", id=target, where=where)

    def _messages(self) -> Iterator[Problem]:
        for path in comms.files(self.room):
            name, text = path.relative_to(self.room.path).as_posix(), read_result(path).text
            found = list(messages(text))
            if not found and text.strip() and path.suffix.lower() in ("", ".md", ".txt"):
                yield self._problem(name, 0, "message_format")
            for entry in found:
                count = count_words(entry.body)
                if count > MAX_WORDS:
                    yield self._problem(
                        name, entry.lines.start, "message_too_long", count=count, limit=MAX_WORDS
                    )
                if not (entry.sender and one_of(entry.type, TYPES) and one_of(entry.priority, PRIORITIES)):
                    yield self._problem(name, entry.lines.start, "message_format")

    def _dna(self) -> Iterator[Problem]:
        """Between sessions the DNA is the user's to change."""
        session = self.session
        if session and (session.is_open or session.dna_changed):
            index = changed_line(session.dna, self.room.read("DNA.md"))
            if index is not None:
                yield self._problem("DNA.md", index, "dna_changed", number=session.number)


def changed_line(before: str, now: str) -> int | None:
    """The index of the first line that differs. Spaces at the ends of lines are not a change."""
    old, new = ([line.rstrip() for line in text.rstrip().split("\n")] for text in (before, now))
    return next((index for index, (entry, other) in enumerate(zip_longest(old, new)) if entry != other), None)
