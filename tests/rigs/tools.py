"""Where the test programs live, and the clean environment they run in."""

import atexit
import functools
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
SCRIPTS = REPO / "scripts"
TOOLS = Path(os.environ.get("BATON_TEST_TOOLS") or Path.home() / ".cache" / "baton-tests")
BINS = [TOOLS / "tmux/usr/bin", TOOLS / "node/node_modules/.bin", TOOLS / "cli/node_modules/.bin"]
BYTECODE = TOOLS / "bytecode"
COMPILED = {}  # the variable that points Python at compiled modules, once `precompile` has made them

_IMPORT_ALL = """
import contextlib, importlib, pathlib, runpy, site, urllib.request, encodings.idna, encodings.utf_8_sig
for path in pathlib.Path("baton").rglob("*.py"):
    with contextlib.suppress(Exception):  # the tests of that module will say what is wrong
        importlib.import_module(".".join(path.with_suffix("").parts).removesuffix(".__init__"))
"""


def precompile():
    """Baton keeps its bytecode under HOME, and each test has a new HOME. So compile once, for all tests."""
    COMPILED["PYTHONPYCACHEPREFIX"] = str(BYTECODE)
    subprocess.run([sys.executable, "-c", _IMPORT_ALL], cwd=SCRIPTS, env=COMPILED, check=True)


def as_installed(env):
    """The environment without the compiled modules, for a test of what Python leaves in a skill's folder."""
    return {name: value for name, value in env.items() if name not in COMPILED}


def program(name):
    """The path of a program that tests/run.py installed. A copy elsewhere on the machine is never used."""
    for folder in BINS:
        if (folder / name).exists():
            return folder / name
    raise FileNotFoundError(f"{name} is not in {TOOLS}; run `python3 tests/run.py --install`")


def loopback_only():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


@functools.cache
def _temporary_folder(home):
    """One for each HOME, but not inside it: programs put sockets there, whose paths must be short."""
    folder = tempfile.mkdtemp(prefix="baton-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def clean_env(home, **extra):
    """An environment with nothing of the caller's: its own HOME, TMPDIR and default tmux socket."""
    Path(home).mkdir(parents=True, exist_ok=True)
    path = [*map(str, BINS), str(Path(sys.executable).parent), "/usr/bin", "/bin"]
    base = {"HOME": str(home), "TMUX_TMPDIR": str(home), "PATH": os.pathsep.join(path)}
    base.update(COMPILED, TMPDIR=_temporary_folder(str(home)))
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
