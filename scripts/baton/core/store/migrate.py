"""Bringing a ledger that an earlier release wrote up to today's format. It runs once, when it is opened."""

from __future__ import annotations

from typing import Any

from baton.core.store import migrate_team

Record = dict[str, Any]


def from_format_1(store: Record, tasks: list[Record], attempts: list[Record]) -> None:
    """Change the stored values and records in place."""
    by_id = {task["id"]: task for task in tasks}
    for task in tasks:
        task["serves"], task["owner"] = task.pop("gate_of", ""), task.pop("gate_kind", None) or ""
    for attempt in attempts:
        _own_its_work(attempt, by_id[attempt["task"]], by_id)
    for task in tasks:
        if task.get("state") == "blocked" and not task.get("asks"):  # the first release stored no kind
            task["asks"] = "refused"
    offered = store.get("question_options", {})
    store["question_options"] = {key: {name: name for name in names} for key, names in offered.items()}
    if store.get("playbook") == "team":
        migrate_team.from_format_1(store, tasks, attempts)


def _own_its_work(attempt: Record, task: Record, tasks: dict[str, Record]) -> None:
    """The attempts at one instruction shared a folder, and nothing said what they had built on."""
    version = attempt.get("version", 0)
    attempt["files"] = f"artifacts/{task['id']}" + (f"@{version + 1}" if version else "")
    was_given_up = attempt.get("outcome") in ("failed", "cancelled", "withdrawn", "superseded")
    attempt["may_go_on"] = was_given_up and not attempt.get("marker")
    if attempt["number"] != task.get("attempt") or version != task.get("version", 0):
        return
    before = (tasks[name] for name in task.get("after", ()))
    task["built_on"] = {one["id"]: one.get("attempt", 0) for one in before if one.get("state") == "done"}
    is_its_question = (attempt.get("outcome"), attempt.get("detail")) == ("blocked", task.get("note"))
    if task.get("state") == "blocked" and not task.get("asks") and is_its_question:
        task["asks"] = "blocked"
