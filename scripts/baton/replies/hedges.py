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
    r"provid(?:ed|ing)(?= (?:that|you|we|the|it|this|all)\b)|assuming|subject to|contingent|[as][so] long as"
    r"|on (?:the |one )?(?:condition|understanding)|conditionally"
    r"|conditional(?= (?:on|upon|pass|approv)|\W*$)|only (?:if|once|after|when)"
)
_PROVIDED_ZH = "前提|[有附]带?条件|条件是|只要|除非|否则|仅当"
_MEND = r"(?:fix|address|correct|resolv|remov|add|updat|rewrit|rework)"
_MEND_ZH = "(?:修复|修改|修正|改正|改掉|解决|补上|补充|补齐|删掉|整改)"
_ACCEPT = r"(?:merg|ship|releas|deploy|publish|approv|accept|land)\w*|go(?:es|ing)? (?:live|out|in)\b"
_ACCEPT_ZH = "(?:合并|合入|上线|发布|发版|交付|验收|批准|放行)"
_APPROVAL = (
    r"\b(?:approv(?:e|ed|ing|al)|acceptable|LGTM|good to go|looks good|sign(?:ing)? off|(?-i:PASS|Passing)"
    r"|(?:I|I'll|will|would|can|this|it|a) pass(?:es)?|passing (?:this|it)"
    r"|(?:to|be|can) (?:merge|ship)(?:p?e?d)?)\b"
)

# These three are for the words on the labelled line, and on the line under it.
_CONDITION = pattern(
    rf"\b(?:(?<!even )if|unless|otherwise|depend(?:s|ing)|tentative\w*|provisional\w*|maybe|probably)\b"
    rf"|^\W*\?|{_CLAUSE}(?:but )?(?:{_PROVIDED}|provided|pending|once|after|when|until)\b"
    r"|\b(?:[as][so] long as|provided that)\b"
    rf"|{_PROVIDED_ZH}|如果|假如|假设.{{0,20}}的话|若(?!干)|一旦|取决于|暂定|待定|视.{{1,8}}而定",
    re.I,
)
_DEMAND = pattern(
    r"\b(?:but|however|except|apart from|other than|caveats?|reservations?|must|partial\w*"
    r"|needs? (?:to|an?|fix\w*)|ha(?:s|ve) to|still (?:fail|break|miss|need)\w*|once .{1,80} (?:is|are)"
    r"|with (?!no\b)(?:\w+ )?(?:fixes|changes|conditions))\b|\b(?:first|only|conditions?)\W*$"
    rf"|{_CLAUSE}(?:please |just )?(?:fix|remove|add|address|change|only|not|no(?=\W*$|,)|the \w+ fails)\b"
    r"|\b(\d+) ?(?:/|of) ?(?!\1\b)\d"
    rf"|但|不过|除了|必须|务必|(?<![无不])[需须](?!求)|[请先]先?[修改补删]|{_CLAUSE}(?:待|仅|部分)"
    rf"|后(?:即可|方可|才|再|可|生效|{_ACCEPT_ZH})",
    re.I,
)
_OPENS_WITH_CONDITION = pattern(
    rf"\W*(?:but |但是?)?(?:(?:{_PROVIDED}|pending|once|conditions?|after (?:the )?fix\w*)\b"
    rf"|{_PROVIDED_ZH}|条件)",
    re.I,
)

