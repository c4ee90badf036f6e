"""Finding each spec's repository, and setting a team up in a new run."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from baton import git
from baton.base.errors import BatonError
from baton.base.files import read_text
from baton.base.text import one_line
from baton.core.store.model import Spec
from baton.core.store.run import Run
from baton.core.store.settings import Settings
from baton.git import integration, preconditions
from baton.keys.repo.state import Repos, Workflow, branch_of_run
from baton.playbooks.team import checkins, learnings, roster
from baton.playbooks.team.model import (
    ENGINEER,
    MAX_PROJECTS,
    ORCHESTRATOR,
    PM,
    UNASSIGNED,
    Project,
    Rules,
    TeamState,
    projects,
)
from baton.playbooks.team.spec import MAX_SPEC, ProjectSpec, parse_spec, slug
from baton.playbooks.team.words import say


def read_projects(paths: Sequence[str], repo: str | None = None, base_name: str = "") -> list[Project]:
    if len(paths) > MAX_PROJECTS:
        raise BatonError(f"a team takes at most {MAX_PROJECTS} specs. Start a second team for the rest.")
    found: dict[str, Project] = {}
    for path in paths:
        spec = parse_spec(read_text(path, "spec", MAX_SPEC), f"the spec {path}")
        root = _repository(spec, Path(path), repo)
        name = slug(spec.name) or slug(Path(root).name) or "project"
        if name in found:
            raise BatonError(f"two specs have the project name {name!r}. Rename the one in {path}.")
        branch, base = preconditions.starting_point(root, base_name)
        found[name] = Project(
            name,
            spec.goal,
            spec.constraints,
            spec.text,
            spec.test,
            root,
            branch,
            base,
            spec.setup,
            spec.copy,
            spec.commit,
        )
    return list(found.values())


def _repository(spec: ProjectSpec, path: Path, given: str | None) -> str:
    """--repo, else the REPO line, else a repository beside the spec with the project's name, else its own."""
    beside = path.absolute().parent
    namesakes = [
        beside / name
        for name in (spec.name, slug(spec.name))
        if name and os.path.exists(beside / name / ".git")
    ]
    written = beside / os.path.expanduser(spec.repo) if spec.repo else None
    folder = os.path.expanduser(given) if given else written or next(iter(namesakes), beside)
    try:
        return os.path.realpath(git.run(folder, "rev-parse", "--show-toplevel"))
    except git.GitError as error:
        raise BatonError(
            f"the project has no git repository at {folder} ({error}). "
            f"Add a line such as `REPO: ~/code/app` to {path}, or run `git init` there and commit."
        ) from None


def settings(given: Sequence[Project], roles: Mapping[str, Spec], rules: Rules, lang: str) -> dict[str, Any]:
    stored: dict[str, Any] = {}
    shared, team = Settings(stored), TeamState(stored)
    # The goal heads every brief, so it must not tell one project's agents about another.
    shared.goal = one_line(given[0].goal, 500) if len(given) == 1 else say(lang, "goal")
    shared.playbook_name, shared.agents = "team", {UNASSIGNED: roles[ENGINEER]}
    team.projects, team.roles, team.rules = {project.name: project for project in given}, dict(roles), rules
    shared.given, repos = {"repo": None}, Repos(stored)
    repos.by_name = {project.name: project.repository for project in given}
    repos.workflow = Workflow(rules.test_timeout, rules.push, must_change=True)
    return {**stored, "lang": lang, "max_parallel": len(given) * (rules.max_engineers + 2) + 1}


def appoint(run: Run, earlier: list[Path]) -> None:
    """Make the branches and appoint the managers. `earlier` are the runs to inherit learnings from."""
    for project in projects(run):
        integration.tip(project.repository, branch_of_run(run, project.name))
    with run.change():
        learnings.start(run, earlier)
        if len(projects(run)) > 1:
            checkins.enlist(run, roster.join(run, ORCHESTRATOR, ORCHESTRATOR, ""))
        for project in projects(run):
            checkins.enlist(run, roster.join(run, roster.pm_of(project.name), PM, project.name))
