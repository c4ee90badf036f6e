"""The commands whose output a model reads: advancing a run, and saying what to do next."""

from __future__ import annotations

from baton.cli.view import show
from baton.cli.wiring import engine_for, playbook_for
from baton.core.run import Run

WAIT_SECONDS = 110.0  # OpenClaw moves an `exec` call to the background at 120 s


def attend(run: Run, as_json: bool, timeout: float = 0.0) -> int:
    """Advance the run until its reader has something to do or the time is up, and print it."""
    engine = engine_for(run, hand_out=True)
    known = run.questions()
    engine.drive(lambda: engine.is_stuck() or not set(run.questions()) <= set(known), timeout)
    return show(run, engine.playbook, as_json)


def carry_out(run: Run, as_json: bool) -> int:
    """Drive the run until it ends or only a person can move it on, and print it."""
    engine = engine_for(run)
    with run.driving():
        engine.drive(engine.is_stuck)
    return show(run, engine.playbook, as_json)


def hand_over(run: Run, as_json: bool) -> int:
    """A detached driver has the run. Print it, with what its reader must do to hear how it ends."""
    return show(run, playbook_for(run), as_json)
