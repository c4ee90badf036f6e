"""Reading the Markdown that people and models write: its headings, code, rules and comments."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple, Optional

_FENCE = r" {0,3}(`{3,}|~{3,})(.*)"
# People leave out the space, as in `##Goal` and `#目标`. But `#12` and `#include` are no headings.
_HEADING = r"\s*(#{2,6}|#(?=\s|$|[A-Z]|[^\0-\x7f]))"


class Line(NamedTuple):
    number: int  # from 0
    raw: str
    level: int  # 1 to 6 for a heading, else 0
    text: str  # without the marks of a heading, and without the spaces around it
    code: Optional[str]  # in fenced code and on its fences: the language, which may be empty


def outline(text: str) -> list[Line]:
    """Every line of the text. Nothing in fenced code is a heading."""
    return [
        parse_line(raw, number) if code is None else Line(number, raw, 0, raw.strip(), code)
        for number, (raw, code) in enumerate(_with_code(text))
    ]


def parse_line(raw: str, number: int = 0) -> Line:
    """One line that is known to stand outside code."""
    marks = re.match(_HEADING, raw)
    if marks:
        return Line(number, raw, len(marks[1]), raw[marks.end() :].strip(), None)
    return Line(number, raw, 0, raw.strip(), None)


def prose(text: str) -> Iterator[tuple[int, str]]:
    """The lines outside fenced code, each with its number from 0."""
    return ((number, raw) for number, (raw, code) in enumerate(_with_code(text)) if code is None)


def _with_code(text: str) -> Iterator[tuple[str, str | None]]:
    fence, language = "", ""
    for raw in text.split("\n"):
        found = re.match(_FENCE, raw)
        if fence:
            yield raw, language
            if found and found[1].startswith(fence) and not found[2].strip():
                fence = ""
        elif found and "`" not in found[2]:
            fence, language = found[1], found[2].strip().lower()
            yield raw, language
        else:
            yield raw, None


def is_rule(line: str) -> bool:
    """Whether the line is a horizontal rule, such as `---`."""
    return bool(re.fullmatch(r"[-—_*=]{3,}|——", line.strip()))


def is_fence(line: str) -> bool:
    return line.lstrip().startswith(("```", "~~~"))


def plain_spaces(text: str) -> str:
    """Pasted text brings no-break spaces, and Chinese input methods full-width ones."""
    return re.sub("[\u00a0\u3000]", " ", text)


def without_comments(text: str, keep_lines: bool = True) -> str:
    """The text without its HTML comments. With `keep_lines`, every line is still at its number."""
    kept: list[str] = []
    done, opened = 0, None
    for mark in re.finditer(r"(?<!\\)<!--|-->", text):
        if mark[0] == "-->" and opened is not None:
            kept += [text[done:opened], "\n" * text.count("\n", opened, mark.end()) if keep_lines else ""]
            done, opened = mark.end(), None
        elif mark[0] != "-->" and opened is None:
            opened = mark.start()
    return "".join([*kept, text[done:]])
