"""Who takes a run's steps, for plans and playbooks alike.

In a terminal, the command itself does until the run ends. In a chat a command must return soon, so it takes a
few steps and says which calls keep the run going. A driver is a background process that lasts as long as the
run: `orchestrate.py drive`.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from baton.base.console import GOOD, Output
from baton.base.shell import in_exec
from baton.core.store.run import Run
from baton.core.transport import transport_for
from baton.core.work import answer
from baton.driver.advice import next_step, show
from baton.driver.chat import attachments, needs, summing_up
from baton.driver.chat.decide import Woken
from baton.driver.chat.state import Chat
from baton.driver.chat.turn import Conversation
from baton.driver.wiring import Wiring, engine_for, sessions_of
from baton.report import sharing
from baton.report.status import attachment

if TYPE_CHECKING:
    from baton.core.step.engine import Engine

WAIT_SECONDS = 107.0  # with start-up, under 110 s; OpenClaw moves an `exec` call to the background at 120 s


def advance(run: Run, as_json: bool, detach: bool = False, session: str = "") -> Output:
    """Drive a run that has been started or answered, in the way that suits its caller and its agents.

    With `detach` the driver outlives this command: in the tmux session `session`, if there is one.
    """
    if detach and not run.ended:
        return _started(run, _hand_over(run, as_json, session))
    # An `exec` call must not last, and only a model can send to a resident agent.
    if in_exec() or _has_residents(run):
        return step(run, as_json)
    return foreground(run, as_json)


def step(run: Run, as_json: bool, notes: Sequence[str] = (), has_cancelled: bool = False) -> Output:
    """Advance the run once, and say what its reader must do to keep it going."""
    talk = Conversation(engine_for(run, hand_out=True), as_json)
    talk.has_cancelled = has_cancelled
    talk.wait(0.0)
    return _started(run, talk.speak(waited=False, notes=notes))


def wait(
    run: Run,
    as_json: bool,
    timeout: float = WAIT_SECONDS,
    woken: Woken = "",
    no_job: bool = False,
    notes: Sequence[str] = (),
) -> Output:
    """Advance the run until its reader has something to do or the time is up."""
    talk = Conversation(engine_for(run, hand_out=True), as_json, woken, no_job)
    talk.only_looks = timeout == 0 and not (as_json or woken)
    talk.wait(timeout)
    return talk.speak(waited=timeout > 0, notes=notes)


def foreground(run: Run, as_json: bool) -> Output:
    """Drive the run until it ends, or waits for an answer that is not given at the terminal."""
    from baton.driver.person.attend import attend

    engine = engine_for(run)
    with run.driving():
        attend(engine, quiet=as_json)
    return Conversation(engine, as_json).speak(waited=False)


def drive(run: Run, quiet: bool) -> Engine:
    """Drive the run until it ends, through any wait for a person."""
    from baton.driver.person.attend import attend

    engine = engine_for(run)
    with run.driving():
        with run.lock():
            Chat(run).driver_asked = [0, run.now()]
        attend(engine, quiet, to_the_end=True)
    return engine


def report(run: Run, as_json: bool, to: str | None = None) -> Output:
    """Write the report as things stand, and show its summary. `to` is a folder that gets a copy."""
    engine = engine_for(run)
    summing_up.collect(engine)
    with run.lock():
        engine.collect()
        engine.write_report(run, engine.hooks)
        saved = sharing.save(run, sharing.destination(to), Path(attachment(run))) if to else []
    if saved:
        where = f"Saved: {saved[0]}" + (f", and {len(saved) - 1} more file(s) there" if saved[1:] else "")
        return show(run, engine.hooks, as_json, [where], results=False)
    files = attachments.of_run(run) if in_exec() and answer.is_settled(run) else []
    attach = (
        attachments.advice(run, *attachments.split(run, sessions_of(engine).host, files)) if files else []
    )
    return show(run, engine.hooks, as_json, [next_step(run), *attach], results=True)


@contextmanager
def cancelling(run: Run) -> Iterator[None]:
    """Around a `cancel` and its output. In a chat its own turn tells the user, so no job may get in first."""
    with suppress(OSError, sqlite3.Error), run.lock():  # a full disk must not keep the workers running
        Chat(run).stopping = in_exec() and not run.ended
    try:
        yield
    finally:
        if Chat(run).stopping:
            with suppress(OSError, sqlite3.Error), run.lock():
                Chat(run).stopping = False


def closed(engine: Engine, as_json: bool, warnings: Sequence[str] = ()) -> Output:
    """A run that has just been cancelled, with the calls that stop its sub-agents."""
    talk = Conversation(engine, as_json)
    talk.has_cancelled = True
    return talk.speak(waited=False, notes=warnings)


def _hand_over(run: Run, as_json: bool, session: str) -> Output:
    from baton.driver.detach import detach, outlives_exec

    # Where OpenClaw would stop a detached process, the model is asked for a background `exec` instead.
    detached = not in_exec() or outlives_exec(session)
    if detached:
        detach(run, session)
    with run.lock():
        Chat(run).handed_over = True
        Chat(run).driver_asked = [0, run.now() if detached else 0.0]
    return Conversation(engine_for(run), as_json).speak(waited=True)


def _has_residents(run: Run) -> bool:
    """Whether the run has an OpenClaw agent. One with no task counts, as a playbook may give it one."""
    specs = [run.spec(task) for task in needs.open_tasks(run)]
    named = [spec for name, spec in run.agents.items() if name != "*"]
    transports = Wiring(run.settings)
    return any(transport_for(transports, spec).needs_courier for spec in (*specs, *named))


def _started(run: Run, output: Output) -> Output:
    """A command that was asked only to start work has succeeded while the work goes on."""
    return output._replace(status=GOOD) if run.state == "running" else output
