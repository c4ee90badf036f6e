"""Lines that a person types, read without holding up the run."""

from __future__ import annotations

import os
import sys
from typing import TextIO


class Keyboard:
    def __init__(self, terminal: TextIO) -> None:
        self._terminal = terminal

    def forget_typing(self) -> None:
        """What was typed before a question was shown is no answer to it."""
        if sys.platform == "win32":
            import msvcrt

            while msvcrt.kbhit():
                msvcrt.getwch()
        else:
            import termios

            termios.tcflush(self._terminal, termios.TCIFLUSH)

    def has_line(self) -> bool:
        """On Windows this is true from the first key, and the run then waits for the line's end."""
        if sys.platform == "win32":
            import msvcrt

            return msvcrt.kbhit()
        import select

        return bool(select.select([self._terminal], [], [], 0)[0])

    def line(self) -> str:
        return self._terminal.readline().strip()


def find_keyboard() -> Keyboard | None:
    """None without a terminal, and in a shell's background, where reading would stop the process."""
    if not sys.stderr.isatty():
        return None
    if sys.platform == "win32":
        return Keyboard(sys.stdin) if sys.stdin.isatty() else None
    try:
        if os.tcgetpgrp(sys.stderr.fileno()) != os.getpgrp():
            return None
        # Not stdin, which may be a pipe that brought the plan or the input.
        return Keyboard(open(os.ttyname(sys.stderr.fileno()), encoding="utf-8", errors="replace"))  # noqa: SIM115
    except OSError:  # it is a terminal, but not this process's own
        return None
