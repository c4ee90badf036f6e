"""The English and Chinese words with which a reviewer or a voter weakens what its labelled line says.

A match makes a doubt, and a doubt costs one short question, while a false pass hands on bad work. So the
lists lean towards doubt. They still leave alone the words of an ordinary reason, such as "the test fails
without the fix".
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from baton.base.patterns import pattern
from baton.replies import labels

_CLAUSE = r"(?:^|[,;:(.!?—–，；：（。！？]|\s-)[\s*_]{0,4}"
_SENTENCE = r"(?:^|[.!?。！？…])[^\w\n]{0,8}"
_SENTENCE_END = pattern(r"[.!?](?= )|[。！？]")

_PROVIDED = (
    r"provided(?! (?:by|in|for|with)\b)|providing that|assuming|pending|subject to|contingent"
    r"|[as][so] long as|on (?:the |one )?condition|conditional(?:ly)?|only (?:if|once|after|when)"
)
_PROVIDED_ZH = "前提|[有附]带?条件|条件是|只要|除非|否则|仅当"
# Beside the verdict or the choice, any of these is about it.
_CONDITION = pattern(
    rf"\b(?:if|unless|otherwise|depend(?:s|ing)|tentative\w*|provisional\w*|maybe|probably)\b|^\W*\?"
    rf"|{_CLAUSE}(?:but )?(?:{_PROVIDED}|once|after|when|until)\b|\b(?:[as][so] long as|provided that)\b"
    rf"|{_PROVIDED_ZH}|如果|假如|假设.{{0,20}}的话|若(?!干)|一旦|取决于|暂定|待定|视.{{1,8}}而定",
    re.I,
)
_DEMAND = pattern(
    r"\b(?:but|however|except|apart from|other than|conditions?\W*$|caveats?|reservations?|must|partial\w*"
    r"|needs? (?:to|an?|fix\w*)|ha(?:s|ve) to|still (?:fail|break|miss|need)\w*"
    r"|once .{1,80} (?:is|are)|first\W*$)\b"
    rf"|{_CLAUSE}(?:please |just )?(?:fix|remove|add|address|change|only|not|no(?=\W*$|,))\b"
    rf"|但|不过|除了|必须|务必|(?<![无不])[需须]|[请先]先?[修改补删]|{_CLAUSE}(?:待|仅|部分)|后(?:即可|方可|才|再|可|生效)",
    re.I,
)
_OPENS_WITH_CONDITION = pattern(
    rf"\W*(?:but |但是?)?(?:(?:{_PROVIDED}|once|conditions?)\b|{_PROVIDED_ZH}|条件)", re.I
)

_ACCEPT = r"(?:merg|ship|releas|deploy|publish|approv|accept|land)\w*|go(?:es|ing)? (?:live|out|in)\b"
_ACCEPT_ZH = "(?:合并|合入|上线|发布|发版|交付|验收|批准|放行)"
_APPROVAL = (
    r"\b(?:approv(?:e|ed|ing|al)|acceptable|LGTM|good to go|sign(?:ing)? off|(?-i:PASS)"
    r"|(?:I|I'll|will|would|can|this|it) pass(?:es)?|passing (?:this|it)"
    r"|(?:to|be|can) (?:merge|ship)(?:p?e?d)?)\b"
)
# Anywhere in a review, these say that the work may not be used as it is.
_OBJECTION = pattern(
    # An approval on a condition.
    rf"\b(?:{_PROVIDED}|once|if (?:you|the author))\b.{{0,160}}{_APPROVAL}"
    rf"|{_APPROVAL}.{{0,60}}\b(?:{_PROVIDED}|once|unless|if|after (?:you|fixing))\b"
    # A refusal.
    rf"|(?:\b(?:do|should|must|can|would|will) ?not|\b(?:do|should|must|ca|would|wo)n['’]t) (?:be |yet )?"
    rf"(?:{_ACCEPT})(?: (?:this|it|as.is|yet|until|before|without)\b|\W*$)"
    r"|\bnot (?:yet )?(?:ready (?:to|for)|acceptable|approved|mergeable)\b"
    r"|\b(?:this|it) (?:does not|doesn't|cannot) pass\b"
    # A change that has to be made.
    r"|\b(?:request(?:ing)? changes|changes (?:are )?(?:requested|required)"
    r"|needs? (?:rework|revision|more work))\b"
    r"|\b(?:must|needs? to|ha(?:s|ve) to)[ -](?:first )?(?:be )?(?:fix|address|correct|resolv|rewrit|rework)"
    rf"|\b(?:must|needs?|should|fix|please|required?)\b.{{0,120}}\b(?:before|prior to) "
    rf"(?:\w+ ){{0,3}}(?:{_ACCEPT})"
    r"|^\W*(?:blockers?|blocking(?: issues?)?)[\s*_]*(?:[:：]|$)"
    # The same three in Chinese.
    rf"|[有附]带?条件地?(?:通过|同意|批准)|(?:通过|同意|{_ACCEPT_ZH}).{{0,4}}(?:前提|条件是)"
    rf"|(?:后|只要.{{1,60}})[,，]?(?:即可|方可|才能|才可以?|就能|就可以|可以?|再)(?:通过|{_ACCEPT_ZH})"
    rf"|(?:不能|不可以?|不得|不予|不建议|不应|暂不|不要)(?:直接)?{_ACCEPT_ZH}|不予通过"
    r"|(?:需要?|必须|建议)(?:返工|重做|重写|打回)"
    rf"|(?:必须|务必).{{0,20}}(?:修复|修改|修正|改正|解决|改掉|补上)"
    rf"|{_ACCEPT_ZH}之?前.{{0,4}}(?:必须|务必|需|请|要)"
    r"|^\W*(?:阻塞|阻断)性?(?:问题|项)[\s*_]*(?:[:：]|$)",
    re.I,
)
# FAIL in capitals is a grade wherever it stands. In other spellings it is one as a cell, or after a colon.
_FAIL = pattern(
    r"(?-i:\bFAIL\b)(?!\W{1,3}0\b)(?<!\b0 FAIL)|[❌✗✘]"
    r"|(?:^|[|:：—–]|\s-|\bis an?|[是为判])[\s*_`\[【]{0,6}"
    r"(?:fail(?:ed)?|rejected|not met|不通过|未通过|不合格|未达标)"
    r"[\s*_`\]】]{0,6}(?:$|[|.,;(!—–。，；（！]|- )|[|:：][\s*_]{0,4}失败[\s*_。]{0,4}(?:$|\|)",
    re.I,
)
_BOTH_GRADES = pattern(r"PASS\b.{0,60}(?:\bor\b|或|/|就写).{0,30}\bFAIL")
_DENIAL = pattern(
    r"\b(?:no|nothing|none|neither)\b[^,;]{0,60}$|(?:没有?|无|未发现|不存在)[^,，;；]{0,12}$", re.I
)
_EARLIER_ROUND = pattern(
    r"\b(?:last|previous|earlier|first|prior) (?:round|review|time|verdict)|\bpreviously\b"
    r"|上一?[轮次]|[之此]前|第一轮",
    re.I,
)
_STILL = pattern(r"\b(?:still|again|remains?|stands|not|now)\b|仍|依然|还是|[未没]", re.I)

_SECOND_THOUGHT = pattern(
    rf"{_SENTENCE}(?:(?:oh|no|but|hmm+),? )?"
    r"(?:wait|actually|hold on|correction|edit|update|oops|sorry)[*_]{{0,2}}\s?[,:.!…—–-]"
    r"|\b(?:on (?:second thoughts?|reflection)|scratch that|(?:no|but),? wait|I was wrong"
    r"|chang(?:e|ed|ing) my|take (?:that|it|this) back|I (?:retract|withdraw)"
    r"|(?:disregard|ignore) (?:the above|that|my))\b"
    rf"|{_SENTENCE}(?:等等|等一下|慢着|不对|抱歉|更正|纠正)[*_]{{0,2}}[,，:：。！…—]|转念|再一?想|改主意|改[判选投]"
    r"|(?:收回|撤回|推翻|更正)(?:刚才|上面|前面|之前|上述|我的)|(?:结论|判定|选择)(?:作废|有误|改为)",
    re.I | re.M,
)


def sets_condition(words: str) -> bool:
    """Whether the words beside a verdict or a choice make it depend on something."""
    return bool(_CONDITION.search(words))


def demands_more(words: str) -> bool:
    """Whether the words beside a pass hold something back, or ask for more work."""
    return bool(_DEMAND.search(words))


def opens_with_condition(line: str) -> bool:
    """Whether the line under a verdict or a choice goes on with "provided that" or the like."""
    return bool(_OPENS_WITH_CONDITION.match(line))


def takes_back(later: str) -> bool:
    """Whether the text after a verdict or a choice has second thoughts."""
    return bool(_SECOND_THOUGHT.search(later))


def names_both_grades(line: str) -> bool:
    """Whether a line says "PASS or FAIL", as the reviewer's instruction does."""
    return bool(_BOTH_GRADES.search(line))


def speaks_against(lines: Sequence[str]) -> bool:
    """Whether a review's lines, none of them blank, fail a part of the work or want it changed before use."""
    for line, below in zip(lines, [*lines[1:], ""]):
        for sentence in _SENTENCE_END.split(_BOTH_GRADES.sub("", line)):
            found = _FAIL.search(sentence) or _OBJECTION.search(sentence)
            if found and not _is_harmless(sentence, found, below):
                return True
    return False


def _is_harmless(sentence: str, found: re.Match[str], below: str) -> bool:
    """An objection is none if it is denied, heads an empty list, or is remembered from an earlier round."""
    if found.re.pattern == _OBJECTION.pattern and _DENIAL.search(sentence[: found.start()][-80:]):
        return True
    _, colon, listed = sentence.replace("：", ":").rpartition(":")
    if not (colon and listed.strip("*_ ")):
        listed = below if colon or sentence.startswith(("#", "**")) else ""
    if any(map(str.isalpha, listed)) and labels.says_nothing(listed):
        return True
    return bool(_EARLIER_ROUND.search(sentence[: found.end()])) and not _STILL.search(sentence)
