"""The steps before a task: clear the context, then activate a role and let that turn end."""

from __future__ import annotations

import re
import subprocess
import sys
import time

from baton.base.files import SCRIPTS
from baton.terminal.note import digest
from baton.terminal.pane import Terminal
from baton.terminal.screen import BUSY, ERROR, IDLE
from baton.terminal.send import (
    PATIENCE,
    SENT,
    STUCK,
    Delivery,
    Paste,
    deliver,
    exclusive,
    message,
    obstacle,
    pauses,
)

CLEAR, ACTIVATE = "clear", "activate"


def steps(terminal: Terminal, key: str, clear: bool, activate: str, ahead: bool = False) -> dict[str, Paste]:
    """The messages to send, by stage.

    With `ahead`, no task follows at once. The pane's note then records the role, so that the next task can
    skip these steps.
    """
    texts = {CLEAR: terminal.profile.clear if clear and terminal.profile else "", ACTIVATE: activate.strip()}
    found = {stage: message(text, text[0] == "/", f"{key} {stage}") for stage, text in texts.items() if text}
    if ahead and found:
        last = list(found)[-1]
        found[last] = found[last]._replace(loaded=_name(terminal, clear, activate))
    return found


def _name(terminal: Terminal, clear: bool, activate: str) -> str:
    """Identifies a loaded role. It holds the pid, as a CLI that was started again has lost its role."""
    return digest(f"{terminal.process and terminal.process.pid} {clear} {activate.strip()}")


def is_loaded(terminal: Terminal, clear: bool, activate: str) -> bool:
    """Whether these very steps were the last thing to happen in the pane, and did not fail."""
    screen = terminal.look()
    if terminal.note.loaded != _name(terminal, clear, activate) or not terminal.shows_last_send(screen):
        return False
    cleared_since = activate and not (
        terminal.reads_lines or screen.prompt or screen.reply or screen.state == BUSY
    )
    return not cleared_since and screen.ending not in ("error", "interrupted", "rejected")


def finish(terminal: Terminal, stage: str, sent: Paste) -> Delivery:
    """Whether a step that was taken has had its effect. The box empties a moment before that shows."""
    screen = terminal.look()
    waited = time.time() - terminal.note.at
    if blocked := obstacle(terminal, screen):
        return blocked
    if terminal.reads_lines:
        over = screen.state == IDLE or min(terminal.quiet, waited) > 1
    elif stage == CLEAR:
        replied = terminal.profile and re.search(f"(?m)^{terminal.profile.bullet}", screen.conversation)
        over = screen.prompt in ("", sent.text) and not replied and not screen.ending
        if not over and waited > PATIENCE:
            return Delivery(STUCK, terminal.say("not_cleared"))
    elif screen.state == ERROR or screen.ending == "rejected":
        return Delivery(STUCK, terminal.say("not_activated", shown=screen.detail))
    else:
        over = bool(screen.reply or screen.ending) or waited > 3  # a command may be answered by no model
    return Delivery(SENT, "") if over else Delivery(BUSY, terminal.say("busy_with", text=sent.text[:40]))


def advance(terminal: Terminal, stage: str, sending: Paste, linger: float) -> Delivery:
    """Take one step as far as it goes without waiting. It is `sent` once it has had its effect."""
    result = deliver(terminal, sending, 0, linger)
    return finish(terminal, stage, sending) if result.sent else result


def prepare(terminal: Terminal, messages: dict[str, Paste], wait: float) -> Delivery:
    """Take the steps, waiting up to `wait` seconds for each. Call it inside `exclusive`."""
    result = Delivery(SENT, "")
    for stage, sending in messages.items():
        result = deliver(terminal, sending, wait)
        if not result.sent or sending.loaded:  # if it is ahead of time, the next task waits for its end
            break
        for _ in pauses(max(wait, PATIENCE)):
            if not (result := finish(terminal, stage, sending)).passing:
                break
        if not result.sent:
            break
    return result


def reload_later(terminal: Terminal, after: str, clear: bool, activate: str) -> None:
    """Have a process of its own take the steps, so that the driver can hand the next task on meanwhile."""
    pane = terminal.pane
    arguments = [pane.socket, pane.id, terminal.profile.name if terminal.profile else "", after, "1" * clear]
    subprocess.Popen(
        [sys.executable, "-BES", "-m", __name__, *arguments, activate],
        cwd=SCRIPTS,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _reload(socket: str, pane_id: str, cli: str, after: str, clear: str, activate: str) -> None:
    terminal = Terminal.find(pane_id, socket, cli)
    with exclusive(terminal, PATIENCE) as mine:
        terminal.look()
        # If the next task has got here first, it takes the steps itself.
        if mine and not terminal.pane.claim and terminal.note.key == digest(after):
            prepare(terminal, steps(terminal, f"after {after}", bool(clear), activate, ahead=True), 5)


if __name__ == "__main__":
    _reload(*sys.argv[1:])
