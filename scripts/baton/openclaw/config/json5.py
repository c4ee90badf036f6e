"""A JSON5 reader. Errors quote one character at most, because the text may hold secrets."""

from __future__ import annotations

import re
from typing import Any, NoReturn

from baton.base.errors import BatonError

MAX_DEPTH = 100
MAX_VALUES = 100_000

_SPACE = re.compile("[\t-\r \u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]*")
_LINE_COMMENT = re.compile("//[^\n\r\u2028\u2029]*")
_NUMBER = re.compile(
    r"[+-]?(?:0[xX][0-9a-fA-F]+|Infinity|NaN|(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)"
)
_WORD = re.compile("true|false|null")
_WORDS = {"true": True, "false": False, "null": None}
_PLAIN = {quote: re.compile(rf"[^{quote}\\\n\r]*") for quote in "'\""}
_ASCII_NAME = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|0(?![0-9])|[^ux0-9]))")
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0"}
_ESCAPED.update(dict.fromkeys(["\n", "\r", "\r\n", "\u2028", "\u2029"], ""))


class Json5Error(BatonError):
    """The text is not JSON5."""


def parse(text: str) -> Any:
    """The value that `text` holds. Past MAX_DEPTH or MAX_VALUES it raises a plain BatonError."""
    reader = _Reader(text)
    value = reader.value(0)
    if reader.peek():
        reader.fail()
    return value


def check_size(depth: int, values: int) -> None:
    if depth > MAX_DEPTH:
        raise BatonError(f"the config is nested more than {MAX_DEPTH} levels deep. Flatten it.")
    if values > MAX_VALUES:
        raise BatonError(f"the config holds more than {MAX_VALUES:,} values. Shorten it.")


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.values = 0

    def fail(self) -> NoReturn:
        char = self.text[self.at : self.at + 1]
        line = self.text.count("\n", 0, self.at) + 1
        column = self.at - self.text.rfind("\n", 0, self.at)
        found = repr(char) if char else "end of the text"
        hint = " (use ASCII punctuation)" if char and char in "，：；｛｝［］【】“”‘’" else ""
        raise Json5Error(f"unexpected {found} at line {line}, column {column}{hint}")

    def take(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.at)
        if not match:
            return ""
        self.at = match.end()
        return match.group()

    def peek(self) -> str:
        """Skip white space and comments, and return the next character ("" at the end)."""
        while True:
            self.take(_SPACE)
            if self.text.startswith("/*", self.at):
                end = self.text.find("*/", self.at + 2)
                if end < 0:
                    self.fail()
                self.at = end + 2
            elif not self.take(_LINE_COMMENT):
                return self.text[self.at : self.at + 1]

    def expect(self, char: str) -> None:
        if self.peek() != char:
            self.fail()
        self.at += 1

    def value(self, depth: int) -> Any:
        self.values += 1
        check_size(depth, self.values)
        char = self.peek()
        if char == "{":
            return dict(self.items("}", depth))
        if char == "[":
            return self.items("]", depth)
        if char in _PLAIN:
            return self.string(char)
        if word := self.take(_WORD):
            return _WORDS[word]
        return _number(self.take(_NUMBER) or self.fail())

    def items(self, close: str, depth: int) -> list[Any]:
        """An array's values, or an object's (key, value) pairs."""
        self.at += 1
        items = []
        while self.peek() != close:
            items.append((self.key(), self.value(depth + 1)) if close == "}" else self.value(depth + 1))
            if self.peek() != close:
                self.expect(",")
        self.at += 1
        return items

    def key(self) -> str:
        char = self.peek()
        key = self.string(char) if char in _PLAIN else self.name()
        self.expect(":")
        return key

    def name(self) -> str:
        name = self.take(_ASCII_NAME)
        while self.at < len(self.text):
            start, char = self.at, self.text[self.at]
            if self.text.startswith("\\u", start):
                char = self.escape()
            else:
                self.at += 1
            if not (char == "$" or (f"a{char}" if name else char).isidentifier()):
                self.at = start
                break
            name += char
        return name or self.fail()

    def string(self, quote: str) -> str:
        self.at += 1
        parts = [self.take(_PLAIN[quote])]
        while not self.text.startswith(quote, self.at):
            parts += [self.escape(), self.take(_PLAIN[quote])]
        self.at += 1
        # Two escapes may be the halves of one character.
        return "".join(parts).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")

    def escape(self) -> str:
        match = _ESCAPE.match(self.text, self.at) or self.fail()
        self.at = match.end()
        code, char = match[1] or match[2], match[3]
        return chr(int(code, 16)) if code else _ESCAPED.get(char, char)


def _number(text: str) -> float:
    if "x" in text.lower():
        return int(text, 16)
    # Long digit runs are floats in JavaScript too, and int() is slow on them or refuses them.
    return int(text) if len(text) < 20 and text.lstrip("+-").isdigit() else float(text)
