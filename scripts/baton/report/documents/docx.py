"""Blocks as a Word document: a zip of XML parts (ECMA-376), which Word, WPS, Pages and phones open.

The same blocks always give the same bytes, so a copy that was saved before can be told from a new version.
"""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path

from baton.base.files import MIB, read_text
from baton.base.templates import TEMPLATES
from baton.base.text import printable, width
from baton.report.documents import blocks
from baton.report.documents.blocks import Block, Item, Passage, Span, Spans
from baton.report.documents.pictures import Picture, Pictures, pixels

PICTURE_BYTES = 4 * MIB  # OpenClaw attaches no file over 5 MiB
# Lengths on the page are in twentieths of a point, and those of a picture in EMU.
PAGE_WIDTH, PAGE_HEIGHT, MARGIN = 11906, 16838, 1247  # A4, with margins of 22 mm
TEXT_WIDTH, INDENT = PAGE_WIDTH - 2 * MARGIN, 400
EMU_PER_TWIP, EMU_PER_PIXEL = 635, 9525

_SCHEMAS = "http://schemas.openxmlformats.org"
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_DRAWING = f"{_SCHEMAS}/drawingml/2006"
_NAMESPACES = (
    f'xmlns:w="{_SCHEMAS}/wordprocessingml/2006/main" xmlns:r="{_RELATIONS}" xmlns:a="{_DRAWING}/main" '
    f'xmlns:wp="{_DRAWING}/wordprocessingDrawing" xmlns:pic="{_DRAWING}/picture"'
)
_PICTURE_KINDS = ("png", "jpeg", "gif")
_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
# In the order that the schema demands.
_RUN_STYLES = {
    "code": '<w:rStyle w:val="CodeSpan"/>',
    "strong": "<w:b/>",
    "em": "<w:i/>",
    "del": "<w:strike/>",
    "soft": '<w:color w:val="5C6168"/>',
}
_PAGE = (
    f'<w:sectPr><w:footerReference w:type="default" r:id="footer"/>'
    f'<w:pgSz w:w="{PAGE_WIDTH}" w:h="{PAGE_HEIGHT}"/>'
    f'<w:pgMar w:top="{MARGIN}" w:right="{MARGIN}" w:bottom="{MARGIN}" w:left="{MARGIN}" '
    'w:header="600" w:footer="600" w:gutter="0"/></w:sectPr>'
)
_PAGE_NUMBER = (
    '<w:p><w:pPr><w:pStyle w:val="Footer"/></w:pPr>'
    '<w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple></w:p>'
)


def render(passages: Iterable[Passage], lang: str) -> bytes:
    body = _Body()
    xml = "".join(part for passage in passages for part in body.passage(passage))
    styles = read_text(TEMPLATES / "report-styles.xml", "template")
    parts = {
        "document": f"<w:document {_NAMESPACES}><w:body>{xml}{_PAGE}</w:body></w:document>",
        "styles": styles.replace('w:val="en-US"', 'w:val="zh-CN"') if lang == "zh" else styles,
        "numbering": f"<w:numbering {_NAMESPACES}>{_numbering(body.lists)}</w:numbering>",
        "footer": f"<w:ftr {_NAMESPACES}>{_PAGE_NUMBER}</w:ftr>",
        "settings": f'<w:settings {_NAMESPACES}><w:compat><w:compatSetting w:name="compatibilityMode" '
        'w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat></w:settings>',
    }
    return _package(parts, body.pictures)


