"""Where a run's branch starts, and what in a repository would keep Baton from committing there."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from baton import git
from baton.base.errors import BatonError, suggest
from baton.base.findings import FAIL, Check
from baton.git import Command, Repo


def starting_point(path: str, base: str = "") -> tuple[str, str]:
    """The user's branch that the work is for, and the commit that it starts from: by default their HEAD."""
    if not base:
        return git.current_branch(path), git.head(path)
    commit = (
        None if base.startswith("-") else git.ask(path, "rev-parse", "--verify", "-q", f"{base}^{{commit}}")
    )
    if not commit:
        raise BatonError(f"{path} has no branch or commit {base[:80]!r}. {suggest(base, git.branches(path))}")
    # Work that goes on from an earlier run's branch is still for the branch that the user is on.
    is_users = git.head(path, base) and not base.startswith("baton/")
    return base if is_users else git.current_branch(path), commit


def problems(repo: Repo, prefixes: Sequence[str]) -> Iterator[Check]:
    """`prefixes` are the first parts of the names of the branches to be made."""
    there = f"git -C {shlex.quote(repo.path)}"
    if not repo.base:
        yield Check("commit", FAIL, f"{repo.path} has no commit to start from. Make a first commit.")
    # Left to itself, git would guess a name and an address from the machine's.
    identity = ("-c", "user.useConfigOnly=true", "var")
    if not all(git.ask(repo.path, *identity, f"GIT_{who}_IDENT") for who in ("AUTHOR", "COMMITTER")):
        fix = f'{there} config user.name "Your Name" && {there} config user.email you@example.com'
        yield Check("git identity", FAIL, f"git does not know who commits in {repo.path}. Run: {fix}")
    for name, command in (("setup", repo.setup), ("tests", repo.test)):
        if problem := leads_back(repo, command):
            yield Check(name, FAIL, f"a command for the {name} of {repo.name} {problem}")
    for name in prefixes:
        if git.head(repo.path, name):
            fix = f"{there} branch -m {name} NAME"
            yield Check("branch", FAIL, f"a branch named {name} blocks {name}/*. Run: {fix}")


def leads_back(repo: Repo, command: Command) -> str:
    """What is wrong with a command that names the user's own code, and so would not run on the branch's.

    A file that git does not track, such as .env or .venv/bin/pytest, is nowhere else, and may be named.
    """
    for word in _words(command):
        path = os.path.expanduser(re.sub(r"^\$(?:HOME\b|\{HOME\})", "~", word))
        real = Path(os.path.realpath(path)) if os.path.isabs(path) else None
        if not (real and real.is_relative_to(repo.path)):
            continue
        if git.ask(repo.path, "--literal-pathspecs", "ls-files", "--", str(real)):
            own = os.path.relpath(real, Path(repo.path, repo.within))
            return (
                f"names {word[:300]}, which is your own checkout and not the branch. "
                f"It runs in a checkout of the branch, so write {own!r} there."
            )
    return ""


def _words(command: Command) -> Iterator[str]:
    """Also those of a script that is given as one argument, and the value in `--option=value`."""
    for part in command.split("\n") if isinstance(command, str) else command:
        words = [part]
        with suppress(ValueError):  # an open quote: it is no script
            lexer = shlex.shlex(part, posix=True, punctuation_chars=True)
            lexer.whitespace_split, lexer.escape = True, "" if os.name == "nt" else lexer.escape
            words += lexer
        yield from (piece for word in words for piece in (word, word.partition("=")[2]))
