"""What each member is given: its role, its own level of the work, its folder and its permissions."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from baton.base.files import SCRIPTS
from baton.base.shell import command
from baton.base.templates import render
from baton.base.text import fenced, one_line
from baton.core.store.model import Spec, Task
from baton.core.store.run import Run
from baton.keys.repo import worktrees
from baton.keys.repo.state import branch_of_run
from baton.playbooks.team import evidence, learnings, roster, tree
from baton.playbooks.team.model import PLAN, PM, WORK, notes, project_of, projects, rules
from baton.playbooks.team.words import say
from baton.policy import permissions
from baton.report.facts import describe


def command_for(run: Run, name: str) -> str:
    """Every call by a member starts this way, so one permission rule covers its own verbs and no others."""
    if sys.platform == "win32" and " " not in sys.executable:
        # Claude Code's shell there is bash and the others' is PowerShell. Both read this spelling.
        script, folder = (SCRIPTS / "orchestrate.py").as_posix(), run.folder.as_posix()
        return f'{Path(sys.executable).as_posix()} "{script}" team as {name} "{folder}"'
    return command("orchestrate", "team", "as", name, run.folder)


def options(run: Run, task: Task) -> Spec:
    """What is laid over the member's spec for this task. A transport passes over what it has no use for."""
    is_work = notes(run, task).kind == WORK
    spec = permissions.granted(
        run.agents[task.agent], rules(run).permissions, rules(run).allow if is_work else ()
    )
    verbs = [] if permissions.level_of(spec) == permissions.ASK else [command_for(run, task.agent)]
    return {
        "permissions": spec["permissions"],
        "allow": [*spec.get("allow", ()), *verbs],
        "sandbox": [str(run.folder)],  # the verbs write to the ledger
    }


def context(run: Run, task: Task) -> str:
    shared = {"name": task.agent, "team": command_for(run, task.agent), "learnings": learnings.path_of(run)}
    role = _engineer if notes(run, task).kind == WORK else _manager
    return "\n\n".join(
        [*role(run, task, {**shared, "folder": worktrees.folder_of(run, task)}), *_history(run, task)]
    )


def _manager(run: Run, task: Task, shared: dict[str, object]) -> Iterator[str]:
    manager, own, note = roster.member(run, task.agent), project_of(run, task), notes(run, task)
    part = partial(render, f"team/{manager.role}.md", run.lang)
    if manager.role == PM:
        facts = {"project": own.name, "cap": rules(run).max_engineers, "spec": fenced(own.spec)}
        test = fenced(own.test) if own.test else say(run.lang, "not_given")
        listed = "\n".join(f"{label}: {one_line(text, 200)}" for label, text in evidence.items(own).items())
        facts["items"] = fenced(listed) if listed else say(run.lang, "not_given")
        yield part("role", **shared, **facts, test=test, integration=branch_of_run(run, own.name))
    else:
        goals = "\n".join(f"- {project.name}: {one_line(project.goal)}" for project in projects(run))
        yield part("role", **shared, goals=goals)
    if note.kind == PLAN:
        yield part("plan", **shared)
    else:
        news, status = "\n".join(note.news), "\n".join(tree.lines(run, manager))
        yield part("check-in", news=fenced(news), status=fenced(status), base=own.base[:12])


def _engineer(run: Run, task: Task, shared: dict[str, object]) -> Iterator[str]:
    own = project_of(run, task)
    facts = {
        "project": own.name,
        "goal": own.goal,
        "constraints": own.constraints or say(run.lang, "not_given"),
    }
    yield render("team/engineer.md", run.lang, "role", **shared, **facts)


def _history(run: Run, task: Task) -> Iterator[str]:
    attempts = [
        one for one in run.attempts(task.id) if one.number < task.attempt and one.version == task.version
    ]
    if not attempts:
        return
    last, note, part = attempts[-1], notes(run, task), partial(render, "team/watchdog.md", run.lang)
    if last.agent != task.agent:
        yield part("takeover", previous=last.agent)
    elif last.number in note.stalls:
        yield part("nudge")
    if note.kind == WORK:
        tried = (f"{attempt.agent} · {one_line(describe(run, attempt), 400)}" for attempt in attempts[-10:])
        commits = "\n".join(worktrees.own_commits(run, task)[-30:]) or say(run.lang, "no_commits")
        yield part("history", attempts=fenced("\n".join(tried)), commits=fenced(commits))
