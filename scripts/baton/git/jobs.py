"""The slow work on a run's worktrees. Arguments and results are JSON, and each is safe to run again."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, Optional, TypedDict

from baton import git
from baton.base.errors import BatonError
from baton.base.results import fingerprint
from baton.base.stored import State, Stored, record
from baton.git import Repo, commits, integration, uncommitted
from baton.git.checkout import Checkout, JsonFile, exclusive, sweep
from baton.git.commits import Subject


class Site(TypedDict):
    """A worktree, and what git needs to know of its task."""

    repo: dict[str, Any]  # a `Repo`
    folder: str
    branch: str  # empty for a copy that is only read
    integration: str
    start: str
    needs: list[str]  # the commits of the tasks that it comes after
    undo: list[list[str]]  # work for replaced instructions: where the run's branch was, and what it became
    task: str
    title: str
    is_done: bool
    push: bool


class UsersNotes(State):
    """About the user's own checkout, which no agent with a worktree should change."""

    before = Stored[Optional[Mapping[str, str]]]("before", None)  # its stamps, while the run has worktrees
    touched = Stored[Sequence[str]]("touched", [])


def users_notes(worktrees: Path, repo: Repo) -> UsersNotes:
    return UsersNotes(JsonFile(worktrees / f".{repo.name}@user.json"))


def checkout_at(site: Site) -> Checkout:
    return Checkout(record(Repo, site["repo"]), Path(site["folder"]), site["branch"])


def subject(site: Site, kind: Literal["Task", "Checkpoint", "Merge"]) -> Subject:
    return Subject(kind, site["task"], site["title"])


@contextmanager
def held(site: Site) -> Iterator[Checkout]:
    checkout = checkout_at(site)
    with checkout.held():
        yield checkout


def open_site(site: Site, log: str) -> str:
    """Returns the commit that the work starts from."""
    with held(site) as checkout:
        tip = integration.tip(checkout.repo, site["integration"])
        _watch_users_checkout(checkout)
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
            for needed in [*site["needs"], *undoing(site, tip)]:
                if commits.merge(checkout, needed, subject(site, "Merge")):
                    break
        return git.head(checkout.folder)


def undoing(site: Site, tip: str) -> list[str]:
    """Commits that take the replaced work out of the run's branch when they are merged, newest first.

    Each has the files as they were before that work. Its dates are fixed, so that it is the same every time.
    """
    path = site["repo"]["path"]
    merged = {
        after: before for before, after in site["undo"] if before != after and git.contains(path, tip, after)
    }
    found = []
    for after in sorted(merged, key=lambda commit: -int(git.run(path, "rev-list", "--count", commit))):
        date = git.run(path, "log", "-1", "--no-show-signature", "--format=%cI", after)
        undo = (
            "commit-tree",
            f"{merged[after]}^{{tree}}",
            "-p",
            after,
            "-m",
            "Revert work for a replaced instruction",
        )
        found.append(git.run(path, *undo, env={"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}))
    return found


def _watch_users_checkout(checkout: Checkout) -> None:
    with exclusive(checkout.folder.with_name(".user.lock")), suppress(git.GitError):
        notes = users_notes(checkout.folder.parent, checkout.repo)
        if notes.before is None:
            notes.before = uncommitted.stamps(checkout.repo.path)


def _note_users_changes(checkout: Checkout) -> None:
    notes = users_notes(checkout.folder.parent, checkout.repo)
    if notes.before is not None:
        notes.touched = sorted({*notes.touched, *uncommitted.changed_since(checkout.repo.path, notes.before)})
        notes.before = None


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
        if not (is_in_use or site["is_done"]):
            checkout.return_to_branch()
        if checkout.unfinished():
            return False
        if not site["is_done"] and site["start"]:
            commits.uncommit_copies(checkout, site["start"])
            if git.current_branch(checkout.folder) == site["branch"] or checkout.work():
                commits.commit(checkout, subject(site, "Checkpoint"))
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
            if site["branch"] and checkout.is_open():
                _is_saved(site, checkout, is_in_use=False)
                checkout.commits_astray()
            checkout.notes.kept = checkout.remove()[:10]
    for branch, checkout in {site["integration"]: checkout_at(site) for site in sites}.items():
        with suppress(BatonError, OSError):
            sweep(checkout.repo, integration.label(branch))
            _note_users_changes(checkout)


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
            stamps = sorted(filter(None, {fingerprint(Path(folder, name)) for name in names}))
            found[folder] = hashlib.sha256(" ".join(stamps).encode()).hexdigest()
    return found
