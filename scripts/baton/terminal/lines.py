"""Reading the pane of a program that has no input box and only reads lines."""

from __future__ import annotations

import os
import re
import struct
import sys
from contextlib import suppress
from typing import NamedTuple

from baton.replies import markers
from baton.terminal.note import Note, gist
from baton.terminal.screen import BUSY, IDLE, NEEDS_INPUT, UNKNOWN, Screen, last_words

SETTLED = 0.2  # seconds without output after which a marker is taken to be the last word
PATIENT = 15.0  # seconds without output after which a program that gives no sign is taken to wait for input
_QUESTION = re.compile(
    r"(?i)(?:\by(?:es)?/no?\b|\[y\]es|是/否|[\[(]\d ?[-/] ?\d[\d/]*[\])]).{0,24}$"
    r"|(?:password|passphrase|密码).{0,60}[:：]$|(?:press|hit) (?:enter|return"
    r"|any key) to c|按(?:回车|任意键)继续"
    r"|(?:\b(?:trust|continue|proceed|overwrite|allow|accept|are you sure)\b|是否|确[认定]).{0,80}[?？]$"
)
_MENU = re.compile(r"(?i)\W{0,4}[❯›●] +\d[.)] |.*(?:enter to (?:confirm|select)|use arrow keys)")
_PROMPT = re.compile(r"[\w@.-]{0,24} ?[>❯›»]+(?: |$)")
_PROMPT_ENDS = tuple(">❯›»$#:：?？)]│")


class Tty(NamedTuple):
    unread: int = 0  # bytes that were typed and that the program has not read
    reading: bool = False  # the program is blocked on a read; only Linux tells
    line_limit: int = 0  # the longest line that the terminal passes on, in bytes; 0 if the program reads keys
    occupied: bool = False  # it computes or sleeps, and so cannot be waiting for input; only Linux tells


def read_tty(path: str) -> Tty:
    if sys.platform == "win32":
        return Tty()
    import fcntl
    import termios

    try:
        descriptor = os.open(path, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
    except OSError:
        return Tty()
    try:
        if sys.platform == "linux":  # it holds back the end of a long echo until the next write
            with suppress(BlockingIOError):
                os.write(descriptor, b"")
        unread = struct.unpack("i", fcntl.ioctl(descriptor, termios.FIONREAD, b"\0" * 4))[0]
        by_line = termios.tcgetattr(descriptor)[3] & termios.ICANON
        limit = (4095 if sys.platform == "linux" else 1023) if by_line else 0
        try:
            os.read(descriptor, 0)  # takes nothing, and fails only while another reader waits
        except BlockingIOError:
            return Tty(unread, sys.platform == "linux", limit)
        return Tty(unread, False, limit)
    except (OSError, termios.error):
        return Tty()
    finally:
        os.close(descriptor)


def read_lines(lines: list[str], cursor_line: str, note: Note, tty: Tty, quiet: float) -> Screen:
    """`lines` start where the last send did, and the pane has shown nothing new for `quiet` seconds."""
    reply = _after_echo(lines, note)
    if _asks(reply, cursor_line):
        return Screen(NEEDS_INPUT, last_words(lines, 6))
    draft = cursor_line if cursor_line[-1:].isalnum() else ""
    # The prompt may have come after the cursor's line was read.
    is_prompted = (cursor_line and not draft) or (reply and not cursor_line and _PROMPT.fullmatch(reply[-1]))
    if is_prompted and reply and not markers.ending(reply[-1]):
        reply.pop()  # the next prompt
    text = "\n".join(re.sub(r"^(?:[\w-]{0,24}> )+", "", line) for line in reply).strip("\n")
    marker, at_prompt = markers.ending(text), bool(_PROMPT.fullmatch(cursor_line))
    answered = (marker and (marker.own_line or at_prompt)) or markers.handoff(text)
    if (
        tty.unread
        or not (tty.reading or quiet >= SETTLED)
        or tty.occupied
        and not tty.reading
        and not (answered and quiet > PATIENT)
    ):
        state = BUSY
    else:
        state = IDLE if tty.reading or answered or (at_prompt and not note.key) else UNKNOWN
    return Screen(
        state, last_words(lines, 3) if state == UNKNOWN else "", draft, reply=text, cursor_line=cursor_line
    )


def is_listening(screen: Screen, quiet: float) -> bool:
    """Whether text would be read now. Typed any sooner, it might answer a dialog that is still to come."""
    return screen.state == IDLE or screen.cursor_line.endswith(_PROMPT_ENDS) or quiet > PATIENT


def _asks(output: list[str], cursor_line: str) -> bool:
    """Whether the program's own last lines are a dialog. A bare prompt after them says that they are not."""
    last = [line for line in output[-8:] if line.strip()]
    if not last or _PROMPT.fullmatch(cursor_line) or markers.ending(last[-1]):
        return False
    return bool(_QUESTION.search((cursor_line or last[-1])[-200:])) or any(map(_MENU.match, last))


def _after_echo(lines: list[str], note: Note) -> list[str]:
    """What follows the last copy of the text sent, or else the last line that a person typed at a prompt."""
    start, seen = 0, ""
    for row, line in enumerate(lines):
        seen = (seen + gist(line))[-len(note.tail) :] if note.tail else ""
        typed = not note.key and _PROMPT.match(line) and not (_PROMPT.fullmatch(line) or _MENU.match(line))
        if typed or (gist(line) and note.tail and seen == note.tail):
            start = row + 1
    return lines[start:]
