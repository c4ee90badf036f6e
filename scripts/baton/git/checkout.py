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
from baton.base.files import MIB, write_text
from baton.base.process import script
from baton.base.results import fingerprint, tail
from baton.base.stored import State, Stored
from baton.base.text import clip
from baton.git import Command, Repo, copies, loose, tools
from baton.git.loose import Kind, Loose

NOT_FOUND = 127  # the exit status that a shell gives for a missing program
LOCK_PATIENCE = 2.0  # seconds. A git that is still alive frees its lock sooner.


class SetupError(BatonError):
    pass


class JsonFile:
    """A store for a `State`, in a file."""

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
    astray = Stored[Sequence[str]]("astray", [])  # the branches that hold commits made off the task's own
    told = Stored[Sequence[str]]("told", [])  # those of them that the agent has been told of
    output = Stored[Sequence[str]]("output", [])  # the files that were moved to `output_folder`
    pins = Stored[Mapping[str, str]]("pins", {})  # the commit at which Baton checked out each submodule


class Checkout:
    def __init__(self, repo: Repo, folder: Path, branch: str = "") -> None:
        self.repo, self.folder, self.branch = repo, folder, branch
        self.notes = Notes(JsonFile(folder.with_name(f".{folder.name}.json")))

    def git(self, *arguments: str, stdin: str = "") -> str:
        """With the checkout's own variables, since the repository's hooks may run its tools and tests."""
        return git.run(self.folder, *arguments, stdin=stdin, env=self.variables)

    @cached_property
    def variables(self) -> dict[str, str]:
        return tools.variables(self.repo, self.folder)

    @property
    def output_folder(self) -> Path:
        return self.folder.parent.with_name("ignored") / self.folder.name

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
            if not tools.folder_of(self.folder).exists():
                self._make_tools()
            return
        self.notes.opening = True
        self._delete()
        remove_stale([self._branch_lock()])
        # --force only takes over the entry that a deleted folder left behind. The worktree has all files,
        # even if the user's checkout is sparse.
        add = ("worktree", "add", "--force", "--force", "--detach", str(self.folder), start)
        git.run(self.repo.path, "-c", "core.sparseCheckout=false", *add)
        if self.branch:
            self._switch(start)
        self.update_submodules()
        self._make_tools()
        if log:
            self._set_up(log)
        self.notes.made, self.notes.conflicts = {}, []
        self.disown(list(self.loose()))
        self.notes.opening = False

    def _switch(self, start: str) -> None:
        if self.branch and (git.current_branch(self.folder) == self.branch or self.unfinished()):
            return
        before = git.head(self.folder)
        if self.has_lost_commits():
            self.keep_on_a_branch(before)
        if not self.branch:
            self.git("switch", "--detach", start)
        elif git.head(self.folder, self.branch):
            self.git("switch", self.branch)
        else:
            self.git("switch", "--no-track", "-c", self.branch, start)
        if git.head(self.folder) != before:
            self.update_submodules()

    def _make_tools(self) -> None:
        tools.make(self.repo, self.folder)
        vars(self).pop("variables", None)  # they depend on the tools

    def return_to_branch(self) -> None:
        """An agent that has left its branch, and only gone on from it, gets its commits onto the branch."""
        own = f"refs/heads/{self.branch}"
        if git.current_branch(self.folder) == self.branch or self.unfinished():
            return
        made = {commit for commit, action in self._moves() if action.startswith("commit")}
        if git.contains(self.folder, "HEAD", own) and made.issuperset(
            self.git("rev-list", f"{own}..").split()
        ):
            self.git("switch", "--no-track", "-C", self.branch)

    def commits_astray(self) -> list[str]:
        """The branches with commits that the agent made here and then left, and which HEAD lacks."""
        moves = self._moves()
        for (_, action), (commit, before) in zip(moves, moves[1:]):
            is_left = action.startswith("checkout: ") and before.startswith("commit")
            if is_left and not git.contains(self.folder, "HEAD", commit):
                self.keep_on_a_branch(commit)
        # `cherry` marks with a plus each commit whose change HEAD lacks, so a cherry-picked one has none.
        self.notes.astray = [
            branch
            for branch in self.notes.astray
            if "+" in (git.ask(self.folder, "cherry", "HEAD", branch) or "")
        ]
        return list(self.notes.astray)

    def _moves(self) -> list[tuple[str, str]]:
        """Each commit that HEAD has been at in this worktree, newest first, and what put it there."""
        log = git.ask(self.folder, "log", "-g", "--no-show-signature", "--format=%H %gs", "HEAD", "--") or ""
        return [(commit, action) for commit, _, action in (line.partition(" ") for line in log.splitlines())]

    def keep_on_a_branch(self, commit: str) -> None:
        branch = f"{self.branch or 'baton/found'}-{commit[:7]}"
        self.git("branch", "--force", "--no-track", branch, commit)
        self.notes.astray = sorted({*self.notes.astray, branch})

    def update_submodules(self) -> None:
        if (self.folder / ".gitmodules").exists():
            self.git("submodule", "update", "--quiet", "--init", "--checkout", "--recursive")
            self.notes.pins = loose.pins(self.folder)

    def _set_up(self, log: Path) -> None:
        copies.copy_into(self.repo, self.folder)
        status, output = self.run(self.repo.setup, log) if self.repo.setup else (0, "")
        if status:
            raise SetupError(f"SETUP ended with exit status {status}: {clip(output, 4000)}")

    def run(self, command: Command, log: Path) -> tuple[int, str]:
        """The user's shell commands, or a program and its arguments. Gives the status and last lines."""
        log.parent.mkdir(parents=True, exist_ok=True)
        folder = self.folder / self.repo.within
        with open(log, "a+b") as output:
            began = output.tell()
            program, *arguments = script.argv(command) if isinstance(command, str) else command
            # Without CI, some test runners would watch for changes for ever.
            env = {"CI": "true", **git.environment(), **self.variables}
            found = folder / program if os.path.dirname(program) else shutil.which(program, path=env["PATH"])
            try:
                status = subprocess.call(
                    [found or program, *arguments],
                    cwd=folder,
                    env=env,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                )
            except OSError as error:
                return NOT_FOUND, f"{program}: {error.strerror}"
        return status, tail(log, MIB, began).strip()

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
        self.notes.made = {**self.notes.made, **{path: fingerprint(self.folder / path) for path in paths}}

    def only_copies(self) -> list[str]:
        """What would be lost with this folder."""
        if not self.is_open():
            return []
        paths = [path for path, kind in self.work().items() if kind != "output"]
        return [*paths, "HEAD"] if self.has_lost_commits() else paths

    def remove(self) -> list[str]:
        """Remove the checkout, or else return the work that keeps it."""
        kept = self.only_copies()
        if not kept:
            self._move_output_aside()
            self.notes.opening = True  # half a folder must not look like files that an agent deleted
            self._delete()
        return kept

    def _move_output_aside(self) -> None:
        """Probably a build made these files, but one may have been written by hand."""
        paths = [path for path, kind in self.work().items() if kind == "output"] if self.is_open() else []
        if paths:
            self.notes.output = sorted({*self.notes.output, *paths})
        for path in paths:
            (self.output_folder / path).parent.mkdir(parents=True, exist_ok=True)
            os.replace(self.folder / path, self.output_folder / path)

    def _delete(self) -> None:
        shutil.rmtree(tools.folder_of(self.folder), ignore_errors=True)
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
        stamp = fingerprint(path)
        if stamp:
            time.sleep(LOCK_PATIENCE)
            if fingerprint(path) == stamp:
                path.unlink(missing_ok=True)
