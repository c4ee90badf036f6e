"""What an agent is doing, and how many tools it has called. Transports note it, and the status reads it."""

from __future__ import annotations

import os

from baton.base.text import one_line, printable
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.transport import Doing, Job
from baton.core.work.secrets import hide

LINE_BYTES = 160


def note(job: Job, count: int, latest: str) -> None:
    """The turn has made `count` tool calls so far. `latest` says what the last one does."""
    doing = Doing(job)
    line = one_line(printable(hide(job.run, _short(job, latest))), LINE_BYTES) if latest else doing.activity
    if (doing.tool_calls, doing.activity) != (count, line):
        with job.run.ledger.transaction():
            doing.tool_calls, doing.activity = count, line


def _short(job: Job, call: str) -> str:
    """Without the folders that every path starts with, which would leave no room for the file's name."""
    folders = (str(job.run.folder), os.path.join(job.run.cwd, job.spec.get("cwd", "")))
    for folder in sorted(folders, key=len, reverse=True):
        call = call.replace(os.path.join(folder, ""), "") if os.path.basename(folder.rstrip(os.sep)) else call
    return call


def current(run: Run, task: Task) -> str | None:
    """The latest tool call of a task's agent, while that is at work."""
    attempt = run.attempt_of(task)
    is_at_work = attempt and attempt.phase == "sent" and not attempt.outcome
    return (Doing(attempt.handle).activity or None) if attempt and is_at_work else None


def tool_calls(run: Run, task: Task) -> int | None:
    """Over all its attempts, as a later one may build on what an earlier one looked up. None if unseen."""
    turns = [(attempt.handle, attempt.first_turn.get("handle", {})) for attempt in run.attempts(task.id)]
    counts = [Doing(handle).tool_calls for handles in turns for handle in handles]
    seen = [count for count in counts if count is not None]
    return sum(seen) if seen else None
