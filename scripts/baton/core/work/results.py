"""What a task has delivered: its text, its files and its promised output."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from baton.base.files import write_text
from baton.base.results import read_result
from baton.base.words import say
from baton.core.step.evidence import verdict
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.transport import Job
from baton.core.work.files import output_state
from baton.core.work.secrets import hide, hide_gateway, remember
from baton.core.work.shareable import shareable_files
from baton.replies import markers

MAX_ARTIFACTS = 200  # listed for a task


def keep(job: Job, text: str, counts: bool) -> str:
    """Store an attempt's text, never over the worker's file. Returns `Attempt.result`.

    A text that does not count goes beside the brief, where it cannot pass for a result.
    """
    run = job.run
    remember(run, text)
    own = run.result_path(job.task.id, job.number)
    written = read_result(own).text
    if not text or (counts and written == text):
        return ""
    # A file with its own verdict is the whole result, and the reply is only put by.
    is_whole = counts and text.startswith(written.rstrip()) and verdict(written, "")
    path = run.attempt_folder(job.task.id, job.number) / "reply.md"
    if counts and not is_whole and not own.parent.is_symlink():
        path = own.with_suffix(".full.md") if os.path.lexists(own) else own
    write_text(path, text)
    return "" if is_whole or path == own else path.relative_to(run.folder).as_posix()


def kept_text(job: Job) -> str:
    """The attempt's text, as `keep` left it."""
    return read_result(job.run.result_of(job.task._replace(attempt=job.number))).text


def has_result(run: Run, task: Task) -> bool:
    """False before the first attempt at the task as it now stands."""
    attempt = run.attempt_of(task)
    return attempt is not None and attempt.version == task.version


def result_text(run: Run, task: Task) -> str:
    """The task's result as the user may be shown it: `whole_result`, with secrets masked."""
    return hide(run, whole_result(run, task))


def whole_result(run: Run, task: Task) -> str:
    """The result that other agents work from, without its marker. Empty if the task's note says it all."""
    if not has_result(run, task):
        return ""
    result = read_result(run.result_of(task))
    if result.problem:
        return result.problem
    text = hide_gateway(result.text)
    marker = markers.ending(text)
    if marker and marker.kind != markers.DONE and hide(run, marker.body) == task.note:
        return ""
    return marker.body if marker else text.strip()


def all_artifacts(run: Run, task: Task) -> Iterator[Path]:
    """The files of the task's current attempt, without links and hidden or ignored files."""
    top = run.artifacts_folder(task)
    if not has_result(run, task) or os.path.islink(top) or os.path.islink(top.parent):
        return iter(())
    return iter(shareable_files(top))


def artifacts(run: Run, task: Task) -> list[Path]:
    """Those that are listed. `artifacts_note` counts the rest."""
    return list(islice(all_artifacts(run, task), MAX_ARTIFACTS))


def artifacts_note(run: Run, task: Task) -> str:
    """For the user, if the task has more files than are listed."""
    count = sum(1 for _ in all_artifacts(run, task))
    values = {"task": task.id, "count": count, "listed": MAX_ARTIFACTS, "folder": run.artifacts_folder(task)}
    return say(run.lang, "more_artifacts", **values) if count > MAX_ARTIFACTS else ""


def output_exists(run: Run, task: Task) -> bool | None:
    """Whether the task has written its `output`. None if that cannot be told from here, as for a URL."""
    state = output_state(run, task)
    return None if state == "unchecked" else state == "there"
