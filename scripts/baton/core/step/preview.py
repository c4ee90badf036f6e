"""Taking in what agents did on a copy of the ledger, touching no agent and no file."""

from __future__ import annotations

from baton.base.results import read_result
from baton.base.usage import Usage
from baton.core.hooks import NoHooks
from baton.core.step.evidence import verdict
from baton.core.step.watcher import Watcher
from baton.core.store.run import Run
from baton.core.transport import Job, Seen, Transports


class DryWatcher(Watcher):
    def _look(self, job: Job) -> Seen:
        return self.transport(job).observe(job)

    def measure(self, job: Job) -> Usage:
        return Usage()

    def keep(self, job: Job, text: str, counts: bool) -> str:
        return ""

    def write_brief(self, job: Job) -> None:
        pass

    def stop(self, job: Job) -> bool:
        return True

    def release(self, job: Job) -> None:
        pass


def preview(run: Run, transports: Transports) -> Run:
    """A quick, true look at a run that no driver may have stepped lately."""
    copy = run.copy()
    watcher = DryWatcher(copy, transports, NoHooks(copy))
    for attempt in copy.open_attempts():
        job = Job(copy, attempt)
        # A gateway can take seconds to answer, so it is asked only if the file may end the task.
        if not watcher.transport(job).observes_slowly or verdict(read_result(job.result_path).text, ""):
            watcher.follow(job)
    return copy
