"""The live board of `check_status.py --watch`."""

from __future__ import annotations

import shutil
import sys
import time

from baton.base.text import duration, fit, one_line, width
from baton.base.words import say
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.driver.wiring import engine_for
from baton.report.progress import headline, tally

PAUSE = 0.5
_COLOURS = {"done": 32, "failed": 31, "blocked": 33, "running": 36}


def watch(run: Run, quiet: bool) -> None:
    """Follow the run until it ends, needs a person, or has nobody working on it or driving it."""
    engine = engine_for(run)
    screen = Redrawn() if sys.stdout.isatty() else Appended()
    while True:
        run.ledger.refresh()
        ahead = engine.foresee().run
        is_over = run.state != "running" or not (ahead.open_attempts() or _is_driven(run))
        if not quiet:
            screen.draw(ahead)
        if is_over:
            return
        time.sleep(PAUSE)


def _is_driven(run: Run) -> bool:
    """A `wait` holds no lasting lock, so give it a moment to show itself by moving the run on."""
    if run.has_driver():
        return True
    before = run.ledger.revision
    time.sleep(2 * PAUSE)
    run.ledger.refresh()
    return run.ledger.revision != before


class Appended:
    """For a pipe: a plain line for each change."""

    def __init__(self) -> None:
        self._shown: dict[str, tuple[str, int]] = {}

    def draw(self, run: Run) -> None:
        for task in run.tasks.values():
            if self._shown.get(task.id) != (task.state, task.attempt):
                self._shown[task.id] = (task.state, task.attempt)
                print("  ".join(filter(None, _cells(run, task))), flush=True)


class Redrawn:
    """For a terminal: the board is painted over itself."""

    def __init__(self) -> None:
        self._height = 0

    def draw(self, run: Run) -> None:
        lines = board(run, *shutil.get_terminal_size())
        back = f"\033[{self._height}F\033[J" if self._height else ""
        print(back + "\n".join(lines), flush=True)
        self._height = len(lines)


def board(run: Run, columns: int, rows: int) -> list[str]:
    """Lines that never wrap or scroll, as either would break the repainting."""
    tasks, columns = list(run.tasks.values()), max(columns - 1, 10)
    done, total = tally(tasks)
    filled = 20 * done // max(total, 1)
    lines = [
        fit(run.goal, columns),
        fit(f"{'█' * filled}{'░' * (20 - filled)} {headline(run)}", columns),
    ]
    if len(tasks) > rows - 3:
        tasks = sorted(tasks, key=lambda task: (task.state != "running", task.state == "done"))[
            : max(rows - 3, 1)
        ]
    table = [_cells(run, task) for task in tasks]
    widths = [min(max(map(width, column)), 24) for column in zip(*table)]
    for task, cells in zip(tasks, table):
        line, room = "", columns
        for cell, size in zip(cells, [*widths[:-1], columns]):
            line += fit(cell, min(size, room)) + " " * min(2, max(room - size, 0))
            room = columns - width(line)
        lines.append(f"\033[{_COLOURS.get(task.state, 2)}m{line.rstrip()}\033[0m")
    return lines


def _cells(run: Run, task: Task) -> list[str]:
    attempts = run.attempts(task.id)
    spent = sum((attempt.ended or run.now()) - attempt.created for attempt in attempts)
    progress = [say(run.lang, "attempt", number=len(attempts)), duration(spent)] if attempts else ["", ""]
    return [one_line(task.agent), task.id, say(run.lang, task.state), *progress, one_line(task.note, 200)]
