"""Running tmux, and finding panes by their exact names."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from baton.base import environment
from baton.base.errors import BatonError

Command = Sequence[str]


class TmuxError(BatonError):
    """tmux refused a command, or is not answering."""


class NoPane(TmuxError):
    """The pane, or its whole server, is not there."""


class Pane(NamedTuple):
    id: str
    pid: int
    session: str
    window: str
    window_index: int
    number: int  # within its window
    dead: bool
    command: str
    title: str
    cwd: str
    tty: str
    socket: str
    input_off: bool
    synchronized: bool
    width: int
    cursor_y: int
    history: int
    activity: int  # when its window last had output, in whole seconds
    # Baton's own user options. They live and die with the pane, which no file would.
    launched: str
    claim: str
    note: str

    @property
    def name(self) -> str:
        return f"{self.session}:{self.window_index}.{self.number}"


_VARIABLES = (
    "pane_id pane_pid session_name window_name window_index pane_index pane_dead "
    "pane_current_command pane_title pane_current_path pane_tty socket_path pane_input_off "
    "pane_synchronized pane_width cursor_y history_size window_activity "
    "@baton_launched @baton_claim @baton_note"
)
# Titles and paths may hold any character, so the separators are ones that nobody can foresee.
_FIELD, _END = (f"<{os.urandom(4).hex()}>" for _ in range(2))
_FORMAT = _FIELD.join(f"#{{{name}}}" for name in _VARIABLES.split()) + _END
_GONE = (
    "no server running",
    "error connecting",
    "can't find",
    "server exited",
    "lost server",
    "no current",
    "no such",
)


def _parse(record: str) -> Pane:
    values: list[Any] = record.split(_FIELD)
    for index, kind in enumerate(Pane.__annotations__.values()):
        if "int" in str(kind):
            values[index] = int(values[index] or 0)
        elif "bool" in str(kind):
            values[index] = values[index] == "1"
    return Pane(*values)


def require_tmux() -> str:
    path = None if sys.platform == "win32" else shutil.which("tmux")
    if not path:
        raise BatonError(
            "tmux was not found. Install tmux 3.2 or later or, on Windows, use a headless CLI: "
            '{"via": "command", "cli": "claude", "permissions": "edits"}.'
        )
    return path


def set_option(pane: Pane, name: str, value: str) -> Command:
    return ["set-option", "-p", "-t", pane.id, f"@baton_{name}", value]


class Tmux:
    """One tmux server: the one at `socket`, or else the one that plain `tmux` would reach."""

    def __init__(self, socket: str | None = None, through: Sequence[str] = ()) -> None:
        """`through` is a command that runs tmux, such as systemd-run."""
        self.socket = os.path.abspath(os.path.expanduser(socket)) if socket else None
        self._argv = [*through, require_tmux(), "-u", *(["-S", self.socket] if self.socket else [])]

    def run(self, *commands: Command, stdin: str = "") -> str:
        """Run the commands in one call. The server does them all even if this process is killed."""
        argv = list(self._argv)
        for command in commands:
            # A final semicolon would end the command.
            argv += [f"{word[:-1]}\\;" if word.endswith(";") else word for word in command] + [";"]
        try:
            data = stdin.encode("utf-8", "replace")
            # This call may start the server, which hands its environment to every pane, the user's too.
            env = environment.inherited()
            done = subprocess.run(argv[:-1], input=data, capture_output=True, timeout=30, env=env)
        except subprocess.TimeoutExpired:
            raise TmuxError(
                "tmux did not answer within 30 s. Check that its server is not stopped."
            ) from None
        problem = done.stderr.decode("utf-8", "replace").strip()
        if done.returncode or problem.startswith("error"):  # a socket that cannot be made still exits with 0
            raise (NoPane if problem.startswith(_GONE) else TmuxError)(f"tmux said: {problem}")
        return done.stdout.decode("utf-8", "replace")

    def panes(self) -> list[Pane]:
        try:
            listing = self.run(["list-panes", "-a", "-F", _FORMAT])
        except NoPane:
            return []
        return [_parse(record) for record in listing.split(_END + "\n")[:-1]]

    def capture(self, pane_id: str, *flags: str) -> tuple[Pane, str]:
        """A pane and its screen, as of one instant."""
        show = ["display-message", "-p", "-t", pane_id]
        # A server that dies in mid-answer leaves its client with status 0, so the answer marks its own end.
        # The second try tells such a death from an answer that was cut short for another reason.
        for _ in range(2):
            answer = self.run([*show, _FORMAT], ["capture-pane", "-p", "-t", pane_id, *flags], [*show, _END])
            parts = answer.split(_END + "\n")
            if len(parts) == 3:
                return _parse(parts[0]), parts[1]
        raise NoPane("tmux ended before it had answered")

    def find(self, target: str) -> Pane:
        """The pane that `%ID`, `SESSION`, `SESSION:WINDOW` or `SESSION:WINDOW.PANE` names.

        tmux itself would settle for a prefix or a pattern, and so for somebody else's pane.
        """
        panes = self.panes()
        found = list({pane.id: pane for pane in panes if target in _spellings(pane)}.values())
        if len(found) == 1:
            return found[0]
        if not panes:
            where = f" at {self.socket}" if self.socket else ""
            raise NoPane(
                f"there is no pane {target!r}: no tmux server runs{where}. Start one, or check --socket."
            )
        listed = ", ".join(f"{pane.name} ({pane.window}, {pane.command})" for pane in (found or panes)[:40])
        problem = f"{target!r} fits {len(found)} panes" if found else f"there is no pane {target!r}"
        raise NoPane(f"{problem}. Choose from: {listed}.")


def _spellings(pane: Pane) -> list[str]:
    windows = [f"{pane.session}:{window}" for window in (pane.window_index, pane.window)]
    return [pane.id, pane.session, *windows, *(f"{window}.{pane.number}" for window in windows)]


def own_pane() -> tuple[str, str] | None:
    """The socket and the pane id that this process runs in, if it runs in tmux."""
    server, pane_id = os.environ.get("TMUX"), os.environ.get("TMUX_PANE")
    return (server.rsplit(",", 2)[0], pane_id) if server and pane_id else None
