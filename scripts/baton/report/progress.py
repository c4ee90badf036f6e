"""How far a run has come."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from baton.base.errors import BatonError
from baton.base.text import duration
from baton.base.words import say
from baton.core.store.model import Task
from baton.core.store.run import Run


def elapsed(run: Run) -> float:
    return (run.ended_at if run.ended else run.now()) - run.created


def tally(tasks: Iterable[Task]) -> tuple[int, int]:
    """How many tasks are done, and how many there are. Chores would make a run look further on than it is."""
    states = [task.state for task in tasks if not (task.chore or task.dropped or task.set_aside)]
    return states.count("done"), len(states)


def tally_in_words(lang: str, tasks: Iterable[Task]) -> str:
    tasks = list(tasks)
    done, total = tally(tasks)
    dropped = sum(task.dropped and not task.chore for task in tasks)
    return say(lang, "progress", done=done, total=total) + (
        say(lang, "and_dropped", count=dropped) if dropped else ""
    )


def headline(run: Run) -> str:
    progress = tally_in_words(run.lang, run.tasks.values())
    is_partial = run.state == "failed" and tally(run.tasks.values())[0]
    return (
        f"{say(run.lang, 'partly_done' if is_partial else run.state)} · {progress} · {duration(elapsed(run))}"
    )


def list_row(folder: Path) -> dict[str, Any]:
    """A run as `list` shows it."""
    row = {"id": folder.name, "run": str(folder)}
    try:
        run = Run(folder)
    except BatonError as error:
        return {**row, "state": "unreadable", "goal": str(error), "done": 0, "tasks": 0, "ended": None}
    run.close()
    done, total = tally(run.tasks.values())
    ended = run.ended_at if run.ended else None
    return {**row, "state": run.state, "goal": run.goal, "done": done, "tasks": total, "ended": ended}
