"""The line that starts each kind of entry, in every spelling that is accepted.

An entry is a decision, a challenge, a mitigation or a labelled line. The patterns apply to lines that
`lines.bare` has cleaned. Every repeat in them is bounded, so no line is slow to match.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from baton.playbooks.room.parse.lines import DASH, SEPARATORS, bare, is_break, is_placeholder, labelled

FOLLOWING = 30  # how many lines below an entry can belong to it

# Labels, as in "BLOCKER: no test account".
ASSUMPTION = "(?:riskiest )?assumption|假设"
BLOCKER = "blockers?|阻碍|阻塞项?"
COUNTER = r"counter[- ]?proposals?(?: (?:to|for) D-?\d{1,6})?|反提案|替代方案"
NEXT = "next(?: action)?|下一步(?:行动)?|后续行动"
VERDICT = "(?:final |overall |wave[- ]?0 )?verdict|判决|裁决|判定|(?:最终|验证)?结论"

D_ID = r"(?<![a-z\d])D-?(\d{1,6})(?![a-z\d])"
C_ID = r"(?<![a-z\d])C-?(\d{1,6})(?![a-z\d])"
IDS = r"(?:\W{0,4}(?:(?:for|to|of|on|and|针对|对)\W{0,3})?[CD]-?\d{1,6}[\]】)）]?){0,4}"

_OPEN, _CLOSE = r"[\[【［(（]", r"[\]】］)）]"
_NUMBER = r"[- ]?(?P<number>\d{1,6}|[#?xn_.…]{1,5}|new|id|tbd|next)?"

DECISION = re.compile(
    r"(?:(?:decision|决策|决定) ?)?"
    rf"(?P<open>{_OPEN} ?)?D{_NUMBER}(?(open) ?{_CLOSE}|(?![a-z\d]))",  # [D001], [D###] or D001
    re.I,
)
CHALLENGE = re.compile(
    rf"(?P<id>{_OPEN}? ?C{_NUMBER}(?![a-z\d]) ?{_CLOSE}?)?[{re.escape(SEPARATORS)}]{{0,4}}"  # [C-001]
    r"(?P<word>challenges?(?: #?\d{1,3})?|挑战|质疑|对)?[ :：]{0,2}"
    r"(?:to|on|of|against|vs\.?|→|->|针对)? ?(?:the )?(?:decision |决策 ?)?"
    r"(?(id)(?(word)[^—|]{0,60}?))"  # as in "[C-001] CHALLENGE to the database (D003)"
    rf"{_OPEN}?(?:(?<![a-z])D-?(?P<target>\d{{1,6}})(?![a-z\d])|blueprint|蓝图){_CLOSE}?"
    r"(?P<more>(?: ?(?:,|，|、|/|&|and|和) ?D-?\d{1,6}){0,9})"  # further targets
    r"(?: ?的(?:挑战|质疑))?",
    re.I,
)
ANY_CHALLENGE = re.compile(rf"{_OPEN}C{_NUMBER}{_CLOSE} ?(?:challenge|挑战)", re.I)
_MITIGATION = re.compile(
    rf"(?P<before>{IDS})(?:\W{{1,4}}(?-i:[A-Z][A-Z0-9-]{{1,15}}))??\W{{0,4}}的?"  # [C-001] ARCH
    rf"(?:mitigations?|mitigated|缓解(?:措施|方案)?)(?P<after>{IDS})[\]】]?"
    rf"(?: ?[(（][^()（）]{{1,32}}[)）])?(?P<end> ?[:：]|{DASH}|$)?",  # (ARCH):
    re.I,
)


def mitigation_head(line: str) -> re.Match[str] | None:
    head = _MITIGATION.match(line)
    return head if head and (head["end"] is not None or head["after"]) else None


def number_in(head: re.Match[str]) -> int | None:
    return int(head["number"]) if (head["number"] or "").isdecimal() else None


def below(lines: list[str], index: int, stop_at_blank: bool = True) -> list[str]:
    """The bare lines that go on from an entry, up to the next entry or heading."""
    found: list[str] = []
    for raw in lines[index + 1 : index + 1 + FOLLOWING]:
        if not raw.strip():
            if found and stop_at_blank:
                break
        elif is_break(raw) or _starts_entry(line := bare(raw)):
            break
        else:
            found.append(line)
    return found


def _starts_entry(line: str) -> bool:
    decision, challenge = DECISION.match(line), CHALLENGE.match(line)
    return bool(
        (decision and decision["open"])
        or (challenge and (challenge["id"] or challenge["word"]))
        or ANY_CHALLENGE.match(line)
        or mitigation_head(line)
        or labelled(line, f"{BLOCKER}|{COUNTER}|{NEXT}|from") is not None
    )


def first_value(lines: list[str], names: str) -> str:
    """What the first line with this label says."""
    return next((said for line in lines if (said := labelled(line, names))), "")


def all_values(text: str, names: str) -> Iterator[str]:
    """What follows each `NAME:`, or the paragraph under a heading of that name."""
    lines = text.split("\n")
    for index, raw in enumerate(lines):
        said = labelled(bare(raw), names)
        if said == "":
            said = " ".join(below(lines, index))
        if said and not is_placeholder(said) and not said.startswith("<"):
            yield said
