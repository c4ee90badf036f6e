#!/usr/bin/env python3
"""Runs the tests. Other arguments go to pytest.

--quick    (or no flag) the quick tests; needs only Python and git, and installs pytest in its own folder
--all      the heavy tests and those of real programs too; needs Debian or Ubuntu, npm, micromamba, and root
           or sudo. It checks for those, and says what it will install, before it installs anything.
--long     only the tests that are too long for CI; needs the same
--install  installs what --all needs, and runs nothing
--lint     ruff on all code, and mypy on the source
--bench    the benchmarks, or those named; a wrong name lists them
--record   golden|texts|stored [STORY ...] [--skill DIR]: records what tests/released compares with
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

sys.dont_write_bytecode = True

from rigs.install import LINTERS, PEER, PYTEST, WITH_SLACK, call, once, pip, plugins, real_programs  # noqa: E402
from rigs.tools import REPO, SCRIPTS, TOOLS  # noqa: E402

ISOLATED = ["sh", REPO / "tests/isolate"]
NO_TESTS = 5  # pytest's exit status when none was selected


def lint():
    tools = once("linters", pip, LINTERS) / "bin"
    call(tools / "ruff", "check", "--no-cache", ".")
    call(tools / "ruff", "format", "--no-cache", "--check", "scripts", "tests")
    for platform in ("linux", "win32"):
        call(tools / "mypy", "--cache-dir", TOOLS / "mypy-cache", "--platform", platform)


def python():
    """This Python, with pytest."""
    return once("pytest-{}.{}".format(*sys.version_info), pip, PYTEST) / "bin/python"


def run_module(name, arguments):
    env = {**os.environ, "PYTHONPATH": str(SCRIPTS)}
    call(*ISOLATED, python(), "-m", name, *arguments, cwd=REPO / "tests", env=env)


def side_by_side(first, second):
    """Two lists of pytest commands at once. The output of the second list follows that of the first."""

    def in_turn(commands, output=None):
        return {subprocess.call(argv, cwd=REPO, stdout=output, stderr=output) for argv in commands}

    with tempfile.TemporaryFile() as output:
        with ThreadPoolExecutor() as pool:
            background = pool.submit(in_turn, second, output)
            statuses = in_turn(first) | background.result()
        output.seek(0)
        shutil.copyfileobj(output, sys.stdout.buffer)
    if statuses not in ({0}, {0, NO_TESTS}):
        sys.exit("failed: see each summary above")


def quick_tests(arguments, claims):
    half = [python(), "-m", "pytest", "-m", "not real and not heavy", f"--share={claims}", *arguments]
    side_by_side([half], [half])


def all_tests(arguments, claims):
    """A gateway jams if it is short of CPU, so only one other test runs beside it."""
    pytest = [*ISOLATED, python(), "-m", "pytest", *arguments]
    rest = [*pytest, "--lane=rest", f"--share={claims}"]
    side_by_side([rest], [[*pytest, "--lane=gateway"], rest])


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    for flag in ("--quick", "--all", "--long", "--install", "--lint", "--bench", "--record"):
        parser.add_argument(flag, action="store_true", help=argparse.SUPPRESS)
    args, rest = parser.parse_known_args()
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    if args.lint:
        return lint()
    if args.install:
        return real_programs()
    if args.record:
        if "stored" in rest:  # two of its stories use tmux
            real_programs()
        return run_module("released.record", rest)
    if args.bench:
        real_programs(peer=(pip, PEER))
        return run_module("benchmarks", rest)
    with tempfile.TemporaryDirectory() as claims:
        if not (args.all or args.long):
            return quick_tests(rest, claims)
        real_programs(**({"slack": (plugins, WITH_SLACK)} if args.long else {}))
        return all_tests([*(["--long", "-m", "long"] if args.long else []), *rest], claims)


if __name__ == "__main__":
    main()
