"""Blocks as Markdown. It is written anew, so a viewer obeys no worker's HTML and fetches no image."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from baton.base.text import code, fenced
from baton.report.documents import blocks
from baton.report.documents.blocks import Block, Item, Passage, Span, Spans
from baton.report.documents.pictures import artifact_at

_MARKS = {"strong": "**", "em": "*", "del": "~~"}
_INLINE_MARKUP = re.compile(r"[\\`*\[<|]|(?<!\w)_|_(?!\w)|~(?=~)|&(?=#?\w{1,30};)|!$")
_BLOCK_MARKUP = re.compile(r"^ *(\d{0,9})([#>+=-](?![\w])|>|(?<=\d)[.)](?= |$))", re.M)


def render(passages: Iterable[Passage], folder: Path) -> str:
    """`folder` is where the file will be: its images are named from there."""
    parts = (
        _Writer(passage.artifacts, folder).block(block) for passage in passages for block in passage.blocks
    )
    return "\n\n".join(filter(None, parts)) + "\n"


class _Writer:
    def __init__(self, artifacts: Sequence[Path], folder: Path) -> None:
        self.artifacts, self.folder = artifacts, folder

    def block(self, block: Block) -> str:
        if isinstance(block, blocks.Heading):
            return f"{'#' * block.level} {self._line(block.spans, ' ')}"
        if isinstance(block, blocks.Items):
            return "\n".join(self._items(block.items))
        if isinstance(block, blocks.Table):
            head, *body = (f"| {' | '.join(map(self._cell, row))} |" for row in block.rows)
            return "\n".join([head, "|---" * len(block.rows[0]) + "|", *body])
        if isinstance(block, blocks.Code):
            return fenced(block.text)
        if isinstance(block, blocks.Rule):
            return "---"
        return self._lines(block.spans, *(("> ", "> ") if isinstance(block, blocks.Quote) else ("", "")))

    def _items(self, items: Sequence[Item]) -> Iterator[str]:
        indents = [""]  # where the items of each open list start
        for item in items:
            start = indents[item.depth] + ("- " if item.number is None else f"{item.number}. ")
            indents[item.depth + 1 :] = [" " * len(start)]
            yield self._lines(item.spans, start, indents[-1])

    def _lines(self, spans: Spans, first: str, later: str) -> str:
        """Two spaces at a line's end keep its break. No line can start a block of its own."""
        text = _BLOCK_MARKUP.sub(r"\1\\\2", self._line(spans, "\n"))
        return first + text.replace("\n", f"  \n{later}")

    def _cell(self, spans: Spans) -> str:
        return re.sub(r"(?<!\\)\|", r"\\|", self._line(spans, "<br>"))  # a bar ends a cell even in code

    def _line(self, spans: Spans, line_break: str) -> str:
        return "".join(map(self._span, spans)).replace("\n", line_break)

    def _span(self, span: Span) -> str:
        text = code(span.text) if "code" in span.styles else _INLINE_MARKUP.sub(r"\\\g<0>", span.text)
        path = artifact_at(self.artifacts, span.image) if span.image else None
        if path:
            return f"![{text}]({quote(path.relative_to(self.folder).as_posix())})"
        marks, words = "".join(mark for style, mark in _MARKS.items() if style in span.styles), text.strip()
        return text.replace(words, marks + words + marks[::-1], 1) if words else text
