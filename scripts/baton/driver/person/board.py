"""What each task is doing now: painted over itself on a terminal, or a line for each change in a pipe."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import NamedTuple, TextIO

from baton.base.text import duration, fit, one_line, printable, width
from baton.base.words import say
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.work import activity, cost
from baton.core.work.secrets import hide
from baton.report import facts
from baton.report.progress import headline, tally

_COLOURS = {"done": 32, "failed": 31, "blocked": 33, "running": 36}
WIDEST_CELL, NARROW = 20, 70  # columns. In a narrow terminal, what a task is doing gets a line of its own.


class Row(NamedTuple):
    agent: str
    task: str
    state: str
    attempt: str
    time: str
    cost: str
    doing: str  # the agent's latest tool call, what the task waits for, or why it failed


def row(run: Run, task: Task) -> Row:
    attempts = run.attempts(task.id)
    usage, seconds = cost.usage_of(attempts), cost.seconds_of(run, attempts)
    tokens = (usage.input or 0) + (usage.output or 0)
    return Row(
        say(run.lang, "gate_check") if task.is_check else one_line(run.name_of(task.agent)),
        one_line(task.item or task.id),
        facts.state_word(run, task),
        say(run.lang, "attempt", number=len(attempts)) if attempts else "",
        "" if seconds is None else duration(seconds),
        cost.amount("usd", usage.usd) if usage.usd else cost.amount("tokens", tokens) if tokens else "",
        one_line(activity.current(run, task) or facts.waits_for(run, task) or hide(run, task.note), 200),
    )


def _shown(run: Run) -> list[Task]:
    """A check, a review or a summary is shown only while it is at work."""
    return [task for task in run.tasks.values() if not task.owner or task.state == "running"]


class Board:
    """Shows nothing of the tasks. Its subclasses do."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def draw(self, run: Run, is_busy: bool = False) -> None:
        """Called after each step. `is_busy` says that the next one follows at once."""

    def clear(self) -> None:
        """Make way for other text."""

    def tell(self, text: str, end: str = "\n") -> None:
        self.clear()
        print(printable(text), end=end, file=self.stream, flush=True)


class Lines(Board):
    def __init__(self, stream: TextIO) -> None:
        super().__init__(stream)
        self._revision, self._told = -1, dict[str, Row]()

    def draw(self, run: Run, is_busy: bool = False) -> None:
        since = -1 if run.is_copy else self._revision  # a copy numbers its changes in its own way
        changed = [task.id for task in run.ledger.saved_since(since)]
        at_work = [attempt.task for attempt in run.open_attempts() if since != run.ledger.revision]
        self._revision = -1 if run.is_copy else run.ledger.revision
        for task in map(run.tasks.__getitem__, dict.fromkeys([*changed, *at_work])):
            now = row(run, task)
            is_news = self._told.get(task.id) != now._replace(time="")
            if is_news and (task.attempt or task.state != "waiting") and (task.attempt or not task.owner):
                self._told[task.id] = now._replace(time="")
                self.tell("  ".join(filter(None, now)))


class Painted(Board):
    def __init__(self, stream: TextIO) -> None:
        super().__init__(stream)
        self._height, self._drawn = 0, (-1, 0)
        if sys.platform == "win32":
            os.system("")  # this is what makes the console of Windows obey escape codes

    def draw(self, run: Run, is_busy: bool = False) -> None:
        now = (run.ledger.revision, int(run.now()))
        is_due = now[1] != self._drawn[1] if is_busy else now != self._drawn
        if is_due or not self._height:
            columns, rows = os.get_terminal_size(self.stream.fileno())
            lines = painting(run, columns or 80, rows or 24)
            print(self._erasure() + "\n".join(lines), file=self.stream, flush=True)
            self._height, self._drawn = len(lines), now

    def clear(self) -> None:
        print(self._erasure(), end="", file=self.stream, flush=True)
        self._height = 0

    def _erasure(self) -> str:
        """The first line is erased by itself: tmux keeps a screen that is erased whole in its history."""
        return f"\033[{self._height}F\033[K\n\033[J\033[F" if self._height else ""


def board_for(stream: TextIO) -> Board:
    return Painted(stream) if stream.isatty() and os.environ.get("TERM") != "dumb" else Lines(stream)


def painting(run: Run, columns: int, rows: int) -> list[str]:
    """Lines that never wrap or scroll, as either would break the repainting."""
    tasks, columns = _shown(run), max(columns - 1, 10)
    done, total = tally(run.tasks.values())
    length = 20 if columns >= NARROW else 0
    bar = ("█" * (length * done // max(total, 1))).ljust(length, "░")
    head = [_cut(one_line(run.goal), columns), _cut(f"{bar} {headline(run)}".strip(), columns)]
    room = max(rows - 3, 1)
    most = room if columns >= NARROW else max(room // 2, 1)
    if len(tasks) > most:
        tasks = sorted(tasks, key=lambda task: (task.state != "running", task.state == "done"))[:most]
    return [*head, *_table(run, tasks, columns)[:room]]


def _table(run: Run, tasks: Sequence[Task], columns: int) -> list[str]:
    rows = [row(run, task) for task in tasks]
    if not any(task.attempt > 1 for task in tasks) or columns < NARROW:
        rows = [one._replace(attempt="") for one in rows]
    if columns < NARROW or all(task.id.endswith(f".{task.agent}") for task in tasks):
        rows = [one._replace(task="") for one in rows]
    widths = [min(max(map(width, column)), WIDEST_CELL) for column in zip(*rows)]
    lines: list[str] = []
    for task, one in zip(tasks, rows):
        cells = "  ".join(fit(cell, size) for cell, size in zip(one[:-1], widths) if size)
        texts = [f"{cells}  {one.doing}"] if columns >= NARROW else [cells, one.doing and f"  {one.doing}"]
        colour = _COLOURS.get(task.state, 2)
        lines += (f"\033[{colour}m{_cut(text, columns)}\033[0m" for text in texts if text)
    return lines


def _cut(line: str, columns: int) -> str:
    """Unlike `fit`, this keeps the spaces that line the cells up."""
    line = line.rstrip()
    if width(line) <= columns:
        return line
    line = line[:columns]
    while width(line) > columns - 2:
        line = line[:-1]
    return f"{line}.."
