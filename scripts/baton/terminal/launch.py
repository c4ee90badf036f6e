"""Starting programs in windows of Baton's own, and closing those windows and no others."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from baton.base import environment, locks
from baton.base.errors import BatonError
from baton.base.process import service
from baton.terminal.note import digest
from baton.terminal.pane import Terminal
from baton.terminal.profile import profile
from baton.terminal.send import Delivery, obstacle, pauses
from baton.terminal.tmux import Command, NoPane, Pane, Tmux, TmuxError


class Window(NamedTuple):
    """What to run, and where."""

    session: str
    name: str
    cwd: str
    argv: Sequence[str]
    cli: str = ""  # the profile; none for a plain command
    env: Mapping[str, str] = {}
    identity: Sequence[str] = ()  # `argv` without what differs from run to run, if anything does
    is_driver: bool = False  # it runs Baton itself, which reads the gateway

    @property
    def mark(self) -> str:
        """Stored on the pane. A pane with another mark runs something else, and must be started anew."""
        return f"{self.cli} {digest(repr([os.path.realpath(self.cwd), *(self.identity or self.argv)]))}"

    def check(self) -> None:
        if not re.fullmatch(r"[^\0-\x1f:.\\#$%@=][^\0-\x1f:.\\#$]{0,99}", self.session):
            raise BatonError(f"tmux cannot name a session {self.session!r}. Use letters, digits, - and _.")
        if not re.fullmatch(r"[^\0-\x1f\\#$]{1,100}", self.name):
            raise BatonError(f"tmux cannot name a window {self.name!r}. Use letters, digits, - and _.")
        if not os.path.isdir(self.cwd):
            raise BatonError(f"cannot start in {self.cwd}: it is not a folder. Correct the path.")
        if not self.argv:
            raise BatonError(f"the {self.cli} profile has no program of its own. Give its command line.")
        program = os.path.join(self.cwd, self.argv[0]) if os.path.dirname(self.argv[0]) else self.argv[0]
        if not shutil.which(program, path=self.env.get("PATH")):
            raise BatonError(f"{self.argv[0]!r} was not found. Install it or give its path.")


def cli_window(
    cli: str, session: str, name: str, cwd: str | Path, args: Sequence[str] = (), argv: Sequence[str] = ()
) -> Window:
    """`argv` replaces the profile's own command line, and `args` follow either."""
    chosen = profile(cli)
    start = argv or chosen.argv
    return Window(session, name, os.path.abspath(cwd), [*start, *args] if start else [], chosen.name)


def find_window(tmux: Tmux, session: str, name: str) -> Pane | None:
    """The pane that Baton started under this name, alive or dead."""
    panes = [pane for pane in tmux.panes() if (pane.session, pane.window) == (session, name)]
    own = [pane for pane in panes if pane.launched]
    if panes and not own:
        raise BatonError(
            f"the window {session}:{name} exists, and Baton did not create it. Choose another name."
        )
    return own[0] if own else None


def start(tmux: Tmux, window: Window, restart: bool = False) -> Pane:
    """Start the program without waiting for it. One that still runs there is kept, unless `restart`."""
    window.check()
    with _one_starter(tmux):
        pane = find_window(tmux, window.session, window.name)
        if pane and not pane.dead and not restart:
            return pane
        if pane:
            tmux.run(*_run_in(pane.id, window))
        else:
            _create(tmux, window)
        pane = find_window(tmux, window.session, window.name)
    if not pane:
        raise TmuxError(f"the window {window.session}:{window.name} closed at once. Check tmux's hooks.")
    return pane


@contextmanager
def _one_starter(tmux: Tmux) -> Iterator[None]:
    """Keep other processes from starting a window meanwhile. Two would each find none, and each make one."""
    beside = tmux.socket or _socket_named("default")
    os.makedirs(os.path.dirname(beside), mode=0o700, exist_ok=True)
    held = locks.acquire(f"{beside}.baton-lock")
    try:
        yield
    finally:
        locks.release(held)


def _socket_named(name: str) -> str:
    """The path that `tmux -L NAME` stands for."""
    user = 0
    if sys.platform != "win32":
        user = os.getuid()
    return os.path.join(os.environ.get("TMUX_TMPDIR", "/tmp"), f"tmux-{user}", name)


