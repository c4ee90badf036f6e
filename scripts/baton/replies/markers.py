"""Reading a worker's verdict, and its handoff.

Models spell markers loosely, so the spelling is forgiven. The place is not: only what is plainly a verdict
counts. A doubt costs one short question, while a false done starts the next task on nothing.

| A marker that stands                                       | Is                                 |
|------------------------------------------------------------|------------------------------------|
| on a line of its own                                       | a verdict                          |
| last in its line, after a sentence's end or a status label | a verdict                          |
| first in its line, with a reason after it (not `[DONE]`)   | a verdict                          |
| last in a log line, as in `migrated 3 rows [DONE]`         | a verdict only on the last line    |
| in code, a quotation, a checklist or a sentence            | a mention                          |
| in a list item (`[DONE]` only)                             | a mention                          |
"""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from baton.base.markdown import prose
from baton.base.patterns import pattern
from baton.base.text import printable
from baton.replies import grammar

DONE, FAILED, BLOCKED, WORKING = "DONE", "FAILED", "BLOCKED", "WORKING"

_MARKER = pattern(
    r"\\?[\[【［〔] ?[*_]{0,2}(?P<kind>done|failed|blocked|working)[*_]{0,2}"
    r"(?: ?[:：,，—–-](?P<reason>[^\[\]【】［］\n]{1,2000}?))? ?\\?[\]】］〕]",
    re.I,
)
_SPACE = " \t\u3000\u00a0\u200b\ufeff"
_EMPHASIS = _SPACE + "*_`\ufe0f✅✔☑✓🎉🚀✨👍🏁🟢❌✗✘⛔🚫🛑🔴⚠❓⏸⏳🚧"
_STOP_TOKEN = r"<[|｜][\w▁]{1,30}[|｜]>|</s>|<eos>|<end_of_turn>|</final>|\b(?:REPLY_SKIP|NO_REPLY)\b"
_AFTER_MARKER = pattern(rf"(?:[{_EMPHASIS}.。!！\U0001f300-\U0001faff]|{_STOP_TOKEN})*")
_RULE = pattern(r"[-=*_─━═—\s]*")
_THINKING = pattern(r"\s*<(think|thinking|thought)>(?:.*?</\1>|.*)", re.S)
_FENCE = pattern(r" {0,3}(`{3,}|~{3,})(.*)")
_BULLET = pattern(r"\s*(?:[-*+•] |\d+(?:[.)] |、))")
_OPEN_ITEM = pattern(r"\[(?: |todo|wip|pending|in.progress|待办|进行中)\]", re.I)
_TEST_NAME = pattern(r" +\w[^\s_:/]*(?:_|::|/)\w")
_HANDOFF = pattern(
    r"(?:#{1,6} )?(?P<open>[*_]{0,2})🎯\ufe0f?[ \t]*(?P<inner>[*_]{0,2})HANDOFF[ \t]+TO[ \t]+"
    r"[*_`]{0,2}(?P<to>[^\W_][\w-]{0,63}?)[*_`]{0,2}[ \t]*[:：](?P<command>.*)",
    re.I,
)


class Marker(NamedTuple):
    kind: str  # DONE, FAILED or BLOCKED; from `answer`, also WORKING
    body: str  # the result, reason or question: the text without the marker and its decoration
    own_line: bool = True  # false for the tag of a log line, which may be about one step only


class Handoff(NamedTuple):
    to: str
    command: str  # with its star and all its arguments


class _Found(NamedTuple):
    """A marker that is more than a mention."""

    kind: str
    place: Literal["alone", "closing", "opening", "tag"]  # the first four rows of the table above
    line: int
    rest: str  # what else its line says


def ending(text: str) -> Marker | None:
    """The verdict of a worker that has stopped, or None if there is no clear one."""
    marker = _verdict(*_read(text))
    return marker if marker and marker.kind != WORKING else None


def answer(text: str) -> Marker | None:
    """The reply to the short question: one kind of marker on a line of its own decides, whatever follows."""
    lines, found = _read(text)
    alone = [marker for marker in found if marker.place == "alone"]
    if not alone:
        return _verdict(lines, found)
    earlier = [marker for marker in found if marker.line < alone[0].line and marker.place != "tag"]
    return _marker(lines, alone[-1]) if len({marker.kind for marker in alone + earlier}) == 1 else None


def goes_on(text: str) -> bool:
    """Whether the text plainly says that its job continues in the background."""
    lines, found = _read(text)
    if marker := _verdict(lines, found):
        return marker.kind == WORKING
    return grammar.promises_more("\n".join(line for _, line in prose("\n".join(lines)))[-600:])


def mentions(text: str) -> set[str]:
    """The kinds of marker that appear anywhere in the text, as verdicts or not."""
    return {match["kind"].upper() for match in _MARKER.finditer(printable(text))}


