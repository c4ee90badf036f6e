"""Bringing a ledger that an earlier release wrote up to today's format. It runs once, when it is opened."""

from __future__ import annotations

from typing import Any

Record = dict[str, Any]


def from_format_1(store: Record, tasks: list[Record], attempts: list[Record]) -> None:
    """Change the stored values and records in place."""
    for task in tasks:
        task["serves"], task["owner"] = task.pop("gate_of", ""), task.pop("gate_kind", None) or ""
