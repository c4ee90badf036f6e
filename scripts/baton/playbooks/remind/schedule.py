"""The reminders that a run's ledger holds. Change them inside `with run.change():`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from baton.core.run import Run


class Reminder(NamedTuple):
    id: str
    due: float
    every: float  # seconds between deliveries, or 0 for a single one
    note: str
    to: Mapping[str, Any]  # a pane, or a member of a team
    state: str = "waiting"  # or delivered, failed, cancelled
    detail: str = ""  # why it is late, or why it failed
    deliveries: int = 0


def stored(run: Run) -> list[Reminder]:
    return [Reminder(**fields) for fields in run.get("reminders", {}).values()]


def waiting(run: Run) -> list[Reminder]:
    """Soonest first."""
    return sorted((one for one in stored(run) if one.state == "waiting"), key=lambda one: one.due)


def due(run: Run) -> list[Reminder]:
    now = run.now()
    return [one for one in waiting(run) if one.due <= now]


def save(run: Run, reminder: Reminder) -> Reminder:
    known = run.get("reminders", {})
    if known.get(reminder.id) != reminder._asdict():
        run.put("reminders", {**known, reminder.id: reminder._asdict()})
    return reminder


def add(run: Run, seconds: float, note: str, to: Mapping[str, Any], repeat: bool = False) -> Reminder:
    name = f"{run.get('token')}-{len(run.get('reminders', {})) + 1}"
    return save(run, Reminder(name, run.now() + seconds, seconds if repeat else 0.0, note, to))


def delivered(run: Run, reminder: Reminder) -> None:
    """A repeating reminder counts from this delivery, so missed ones do not pile up."""
    counted = reminder._replace(deliveries=reminder.deliveries + 1, detail="")
    again = counted._replace(due=run.now() + reminder.every)
    save(run, again if reminder.every else counted._replace(state="delivered"))
