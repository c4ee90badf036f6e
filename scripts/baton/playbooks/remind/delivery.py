"""Typing one reminder into its pane."""

from __future__ import annotations

from baton.core.store.run import Run
from baton.playbooks.remind.schedule import Reminder, ReminderState
from baton.terminal import send
from baton.terminal.pane import Terminal
from baton.terminal.screen import BUSY, EXITED, UNKNOWN
from baton.terminal.tmux import NoPane, TmuxError
from baton.transports.pane.claims import is_taken

SETTLED = 30.0  # seconds of silence after which a program that cannot be seen to read counts as idle


def gone(reminder: Reminder) -> str:
    return f"the pane {reminder.to['name']} is gone"


def deliver(run: Run, reminder: Reminder) -> tuple[ReminderState, str]:
    """The key is noted on the pane along with the Enter, so a driver killed here cannot send it twice."""
    note = send.message(reminder.note, key=f"{reminder.id}:{reminder.deliveries}")
    try:
        terminal = Terminal.find(reminder.to["pane"], run.socket, reminder.to["cli"])
        if terminal.pane.pid != reminder.to["pid"] or terminal.pane.dead:  # ids start again with each server
            return "failed", gone(reminder)
        with send.exclusive(terminal, 0) as mine:
            free = mine and (terminal.note.has_entered(note.key) or not _is_working(terminal))
            result = (
                send.deliver(terminal, note, 0, 1)
                if free
                else send.Delivery(BUSY, f"{terminal.pane.name} is busy")
            )
    except NoPane:
        return "failed", gone(reminder)
    except TmuxError as error:
        return "waiting", str(error)
    if result.sent:
        return "delivered", ""
    reason = f"{terminal.pane.name} is at a shell" if result.state == EXITED else result.reason
    return "failed" if result.state in (send.REJECTED, send.STUCK) else "waiting", reason


def _is_working(terminal: Terminal) -> bool:
    """What a send does not see: a task that holds the pane, or a plain program that is not reading."""
    state = terminal.look().state
    unsure = state == UNKNOWN and bool(terminal.profile and terminal.profile.reads_lines)
    return is_taken(terminal, state, "reminder") or (unsure and terminal.quiet < SETTLED)
