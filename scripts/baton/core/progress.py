"""How far a run has come."""

from __future__ import annotations

from baton.core.run import Run
from baton.core.text import duration
from baton.core.words import say


def elapsed(run: Run) -> float:
    return float((run.get("ended_at") if run.get("ended") else run.now()) - run.get("created"))


def tally(run: Run) -> tuple[int, int]:
    """How many tasks are done, and how many there are. Chores would make a run look further on than it is."""
    states = [task.state for task in run.tasks.values() if not task.chore]
    return states.count("done"), len(states)


def headline(run: Run) -> str:
    done, total = tally(run)
    progress = say(run.lang, "progress", done=done, total=total)
    return f"{say(run.lang, run.state)} · {progress} · {duration(elapsed(run))}"
