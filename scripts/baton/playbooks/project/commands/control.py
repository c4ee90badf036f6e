"""Setting a project's run going, or going again."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from pathlib import Path

from baton.base.console import NOT_YET, Output
from baton.base.errors import BatonError
from baton.core.control import answers
from baton.core.store.run import Run
from baton.driver.drive import advance
from baton.driver.wiring import engine_for
from baton.playbooks.kit import windows
from baton.playbooks.kit.casting import has_tmux
from baton.playbooks.project import progress
from baton.playbooks.project.flows import CASTS
from baton.playbooks.project.roles import RELAY_ROLES, check_no_orchestrix_hook
from baton.playbooks.project.state import ProjectState, session_name
from baton.playbooks.project.turns import turn_of


def add_detach(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--detach", action="store_true", help="leave a driver with it, and return at once")


def check_free(others: Iterable[Run]) -> None:
    """Two teams in one working tree would commit each other's half-done work."""
    for run in others:
        if run.open_attempts():
            engine_for(run).collect()  # its turn may have ended with no driver there to see it
        if run.state == "running" or run.open_attempts():
            raise BatonError(
                f"the project's `{ProjectState(run).flow}` run is at work ({run.folder}). Let it finish, or "
                "first use `project pause` (and let the turn in progress end) or `project stop`."
            )


def check_relay(project: Path, flow: str, uses_orchestrix: bool) -> None:
    if uses_orchestrix and flow in CASTS:
        check_no_orchestrix_hook(project)


def revive(run: Run, past_limit: bool) -> None:
    """Lift a pause, and try again what failed or was stopped. An open question stays open."""
    state = ProjectState(run)
    check_relay(state.project, "develop" if state.then_develop else state.flow, state.orchestrix)
    with run.lock():
        answers.resume(run)
        stopped = [
            task.id
            for task in run.tasks.values()
            if (task.state in ("failed", "cancelled") and not (task.dropped or task.owner))
            or (past_limit and task.state == "blocked" and not task.attempt)
        ]
        if stopped:
            answers.retry(engine_for(run), stopped)


def drive(run: Run, detached: bool, as_json: bool) -> Output:
    state = ProjectState(run)
    relays = any(turn_of(task).kind == "relay" and task.state != "done" for task in run.tasks.values())
    if relays and run.state == "running" and not run.has_driver():
        windows.warm(run, {role: {**run.agents[role], "tests": state.test} for role in RELAY_ROLES})
    session = session_name(state.project) if detached and has_tmux() else ""
    if detached and not run.ended:
        with run.change():
            state.session, state.detached = session or None, True
    said = advance(run, as_json, detached, session)
    return said._replace(status=NOT_YET) if run.state == "done" and progress.falls_short(run) else said
