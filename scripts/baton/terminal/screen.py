"""Reading one captured screen of a CLI that has an input box."""

from __future__ import annotations

import re
from typing import NamedTuple

from baton.base.text import printable, width
from baton.replies import markers
from baton.terminal.profile import NEVER, Profile

IDLE, BUSY, NEEDS_INPUT, ERROR, EXITED, UNKNOWN = "idle", "busy", "needs_input", "error", "exited", "unknown"

_SGR = re.compile(r"\x1b\[([0-9;:]*)m")
_COLOUR = re.compile(r"\b[345]8;(?:5;\d+|2;\d+;\d+;\d+)")
_SHELL_PROMPT = re.compile(r"(?:\S.*)?[$#%]$|[$%] |➜ |Pane is dead")
_FOOTER_LINES = 16  # room for a completion menu, or a user's own status line


class Screen(NamedTuple):
    state: str
    detail: str = ""  # the question, the error or the last words
    draft: str | None = None  # the text in the input box; None when there is no box
    prompt: str = ""  # the start of the last message that was sent
    reply: str = ""  # the last message of the last turn
    ending: str = ""  # duration, error, interrupted or rejected, when a line says how that turn ended
    conversation: str = ""  # all that is above the box
    footer: str = ""  # all that is below it
    cursor_line: str = ""  # only for a program that reads lines


def plain(capture: str) -> list[str]:
    text = printable(capture).replace("\u00a0", " ")
    return [line.rstrip() for line in text.rstrip().split("\n")]


def last_words(lines: list[str], count: int = 6) -> str:
    words = [line.strip(" │╭╮╰╯─╌▔▄▀") for line in lines]
    return "\n".join([line for line in words if line][-count:])


def read_screen(capture: str, profile: Profile, columns: int = 200) -> Screen:
    """`capture` may hold colour codes, which tell a hint in the box from a draft.

    `columns` is needed only where the box has no edge to measure.
    """
    lines = plain(capture)
    box = _find_box(lines, profile) or _find_bare_box(lines, profile)
    if not box:
        return _without_box(lines, profile)
    top, bottom = box
    draft = _draft(capture, lines, top, bottom, profile)
    above, footer = _above(lines, top, profile), "\n".join(lines[bottom + 1 :])
    start = max((index for index, line in enumerate(above) if re.match(profile.echo, line)), default=-1)
    screen = _last_turn(above[start + 1 :], len(lines[bottom]) or columns, start <= 0, profile)
    prompt = re.sub(profile.echo, "", above[start]) if start >= 0 else ""
    screen = screen._replace(draft=draft, prompt=prompt, conversation="\n".join(above), footer=footer)
    if _is_working(lines[:top], profile) or re.search(profile.busy_footer, footer):
        return screen._replace(state=BUSY, detail="")
    # While a reply streams in, the footer is the only sign of work, and a draft or a narrow pane hides it.
    unfinished = profile.duration != NEVER and (screen.reply or screen.prompt) and not screen.ending
    if unfinished and not screen.prompt.startswith("/") and not re.search(profile.idle_footer, footer):
        return screen._replace(state=UNKNOWN)
    return screen


def _find_box(lines: list[str], profile: Profile) -> tuple[int, int] | None:
    """The rows of the input box's two edges, unless a dialog or a shell has come after it."""
    bottom = max((row for row, line in enumerate(lines) if re.match(profile.box_bottom, line)), default=0)
    top = max((row for row in range(bottom) if re.match(profile.box_top, lines[row])), default=-1)
    footer = lines[bottom + 1 :]
    if top < 0 or not re.match(profile.box_prompt, lines[top + 1]) or len(footer) > _FOOTER_LINES:
        return None
    if any(line[:1].strip() or re.search(profile.dialog, line) for line in footer):
        return None
    marked = any(re.match(profile.mode_line, line) for line in lines[max(0, top - 4) : top + 1])
    return (top, bottom) if marked else None


def _find_bare_box(lines: list[str], profile: Profile) -> tuple[int, int] | None:
    """The blank rows around a box that has no edges: the last prompt, with only a footer below it."""
    prompt = max((row for row, line in enumerate(lines) if re.match(profile.box_prompt, line)), default=0)
    bottom = max((row for row, line in enumerate(lines) if not line), default=0)
    if not profile.bare_box or not 0 < prompt < bottom or lines[prompt - 1]:
        return None
    is_dialog = any(re.search(profile.dialog, line) for line in [lines[prompt], *lines[bottom:]])
    return (
        None if is_dialog or any(line[:1].strip() for line in lines[prompt + 1 :]) else (prompt - 1, bottom)
    )


