"""Where a run's branch starts, and what in a repository would keep Baton from committing there."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from baton import git
from baton.base.errors import BatonError, suggest
from baton.base.findings import FAIL, Check
from baton.git import Repo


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
    for name in prefixes:
        if git.head(repo.path, name):
            fix = f"{there} branch -m {name} NAME"
            yield Check("branch", FAIL, f"a branch named {name} blocks {name}/*. Run: {fix}")
