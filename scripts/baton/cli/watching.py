"""Following a run that another process drives: `check_status.py --watch` and `log --follow`."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator, Sequence

from baton.core.store.run import Run
from baton.core.work import activity
from baton.driver.person.board import board_for
from baton.driver.wiring import engine_for
from baton.report import history

PAUSE = 0.25


def watch(run: Run, quiet: bool) -> None:
    board = board_for(sys.stdout)
    for ahead in _looks(run):
        if not quiet:
            board.draw(ahead)


def follow(run: Run, names: Sequence[str], quiet: bool) -> None:
    """Print the events so far, and then each new event and tool call."""
    told, doing = 0, dict[str, str]()
    for _ in _looks(run, through_questions=True):
        events = history.events(run, names)
        lines, told = list(map(history.line, events[told:])), len(events)
        for task in history.tasks_named(run, names):
            latest = activity.current(run, task)
            if latest and latest != doing.get(task.id):
                doing[task.id] = latest
                lines.append(
                    history.line({"at": run.now(), "kind": "tool", "task": task.id, "detail": latest})
                )
        if lines and not quiet:
            print(*lines, sep="\n", flush=True)


def _looks(run: Run, through_questions: bool = False) -> Iterator[Run]:
    """The run with what its agents have done since, until it ends or nobody is at work on it or drives it."""
    engine = engine_for(run)
    while True:
        run.ledger.refresh()
        ahead = engine.foresee().run
        has_stopped = run.ended or (run.state == "needs_user" and not through_questions)
        is_over = has_stopped or not (ahead.open_attempts() or _is_driven(run))
        yield ahead
        if is_over:
            return
        time.sleep(PAUSE)


def _is_driven(run: Run) -> bool:
    """A `wait` holds no lasting lock, so give it a moment to show itself by moving the run on."""
    if run.has_driver():
        return True
    before = run.ledger.revision
    time.sleep(1.0)
    run.ledger.refresh()
    return run.ledger.revision != before
