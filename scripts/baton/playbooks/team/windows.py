"""The tmux windows of the members that run an interactive CLI."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from baton.base.errors import BatonError
from baton.core.store.run import Run
from baton.core.transport import transport_for
from baton.driver.wiring import Wiring
from baton.playbooks.team.model import TeamState
from baton.terminal import launch
from baton.terminal.pane import Terminal
from baton.terminal.tmux import Tmux


def session_of(run: Run) -> str:
    return f"baton-{run.token}"


def are_used(run: Run) -> bool:
    transports = Wiring(run.settings)
    return any("window" in transport_for(transports, spec).keys for spec in TeamState(run).roles.values())


def seated(run: Run) -> Sequence[str]:
    """The members that have a window."""
    panes = Tmux(run.socket).panes() if are_used(run) else ()
    own = (pane.window for pane in panes if pane.launched and pane.session == session_of(run))
    return [name for name in own if name in TeamState(run).members]


def activity(run: Run, name: str) -> str:
    """Text that changes while the member's CLI makes progress."""
    with suppress(BatonError):  # the transport reports a pane that has gone
        if are_used(run) and (pane := launch.find_window(Tmux(run.socket), session_of(run), name)):
            return Terminal(Tmux(run.socket), pane).fingerprint()
    return ""


def close(run: Run, name: str) -> None:
    if are_used(run):
        launch.close(Tmux(run.socket), session_of(run), name)


def close_all(run: Run) -> None:
    for name in seated(run):
        close(run, name)
