"""Running the plan's `notify` once for each ending or question. Its failure loses nothing."""

from __future__ import annotations

import time
from pathlib import Path

from baton.base import environment
from baton.base.files import write_text
from baton.base.process import supervisor
from baton.core.store.run import Run

PATIENT_WAIT, SHORT_WAIT = 10.0, 1.0  # seconds


def post(run: Run, summary: str) -> None:
    """Call this in the transaction that records the news, so that a crash cannot lose or repeat it."""
    run.notices += 1
    write_text(_folder(run, run.notices) / "brief.md", summary + "\n")


def deliver(run: Run) -> None:
    """Start the notices that have not been started, and log those that have ended."""
    for number in range(run.notices_ended + 1, run.notices + 1):
        failure = _failure(run, _folder(run, number))
        if failure is not None and number == run.notices_ended + 1:
            with run.ledger.transaction():
                run.notices_ended = number
                run.log("notify_failed" if failure else "notified", detail=failure)


def _failure(run: Run, folder: Path) -> str | None:
    """How a notice went: None while it runs, and empty if it went well."""
    if supervisor.state(folder).phase == "unstarted":
        env = {**environment.inherited(), "BATON_RUN": str(run.folder), "BATON_STATE": run.state}
        try:
            supervisor.start(folder, list(run.notify), Path(run.cwd), env)
        except OSError as error:
            return str(error)
    phase, status = supervisor.state(folder)
    if phase != "ended":
        return None
    return "" if status == 0 else f"exit status {status}; see {folder / 'stderr'}"


def await_delivery(run: Run, patient: bool = False) -> None:
    """Give a notice a moment before this process ends: OpenClaw stops what an `exec` call leaves behind."""
    stop = time.monotonic() + (PATIENT_WAIT if patient else SHORT_WAIT)
    while run.notices_ended < run.notices and time.monotonic() < stop:
        with run.lock():
            deliver(run)
        time.sleep(0.01)


def _folder(run: Run, number: int) -> Path:
    return run.folder / "notices" / str(number)
