"""Running a command that the user wrote, such as a project's tests: several lines, with comments."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator

from baton.base.text import one_line

MAX_LINES = 200

_STOP_IF_FAILED = '\nbaton_status=$?; [ "$baton_status" = 0 ] || exit "$baton_status"\n'
_QUOTED_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|(?<!\S)#.*""")


def argv(text: str) -> list[str]:
    """Runs each command of `text` in turn, in one shell, and fails with the first that fails.

    `set -e` would not do: it lets a failed `a && b` pass.
    """
    if sys.platform == "win32":
        # cmd.exe cannot read the quoting of an argv, so Python hands it the line as it is.
        lines = filter(None, map(str.strip, _without_comments(text).split("\n")))
        call = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1], shell=True))"
        return [sys.executable, "-c", call, " && ".join(lines)]
    return [_shell(), "-c", _STOP_IF_FAILED.join(_commands(text))]


def problem(text: str) -> str:
    """Why the shell cannot run `text`. Empty if it can."""
    if text.count("\n") >= MAX_LINES:
        return f"it has over {MAX_LINES} lines, which belong in a script"
    if re.search(r"（[^（）\n]*）[。.]? *$", _QUOTED_OR_COMMENT.sub("", text), re.M):
        return "it ends in a remark in brackets"
    # Commands that are copied from a web page or a terminal bring these along, and they look like nothing.
    if odd := re.search("[\0\x1b]", text) or re.search("[\xa0\u3000]", _QUOTED_OR_COMMENT.sub("", text)):
        return f"it has the invisible character U+{ord(odd[0]):04X}, so type it again"
    return "" if sys.platform == "win32" else _syntax_error(text)


def missing_program(text: str) -> str:
    """The program that `text` starts with, if that is a plain name and the shell cannot find it."""
    program = next(iter(_without_comments(text).split()), "")
    if os.name != "posix" or not re.fullmatch(r"[\w.+-]+", program):
        return ""
    found = subprocess.run([_shell(), "-c", 'command -v "$0"', program], capture_output=True)
    return program if found.returncode else ""


def _shell() -> str:
    """People try their commands in bash or zsh, and write `source` and `[[`, which sh may lack."""
    return shutil.which("bash") or "/bin/sh"


def _commands(text: str) -> Iterator[str]:
    """The shell itself says where each ends. Only a here-document or a backslash would swallow a `fi`."""
    *lines, last = text.split("\n")
    pending = ""
    for line in lines:
        pending += line + "\n"
        if not _syntax_error(pending) and _syntax_error(pending + "fi"):
            yield pending
            pending = ""
    yield pending + last


def _syntax_error(text: str) -> str:
    parsed = subprocess.run([_shell(), "-n"], input=text.encode(), capture_output=True)
    return one_line(parsed.stderr.decode(errors="replace"), 200) if parsed.returncode else ""


def _without_comments(text: str) -> str:
    return _QUOTED_OR_COMMENT.sub(lambda found: "" if found[0][0] == "#" else found[0], text)
