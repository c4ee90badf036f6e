"""The morning report. Its facts come from git and the ledger; what an agent said is marked as such."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Optional

from baton import git
from baton.base import words
from baton.base.text import one_line
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.keys.repo import facts as code
from baton.keys.repo import worktrees
from baton.keys.repo.facts import Branch
from baton.keys.repo.state import work_of
from baton.keys.repo.words import say as say_of_code
from baton.playbooks.team import evidence, pull_request, roster, tree
from baton.playbooks.team.model import (
    ORCHESTRATOR,
    USER,
    Project,
    is_quiet,
    notes,
    projects,
    rules,
    short_id,
    work,
)
from baton.playbooks.team.words import say

COMMITS_SHOWN = 8
NOTES_SHOWN = 10
_INCIDENTS = ("nudged", "replaced", "restarted", "rate_limited", "moved", "relieved")

Tests = Literal["passed", "failed", "not_run"]
_TESTS: Mapping[Optional[bool], Tests] = {True: "passed", False: "failed", None: "not_run"}


class TaskFacts(NamedTuple):
    id: str
    state: str
    branch: Optional[str]
    head: Optional[str]
    commits: Sequence[str]
    tests: Tests
    tested_commit: Optional[str]
    integrated: bool
    merged: bool  # into the user's own branch
    pushed: bool


class ProjectFacts(NamedTuple):
    name: str
    repo: str
    branch: str
    base: str
    head: Optional[str]
    test_command: Optional[str]
    integration: Optional[str]
    integration_head: Optional[str]
    integration_tests: Tests
    take: Optional[str]  # the command, while there is something to take
    tasks: Sequence[TaskFacts]
    awaiting_review: Sequence[str]
    blockers: Sequence[str]
    pull_request: Optional[Mapping[str, str]]


def facts(run: Run) -> list[dict[str, Any]]:
    found = (_project_facts(run, project, code.branch(run, project.name)) for project in projects(run))
    return [{**known._asdict(), "tasks": [task._asdict() for task in known.tasks]} for known in found]


def _project_facts(run: Run, project: Project, branch: Branch) -> ProjectFacts:
    heads = git.branches(project.repo)
    own = heads.get(project.branch)
    merged = git.branches(project.repo, within=own) if own else {}
    tasks = [_task_facts(run, task, heads, merged, branch) for task in work(run, project.name)]
    request = pull_request.of(run, project, branch)
    return ProjectFacts(
        project.name,
        project.repo,
        project.branch,
        project.base,
        own,
        project.test or None,
        branch.name if branch.tip else None,
        branch.tip or None,
        _TESTS[branch.passed],
        branch.take,
        tasks,
        [task.branch for task in tasks if task.state == "done" and task.branch and not task.merged],
        list(_blockers(run, project)),
        request._asdict() if request else None,
    )


def _task_facts(
    run: Run, task: Task, heads: Mapping[str, str], merged: Mapping[str, str], branch: Branch
) -> TaskFacts:
    note, commits = work_of(run, task), worktrees.own_commits(run, task)
    tip = heads.get(note.branch) if note.start else None
    return TaskFacts(
        task.id,
        task.state,
        note.branch if tip else None,
        tip,
        commits,
        _TESTS[note.tested.passed],
        note.tested.commit or None,
        code.is_in(run, task, branch),
        bool(commits) and note.branch in merged,
        bool(commits) and rules(run).push and heads.get(f"origin/{note.branch}") == tip,
    )


def _blockers(run: Run, project: Project) -> Iterator[str]:
    asked = {question.key: question.text for question in run.questions()}
    for task in run.tasks.values():
        if notes(run, task).project != project.name or task.owner:
            continue
        if task.id in asked or task.state in ("failed", "skipped"):
            yield f"{task.id}: {one_line(asked.get(task.id, task.note), 500)}"
    yield from (f"{task.id}: {said}" for task, said in code.left_behind(run, project.repository))
    for event in run.ledger.events("told"):
        if event.data["blocker"] and event.data["project"] == project.name:
            yield say(run.lang, "said", by=event.data["by"], text=one_line(event.data["text"], 500))


def sections(run: Run) -> list[tuple[str, Sequence[str]]]:
    found: list[tuple[str, Sequence[str]]] = []
    for project in projects(run):
        branch = code.branch(run, project.name)
        lines = _lines(run, _project_facts(run, project, branch), branch)
        own = [*code.headlines(run, branch), *code.cautions(run, branch), *_notices(run, project, branch)]
        found.append((say_of_code(run.lang, "title", repo=project.name), own))
        found.append((f"{project.name} · {tree.progress(run, project.name)}", list(lines)))
        if branch.commits or run.ended:
            title = f"{project.name} · {say(run.lang, 'criteria')}"
            items = evidence.findings(run, project, branch)
            found.append((title, [" · ".join([item, *shown]) for item, shown in items]))
    now = [say(run.lang, "quiet")] if is_quiet(run) and not run.ended else []
    incidents = [say(run.lang, event.kind, **event.data) for event in run.ledger.events(*_INCIDENTS)]
    return [*found, (say(run.lang, "night"), [*now, *_notes(run, ORCHESTRATOR), *incidents])]


def notices(run: Run) -> list[str]:
    lines: list[str] = []
    for project in projects(run):
        branch = code.branch(run, project.name)
        lines += [*code.notices_of(run, branch), *_notices(run, project, branch)]
    return lines


def _notices(run: Run, project: Project, branch: Branch) -> Iterator[str]:
    if request := pull_request.of(run, project, branch):
        yield say(run.lang, "pull_request", command=request.command)
    yield from evidence.unmet(run, project)


def _notes(run: Run, name: str) -> list[str]:
    """What a manager has reported upward. A PM's blockers stand with its project's."""
    told = (event.data for event in run.ledger.events("told") if event.data["by"] == name)
    upward = [word for word in told if word["to"] in (ORCHESTRATOR, USER)]
    shown = [word for word in upward if not (word["blocker"] and word["project"])][-NOTES_SHOWN:]
    return [say(run.lang, "said", by=name, text=one_line(word["text"], 500)) for word in shown]


def _lines(run: Run, project: ProjectFacts, branch: Branch) -> Iterator[str]:
    lang = run.lang
    for task in sorted(project.tasks, key=lambda task: not task.integrated):
        line = " · ".join(filter(None, _task_line(run, run.tasks[task.id], task)))
        yield (
            say_of_code(lang, "in_it" if task.integrated else "not_in_it", task=line)
            if project.integration
            else line
        )
    yield from code.replaced(run, project.name)
    explained = tuple(f"{task.id}: {one_line(run.tasks[task.id].note, 500)}" for task in project.tasks)
    yield from (say(lang, "blocker", text=text) for text in project.blockers if text not in explained)
    places = {"repo": project.repo, "branch": project.branch, "base": project.base[:7]}
    yield say(
        lang,
        "base_same" if project.head == project.base else "base_moved",
        **places,
        head=(project.head or "-")[:7],
    )
    if not project.test_command:
        yield say(lang, "untested")
    elif not branch.checked:
        yield say(lang, "tested_with", command=code.shown(project.test_command))
    yield from _notes(run, roster.pm_of(project.name))


def _task_line(run: Run, task: Task, known: TaskFacts) -> Iterator[str]:
    lang, note = run.lang, work_of(run, task)
    yield f"{short_id(task)} ({task.title})"
    if not (known.integrated and task.state == "done"):
        yield words.say(lang, task.state)
        yield one_line(note.hand_in.reason if task.state == "done" else task.note, 500)
    elif any(verdict.get("overruled") for verdict in task.verdicts):
        yield say(lang, "overruled")
    if not (known.branch and known.commits):
        yield say(lang, "branch_gone") if note.start and not known.branch else ""
        return
    yield known.branch
    yield say(lang, f"tests_{known.tests}", commit=(known.tested_commit or "")[:7])
    yield say(lang, "tests_stale") if known.tested_commit not in (None, known.head) else ""
    yield say(lang, "merged") if known.merged else ""
    yield say(lang, "pushed") if known.pushed else ""
    listed = "; ".join(one_line(commit, 100) for commit in known.commits[-COMMITS_SHOWN:])
    yield say(lang, "commits", count=len(known.commits), listed=listed)
