"""One of Baton's own checkouts: making it ready to use, and removing it when nothing would be lost."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from baton import git
from baton.base import locks
from baton.base.errors import BatonError
from baton.base.files import write_text
from baton.base.process import script
from baton.base.stored import State, Stored
from baton.base.text import clip
from baton.git import Repo, loose
from baton.git.loose import Kind, Loose

OUTPUT_TAIL = 4000
LOCK_PATIENCE = 2.0  # seconds. A git that is still alive frees its lock sooner.


class SetupError(BatonError):
    pass


class _JsonFile:
    def __init__(self, path: Path) -> None:
        self._path = path

    def get(self, key: str, default: Any, /) -> Any:
        return self._read().get(key, default)

    def __setitem__(self, key: str, value: Any) -> None:
        write_text(self._path, json.dumps({**self._read(), key: value}))

    def _read(self) -> Any:
        return json.loads(self._path.read_bytes()) if self._path.exists() else {}


class Notes(State):
    """Kept in a file beside the checkout. `opening` and `merging` say what a killed process was doing."""

    opening = Stored("opening", False)  # it is being made or deleted, and holds nobody's work
    merging = Stored("merging", "")  # the commit being merged, when all else has been committed
    conflicts = Stored[Sequence[str]]("conflicts", [])  # the files of the last merge that had some
    made = Stored[Mapping[str, str]]("made", {})  # the stamp of each file that a set-up or a build made
    problem = Stored("problem", "")  # why the last checkpoint failed
    kept = Stored[Sequence[str]]("kept", [])  # the work for which it was not removed
    pins = Stored[Mapping[str, str]]("pins", {})  # the commit at which Baton checked out each submodule


class Checkout:
    def __init__(self, repo: Repo, folder: Path, branch: str = "") -> None:
        self.repo, self.folder, self.branch = repo, folder, branch
        self.notes = Notes(_JsonFile(folder.with_name(f".{folder.name}.json")))

    def git(self, *arguments: str, stdin: str = "") -> str:
        return git.run(self.folder, *arguments, stdin=stdin)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Be the only one of Baton's processes at work here."""
        with exclusive(self.folder.with_name(f".{self.folder.name}.lock")):
            # Without its .git file, git would act on the user's checkout, in which the run may lie.
            if self.is_open() and not self.is_worktree():
                raise git.GitError(
                    f"{self.folder} is no longer a worktree of {self.repo.path}. Move it away."
                )
            yield

    def is_open(self) -> bool:
        """Whether it has been made ready, so that an agent may have worked in it."""
        return self.folder.exists() and not self.notes.opening

    def is_worktree(self) -> bool:
        return (self.folder / ".git").is_file() and self._git_folder().parent == self._shared / "worktrees"

    def open(self, start: str, log: Path | None = None) -> None:
        """Check out the branch, made from `start` if it is new. With a `log`, COPY and SETUP follow."""
        if self.is_open():
            self.recover()
            self._switch(start)
            return
        self.notes.opening = True
        self._delete()
        remove_stale([self._branch_lock()])
        # --force only takes over the entry that a deleted folder left behind.
        git.run(self.repo.path, "worktree", "add", "--force", "--force", "--detach", str(self.folder), start)
        if self.branch:
            self._switch(start)
        self.update_submodules()
        if log:
            self._set_up(log)
        self.notes.made, self.notes.conflicts = {}, []
        self.disown(list(self.loose()))
        self.notes.opening = False

    def _switch(self, start: str) -> None:
        if self.branch and (git.current_branch(self.folder) == self.branch or self.unfinished()):
            return
        if self.has_lost_commits():
            self.git("branch", f"{self.branch or 'baton/found'}-{git.head(self.folder)[:7]}")
        before = git.head(self.folder)
        if not self.branch:
            self.git("switch", "--detach", start)
        elif git.head(self.folder, self.branch):
            self.git("switch", self.branch)
        else:
            self.git("switch", "--no-track", "-c", self.branch, start)
        if git.head(self.folder) != before:
            self.update_submodules()

    def update_submodules(self) -> None:
        if (self.folder / ".gitmodules").exists():
            self.git("submodule", "update", "--quiet", "--init", "--recursive")
            self.notes.pins = loose.pins(self.folder)

    def _set_up(self, log: Path) -> None:
        for name in copied(self.repo):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(self.folder / name):
                shutil.copy2(Path(self.repo.path, name), self.folder / name)
        status, output = self.run(self.repo.setup, log) if self.repo.setup else (0, "")
        if status:
            raise SetupError(f"SETUP ended with exit status {status}: {output}")

    def run(self, command: str, log: Path) -> tuple[int, str]:
        """The user's set-up or tests: its exit status, and the end of what it printed."""
        log.parent.mkdir(parents=True, exist_ok=True)
        with open(log, "a+b") as output:
            began = output.tell()
            status = subprocess.call(
                script.argv(command),
                cwd=self.folder,
                env={"CI": "true", **git.environment()},  # or some runners would watch for changes for ever
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
            output.seek(max(began, output.seek(0, os.SEEK_END) - 4 * OUTPUT_TAIL))
            return status, clip(output.read().decode("utf-8", "replace").strip(), OUTPUT_TAIL)

    def recover(self) -> None:
        """Undo what a kill left. Only while no agent works here, when a lock can be nobody else's."""
        own = self._git_folder()
        remove_stale([*own.glob("*.lock"), *own.glob("modules/**/index.lock"), self._branch_lock()])
        if self.notes.merging:
            self.git("read-tree", "--reset", "-u", self.notes.merging)  # so that its new files go too
            self.git("reset", "--quiet", "--hard")
            self.update_submodules()
            self.notes.merging = ""

    def _git_folder(self) -> Path:
        link = os.fsdecode((self.folder / ".git").read_bytes())
        return (self.folder / link.removeprefix("gitdir: ").strip()).resolve()

    @cached_property
    def _shared(self) -> Path:
        return git.shared_folder(self.repo.path)

    def _branch_lock(self) -> Path:
        return self._shared / f"refs/heads/{self.branch}.lock"

    def unfinished(self) -> str:
        """The sign of a merge, a rebase or the like that has been begun here. Empty if there is none."""
        own = self._git_folder()
        signs = ("rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD", "MERGE_HEAD")
        return next((sign for sign in signs if (own / sign).exists()), "")

    def has_lost_commits(self) -> bool:
        return bool(self.git("rev-list", "-1", "HEAD", "--not", "--branches", self.repo.base, "--"))

    def loose(self) -> dict[str, Loose]:
        return loose.files(self.folder, self.notes.pins)

    def work(self) -> dict[str, Kind]:
        """What an agent has made here that no commit holds."""
        made = self.notes.made
        return {path: file.kind for path, file in self.loose().items() if made.get(path) != file.stamp}

    def disown(self, paths: Sequence[str]) -> None:
        """Note that these files, as they are now, are nobody's work."""
        self.notes.made = {**self.notes.made, **{path: loose.stamp(self.folder / path) for path in paths}}

    def only_copies(self) -> list[str]:
        """What would be lost with this folder."""
        if not self.is_open():
            return []
        return [*self.work(), "HEAD"] if self.has_lost_commits() else list(self.work())

    def remove(self) -> list[str]:
        """Remove the checkout, or else return the work that keeps it."""
        kept = self.only_copies()
        if not kept:
            self.notes.opening = True  # half a folder must not look like files that an agent deleted
            self._delete()
        return kept

    def _delete(self) -> None:
        _delete(self.repo.path, self.folder)


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with locks.holding(path):
        yield


@contextmanager
def clean_checkout(repo: Repo, label: str, branch: str = "") -> Iterator[Checkout]:
    """A checkout to open, in the temporary folder, where no file of an enclosing checkout can help a test."""
    sweep(repo, label)
    parent = Path(tempfile.mkdtemp(prefix=f"{label}.")).resolve()
    try:
        yield Checkout(repo, parent / Path(repo.path).name, branch)
    finally:
        _delete(repo.path, parent / Path(repo.path).name)
        shutil.rmtree(parent, ignore_errors=True)


def sweep(repo: Repo, label: str) -> None:
    """Remove the clean checkouts with this label that killed processes left."""
    for line in git.run(repo.path, "worktree", "list", "--porcelain").split("\n"):
        folder = Path(line.removeprefix("worktree "))
        if line.startswith("worktree ") and folder.parent.name.startswith(f"{label}."):
            _delete(repo.path, folder)
            shutil.rmtree(folder.parent, ignore_errors=True)


def _delete(repo: str, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    git.ask(repo, "worktree", "remove", "--force", "--force", str(folder))


def remove_stale(git_locks: Sequence[Path]) -> None:
    """Delete the lock files that a killed git left. Pass only those of Baton's own worktrees and branches."""
    for path in git_locks:
        stamp = loose.stamp(path)
        if stamp:
            time.sleep(LOCK_PATIENCE)
            if loose.stamp(path) == stamp:
                path.unlink(missing_ok=True)


def copied(repo: Repo, patterns: Sequence[str] | None = None) -> list[str]:
    """The files that COPY names in the user's checkout, without those that git has anyway."""
    patterns = repo.copy if patterns is None else patterns
    globs = [f":(glob){pattern}{inside}" for pattern in patterns for inside in ("", "/**")]
    names = git.listed(repo.path, "ls-files", "--others", "--", *globs) if globs else []
    return [name for name in names if Path(repo.path, name).is_file()]
