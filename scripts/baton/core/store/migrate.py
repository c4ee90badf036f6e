"""Bringing a ledger that an earlier release wrote up to today's format. It runs once, when it is opened."""

from __future__ import annotations

from typing import Any

Record = dict[str, Any]


def from_format_1(store: Record, tasks: list[Record], attempts: list[Record]) -> None:
    """Change the stored values and records in place."""
    for task in tasks:
        task["serves"], task["owner"] = task.pop("gate_of", ""), task.pop("gate_kind", None) or ""
        if task.get("state") == "blocked" and not task.get("asks"):
            task["asks"] = "blocked" if _is_agents_question(task, attempts) else "refused"
    offered = store.get("question_options", {})
    store["question_options"] = {key: {name: name for name in names} for key, names in offered.items()}


def _is_agents_question(task: Record, attempts: list[Record]) -> bool:
    wanted = (task["id"], task.get("attempt"), "blocked", task.get("note"))
    return any(
        (one["task"], one["number"], one.get("outcome"), one.get("detail")) == wanted for one in attempts
    )
