"""Baton's own commits and merges in an agent's worktree. The repository's hooks run as usual."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from baton import git
from baton.git.checkout import Checkout, copied

_CONVENTIONAL = re.compile(r"[a-z]+(?:\(.+\))?!?: ")
_MARKER = re.compile(rb"^(?:<{7}|>{7}) ", re.M)
SUBJECT = 50


class Subject(NamedTuple):
    kind: Literal["Task", "Checkpoint", "Merge"]
    task: str
    title: str


def commit(checkout: Checkout, subject: Subject) -> bool:
    """Commit the agent's changes, and so finish a merge. False if there was nothing to commit."""
    unfinished = checkout.unfinished()
    if unfinished not in ("", "MERGE_HEAD"):
        raise git.GitError(f"a rebase, a revert or a cherry-pick is unfinished in {checkout.folder}")
    if git.current_branch(checkout.folder) != checkout.branch:
        raise git.GitError(f"{checkout.folder} is not on the branch {checkout.branch}")
    staged = _stage(checkout)
    if not unfinished and staged == checkout.git("rev-parse", "HEAD^{tree}"):
        return False
    message = _message(checkout, subject._replace(kind="Merge") if unfinished else subject)
    try:
        checkout.git("commit", "--quiet", "-m", message)
    except git.GitError:
        if _stage(checkout) == staged:
            raise
        checkout.git("commit", "--quiet", "-m", message)  # a hook has reformatted files, and wants them added
    if _stage(checkout) != checkout.git("rev-parse", "HEAD^{tree}"):  # a hook reformatted, and passed
        checkout.git("commit", "--quiet", "--amend", "-m", message)
    return True


def _stage(checkout: Checkout) -> str:
    """Returns the tree that a commit would have."""
    private = set(copied(checkout.repo))
    changes = [path for path, kind in checkout.work().items() if kind == "change" and path not in private]
    paths = "".join(f"{path}\0" for path in changes)
    if paths:
        checkout.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=paths)
    if private:
        checkout.git("update-index", "--force-remove", "-z", "--stdin", stdin="\0".join(private) + "\0")
    return checkout.git("write-tree")


def uncommit_copies(checkout: Checkout, start: str) -> None:
    """Fold away an agent's commits from the first that holds a COPY file. `commit` then leaves it out."""
    paths = [f":(literal){name}" for name in copied(checkout.repo)]
    if paths and git.current_branch(checkout.folder) == checkout.branch:
        found = checkout.git("rev-list", "--first-parent", "--reverse", f"{start}..HEAD", "--", *paths)
        if found:
            checkout.git("reset", "--quiet", "--soft", f"{found.split()[0]}^")


def merge(checkout: Checkout, other: str, subject: Subject) -> list[str]:
    """Merge into a branch whose work is committed. Returns the files in conflict, with their markers in."""
    if git.contains(checkout.folder, "HEAD", other):
        return []
    incoming = git.listed(checkout.folder, "diff", "--name-only", "--no-renames", f"HEAD...{other}")
    in_the_way = set(incoming).intersection(checkout.notes.made).difference(checkout.work())
    for path in in_the_way.intersection(checkout.loose()):  # such as a lock file that SETUP wrote
        (checkout.folder / path).unlink(missing_ok=True)
    checkout.notes.merging = other
    try:
        checkout.git("merge", "--no-ff", "--no-commit", other)
    except git.GitError:
        if not checkout.unfinished():
            checkout.notes.merging = ""
            raise
    conflicts = unmerged(checkout)
    checkout.update_submodules()
    checkout.notes.conflicts = conflicts
    checkout.notes.merging = ""
    if not conflicts:
        commit(checkout, subject)
    return conflicts


def unmerged(checkout: Checkout) -> list[str]:
    return git.listed(checkout.folder, "diff", "--name-only", "--diff-filter=U")


def still_marked(checkout: Checkout) -> list[str]:
    """The files of the last conflict that have markers left, committed or not."""
    files = {path: checkout.folder / path for path in checkout.notes.conflicts}
    return [path for path, file in files.items() if file.is_file() and _MARKER.search(file.read_bytes())]


def _message(checkout: Checkout, subject: Subject) -> str:
    """The first form that the commit-msg hook takes. If it takes none, the commit will say why."""
    forms, hook = list(_forms(checkout, subject)), git.hooks_folder(checkout.folder) / "commit-msg"
    if len(forms) == 1 or not os.access(hook, os.X_OK):
        return forms[0]
    draft = checkout.folder.with_name(f".{checkout.folder.name}.message")
    for form in forms:
        draft.write_bytes(f"{form}\n".encode())
        # An alias runs the hook as git would, also on Windows.
        if (
            git.ask(checkout.folder, "-c", "alias.baton-hook=!:;", "baton-hook", str(hook), str(draft))
            is not None
        ):
            return form
    return forms[0]


def _forms(checkout: Checkout, subject: Subject) -> Iterator[str]:
    kind, task, title = subject
    words = {"Task": title, "Checkpoint": f"Checkpoint {task}", "Merge": f"Merge other tasks into {task}"}[
        kind
    ]
    if form := checkout.repo.commit:
        yield (
            (form if "{title}" in form else form + " {title}").replace("\\n", "\n").replace("{title}", words)
        )
        return
    short = (words if len(words) <= SUBJECT else words[:SUBJECT].rsplit(" ", 1)[0]).rstrip(".。 ")
    first, space, rest = short.partition(" ")
    lowered = first.lower() + space + rest
    change = "chore" if kind != "Task" else "fix" if lowered.startswith(("fix", "修复")) else "feat"
    recent = checkout.git(
        "log", "-10", "--no-merges", "--no-show-signature", "--format=%s", checkout.repo.base
    )
    if 2 * sum(bool(_CONVENTIONAL.match(line)) for line in recent.split("\n")) > recent.count("\n") + 1:
        yield f"{change}: {lowered}"  # the repository's own habit, which its CI may check
    yield words if kind == "Merge" else f"[{kind}] {task}: {title}"
    yield from (f"{change}: {lowered}", f"{change}({task}): {lowered}", short[:1].upper() + short[1:])
    yield from (f"{task}: {lowered}", "chore: save work", "Save work in progress")
