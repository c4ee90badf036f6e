"""Where an agent is started, and what authors, reviewers and later tasks are told of the code."""

from __future__ import annotations

import shlex
from functools import partial
from typing import Any

from baton.base.results import read_result
from baton.base.templates import render
from baton.base.text import clip, fenced
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.work.secrets import hide
from baton.git import tools
from baton.keys.repo import facts, worktrees
from baton.keys.repo.hand_in import patch_path
from baton.keys.repo.state import is_writer, repo_of, work_of
from baton.policy import permissions

QUOTED, SENT = 12_000, 200_000  # bytes of a patch in a brief: beside its path, and for an agent with no files


def place(run: Run, task: Task, agent: str) -> dict[str, Any]:
    """What to lay over an agent's spec so that it works in the task's worktree, on that worktree's code."""
    repo, folder = repo_of(run, task), worktrees.folder_of(run, task)
    own = run.spec(Task(task.id, agent, "")).get("env", {})
    return {
        "cwd": str(folder / repo.within if (folder / repo.within).is_dir() else folder),
        "env": {**own, **tools.variables(repo, folder, own)},
        "tests": f"{repo.setup}\n{_tests(run, task)}" if is_writer(task) else "",
    }


def _tests(run: Run, task: Task) -> str:
    return "\n".join(filter(None, [repo_of(run, task).test, shlex.join(task.check)]))


def for_author(run: Run, task: Task) -> str:
    part, checkout, spec = (
        partial(render, "repo.md", run.lang),
        worktrees.checkout_of(run, task),
        run.spec(task),
    )
    repo, tests = checkout.repo, _tests(run, task)
    # To let Codex commit, its sandbox would have to take in git's hooks and config.
    is_sandboxed = spec.get("cli") == "codex" and permissions.level_of(spec) != permissions.ALL
    parts = [
        part("worktree", folder=checkout.folder, branch=checkout.branch, repo=repo.path),
        part("no-commits" if is_sandboxed else "commits"),
        part("setup", setup=fenced(repo.setup)) if repo.setup else "",
        part("tests", test=fenced(tests)) if tests else part("no-tests"),
    ]
    if checkout.notes.conflicts:
        parts.append(part("conflict", files=fenced("\n".join(checkout.notes.conflicts[:50]))))
    return "\n\n".join(filter(None, parts))


def change(run: Run, task: Task, has_files: bool) -> str:
    """Goes under the task's result, wherever that is handed on."""
    part, work, path = partial(render, "repo.md", run.lang), work_of(run, task), patch_path(run, task)
    if not work.change.files:
        return part("unchanged") if work.change.commit else ""
    lines = [part("changed", what=facts.size(run.lang, work.change), branch=work.branch)]
    if has_files:
        lines.append(part("patch-file", path=path))
        # Only for a reviewer: an author who is sent back sees its last version too, and must change it.
        if task.gate and worktrees.folder_of(run, task).is_dir():
            lines.append(part("checked-out", folder=worktrees.folder_of(run, task)))
    patch = read_result(path)
    if not patch.problem and (not has_files or len(patch.text.encode()) <= QUOTED):
        lines.append(fenced(clip(hide(run, patch.text).rstrip(), SENT)))
    return "\n".join(lines)