def spoken(text: str) -> str:
    """A reply with plain line ends, and without terminal codes or the thinking that some models put first."""
    text = printable(text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
    thinking = _THINKING.match(text)
    return text[thinking.end() :] if thinking else text


def without_ending(line: str) -> str:
    """The line without a marker at its end."""
    last = [*_MARKER.finditer(line)][-1:]
    ends_line = last and _AFTER_MARKER.fullmatch(line[last[0].end() :])
    return line[: last[0].start()].rstrip(_SPACE + "*_") if ends_line else line


def _read(text: str) -> tuple[list[str], list[_Found]]:
    """The lines of a reply, without the thinking before it and the decoration after it, and their markers."""
    lines = spoken(text).split("\n")
    while lines and _is_decoration(lines[-1]):
        lines.pop()
    found, above = [], ""
    for index, line in prose("\n".join(lines)):
        if marker := _find(line, index, above):
            found.append(marker)
        above = line if line.strip() else above
    return lines, found


def _is_decoration(line: str) -> bool:
    if _FENCE.match(line):
        return False
    return bool(_RULE.fullmatch(line) or _AFTER_MARKER.fullmatch(line)) or line.lstrip().startswith("MEDIA:")


def _find(line: str, index: int, above: str) -> _Found | None:
    matches = list(_MARKER.finditer(line))
    if not matches or line.startswith(("    ", "\t")) or line.lstrip().startswith(">"):
        return None
    first, last = matches[0], matches[-1]
    opens = _is_blank_or_label(line[: first.start()])
    if opens and grammar.introduces(above):
        return None
    kind, after = first["kind"].upper(), line[first.end() :]
    if opens and not _AFTER_MARKER.fullmatch(after):
        reason = after.lstrip(_EMPHASIS + ":：,，.。—–-")
        if kind != DONE and not grammar.continues_sentence(after.lstrip(_EMPHASIS)):
            place: Literal["opening", "tag"] = "tag" if _TEST_NAME.match(after) else "opening"
            return _Found(kind, place, index, f"{first['reason'] or ''} {reason}".strip())
    kind, reason = last["kind"].upper(), (last["reason"] or "").strip()
    before, after = line[: last.start()], line[last.end() :]
    if not _AFTER_MARKER.fullmatch(after) or (reason and kind == DONE):
        return None
    if kind == DONE and _BULLET.match(line):  # it may tick off that item alone
        return None
    if _is_blank_or_label(before):
        return _Found(kind, "closing" if before.strip(_EMPHASIS + "#") else "alone", index, reason)
    words = before.rstrip(_EMPHASIS)
    rest = f"{before.rstrip(_SPACE) if before[-1] in _SPACE else words} {reason}".strip()
    in_checklist = _BULLET.match(line) and (_MARKER.search(above) or _OPEN_ITEM.search(above))
    if in_checklist or (before.count("`") % 2 and "`" not in before[len(words) :]):
        return None
    if grammar.ends_sentence(words):
        return _Found(kind, "closing", index, rest)
    is_tag = not (_BULLET.match(line) or _OPEN_ITEM.search(above) or before.endswith("`") or matches[1:])
    if is_tag and grammar.is_log_line(words, full_stop="." in after):
        return _Found(kind, "tag", index, rest)
    return None


def _is_blank_or_label(before: str) -> bool:
    words = before.strip(_EMPHASIS + "#")
    return not words or grammar.is_status_label(words)


def _verdict(lines: list[str], found: list[_Found]) -> Marker | None:
    if not found:
        return None
    last = found[-1]
    if last.line < len(lines) - 1 and (last.kind == DONE or last.place == "tag"):
        return None  # the words after it may take it back
    rivals = [marker for marker in found if marker.place != "tag" or last.place == "tag"]
    if last.kind != DONE:  # steps that were ticked off do not speak against a failure
        rivals = [marker for marker in rivals if marker.place != "tag" or marker.kind != DONE]
    return _marker(lines, last) if all(marker.kind == last.kind for marker in rivals) else None


def _marker(lines: list[str], found: _Found) -> Marker:
    above, below = lines[: found.line], "\n".join(lines[found.line + 1 :]).strip("\n")
    while above and not found.rest and _RULE.fullmatch(above[-1]):
        above.pop()
    body = "\n".join([*above, *filter(None, (found.rest, below))]).strip()
    return Marker(found.kind, body, found.place != "tag")


def handoff(text: str) -> Handoff | None:
    """The last `🎯 HANDOFF TO role: *command args` that stands on a line of its own."""
    if "🎯" not in text:
        return None
    found = [parsed for _, line in prose(text) if (parsed := handoff_line(line)) and parsed.command]
    return found[-1] if found else None


def handoff_line(line: str) -> Handoff | None:
    """One line as a handoff. Its command is empty when the line is only a heading."""
    found = None if line.startswith(("    ", "\t")) else _HANDOFF.fullmatch(line.strip())
    if not found:
        return None
    command = found["command"]
    marker = ending(command)
    command = (marker.body if marker else command).rstrip()
    emphasis = found["open"] or found["inner"]
    if emphasis and command.startswith(emphasis + " "):
        command = command[len(emphasis) :]
    elif emphasis:
        command = command.removesuffix(emphasis)
    command = command.strip()
    if command.startswith("`") and command.endswith("`") and command.count("`") == 2:
        command = command[1:-1]
    return Handoff(found["to"].lower(), command.removeprefix("\\"))
