"""The part of migrate.py for a team's run, whose git work is now that of the plan key `repo`."""

from __future__ import annotations

import os
import re
from typing import Any

Record = dict[str, Any]

_DROPPED = re.compile(r"Dropped by |\S+ 放弃了这项任务")


def from_format_1(values: Record, tasks: list[Record], attempts: list[Record]) -> None:
    """Change the stored values and records in place."""
    projects, rules = values.get("projects", {}), values.get("rules", {})
    values["repos"] = {name: {**project, "path": project["repo"]} for name, project in projects.items()}
    timeout, push = rules.get("test_timeout", 1800.0), rules.get("push", False)
    values["repo_workflow"] = {"timeout": timeout, "push": push, "must_change": True}
    values["repo_checked"] = {commit: [["", passed]] for commit, passed in values.pop("passed", {}).items()}
    values["has_worktrees"] = not values.get("ended") or values.get("clearing", False)
    values["plan_keys"] = {"repo": None}
    for task in tasks:
        notes = task.get("data", {})
        if task["owner"] == "check":
            _point_at_the_new_gate(task, attempts)
        elif notes.get("kind") == "tests":
            _end_test_task(values, task, tasks, attempts)
        elif notes.get("kind"):
            task["given"] = {"repo": notes.get("project") or next(iter(projects))}
            task["chore"] = notes["kind"] != "work"
            values.update({f"{task['id']}:repo.{key}": value for key, value in _work(task, notes).items()})
            # The first release told a dropped task only by its note.
            if task.get("state") == "cancelled" and _DROPPED.match(task.get("note", "")):
                task["dropped"] = True


def _work(task: Record, notes: Record) -> Record:
    work = {key: notes[key] for key in ("branch", "start", "conflicts", "openings") if key in notes}
    work["version"] = task.get("version", 0)
    work["change"] = {"commit": notes.get("head", "")}
    work["tested"] = notes.get("tests") or {}
    work["hand_in"] = {**notes.get("hand_in", {}), "gate": "tests"}
    if notes["kind"] == "work" and task.get("state") == "done" and not task.get("verdicts"):
        work["tested_in_place"] = task.get("attempt", 0)
    return work


def _point_at_the_new_gate(chore: Record, attempts: list[Record]) -> None:
    """It was `orchestrate.py team run-tests`, and is started again if it was killed."""
    for spec in (chore["options"], *(one.get("spec") for one in attempts if one["task"] == chore["id"])):
        if spec and spec["argv"][-1] == "run-tests":
            python, script = spec["argv"][:2]
            spec["argv"] = [python, os.path.join(os.path.dirname(script), "baton", "keys", "repo", "gate.py")]


def _end_test_task(values: Record, task: Record, tasks: list[Record], attempts: list[Record]) -> None:
    """The first release ran the tests as a task of their own. The gate that takes its id runs them again."""
    task["chore"] = True
    if task.get("state", "waiting") not in ("waiting", "running"):
        return
    task["state"] = "cancelled"
    for attempt in attempts:
        if attempt["task"] == task["id"] and attempt.get("phase") != "closed":
            attempt.update(phase="closed", outcome="cancelled", ended=attempt["created"])
    author = next(one for one in tasks if one["id"] == task["id"].removesuffix(".tests"))
    values[f"{author['id']}:repo.tested_in_place"] = author.get("attempt", 0)
