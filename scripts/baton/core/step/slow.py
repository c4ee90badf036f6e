"""Slow work outside the run's lock: git, hooks and tests.

A hook calls `call` on every step until it has a result. The function runs in a supervised process, so it
outlives a killed driver, and `cancel` can stop it. It must be safe to run again after a reboot.
"""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path
from typing import Any, Callable, Generic, TypeVar

from baton.base import environment
from baton.base.errors import BatonError
from baton.base.files import file_name, write_text
from baton.base.process import supervisor
from baton.base.results import read_result
from baton.base.text import duration, one_line
from baton.core.store.run import Run

T = TypeVar("T")

STARTS = 3  # of work that keeps dying with no result
_WORKER = Path(__file__).with_name("slow_worker.py")


class Done(Generic[T]):
    """A result, which may itself be None."""

    def __init__(self, value: T) -> None:
        self.value = value


def call(run: Run, key: str, function: Callable[..., T], *args: Any, timeout: float = 0.0) -> Done[T] | None:
    """None until `function(*args)` has ended. Its BatonError is raised here, as is a time-out.

    `key` is a file name for this one piece of work: the same key gives the same result, for good.
    The function is a module's own, and its arguments and result are JSON.
    """
    work = run.folder / "slow" / file_name(key)
    for start in range(1, STARTS + 1):
        result = read_result(work / "result.json").text
        if result:
            return _done(json.loads(result))
        folder = work / str(start)
        phase = supervisor.state(folder).phase
        if phase == "unstarted":
            _start(
                folder, run.folder, {**_request(function, args, work / "result.json"), "began": run.awake()}
            )
        elif phase == "running" and timeout and _age(run, folder) > timeout and not supervisor.stop(folder):
            write_text(work / "result.json", json.dumps({"error": f"stopped after {duration(timeout)}."}))
        if phase != "ended" or (work / "result.json").exists():
            return None
    raise BatonError(
        f"{key} died {STARTS} times. {one_line(read_result(folder / 'stderr').text[-600:], 600)}"
    )


def wait_for(folder: Path, function: Callable[..., T], *args: Any, timeout: float) -> T:
    """Like `call`, for a command that has no run and waits for the result. `folder` is a scratch folder.

    However the wait ends, by Ctrl-C too, all that the function started ends with it. Raises TimeoutError.
    """
    result, deadline = folder / "result.json", time.monotonic() + timeout
    try:
        _start(folder, folder, _request(function, args, result))
        while supervisor.state(folder).phase == "running":
            if time.monotonic() > deadline:
                raise TimeoutError
            time.sleep(0.05)
    finally:
        supervisor.stop(folder)
    if not result.exists():
        raise BatonError(one_line(read_result(folder / "stderr").text[-600:], 600))
    value: T = _done(json.loads(read_result(result).text)).value
    return value


def _request(function: Callable[..., Any], args: tuple[Any, ...], result: Path) -> dict[str, Any]:
    return {"module": function.__module__, "function": function.__name__, "args": args, "result": str(result)}


def _done(result: dict[str, Any]) -> Done[Any]:
    if "error" in result:
        raise BatonError(result["error"])
    return Done(result["value"])


def _start(folder: Path, cwd: Path, request: dict[str, Any]) -> None:
    # Always written anew: one that an earlier release left unstarted may name a module that has moved.
    write_text(folder / "brief.md", json.dumps(request))
    supervisor.start(folder, [sys.executable, "-B", str(_WORKER)], cwd, environment.inherited())


def _age(run: Run, folder: Path) -> float:
    return run.awake() - float(json.loads(read_result(folder / "brief.md").text)["began"])


def running(run: Run, prefix: str = "") -> list[Path]:
    """The folders of the work that is under way, of those whose key starts with `prefix`."""
    unfinished = (work for work in run.folder.glob(f"slow/{prefix}*") if not (work / "result.json").exists())
    starts = (folder for work in unfinished for folder in work.glob("[0-9]"))
    return [folder for folder in starts if supervisor.state(folder).phase == "running"]


def stop(run: Run, prefix: str = "") -> list[str]:
    """Returns what could not be stopped. A later `call` starts the work again."""
    return [left for folder in running(run, prefix) for left in supervisor.stop(folder)]
