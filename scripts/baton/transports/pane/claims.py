"""Keeping a pane for one attempt at a time, across runs. The claim is an option of the pane."""

from __future__ import annotations

import json
from pathlib import Path

from baton.base.errors import BatonError
from baton.core.store.ledger import Ledger
from baton.core.store.run import LEDGER
from baton.core.transport import Job
from baton.terminal.pane import Terminal
from baton.terminal.screen import ERROR, IDLE
from baton.terminal.tmux import set_option

ABANDONED = 30.0  # seconds that a pane may rest, its turn over, before another run's claim on it lapses


def claim(terminal: Terminal, job: Job | None) -> None:
    """With no job, the pane is free again."""
    terminal.tmux.run(
        set_option(terminal.pane, "claim", json.dumps([str(job.run.folder), job.tag]) if job else "")
    )


def holder(terminal: Terminal) -> str:
    """The tag of the turn that has claimed the pane."""
    return _read(terminal)[1]


def is_taken(terminal: Terminal, state: str, tag: str) -> bool:
    """Whether another turn than `tag` has the pane.

    A claim holds while its attempt is open. It lapses if the turn has long been over and nothing has recorded
    that, as when the other run's driver was killed.
    """
    folder, held_by = _read(terminal)
    is_over = terminal.note.has_entered(held_by) and state in (IDLE, ERROR)
    if held_by in ("", tag) or (is_over and terminal.quiet > ABANDONED):
        return False
    try:
        ledger = Ledger.load(Path(folder, LEDGER))
    except BatonError:
        return False
    ledger.close()
    return any(held_by in (attempt.tag, attempt.first_turn.get("tag")) for attempt in ledger.open.values())


def _read(terminal: Terminal) -> tuple[str, str]:
    try:
        folder, tag = json.loads(terminal.pane.claim)
    except (ValueError, TypeError):
        return "", ""
    return folder, tag
