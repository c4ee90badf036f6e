"""Baton's own commits and merges in an agent's worktree. The repository's hooks run as usual."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import Literal, NamedTuple

from baton import git
from baton.git.checkout import Checkout
from baton.git.copies import copied

_CONVENTIONAL = re.compile(r"[a-z]+(?:\(.+\))?!?: ")
SUBJECT = 50  # characters of a subject that any commit-msg hook takes
LONG_SUBJECT = 72


class Subject(NamedTuple):
    kind: Literal["Task", "Checkpoint", "Merge"]
    task: str  # empty if the log should not name it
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
    made, renamed = checkout.notes.made, _renamed_by_case(checkout)
    # What is staged is left alone: where names ignore case, the old name of a renamed file would come back.
    changes = [
        path
        for path, file in checkout.loose().items()
        if file.kind == "change" and not file.is_staged and made.get(path) != file.stamp
    ]
    removed = private.union(renamed)
    _update_index(checkout, removed, "--force-remove")
    _update_index(checkout, {*changes, *renamed.values()} - removed, "--add", "--remove", "--replace")
    return checkout.git("write-tree")


def _update_index(checkout: Checkout, paths: Collection[str], *options: str) -> None:
    if paths:
        checkout.git("update-index", *options, "-z", "--stdin", stdin="\0".join(sorted(paths)) + "\0")


def _renamed_by_case(checkout: Checkout) -> dict[str, str]:
    """Old and new paths. On macOS and Windows git does not notice `mv Button.js button.js`."""
    if git.ask(checkout.folder, "config", "--bool", "core.ignoreCase") != "true":
        return {}

    @cache
    def names(folder: str) -> set[str]:
        return set(os.listdir(checkout.folder / folder)) if (checkout.folder / folder).is_dir() else set()

    def on_disk(path: str) -> str:
        folder, _, name = path.rpartition("/")
        folder = on_disk(folder) if folder else ""
        if name not in names(folder):
            name = next((found for found in names(folder) if found.lower() == name.lower()), name)
        return f"{folder}/{name}" if folder else name

    tracked = set(git.listed(checkout.folder, "ls-files"))
    return {path: new for path in tracked if (new := on_disk(path)) not in tracked}


def uncommit_copies(checkout: Checkout, start: str) -> None:
    """Fold away an agent's commits from the first that holds a COPY file. `commit` then leaves it out."""
    private = set(copied(checkout.repo))
    if not private or git.current_branch(checkout.folder) != checkout.branch:
        return
    for commit in checkout.git("rev-list", "--first-parent", "--reverse", f"{start}..HEAD").split():
        if private.intersection(git.listed(checkout.folder, "diff", "--name-only", f"{commit}^", commit)):
            checkout.git("reset", "--quiet", "--soft", f"{commit}^")
            return


def merge(checkout: Checkout, other: str, subject: Subject) -> list[str]:
    """Merge into a branch whose work is committed. Returns the files in conflict, with their markers in."""
    if git.contains(checkout.folder, "HEAD", other):
        return []
    incoming = git.listed(checkout.folder, "diff", "--name-only", "--no-renames", f"HEAD...{other}")
    in_the_way = set(incoming).intersection(checkout.notes.made).difference(checkout.work())
    for path in in_the_way.intersection(checkout.loose()):  # such as a lock file that SETUP wrote
        (checkout.folder / path).unlink(missing_ok=True)
    checkout.notes.merging = other
    has_own_commits = not git.contains(checkout.folder, other, "HEAD")
    try:
        checkout.git("merge", "--no-ff" if has_own_commits else "--ff-only", "--no-commit", other)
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


def put_aside(checkout: Checkout, commit: str) -> None:
    """Bring the worktree back to a commit. Whatever was changed since is kept on a branch of its own."""
    checkout.recover()
    tree, head = _stage(checkout), git.head(checkout.folder)
    if tree != checkout.git("rev-parse", f"{commit}^{{tree}}"):
        checkout.keep_on_a_branch(
            checkout.git("commit-tree", tree, "-p", head, "-m", "Changes made during review")
        )
        checkout.notes.told = checkout.notes.astray
    checkout.git("switch", "--discard-changes", "--no-track", "-C", checkout.branch, commit)
    checkout.disown(list(checkout.work()))


def unmerged(checkout: Checkout) -> list[str]:
    return git.listed(checkout.folder, "diff", "--name-only", "--diff-filter=U")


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
    """The messages to try, the best first."""
    kind, task, title = subject
    words = {
        "Task": title,
        "Checkpoint": f"Checkpoint {task}" if task else f"Checkpoint: {title}",
        "Merge": f"Merge other tasks into {task}" if task else "Merge the work of other tasks",
    }[kind]
    if form := checkout.repo.commit:
        form = form if "{title}" in form else form + " {title}"
        yield form.replace("\\n", "\n").replace("{title}", words)
        return
    short, longer = shortened(words, SUBJECT), shortened(words, LONG_SUBJECT)
    first, space, rest = short.partition(" ")
    lowered = first.lower() + space + rest
    change = "chore" if kind != "Task" else "fix" if lowered.startswith(("fix", "修复")) else "feat"
    body = f"\n\n{words}" if len(words) > SUBJECT else ""
    if _is_conventional(checkout):  # the repository's own habit, which its CI may check
        yield f"{change}: {lowered}{body}"
    if task and kind != "Merge":
        yield f"[{kind}] {task}: {title}"
    else:
        yield f"{longer}{body}" if len(words) > LONG_SUBJECT else longer
    yield from (
        f"{change}: {lowered}",
        f"{change}({task or 'code'}): {lowered}",
        short[:1].upper() + short[1:],
    )
    yield from (f"{task or 'code'}: {lowered}", "chore: save work", "Save work in progress")


def shortened(words: str, length: int) -> str:
    """The first sentence. One that is too long ends after a clause, or else between words."""
    sentence = re.split(r"(?<=\w[\w)`'\"])\. |[。；]", words)[0].rstrip(".,，: ")
    if len(sentence) <= length:
        return sentence
    starts = (sentence[: found.start()] for found in re.finditer(r"[,:;] |[，：]", sentence[: length + 2]))
    clauses = [start for start in starts if length // 3 <= len(start) <= length and _is_closed(start)]
    return clauses[-1] if clauses else sentence[:length].rsplit(" ", 1)[0].rstrip(".,，: ")


def _is_closed(text: str) -> bool:
    return text.count("(") == text.count(")") and text.count("`") % 2 == 0


def _is_conventional(checkout: Checkout) -> bool:
    log = checkout.git("log", "-10", "--no-merges", "--no-show-signature", "--format=%s", checkout.repo.base)
    subjects = log.split("\n")
    return 2 * sum(bool(_CONVENTIONAL.match(subject)) for subject in subjects) > len(subjects)
