"""A task's `check`: whether it can see the work at all, and what its log says."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from baton.base.patterns import pattern
from baton.base.results import read_result
from baton.base.text import clip, printable
from baton.core.store.model import Spec

# How test runners, compilers and linters mark a failure.
_FAILS = pattern(
    r"^\s*(?:not ok\b|E {3}|Traceback \(|panic:|\d+\) )|[✗✕✖×●]|\b(?:FAIL|FAILED|FAILURE|ERROR)\b"
    r"|\b[Ee]rror(?: ?\[?[A-Z]+\d+\]?)?:|(?:Error|Exception):|\bpanicked at\b|失败|错误"
)
_PASSES = pattern(r"\s*(?:ok\b|[✓✔√]|PASS\b|--- PASS)|.*\b(?:PASSED|ok)\W*(?:\d+%\])?$")
_LINES_AFTER = 8  # a failing line is followed by what was expected, and where
_LONGEST_LINE = 300
_SKIPPED = "[…]"

_GOES_ELSEWHERE = ("ssh", "kubectl", "BATON_RESULT", "BATON_RUN")
_LOCAL_LAUNCHER = pattern(r"(?:ba|z|da)?sh|env|node|python[\d.]*")


def sees_the_work(argv: Sequence[str], spec: Spec, folder: Path) -> bool:
    """False if the agent works on another machine, and the check would judge the untouched files on this one.

    A check reaches such an agent's work if it goes there, as by ssh or a URL, or reads the agent's result.
    That may show in its own words or in a script that they name.
    """
    if spec.get("files") is not False:
        return True
    launcher = Path(spec.get("argv", [""])[0]).stem  # such as docker
    ways = [*_GOES_ELSEWHERE, *([launcher] if launcher and not _LOCAL_LAUNCHER.fullmatch(launcher) else [])]
    scripts = (read_result(folder / word).text for word in argv if len(word) < 250)
    words = "\n".join([*argv, *(script for script in scripts if "\0" not in script)])
    named = re.search(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, ways))})(?![\w-])", words)
    return bool(named) or any("://" in word for word in argv)


def logs(folder: Path) -> list[Path]:
    """The files that hold what the check in this folder printed."""
    paths = (folder / "stdout", folder / "stderr")
    return [path for path in paths if path.is_file() and path.stat().st_size]


def excerpt(log: str, limit: int) -> str:
    """At most `limit` bytes of a log: its failures, each with the lines that explain it, and then its end."""
    log = printable(log).strip()
    if len(log.encode()) <= limit:
        return log
    lines = log.split("\n")
    failing = [index for index, line in enumerate(lines) if _is_failure(line[:_LONGEST_LINE])]
    kept: dict[int, str] = {}
    room = limit
    for index in _by_importance(lines, failing):
        if index not in kept:
            line = clip(lines[index], _LONGEST_LINE)
            room -= len(f"{_SKIPPED}\n{line}\n".encode())
            if room < 0:
                break
            kept[index] = line
    gaps = {index: "" if index == 0 or index - 1 in kept else f"{_SKIPPED}\n" for index in kept}
    return "\n".join(gaps[index] + kept[index] for index in sorted(kept))


def _is_failure(line: str) -> bool:
    return bool(_FAILS.search(line)) and not _PASSES.match(line)


def _by_importance(lines: Sequence[str], failing: Sequence[int]) -> Iterator[int]:
    """The totals at the end, the first failures, their explanations, and then the rest from the end."""
    backwards = range(len(lines) - 1, -1, -1)
    yield from backwards[:5]
    yield from failing[:15]
    for index in failing:
        yield index
        for below in range(index + 1, min(index + 1 + _LINES_AFTER, len(lines))):
            if _PASSES.match(lines[below][:_LONGEST_LINE]):
                break
            yield below
    yield from backwards
