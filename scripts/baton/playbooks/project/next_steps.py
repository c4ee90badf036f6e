"""Reading the HANDOFF blocks of a next-steps.md."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from baton.base.markdown import Line, is_rule, outline, parse_line, plain_spaces, prose
from baton.replies.markers import Handoff, handoff_line

_CLOSING = re.compile(r"[\W\d]*(?:summary|(?:key )?design decisions|总结|摘要|(?:关键)?设计决策)\W*", re.I)
# People number the blocks, and leave out the emoji or the colon.
_OPENING = re.compile(
    r"(?P<bold>\*\*)?(?:(?:step )?\d{1,2}[.):、][ \t]*)?(?:🎯\ufe0f?[ \t]*)?"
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
        while body and _leads_on(body[-1]):
            body.pop()
        blocks.append(Handoff(block.opening.to, _unwrapped("\n".join(body).strip())))
    return blocks


def _leads_on(line: str) -> bool:
    """Whether a line at the end of a block belongs to what follows the block."""
    return not line.strip() or is_rule(line) or bool(parse_line(line).level)


def _spans(text: str) -> Iterator[tuple[_Block, int]]:
    """A block runs to the next block, to a heading that is not below it, or to the closing sections."""
    block = None
    for line in outline(plain_spaces(text)):
        opening = _opening(line)
        ends = block and line.level and (line.level <= block.level or _CLOSING.fullmatch(line.text[:80]))
        if block and (opening or ends):
            yield block, line.number
            block = None
        if opening:
            block = _Block(opening, line.number, line.level or 2)
    if block:
        yield block, text.count("\n") + 1


def _opening(line: Line) -> Handoff | None:
    is_code = line.code is not None or line.raw.startswith(("    ", "\t"))
    found = None if is_code else _OPENING.fullmatch(line.text)
    if not found or not (line.level or "🎯" in line.text):
        return None
    words = re.sub("(?i)ux expert", "ux-expert", found["words"])
    return handoff_line(f"{found['bold'] or ''}🎯 {words}:{found['rest'] or ''}")


def _unwrapped(body: str) -> str:
    """An instruction is often fenced as a whole, ready for copying."""
    first, *inner = body.split("\n")
    if not (first.startswith("```") and inner) or any(prose(body)):
        return body
    fence = re.sub(r"[^`]", "", first)
    *middle, last = (line.strip() for line in inner)
    return "\n".join(inner[:-1]).strip() if last == fence and fence not in middle else body
