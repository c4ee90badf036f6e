"""Running a program once, under a supervisor that outlives whoever started it.

All that is known about the program is in its folder, so any process can read it or stop it:

    claim           the supervisor's pid. Whoever creates this file decides whether the program runs.
    alive           locked until the program has ended and its output is stored
    brief.md        its stdin, if there is such a file
    stdout, stderr  the first `MAX_OUTPUT` bytes of each, unless `start` was given more room
    exit            its exit status
    stopped         it was told to stop, so its exit status says nothing about its work

Where there is a /bin/sh the supervisor is a few lines of it, which start far faster than Python.
What only starting and stopping need is imported there, so that check_status.py starts fast.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from baton.base import locks
from baton.base.results import MAX_OUTPUT, read_result

if TYPE_CHECKING:
    from subprocess import Popen

DRAIN = 2.0  # seconds to wait for the last output, when a daemon keeps the program's pipes open

# $0 is the folder, $1 the input, $2 the bytes of output to keep and the rest the program,
# so the shell never reads them as code.
# The lock arrives as stdin. The program does not inherit it, and so neither does a daemon that it leaves.
# `ulimit` binds only the `cat` that stores the output, not the files that the program writes.
_SHELL = """set -C; echo $$ >"$0/claim" || exit
set +C; exec 9<&0 >/dev/null; trap '' TERM XFSZ
store() { ulimit -f $(($2 / 512)); command -p cat >"$1" || command -p cat >/dev/null; }
{ { (trap - TERM XFSZ; shift 2; exec "$@") <"$1" 2>&1 >&8 8>&- 9<&-; echo $? >"$0/exit"; } |
store "$0/stderr" "$2"; } 8>&1 | store "$0/stdout" "$2"
"""

_children: list[Popen[bytes]] = []


class State(NamedTuple):
    phase: Literal["unstarted", "running", "ended"]
    status: int | None = None  # None also for a program that was stopped, or killed with its supervisor


def start(
    folder: Path, argv: Sequence[str], cwd: Path | str, env: Mapping[str, str], room: int = MAX_OUTPUT
) -> None:
    """Run `argv`, unless it has been started or stopped before. Raises OSError if it cannot start."""
    folder = folder.absolute()
    if (folder / "claim").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    brief = folder / "brief.md"
    source = str(brief) if brief.exists() else os.devnull
    child = _launch(folder, [str(folder), source, str(room), *argv], cwd, env)
    if child and child.stdout:
        with child.stdout:
            child.stdout.read(1)  # returns once the supervisor has tried to claim the folder
        _reap()
        _children.append(child)
        if not (folder / "claim").exists():
            raise OSError(f"cannot write in {folder}")


def state(folder: Path | str) -> State:
    if not os.path.exists(f"{folder}/claim"):
        return State("unstarted")
    if locks.is_held(f"{folder}/alive") and not _exited_a_while_ago(folder):
        return State("running")
    _reap()
    return State("ended", None if os.path.exists(f"{folder}/stopped") else _number(f"{folder}/exit"))


def stop(folder: Path, known_by: str = "") -> list[str]:
    """End the program and all that it started, or keep it from starting. Returns what is still running.

    Programs that it started under supervisors of their own go on. `known_by` is a NAME=VALUE that only
    this program's environment has, for one that an earlier release started.
    """
    folder.mkdir(parents=True, exist_ok=True)
    if locks.claim(folder / "claim", ""):
        return []
    if state(folder).phase == "running":
        with suppress(OSError):  # a full disk must not keep it running
            (folder / "stopped").touch()
    # The held lock shows that the pid is still the supervisor's, not a later process's.
    leader = _number(folder / "claim") if locks.is_held(folder / "alive") else None
    if sys.platform == "win32":
        from baton.base.process.windows import end_tree
    else:
        from baton.base.process.posix import end_tree
    left = end_tree(folder, leader, known_by)
    _reap()
    if not left and state(folder).phase == "running":
        return [f"the process that holds {folder / 'alive'}"]
    return left


def _launch(folder: Path, words: list[str], cwd: Path | str, env: Mapping[str, str]) -> Popen[bytes] | None:
    """None if another process is starting it."""
    if sys.platform == "win32":
        from baton.base.process import windows

        return windows.launch(words, cwd, env)
    from subprocess import DEVNULL, PIPE, Popen

    from baton.base.process import posix

    alive = locks.acquire(folder / "alive", wait=False)
    if alive is None:
        return None
    try:
        return Popen(
            ["/bin/sh", "-c", _SHELL, *words],
            cwd=cwd,
            env={**env, posix.MARK: posix.mark_of(folder)},
            stdin=alive,
            stdout=PIPE,
            stderr=DEVNULL,
            start_new_session=True,
            preexec_fn=posix.orphan_adopter(),
        )
    finally:
        locks.release(alive)


def _exited_a_while_ago(folder: Path | str) -> bool:
    try:
        return abs(time.time() - os.stat(f"{folder}/exit").st_mtime) > DRAIN
    except OSError:
        return False


def _number(path: Path | str) -> int | None:
    text = read_result(Path(path)).text.strip()
    return int(text) if text.isdecimal() and len(text) < 12 else None


def _reap() -> None:
    _children[:] = [child for child in _children if child.poll() is None]