def socket_for_new_run() -> str | None:
    """None for the user's own server, unless Baton would have to start that inside the gateway's service."""
    needs_server = service.dies_with_gateway() and shutil.which("tmux") and not Tmux().panes()
    return _socket_named("baton") if needs_server and not service.in_own_scope() else None


def _start_outside_service(tmux: Tmux, first_session: Sequence[Command]) -> bool:
    """False if that cannot be done, for a server that holds none of the user's sessions."""
    if scope := service.in_own_scope():
        Tmux(tmux.socket, through=scope).run(*first_session)
        return True
    if tmux.socket:
        return False
    raise TmuxError(
        "no tmux server runs, and one that starts here would die at the gateway's next restart, with any "
        "session that you open in it. Run `tmux new-session -d` in a terminal first, or pass "
        f"--socket {_socket_named('baton')} for a server that only Baton uses."
    )


def _create(tmux: Tmux, window: Window) -> None:
    """One tmux call makes the window and marks it, so that no crash leaves it looking like a user's."""
    unique = f"baton-{os.urandom(4).hex()}"
    session, target = f"={window.session}:", f"={window.session}:={unique}"
    panes = tmux.panes()
    if any(pane.session == window.session for pane in panes):
        create = [["new-window", "-d", "-t", session, "-n", unique, "cat", "-"]]
    else:
        size = ["-x", "200", "-y", "50"]
        create = [["new-session", "-d", "-s", window.session, *size, "-n", unique, "cat", "-"]]
    # Only `create` goes through systemd-run, which would expand a `$` in the program's arguments.
    if not panes and service.dies_with_gateway() and _start_outside_service(tmux, create):
        create = []
    keep_name = ["set-option", "-w", "-t", target, "allow-rename", "off"]
    tmux.run(*create, keep_name, *_run_in(target, window), ["rename-window", "-t", target, "--", window.name])


def _run_in(target: str, window: Window) -> list[Command]:
    options = {"remain-on-exit": "on", "@baton_launched": window.mark, "@baton_note": ""}
    variables = [word for name, value in window.env.items() for word in ("-e", f"{name}={value}")]
    # tmux gives a command of one word to a shell, and puts its client's PATH over one given with -e.
    path = [f"PATH={window.env['PATH']}"] if "PATH" in window.env else []
    argv = (
        profile(window.cli).for_this_release(window.argv, window.env.get("PATH"))
        if window.cli
        else window.argv
    )
    # A pane inherits from the tmux server, which somebody else may have started with the gateway's secrets.
    withheld = [] if window.is_driver else [name for name in environment.withheld() if name not in window.env]
    unset = [word for name in withheld for word in ("-u", name)]
    folder = window.cwd.replace("#", "##")
    return [
        *(["set-option", "-p", "-t", target, name, value] for name, value in options.items()),
        ["respawn-pane", "-k", "-t", target, "-c", folder, *variables, "env", *unset, "--", *path, *argv],
    ]


def launch(tmux: Tmux, window: Window, wait: float = 60) -> tuple[Terminal, Delivery | None]:
    """Start a CLI and wait until it is ready. Returns its pane, and what is in the way if it is not."""
    terminal = Terminal(tmux, start(tmux, window))
    if terminal.pane.launched != window.mark:
        raise BatonError(
            f"{window.session}:{window.name} already runs another program, or in another folder. "
            "Close it, or choose another name."
        )
    for _ in pauses(wait):
        blocked = obstacle(terminal, terminal.look())
        if not blocked or not blocked.passing:
            break
    return terminal, blocked


def close(tmux: Tmux, session: str, name: str | None = None) -> int:
    """Close the panes that Baton started in a session, or in one of its windows, and count them.

    Anything a person has opened there stays, and so does the session while it holds anything.
    """
    own = [pane for pane in tmux.panes() if pane.launched and pane.session == session]
    own = [pane for pane in own if name in (None, pane.window)]
    if own:
        with suppress(NoPane):  # the server leaves with its last pane
            tmux.run(*(["kill-pane", "-t", pane.id] for pane in own))
    return len(own)
