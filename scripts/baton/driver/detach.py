"""Starting a driver that outlives the chat turn and the SSH connection."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from baton.base import environment
from baton.base.errors import BatonError
from baton.base.files import SCRIPTS, write_text
from baton.base.process import supervisor
from baton.base.text import one_line
from baton.core.store.run import Run
from baton.terminal import launch
from baton.terminal.send import pauses
from baton.terminal.tmux import NoPane, Tmux

STARTUP = 60.0
# A tmux server that was already running has an environment of its own. These go on a command line, so
# the gateway's secrets take another way: see `_with_gateways_secrets`.
_PASSED_ON = (
    "PATH",
    "HOME",
    "LANG",
    "CLAUDE_CONFIG_DIR",
    "OPENCLAW_HOME",
    "OPENCLAW_PROFILE",
    "OPENCLAW_STATE_DIR",
    "OPENCLAW_CONFIG_PATH",
    "OPENCLAW_GATEWAY_PORT",
)


def detach(run: Run, session: str = "") -> None:
    """Return once a driver has the run. A new one gets a window of `session`, where there is tmux."""
    if outlives_exec(session):
        with tempfile.TemporaryDirectory() as private:
            _in_tmux(run, session, Path(private, "secrets"))
    elif not run.has_driver():
        _supervised(run)


def outlives_exec(session: str) -> bool:
    """OpenClaw stops what an `exec` call leaves behind, but a tmux server is out of its reach."""
    return bool(session) and sys.platform != "win32" and bool(shutil.which("tmux"))


def _supervised(run: Run) -> None:
    folder = run.folder / "drivers" / f"{time.time_ns()}"  # a supervisor's folder serves once
    write_text(folder / "brief.md", "")  # its stdin
    supervisor.start(folder, [*_drive_argv(run), "--quiet"], run.folder, os.environ)
    for _ in pauses(STARTUP):
        exited = (folder / "exit").exists()
        run.ledger.refresh()
        if run.has_driver() or run.ended:
            return
        if exited:
            said = one_line((folder / "stderr").read_text(encoding="utf-8", errors="replace"), 600)
            raise BatonError(f"the driver stopped at once. Put this right, and try again: {said}")
    raise BatonError(f"no driver started within {STARTUP:.0f} s. Its output is in {folder}.")


def _in_tmux(run: Run, session: str, private_file: Path) -> None:
    tmux, window, starts = Tmux(run.socket), _driver_window(run, session), 0
    for _ in pauses(STARTUP):
        pane = launch.find_window(tmux, session, window.name)
        if run.has_driver() or run.ended:
            if pane:
                _close_on_exit(tmux, pane.id)
            return
        if pane and not pane.dead:
            continue
        if pane and starts >= 2:
            said = one_line(tmux.capture(pane.id, "-J", "-S", "-")[1], 600)
            raise BatonError(
                f"the driver in {pane.name} stopped at once. Put this right, and try again: {said}"
            )
        launch.start(tmux, _with_gateways_secrets(window, private_file))
        starts += 1
    raise BatonError(
        f"no driver started in {session}:{window.name} within {STARTUP:.0f} s. Look at that window."
    )


def _with_gateways_secrets(window: launch.Window, private_file: Path) -> launch.Window:
    """The driver reads the gateway, but tmux must not hold its secrets. So a file takes them, once."""
    names = [name for name in environment.withheld() if name in os.environ and name.isidentifier()]
    if not names:
        return window
    write_text(private_file, "".join(f"export {name}={shlex.quote(os.environ[name])}\n" for name in names))
    reading = ["sh", "-c", '. "$0"; rm -f "$0"; exec "$@"', str(private_file)]
    return window._replace(argv=[*reading, *window.argv], identity=window.argv)


def _close_on_exit(tmux: Tmux, pane_id: str) -> None:
    """The window was to outlast the driver only so that a failed start could be read there."""
    with suppress(NoPane):
        tmux.run(
            ["set-option", "-p", "-t", pane_id, "remain-on-exit", "off"],
            ["if-shell", "-F", "-t", pane_id, "#{pane_dead}", f"kill-pane -t {pane_id}"],
        )


def _drive_argv(run: Run) -> list[str]:
    return [sys.executable, str(SCRIPTS / "orchestrate.py"), "drive", str(run.folder)]


def _driver_window(run: Run, session: str) -> launch.Window:
    env = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    return launch.Window(
        session, f"driver-{run.token}", str(run.folder), _drive_argv(run), env=env, is_driver=True
    )
