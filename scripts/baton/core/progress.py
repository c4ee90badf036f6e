"""How far a run has come."""

from __future__ import annotations

from baton.core.run import Run
from baton.core.text import duration
from baton.core.words import say


def elapsed(run: Run) -> float:
    return float((run.get("ended_at") if run.get("ended") else run.now()) - run.get("created"))


def headline(run: Run) -> str:
    done = sum(task.state == "done" for task in run.tasks.values())
    progress = say(run.lang, "progress", done=done, total=len(run.tasks))
    return f"{say(run.lang, run.state)} · {progress} · {duration(elapsed(run))}"