class _Body:
    """Writes the blocks, and notes the pictures and the numbered lists that other parts must hold."""

    def __init__(self) -> None:
        self.pictures: list[Picture] = []
        self.lists: list[Item] = []  # the first item of each numbered list
        self._source = Pictures(PICTURE_BYTES, _PICTURE_KINDS)
        self._artifacts: Sequence[Path] = ()

    def passage(self, passage: Passage) -> Iterator[str]:
        self._artifacts = passage.artifacts
        yield from map(self._block, passage.blocks)
        for drawing in filter(None, map(self._drawing, self._source.rest(passage.artifacts))):
            yield _paragraph("Normal", drawing)

    def _block(self, block: Block) -> str:
        if isinstance(block, blocks.Heading):
            style = "Title" if block.level == 1 else f"Heading{block.level - 1}"
            return _paragraph(style, self._runs(block.spans))
        if isinstance(block, blocks.Items):
            return "".join(self._items(block.items))
        if isinstance(block, blocks.Table):
            return self._table(block.rows)
        if isinstance(block, blocks.Code):
            return _paragraph("Code", _run(Span(block.text)))
        if isinstance(block, blocks.Rule):
            return _paragraph("Rule", "")
        return _paragraph("Quote" if isinstance(block, blocks.Quote) else "Normal", self._runs(block.spans))

    def _runs(self, spans: Spans) -> str:
        runs = []
        for span in spans:
            picture = self._source.named(self._artifacts, span.image) if span.image else None
            runs.append((self._drawing(picture) if picture else "") or _run(span))
        return "".join(runs)

    def _items(self, items: Sequence[Item]) -> Iterator[str]:
        """Word numbers the items itself, so a number that does not follow the last starts a new list."""
        last: dict[int, tuple[int, int]] = {}  # for each depth: the list's id, and its latest number
        for item in items:
            list_id, number = last.get(item.depth, (0, -2))
            last = {depth: known for depth, known in last.items() if depth < item.depth}
            if item.number is None:
                list_id = 1
            else:
                if item.number != number + 1:
                    self.lists.append(item)
                    list_id = len(self.lists) + 1
                last[item.depth] = list_id, item.number
            numbered = f'<w:numPr><w:ilvl w:val="{item.depth}"/><w:numId w:val="{list_id}"/></w:numPr>'
            yield _paragraph("ListParagraph", self._runs(item.spans), numbered)

    def _table(self, rows: Sequence[Sequence[Spans]]) -> str:
        widths = _column_widths(rows)
        grid = "".join(f'<w:gridCol w:w="{column}"/>' for column in widths)
        lines = [self._row(row, widths, is_head=not number) for number, row in enumerate(rows)]
        return (
            f'<w:tbl><w:tblPr><w:tblStyle w:val="Grid"/><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
            f'<w:tblLayout w:type="fixed"/></w:tblPr><w:tblGrid>{grid}</w:tblGrid>{"".join(lines)}</w:tbl>'
            + _paragraph("AfterTable", "")  # without it, Word joins a table to the next
        )

    def _row(self, cells: Sequence[Spans], widths: Sequence[int], is_head: bool) -> str:
        shade = '<w:shd w:val="clear" w:color="auto" w:fill="EEF1F5"/>' if is_head else ""
        xml = "".join(
            f'<w:tc><w:tcPr><w:tcW w:w="{column}" w:type="dxa"/>{shade}</w:tcPr>'
            f"{_paragraph('TableHead' if is_head else 'TableText', self._runs(cell))}</w:tc>"
            for cell, column in zip(cells, widths)
        )
        return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' if is_head else ''}</w:trPr>{xml}</w:tr>"

    def _drawing(self, picture: Picture) -> str:
        across, down = pixels(picture)
        if not (across and down):
            return ""
        self.pictures.append(picture)
        number, name = len(self.pictures), _text(picture.path.name)
        scale = min(
            EMU_PER_PIXEL, TEXT_WIDTH * EMU_PER_TWIP / across, PAGE_HEIGHT * EMU_PER_TWIP * 0.6 / down
        )
        size = f'cx="{round(across * scale)}" cy="{round(down * scale)}"'
        return (
            '<w:r><w:drawing><wp:inline distT="0" distB="0" distL="0" distR="0">'
            f'<wp:extent {size}/><wp:docPr id="{number}" name="{name}"/>'
            f'<a:graphic><a:graphicData uri="{_DRAWING}/picture"><pic:pic>'
            f'<pic:nvPicPr><pic:cNvPr id="{number}" name="{name}"/><pic:cNvPicPr/></pic:nvPicPr>'
            f'<pic:blipFill><a:blip r:embed="image{number}"/><a:stretch><a:fillRect/></a:stretch>'
            f'</pic:blipFill><pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext {size}/></a:xfrm>'
            '<a:prstGeom prst="rect"><a:avLst/></a:prstGeom></pic:spPr>'
            "</pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing></w:r>"
        )


def _paragraph(style: str, runs: str, more: str = "") -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{more}</w:pPr>{runs}</w:p>'


