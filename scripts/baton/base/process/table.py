"""The processes of this machine: from /proc on Linux, and from `ps` where there is none, as on macOS."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

# Outside a UTF-8 locale, ps spells a Chinese path with escapes. Its dates must stay five words long.
_PS_LOCALE = {"LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8", "LC_TIME": "C"}
_PS_COLUMNS = "pid=,ppid=,pgid=,tpgid=,stat=,etime=,lstart=,command="
_BEFORE_VARIABLE = re.compile(r" (?=[A-Za-z_]\w*=)")
_SPACES_IN_A_PATH = 8  # the most that are tried


class Entry(NamedTuple):
    pid: int
    parent: int
    group: int
    session: int  # the pid of the session's leader, which may have ended
    born: str  # tells it from a later process with the same pid
    age: float  # seconds
    name: str
    argv: list[str]
    threads: int  # 0 where the system does not say


def has_proc() -> bool:
    return os.path.exists("/proc/self/stat")


def everything() -> list[Entry]:
    if has_proc():
        return list(_from_proc(_pids()))
    return [_from_ps(row) for row in _ps_rows("-A")]


def foreground(pid: int, tty: str) -> list[Entry]:
    """The processes that get what is typed at `tty`, the terminal of process `pid`. Their leader is first."""
    if has_proc():
        group = int((_stat(pid) or ["0"] * 7)[6])
        found = list(_from_proc(other for other in _pids() if group > 0 and _group_of(other) == group))
    else:
        found = [_from_ps(row) for row in _ps_rows("-t", tty.removeprefix("/dev/")) if row[2] == row[3]]
        found = [entry._replace(argv=_with_whole_paths(entry.argv)) for entry in found]
    return sorted(found, key=lambda entry: entry.pid != entry.group)


def environments(pids: Collection[int]) -> dict[int, dict[str, str]]:
    """The variables that each process started with.

    They are empty for another user's process, and on macOS for Apple's own programs, such as sh and sleep.
    """
    if has_proc():
        texts = {pid: _read(f"/proc/{pid}/environ").split("\0") for pid in pids}
    else:
        lines = _ps("-A", "-E" if sys.platform == "darwin" else "e", "-o", "pid=,command=")
        rows = (line.strip().partition(" ") for line in lines)
        texts = {int(pid): _BEFORE_VARIABLE.split(text)[1:] for pid, _, text in rows if pid.isdecimal()}
    return {pid: dict(text.partition("=")[::2] for text in texts.get(pid, ()) if text) for pid in pids}


def folders(pids: Collection[int]) -> dict[int, str]:
    """The current folder of each process that lsof can tell of."""
    argv = ["lsof", "-a", "-d", "cwd", "-p", ",".join(map(str, pids)), "-F", "pn"]
    with suppress(OSError, subprocess.TimeoutExpired):
        said = subprocess.run(
            argv, capture_output=True, env={"PATH": "/usr/sbin:/usr/bin"}, timeout=20
        ).stdout
        found = re.findall(r"^p(\d+)\n(?:f.*\n)?n(/.*)$", os.fsdecode(said), re.M)
        return {int(pid): folder for pid, folder in found}
    return {}


def is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True


def is_occupied(pid: int) -> bool:
    """Whether its main thread runs, sleeps for a time or waits for a child. Only Linux says."""
    waits_in = _read(f"/proc/{pid}/wchan")
    return _stat(pid)[1:2] == ["R"] or "nanosleep" in waits_in or waits_in == "do_wait"


def _pids() -> Iterator[int]:
    return map(int, filter(str.isdigit, os.listdir("/proc")))


def _read(path: str) -> str:
    """Empty if the process has ended, or is another user's."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return os.fsdecode(file.read())
    return ""


def _stat(pid: int) -> list[str]:
    """The fields of /proc/PID/stat from the second on, so field N of proc(5) is at N - 2."""
    name, _, rest = _read(f"/proc/{pid}/stat").partition("(")[2].rpartition(")")
    return [name, *rest.split()] if rest else []


def _from_proc(pids: Iterable[int]) -> Iterator[Entry]:
    if sys.platform == "win32":
        raise NotImplementedError
    uptime, ticks = float(_read("/proc/uptime").split()[0]), os.sysconf("SC_CLK_TCK")
    for pid in pids:
        if stat := _stat(pid):
            name, state, parent, group, session = stat[:5]
            threads, born = int(stat[18]), stat[20]
            if state not in "ZX" or threads > 1:  # a zombie's other threads may go on
                argv = _read(f"/proc/{pid}/cmdline").rstrip("\0").split("\0")
                age = uptime - int(born) / ticks
                yield Entry(pid, int(parent), int(group), int(session), born, age, name, argv, threads)


def _group_of(pid: int) -> int:
    if sys.platform == "win32":
        raise NotImplementedError
    with suppress(OSError):
        return os.getpgid(pid)
    return 0


def _session_of(pid: int) -> int:
    """macOS's ps prints 0 for every session."""
    if sys.platform == "win32":
        raise NotImplementedError
    with suppress(OSError):
        return os.getsid(pid)
    return pid


def _ps(*arguments: str) -> list[str]:
    """The lines that ps prints, which start with a pid, apart from the line about itself."""
    argv = ["/bin/ps", "-ww", *arguments]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=_PS_LOCALE) as ps:
        lines = os.fsdecode(ps.communicate()[0]).split("\n")
    return [line for line in lines if line.split()[:1] != [str(ps.pid)]]


def _ps_rows(*which: str) -> list[list[str]]:
    rows = map(str.split, _ps(*which, "-o", _PS_COLUMNS))
    return [row for row in rows if len(row) > 11 and row[0].isdecimal() and not row[4].startswith("Z")]


def _from_ps(row: list[str]) -> Entry:
    pid, parent, group = map(int, row[:3])
    clock = reversed(re.findall(r"\d+", row[5]))  # [[days-]hours:]minutes:seconds
    age = sum(int(part) * unit for part, unit in zip(clock, (1, 60, 3600, 86400)))
    born, argv = " ".join(row[6:11]), row[11:]
    return Entry(pid, parent, group, _session_of(pid), born, age, os.path.basename(argv[0]), argv, 0)


def _with_whole_paths(words: list[str]) -> list[str]:
    """ps joins arguments with spaces. Words that together name a file were one argument."""
    argv = []
    while words:
        lengths = range(1, _SPACES_IN_A_PATH + 2) if words[0].startswith("/") else ()
        length = next((length for length in lengths if os.path.isfile(" ".join(words[:length]))), 1)
        argv.append(" ".join(words[:length]))
        words = words[length:]
    return argv
