"""The files that belong to one attempt: its artifacts, and the `output` that its task promised.

Each attempt starts with an empty artifacts folder, so that nothing left by a failed or rejected one passes
for its work. That folder is `artifacts/TASK`, and the files of the attempt before move to one beside it.
Only if that attempt's agent may still be writing does it keep the name, and the new one get the other.
"""

from __future__ import annotations

import os
import zlib
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal

from baton.base.files import file_name
from baton.base.results import fingerprint
from baton.core.store.model import Attempt, Task
from baton.core.store.run import Run

MAX_STAMPED = 5000  # files looked at in an `output` that is a folder

OutputState = Literal["there", "old", "missing", "unchecked"]


def begin(run: Run, task: Task, attempt: Attempt) -> Attempt:
    """A new attempt with its folder. One that only goes on after a question keeps the last one's files."""
    last = run.ledger.attempts.get(task.id, {}).get(attempt.number - 1)
    if last and last.version == attempt.version and (attempt.clarifies or last.outcome == "blocked"):
        attempt = attempt._replace(files=last.files, found=last.found)
    else:
        is_free = _vacate(run, task)
        attempt = attempt._replace(files=_main(task) if is_free else _spare(attempt))
        stamps = {path: _stamp(path) for path in _output_places(run, task, attempt) if os.path.exists(path)}
        attempt = attempt._replace(found=stamps)
    (run.folder / attempt.files).mkdir(parents=True, exist_ok=True)
    return attempt


def _main(task: Task) -> str:
    return f"artifacts/{file_name(task.id)}"


def _spare(attempt: Attempt) -> str:
    return f"artifacts/{file_name(attempt.task)}@attempt-{attempt.number}"


def _vacate(run: Run, task: Task) -> bool:
    """Move earlier files out of the task's main folder. False if they have to stay."""
    holders = [attempt for attempt in run.attempts(task.id) if attempt.files == _main(task)]
    if not holders:
        return True
    if holders[-1].may_go_on:
        return False
    source, target = run.folder / _main(task), run.folder / _spare(holders[-1])
    with suppress(OSError):
        target.rmdir()  # only if it is empty
    if not os.path.lexists(target):  # it does if a driver was killed just after this move
        try:
            with suppress(FileNotFoundError):
                source.rename(target)
        except OSError:  # Windows moves no folder that has an open file
            return False
    for attempt in holders:
        run.save_attempt(attempt._replace(files=_spare(holders[-1])))
    return True


def is_a_path(output: str) -> bool:
    """An `output` may also be an address, or a description."""
    return "://" not in output and ("/" in output or "\\" in output or bool(os.path.splitext(output)[1]))


def output_of_one(output: str, who: str) -> str:
    """The path for one of several tasks that were all given `output`: review.md becomes review.WHO.md."""
    stem, suffix = os.path.splitext(output)
    return f"{stem}.{who}{suffix}" if suffix else f"{output.rstrip('/' + os.sep)}/{who}"


def output_state(run: Run, task: Task) -> OutputState:
    """A file counts only if it has been written since the task's current attempt began."""
    attempt = run.attempt_of(task)
    if not task.output or "://" in task.output or run.spec(task).get("files") is False:
        return "unchecked"
    if not any(map(os.path.exists, _output_places(run, task, attempt))):
        return "missing" if is_a_path(task.output) else "unchecked"
    return "there" if written_output(run, task) else "old"


def written_output(run: Run, task: Task) -> Path | None:
    """Where the task's current attempt has written its `output` on this machine, if it has."""
    attempt = run.attempt_of(task)
    if not attempt or attempt.version != task.version or run.spec(task).get("files") is False:
        return None
    there = filter(os.path.exists, _output_places(run, task, attempt))
    return next((Path(path) for path in there if _stamp(path) != attempt.found.get(path)), None)


def _output_places(run: Run, task: Task, attempt: Attempt | None) -> list[str]:
    folders = (attempt.folder, run.cwd, str(run.folder / attempt.files)) if attempt else (run.cwd,)
    path = os.path.expanduser(task.output)
    return [os.path.join(folder, path) for folder in folders if folder and path]


def _stamp(path: str) -> str:
    """Changes whenever the file does, or any file in the folder."""
    real = Path(path).resolve()
    if not real.is_dir():
        return fingerprint(real)
    inside = (Path(folder, name) for folder, _, names in os.walk(real) for name in names)
    stamps = sorted(map(fingerprint, islice(inside, MAX_STAMPED)))
    return str(zlib.crc32(" ".join(stamps).encode()))
