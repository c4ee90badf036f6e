"""Blocks as HTML. Every tag comes from this file, and all text is escaped."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from html import escape
from pathlib import Path

from baton.report.documents import blocks
from baton.report.documents.blocks import Block, Item, Passage, Span, Spans
from baton.report.documents.pictures import Picture, Pictures


def render(passage: Passage, pictures: Pictures) -> str:
    text = "\n".join(map(_Writer(passage.artifacts, pictures).block, passage.blocks))
    return text + "".join(_image(picture, picture.path.name) for picture in pictures.rest(passage.artifacts))


class _Writer:
    def __init__(self, artifacts: Sequence[Path], pictures: Pictures) -> None:
        self.artifacts, self.pictures = artifacts, pictures

    def block(self, block: Block) -> str:
        if isinstance(block, blocks.Heading):
            return self._element(f"h{block.level}", block.spans)
        if isinstance(block, blocks.Items):
            return self._items(block.items)
        if isinstance(block, blocks.Table):
            rows = (self._row("td" if number else "th", row) for number, row in enumerate(block.rows))
            return f'<div class="scroll"><table>{"".join(rows)}</table></div>'
        if isinstance(block, blocks.Code):
            return f"<pre>{escape(block.text)}</pre>"
        if isinstance(block, blocks.Rule):
            return "<hr>"
        return self._element("blockquote" if isinstance(block, blocks.Quote) else "p", block.spans)

    def _row(self, tag: str, cells: Sequence[Spans]) -> str:
        return f"<tr>{''.join(self._element(tag, cell) for cell in cells)}</tr>"

    def _items(self, items: Sequence[Item]) -> str:
        parts: list[str] = []
        lists: list[str] = []  # the tag of each list that is open
        for item in items:
            tag = "ul" if item.number is None else "ol"
            while len(lists) > item.depth and lists[item.depth :] != [tag]:
                parts.append(f"</{lists.pop()}>")
            if len(lists) == item.depth:
                lists.append(tag)
                parts.append("<ul>" if item.number is None else f'<ol start="{item.number}">')
            parts.append(f"<li>{self._spans(item.spans)}")
        return "".join([*parts, *(f"</{tag}>" for tag in reversed(lists))])

    def _element(self, tag: str, spans: Spans) -> str:
        return f"<{tag}>{self._spans(spans)}</{tag}>"

    def _spans(self, spans: Spans) -> str:
        return "".join(map(self._span, spans))

    def _span(self, span: Span) -> str:
        picture = self.pictures.named(self.artifacts, span.image) if span.image else None
        if picture:
            return _image(picture, span.text)
        text = escape(span.text).replace("\n", "<br>")
        for style in reversed(span.styles):
            text = f'<span class="soft">{text}</span>' if style == "soft" else f"<{style}>{text}</{style}>"
        return text


def _image(picture: Picture, label: str) -> str:
    """An SVG in an <img> runs no script and loads nothing."""
    source = f"data:image/{picture.kind};base64,{base64.b64encode(picture.data).decode()}"
    return f'<img src="{source}" alt="{escape(label)}">'
