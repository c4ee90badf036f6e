"""Finding the one line in which a result says what it concludes.

A brief asks for that as one short sentence at the top. An agent that opens with a title, a greeting or a
paragraph has not done so, and then what it labels as its conclusion says more than its first line does.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from baton.base.markdown import Line, is_rule, outline
from baton.base.patterns import pattern
from baton.base.text import printable
from baton.replies import labels

SHORT_SENTENCE, SHORT_RESULT = 200, 8  # bytes, and lines

# A label such as "五、结论" or "**Conclusion:**", and what follows it on its line.
_LABEL = r"[\W\d一二三四五六七八九十]{{0,8}}(?:{})[ *_]{{0,4}}(?:[:：](?:\*\*\s)?(.*))?"
_CONCLUSION = pattern(
    _LABEL.format(
        r"(?:最终|总体|评审|核心|我的)?(?:结论|总结)(?:[与和及]建议)?"
        r"|(?:final |overall |my )?(?:conclusions?|recommendation|verdict|bottom line|summary|tl;?dr)"
    ),
    re.I,
)
_OPINION = pattern(
    _LABEL.format(
        r"(?:我的|最终|总体|综合)(?:建议|意见|判断|看法)|建议|overall|short answer|my (?:answer|take|view)"
    ),
    re.I,
)
_DRAWN = pattern(  # a sentence that draws a conclusion
    r"综合来看|综上|总之|总的来[说看]|[^。！？]{0,40}[，,]所以|overall,|in short|all in all|on balance"
    r"|(?:so,? )?(?:I(?:['’]d| would)? recommend|my (?:recommendation|advice|take) is)",
    re.I,
)
_CHATTER = pattern(
    r"(?:好的?|收到|没问题|明白|你好|您好)[，,！!。～~]\s*(?:我|以下|下面|这就|接着|$)|收到～|哈哈|我来|让我|以下是"
    r"|下面是|(?:sure|okay|ok|certainly|of course|got it|hi|hello)[,.!]\s*(?:here|let me|so I|I['’]ll|$)"
    r"|(?:great|good) question|ooh\b|happy to|thanks for|let me |I['’]ll (?:start|look|go|walk)"
    r"|here(?:['’]s| is) my",
    re.I,
)
_FOR_CODE = pattern(
    r"\W{0,8}(?:choice\W{0,4}[:：]|verdict\W{0,4}[:：]\W{0,6}(?:pass|fail|通过|不通过|$))", re.I
)
_SECOND_SENTENCE = pattern(r"[。！？].|[.!?] [A-Z]")


def of(result: str) -> str:
    """Empty if there is no such line, as in a bare table or a long ramble."""
    lines = [
        line
        for line in outline(labels.without(printable(result), labels.FLAG))
        if line.text and line.code is None and not (is_rule(line.text) or _FOR_CODE.match(line.text))
    ]
    if not lines:
        return ""
    if not _is_as_asked(lines[0]) and (found := _labelled(lines, _CONCLUSION) or _labelled(lines, _OPINION)):
        return found
    sentences = [_plain(line.text) for line in lines if _is_sentence(line)]
    opening = lines[1] if lines[0].level == 1 and lines[1:] else lines[0]
    if not _is_sentence(opening) and (drawn := list(filter(_DRAWN.match, sentences))):
        return drawn[-1]
    if _CHATTER.match(_plain(lines[0].text)) and len(lines) > SHORT_RESULT:
        return ""  # a line from the middle of its reasoning could be taken for the opposite of its advice
    others = (_plain(line.text) for line in lines if line.level or _CHATTER.match(_plain(line.text)))
    first = sentences[0] if sentences else next(others, "")
    label = _CONCLUSION.fullmatch(first[:2000])
    return _plain(label[1]) if label and label[1] else first


def _is_as_asked(opening: Line) -> bool:
    words = _plain(opening.text)
    size = len(words.encode("utf-8", "replace"))
    is_short = size <= (SHORT_SENTENCE // 2 if _SECOND_SENTENCE.search(words) else SHORT_SENTENCE)
    return is_short and _is_sentence(opening)


def _labelled(lines: Sequence[Line], label: re.Pattern[str]) -> str:
    for line, following in zip(lines, [*lines[1:], None]):
        found = label.fullmatch(line.text[:2000])
        if found and _plain(found[1] or ""):
            return _plain(found[1])
        if found and following and _is_sentence(following):
            return _plain(following.text)
    return ""


def _is_sentence(line: Line) -> bool:
    words = _plain(line.text)
    is_label = bool(_CONCLUSION.fullmatch(words[:2000])) and not re.search("[:：]", words)
    is_lead_in = words.endswith((":", "：")) or _CHATTER.match(words)
    return bool(words) and not (line.level or is_label or is_lead_in or words.startswith("|"))


def _plain(line: str) -> str:
    """Without its bullet, its bold and a last sentence that leads in to a list."""
    words = re.sub(r"^\s*(?:[-*+•>] |\d{1,3}[.)] )+", "", line).replace("**", "").strip()
    last_stop = max(words.rfind("。"), words.rfind(". ")) if words.endswith((":", "：")) else -1
    return words[: last_stop + 1] or words
