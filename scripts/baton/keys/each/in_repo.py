"""A file pattern in a task with `repo`. Its agent and its check get the branch's files, not the user's."""

from __future__ import annotations

import os
from pathlib import Path

from baton import git
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.keys.each import source
from baton.keys.each.source import Source
from baton.keys.repo.state import branch_of_run, repo_of


def files(run: Run, template: Task, given: Source) -> tuple[Source, list[str]]:
    """The matching files as the run's branch has them, named from the folder in which agents start."""
    repo, pattern = repo_of(run, template), Path(given.folder, os.path.expanduser(given.files))
    top, found = source.top_of(given), source.files(given, run.folder.parent)
    if not top.resolve().is_relative_to(repo.path):
        return given, [str(source.path_of(given, name)) for name in found]
    inner = top.resolve().relative_to(repo.path)
    paths = {inner / source.path_of(given, name).relative_to(top) for name in found}
    if tip := git.head(repo.path, branch_of_run(run, repo.name)):
        wanted = inner / pattern.relative_to(top) / ("*" if pattern.is_dir() else "")
        since = ("--name-only", "--no-renames", "HEAD", tip, "--", f":(glob){wanted.as_posix()}")
        paths |= set(map(Path, git.listed(repo.path, "diff", "--diff-filter=A", *since)))
        paths -= set(map(Path, git.listed(repo.path, "diff", "--diff-filter=D", *since)))
    start = Path(repo.path, repo.within)
    names = (Path(os.path.relpath(repo.path / path, start)).as_posix() for path in paths)
    return given._replace(folder=str(start)), sorted(names, key=source.in_natural_order)


def has_own_copy(run: Run, task: Task, path: Path) -> bool:
    """Whether the task's worktree gets the file from git."""
    repo = repo_of(run, task)
    commit = git.head(repo.path, branch_of_run(run, repo.name)) or repo.base
    return bool(git.ask(repo.path, "--literal-pathspecs", "ls-tree", commit, "--", str(path)))
