"""Where the test programs live, and the clean environment they run in."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
SCRIPTS = REPO / "scripts"
TOOLS = Path(os.environ.get("BATON_TEST_TOOLS") or Path.home() / ".cache" / "baton-tests")
BINS = [TOOLS / "tmux/usr/bin", TOOLS / "node/node_modules/.bin", TOOLS / "cli/node_modules/.bin"]


def program(name):
    """The path of a program that tests/run.py installed. A copy elsewhere on the machine is never used."""
    for folder in BINS:
        if (folder / name).exists():
            return folder / name
    raise FileNotFoundError(f"{name} is not in {TOOLS}; run `python3 tests/run.py`")


def loopback_only():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def clean_env(home, **extra):
    """An environment with nothing of the caller's: its own HOME, and its own default tmux socket."""
    Path(home).mkdir(parents=True, exist_ok=True)
    path = [*map(str, BINS), str(Path(sys.executable).parent), "/usr/bin", "/bin"]
    base = {"HOME": str(home), "TMUX_TMPDIR": str(home), "PATH": os.pathsep.join(path)}
    return {**base, "LANG": "C.UTF-8", "TERM": "xterm-256color", "SHELL": "/bin/bash", **extra}


def script(name, *args, env, cwd=None, stdin="", timeout=120):
    """Run one of Baton's entry points as a user would."""
    argv = [sys.executable, str(SCRIPTS / f"{name}.py"), *map(str, args)]
    return subprocess.run(
        argv, env=env, cwd=cwd, input=stdin, capture_output=True, encoding="utf-8", timeout=timeout
    )


def script_json(name, *args, **options):
    done = script(name, *args, "--json", **options)
    assert "Traceback" not in done.stderr, done.stderr
    return json.loads(done.stdout)


def until(condition, timeout=60, what="the condition"):
    """Poll until `condition` returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value
