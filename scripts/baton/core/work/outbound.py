"""Asking the user before a key that one agent printed goes to an agent on another machine.

That agent has only its brief to work from, and the key may be part of the work. So Baton neither sends nor
masks it unasked. One answer covers the agent for the whole run.
"""

from __future__ import annotations

from baton.base.files import write_text
from baton.base.results import read_result
from baton.base.words import say
from baton.core.transport import NEEDS_PERSON, Job, Seen
from baton.core.work import secrets

OPTIONS = ("mask", "reveal")


def question(job: Job) -> Seen | None:
    """What holds back a brief that has yet to go out. None if nothing does."""
    if job.agent in job.run.keys_for or not _unmeant_keys(job):
        return None
    detail = say(job.run.lang, "ask_outbound", agent=job.agent)
    return Seen(NEEDS_PERSON, detail=detail, options=OPTIONS, sent=False)


def answer(job: Job, option: str) -> None:
    job.run.keys_for = {**job.run.keys_for, job.agent: option}


def mask_if_told(job: Job) -> None:
    if job.run.keys_for.get(job.agent) == "mask" and (keys := _unmeant_keys(job)):
        write_text(job.folder / "brief.md", secrets.masked(job.brief, keys))


def _unmeant_keys(job: Job) -> list[str]:
    """The secrets in the brief, apart from those that the user's plan or inputs give to this agent."""
    if job.spec.get("files") is not False or job.task.is_check:
        return []
    run, task = job.run, job.task
    found = secrets.within(run, job.brief)
    inputs = (read_result(run.folder / name).text for name in (*run.inputs, *task.inputs) if found)
    meant = "\n".join([*inputs, *job.spec.get("env", {}).values(), *(said for _, said in task.answers)])
    return [key for key in found if key not in meant]
