"""Runs one command worker and records how it ended: `keeper.py FOLDER PROGRAM [ARGUMENT...]`.

It is a process of its own so that the worker outlives a killed driver. It starts once for every
attempt, so it imports as little as it can.
"""

import os
import sys


def claim(folder: str, owner: str) -> bool:
    """Whoever creates this file first decides whether the attempt runs, so it cannot run twice."""
    try:
        with open(os.path.join(folder, "claim"), "x") as file:
            file.write(owner)
    except FileExistsError:
        return False
    return True


def keep(folder: str, argv: list[str]) -> None:
    import subprocess

    from baton import locks

    alive = locks.acquire(os.path.join(folder, "alive"))
    if alive is None or not claim(folder, str(os.getpid())):
        return
    names = {"brief.md": "rb", "stdout": "wb", "stderr": "wb"}
    brief, stdout, stderr = (open(os.path.join(folder, name), mode) for name, mode in names.items())  # noqa: SIM115
    # The worker shares the lock, so it still counts as alive if only this process is killed.
    shared = () if sys.platform == "win32" else (alive,)
    try:
        status = subprocess.call(argv, stdin=brief, stdout=stdout, stderr=stderr, pass_fds=shared)
    except OSError as error:
        os.write(stderr.fileno(), str(error).encode())
        status = 127
    with open(os.path.join(folder, "exit"), "w") as file:
        file.write(f"{status}\n")


if __name__ == "__main__":
    sys.path[0] = os.path.dirname(os.path.dirname(sys.path[0]))
    keep(sys.argv[1], sys.argv[2:])
    os._exit(0)  # there is nothing to tidy, and the driver is waiting
