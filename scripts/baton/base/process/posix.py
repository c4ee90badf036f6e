"""Finding and ending every process that a supervised program started, on Linux and macOS.

A child can leave its process group, its session and its parent, or clear its environment. So a process
belongs to the tree if any of these still ties it to the supervisor.
"""

from __future__ import annotations

import hashlib
import os
import signal
import sys
import time
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Callable

from baton.base.process import table
from baton.base.process.table import Entry

assert sys.platform != "win32"

MARK = "BATON_SUPERVISOR"  # the environment variable that says whose tree a process is in
GRACE = 2.0  # seconds between asking a tree to stop and killing it
KILLING = 5.0  # seconds after which a process that is still there counts as one that cannot be stopped
_PR_SET_CHILD_SUBREAPER = 36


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
    """End the tree of the supervisor in `folder`, whose pid is `leader`. Names what is left."""
    strays = strays_of(leader) if leader else []
    left = _end(mark_of(folder), leader, known_by)
    return names([*left, *strays])


def end_group(group: int) -> list[Entry]:
    """End a process group and all that it started. Returns what is left."""
    return _end(None, group, "")


def strays_of(pid: int, within: float | None = None) -> list[Entry]:
    """Background shell jobs that a process may have left on macOS, in the last `within` seconds or its life.

    There an orphan has no parent that tells whose it is, and Apple's programs show no environment. All that
    is known is that its shell has ended, and that it runs in the same folder. It could be somebody else's,
    so it is named to the user and never killed.
    """
    if table.has_proc():
        return []
    listed = {entry.pid: entry for entry in table.everything()}
    if pid not in listed:
        return []
    within = listed[pid].age if within is None else within
    jobs = {
        entry.pid: entry for entry in listed.values() if entry.session not in listed and entry.age <= within
    }
    orphans = [entry for entry in jobs.values() if entry.parent not in jobs]
    if not orphans:
        return []
    pids = [pid, *(entry.pid for entry in orphans)]
    variables, folders = table.environments(pids), table.folders(pids)
    folder = folders.get(pid, "/")
    return [
        entry
        for entry in orphans
        if "PATH" not in variables[entry.pid] and Path(folders.get(entry.pid, folder)).is_relative_to(folder)
    ]


def names(entries: list[Entry]) -> list[str]:
    """How the user is told of those that still run."""
    running = {(entry.pid, entry.born) for entry in table.everything()} if entries else set()
    found = (f"{entry.name} (pid {entry.pid})" for entry in entries if (entry.pid, entry.born) in running)
    return list(dict.fromkeys(found))


def _end(mark: str | None, leader: int | None, known_by: str) -> list[Entry]:
    """Ask the tree to end, then kill it. Returns what is left."""
    tree = _members(mark, leader, known_by, [])
    _signal(tree, signal.SIGTERM)
    asked, pause = time.monotonic(), 0.005
    while tree and time.monotonic() < asked + GRACE + KILLING:
        time.sleep(pause)
        pause = min(pause * 2, 0.1)
        tree = _members(mark, leader, known_by, tree)
        if time.monotonic() > asked + GRACE:
            # The supervisor goes last, as it adopts whatever the others start in the meantime.
            others = [entry for entry in tree if entry.pid != leader]
            if not (_signal(others, signal.SIGKILL) or _signal(tree, signal.SIGKILL)):
                break
    return _members(mark, leader, known_by, tree)


def _signal(entries: list[Entry], number: int) -> bool:
    """Whether any of them could be signalled."""
    reached = False
    for entry in entries:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(entry.pid, number)
            reached = True
    return reached


def _members(mark: str | None, leader: int | None, known_by: str, earlier: list[Entry]) -> list[Entry]:
    """Those in the leader's group, with the mark or found `earlier`, and then all that they started."""
    known = {(entry.pid, entry.born) for entry in earlier}
    name, _, value = known_by.partition("=")
    listed = table.everything()
    environments = table.environments([entry.pid for entry in listed])
    tree: list[Entry] = []
    started_by: dict[int, list[Entry]] = {}
    for entry in listed:
        variables = environments[entry.pid]
        is_marked = (
            variables[MARK] == mark if MARK in variables else bool(name) and variables.get(name) == value
        )
        if is_marked or entry.group == leader or (entry.pid, entry.born) in known:
            tree.append(entry)
        elif MARK not in variables:  # with another mark, it has a supervisor of its own
            for starter in {entry.parent, entry.session} - {entry.pid}:
                started_by.setdefault(starter, []).append(entry)
    for entry in tree:
        tree += started_by.pop(entry.pid, [])
    return list({entry.pid: entry for entry in tree if entry.pid != os.getpid()}.values())
