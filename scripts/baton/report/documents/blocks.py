"""A worker's Markdown as blocks and spans of plain text, read in linear time.

Each layout writes its own markup from these, so a worker's HTML or stray Markdown stays text in all of them.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Callable, Literal, NamedTuple, Optional, Union, cast

from baton.base.text import printable

DEEPEST_LIST, MOST_COLUMNS = 6, 50

Style = Literal["strong", "em", "del", "code", "soft"]  # soft is grey, for what is less important


class Span(NamedTuple):
    text: str  # may hold line breaks
    styles: tuple[Style, ...] = ()
    image: str = ""  # an image's address. The text then describes it, for when it cannot be shown.


Spans = Sequence[Span]


class Heading(NamedTuple):
    level: int
    spans: Spans


class Paragraph(NamedTuple):
    spans: Spans


class Quote(NamedTuple):
    spans: Spans


class Code(NamedTuple):
    text: str


class Item(NamedTuple):
    depth: int  # 0 for the outermost list
    number: Optional[int]  # None for a bullet
    spans: Spans


class Items(NamedTuple):
    items: Sequence[Item]


class Table(NamedTuple):
    rows: Sequence[Sequence[Spans]]  # the first is the head, and all are of one length


class Rule(NamedTuple):
    """A horizontal line."""


Block = Union[Heading, Paragraph, Quote, Code, Items, Table, Rule]


class Passage(NamedTuple):
    """A stretch of a document, with the files that its images may be taken from."""

    blocks: Sequence[Block]
    artifacts: Sequence[Path] = ()


_FENCE = re.compile(r"( {0,12})(`{3,}|~{3,})[^`]*")
_HEADING = re.compile(r" {0,3}(#{1,6}) +(.*)")
_ITEM = re.compile(r"( {0,40})(?:[-*+•]|(\d{1,9})[.)]) +(.*)")
_QUOTE = re.compile(r" {0,8}>")
_RULE = re.compile(r" {0,3}(?:-{3,}|\*{3,}|_{3,}) *")
_DIVIDER = re.compile(r":?-+:?")
# Each span has a bounded length and cannot hold its own delimiter, which keeps the search linear.
_INLINE = re.compile(
    r"\\(?P<escaped>[\\`*_|\[\]#~<>$.-])"
    r"|`(?P<code>[^`\n]{1,500})`"
    r"|(?P<image>!?)\[(?P<label>[^\[\]\n]{0,300})\]\(<?(?P<address>[^()<>\[\n]{1,600})>?\)"
    r"|\*\*\*(?P<both>[^*\n]{1,500})\*\*\*"
    r"|\*\*(?P<strong>[^*\n]{1,500})\*\*"
    r"|(?<![\w*])\*(?P<em>[^\s*][^*\n]{0,300})(?<! )\*(?![\w*])"
    r"|~~(?P<del>[^~\n]{1,300})~~"
    r"|(?P<br><br ?/?>)"  # the only way to break a line in a table's cell
)


def plain(text: str, *styles: Style) -> Spans:
    """Text in which nothing is markup."""
    return [Span(printable(text), styles)]


def text_of(spans: Spans) -> str:
    return "".join(span.text for span in spans)


def parse(text: str, below: int = 0) -> list[Block]:
    """The text's highest heading gets the level after `below`, so that none passes for the report's own."""
    blocks = list(_Parser(printable(text).expandtabs(4).split("\n")).blocks())
    levels = sorted({block.level for block in blocks if isinstance(block, Heading)})
    return [
        block._replace(level=min(below + 1 + levels.index(block.level), 6))
        if isinstance(block, Heading)
        else block
        for block in blocks
    ]


def inline(text: str, styles: tuple[Style, ...] = ()) -> Spans:
    spans, done = [], 0
    for found in _INLINE.finditer(text):
        spans += [Span(text[done : found.start()], styles), *_marked(found, styles)]
        done = found.end()
    return [span for span in (*spans, Span(text[done:], styles)) if span.text]


def _marked(found: re.Match[str], styles: tuple[Style, ...]) -> Spans:
    kind = str(found.lastgroup)
    text = found[kind]
    if kind == "address":
        return _link(found["label"], text.strip(), bool(found["image"]), styles)
    if kind in ("escaped", "br"):
        return [Span("\n" if kind == "br" else text, styles)]
    if kind == "code":
        return [Span(text, (*styles, "code"))]
    added: tuple[Style, ...] = ("strong", "em") if kind == "both" else (cast(Style, kind),)
    return inline(text, (*styles, *added))


def _link(label: str, address: str, is_image: bool, styles: tuple[Style, ...]) -> Spans:
    """A link shows its address and cannot be followed, so a label cannot hide where it leads."""
    if is_image:
        return [Span(label or address, styles, image=address)]
    if label.strip("`") in ("", address):
        return [Span(address, styles)]
    return [*inline(label, styles), Span(f" ({address})", (*styles, "soft"))]


class _Parser:
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines, self.at = lines, 0

    def blocks(self) -> Iterator[Block]:
        while self.at < len(self.lines):
            line = self.lines[self.at]
            if fence := _FENCE.fullmatch(line):
                yield self._code(fence[1], fence[2])
            elif self._starts_table():
                yield self._table()
            elif _ITEM.match(line) and not _RULE.fullmatch(line):
                yield self._items()
            elif _QUOTE.match(line):
                quoted = self._take(lambda line: bool(_QUOTE.match(line)))
                yield Quote(inline("\n".join(line.lstrip("> ").rstrip() for line in quoted).strip()))
            elif self._is_prose(line):
                yield Paragraph(inline("\n".join(map(str.strip, self._take(self._is_prose)))))
            else:
                self.at += 1
                if heading := _HEADING.match(line):
                    yield Heading(len(heading[1]), inline(heading[2].strip()))
                elif line.strip():
                    yield Rule()

    def _is_prose(self, line: str) -> bool:
        starts_block = any(pattern.match(line) for pattern in (_HEADING, _ITEM, _QUOTE))
        is_block = starts_block or _FENCE.fullmatch(line) or _RULE.fullmatch(line)
        return bool(line.strip()) and not (is_block or self._starts_table())

    def _take(self, belongs: Callable[[str], bool]) -> Sequence[str]:
        start = self.at
        while self.at < len(self.lines) and belongs(self.lines[self.at]):
            self.at += 1
        return self.lines[start : self.at]

    def _code(self, indent: str, fence: str) -> Code:
        def is_inside(line: str) -> bool:
            return not line.strip().startswith(fence) or bool(line.strip().strip(fence[0]))

        self.at += 1
        body = self._take(is_inside)
        self.at += 1
        return Code("\n".join(line.removeprefix(indent) for line in body))

    def _starts_table(self) -> bool:
        below = self.lines[self.at + 1] if self.at + 1 < len(self.lines) else ""
        return "|" in below and "|" in self.lines[self.at] and all(map(_DIVIDER.fullmatch, _cells(below)))

    def _table(self) -> Table:
        head, _, *body = map(_cells, self._take(lambda line: "|" in line))
        columns = max(map(len, (head, *body)))
        return Table([[inline(cell) for cell in row + [""] * (columns - len(row))] for row in (head, *body)])

    def _items(self) -> Items:
        found: list[tuple[int, Optional[int], list[str]]] = []
        indents: list[int] = []  # of each list that is open
        for line in filter(str.strip, self._take(self._is_in_list)):
            item = _ITEM.match(line)
            if not item:
                found[-1][2].append(line.strip())
                continue
            while indents and len(item[1]) < indents[-1]:
                indents.pop()
            if not indents or (len(item[1]) > indents[-1] and len(indents) < DEEPEST_LIST):
                indents.append(len(item[1]))
            found.append((len(indents) - 1, int(item[2]) if item[2] else None, [item[3]]))
        return Items([Item(depth, number, inline("\n".join(lines))) for depth, number, lines in found])

    def _is_in_list(self, line: str) -> bool:
        if not line.strip():  # a blank line ends the list only if no item follows
            return self.at + 1 < len(self.lines) and bool(_ITEM.match(self.lines[self.at + 1]))
        return bool(_ITEM.match(line)) or (line.startswith(" ") and self._is_prose(line))


def _cells(line: str) -> list[str]:
    inner = line.strip().removeprefix("|").removesuffix("|")
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", inner, maxsplit=MOST_COLUMNS)]
