"""The supervisor on Windows: this file, run as a script. A job object holds the program's whole tree."""

from __future__ import annotations

import ctypes
import hashlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from ctypes import wintypes
from pathlib import Path
from typing import IO

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[3])

from baton.base import locks
from baton.base.errors import BatonError
from baton.base.process import programs

assert sys.platform == "win32"

KILLING = 5.0  # seconds after which a process that is still there counts as one that cannot be stopped
_BREAKAWAY_OK, _KILL_ON_CLOSE = 0x800, 0x2000
_PROCESS_IDS, _EXTENDED_LIMITS = 3, 9
_QUERY_AND_TERMINATE = 0x4 | 0x8

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
for _function in (_kernel.CreateJobObjectW, _kernel.OpenJobObjectW, _kernel.GetCurrentProcess):
    _function.restype = wintypes.HANDLE


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are used."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("basic", ctypes.c_size_t * 4),
        ("classes", wintypes.DWORD * 2),
        ("counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class _Members(ctypes.Structure):
    """JOBOBJECT_BASIC_PROCESS_ID_LIST."""

    _fields_ = (("assigned", wintypes.DWORD), ("listed", wintypes.DWORD), ("pids", ctypes.c_size_t * 1024))


def launch(words: list[str], cwd: Path | str, env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    def popen(flags: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-BES", __file__, *words],
            cwd=cwd,
            env=_with_defaults(env),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=flags | subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW,
        )

    try:
        return popen(subprocess.CREATE_BREAKAWAY_FROM_JOB)
    except PermissionError:  # the job that this process is in lets no child leave
        return popen(0)


def _with_defaults(env: Mapping[str, str]) -> dict[str, str]:
    """So that Python prints UTF-8, and an agent's git takes the long paths in a run's worktrees."""
    settings = f"'core.longpaths=true' {env.get('GIT_CONFIG_PARAMETERS', '')}"  # how git passes on its -c
    return {"PYTHONIOENCODING": "utf-8", **env, "GIT_CONFIG_PARAMETERS": settings.strip()}


def end_tree(folder: Path, leader: int | None, known_by: str) -> list[str]:
    """Kill the tree. Returns the names of the processes that are left."""
    job = wintypes.HANDLE(_kernel.OpenJobObjectW(_QUERY_AND_TERMINATE, False, _job_name(folder)))
    if job:
        _kernel.TerminateJobObject(job, 1)
    elif leader:  # it was started by an earlier release, or from another logon session
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(leader)], capture_output=True)
    deadline = time.monotonic() + KILLING
    while (_pids(job) or locks.is_held(folder / "alive")) and time.monotonic() < deadline:
        time.sleep(0.02)
    left = _pids(job)
    _kernel.CloseHandle(job)
    return [f"pid {pid}" for pid in left]


def _job_name(folder: Path) -> str:
    return "baton-" + hashlib.sha256(os.fsencode(os.path.normcase(folder.resolve()))).hexdigest()[:16]


def _pids(job: wintypes.HANDLE) -> list[int]:
    members = _Members()
    if job:
        _kernel.QueryInformationJobObject(
            job, _PROCESS_IDS, ctypes.byref(members), ctypes.sizeof(members), None
        )
    return list(members.pids[: members.listed])


def _set_limits(job: wintypes.HANDLE, flags: int) -> None:
    limits = _Limits(flags=flags)
    _kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))


def _store(pipe: IO[bytes], path: Path, room: int) -> None:
    with open(path, "wb", buffering=0) as file:
        while chunk := pipe.read(65536):
            with suppress(OSError):  # a full disk must not block the program
                room -= file.write(chunk[:room])


def _supervise(folder: Path, source: str, room: int, argv: list[str]) -> None:
    job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, _job_name(folder)))
    if (folder / "claim").exists():
        return
    while locks.acquire(folder / "alive", wait=False) is None:
        if (folder / "claim").exists():
            return
        time.sleep(0.02)
    # If the supervisor is killed, the tree ends with it: nothing could find it afterwards.
    _set_limits(job, _BREAKAWAY_OK | _KILL_ON_CLOSE)
    _kernel.AssignProcessToJobObject(job, wintypes.HANDLE(_kernel.GetCurrentProcess()))
    if not locks.claim(folder / "claim", str(os.getpid())):
        return
    with suppress(OSError):
        os.write(1, b"\n")  # `start` waits for this, unless it has been killed
    try:
        line = programs.launchable([programs.find(argv[0]) or argv[0], *argv[1:]])
        with open(source, "rb") as brief:
            program = subprocess.Popen(line, 0, stdin=brief, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    except (OSError, BatonError) as error:
        (folder / "stderr").write_text(f"{argv[0]}: {error}", encoding="utf-8")
        (folder / "exit").write_text("127\n")
        return
    for name, pipe in (("stdout", program.stdout), ("stderr", program.stderr)):
        threading.Thread(target=_store, args=(pipe, folder / name, room)).start()
    status = program.wait()
    if status == 0:
        _set_limits(job, _BREAKAWAY_OK)
    (folder / "exit").write_text(f"{status}\n")


if __name__ == "__main__":
    _supervise(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), sys.argv[4:])
