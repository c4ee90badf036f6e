"""Messages between roles: a header, the text between two rules, and the files it refers to."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from baton.base.markdown import is_rule
from baton.playbooks.room.parse.lines import bare, is_break, is_placeholder, labelled

MAX_WORDS = 200
TYPES = ("FINDING", "QUESTION", "DECISION", "BLOCKER", "UPDATE", "CHALLENGE")
PRIORITIES = ("LOW", "MED", "HIGH", "CRIT")

_KEYS = {
    "from": "from|发件人|来自",
    "to": "to|收件人|发给",
    "type": "type|类型",
    "pri": "priority|pri|优先级",
}
_KEY = re.compile(rf"(?<![a-z])({'|'.join(_KEYS.values())}) ?[:：]", re.I)
_FILES = "files?|文件"
_CHINESE = dict(
    zip(("发现", "问题", "决策", "阻碍", "更新", "挑战", "低", "中", "高", "紧急"), TYPES + PRIORITIES)
)


class RoomMessage(NamedTuple):
    lines: range  # from 0
    sender: str  # the header's values are as written
    to: str
    type: str
    priority: str
    body: str
    files: str

    def text(self) -> str:
        # A line of the body must not end the message, or start another in someone else's name.
        body = "\n".join(f"> {line}" if _is_structure(line) else line for line in self.body.split("\n"))
        header = f"FROM: {self.sender}\nTO: {self.to}\nTYPE: {self.type}\nPRI: {self.priority}"
        return f"{header}\n---\n{body}\n---\nFILES: [{self.files}]\n"


def _is_structure(line: str) -> bool:
    return is_rule(line) or bool(_KEY.match(bare(line))) or labelled(bare(line), _FILES) is not None


def one_of(value: str, allowed: tuple[str, ...]) -> str:
    """The type or priority that `value` spells, such as MED for "medium". Empty if it spells none."""
    value = _CHINESE.get(value, value.upper())
    return next((name for name in allowed if value.startswith(name)), "")


def messages(text: str) -> Iterator[RoomMessage]:
    lines, index = text.split("\n"), 0
    while index < len(lines):
        header, end, inline = _header(lines, index)
        # "From: x, To: y" alone also describes a state change or a date range.
        ruled = bool(inline) or any(map(is_rule, lines[end : end + 2]))
        if "to" in header and (ruled or "type" in header or "pri" in header):
            if inline:
                body, files, _ = _body(re.split(r"(?:^| )(---)(?: |$)", inline), 0)
            else:
                body, files, end = _body(lines, end)
            if not is_placeholder(body) and not header["to"].startswith(("<", "{")):
                sender, kind, priority = (header.get(key, "") for key in ("from", "type", "pri"))
                yield RoomMessage(range(index, end), sender, header["to"], kind, priority, body, files)
        index = max(end, index + 1)


def _header(lines: list[str], start: int) -> tuple[dict[str, str], int, str]:
    """The header's values, the line after it, and the rest of a message that is all on one line."""
    header: dict[str, str] = {}
    for index in range(start, min(start + 8, len(lines))):
        line, rule, rest = bare(lines[index]).partition(" --- ")
        if header and not lines[index].strip():
            continue
        pieces = _KEY.split(line)
        values = {_key(name): value.strip(" |,;，；→") for name, value in zip(pieces[1::2], pieces[2::2])}
        if pieces[0] or not values or values.keys() & header.keys():
            return header, index, ""
        header.update(values)
        if rule:
            return header, index + 1, f"--- {rest}"
    return header, min(start + 8, len(lines)), ""


def _key(name: str) -> str:
    return next(key for key, names in _KEYS.items() if re.fullmatch(names, name, re.I))


def _body(lines: list[str], start: int) -> tuple[str, str, int]:
    """The text, the files, and the line after the message."""
    while start < len(lines) and (not lines[start].strip() or is_rule(lines[start])):
        start += 1
    end = start
    while end < len(lines) and not _ends_body(lines[end]):
        end += 1
    closed = end < len(lines) and (is_rule(lines[end]) or labelled(bare(lines[end]), _FILES) is not None)
    if not closed:  # with no closing rule, a heading or a fence is where the document goes on
        end = next((at for at in range(start + 1, end) if is_break(lines[at])), end)
    body = "\n".join(lines[start:end]).strip()
    for index in range(end, min(end + 3, len(lines))):
        files = labelled(bare(lines[index]), _FILES)
        if files is not None:
            return body, files.strip("[] "), index + 1
        if lines[index].strip() and not is_rule(lines[index]):
            break
    return body, "", end


def _ends_body(line: str) -> bool:
    """Any line that addresses a message ends the one before, so no line is searched twice."""
    pieces = _KEY.split(bare(line))
    is_address = not pieces[0] and any(_key(name) in ("from", "to") for name in pieces[1::2])
    return is_address or is_rule(line) or labelled(bare(line), _FILES) is not None
