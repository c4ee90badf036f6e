"""A pull request for a project's branch: its text, and the command that opens it. Baton never runs that."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from baton.base.files import write_text
from baton.base.text import inline, one_line
from baton.core.store.run import Run
from baton.core.work.secrets import hide
from baton.git import commits, taking
from baton.keys.repo import facts as code
from baton.keys.repo.facts import Branch
from baton.keys.repo.state import work_of
from baton.playbooks.team import evidence
from baton.playbooks.team.model import Project, projects, work
from baton.playbooks.team.words import say

TITLE = 100  # characters


class PullRequest(NamedTuple):
    title: str
    body: str  # the path of its text
    command: str


def of(run: Run, project: Project, branch: Branch) -> PullRequest | None:
    """None if there is nothing to take, or its text has yet to be written."""
    path = _path(run, project)
    if not branch.take or not path.exists():
        return None
    title = commits.shortened(one_line(project.goal.partition("\n")[0], 2000), TITLE)
    push = ["git", "push", "-u", "origin", branch.name]
    create = ["gh", "pr", "create", "--base", project.branch, "--head", branch.name, "--title", title]
    steps = (["cd", project.repo], push, [*create, "--body-file", str(path)])
    return PullRequest(title, str(path), taking.in_turn(*map(shlex.join, steps)))


def write_all(run: Run) -> None:
    for project in projects(run):
        branch = code.branch(run, project.name)
        if branch.commits:
            write_text(_path(run, project), hide(run, "\n\n".join(_parts(run, project, branch))) + "\n")


def _path(run: Run, project: Project) -> Path:
    return run.folder / f"pull-request-{project.name}.md"


def _parts(run: Run, project: Project, branch: Branch) -> Iterator[str]:
    """It will be published, so it has no path of this machine. Only the user's own words act as Markdown."""

    def bullet(text: str) -> str:
        for folder in (run.folder, project.repo):
            text = text.replace(f"{folder}{os.sep}", "")
        return f"- {inline(text, 2000)}"

    lang, tasks = run.lang, [task for task in work(run, project.name) if not task.dropped]
    inside = [task for task in tasks if code.is_in(run, task, branch)]
    changes = (f"{task.title} · {code.size(lang, work_of(run, task).change)}" for task in inside)
    lists = {
        "pr_changes": [bullet(change) for change in changes],
        "pr_left_out": [bullet(task.title) for task in tasks if task not in inside],
        "pr_tests": [bullet(next(code.headlines(run, branch)))],
        "criteria": [
            "\n  ".join([f"- {item}", *map(bullet, shown)])
            for item, shown in evidence.findings(run, project, branch)
        ],
    }
    yield project.goal
    for key, lines in lists.items():
        if lines:
            yield f"## {say(lang, key)}"
            yield "\n".join(lines)
