"""The tmux windows of the members that run an interactive CLI."""

from __future__ import annotations

from collections.abc import Sequence

from baton.core.store.run import Run
from baton.playbooks.kit import windows
from baton.playbooks.kit.casting import has_window
from baton.playbooks.team.model import TeamState


def session_of(run: Run) -> str:
    return f"baton-{run.token}"


def are_used(run: Run) -> bool:
    return any(map(has_window, TeamState(run).roles.values()))


def seated(run: Run) -> Sequence[str]:
    """The members whose window is open."""
    names = windows.opened(run.socket, session_of(run)) if are_used(run) else ()
    return [name for name in names if name in TeamState(run).members]


def close(run: Run, *names: str) -> None:
    windows.close(run, {name: run.agents[name] for name in names})


def close_all(run: Run) -> None:
    close(run, *seated(run))
