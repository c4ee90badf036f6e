"""The command with which the user takes a branch into their own, and what would stop it. Only reads."""

from __future__ import annotations

import shlex
import sys

from baton import git
from baton.git import Repo


def command(repo: Repo, branch: str, users: str) -> str:
    """`users` is the commit that the user's branch is at."""
    there = f"git -C {shlex.quote(repo.path)}"
    refuses_merges = git.ask(repo.path, "config", "merge.ff") == "only"
    merge = "merge --no-ff" if refuses_merges and not git.contains(repo.path, branch, users) else "merge"
    take = f"{there} {merge} {shlex.quote(branch)}"
    if git.current_branch(repo.path) == repo.branch or not (repo.branch and git.head(repo.path, repo.branch)):
        return take
    return in_turn(f"{there} switch {shlex.quote(repo.branch)}", take)


def in_turn(first: str, *others: str) -> str:
    """One line that stops at the first command to fail. The PowerShell that comes with Windows has no &&."""
    if not others:
        return first
    rest = in_turn(*others)
    return f"{first}; if ($?) {{ {rest} }}" if sys.platform == "win32" else f"{first} && {rest}"


def conflicts(repo: Repo, tip: str, users: str) -> list[str]:
    if git.contains(repo.path, tip, users):
        return []
    merge = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", users, tip)
    try:
        return [name for name in git.run(repo.path, *merge, fine=(0, 1)).split("\0")[1:] if name]
    except (
        git.GitError
    ):  # git before 2.38 cannot try a merge, so any file that both sides changed may conflict
        return sorted(set(_changed(repo, users, tip)).intersection(_changed(repo, tip, users)))


def in_the_way(repo: Repo, tip: str, users: str) -> list[str]:
    """Git refuses to merge over a file with uncommitted changes, and over an untracked one."""
    entries = (git.ask(repo.path, "status", "--porcelain", "-z", "--no-renames", "-uall") or "").split("\0")
    changed, is_real_merge = set(_changed(repo, users, tip)), not git.contains(repo.path, tip, users)
    # Unless it only moves the branch forward, it also refuses while anything is staged.
    return sorted(one[3:] for one in entries if one[3:] in changed or (is_real_merge and one[:1] not in " ?"))


def _changed(repo: Repo, since: str, commit: str) -> list[str]:
    found = git.ask(repo.path, "diff", "-z", "--name-only", "--no-renames", f"{since}...{commit}", "--") or ""
    return [name for name in found.split("\0") if name]
