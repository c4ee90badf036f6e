"""Finding the named sections of a document, under whichever heading its writer chose."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from baton.base.markdown import outline, parse_line
from baton.playbooks.room.parse.lines import bare, is_placeholder

Names = Mapping[str, str]  # each section's key, and a pattern for its heading; the first match wins

BLUEPRINT: Names = {
    "excluded": r"out[- ]of[- ]scope|scope\W+out|not (?:included|in scope|building|doing)|non-?goals|exclu"
    r"|negative|won'?t|负面清单|不做|不包含|未包含|范围之?外|非目标",
    "first_step": r"(?:first|next) (?:step|action)|第一步|首要行动|下一步",
    "architecture": "architecture|架构",
    "scope": "scope|范围",
    "risks": "risk|风险",
    "roadmap": "road ?map|milestones|路线图|里程碑",
    "summary": "summary|overview|tl;?dr|摘要|概述|概要|总结",
}
POSTMORTEM: Names = {
    "bad": r"bad|wrong|poorly|(?:not|n't) (?:go|work)|不好|不足|问题",
    "good": "well|good|worked|做得好|亮点|顺利",
    "causes": "cause|原因|根因",
    "lessons": "lesson|教训|经验",
}
REVERSE: Mapping[str, Names] = {  # the six outputs, by the role that owes them
    "product": {"day_one": r"day[- ]?(?:1|one)|first day|第 ?[1一] ?天"},
    "reverse": {
        "critical_path": "critical path|关键路径",
        "cut_list": r"cut[- ]list|cuts|kill list|not to build|砍掉|删减",
        "gap_map": "gap|差距",
    },
    "chaos": {"killer": "killer|fatal|致命", "odds": "odds|probabilit|赔率|胜算|概率"},
}

LABEL = 9  # the level of a heading that is not marked with `#`


class Heading(NamedTuple):
    line: int
    level: int
    title: str
    rest: str  # the text after "Title:" on the same line


def headings(text: str) -> Iterator[Heading]:
    """Whatever may be one: `## Title`, a line in bold or on its own, and `Title: text`."""
    for line in outline(text):
        if line.code is not None:
            continue
        plain = bare(line.text)
        title, *rest = re.split("[:：]", re.sub("^[一二三四五六七八九十]+、", "", plain), maxsplit=1)
        if line.level:
            yield Heading(line.number, line.level, plain, "".join(rest).strip())
        elif 0 < len(title) <= 40 and not re.match(r"[-*+] (?!\*\*)|[>|]", line.text):
            yield Heading(line.number, LABEL, title.strip(), "".join(rest).strip())


def find(text: str, names: Names) -> dict[str, str]:
    """The text of each named section that says something."""
    lines = text.split("\n")
    keyed = [(heading, _key(heading, lines[heading.line], names)) for heading in headings(text)]
    marks = [(heading, key) for heading, key in keyed if key or heading.level < LABEL]
    found: dict[str, str] = {}
    # The outermost heading wins, but a lone `#` is the document's title, and so comes last.
    titles = [heading.line for heading, _ in marks if heading.level == 1]
    ranked = sorted(enumerate(marks), key=lambda item: ([item[1][0].line] == titles, item[1][0].level))
    for at, (heading, key) in ranked:
        if key and key not in found:
            ends = (marks[later][0] for later in range(at + 1, len(marks)))
            end = next((other.line for other in ends if other.level <= heading.level), len(lines))
            body = "\n".join([heading.rest, *lines[heading.line + 1 : end]]).strip()
            if not is_placeholder(body) or (key in ("excluded", "bad", "causes") and body):
                found[key] = body
    return found


def _key(heading: Heading, raw: str, names: Names) -> str:
    plain = heading.level == LABEL and "**" not in raw
    if plain and (len(heading.title.split()) > 4 or heading.title.endswith((".", "。"))):
        return ""
    return next((key for key, words in names.items() if re.search(words, heading.title, re.I)), "")


def first_line(text: str) -> str:
    """The first line that is not a heading."""
    lines = (bare(line) for line in text.split("\n") if not parse_line(line).level)
    return next(filter(None, lines), "")
