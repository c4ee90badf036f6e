"""Finding challenges with their verdicts, and the mitigations that answer them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from baton.playbooks.room.parse.decisions import WHOLE_BLUEPRINT, cited
from baton.playbooks.room.parse.formats import (
    ANY_CHALLENGE,
    C_ID,
    CHALLENGE,
    IDS,
    VERDICT,
    below,
    first_value,
    mitigation_head,
    number_in,
)
from baton.playbooks.room.parse.lines import DASH, SEPARATORS, bare, is_placeholder, labelled

SURVIVE, WOUNDED, KILLED = "SURVIVE", "WOUNDED", "KILLED"

_WORD = re.compile(
    r"(?<![a-z])(?:(?P<SURVIVE>survive[sd]?|存活|幸存)|(?P<WOUNDED>wounded|受伤|负伤|受创)"
    r"|(?P<KILLED>killed|击杀|否决|毙掉))(?![a-z])",
    re.I,
)
_NAMED = re.compile(rf"(?:{VERDICT})\W{{0,6}}$", re.I)
_AFTER_DASH = re.compile(rf"(?:{DASH})\W{{0,4}}$")
_AFTER_STOP = re.compile(r"(?:^|[:：(（\[【→>.。,，;；])\W{0,4}$")
_BEFORE_STOP = re.compile(r"\W{0,4}$| ?[()（）\]】:：.。,，;；—|]| [-–]")


class ChallengeLine(NamedTuple):
    line: int  # from 0
    number: int | None  # as written; None for `C-###`
    target: int
    attack: str
    verdict: str  # empty if it gives none
    affects: str  # the roles that it names, as written


class Mitigation(NamedTuple):
    challenges: list[int]
    decisions: list[int]
    text: str


def challenge_id(number: int) -> str:
    return f"C-{number:03d}"


def challenges(text: str) -> Iterator[ChallengeLine]:
    lines = text.split("\n")
    for index, raw in enumerate(lines):
        line = bare(raw)
        head = CHALLENGE.match(line)
        if not head or mitigation_head(line):
            continue
        verdict, attack = ruling(line[head.end() :])
        formal = head["id"] or head["word"] not in (None, "对")
        if not (formal or (verdict and verdict in line)):  # "D002 — too slow — KILLED" needs no more
            continue
        more = below(lines, index, stop_at_blank=False) if formal else []
        verdict, attack = (verdict, attack) if verdict else _ruling_below(attack, more)
        if verdict or not attack.startswith("<"):  # as it does in a format copied from the brief
            affects = first_value(more, "affects|affected|影响|受影响角色")
            for target in [int(head["target"] or WHOLE_BLUEPRINT), *cited(head["more"])]:
                yield ChallengeLine(index, number_in(head), target, attack, verdict, affects)


def without_target(text: str) -> Iterator[str]:
    """The lines that pass a verdict, but do not say on which decision."""
    for line in map(bare, text.split("\n")):
        if ANY_CHALLENGE.match(line) and not CHALLENGE.match(line) and ruling(line)[0]:
            yield line


def ruling(text: str) -> tuple[str, str]:
    """The verdict in a text, and the rest of the text."""
    text = text.lstrip(SEPARATORS)
    best = max(_WORD.finditer(text), key=lambda word: (_weight(word), word.start()), default=None)
    if not best or not _weight(best):
        return "", text.strip(SEPARATORS)
    before = _NAMED.sub("", text[: best.start()]).rstrip(f"{SEPARATORS}(（[【🩸💀✅❌⚠\ufe0f")
    after = text[best.end() :].lstrip(")）]】").strip(SEPARATORS)
    return str(best.lastgroup), "; ".join(filter(None, (before, after)))


def _weight(word: re.Match[str]) -> int:
    """How surely this is a verdict, rather than a word of the attack. 0 if it is not one."""
    before, after = word.string[max(0, word.start() - 30) : word.start()], word.string[word.end() :]
    if before.rstrip().endswith("/") or after.lstrip().startswith("/"):  # the list of all three
        return 0
    after_dash, capitals, last = _AFTER_DASH.search(before), word[0].isupper(), not after.strip(" .。)）]】")
    stands_alone = (after_dash or _AFTER_STOP.search(before)) and _BEFORE_STOP.match(after)
    signs = (
        capitals and last,
        capitals and after_dash,
        stands_alone,
        stands_alone and capitals,
        _NAMED.search(before),
        after_dash and last,
    )
    return max((rank for rank, sign in enumerate(signs, 1) if sign), default=0)


def _ruling_below(attack: str, lines: list[str]) -> tuple[str, str]:
    said = [attack]
    for line in lines:
        verdict, rest = ruling(line)
        if verdict and (labelled(line, VERDICT) is not None or verdict in line or not rest):
            return verdict, " ".join(filter(None, [*said, rest]))
        said.append(labelled(line, "attack|攻击(?:方向)?") or line)
    return "", attack


def mitigations(text: str) -> Iterator[Mitigation]:
    """One that names no id belongs to the nearest line above that starts with one."""
    lines, above = text.split("\n"), ""
    for index, raw in enumerate(lines):
        line = bare(raw)
        head = mitigation_head(line)
        if not head:
            above = line[:60] if re.match(r"\W{0,2}[CD]-?\d", line) else above
            continue
        ids, said = head["before"] + head["after"], line[head.end() :].lstrip(SEPARATORS)
        more = below(lines, index)
        items = [] if ids or said else _items(more)
        said = " ".join([said, *more]).strip()
        yield from items
        if not items and not is_placeholder(said):
            yield _mitigation(ids or _leading_ids(said) or above, said)
        above = ""


def _items(lines: list[str]) -> list[Mitigation]:
    """The list under a heading such as "Mitigations", where each item starts with its id."""
    split = ((ids, line[len(ids) :].lstrip(SEPARATORS)) for line in lines if (ids := _leading_ids(line)))
    return [_mitigation(ids, said) for ids, said in split if said]


def _leading_ids(text: str) -> str:
    found = re.match(IDS, text, re.I)
    return found[0] if found else ""


def _mitigation(ids: str, text: str) -> Mitigation:
    return Mitigation([int(number) for number in re.findall(C_ID, ids, re.I)], cited(ids), text)
