"""What a reviewer's `VERDICT:` and a voter's `CHOICE:` mean.

Only a plain one counts. If any line may say the opposite, there is no verdict or choice, and the caller puts
the short question to the agent. Its reply is passed as `answer`.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence

from baton.base.markdown import prose
from baton.base.patterns import pattern
from baton.replies import hedges, labels, markers

_WHICH = r"(?:(?:my|final|overall|review|revised|updated) ){0,2}"
_VERDICT = rf"{_WHICH}verdict"
_VERDICT_ZH = (
    "(?:我的|最终|总体|整体|评审|审[查核]|验[证收]){0,2}(?:判[定决]|裁决|结论)|(?:评审|审[查核])结果"
)
_CHOICE = rf"{_WHICH}choice"
_CHOICE_ZH = "(?:我的|最终){0,2}(?:选择|投票)"
# These cannot give a verdict or a choice, but they can speak against one.
_SUMMING_UP = rf"{_WHICH}(?:overall|final|status|result|decision|recommendation|conclusion|answer|vote)"
_SUMMING_UP += f"|{_VERDICT_ZH}|总评|最终结果"

_PASS = ("pass", "passed", "通过")
_FAIL = ("fail", "failed", "不通过", "未通过", "失败")
_NOT_A_PASS = pattern(
    r"\W*(?:fail|reject|block|conditional|partial|no.go|needs? |not )"
    r"|.{0,20}(?:[不未]予?通过|部分通过|驳回|打回)",
    re.I,
)
_OTHER_VERDICT = pattern(r"(?:verdict|判[定决]|结论)[\s*_`]{0,4}[:：][^\w\n]{0,8}(?:fail|[不未]通过)", re.I)
_ONLY_VERDICT = pattern(r"(?im)^[ #*_`]{0,8}verdict[ *_`:：]{1,8}(?:pass|fail)[ *_`.。]{0,8}$")

_DECORATION = " \t*_`\"'“”‘’「」『』《》【】[]<>.。!✅✔✓🟢👍🎉❌✗🔴\ufe0f"
_OPTION_WORD = pattern(r"(?:option|plan|candidate|方案|选项|选择?) ?", re.I)
# What sets a reason off from the verdict or the choice before it.
_REASON = pattern(r"\s*[(,;。!—–]|\s*\.(?!\d)|\s+-+\s|:|\s+(?:because|since)\b|\s*因为|\)|\s*[✅❌]", re.I)
_CONCEDES = pattern(r"\b(?:if|while|although|though)\b|\w, but\b|如果|虽然|\w,但", re.I)
_LONGEST_VALUE = 2000


def passed(text: str, answer: str = "") -> bool | None:
    """Whether a review passes the work, or None if that is in doubt."""
    text, given = _given(text, answer, _VERDICT, _VERDICT_ZH)
    readings = [_named(found.value, (*_PASS, *_FAIL)) for found in given]
    if not given or hedges.takes_back(_after(text, given[-1], readings[-1][1])):
        return None
    if all(word in _FAIL and not re.match(r"\W*(?:or|或)", reason) for word, reason in readings):
        return False
    if not all(word in _PASS for word, _ in readings):
        return None
    is_hedged = any(hedges.sets_condition(reason) or hedges.demands_more(reason) for _, reason in readings)
    is_hedged = is_hedged or hedges.turns_against(_after(text, given[-1], ""))
    return None if is_hedged or _condition_follows(text, given) or _is_contradicted(text) else True


def reasons(text: str) -> str:
    """A review without the line that holds nothing but its verdict."""
    return _ONLY_VERDICT.sub("", text).strip()


def choice(text: str, choices: Sequence[str], answer: str = "") -> str:
    """The one choice that a vote makes, or nothing if that is in doubt."""
    text, given = _given(text, answer, _CHOICE, _CHOICE_ZH)
    readings = [_named(found.value, choices) for found in given]
    if len({name for name, _ in readings}) != 1 or not readings[0][0]:
        return ""
    chosen, last_reason = readings[-1]
    others = [name for name in choices if name != chosen]
    if any(hedges.sets_condition(reason) or _also_names(reason, others) for _, reason in readings):
        return ""
    later = _after(text, given[-1], last_reason)
    is_changed = hedges.takes_back(later) or _chooses(later, others, choices)
    return "" if is_changed or _condition_follows(text, given) else chosen


def _given(text: str, answer: str, label: str, translated: str) -> tuple[str, list[labels.Labelled]]:
    """The text that decides, and its labelled lines. An answer that has such a line replaces the first text.

    The translated label counts only where the one that was asked for is missing, since 结论 and 选择 also
    head ordinary prose.
    """
    for said in map(markers.spoken, (answer, text)):
        lines = said.split("\n")
        for name in (label, translated):
            given = [found for found in labels.find(said, name) if not _is_quoted(lines, found)]
            # Under a bare heading such as "## Verdict" there may be prose, with the labelled line after it.
            if given := [found for found in given if len(found.lines) == 1] or given:
                return said, given
    return text, []


def _is_quoted(lines: Sequence[str], found: labels.Labelled) -> bool:
    """Whether it is indented as code, or brought in as somebody else's words or as an example."""
    above = "".join(lines[max(0, found.lines.start - 2) : found.lines.start])
    return found.before.startswith(("    ", "\t")) or hedges.leads_to_a_quotation(above)


