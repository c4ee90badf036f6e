"""Ending a run at the user's word. Its workers are stopped first, whatever else is broken."""

from __future__ import annotations

import sqlite3
from contextlib import suppress
from pathlib import Path

from baton.base.errors import BatonError
from baton.base.process import supervisor
from baton.base.results import fingerprint
from baton.base.words import say
from baton.core.hooks import NoHooks
from baton.core.step import notify, slow
from baton.core.step.engine import Engine
from baton.core.transport import BUSY, ENDED, ERROR, UNKNOWN, Job, Seen


def cancel(engine: Engine) -> list[str]:
    """End the run, keeping what has finished. Returns the tasks whose agents may still be working."""
    run = engine.run
    with run.lock():
        if not run.ended:
            with suppress(OSError, sqlite3.Error):
                run.ask("paused", say(run.lang, "paused"))  # so that a crash from here on leads to no retry
            jobs = [Job(run, attempt) for attempt in run.open_attempts()]
            stops = [(job, *_stop(engine, job)) for job in jobs]
            slow.stop(run)
            _record_somehow(engine, stops)
        notify.deliver(run)
    notify.await_delivery(run)
    return list(run.unstopped) if run.state == "cancelled" else []


def _stop(engine: Engine, job: Job) -> tuple[Seen, bool]:
    """How the attempt stood, and whether its agent has now stopped. No fault keeps the next from its turn."""
    seen, stopped = Seen(UNKNOWN), False
    with suppress(Exception):
        seen = engine.watcher.transport(job).observe(job)
    with suppress(Exception):
        has_ended = seen.status in (ENDED, ERROR) and not job.attempt.background
        stopped = has_ended or engine.watcher.stop(job)
    return seen, stopped


def _record_somehow(engine: Engine, stops: list[tuple[Job, Seen, bool]]) -> None:
    run = engine.run
    try:
        try:
            _record(engine, stops)
        except Exception as error:  # a playbook that cannot read its own files must not keep the run alive
            run.log("playbook_failed", detail=str(error))
            _record(Engine(run, engine.transports, NoHooks(run)), stops)
    except (OSError, sqlite3.Error) as error:
        left = ", ".join(job.agent for job, _, stopped in stops if not stopped)
        raise BatonError(
            f"the workers are stopped{f', apart from {left}' if left else ''}, but that could not be "
            f"recorded: {error}. Free some disk space, then run `cancel` again."
        ) from None


def _record(engine: Engine, stops: list[tuple[Job, Seen, bool]]) -> None:
    run, notes = engine.run, {}
    with run.change():
        for job, seen, stopped in stops:
            if not _close(engine, job, seen) and not stopped:
                job.update(may_go_on=True)
                notes[job.task.id] = engine.watcher.unstopped_note(job)
        for task in list(run.tasks.values()):
            if "consent" in run.asked:  # the question goes, but a retry must not pass for their word
                task = task._replace(needs_consent=True)
            if task.state in ("waiting", "running", "blocked"):
                run.save(task._replace(state="cancelled", note=notes.get(task.id, "")))
        run.asked = {}
        run.unstopped = list(dict.fromkeys([*notes, *run.unstopped]))
        engine.end("cancelled")


def _close(engine: Engine, job: Job, seen: Seen) -> bool:
    """Keep a result that was finished before the stop. True if there was one."""
    run, watcher = engine.run, engine.watcher
    if not job.attempt.outcome and seen.status != ERROR:
        watcher.settle(job, seen)
    job = Job(run, job.attempt)  # `settle` may have begun the short question
    has_ended = bool(job.attempt.outcome) and job.attempt.phase == "closed"
    if not job.attempt.outcome:
        # What a process had written when it was stopped was not final, and must not count later either.
        is_cut_short = seen.status in BUSY and watcher.transport(job).expires
        judged = fingerprint(job.result_path) if is_cut_short else job.attempt.judged
        job.save(job.attempt._replace(outcome="cancelled", ended=run.now(), judged=judged, accepted=False))
    watcher.close(job)
    return has_ended


def stop_without_ledger(folder: Path) -> list[str]:
    """Stop the processes of a run whose ledger is damaged. Returns what could not be stopped."""
    claims = [*folder.glob("attempts/**/claim"), *folder.glob("slow/*/*/claim")]
    running = (claim.parent for claim in claims if supervisor.state(claim.parent).phase == "running")
    return [left for worker in running for left in supervisor.stop(worker)]
