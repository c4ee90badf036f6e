"""Reading the value of `repo` in a plan: a path, or an object with the path and how to set a checkout up."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from baton import git
from baton.base.errors import BatonError
from baton.base.process import script
from baton.core.plan.fields import Fields
from baton.core.plan.reading import Reading
from baton.core.store.model import Task
from baton.git import Repo, preconditions, uncommitted
from baton.keys.repo.state import NAME, Repos

_KEYS = ("path", "setup", "copy", "test", "commit", "base")
_SHOWN = 200  # uncommitted files that are remembered


def read(value: Any, where: str, reading: Reading) -> str:
    """Note the repository in the run's settings, and return its name there."""
    if not isinstance(value, (str, dict)):
        raise BatonError(
            f'repo in {where} must be a path, or an object such as {{"path": ".", "setup": "npm ci"}}.'
        )
    fields = Fields({"path": value} if isinstance(value, str) else value, _KEYS, f"the repo of {where}")
    folder = Path(reading.run.cwd if reading.run else ".", os.path.expanduser(fields.text("path"))).resolve()
    top = git.ask(folder, "rev-parse", "--show-toplevel")
    if not top:
        raise BatonError(
            f"there is no git repository at {folder}. Correct `repo`, or run `git init` there and commit."
        )
    repos, path = _repos(reading), os.path.realpath(top)
    known = next((repo for repo in repos.by_name.values() if repo.path == path), None)
    repo = _described(fields, known.name if known else _name(path, repos), path)
    if not known:
        repo = repo._replace(within=git.run(folder, "rev-parse", "--show-prefix"))
        for problem in preconditions.problems(repo, ["baton"]):
            raise BatonError(problem.detail)
        repos.by_name = {**repos.by_name, repo.name: repo}
        repos.uncommitted = {**repos.uncommitted, repo.name: sorted(uncommitted.stamps(path))[:_SHOWN]}
        return repo.name
    differing = [key for key in fields.given if key != "path" and getattr(repo, key) != getattr(known, key)]
    if differing:
        raise BatonError(
            f"{path} is given twice, with another {differing[0]}. Describe it once, in the plan's `repo`."
        )
    return known.name


def _repos(reading: Reading) -> Repos:
    repos = Repos(reading.settings)
    if reading.run and not repos.by_name:
        repos.by_name, repos.uncommitted = Repos(reading.run).by_name, Repos(reading.run).uncommitted
    return repos


def _name(path: str, repos: Repos) -> str:
    name = re.sub(r"\W+", "-", os.path.basename(path).lower()).strip("-")[:40] or "repo"
    return f"{name}-{len(repos.by_name) + 1}" if name in repos.by_name else name


def _described(fields: Fields, name: str, path: str) -> Repo:
    setup, test = fields.text("setup", ""), fields.text("test", "")
    for key, commands in (("setup", setup), ("test", test)):
        if commands and (problem := script.problem(commands)):
            raise BatonError(f"{key} in {fields.where} is no shell command: {problem}.")
    if program := script.missing_program(setup or test):  # a set-up may install what the tests need
        key = "setup" if setup else "test"
        raise BatonError(f"{key} in {fields.where} starts with {program!r}, which was not found. Install it.")
    copy = fields.texts("copy", "ignored files, folders or patterns")
    if any(os.path.isabs(pattern) or ".." in Path(pattern).parts for pattern in copy):
        raise BatonError(f"copy in {fields.where} must name files inside the repository, from its top.")
    branch, base = preconditions.starting_point(path, fields.text("base", ""))
    return Repo(
        name, path, branch, base, setup, [one.rstrip("/") for one in copy], test, fields.text("commit", "")
    )


def check(tasks: Sequence[Task], reading: Reading) -> None:
    repos = _repos(reading)
    for task in tasks:
        if not task.given.get(NAME):
            continue
        if problem := preconditions.leads_back(repos.by_name[task.given[NAME]], task.check):
            raise BatonError(f"the check of the task {task.id!r} {problem}")
        if not reading.transport(task.agent).reads_files(reading.spec(task.agent)):
            raise BatonError(
                f'{task.agent} has "files": false, so it cannot work in a worktree on this machine. '
                f'Give the task {task.id!r} "repo": false, or another agent.'
            )
    for name, repo in repos.by_name.items():
        if not (repo.setup or repo.copy or (reading.run and name in Repos(reading.run).by_name)):
            checks = " ".join(word for task in tasks if task.given.get(NAME) == name for word in task.check)
            repos.by_name = {
                **repos.by_name,
                name: repo._replace(copy=_dependencies(repo, f"{checks} {repo.test}")),
            }


def _dependencies(repo: Repo, commands: str) -> list[str]:
    """With no set-up, tests can run only on the packages that the user's checkout has installed."""
    untracked = git.listed(repo.path, "ls-files", "--others", "--directory")
    folders = [name.rstrip("/") for name in untracked if name.endswith("/")]
    return [
        name
        for name in folders
        if os.path.basename(name) == "node_modules"
        or (Path(repo.path, name, "pyvenv.cfg").exists() and f"{os.path.basename(name)}/" in commands)
    ]