def _named(value: str, names: Sequence[str]) -> tuple[str, str]:
    """The name that a value starts with, and the reason after it. No name if the value is anything else."""
    value = unicodedata.normalize("NFKC", markers.without_ending(value[:_LONGEST_VALUE])).lstrip(_DECORATION)
    prefix = _OPTION_WORD.match(value)
    for words in (value, value[prefix.end() :].lstrip(_DECORATION)) if prefix else (value,):
        for name in sorted(names, key=len, reverse=True):
            spelling = unicodedata.normalize("NFKC", name).strip(_DECORATION) or name
            if words[: len(spelling)].casefold() != spelling.casefold():
                continue
            rest = words[len(spelling) :]
            if not rest.strip(_DECORATION):
                return name, ""
            rest = re.sub(r"^[*_`\"'”’」』》】\]]*", "", rest)
            if _REASON.match(rest):
                return name, rest
    return "", value


def _after(text: str, found: labels.Labelled, reason: str) -> str:
    """All that the agent says after the word of its verdict or its choice."""
    return "\n".join([reason, *(line for index, line in prose(text) if index >= found.lines.stop)])


def _condition_follows(text: str, given: Iterable[labels.Labelled]) -> bool:
    lines = text.split("\n")
    below = ("".join(lines[found.lines.stop : found.lines.stop + 2]) for found in given)
    return any(map(hedges.opens_with_condition, below))


def _is_contradicted(review: str) -> bool:
    """Whether anything in a review speaks against its pass."""
    # Even in code or a quotation a failing verdict counts, unless it is the instruction said back.
    if any(_OTHER_VERDICT.search(line) and not hedges.names_both_grades(line) for line in review.split("\n")):
        return True
    if any(_NOT_A_PASS.match(found.value) for found in labels.find(review, _SUMMING_UP)):
        return True
    lines = (line.strip() for _, line in prose(review))
    return hedges.speaks_against([line for line in lines if line and not line.startswith(">")])


def _any_of(names: Iterable[str]) -> str:
    """A pattern for these names as words. A single letter keeps its case: the word "a" is not choice A."""
    spellings = (
        re.escape(unicodedata.normalize("NFKC", name)) for name in sorted(names, key=len, reverse=True)
    )
    either = "|".join(f"(?-i:{name})" if len(name) == 1 else name for name in spellings) or "(?!)"
    return rf"(?<![a-z0-9])(?:{either})(?![a-z0-9])"


def _also_names(reason: str, others: Sequence[str]) -> bool:
    """Whether a choice's reason offers another choice too. Saying why another lost does not."""
    other = _any_of(others)
    offers = (
        rf"^\W*(?:and |和|及)?{other}\W*$|(?:^|[,;(])\W*(?:or|或者?|还是)(?![a-z]).{{0,12}}{other}"
        rf"|(?:\b(?:but|though|although|maybe|either)\b|但|不过)(?:(?!than|比).){{0,40}}{other}"
        rf"|{other}(?: \w+){{0,3}} (?:too\W*$|as well|equally|just as|is (?:fine|better))"
        rf"|{other} (?:\w+ )?also\b|{other}.{{0,10}}(?:也[可行不能]|[均都皆]可|都行|更好)"
    )
    return bool(re.search(offers, reason, re.I))


def _chooses(later: str, others: Sequence[str], choices: Sequence[str]) -> bool:
    """Whether the text after a choice picks another, as in "I'll go with B" or "Final answer: B"."""
    summed_up = labels.find(later, f"{_SUMMING_UP}|{_CHOICE_ZH}")
    if any(_named(found.value, choices)[0] in others for found in summed_up):
        return True
    other = _any_of(others)
    picks = re.compile(
        r"(?:\b(?:I(?:['’]d|['’]ll| would| will| now)?|let['’]s)(?: rather)? "
        r"(?:go with|choose|pick|vote(?: for)?|prefer|say)"
        r"|\b(?:going with|(?:switch|chang)\w* to|make (?:that|it))|\bchoice\W{1,4}|^\W*no,"
        r"|(?:我|还是|应该|最终)(?:选择?|投|支持|建议|倾向于?)|改[为成]|还是)"
        rf"[ *_`\"“「]{{0,4}}(?:option |方案 ?)?{other}"
        rf"|{other} ?(?:wins|instead|is (?:the )?(?:better|best)|更(?:好|合适))",
        re.I,
    )
    # "If we had time I would pick B" and "B is better at X, but ..." are reasons for the choice.
    said = hedges.sentences(unicodedata.normalize("NFKC", later))
    return any(picks.search(sentence) and not _CONCEDES.search(sentence) for sentence in said)
