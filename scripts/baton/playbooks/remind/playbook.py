"""Delivering reminders. Their run has no tasks, and lasts while any of them waits."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

from baton.base.text import one_line
from baton.core.playbook import Playbook
from baton.core.step.engine import Engine
from baton.core.store.run import Run
from baton.playbooks.remind import schedule
from baton.playbooks.remind.schedule import Reminder, ReminderState
from baton.terminal import send
from baton.terminal.pane import Terminal
from baton.terminal.screen import BUSY, EXITED, UNKNOWN
from baton.terminal.tmux import NoPane, TmuxError
from baton.transports.pane.claims import is_taken

SETTLED = 30.0  # seconds of silence after which a program that cannot be seen to read counts as idle
LONGEST_PAUSE = 5.0  # between looks at a pane that is not ready


class Reminders(Playbook):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._next_look: dict[str, float] = {}

    def tick(self, engine: Engine) -> None:
        run, held = self.run, set()
        for reminder in schedule.due(run):
            pane = reminder.to["pane"]
            if pane in held or run.now() < self._next_look.get(pane, 0):
                continue
            state, reason = deliver(run, reminder)
            if state == "delivered":
                schedule.delivered(run, reminder)
                continue
            schedule.save(run, reminder._replace(state=state, detail=one_line(reason)))
            held.add(pane)  # later notes for this pane keep their order
            self._next_look[pane] = run.now() + min((run.now() - reminder.due) / 10, LONGEST_PAUSE)

    def conclude(self, state: str) -> str | None:
        if schedule.waiting(self.run):
            return None
        return (
            "failed" if any(reminder.state == "failed" for reminder in schedule.stored(self.run)) else "done"
        )

    def ending(self) -> None:
        for reminder in schedule.waiting(self.run):
            schedule.save(self.run, reminder._replace(state="cancelled"))

    def status(self) -> dict[str, Any]:
        return {"reminders": [facts(reminder) for reminder in schedule.stored(self.run)]}

    def sections(self) -> Sequence[tuple[str, Sequence[str]]]:
        return [("Reminders", [describe(reminder) for reminder in schedule.stored(self.run)])]


playbook = Reminders


def facts(reminder: Reminder) -> dict[str, Any]:
    return {
        "id": reminder.id,
        "note": reminder.note,
        "target": reminder.to["name"],
        "pane": reminder.to["pane"],
        "due": time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(reminder.due)),
        "every": reminder.every / 60 or None,
        "state": reminder.state,
        "deliveries": reminder.deliveries,
        "detail": reminder.detail,
    }


def describe(reminder: Reminder) -> str:
    due = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(reminder.due))
    repeat = f"every {reminder.every / 60:g} min" if reminder.every else ""
    parts = (reminder.id, reminder.state, due, repeat, reminder.to["name"], one_line(reminder.note, 120))
    return " · ".join(filter(None, (*parts, reminder.detail)))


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
    """Whether a pane that looks free is not: a task holds it, or a plain program in it is still at work."""
    state = terminal.look().state
    unsure = state == UNKNOWN and bool(terminal.profile and terminal.profile.reads_lines)
    return is_taken(terminal, state, "reminder") or (unsure and terminal.quiet < SETTLED)
