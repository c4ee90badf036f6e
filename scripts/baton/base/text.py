"""Shortening text, and keeping it from acting as markup or as terminal codes."""

from __future__ import annotations

import re
import unicodedata

_CONTROL = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)|\([0B])"  # colours, titles, character sets
    r"|[\0-\x08\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)
GAP = " […] "  # stands where `clip` has taken text out


def printable(text: str) -> str:
    return _CONTROL.sub("", text)


def escaped(text: str) -> str:
    """Text in which nothing can hide: each character that does not print is written as its escape."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def clip(text: str, limit: int) -> str:
    """At most `limit` bytes of UTF-8. The middle goes, because a conclusion tends to come last."""
    data = text.encode("utf-8", "replace")
    if len(data) <= limit:
        return text
    half = max(1, (limit - len(GAP.encode())) // 2)
    return data[:half].decode("utf-8", "ignore") + GAP + data[-half:].decode("utf-8", "ignore")


def one_line(text: str, limit: int = 300) -> str:
    return clip(" ".join(printable(clip(text, limit * 4)).split()), limit)


def inline(text: str, limit: int = 300) -> str:
    """Text for one line of Markdown."""
    return re.sub(r"[\\`*\[\]<>|&~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", one_line(text, limit))


def code(text: str) -> str:
    """A Markdown code span."""
    text = one_line(text, 4096)
    return f"{_ticks(text, 1)} {text} {_ticks(text, 1)}" if "`" in text else f"`{text}`"


def fenced(text: str) -> str:
    """A Markdown block that nothing in `text` can close."""
    text = printable(text)
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"


def fenced_briefly(text: str) -> str:
    """`fenced` for a message with a size limit: long runs of backticks are cut, so the fence is short."""
    return fenced(re.sub("`{4,}", "```", printable(text)))


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def width(text: str) -> int:
    """Terminal columns: two for a Chinese character, none for a combining mark."""
    visible = (char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in visible)


def fit(text: str, columns: int) -> str:
    """One line of exactly this many terminal columns."""
    text = one_line(text, columns * 16)
    if width(text) > columns:
        text = text[:columns]
        while text and width(text) > columns - 2:
            text = text[:-1]
        text += ".."[:columns]
    return text + " " * (columns - width(text))


def duration(seconds: float) -> str:
    minutes, rest = divmod(max(0, int(seconds)), 60)
    if not minutes:
        return f"{max(0, seconds):.1f}s" if seconds < 10 else f"{rest}s"
    return f"{minutes}m{rest:02d}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02d}m"


def language(text: str) -> str:
    return "zh" if any("\u4e00" <= char <= "\u9fff" for char in text) else "en"
