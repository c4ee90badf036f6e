"""Calling work off: a message that is still in the box, or a turn that runs."""

from __future__ import annotations

from baton.terminal.box import holds
from baton.terminal.note import digest
from baton.terminal.pane import Terminal
from baton.terminal.screen import BUSY, ERROR, EXITED, IDLE, UNKNOWN
from baton.terminal.send import Message, erase, pauses


def withdraw(terminal: Terminal, sending: Message) -> None:
    """Take a message that was pasted, and never entered, out of the box."""
    screen, note = terminal.look(), terminal.note
    pasted = note.key == digest(sending.key) and not note.entered
    if pasted and terminal.profile and holds(screen, sending.text, terminal.profile):
        erase(terminal)


def interrupt(terminal: Terminal) -> bool:
    """Stop the running turn, and say whether none runs now. A dialog or a draft is left alone."""
    screen, reads_lines = terminal.look(), terminal.reads_lines
    working = screen.state == BUSY or (reads_lines and screen.state == UNKNOWN)
    if not working or (screen.draft and not reads_lines) or terminal.pane.synchronized:
        return screen.state in (IDLE, ERROR, EXITED)
    terminal.type(terminal.keys("C-c" if reads_lines else "Escape"))
    stopped = any(terminal.look().state != BUSY for _ in pauses(10))
    # A turn stopped before its first word puts its prompt back in the box, a moment later.
    if stopped and not reads_lines and any(terminal.look().draft for _ in pauses(1.5)):
        erase(terminal)
    return stopped
