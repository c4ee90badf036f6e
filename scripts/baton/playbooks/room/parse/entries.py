"""Finding the entries in a result or a log: decisions, challenges, mitigations and labelled lines.

An entry in a code fence counts, since models often put a format in one. A quotation does not. The patterns
apply to lines that `lines.bare` has cleaned. Every repeat in them is bounded, so no line is slow to match.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from baton.base.markdown import without_comments
from baton.playbooks.room.parse.lines import (
    DASH,
    LONGEST,
    SEPARATORS,
    bare,
    fields,
    gist,
    is_break,
    is_placeholder,
    labelled,
)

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


def _number_in(head: re.Match[str]) -> int | None:
    return int(head["number"]) if (head["number"] or "").isdecimal() else None


def _below(lines: list[str], index: int, stop_at_blank: bool = True) -> list[str]:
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


def _first_value(lines: list[str], names: str) -> str:
    """What the first line with this label says."""
    return next((said for line in lines if (said := labelled(line, names))), "")


def all_values(text: str, names: str) -> Iterator[str]:
    """What follows each `NAME:`, or the paragraph under a heading of that name."""
    lines = text.split("\n")
    for index, raw in enumerate(lines):
        said = labelled(bare(raw), names)
        if said == "":
            said = " ".join(_below(lines, index))
        if said and not is_placeholder(said) and not said.startswith("<"):
            yield said


WHOLE_BLUEPRINT = 0  # stands for a decision's number in a challenge to the blueprint as a whole
VOID_WORD = "voided|已作废"

_BY = r"(?: by [CD]-?\d{1,6})?"
_VOID = re.compile(
    rf"(?<!\\)\*\*(?:{VOID_WORD})[^*]{{0,200}}\*\*{_BY}"  # in bold
    rf"|[\[【(（](?:{VOID_WORD}){_BY}[\]】)）]"  # in brackets
    rf"|(?:^|(?<=[\]—|-] ))(?-i:VOIDED){_BY}(?= ?(?:[—|:\[]|$))",  # as a field of its own
    re.I,
)
REPLACES = re.compile(
    rf"(?:replac(?:es|ing)|supersedes|voids|取代|替代|替换)了?[ :：\[]{{0,3}}{D_ID}\]?", re.I
)
_FIRST_FIELD = re.compile(rf"(?:owner ?: ?)?([\[(（【]?.{{1,32}}?)(?:[\])）】] ?:?| ?[:：]|{DASH}|$)", re.I)
_LABEL = "decision|决策|决定"


class DecisionLine(NamedTuple):
    line: int  # from 0
    number: int | None  # as written; None for `D###`
    owner: str  # a role's name, or empty if the line names none
    what: str
    why: str
    voided: bool


def decision_id(number: int) -> str:
    return f"D{number:03d}" if number != WHOLE_BLUEPRINT else "BLUEPRINT"


def cited(text: str) -> list[int]:
    """The decisions that a text names."""
    return [int(number) for number in re.findall(D_ID, text, re.I)]


def replaced(text: str) -> list[int]:
    return [int(number) for number in REPLACES.findall(text)]


def logged_decisions(log: str, names: Mapping[str, str]) -> Iterator[DecisionLine]:
    """The decisions in DECISIONS.md, where a plain VOIDED that ends a line is a mark too."""
    return decisions(re.sub(rf"(?m) VOIDED{_BY} *$", " **VOIDED**", without_comments(log)), names)


def decisions(text: str, names: Mapping[str, str]) -> Iterator[DecisionLine]:
    """`names` comes from `roles.names_of`."""
    lines = text.split("\n")
    for index, raw in enumerate(lines):
        unmarked, voided = _VOID.subn("", raw[:LONGEST])
        line = bare(unmarked)
        head = DECISION.match(line)
        rest = line[head.end() :] if head else labelled(line, _LABEL)
        owner, parts = _owner(rest or "", names)
        # Without brackets or an owner, "D30: half of them — at best" is prose.
        if not (owner or (head and head["open"] and len(parts) > 1)):
            continue
        more = _below(lines, index) if len(parts) < 2 else []
        what, *why = parts or [_first_value(more, f"what|{_LABEL}|内容")]
        reason = " — ".join(why) or _first_value(more, "why|reason|rationale|理由|原因")
        if not is_placeholder(what) and gist(what) != "whatwasdecided":
            yield DecisionLine(index, _number_in(head) if head else None, owner, what, reason, bool(voided))


def _owner(text: str, names: Mapping[str, str]) -> tuple[str, list[str]]:
    """The role that the text starts with, and the fields after it."""
    text = text.lstrip(SEPARATORS)
    first = _FIRST_FIELD.match(text)
    if first:
        for name in (first[1], re.split("[(（]", first[1])[0]):  # as in "ARCH (the architect)"
            if gist(name) in names:
                return names[gist(name)], fields(text[first.end() :].lstrip(" :：—–|"))
    parts = fields(text)
    if len(parts) > 2 and re.fullmatch(r"[A-Z][A-Z0-9-]{1,31}|<.*>", parts[0]):
        return parts[0].lower(), parts[1:]
    return "", parts


SURVIVE, WOUNDED, KILLED = "SURVIVE", "WOUNDED", "KILLED"

_WORD = re.compile(
    r"(?<![a-z])(?:(?P<SURVIVE>survive[sd]?|存活|幸存)|(?P<WOUNDED>wounded|受伤|负伤|受创)"
    r"|(?P<KILLED>killed|击杀|否决|毙掉))(?![a-z])",
    re.I,
)
_NAMED = re.compile(rf"(?:{VERDICT})\W{{0,6}}$", re.I)
_AFTER_DASH = re.compile(rf"(?:{DASH})\W{{0,4}}$")
_AFTER_STOP = re.compile(r"(?:^|[:：(（\[【→>.。,，;；])\W{0,4}$")
_BEFORE_STOP = re.compile(r"\W{0,4}$| ?[()（）\]】:：.。,，;；—|]| [-–]")


class ChallengeLine(NamedTuple):
    line: int  # from 0
    number: int | None  # as written; None for `C-###`
    target: int
    attack: str
    verdict: str  # empty if it gives none
    affects: str  # the roles that it names, as written


class Mitigation(NamedTuple):
    challenges: list[int]
    decisions: list[int]
    text: str


def challenge_id(number: int) -> str:
    return f"C-{number:03d}"


def challenges(text: str) -> Iterator[ChallengeLine]:
    lines = text.split("\n")
    for index, raw in enumerate(lines):
        line = bare(raw)
        head = CHALLENGE.match(line)
        if not head or mitigation_head(line):
            continue
        verdict, attack = ruling(line[head.end() :])
        formal = head["id"] or head["word"] not in (None, "对")
        if not (formal or (verdict and verdict in line)):  # "D002 — too slow — KILLED" needs no more
            continue
        more = _below(lines, index, stop_at_blank=False) if formal else []
        verdict, attack = (verdict, attack) if verdict else _ruling_below(attack, more)
        if verdict or not attack.startswith("<"):  # as it does in a format copied from the brief
            affects = _first_value(more, "affects|affected|影响|受影响角色")
            for target in [int(head["target"] or WHOLE_BLUEPRINT), *cited(head["more"])]:
                yield ChallengeLine(index, _number_in(head), target, attack, verdict, affects)


def without_target(text: str) -> Iterator[str]:
    """The lines that pass a verdict, but do not say on which decision."""
    for line in map(bare, text.split("\n")):
        if ANY_CHALLENGE.match(line) and not CHALLENGE.match(line) and ruling(line)[0]:
            yield line


def ruling(text: str) -> tuple[str, str]:
    """The verdict in a text, and the rest of the text."""
    text = text.lstrip(SEPARATORS)
    best = max(_WORD.finditer(text), key=lambda word: (_weight(word), word.start()), default=None)
    if not best or not _weight(best):
        return "", text.strip(SEPARATORS)
    before = _NAMED.sub("", text[: best.start()]).rstrip(f"{SEPARATORS}(（[【🩸💀✅❌⚠\ufe0f")
    after = text[best.end() :].lstrip(")）]】").strip(SEPARATORS)
    return str(best.lastgroup), "; ".join(filter(None, (before, after)))


def _weight(word: re.Match[str]) -> int:
    """How surely this is a verdict, rather than a word of the attack. 0 if it is not one."""
    before, after = word.string[max(0, word.start() - 30) : word.start()], word.string[word.end() :]
    if before.rstrip().endswith("/") or after.lstrip().startswith("/"):  # the list of all three
        return 0
    after_dash, capitals, last = _AFTER_DASH.search(before), word[0].isupper(), not after.strip(" .。)）]】")
    stands_alone = (after_dash or _AFTER_STOP.search(before)) and _BEFORE_STOP.match(after)
    signs = (
        capitals and last,
        capitals and after_dash,
        stands_alone,
        stands_alone and capitals,
        _NAMED.search(before),
        after_dash and last,
    )
    return max((rank for rank, sign in enumerate(signs, 1) if sign), default=0)


def _ruling_below(attack: str, lines: list[str]) -> tuple[str, str]:
    said = [attack]
    for line in lines:
        verdict, rest = ruling(line)
        if verdict and (labelled(line, VERDICT) is not None or verdict in line or not rest):
            return verdict, " ".join(filter(None, [*said, rest]))
        said.append(labelled(line, "attack|攻击(?:方向)?") or line)
    return "", attack


def mitigations(text: str) -> Iterator[Mitigation]:
    """One that names no id belongs to the nearest line above that starts with one."""
    lines, above = text.split("\n"), ""
    for index, raw in enumerate(lines):
        line = bare(raw)
        head = mitigation_head(line)
        if not head:
            above = line[:60] if re.match(r"\W{0,2}[CD]-?\d", line) else above
            continue
        ids, said = head["before"] + head["after"], line[head.end() :].lstrip(SEPARATORS)
        more = _below(lines, index)
        items = [] if ids or said else _items(more)
        said = " ".join([said, *more]).strip()
        yield from items
        if not items and not is_placeholder(said):
            yield _mitigation(ids or _leading_ids(said) or above, said)
        above = ""


def _items(lines: list[str]) -> list[Mitigation]:
    """The list under a heading such as "Mitigations", where each item starts with its id."""
    split = ((ids, line[len(ids) :].lstrip(SEPARATORS)) for line in lines if (ids := _leading_ids(line)))
    return [_mitigation(ids, said) for ids, said in split if said]


def _leading_ids(text: str) -> str:
    found = re.match(IDS, text, re.I)
    return found[0] if found else ""


def _mitigation(ids: str, text: str) -> Mitigation:
    return Mitigation([int(number) for number in re.findall(C_ID, ids, re.I)], cited(ids), text)
