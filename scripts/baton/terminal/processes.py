"""What runs in the foreground of a pane."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from baton.base.process import table
from baton.terminal.tmux import Pane

_SHELL = re.compile(r"-?(?:(?:ba|da|a|z|k|mk|c|tc|fi|xon)?sh|nu|pwsh|elvish)")
_RUNTIMES = ("node", "nodejs", "bun")


class Process(NamedTuple):
    pid: int
    argv: list[str]
    threads: int = 0  # 0 where the system does not say

    @property
    def program(self) -> str:
        """The path of the program, or of the script when the program is Node."""
        words = [word for word in self.argv if not word.startswith("--")] or [""]
        return words[1] if len(words) > 1 and os.path.basename(words[0]) in _RUNTIMES else words[0]

    @property
    def is_shell(self) -> bool:
        """Whether it would run typed text as commands. A shell that runs a script would not."""
        if not _SHELL.fullmatch(os.path.basename(self.argv[0])):
            return False
        options = self.argv[1:]
        interactive = {"-i", "-s", "-o", "--rcfile", "--init-file"}.intersection(options)
        return "-c" not in options and (bool(interactive) or all(word[:1] in "-+" for word in options))

    @property
    def is_occupied(self) -> bool:
        """Whether it surely waits for no input: its one thread runs, sleeps or waits for a child."""
        return self.threads == 1 and table.is_occupied(self.pid)

    @property
    def variables(self) -> dict[str, str]:
        """Its environment. Empty where the system does not say."""
        return _environment(self.pid, *self.argv)

    def folder(self, variable: str, default: str) -> Path:
        """The folder that an environment variable of the process names, or else `default` in its home."""
        environment = self.variables or dict(os.environ)  # ours is the best guess
        return settings_folder(environment, variable, default)


@lru_cache(maxsize=256)
def _environment(pid: int, *argv: str) -> dict[str, str]:
    """Kept, since macOS takes a run of ps to tell it. `argv` tells a later program with the same pid."""
    return table.environments([pid])[pid]


def settings_folder(environment: Mapping[str, str], variable: str, default: str) -> Path:
    return Path(environment.get(variable) or Path(environment.get("HOME") or Path.home(), default))


def foreground(pane: Pane) -> list[Process]:
    """The processes that get what is typed in the pane, their leader first."""
    return [Process(entry.pid, entry.argv, entry.threads) for entry in table.foreground(pane.pid, pane.tty)]
