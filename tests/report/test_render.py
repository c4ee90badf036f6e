"""A worker's Markdown in each of the three layouts."""

import io
import random
import zipfile
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

from baton.report.documents import docx, html, markdown
from baton.report.documents.blocks import Passage, parse
from baton.report.documents.pictures import Pictures

PIECES = ["<img src=x>", '" onload="', "**", "*", "`", "```", "|", "|-|", "- ", "1. ", "> ", "# ", "  ", "&"]
PIECES += ["\n", "\n", "[a](", "![", "javascript:x)", "~~", "\\", "word", "---", "\uffff", "\ud800", "\x1b"]


def as_html(text):
    return html.render(Passage(parse(text, below=3)), Pictures(0))


def as_markdown(text):
    return markdown.render([Passage(parse(text, below=3))], Path()).rstrip("\n")


def noise(count):
    chance = random.Random(1)
    return ["".join(chance.choices(PIECES, k=25)) for _ in range(count)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## 标题 <b>\n#### 小节", "<h4>标题 &lt;b&gt;</h4>\n<h5>小节</h5>"),
        (
            "**a** *b* `<c>` 2 * 3 * 4",
            "<p><strong>a</strong> <em>b</em> <code>&lt;c&gt;</code> 2 * 3 * 4</p>",
        ),
        ("3. a\n   - b\n\n4. c", '<ol start="3"><li>a<ul><li>b</ul><li>c</ol>'),
        ("```html\n</pre>\n# no\n```", "<pre>&lt;/pre&gt;\n# no</pre>"),
        ("> a\n> b", "<blockquote>a<br>b</blockquote>"),
        ("[x](http://x.test/a)", '<p>x<span class="soft"> (http://x.test/a)</span></p>'),
        ("![x](http://x.test/a.png)", "<p>x</p>"),
        (
            "a | b\n--|:-:\n1 \\| 2 | 3<br>4\n| 5 |",
            '<div class="scroll"><table><tr><th>a</th><th>b</th></tr>'
            "<tr><td>1 | 2</td><td>3<br>4</td></tr><tr><td>5</td><td></td></tr></table></div>",
        ),
    ],
)
def test_markdown_is_rendered(text, expected):
    assert as_html(text) == expected


def test_any_text_gives_only_our_own_tags():
    class Tags(HTMLParser):
        def handle_starttag(self, tag, attributes):
            found.update([tag, *(name for name, _ in attributes)])

    found = set()
    for text in noise(600):
        Tags().feed(as_html(text))
    ours = "p br strong em del code pre ul ol li start blockquote h4 h5 h6 hr div table tr th td span class"
    assert {"table", "li", "pre"} <= found <= set(ours.split())


@pytest.mark.parametrize(
    "text",
    [
        "| 产品 | 年费 |\n|---|---|\n| **甲** | 88<br>含税 |",
        "1. one\n   - inner `a|b`\n2. two, P99 > 120 ms, R&D, -5%",
        "> 引用  \n> 第二行",
        "#### snake_case and ~3 days",
    ],
)
def test_plain_markdown_is_written_as_it_was(text):
    assert as_markdown(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# 结论\n可以发", "#### 结论\n\n可以发"),
        ("结论\n===", "结论  \n\\==="),
        ("\\# 结论", "\\# 结论"),
        ("<img src=http://x.test/a>", "\\<img src=http://x.test/a>"),
        ("![a](http://x.test/a.png)", "a"),
        ("![a][b]\n\n[b]: http://x.test", "!\\[a]\\[b]\n\n\\[b]: http://x.test"),
        ("```\nnever closed", "```text\nnever closed\n```"),
    ],
)
def test_a_worker_makes_no_heading_of_the_reports_and_has_nothing_fetched(text, expected):
    assert as_markdown(text) == expected


def test_any_text_gives_a_well_formed_document():
    data = docx.render([Passage(parse(text)) for text in noise(200)], "zh")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: ElementTree.fromstring(archive.read(name)) for name in archive.namelist()}
    assert "<img src=x>" in "".join(parts["word/document.xml"].itertext())
