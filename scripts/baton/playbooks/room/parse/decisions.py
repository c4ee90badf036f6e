"""Finding decisions in a role's result or in the log.

An entry in a code fence counts, since models often put a format in one. A quotation does not.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from baton.base.markdown import without_comments
from baton.playbooks.room.parse.formats import D_ID, DECISION, below, first_value, number_in
from baton.playbooks.room.parse.lines import (
    DASH,
    LONGEST,
    SEPARATORS,
    bare,
    fields,
    gist,
    is_placeholder,
    labelled,
)

WHOLE_BLUEPRINT = 0  # stands for a decision's number in a challenge to the blueprint as a whole
VOID_WORD = "voided|已作废"

_BY = r"(?: by [CD]-?\d{1,6})?"
_VOID = re.compile(
    rf"(?<!\\)\*\*(?:{VOID_WORD})[^*]{{0,200}}\*\*{_BY}"  # in bold
    rf"|[\[【(（](?:{VOID_WORD}){_BY}[\]】)）]"  # in brackets
    rf"|(?:^|(?<=[\]—|-] ))(?-i:VOIDED){_BY}(?= ?(?:[—|:\[]|$))",  # as a field of its own
    re.I,
)
REPLACES = re.compile(
    rf"(?:replac(?:es|ing)|supersedes|voids|取代|替代|替换)了?[ :：\[]{{0,3}}{D_ID}\]?", re.I
)
_FIRST_FIELD = re.compile(rf"(?:owner ?: ?)?([\[(（【]?.{{1,32}}?)(?:[\])）】] ?:?| ?[:：]|{DASH}|$)", re.I)
_LABEL = "decision|决策|决定"


class DecisionLine(NamedTuple):
    line: int  # from 0
    number: int | None  # as written; None for `D###`
    owner: str  # a role's name, or empty if the line names none
    what: str
    why: str
    voided: bool


def decision_id(number: int) -> str:
    return f"D{number:03d}" if number != WHOLE_BLUEPRINT else "BLUEPRINT"


def cited(text: str) -> list[int]:
    """The decisions that a text names."""
    return [int(number) for number in re.findall(D_ID, text, re.I)]


def replaced(text: str) -> list[int]:
    return [int(number) for number in REPLACES.findall(text)]


def logged_decisions(log: str, names: Mapping[str, str]) -> Iterator[DecisionLine]:
    """The decisions in DECISIONS.md, where a plain VOIDED that ends a line is a mark too."""
    return decisions(re.sub(rf"(?m) VOIDED{_BY} *$", " **VOIDED**", without_comments(log)), names)


def decisions(text: str, names: Mapping[str, str]) -> Iterator[DecisionLine]:
    """`names` comes from `roles.names_of`."""
    lines = text.split("\n")
    for index, raw in enumerate(lines):
        unmarked, voided = _VOID.subn("", raw[:LONGEST])
        line = bare(unmarked)
        head = DECISION.match(line)
        rest = line[head.end() :] if head else labelled(line, _LABEL)
        owner, parts = _owner(rest or "", names)
        # Without brackets or an owner, "D30: half of them — at best" is prose.
        if not (owner or (head and head["open"] and len(parts) > 1)):
            continue
        more = below(lines, index) if len(parts) < 2 else []
        what, *why = parts or [first_value(more, f"what|{_LABEL}|内容")]
        reason = " — ".join(why) or first_value(more, "why|reason|rationale|理由|原因")
        if not is_placeholder(what) and gist(what) != "whatwasdecided":
            yield DecisionLine(index, number_in(head) if head else None, owner, what, reason, bool(voided))


def _owner(text: str, names: Mapping[str, str]) -> tuple[str, list[str]]:
    """The role that the text starts with, and the fields after it."""
    text = text.lstrip(SEPARATORS)
    first = _FIRST_FIELD.match(text)
    if first:
        for name in (first[1], re.split("[(（]", first[1])[0]):  # as in "ARCH (the architect)"
            if gist(name) in names:
                return names[gist(name)], fields(text[first.end() :].lstrip(" :：—–|"))
    parts = fields(text)
    if len(parts) > 2 and re.fullmatch(r"[A-Z][A-Z0-9-]{1,31}|<.*>", parts[0]):
        return parts[0].lower(), parts[1:]
    return "", parts
