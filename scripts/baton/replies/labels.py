"""Reading the labelled lines of a result: `VERDICT:`, `CHOICE:`, `FLAG:` and `ITEM:`.

Models decorate such a line with bold, bullets, headings, emoji and full-width colons, and all of that is
forgiven. A line in fenced code or in a quotation is somebody else's, and is not read. What a verdict or a
choice means is for `verdicts` to say.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from baton.base import markdown
from baton.base.patterns import pattern
from baton.base.text import printable
from baton.replies import markers

# A label is a regular expression. Models number their flags and items, and grade their flags.
# "Flags" in small letters heads a program's options in its manual.
FLAG = r"(?:flag|(?-i:FLAGS))(?: ?#?F?\d{1,3})?(?: ?[(（][^()（）]{1,20}[)）])?"
ITEM = r"item(?: ?#?\d{1,4})?"

_BULLET = pattern(r"\s*(?:[-*+•] |\d{1,4}(?:[.)] |、))\s*")
# Whatever is not a word may stand before a label, except what opens a quotation or a table's row.
_LEAD = r"[^\w>|\"“「]{0,16}(?:\d{1,4}[.)、][^\w>|\"“「]{0,8})?_{0,2}"
_CLOSE = r"[ *_`\]】]{0,6}"
_NOTHING = pattern(
    r"\W*(?:(?:none|nothing|nil|n/?a|no (?:\w+ )?(?:flags?|items?|issues?|concerns?))"
    r"(?: (?:found|identified|raised|noted|to (?:flag|report|add)|at this time|for now))?"
    r"|(?:暂时?|目前)?(?:无|没有)(?:其他|特别)?(?:需要?\w{2,8}的)?(?:问题|风险|事项|内容)?)?\W*",
    re.I,
)


class Labelled(NamedTuple):
    value: str  # what follows the label, without the emphasis around the line
    lines: range  # the indexes of the lines that it takes up
    before: str  # what stands before the label on its line: spaces, or the sentence that it follows


def flags(text: str) -> list[str]:
    """What the `FLAG:` lines tell the user, in order and each once. "FLAG: none" tells nothing."""
    return _values(text, FLAG)


def items(text: str) -> list[str]:
    """The values of the `ITEM:` lines, in order and each once. "ITEM: none" is no item."""
    return _values(text, ITEM)


def without(text: str, label: str) -> str:
    """The text without the lines that have this label, such as `FLAG`."""
    lines: list[str | None] = list(_lines(text))
    # The items of one list all start at their label's line, and the last covers the others.
    for found in {found.lines.start: found for found in find(text, label)}.values():
        for index in found.lines:
            lines[index] = None
        lines[found.lines.start] = found.before.rstrip() or None
    kept: list[str] = []
    after_gap = False
    for line in lines:
        # A line that was taken from between two blank ones leaves one of them.
        if line is not None and (line.strip() or not (after_gap and kept and not kept[-1].strip())):
            kept.append(line)
        after_gap = line is None
    return "\n".join(kept).strip()


def find(text: str, label: str) -> Iterator[Labelled]:
    """Each value that is given under the label.

    The label opens a line, or follows a full stop if it is in capitals. Where its line has nothing more, as
    with a heading, the value is the next line, or each item of the list below.
    """
    if not re.search(label, text, re.I):
        return
    opening = re.compile(rf"{_LEAD}(?:{label}){_CLOSE}(?:[:：]|(?<=[\]】])|$)", re.I)
    following = re.compile(
        rf"(?:(?<=[.!] )|(?<=[。！；]))[*_]{{0,2}}(?=(?-i:[A-Z]{{4}}))(?:{label}){_CLOSE}[:：]", re.I
    )
    prose = dict(markdown.prose("\n".join(_lines(text))))
    for index, line in prose.items():
        line = printable(line).rstrip()
        if line.lstrip().startswith(">"):
            continue
        if found := opening.match(line):
            before = line[: len(line) - len(line.lstrip())]
        elif found := following.search(line):
            before = line[: found.start()]
        else:
            continue
        value = _unwrapped(found[0], line[found.end() :])
        below = _below(prose, index, opening) if not value or value.endswith((":", "：")) else {}
        for last, entry in below.items():
            yield Labelled(f"{value} {entry}".strip(), range(index, last + 1), before)
        if value and not below:
            yield Labelled(value, range(index, index + 1), before)


def says_nothing(value: str) -> bool:
    """Whether the words are only "none", "N/A", "无" or the like."""
    return len(value) < 60 and bool(_NOTHING.fullmatch(value))


def _values(text: str, label: str) -> list[str]:
    values = (markers.without_ending(found.value) for found in find(text, label))
    return list(dict.fromkeys(value for value in values if not says_nothing(value)))


def _lines(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text.lstrip("\ufeff"))


def _unwrapped(label: str, rest: str) -> str:
    """The value, without the end of the emphasis that was opened before its label."""
    for mark in ("**", "__", "`", "*"):
        if _BULLET.sub("", label, count=1).count(mark) % 2:
            rest = rest.removeprefix(mark) if rest.startswith(mark) else rest.removesuffix(mark)
    return rest.strip()


def _below(prose: dict[int, str], index: int, opening: re.Pattern[str]) -> dict[int, str]:
    """What a label introduces, by line: the items of the list under it, or else the next line."""
    index += 1 if prose.get(index + 1, "").strip() else 2
    entries: dict[int, str] = {}
    while (line := printable(prose.get(index, "")).strip()) and not opening.match(line):
        bullet = _BULLET.match(line)
        if not bullet:
            is_value = not entries and not line.startswith(("#", ">", "|")) and markers.without_ending(line)
            return {index: line} if is_value else entries
        entries[index] = line[bullet.end() :]
        index += 1
    return entries
