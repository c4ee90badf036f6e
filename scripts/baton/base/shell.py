"""The shell that Baton is run from, and command lines for it."""

from __future__ import annotations

import os
import shlex
import sys

from baton.base.files import SCRIPTS

_DOUBLED = {ord(quote): quote * 2 for quote in "'‘’‚‛"}  # PowerShell ends a string at any of these


def in_exec() -> bool:
    """Whether an OpenClaw agent is running this command."""
    return os.environ.get("OPENCLAW_SHELL") == "exec"


def command(script: str, *arguments: object) -> str:
    """A command line for one of Baton's scripts that works from any folder."""
    return line([sys.executable, str(SCRIPTS / f"{script}.py"), *map(str, arguments)])


def line(words: list[str]) -> str:
    if sys.platform == "win32":  # OpenClaw runs commands in PowerShell there
        return "& " + " ".join("'" + word.translate(_DOUBLED) + "'" for word in words)
    return shlex.join(words)
