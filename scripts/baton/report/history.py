"""Why a run acted: its events, and what a change by the user has set off."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any, Literal

from baton.base.text import fenced, one_line
from baton.base.words import say
from baton.core.control.steering import Change
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.work.secrets import hide

LOG_BYTES = 7_000


def tasks_named(run: Run, names: Sequence[str]) -> list[Task]:
    """All with no names. A task's name also stands for its gates, and a group's for its tasks."""
    return [
        task for task in run.tasks.values() if not names or {task.id, task.group, task.serves} & set(names)
    ]


def events(run: Run, names: Sequence[str] = ()) -> list[dict[str, Any]]:
    """Oldest first."""
    wanted = {task.id for task in tasks_named(run, names)}
    for name in set(names) - wanted - {task.group for task in run.tasks.values()}:
        run.task(name)
    found = []
    for event in run.ledger.events():
        if not names or event.data.get("task") in wanted:
            data = {
                key: hide(run, item) if isinstance(item, str) else item for key, item in event.data.items()
            }
            found.append({**data, "at": event.at, "kind": event.kind})
    return found


def log_text(run: Run, shown: Sequence[dict[str, Any]]) -> str:
    """The latest events that fit, fenced, since workers wrote some of their words."""
    lines: list[str] = []
    room = LOG_BYTES
    for event in reversed(shown):
        lines.append(line(event))
        room -= len(lines[-1].encode())
        if room < 0:
            break
    earlier = len(shown) - len(lines)
    more = f"\n{earlier} earlier events: use --json, or --task." if earlier else ""
    return f"{fenced(chr(10).join(reversed(lines)))}{more}\nRun: {run.folder}"


def line(event: dict[str, Any]) -> str:
    rest = {key: value for key, value in event.items() if value != ""}
    when = time.strftime("%m-%d %H:%M:%S", time.localtime(rest.pop("at")))
    subject = str(rest.pop("task", "")) + (f"#{rest.pop('number')}" if "number" in rest else "")
    words = [rest.pop("kind"), subject, rest.pop("state", "")]
    detail = f": {rest.pop('detail')}" if "detail" in rest else ""
    facts = f" ({', '.join(f'{key} {value}' for key, value in rest.items())})" if rest else ""
    return f"{when} {one_line(' '.join(map(str, filter(None, words))) + facts + detail, 260)}"


def change_lines(run: Run, verb: Literal["add", "amend", "drop"], change: Change) -> list[str]:
    lines = [say(run.lang, f"did_{verb}", tasks=_listed(change.tasks))]
    if change.dependents:
        lines.append(say(run.lang, f"{verb}_dependents", tasks=_listed(change.dependents)))
    if change.still_working:
        lines.append(say(run.lang, "old_instruction", agents=_listed(change.still_working)))
    return lines


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:20]) + (f" (+{len(names) - 20})" if len(names) > 20 else "")
