"""Keeping a Mac awake while agents work. Left alone, it falls asleep within minutes and a night is lost."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Callable

if TYPE_CHECKING:
    from subprocess import Popen


class Awake:
    """Holds off idle sleep only. The display still sleeps, and so does a laptop whose lid is closed."""

    def __init__(self, is_needed: Callable[[], bool]) -> None:
        self._is_needed = is_needed
        self._holder: Popen[bytes] | None = None

    def update(self) -> None:
        if sys.platform == "darwin":
            if not self._is_needed():
                self.release()
            elif not self._holder:
                self._hold()

    def _hold(self) -> None:
        from subprocess import DEVNULL, Popen

        argv = ["/usr/bin/caffeinate", "-i", "-w", str(os.getpid())]  # it ends too if this process is killed
        with suppress(OSError):
            self._holder = Popen(argv, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)

    def release(self) -> None:
        if self._holder:
            self._holder.terminate()
            self._holder.wait()
            self._holder = None
