"""Finding and ending every process that a supervised program started, on Linux and macOS.

A child can leave its process group, its session and its parent, or clear its environment. So a process
belongs to the tree if any of these still ties it to the supervisor.
"""

from __future__ import annotations

import hashlib
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Callable, NamedTuple

assert sys.platform != "win32"

MARK = "BATON_SUPERVISOR"  # the environment variable that says whose tree a process is in
GRACE = 2.0  # seconds between asking a tree to stop and killing it
KILLING = 5.0  # seconds after which a process that is still there counts as one that cannot be stopped
_PR_SET_CHILD_SUBREAPER = 36
_MARKED = re.compile(rf"(?:^|[\0 ]){MARK}=(\w+)")


class Process(NamedTuple):
    pid: int
    parent: int
    group: int
    born: str  # tells it from a later process with the same pid
    name: str
    environment: str


def mark_of(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]


@cache
def orphan_adopter() -> Callable[[], object] | None:
    """A call that makes the calling process the parent of its orphaned descendants. Only Linux has one."""
    with suppress(ImportError, OSError, AttributeError):
        import ctypes

        return partial(ctypes.CDLL(None).prctl, _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    return None


def end_tree(folder: Path, leader: int | None, known_by: str) -> list[str]:
    """Ask the tree to end, then kill it. Returns the names of the processes that are left."""
    mark = mark_of(folder)
    tree = _members(mark, leader, known_by, [])
    _signal(tree, signal.SIGTERM)
    asked, pause = time.monotonic(), 0.005
    while tree and time.monotonic() < asked + GRACE + KILLING:
        time.sleep(pause)
        pause = min(pause * 2, 0.1)
        tree = _members(mark, leader, known_by, tree)
        if time.monotonic() > asked + GRACE:
            # The supervisor goes last, as it adopts whatever the others start in the meantime.
            others = [process for process in tree if process.pid != leader]
            if not (_signal(others, signal.SIGKILL) or _signal(tree, signal.SIGKILL)):
                break
    return [f"{process.name} (pid {process.pid})" for process in _members(mark, leader, known_by, tree)]


def _signal(processes: list[Process], number: int) -> bool:
    """Whether any of them could be signalled."""
    reached = False
    for process in processes:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(process.pid, number)
            reached = True
    return reached


def _members(mark: str, leader: int | None, known_by: str, earlier: list[Process]) -> list[Process]:
    known = {(process.pid, process.born) for process in earlier}
    tree: list[Process] = []
    children: dict[int, list[Process]] = {}
    for process in _from_proc() if os.path.exists("/proc/self/stat") else from_ps():
        marked = _MARKED.search(process.environment)
        if (
            process.group == leader
            or (process.pid, process.born) in known
            or (marked[1] == mark if marked else known_by and f"{known_by}\0" in process.environment)
        ):
            tree.append(process)
        elif not marked:  # with another mark, it has a supervisor of its own
            children.setdefault(process.parent, []).append(process)
    for process in tree:
        tree += children.pop(process.pid, [])
    return [process for process in tree if process.pid != os.getpid()]


def _from_proc() -> Iterator[Process]:
    for pid in filter(str.isdigit, os.listdir("/proc")):
        name, _, rest = _read(f"/proc/{pid}/stat").partition("(")[2].rpartition(")")
        fields = rest.split()
        if fields and (fields[0] not in "ZX" or int(fields[17]) > 1):  # a zombie's other threads may go on
            environment = _read(f"/proc/{pid}/environ")
            yield Process(int(pid), int(fields[1]), int(fields[2]), fields[19], name, environment)


def _read(path: str) -> str:
    """Empty if the process has ended, or is another user's."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return os.fsdecode(file.read())
    return ""


def from_ps() -> Iterator[Process]:
    with_environment = "-E" if sys.platform == "darwin" else "e"
    argv = ["/bin/ps", "axww", with_environment, "-o", "pid=,ppid=,pgid=,stat=,lstart=,command="]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, env={"LC_ALL": "C"}) as ps:
        lines = os.fsdecode(ps.communicate()[0]).splitlines()
    for row in map(str.split, lines):
        if len(row) > 9 and row[0].isdecimal() and int(row[0]) != ps.pid and row[3][0] != "Z":
            pid, parent, group = map(int, row[:3])
            name, environment = os.path.basename(row[9]), "\0".join([*row[10:], ""])
            yield Process(pid, parent, group, " ".join(row[4:9]), name, environment)
