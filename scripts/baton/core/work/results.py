"""What a task has delivered: its text, its files and its promised output."""

from __future__ import annotations

import os
from itertools import islice
from pathlib import Path

from baton.base.files import write_text
from baton.base.results import read_result
from baton.core.step.evidence import verdict
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.transport import Job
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
    if result.problem and result.text.count("\ufffd") * 20 >= len(result.text):
        return result.problem
    text = hide_gateway(result.text)
    marker = markers.ending(text)
    if marker and marker.kind != markers.DONE and hide(run, marker.body) == task.note:
        return ""
    return marker.body if marker else text.strip()


def artifacts(run: Run, task: Task) -> list[Path]:
    """The files in the task's artifacts folder, without links and hidden or ignored files."""
    top = run.artifacts_folder(task)
    if not task.attempt or os.path.islink(top) or os.path.islink(top.parent):
        return []
    return list(islice(shareable_files(top), MAX_ARTIFACTS))


def output_exists(run: Run, task: Task) -> bool | None:
    """Whether the task's `output` is there. None if that cannot be told from here, as for a URL."""
    attempt = run.attempt_of(task)
    if not task.output or "://" in task.output or run.spec(task).get("files") is False:
        return None
    folders = (attempt.folder if attempt else "", run.cwd, str(run.artifacts_folder(task)))
    path = os.path.expanduser(task.output)
    if any(os.path.exists(os.path.join(folder, path)) for folder in folders if folder):
        return True
    is_a_path = "/" in path or "\\" in path or bool(os.path.splitext(path)[1])
    return False if is_a_path else None