def _run(span: Span) -> str:
    styles = "".join(xml for style, xml in _RUN_STYLES.items() if style in span.styles)
    lines = (f'<w:t xml:space="preserve">{_text(line)}</w:t>' for line in span.text.split("\n"))
    return f"<w:r><w:rPr>{styles}</w:rPr>{'<w:br/>'.join(lines)}</w:r>"


def _text(text: str) -> str:
    return escape(_NOT_IN_XML.sub("\ufffd", printable(text)))


def _column_widths(rows: Sequence[Sequence[Spans]]) -> list[int]:
    """A column of short cells gets what it needs for one line, and the others share the rest."""
    per_character, padding = 110, 260
    wanted = [
        max(width(blocks.text_of(cell)[:60]) for cell in column) * per_character + padding
        for column in zip(*rows)
    ]
    widths, room = list(wanted), TEXT_WIDTH
    for done, column in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[column] = min(wanted[column], room // (len(wanted) - done))
        room -= widths[column]
    return [column * TEXT_WIDTH // sum(widths) for column in widths]


def _numbering(lists: Sequence[Item]) -> str:
    """List 1 has bullets. Each of the others is numbered from its first item's number."""

    def definition(number: int, form: str, labels: Sequence[str]) -> str:
        levels = "".join(
            f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{form}"/>'
            f'<w:lvlText w:val="{label}"/>'
            f'<w:pPr><w:ind w:left="{INDENT * (depth + 1)}" w:hanging="{INDENT}"/></w:pPr></w:lvl>'
            for depth, label in enumerate(labels)
        )
        return f'<w:abstractNum w:abstractNumId="{number}">{levels}</w:abstractNum>'

    depths = range(blocks.DEEPEST_LIST)
    numbered = (
        f'<w:num w:numId="{list_id}"><w:abstractNumId w:val="1"/><w:lvlOverride w:ilvl="{item.depth}">'
        f'<w:startOverride w:val="{item.number}"/></w:lvlOverride></w:num>'
        for list_id, item in enumerate(lists, 2)
    )
    return (
        definition(0, "bullet", ["•–"[depth % 2] for depth in depths])
        + definition(1, "decimal", [f"%{depth + 1}." for depth in depths])
        + '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
        + "".join(numbered)
    )


def _package(parts: dict[str, str], pictures: Sequence[Picture]) -> bytes:
    """The zip, with the lists of its parts' types and of what the document refers to."""
    images = {f"image{number}": picture for number, picture in enumerate(pictures, 1)}
    links = [(name, name, f"{name}.xml") for name in parts if name != "document"]
    links += [(name, "image", f"media/{name}.{picture.kind}") for name, picture in images.items()]
    files = {
        "[Content_Types].xml": _xml(_content_types(parts)),
        "_rels/.rels": _xml(_relations([("document", "officeDocument", "word/document.xml")])),
        **{f"word/{name}.xml": _xml(xml) for name, xml in parts.items()},
        "word/_rels/document.xml.rels": _xml(_relations(links)),
        **{f"word/media/{name}.{picture.kind}": picture.data for name, picture in images.items()},
    }
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            # A ZipInfo has a fixed date, where a plain name would get today's.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def _xml(text: str) -> bytes:
    return f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n{text}'.encode()


def _content_types(parts: Iterable[str]) -> str:
    prefix = "application/vnd.openxmlformats"
    by_ending = {"rels": f"{prefix}-package.relationships+xml", "xml": "application/xml"}
    by_ending.update((kind, f"image/{kind}") for kind in _PICTURE_KINDS)
    lines = [f'<Default Extension="{ending}" ContentType="{kind}"/>' for ending, kind in by_ending.items()]
    for name in parts:
        kind = f"{prefix}-officedocument.wordprocessingml.{'document.main' if name == 'document' else name}"
        lines.append(f'<Override PartName="/word/{name}.xml" ContentType="{kind}+xml"/>')
    return f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">{"".join(lines)}</Types>'


def _relations(links: Iterable[tuple[str, str, str]]) -> str:
    lines = (
        f'<Relationship Id="{name}" Type="{_RELATIONS}/{kind}" Target="{path}"/>'
        for name, kind, path in links
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(lines)}</Relationships>'
