"""Taking one task's work into the integration branch.

The merge is made on the task's branch, where the hooks have what they need and its agent can mend it.
The integration branch only ever moves forward to a commit that has been tested.
"""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from baton import git
from baton.git import Command, Repo, commits, losses
from baton.git.checkout import Checkout, SetupError, clean_checkout, remove_stale
from baton.git.commits import Subject
from baton.git.copies import copied

Fault = Literal[
    "uncommitted",
    "unchanged",
    "conflict",
    "marked",
    "dropped",
    "astray",
    "ignored",
    "stray",
    "submodule",
    "nested",
    "tests",
]


class Findings(NamedTuple):
    """What is wrong with a task's work, and how its tests went."""

    faults: Sequence[tuple[Fault, str]] = ()  # each with its files or its output, one to a line
    tested: str = ""  # the commit
    commands: Sequence[tuple[Command, bool]] = ()  # those that were run on it, and whether each passed


def tip(repo: Repo, branch: str) -> str:
    """Where an integration branch is. It is made when it is first needed."""
    found = git.head(repo.path, branch)
    if not found:
        git.ask(repo.path, "branch", "--no-track", branch, repo.base)  # another task may be first
    return found or repo.base


def label(branch: str) -> str:
    """What the clean checkouts for an integration branch are named after."""
    return branch.replace("/", "-")


def combine(
    checkout: Checkout, subject: Subject, start: str, others: Sequence[str], must_change: bool = True
) -> Findings:
    """Commit the agent's work, and merge the `others` into it."""
    checkout.recover()
    sides = ["HEAD", "MERGE_HEAD"] if checkout.unfinished() else [start]
    if marked := losses.marked(checkout.folder, checkout.notes.conflicts, sides):
        return Findings([("marked", "\n".join(marked))])
    try:
        checkout.return_to_branch()
        commits.uncommit_copies(checkout, start)
        commits.commit(checkout, subject)
        checkout.notes.conflicts = []
        # A merge moves submodules, and no clean checkout can fetch a commit that is only here.
        is_held_up = {"submodule", "nested"}.intersection(checkout.work().values())
        if is_held_up or (must_change and not checkout.git("diff", "--name-only", start, "HEAD", "--")):
            return Findings(_unheld(checkout) or _astray(checkout) or [("unchanged", "")])
        for other in others:
            if conflicts := commits.merge(checkout, other, subject):
                return Findings([("conflict", "\n".join(conflicts))])
    except git.GitError as error:
        return Findings([("uncommitted", str(error))])
    return Findings()


def examine(
    checkout: Checkout,
    tip: str,
    branch: str,
    log: Path,
    required: Sequence[Command],
    others: Sequence[Command] = (),
) -> Findings:
    """Test the task's commit on a clean checkout, and find the work that the commit lacks.

    `tip` is where the integration `branch` is. A failure of one of the `others` is noted, but is no fault.
    """
    if faults := [*_badly_merged(checkout, tip), *_astray(checkout)]:
        return Findings(faults)
    if not (required or others):
        return Findings(_unheld(checkout))
    commit, commands = git.head(checkout.folder), [*required, *others]
    endings, remade = _test(checkout.repo, commit, label(branch), log, commands)
    checkout.disown(remade)
    failures = [output for status, output in endings[: len(required)] if status]
    faults = [*_unheld(checkout), ("tests", failures[0])] if failures else _unheld(checkout)
    return Findings(
        faults, commit, [(command, not status) for command, (status, _) in zip(commands, endings)]
    )


def _test(
    repo: Repo, commit: str, label: str, log: Path, commands: Sequence[Command]
) -> tuple[list[tuple[int, str]], list[str]]:
    """Each command's exit status and output, and the files that the commands and the set-up made."""
    with clean_checkout(repo, label) as clean:
        try:
            clean.open(commit, log)
        except SetupError as error:
            return [(1, str(error)) for _ in commands], []
        endings = []
        for command in commands:
            status, output = clean.run(command, log)
            endings.append(
                (status, output if isinstance(command, str) else f"$ {shlex.join(command)}\n{output}")
            )
        untouched = set(copied(repo)).difference(clean.work())
        return endings, [path for path in clean.loose() if path not in untouched]


def advance(repo: Repo, branch: str, commit: str) -> None:
    """Git refuses while the user has the branch checked out, and their files stay as they are."""
    if not git.contains(repo.path, commit, tip(repo, branch)):
        raise git.GitError(f"{branch} was changed while the tests ran")
    remove_stale([git.shared_folder(repo.path) / f"refs/heads/{branch}.lock"])
    git.run(repo.path, "branch", "--force", "--no-track", branch, commit)


def _badly_merged(checkout: Checkout, tip: str) -> list[tuple[Fault, str]]:
    found: dict[Fault, list[str]] = {
        "marked": losses.newly_marked(checkout.folder, tip),
        "dropped": list(losses.dropped(checkout.folder, tip)),
    }
    return [(fault, "\n".join(lines[:30])) for fault, lines in found.items() if lines]


def _astray(checkout: Checkout) -> list[tuple[Fault, str]]:
    """The agent hears of each only once, as it may have left an experiment on purpose."""
    new = [branch for branch in checkout.commits_astray() if branch not in checkout.notes.told]
    checkout.notes.told = [*checkout.notes.told, *new]
    return [("astray", "\n".join(new))] if new else []


def _unheld(checkout: Checkout) -> list[tuple[Fault, str]]:
    kinds: tuple[Fault, ...] = ("ignored", "stray", "submodule", "nested")
    work = checkout.work()
    paths = {kind: [path for path in work if work[path] == kind] for kind in kinds}
    return [(kind, "\n".join(paths[kind][:30])) for kind in kinds if paths[kind]]
