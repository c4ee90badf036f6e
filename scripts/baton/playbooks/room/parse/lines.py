"""Lines as models and people spell them: with bullets, bold, tables and Chinese punctuation."""

from __future__ import annotations

import re

from baton.base.markdown import is_fence, is_rule, parse_line, without_comments
from baton.base.text import printable
from baton.replies import markers

LONGEST = 4000  # characters of a line that are looked at, which bounds every pattern

DASH = r"\s?[—―]+\s?|\s(?:–|--?|\|)\s|｜"
SEPARATORS = " :：—―–-|｜,，、.。"

_DECORATION = re.compile(r"(?:[^\w\[【［(（>\"“「<{]|_|\d{1,3}(?:\.\d{1,2})*[.)、](?!\d))*")
_EMPHASIS = re.compile(r"(?<!\\)(?:\*\*|`|~~)")
_ESCAPE = re.compile(r"\\([\\`*\[\]<>|&~_#])")
_SLOT = re.compile(r"<[^<>]*>|\{[^{}]*\}")
_NOTHING = ("", "todo", "tbd", "none", "na", "xxx", "无", "暂无", "待填", "待填写", "待定")
_WORD = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff][^\s\u3000-\u30ff\u3400-\u9fff]*"
)


def bare(line: str) -> str:
    """The line without its Markdown. A quotation keeps its `>`, so that it is never read as an entry."""
    line = " ".join(printable(line[:LONGEST]).split())
    if line.startswith("|"):
        line = " | ".join(cell.strip() for cell in line.strip("|").split("|"))
    line = _ESCAPE.sub(r"\1", _EMPHASIS.sub("", line))
    lead = _DECORATION.match(line)
    return line[lead.end() if lead else 0 :].rstrip("* ")


def fields(text: str) -> list[str]:
    """The parts between dashes."""
    return [part.strip() for part in re.split(DASH, text) if part.strip(SEPARATORS)]


def labelled(line: str, names: str) -> str | None:
    """What follows `name:` on a bare line, or nothing if the name stands alone. None for any other line."""
    found = re.match(
        rf"[\[【]?(?:{names})(?:\s?#?\d{{1,2}})?(?:[\]】]\s?[:：]?|\s?[:：]|{DASH}|$)", line, re.I
    )
    return line[found.end() :].strip() if found else None


def is_placeholder(text: str) -> bool:
    """Whether the text says nothing: a blank, `TBD`, or a `<slot>` copied from a format."""
    return bool(_SLOT.fullmatch(text.strip())) or (len(text.strip()) < 200 and gist(text) in _NOTHING)


def is_break(line: str) -> bool:
    """A heading, a rule or a fence: the end of whatever came before."""
    return bool(parse_line(line).level) or is_fence(line) or is_rule(line)


def gist(text: str) -> str:
    """What is left to compare once case, spacing and punctuation are gone."""
    return "".join(filter(str.isalnum, text.casefold()))


def count_words(text: str) -> int:
    """Each Chinese character is a word, as word processors count them."""
    return sum(1 for _ in _WORD.finditer(text))


def first_words(text: str, limit: int) -> str:
    for count, word in enumerate(_WORD.finditer(text)):
        if count == limit:
            return text[: word.start()].rstrip() + " …"
    return text


def tidy(text: str) -> str:
    """A user's file as roles get it: without its comments, or the gaps that they leave."""
    return re.sub(r"\n{3,}", "\n\n", without_comments(text)).strip()


def without_markers(text: str) -> str:
    """A result without Baton's markers. A file and a reply together may have one each."""
    lines = []
    for line in text.replace("\r\n", "\n").lstrip("\ufeff").split("\n"):
        marker = markers.ending(line)
        if line.strip() != "REPLY_SKIP":
            lines.append(marker.body if marker else line)
    whole = "\n".join(lines).strip()
    wrapped = re.fullmatch(r"(`{3,})(?:markdown|md)\n(.*)\n\1", whole, re.S)  # a document, not code
    return wrapped[2] if wrapped else whole