def _above(lines: list[str], top: int, profile: Profile) -> list[str]:
    """The conversation, without the hints and rules that the CLI draws between it and the box."""
    rows = [row for row in range(max(0, top - 4), top + 1) if re.match(profile.mode_line, lines[row])]
    return [line for line in lines[: rows[-1]] if not re.match(profile.chrome, line)]


def _without_box(lines: list[str], profile: Profile) -> Screen:
    if _SHELL_PROMPT.match(lines[-1]):
        return Screen(EXITED, last_words(lines))
    if any(re.search(profile.dialog, line) for line in lines[-12:]):
        start = max((row for row, line in enumerate(lines) if re.match("─{3}|▔{3}| ?╭", line)), default=0)
        return Screen(NEEDS_INPUT, last_words(lines[start:], 16))
    gone = any(re.search(profile.farewell, line) for line in lines)
    return Screen(EXITED if gone else UNKNOWN, last_words(lines))


def _draft(capture: str, lines: list[str], top: int, bottom: int, profile: Profile) -> str:
    rows = [re.sub(profile.box_prompt, "", lines[top + 1], count=1), *lines[top + 2 : bottom]]
    text = "\n".join(row.strip() for row in rows)
    if not text.strip() or re.fullmatch(profile.placeholder, text):
        return ""
    bright = plain(_without_dim("\n".join(capture.split("\n")[top + 1 : bottom])))
    typed = "".join(re.sub(profile.box_prompt, "", "\n".join(bright), count=1).split())
    # The cursor lights up the first letter of a hint.
    is_hint = not typed or (len(typed) == 1 and len(text) > 8 and "\x1b[7m" in capture)
    return "" if is_hint else text


def _without_dim(text: str) -> str:
    parts, dim = _SGR.split(text), False
    kept = [parts[0]]
    for codes, part in zip(parts[1::2], parts[2::2]):
        for code in _COLOUR.sub("39", codes).split(";"):
            dim = code == "2" or (dim and code not in ("", "0", "22"))
        kept.append("" if dim else part)
    return "".join(kept)


def _is_working(lines: list[str], profile: Profile) -> bool:
    """Whether a spinner stands after the last line that ended a turn."""
    for line in reversed(lines[-30:]):
        if any(re.match(end, line) for end in (profile.duration, profile.error, profile.interrupted)):
            return False
        if re.match(profile.spinner, line):
            return True
        if re.match(profile.echo, line) or line.startswith("▀"):
            return False
    return False


def _last_turn(lines: list[str], columns: int, cut_off: bool, profile: Profile) -> Screen:
    """`lines` follow the start of the last message sent. With `cut_off`, its reply may start off screen."""
    endings = {name: getattr(profile, name) for name in ("rejected", "interrupted", "error", "duration")}
    ending, detail, message, is_reply = "", [""], [""], False
    into, headless = message, cut_off
    for line in lines:
        found = next((name for name, pattern in endings.items() if re.match(pattern, line)), "")
        if found == "duration" and ending == "error":  # newer releases time a turn that failed, too
            into = []
        elif found:
            ending, detail = found, [line]
            into = detail
        elif re.match(profile.bullet, line):
            message = into = ["  " + line[2:]]
            is_reply, ending = True, ending if detail[0].startswith("▸") else ""
        elif into is detail and ending == "error" and detail[-1]:  # an error may wrap to the margin
            detail.append(line)
        elif line[:1].strip():  # a tool's frame, a notice or the end of an echo: what came before is not last
            into, headless = [], False
            is_reply = is_reply and (bool(ending) or line.startswith("ℹ"))
        else:
            into.append(line)
    # Lines with no start in sight may be the end of a long prompt, unless a turn is seen to end after them.
    is_reply = is_reply or (headless and (ending == "duration" or profile.duration == NEVER))
    reply = _unwrap(message, columns) if is_reply and ending in ("", "duration") else ""
    said = " ".join(" ".join(detail).split()[1:]) if ending in ("error", "rejected") else ""
    return Screen(ERROR if ending == "error" else IDLE, said, reply=reply, ending=ending)


def _unwrap(lines: list[str], columns: int) -> str:
    """Undo the CLI's own line wrapping, which would cut a handoff's arguments short."""
    joined: list[str] = []
    for before, line in zip(["", *lines], lines):
        word = line.split()[0] if line.strip() else ""
        wrapped = before and word and width(before) + 1 + width(word) > columns - 1
        if (
            not wrapped
            or "🎯" in word
            or (markers.ending(line.strip()) and "🎯" in joined[-1] and word[0] == "[")
        ):
            joined.append(line[2:])
        else:
            inside_word = width(before[-1]) == width(word[0]) == 2 or (
                " " not in before.strip() and width(before) >= columns - 1
            )
            joined[-1] += ("" if inside_word else " ") + line.strip()
    return "\n".join(joined).strip("\n")
