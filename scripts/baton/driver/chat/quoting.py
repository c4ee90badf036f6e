"""Putting an agent's words into a chat message.

They are rendered as Markdown and never cut within a sentence. They cannot pass for one of Baton's lines,
give OpenClaw a directive, or mention everyone in a group.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from baton.base.markdown import outline
from baton.base.patterns import pattern
from baton.base.text import fenced, printable
from baton.core.store.run import Run
from baton.driver.chat.words import say

JOINER = "\u2060"  # it has no width

# What OpenClaw or a channel acts on in outgoing text. The joiner goes in after the match.
_ACTIVE = pattern(
    r"media(?=\s{0,9}:)"  # an attachment
    r"|!(?=\[)"  # an image, which OpenClaw would fetch or read from the disk
    r"|\[(?=\[\s{0,9}/?[a-z_]{3,30}\s{0,9}[:\]])"  # [[reply_to: ...]] and the like
    r"|<(?=<<|\s{0,9}/?\s{0,9}(?:think|thought|ant|final|tool|function|invoke|system|relevant|previous|\|))"
    r"|<(?=[!@]|/?(?:at|qq\w*|details|font|person)\b)"  # mentions, QQ's files, and tags that hide text
    r"|(?<![a-z0-9])@(?=(?:_?all|everyone|here|channel|room)(?![a-z0-9])|所有人|全体成员)",
    re.I,
)
_BATONS_MARKS, _OTHER_MARKS = "✓✔✗✘❓", "√☑✅×❌✕✖☒❔"
_SENTENCE_END = pattern(r"[。！？；][”）」]?|[.!?;][\")]?(?= )")


def inert(text: str) -> str:
    """The text as it looks, with a joiner inside whatever would be acted on."""
    return _ACTIVE.sub(rf"\g<0>{JOINER}", text)


def for_copying(text: str) -> str:
    """An inert message for a model to repeat. It would drop a character that it cannot see."""
    text = re.sub(f"(?i)(?<=[a-z] media){JOINER}", "", text)  # "social media:" is no directive
    return text.replace(JOINER, "·")


def block(run: Run, text: str, author: str) -> str:
    """Markdown that stands by itself in a message. `author` is the name of whoever wrote it."""
    names = sorted({name for task in run.work() for name in (task.agent, run.name_of(task.agent))})
    lead = r"[\s*_#>+`\u200b-\u200f\u2060-]{0,12}"
    about_an_agent = re.compile(rf"{lead}[{_BATONS_MARKS}{_OTHER_MARKS}]\W{{0,6}}(?:{_any_of(names)})", re.I)
    text = re.sub("[\u2028\u2029]", "\n", printable(text)).strip()
    shown = []
    for line in outline(_with_fences_closed(text)):
        if about_an_agent.match(line.raw):
            shown.append(say(run.lang, "wrote", name=author, text=line.text))
        elif line.code is None and re.match(f"{lead}[{_BATONS_MARKS}]", line.raw):
            shown.append(f"> {line.raw}")
        else:
            shown.append(line.raw)
    return "\n".join(shown)


def _with_fences_closed(text: str) -> str:
    """Code that is left open would swallow the rest of the message."""
    longest = [max(re.findall(f"{mark}{{3,}}", text), default="") for mark in "`~"]
    closed = (f"{text}\n{fence}".rstrip() for fence in ("", *longest))
    return next((whole for whole in closed if outline(whole + "\n")[-1].code is None), text)


def quotation(run: Run, text: str, author: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in block(run, text, author).split("\n"))


def verbatim(text: str) -> str:
    """For a command that the user must see exactly. Slack shortens a longer fence, so none is needed."""
    return fenced(re.sub("`(?=``)", f"`{JOINER}", text.strip()))


def phrase(text: str) -> str:
    """Words to stand within one of Baton's lines. No markup that they open can reach the next line."""
    text = " ".join(
        re.sub(rf"\*\*|[{_BATONS_MARKS}]\s*(?=[^\s:：]{{1,30}}[:：])", "", printable(text)).split()
    )
    for mark in ("`", "~~", "||"):
        text = text.replace(mark, "") if text.count(mark) % 2 else text
    return text


def sentences(text: str, limit: int) -> str:
    """The leading sentences of a phrase that fit in `limit` bytes. Empty if the first does not."""
    if size(text) <= limit:
        return text
    ends = (end.end() for end in _SENTENCE_END.finditer(text[:limit]))
    return text[: max((end for end in ends if size(text[:end]) <= limit), default=0)]


def paragraphs(text: str) -> list[str]:
    """The blocks between blank lines. Code stays in one piece, and a heading with what follows it."""
    found: list[list[str]] = [[]]
    has_content = False
    for line in outline(text.strip()):
        if has_content and not line.text and line.code is None:
            found.append([])
            has_content = False
        elif line.text or found[-1]:
            found[-1].append(line.raw)
            has_content = has_content or (bool(line.text) and not line.level)
    return ["\n".join(lines) for lines in found if lines]


def fitting(parts: Iterable[str], limit: int) -> list[str]:
    """As many of the first parts as fit in `limit` bytes."""
    kept = []
    for part in parts:
        limit -= size(part) + 1
        if limit < 0:
            break
        kept.append(part)
    return kept


def size(text: str) -> int:
    """Bytes, since a Chinese character says about as much as three letters."""
    return len(text.encode("utf-8", "replace"))


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, words))
