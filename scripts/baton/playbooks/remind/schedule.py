"""The reminders that a run's ledger holds. Change them inside `with run.change():`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from baton.base.stored import State, StoredRecords
from baton.core.store.run import Run

ReminderState = Literal["waiting", "delivered", "failed", "cancelled"]


class Reminder(NamedTuple):
    id: str
    due: float
    every: float  # seconds between deliveries, or 0 for a single one
    note: str
    to: Mapping[str, Any]  # a pane, or a member of a team
    state: ReminderState = "waiting"
    detail: str = ""  # why it is late, or why it failed
    deliveries: int = 0


class Schedule(State):
    reminders = StoredRecords("reminders", Reminder)


def stored(run: Run) -> list[Reminder]:
    return list(Schedule(run).reminders.values())


def waiting(run: Run) -> list[Reminder]:
    """Soonest first."""
    return sorted(
        (reminder for reminder in stored(run) if reminder.state == "waiting"),
        key=lambda reminder: reminder.due,
    )


def due(run: Run) -> list[Reminder]:
    now = run.now()
    return [reminder for reminder in waiting(run) if reminder.due <= now]


def save(run: Run, reminder: Reminder) -> Reminder:
    Schedule(run).reminders = {**Schedule(run).reminders, reminder.id: reminder}
    return reminder


def add(run: Run, seconds: float, note: str, to: Mapping[str, Any], repeat: bool = False) -> Reminder:
    name = f"{run.token}-{len(stored(run)) + 1}"
    return save(run, Reminder(name, run.now() + seconds, seconds if repeat else 0.0, note, to))


def delivered(run: Run, reminder: Reminder) -> None:
    """A repeating reminder counts from this delivery, so missed ones do not pile up."""
    counted = reminder._replace(deliveries=reminder.deliveries + 1, detail="")
    again = counted._replace(due=run.now() + reminder.every)
    save(run, again if reminder.every else counted._replace(state="delivered"))
