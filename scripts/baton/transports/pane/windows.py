"""Opening agents' windows ahead of their tasks, and closing them."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from baton.core.store.model import Spec
from baton.core.store.run import Run
from baton.terminal import launch, roles, send
from baton.terminal.pane import Terminal
from baton.terminal.profile import profile
from baton.transports.pane import spec as pane_spec
from baton.transports.pane.panes import Panes
from baton.transports.pane.sending import STARTUP


def warm(panes: Panes, run: Run, agents: Mapping[str, Spec]) -> None:
    """All the CLIs are started first, so that they load side by side. Then each is given its role."""
    opened = [(_open(panes, run, agent, spec), spec) for agent, spec in agents.items()]
    for terminal, spec in opened:
        if terminal and not _load_role(terminal, spec):
            return  # the others would keep the user waiting for the same reason


def close(panes: Panes, run: Run, agents: Mapping[str, Spec]) -> None:
    for agent, spec in agents.items():
        if "target" not in spec:
            session = spec.get("session", pane_spec.default_session(run))
            launch.close(panes.tmux(spec), session, spec.get("window", agent))


def _open(panes: Panes, run: Run, agent: str, spec: Spec) -> Terminal | None:
    tmux = panes.tmux(spec)
    if "target" in spec:
        return Terminal(tmux, tmux.find(spec["target"]), spec.get("cli"))
    window = pane_spec.window_for(run, agent, spec, panes.base)
    if not profile(window.cli).trusts(Path(window.cwd)):
        return None  # every window would show the user the same trust dialog
    pane = launch.start(tmux, window)
    return Terminal(tmux, pane) if pane.launched == window.mark else None


def _load_role(terminal: Terminal, spec: Spec) -> bool:
    """False if the window could not be made ready."""
    role = pane_spec.role(spec)
    with send.exclusive(terminal, 0) as mine:
        terminal.look()
        if mine and not terminal.pane.claim and not roles.is_loaded(terminal, *role):
            steps = roles.steps(terminal, send.message("load").key, *role, ahead=True)
            return roles.prepare(terminal, steps, STARTUP).sent
    return True
