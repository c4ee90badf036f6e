"""A quick, true look at a run that no driver may have stepped lately. It changes nothing."""

from __future__ import annotations

from baton.base.results import read_result
from baton.core.hooks import NoHooks
from baton.core.store.run import Run
from baton.core.transport import WORKING, Job, Transports, transport_for


def preview(run: Run, transports: Transports) -> Run:
    """A copy of the run that has taken in what its agents did."""
    copy = run.copy()
    jobs = [
        job for job in (Job(copy, attempt) for attempt in copy.open_attempts()) if _has_news(job, transports)
    ]
    if jobs:
        # Most looks find every agent still at work, and check_status.py starts much faster without this.
        from baton.core.step.watcher import DryWatcher

        watcher = DryWatcher(copy, transports, NoHooks(copy))
        for job in jobs:
            watcher.follow(job)
    return copy


def _has_news(job: Job, transports: Transports) -> bool:
    transport, attempt = transport_for(transports, job.spec), job.attempt
    if (
        transport.needs_courier
    ):  # a gateway can take seconds, so it is asked only if the file may end the task
        from baton.core.step.evidence import verdict

        return bool(verdict(read_result(job.result_path).text, ""))
    if not transport.expires or attempt.question or attempt.accepted or attempt.deadline <= job.run.now():
        return True
    return transport.observe(job).status != WORKING
