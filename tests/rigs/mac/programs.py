"""Apple's ps and caffeinate, as far as their source and manual pages set them apart from Linux."""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path


def ps(*arguments):
    """It takes -E for Linux's `e`, and garbles what is not ASCII unless the locale is UTF-8."""
    assert "e" not in arguments
    is_utf8 = "UTF-8" in (os.environ.get("LC_ALL") or os.environ.get("LANG", ""))
    argv = ["/bin/ps", *(word for word in arguments if word != "-E")]
    listing = subprocess.run(
        argv, stdout=subprocess.PIPE, env={"LC_ALL": "C.UTF-8" if is_utf8 else "C"}
    ).stdout
    for line in listing.splitlines():
        variables = environment(int(line.split()[0])) if "-E" in arguments else b""
        sys.stdout.buffer.write(line + variables + b"\n")


def environment(pid):
    """The kernel shows none for Apple's own programs, even to root."""
    with contextlib.suppress(OSError):
        if Path(f"/proc/{pid}/exe").readlink().name not in ("sh", "dash", "bash", "sleep", "cat"):
            return b" " + Path(f"/proc/{pid}/environ").read_bytes().replace(b"\0", b" ").strip()
    return b""


def caffeinate(idle, watch, pid):
    assert (idle, watch) == ("-i", "-w")
    with open(Path.home() / "caffeinate.log", "a") as log:
        print(os.getpid(), file=log)
    while os.getppid() == int(pid):
        time.sleep(0.05)


{"ps": ps, "caffeinate": caffeinate}[sys.argv[1]](*sys.argv[2:])
