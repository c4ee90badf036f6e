"""Reading the HANDOFF blocks of a next-steps.md."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from baton.base.markdown import plain_spaces
from baton.replies.markers import Handoff, handoff_line, prose

_HEADING = re.compile(r"(#{1,6})[ \t]+(.*)")
_LEADS_ON = re.compile(r"(?:-{3,}|\*{3,}|_{3,}|={3,}|#{1,6} .*)?")  # to whatever follows a block
_CLOSING = re.compile(r"[\W\d]*(?:summary|(?:key )?design decisions|总结|摘要|(?:关键)?设计决策)\W*", re.I)
# People number the blocks, and leave out the emoji or the colon.
_OPENING = re.compile(
    r"(?:#{1,6}[ \t]+)?(?P<bold>\*\*)?(?:(?:step )?\d{1,2}[.):、][ \t]*)?(?:🎯\ufe0f?[ \t]*)?"
    r"(?P<words>\**HANDOFF[ \t]+TO[ \t]+[*`]*(?:ux expert|[\w-]+)[*`]*)[ \t]*(?:[(（][^()（）]*[)）][ \t]*)?"
    r"(?:[:：](?P<rest>.*))?",
    re.I,
)


class _Block(NamedTuple):
    opening: Handoff
    start: int
    level: int  # of its heading; 2 if it opens with a plain line


def parse_blocks(text: str) -> list[Handoff]:
    """Each block in the file's order: its role, and its whole instruction as the command."""
    blocks = _blocks(text)
    if blocks:
        return blocks
    # Beside other blocks a fenced one is an example. Alone, it was fenced for copying.
    return [block for fenced in re.split(r"(?m)^```.*$", text)[1::2] for block in _blocks(fenced)]


def _blocks(text: str) -> list[Handoff]:
    lines = text.split("\n")
    blocks = []
    for block, end in _spans(text):
        body = [block.opening.command, *lines[block.start + 1 : end]]
        while body and _LEADS_ON.fullmatch(body[-1].strip()):
            body.pop()
        blocks.append(Handoff(block.opening.to, _unwrapped("\n".join(body).strip())))
    return blocks


def _spans(text: str) -> Iterator[tuple[_Block, int]]:
    """A block runs to the next block, to a heading that is not below it, or to the closing sections."""
    block = None
    for index, line in prose(text):
        line = plain_spaces(line)
        heading, opening = _HEADING.match(line.strip()), _opening(line)
        level = len(heading[1]) if heading else 2
        ends = block and heading and (level <= block.level or _CLOSING.fullmatch(heading[2][:80]))
        if block and (opening or ends):
            yield block, index
            block = None
        if opening:
            block = _Block(opening, index, level)
    if block:
        yield block, text.count("\n") + 1


def _opening(line: str) -> Handoff | None:
    found = None if line.startswith(("    ", "\t")) else _OPENING.fullmatch(line.strip())
    if not found or ("🎯" not in line and not line.startswith("#")):
        return None
    words = re.sub("(?i)ux expert", "ux-expert", found["words"])
    return handoff_line(f"{found['bold'] or ''}🎯 {words}:{found['rest'] or ''}")


def _unwrapped(body: str) -> str:
    """An instruction is often fenced as a whole, ready for copying."""
    first, *inner = body.split("\n")
    fenced = first.startswith("```") and inner and not any(True for _ in prose(body))
    if fenced and inner[-1].strip() == re.sub(r"[^`]", "", first) not in map(str.strip, inner[:-1]):
        return "\n".join(inner[:-1]).strip()
    return body
