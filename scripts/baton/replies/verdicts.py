"""The lines that code reads in a result: a reviewer's `VERDICT:` and a voter's `CHOICE:`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence

from baton.base.markdown import prose
from baton.base.text import printable

_DECORATION = " \t*_`\"'“”‘’「」.。!✅❌"
_VERDICT, _VERDICT_IN_CHINESE = "(?:final |overall )?verdict", "(?:判[定决]|裁决|(?:最终|验证)?结论)"
_VERDICTS = {"pass": True, "passed": True, "通过": True, "fail": False, "failed": False}
_VERDICTS |= dict.fromkeys(("不通过", "未通过", "失败"), False)
# What may follow a choice on its line: a reason, set off by one of these.
_REASON = r"\s*[(,.;。—–]|\s+-\s|:\s"


def passed(text: str) -> bool | None:
    """A review's verdict, or None if it gives none or both."""
    text = re.sub(r"(?im)^(#{1,6} verdict) *\n+", r"\1: ", text)
    text = re.sub(r"(?<=[.!。！]) ?(?=VERDICT[:：])", "\n", text)
    label = _VERDICT if _values(text, _VERDICT) else _VERDICT_IN_CHINESE
    return {"pass": True, "fail": False}.get(_only(text, label, _VERDICTS, ("fail", "pass")))


def reasons(text: str) -> str:
    """A review without the line that holds nothing but its verdict."""
    return re.sub(r"(?im)^[ #*_`]{0,8}verdict[ *_`:：]{1,8}(?:pass|fail)[ *_`.。]{0,8}$", "", text).strip()


def choice(text: str, choices: Sequence[str]) -> str:
    """The one choice that the text makes, or nothing."""
    return _only(text, "choice", {option: number for number, option in enumerate(choices)}, choices)


def _only(text: str, label: str, meanings: Mapping[str, int], names: Sequence[str]) -> str:
    """What every `label:` line of the text names. Nothing if they differ, or if one cannot be read."""
    spellings = {_plain(word): number for word, number in meanings.items()}
    found = {_read(value, spellings) for value in _values(text, label)}
    number = found.pop() if len(found) == 1 else None
    return "" if number is None else names[number]


def _values(text: str, label: str) -> list[str]:
    pattern = re.compile(rf"[ #*_`-]{{0,8}}{label}[ *_`]{{0,4}}[:：](.*)", re.I)
    lines = (pattern.match(printable(line[:1000])) for _, line in prose(text))
    return [re.sub(r"\[(?:done|failed)\]$", "", _plain(line[1])).strip(_DECORATION) for line in lines if line]


def _read(value: str, spellings: Mapping[str, int]) -> int | None:
    if value in spellings:
        return spellings[value]
    for word in sorted(spellings, key=len, reverse=True):
        rest = value[len(word) :].lstrip("*_`") if value.startswith(word) else ""
        if re.match(_REASON, rest):
            # "A, or B" and "A (B would do too)" are not one choice.
            others = (other for other in spellings if spellings[other] != spellings[word])
            hedges = any(re.search(rf"(?<![a-z0-9]){re.escape(other)}(?![a-z0-9])", rest) for other in others)
            return None if hedges else spellings[word]
    return None


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip(_DECORATION)
