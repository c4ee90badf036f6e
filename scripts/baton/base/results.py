"""Reading files that workers and their programs wrote, which may be missing, huge, links or not text.

Nothing here raises for that, since a run must go on. What the user typed is read by files.py, which does.
"""

from __future__ import annotations

import os
import stat
from pathlib import Path
from typing import NamedTuple

MAX_RESULT = 8 * 1024 * 1024
MAX_OUTPUT = 2 * MAX_RESULT  # kept of a program's stdout, and of its stderr


class Result(NamedTuple):
    text: str = ""
    problem: str = ""  # why the file was not read, or not all of it


def read_result(path: Path) -> Result:
    """A worker's file. A missing one is empty; a link, a device or an oversized one is a problem."""
    try:
        info = os.lstat(path)
        if not stat.S_ISREG(info.st_mode) or os.path.islink(path.parent):
            return Result(problem=f"{path} is a link or a special file, so it was not read")
        if info.st_size > MAX_RESULT:
            return Result(problem=f"{path} is over the limit of 8 MiB; put bulk output in files of its own")
        with open(path, "rb", opener=_no_follow) as file:
            data = file.read(MAX_RESULT)
    except FileNotFoundError:
        return Result()
    except OSError as error:
        return Result(problem=f"{path} cannot be read: {error.strerror}")
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    try:
        return Result(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        problem = f"{path} is not UTF-8 text. It is kept as it is; write results in UTF-8"
        return Result(data.decode("utf-8-sig", "replace"), problem)


def tail(path: Path, size: int, start: int = 0) -> str:
    """The last `size` bytes of a program's log, but none before `start`. A missing log is empty."""
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        file.seek(max(start, file.seek(0, os.SEEK_END) - size))
        return file.read().decode("utf-8", "replace")


def fingerprint(path: Path) -> str:
    """Changes whenever the file does. Empty if there is no such file."""
    try:
        info = os.lstat(path)
    except OSError:
        return ""
    return f"{info.st_size}:{info.st_mtime_ns}"


def _no_follow(path: str, flags: int) -> int:
    # The file may have been swapped for a link or a pipe since lstat. Windows has neither flag.
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0))