# Anywhere in a review, these say that the work may not be used as it is.
_OBJECTIONS = (
    # An approval on a condition.
    rf"\b(?:{_PROVIDED}|once|if (?:you|the author))\b.{{0,160}}{_APPROVAL}",
    rf"{_APPROVAL}.{{0,60}}\b(?:{_PROVIDED}|pending|once|unless|if|after (?:you|fixing))\b",
    rf"\b(?:{_PROVIDED}|once|if|after) (?:that )?you (?:first )?{_MEND}",
    rf"\b(?:{_PROVIDED}|once|if|after) .{{1,80}} (?:is|are|gets?) (?:fixed|addressed|corrected)\b",
    rf"[有附]带?条件地?(?:通过|同意|批准)|原则上(?:通过|同意)|(?:通过|同意|{_ACCEPT_ZH}).{{0,4}}(?:前提|条件是)",
    rf"(?:(?<!通过)后|(?:只要|如果).{{1,60}})[,，]?(?:即可|方可|[才就](?:能|可以?)|可以?|再)(?:通过|{_ACCEPT_ZH})",
    # A refusal.
    r"(?:\b(?:do|should|must|can|would|will) ?not|\b(?:do|should|must|ca|would|wo)n['’]t) (?:be |yet )?"
    rf"(?:{_ACCEPT})(?: (?:this|it|as.is|yet|until|before|without)\b|\s*[:,;—]|\W*$)",
    r"\bnot (?:yet )?(?:ready (?:to|for)|acceptable|approved|mergeable)\b|\bI(?: am|['’]m)? reject(?:ing)?\b",
    r"\b(?:this|it|work|review) (?:(?:does not|doesn't|cannot) pass\b"
    r"|fails(?: (?:the|overall|review)\b|\W*$))",
    rf"(?:不能|不可以?|不得|不予|不建议|不应|暂不|不要)(?:直接)?(?:{_ACCEPT_ZH}|通过)(?!\w)",
    # A change that has to be made.
    r"\b(?:request(?:ing|ed)? changes|required (?:changes|fixes))\b",
    r"\b(?:changes|fixes) (?:are )?(?:required|requested|needed)\b",
    r"\bneeds? (?:rework|revision|(?:more )?work|changes)\b|\bplease (?:fix|correct|address)\b",
    r"\b(?:must|needs? to|ha(?:s|ve) to)[ -](?:first )?(?:be )?(?:fix|address|correct|resolv|rewrit|rework)",
    rf"\b(?:must|needs?|should|fix|please|required?)\b.{{0,120}}\b(?:before|prior to) "
    rf"(?:\w+ ){{0,3}}(?:{_ACCEPT})",
    r"^\W*(?:blockers?|blocking(?: issues?)?|(?:阻塞|阻断)性?(?:问题|项))[\s*_]*(?:[:：]|$)",
    rf"(?:必须|务必).{{0,20}}{_MEND_ZH}|(?<![无不])[需请]要?先?{_MEND_ZH}|(?:需要?|必须|建议)(?:返工|重做|重写|打回)",
    rf"{_ACCEPT_ZH}之?前.{{0,4}}(?:必须|务必|需|请|要)",
)
_OBJECTION = pattern("|".join(_OBJECTIONS), re.I)
# FAIL in capitals is a grade wherever it stands. In other spellings it is one as a cell, or after a colon.
_FAIL = pattern(
    r"(?-i:\bFAIL(?:ED|S)?\b)(?!\W{1,3}0\b)(?<!\b0 FAIL)|[❌✗✘]"
    r"|(?:(?:^|[|:：=—–]|\s-|\bis an?)[\s*_`\[【]{0,6}(?:fail(?:ed)?|rejected|not met)"
    r"|[不未]通过|不合格|未达标)"
    r"[\s*_`\]】]{0,6}(?:$|[|.,;(!—–。，；（！]|- )|[|:：][\s*_]{0,4}失败[\s*_。]{0,4}(?:$|\|)",
    re.I,
)
_OPTIONAL = pattern(
    r"\b(?:optional\w*|non.blocking|nits?|consider|later|future|follow.up|if you (?:like|want))\b"
    r"|可选|不影响|非阻塞|可以考虑|后续|以后",
    re.I,
)
_TURN = pattern(r"\W*(?:(?:but|however|that said)\b|不过|但是|然而)", re.I)
_LEADS_TO_A_QUOTATION = pattern(
    r"(?:\b(?:wrote|writes|said|says|claims?|ends with|would \w+|format|example|template)"
    r"|写道|写的是|声称|格式|示例|例如|比如)(?: is|如下|是|为)?[*_ ]*[:：][*_ ]*$",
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


def turns_against(later: str) -> bool:
    """Whether a pass is followed by a "but" that is more than a suggestion."""
    return any(_TURN.match(sentence) and not _OPTIONAL.search(sentence) for sentence in sentences(later))


def leads_to_a_quotation(line: str) -> bool:
    """Whether what follows this line is not the agent's own word, as after "The author wrote:"."""
    return bool(_LEADS_TO_A_QUOTATION.search(line[-80:]))


def sentences(text: str) -> list[str]:
    return [sentence for line in text.split("\n") for sentence in _SENTENCE_END.split(line)]


def speaks_against(lines: Sequence[str]) -> bool:
    """Whether a review's lines, none of them blank, fail a part of the work or want it changed before use."""
    for line, below in zip(lines, [*lines[1:], ""]):
        for sentence in sentences(_BOTH_GRADES.sub("", line)):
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
    if listed.strip("*_ .") == "0" or (any(map(str.isalpha, listed)) and labels.says_nothing(listed)):
        return True
    return bool(_EARLIER_ROUND.search(sentence[: found.end()])) and not _STILL.search(sentence)
