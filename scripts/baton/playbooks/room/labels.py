"""Finding the labelled lines of a result: wave 0's verdict, blockers, counter-proposals and next actions."""

from __future__ import annotations

import re
from collections.abc import Iterator

from baton.playbooks.room.formats import VERDICT, below
from baton.playbooks.room.lines import bare, is_placeholder, labelled

_PASS_FAIL = re.compile(
    r"\W{0,6}(?:(?P<FAIL>fail(?:ed)?|不通过|未通过|失败)|(?P<PASS>pass(?:ed)?|通过))(?![a-z])"
    r"(?! ?(?:/|\||or |或) ?(?:verdict: )?(?:pass|fail))",  # both are the format, not a verdict
    re.I,
)


def proof_verdict(text: str) -> str:
    """Wave 0's PASS or FAIL. Empty if it gives neither, or both."""
    lines = [bare(line) for line in text.split("\n") if line.strip()]
    formal, loose = set[str](), set[str]()
    for line, following in zip(lines, [*lines[1:], ""]):
        sentence = re.split(r"(?<=[.!。！;；]) ?(?=VERDICT)", line)[-1]
        value = labelled(sentence, VERDICT)
        said = _PASS_FAIL.match(value or following) if value is not None else None
        # 通过 also means "by way of", as in 结论：通过实测发现…
        if said and not re.match(r"通过\w", said.string):
            (formal if sentence.startswith("VERDICT") else loose).add(str(said.lastgroup))
    found = formal or loose
    return found.pop() if len(found) == 1 else ""


def notes(text: str, names: str) -> Iterator[str]:
    """What follows each `NAME:`, or the paragraph under a heading of that name."""
    lines = text.split("\n")
    for index, raw in enumerate(lines):
        said = labelled(bare(raw), names)
        if said == "":
            said = " ".join(below(lines, index))
        if said and not is_placeholder(said) and not said.startswith("<"):
            yield said
