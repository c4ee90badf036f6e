"""The team's tmux session. tmux code is imported only when used, as a run may do without it."""

from __future__ import annotations

import re
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from baton.base.errors import BatonError
from baton.core.store.model import Attempt, Spec
from baton.core.store.run import Run
from baton.driver.wiring import Wiring
from baton.playbooks.project.roles import RELAY_ROLES
from baton.playbooks.project.state import ProjectState

if TYPE_CHECKING:
    from baton.terminal.launch import Window
    from baton.terminal.pane import Terminal

STARTUP = 60.0


def session_name(project: Path) -> str:
    """Two projects may have one name, so the path counts too."""
    name = re.sub(r"\W+", "-", project.name).strip("-")[:30]
    return f"baton-{name}-{zlib.crc32(bytes(project)) & 0xFFFFFF:06x}"


def has_tmux() -> bool:
    from baton.terminal.tmux import require_tmux

    with suppress(BatonError):
        return bool(require_tmux())
    return False


def takes(spec: Spec, key: str) -> bool:
    """Whether this kind of agent has such a setting. Only one in a terminal has a `window`."""
    return key in Wiring({"cwd": ""})(spec["via"]).keys


def window_for(role: str, spec: Spec, run_folder: Path) -> Window:
    """The window that the pane transport would open for this role."""
    from baton.transports.pane import spec as pane_spec

    window = pane_spec.with_policy(pane_spec.window(role, spec, "", ""), spec, run_folder)
    return window._replace(env={**window.env, "BATON_AGENT": role, "BATON_RUN": str(run_folder)})


def close(socket: str | None, session: str, name: str | None = None) -> None:
    """Close what Baton opened in the session, or in one of its windows. Without tmux there is nothing."""
    with suppress(BatonError):
        from baton.terminal import launch
        from baton.terminal.tmux import Tmux

        launch.close(Tmux(socket), session, name)


def remembers(attempt: Attempt) -> bool:
    """Whether the attempt's window is still there, and has been sent nothing since."""
    from baton.terminal.note import digest
    from baton.terminal.pane import Terminal
    from baton.terminal.screen import EXITED
    from baton.transports.pane.handle import Handle

    handle = Handle(attempt.handle)
    with suppress(BatonError):
        terminal = Terminal.find(handle.pane, handle.socket or None)
        return terminal.look().state != EXITED and terminal.note.key == digest(attempt.tag)
    return False


def open_relay(run: Run) -> None:
    """Open the relay's windows and load their roles, so that a handoff finds its role ready.

    This only saves time. Whatever is in the way here, the transport meets again and reports.
    """
    specs = {role: {**run.agents[role], "tests": ProjectState(run).test} for role in RELAY_ROLES}
    panes = {role: spec for role, spec in specs.items() if takes(spec, "window")}
    with suppress(BatonError):
        opened = [(_open(run, role, spec), spec) for role, spec in panes.items()]
        for terminal, spec in opened:
            if terminal and not _load(terminal, spec):
                return  # the others would keep the user waiting for the same reason


def _open(run: Run, role: str, spec: Spec) -> Terminal | None:
    from baton.terminal import launch
    from baton.terminal.pane import Terminal
    from baton.terminal.profile import profile
    from baton.terminal.tmux import Tmux

    tmux = Tmux(spec.get("socket") or run.socket)
    if "target" in spec:
        return Terminal(tmux, tmux.find(spec["target"]), spec.get("cli"))
    window = window_for(role, spec, run.folder)
    if not profile(window.cli).trusts(Path(window.cwd)):
        return None  # every window would put the same question to the user
    pane = launch.start(tmux, window)
    return Terminal(tmux, pane) if pane.launched == window.mark else None


def _load(terminal: Terminal, spec: Spec) -> bool:
    """False if the window could not be made ready."""
    from baton.terminal import roles, send

    role = spec["clear"], spec["activate"]
    with send.exclusive(terminal, 0) as mine:
        terminal.look()
        if mine and not terminal.pane.claim and not roles.is_loaded(terminal, *role):
            steps = roles.steps(terminal, send.message("load").key, *role, ahead=True)
            return roles.prepare(terminal, steps, STARTUP).sent
    return True
