"""Finding a program, and passing it arguments that arrive as they were written."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from baton.base.errors import BatonError

_WINDOWS_SUFFIXES = (".com", ".exe", ".bat", ".cmd")


def find(name: str, folder: Path | str = ".", path: str | None = None) -> str | None:
    """The program's absolute path. A name with a slash is relative to `folder`; `path` replaces PATH."""
    name = os.path.expanduser(name)
    if os.path.dirname(name):
        name = os.path.abspath(os.path.join(folder, name))
    if sys.platform != "win32":
        return shutil.which(name, path=path)
    # npm puts a shell script `x` beside `x.cmd`, and shutil.which may pick that.
    suffixes = [""] if name.lower().endswith(_WINDOWS_SUFFIXES) else _WINDOWS_SUFFIXES
    folders = filter(None, (path or os.environ.get("PATH", "")).replace('"', "").split(os.pathsep))
    found = (os.path.join(place, name + suffix) for place in folders for suffix in suffixes)
    return next(map(os.path.abspath, filter(os.path.isfile, found)), None)


def launchable(argv: Sequence[str]) -> Sequence[str] | str:
    """What to give `subprocess` for an argv whose program `find` has found."""
    if sys.platform == "win32" and argv[0].lower().endswith((".bat", ".cmd")):
        shell = os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe")
        return f'"{shell}" /d /v:off /s /c "{batch_line(argv)}"'
    return argv


def batch_line(argv: Sequence[str]) -> str:
    """cmd.exe reads a batch file's arguments. Even in quotes, it expands % and ends at a line break."""
    for word in argv:
        if re.search("[%\r\n]", word):
            raise BatonError(
                f"{argv[0]} is a batch file, and cmd.exe would read the % or the line break in {word[:80]!r}"
                " as syntax. Leave that out, or name the .exe that the batch file starts."
            )
    return " ".join(map(_quoted, argv))


def _quoted(word: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_.:/\\@+-]+", word):
        return word
    # A doubled quote keeps cmd.exe inside the quotes. Backslashes are special only before a quote.
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'
