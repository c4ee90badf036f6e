"""Work in git repositories: worktrees, commits, merges and test runs.

Nothing in this package knows of runs, changes the user's branch or checkout, or forces a push. This module
calls git. Its reads are quick; whatever the other modules do may be slow, as it runs hooks and tests.
"""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Union

from baton.base.environment import inherited
from baton.base.errors import BatonError
from baton.base.text import one_line

_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_SETTINGS = (
    *("-c", "merge.autoStash=false"),  # all worktrees share the user's stash
    *("-c", "rerere.enabled=false"),  # and the user's record of how conflicts were settled
    *("-c", "core.ignoreStat=false"),  # it hides every edit
    *("-c", "core.longpaths=true"),  # on Windows, as a worktree lies deep in a run's folder
    *("-c", "core.quotePath=false"),
)


class GitError(BatonError):
    pass


Command = Union[str, Sequence[str]]  # lines for a shell, or a program and its arguments


class Repo(NamedTuple):
    """The user's repository, and how to make a fresh checkout of it ready for work."""

    name: str
    path: str  # the user's own checkout
    branch: str  # the one that the user was on. Baton never changes it.
    base: str  # the commit that the work starts from
    setup: str = ""  # shell commands that run in each fresh checkout
    copy: Sequence[str] = ()  # patterns of the ignored files that each checkout gets from the user's
    test: str = ""  # shell commands that must pass before work is merged
    commit: str = ""  # the form of Baton's own commit messages, if the user gave one
    within: str = ""  # the folder in which agents start and commands run, if that is not the top


def environment() -> dict[str, str]:
    """Git goes by the folder that it is given, and fails instead of asking for a password."""
    own = {name: value for name, value in inherited().items() if name not in _REDIRECTS}
    return {**own, "GIT_TERMINAL_PROMPT": "0"}


def run(
    folder: str | Path,
    *arguments: str,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    fine: Sequence[int] = (0,),
) -> str:
    """Git's output. There is no time limit: the caller's supervisor stops git together with its hooks.

    Raises GitError unless the exit status is one of `fine`.
    """
    argv = ["git", "--no-optional-locks", *_SETTINGS, "-C", str(folder), *arguments]
    with tempfile.TemporaryFile() as errors:  # not a pipe, which a daemon left by a hook would hold open
        try:
            done = subprocess.run(
                argv,
                env={**environment(), **(env or {})},
                input=os.fsencode(stdin),
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        except OSError as error:
            raise GitError(f"git did not run: {error.strerror}. Install it.") from None
        if done.returncode not in fine:
            errors.seek(0)
            said = (errors.read() or done.stdout).decode(errors="replace")
            command = arguments[2] if arguments[0] == "-c" else arguments[0]
            raise GitError(f"git {command} failed: {one_line(said, 1500)}")
    return done.stdout.decode(errors="surrogateescape" if "-z" in arguments else "replace").rstrip("\n")


def ask(folder: str | Path, *arguments: str) -> str | None:
    """Like `run`, but None if git fails: for commands that say "no" by their exit status."""
    try:
        return run(folder, *arguments)
    except GitError:
        return None


def listed(folder: str | Path, command: str, *arguments: str) -> list[str]:
    """The entries that a command prints, whatever characters its paths hold."""
    return [entry for entry in run(folder, command, "-z", *arguments).split("\0") if entry]


def head(folder: str | Path, branch: str = "") -> str:
    """The commit that a branch, or else HEAD, is at. Empty if there is none."""
    return ask(folder, "rev-parse", "--verify", "-q", f"refs/heads/{branch}" if branch else "HEAD") or ""


def current_branch(folder: str | Path) -> str:
    return (ask(folder, "symbolic-ref", "-q", "HEAD") or "").removeprefix("refs/heads/")


def contains(folder: str | Path, commit: str, ancestor: str) -> bool:
    return ask(folder, "merge-base", "--is-ancestor", ancestor, commit) is not None


def branches(repo: str, within: str = "") -> dict[str, str]:
    """Each branch's commit, those of remotes as `origin/NAME`. `within` keeps the ones that it contains."""
    merged = [f"--merged={within}"] if within else []
    form = "--format=%(objectname) %(refname:lstrip=2)"
    lines = (ask(repo, "for-each-ref", form, *merged, "refs/heads", "refs/remotes/origin") or "").splitlines()
    return {name: commit for commit, _, name in (line.partition(" ") for line in lines)}


def own_commits(repo: str | Path, branch: str, start: str) -> list[str]:
    """Short id and subject of those made on the branch itself, oldest first."""
    own = ("--first-parent", "--no-merges", f"{start}..refs/heads/{branch}", "--")
    found = ask(repo, "log", "--reverse", "--no-show-signature", "--format=%h %s", *own)
    return found.split("\n") if found else []


def content(folder: str | Path, commit: str, path: str) -> str:
    """A file's text in a commit, or with no commit in the index. Empty if it is not there."""
    return ask(folder, "cat-file", "blob", f"{commit}:{path}") or ""


def changed(folder: str | Path, before: str, after: str) -> tuple[list[str], int, int]:
    """The files that differ, and how many lines were added and removed."""
    entries = listed(folder, "diff", "--numstat", "--no-renames", "--no-textconv", before, after, "--")
    rows = [entry.split("\t", 2) for entry in entries]
    added, removed = (sum(int(row[column]) for row in rows if row[column] != "-") for column in (0, 1))
    return [os.fsencode(row[2]).decode(errors="replace") for row in rows], added, removed


def patch(folder: str | Path, before: str, after: str) -> str:
    """In git's plain form, whatever the user has set for reading diffs."""
    plain = (
        "--no-color",
        "--no-ext-diff",
        "--no-textconv",
        "--src-prefix=a/",
        "--dst-prefix=b/",
        "-M",
        "-U3",
    )
    return run(folder, "diff", *plain, before, after, "--")


def push(repo: str, branch: str) -> None:
    run(repo, "push", "--quiet", "--no-follow-tags", "origin", f"refs/heads/{branch}:refs/heads/{branch}")


def shared_folder(folder: str | Path) -> Path:
    """The .git folder that all of a repository's worktrees share."""
    return Path(folder, run(folder, "rev-parse", "--git-common-dir")).resolve()


def hooks_folder(folder: str | Path) -> Path:
    return Path(folder, run(folder, "rev-parse", "--git-path", "hooks"))


def has_hooks(repo: str) -> bool:
    """True also where a set-up may install them in each checkout."""
    hooks = (path for path in Path(repo, ask(repo, "rev-parse", "--git-path", "hooks") or "hooks").glob("*"))
    return any(path.suffix != ".sample" for path in hooks) or bool(ask(repo, "config", "core.hooksPath"))
