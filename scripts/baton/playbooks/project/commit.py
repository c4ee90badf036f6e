"""Committing the planning documents. The roles commit only the code and the stories that they change."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from baton import git
from baton.base.errors import BatonError
from baton.base.text import one_line
from baton.core.step import slow
from baton.core.store.run import Run
from baton.core.work.users_checkout import checkout_around
from baton.playbooks.project import documents
from baton.playbooks.project.state import PLANNING_FLOWS, ProjectState
from baton.playbooks.project.words import say

TIMEOUT = 600.0  # seconds, for the repository's hooks


def is_settled(run: Run) -> bool:
    """Call at each step once planning is over. False while the commit is being made.

    A commit that fails stops nothing: the documents are there, and the status says why.
    """
    state = ProjectState(run)
    if state.flow not in PLANNING_FLOWS or state.plans_commit is not None:
        return True
    paths = documents.of_planning(state.project, state.plans_before, all_of_them=state.flow == "plan")
    # A new project gets its repository here. One that has none by now does without.
    if not paths or not (state.flow == "plan" or _has_repository(state.project)):
        state.plans_commit = ""
        return True
    message = say(run.lang, f"commit_{state.flow}")
    try:
        done = slow.call(run, "commit-plans", commit_only, state.path, paths, message, timeout=TIMEOUT)
    except BatonError as error:
        state.plans_error = one_line(str(error), 600)
        done = slow.Done("")
    if done:
        state.plans_commit = done.value
    return bool(done)


def _has_repository(project: Path) -> bool:
    """A repository of the user's whole home folder holds their settings, and is not the project's."""
    top = checkout_around(project)
    return bool(top) and (Path(top) == project or Path(top) != Path.home().resolve())


def commit_only(project: str, paths: Sequence[str], message: str) -> str:
    """Commit these files and nothing else, whatever the user has staged. Ignored files are left out.

    Returns the commit's id, or nothing if the files were committed already.
    """
    if not _has_repository(Path(project)):
        git.run(project, "init", "--quiet")
    known = git.listed(project, "ls-files", "--cached", "--", *_literal(paths))
    new = git.listed(project, "ls-files", "--others", "--exclude-standard", "--", *_literal(paths))
    if not new and not (known and git.run(project, "status", "--porcelain", "--", *_literal(known))):
        return ""
    if new:
        git.run(project, "add", "--intent-to-add", "--", *_literal(new))
    try:
        git.run(project, "commit", "--quiet", "--only", "-m", message, "--", *_literal([*known, *new]))
    except git.GitError:
        if new:
            git.ask(project, "rm", "--quiet", "--cached", "--", *_literal(new))
        raise
    return git.head(project)


def _literal(paths: Sequence[str]) -> list[str]:
    return [f":(literal){path}" for path in paths]
