"""The slow work on a run's worktrees. Arguments and results are JSON, and each is safe to run again."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypedDict

from baton import git
from baton.base.errors import BatonError
from baton.base.stored import record
from baton.git import Repo, commits, integration, loose
from baton.git.checkout import Checkout, sweep
from baton.git.commits import Subject


class Site(TypedDict):
    """A worktree, and what git needs to know of its task."""

    repo: dict[str, Any]  # a `Repo`
    folder: str
    branch: str  # empty for a copy that is only read
    integration: str
    start: str
    needs: list[str]  # the commits of the tasks that it comes after
    task: str
    title: str
    is_done: bool
    push: bool


@contextmanager
def held(site: Site) -> Iterator[Checkout]:
    checkout = Checkout(record(Repo, site["repo"]), Path(site["folder"]), site["branch"])
    with checkout.held():
        yield checkout


def open_site(site: Site, log: str) -> str:
    """Returns the commit that the work starts from."""
    with held(site) as checkout:
        tip = integration.tip(checkout.repo, site["integration"])
        is_readers_copy = not site["branch"] and checkout.is_open()
        try:
            checkout.open(tip, Path(log) if site["branch"] else None)
        except git.GitError:
            if (
                not is_readers_copy
            ):  # git will not update a copy that its reader has edited, but it can be read
                raise
        if not site["start"] and not checkout.unfinished():
            # Earlier tasks are normally in the tip already. One is missing if the user accepted it although
            # it conflicts, and then this task's agent gets the conflict to settle.
            for needed in site["needs"]:
                if commits.merge(checkout, needed, Subject("Merge", site["task"], "")):
                    break
        return git.head(checkout.folder)


def save(site: Site, is_in_use: bool) -> None:
    with held(site) as checkout:
        if not checkout.is_open():
            return
        if _is_saved(site, checkout, is_in_use) and not is_in_use:
            checkout.git("switch", "--detach")  # git lets the user check a branch out only when it is free


def _is_saved(site: Site, checkout: Checkout, is_in_use: bool) -> bool:
    repo, problem = checkout.repo.path, ""
    try:
        if not is_in_use:
            checkout.recover()
            checkout.return_to_branch()
        if checkout.unfinished():
            return False
        if not site["is_done"] and site["start"]:
            commits.uncommit_copies(checkout, site["start"])
            if git.current_branch(checkout.folder) == site["branch"] or checkout.work():
                commits.commit(checkout, Subject("Checkpoint", site["task"], site["title"]))
        if site["push"] and site["start"] and git.own_commits(repo, site["branch"], site["start"]):
            git.push(repo, site["branch"])
            if site["is_done"]:
                git.push(repo, site["integration"])
    except git.GitError as error:
        problem = str(error)
    checkout.notes.problem = problem
    return site["is_done"] or not problem


def clear(sites: Sequence[Site]) -> None:
    for site in sites:
        with suppress(BatonError, OSError), held(site) as checkout:
            if not site["branch"]:
                sweep(checkout.repo, integration.label(site["integration"]))
            elif checkout.is_open():
                _is_saved(site, checkout, is_in_use=False)
            checkout.notes.kept = checkout.remove()[:10]


def holds_work(checkout: Checkout) -> bool:
    try:
        return checkout.folder.exists() and (not checkout.is_worktree() or bool(checkout.only_copies()))
    except git.GitError:
        return True


def fingerprints(folders: Sequence[str]) -> dict[str, str]:
    """Each changes when someone writes a file that git does not ignore. Baton's own commits leave it."""
    found = {}
    for folder in folders:
        with suppress(git.GitError):
            names = git.listed(folder, "ls-files", "--cached", "--others", "--exclude-standard")
            stamps = sorted(filter(None, {loose.stamp(Path(folder, name)) for name in names}))
            found[folder] = hashlib.sha256(" ".join(stamps).encode()).hexdigest()
    return found
