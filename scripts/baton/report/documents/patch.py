"""A unified diff as HTML, with one part for each file that opens and closes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import escape

from baton.base.text import printable
from baton.base.words import say

PATCH_CHARACTERS = 1_500_000  # of the whole patch. A phone's browser must still open the page.
FILE_CHARACTERS = 200_000  # so that a lock file does not crowd out the code
OPEN_LINES = 300  # a longer file starts closed
_STYLES = {"+": "added", "-": "removed", "@": "soft"}


def render(lang: str, patch: str) -> Iterator[str]:
    room = PATCH_CHARACTERS
    for part in re.split(r"(?m)^diff --git ", patch)[1:]:
        head, mark, hunks = printable(part).partition("\n@@")
        lines = (mark.lstrip() + hunks).rstrip("\n").split("\n") if mark else head.strip().split("\n")[1:]
        counts = " ".join(f"{sign}{sum(line[:1] == sign for line in lines)}" for sign in "+-") if mark else ""
        if len(part) > min(room, FILE_CHARACTERS):
            lines = [say(lang, "patch_too_long")]
        else:
            room -= len(part)
        title = f'<code>{escape(_name(head))}</code> <span class="soft">{counts}</span>'
        state = " open" if len(lines) <= OPEN_LINES else ""
        yield f"<details{state}><summary>{title}</summary><pre>{''.join(map(_line, lines))}</pre></details>"


def _name(head: str) -> str:
    renamed = re.findall(r"(?m)^rename (?:from|to) (.*)", head)
    both = head.partition("\n")[0]  # `a/NAME b/NAME`
    return " → ".join(renamed) if renamed else both[: len(both) // 2].replace("a/", "", 1)


def _line(line: str) -> str:
    style = _STYLES.get(line[:1])
    return f'<span class="{style}">{escape(line)}</span>\n' if style else f"{escape(line)}\n"
