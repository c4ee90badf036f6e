"""Reading JSON as models and people write it: in a code fence, with comments, with a last comma."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from baton.base.errors import BatonError
from baton.base.files import MIB, read_bytes

MAX_PLAN = 4 * MIB
MAX_BRACKETS = 100_000  # bounds the parser's memory; 10,000 tasks need 20,000
MAX_DEPTH = 16

_FENCE = re.compile(r"^[ \t]*(?:```|~~~).*", re.M)
_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"?'
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|(?://|#)[^\n]*|/\*.*?(?:\*/|\Z)", re.S)
_STRING_OR_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])", re.S)
BACKSLASH_FIX = (
    r'Write each backslash twice, as in "D:\\temp\\new", or use forward slashes, as in "D:/temp/new".'
)


def read_json(source: str | Path, what: str, limit: int = MAX_PLAN) -> Any:
    """A JSON file, or stdin for "-"."""
    data, name = read_bytes(source, what, limit), f"the {what} {source}"
    if data.count(b"[") + data.count(b"{") > MAX_BRACKETS:
        raise BatonError(f"{name} is over the limit of {MAX_BRACKETS:,} brackets. Split it.")
    try:
        value = _parse(data.decode(json.detect_encoding(data)), name)
        json.dumps(value, ensure_ascii=False).encode()  # half a surrogate pair could not be stored
        _check_depth(value)
    except RecursionError:
        raise BatonError(f"{name} nests deeper than the limit of {MAX_DEPTH} levels. Flatten it.") from None
    except UnicodeError:
        raise BatonError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except ValueError as error:
        raise BatonError(f"{name} is not valid JSON: {error}. {_fix(error)}") from None
    return value


def _parse(text: str, name: str) -> Any:
    text = _STRING_OR_COMMENT.sub(_blank, _unfenced(text, name))
    if not text.strip():
        raise BatonError(f"{name} is empty. Write its JSON there first.")
    text = _STRING_OR_LAST_COMMA.sub(_blank, text)
    return json.loads(text, object_pairs_hook=_without_repeats, strict=False)


def _unfenced(text: str, name: str) -> str:
    """What is inside a code fence, still at its line numbers."""
    fences = list(_FENCE.finditer(text))
    if not fences or re.search(r"^[ \t]*\{", text[: fences[0].start()], re.M):
        return text  # a fence after the JSON has begun is part of a prompt
    inside = text[fences[0].end() : fences[-1].start() if fences[1:] else None]
    if fences[2:] and _FENCE.search(_STRING_OR_COMMENT.sub("", inside)):
        raise BatonError(f"{name} has more than one code fence. Keep only the JSON.")
    return "\n" * text.count("\n", 0, fences[0].end()) + inside


def _blank(found: re.Match[str]) -> str:
    """Strings stay. The rest becomes spaces, so that an error's line and column are those of the file."""
    return found[0] if found[0].startswith('"') else re.sub(r"[^\n]", " ", found[0])


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"the key {key[:80]!r} appears twice in one object")
        fields[key] = value
    return fields


def _fix(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        before, found = error.doc[: error.pos], error.doc[error.pos : error.pos + 1]
        if "escape" in error.msg or re.search(r'\b[A-Za-z]:\\[^"\n]*\\"', before[-300:]):
            return f"A backslash starts an escape in JSON. {BACKSLASH_FIX}"
        if found and found in "'“”‘’，：｛｝【】":
            return f'It has {found} there. JSON takes only the plain " , : and brackets.'
        if error.msg == "Extra data" or not before.strip():
            return "Remove the text around the JSON."
    return "Correct it there."


def _check_depth(value: Any, depth: int = 0) -> None:
    if depth >= MAX_DEPTH:
        raise RecursionError
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _check_depth(item, depth + 1)
