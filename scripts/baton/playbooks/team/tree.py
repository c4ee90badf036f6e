"""The team as a tree, whole for the user and cut down to its own level for a member."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from baton.base import words
from baton.base.text import one_line
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.keys.repo.state import work_of
from baton.playbooks.team import roster
from baton.playbooks.team.model import (
    ENGINEER,
    ORCHESTRATOR,
    PM,
    Member,
    TeamState,
    projects,
    short_id,
    work,
)
from baton.playbooks.team.words import say
from baton.report.progress import tally_in_words


def members(run: Run) -> list[dict[str, Any]]:
    return [
        {"name": member.name, "role": member.role, "project": member.project or None, **_doing(run, member)}
        for member in roster.members(run)
    ]


def _doing(run: Run, member: Member) -> dict[str, Any]:
    if run.ended:
        return {"state": "closed", "task": None}
    task = run.tasks.get(roster.occupation(run, member.name))
    if not task:
        return {"state": "idle", "task": None}
    if any(attempt.question for attempt in run.open_attempts() if attempt.task == task.id):
        return {"state": "needs_user", "task": task.id}
    state = "waiting" if task.state == "waiting" else "testing" if task.gate else "working"
    return {"state": state, "task": task.id}


def progress(run: Run, project_name: str) -> str:
    return tally_in_words(run.lang, work(run, project_name))


def lines(run: Run, viewer: Member | None = None) -> Iterator[str]:
    role = viewer.role if viewer else ""
    if viewer and role == ENGINEER:
        yield from (_task(run, task) for task in work(run, viewer.project) if task.agent == viewer.name)
        return
    headed = ORCHESTRATOR in TeamState(run).members and role != PM
    if headed:
        yield _member(run, roster.member(run, ORCHESTRATOR), role)
    indent = "  " * headed
    for project in projects(run):
        if not viewer or viewer.project in ("", project.name):
            pm = roster.member(run, roster.pm_of(project.name))
            yield f"{indent}{_member(run, pm, role)} · {project.name}: {progress(run, project.name)}"
            staff = roster.engineers(run, project.name)
            yield from (f"{indent}  {_member(run, engineer, role)}" for engineer in staff)
            tasks = work(run, project.name)
            if role == ORCHESTRATOR:
                queued = sum(task.state == "waiting" for task in tasks)
                yield f"{indent}  {say(run.lang, 'queued', count=queued)}"
            else:
                yield from (f"{indent}  - {_task(run, task)}" for task in tasks)


def _member(run: Run, member: Member, viewer_role: str) -> str:
    doing = _doing(run, member)
    task = f" ({doing['task']})" if doing["task"] and viewer_role != ORCHESTRATOR else ""
    return f"{member.name}: {say(run.lang, 'member_' + doing['state'])}{task}"


def _task(run: Run, task: Task) -> str:
    branch = work_of(run, task).branch if work_of(run, task).start else ""
    trouble = "" if task.state == "done" else one_line(task.note, 300)
    facts = (short_id(task), words.say(run.lang, task.state), task.agent, branch, task.title, trouble)
    return " · ".join(filter(None, facts))
