"""The run's branch and its tasks' changes, as git and the ledger have them now. No agent's claim is in it."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Optional

from baton import git
from baton.base import words
from baton.base.text import one_line
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.git import Command, Repo, jobs, taking
from baton.keys.repo import worktrees
from baton.keys.repo.state import NAME, Change, Repos, branch_of_run, handed_in, is_writer, work_of, writers
from baton.keys.repo.words import say

FILES_SHOWN = 12


class Branch(NamedTuple):
    """The run's branch in one repository."""

    repo: Repo
    name: str
    tip: str  # empty if there is no such branch
    commits: set[str]  # those that the run has added
    checked: Sequence[tuple[Command, bool]]  # on the tip
    take: Optional[str]  # the command, while there is something to take
    conflicts: Sequence[str]  # with the user's branch
    in_the_way: Sequence[str]  # files that it changes, and which are uncommitted in the user's checkout

    @property
    def passed(self) -> bool | None:
        return all(passed for _, passed in self.checked) if self.checked else None

    def as_json(self) -> dict[str, Any]:
        conflicts = sorted({*self.conflicts, *self.in_the_way})
        return {"repo": self.repo.path, "branch": self.name, "take": self.take, "conflicts": conflicts}


def branch(run: Run, repo_name: str) -> Branch:
    repo, name = Repos(run).by_name[repo_name], branch_of_run(run, repo_name)
    tip, users = git.head(repo.path, name), git.head(repo.path, repo.branch) or git.head(repo.path)
    commits = (
        set((git.ask(repo.path, "rev-list", f"{repo.base}..{tip}", "--") or "").split()) if tip else set()
    )
    found = Branch(repo, name, tip, commits, Repos(run).checked.get(tip, ()), None, (), ())
    if not commits or not users or git.contains(repo.path, users, tip):
        return found
    return found._replace(
        take=taking.command(repo, name, users),
        conflicts=taking.conflicts(repo, tip, users),
        in_the_way=taking.in_the_way(repo, tip, users),
    )


def branches(run: Run) -> list[Branch]:
    return [branch(run, name) for name in Repos(run).by_name]


def is_in(run: Run, task: Task, found: Branch) -> bool:
    work = work_of(run, task)
    if work.change.commit in ("", work.start):
        return False
    if work.change.commit in found.commits:
        return True
    # The user may have merged it before the branch was started anew.
    return task.state == "done" and git.contains(found.repo.path, found.repo.base, work.change.commit)


def changes(run: Run, task: Task) -> dict[str, Any] | None:
    work = work_of(run, task)
    if not is_writer(task) or not work.change.files:
        return None
    _, commit, files, added, removed = work.change
    return {"branch": work.branch, "commit": commit, "files": list(files), "added": added, "removed": removed}


def listed(paths: Sequence[str], most: int = FILES_SHOWN) -> str:
    shown = ", ".join(one_line(path, 200) for path in paths[:most])
    return f"{shown} … (+{len(paths) - most})" if len(paths) > most else shown


def size(lang: str, change: Change) -> str:
    key = "one_file" if len(change.files) == 1 else "files"
    return say(
        lang,
        key,
        count=len(change.files),
        added=change.added,
        removed=change.removed,
        files=listed(change.files),
    )


def shown(command: Command) -> str:
    text = " ⏎ ".join(command.split("\n")) if isinstance(command, str) else " ".join(map(_quoted, command))
    return one_line(text, 300)


def _quoted(word: str) -> str:
    """As a person would type it: shlex makes five characters of each apostrophe."""
    return f'"{word}"' if "'" in word and set(word).isdisjoint('"$`\\!') else shlex.quote(word)


def warnings(run: Run) -> list[str]:
    repos = Repos(run)
    return [
        say(run.lang, "uncommitted", repo=repos.by_name[name].path, files=listed(paths, 6))
        for name, paths in repos.uncommitted.items()
        if paths
    ]


def headlines(run: Run, found: Branch) -> Iterator[str]:
    """What the branch holds, how its tests went, and how to take it."""
    lang, repo = run.lang, found.repo
    if not found.commits:
        yield say(lang, "branch_empty" if found.tip else "branch_missing", branch=found.name)
        return
    yield say(lang, "branch", branch=found.name, commit=found.tip[:7], verdict=_verdict(run, found))
    yield size(lang, Change(repo.base, found.tip, *git.changed(repo.path, repo.base, found.tip)))
    yield (
        say(lang, "take", command=found.take)
        if found.take
        else say(lang, "taken", branch=repo.branch or "HEAD")
    )
    if found.conflicts:
        yield say(lang, "conflicts", branch=repo.branch or "HEAD", files=listed(found.conflicts))
    if found.in_the_way:
        yield say(lang, "in_the_way", files=listed(found.in_the_way))


def _verdict(run: Run, found: Branch) -> str:
    if not found.checked:
        return say(run.lang, "not_run")
    passing, failing = ([one for one, passed in found.checked if passed == want] for want in (True, False))
    commands = {"passing": "; ".join(map(shown, passing)), "failing": "; ".join(map(shown, failing))}
    # A task that reproduces a bug has a check that the fix must break. Baton cannot tell it from a real one.
    once_passed = [one for checked in Repos(run).checked.values() for one, passed in checked if passed]
    is_undone = passing and all(one in once_passed and not isinstance(one, str) for one in failing)
    return say(run.lang, "passed" if not failing else "undone" if is_undone else "failed", **commands)


def left_behind(run: Run, repo: Repo) -> Iterator[tuple[Task, str]]:
    """The work that is in no branch that the user will take, and where it is."""
    lang, is_over = run.lang, run.ended and not Repos(run).clearing
    for task, site in worktrees.sites(run):
        if task.given[NAME] != repo.name:
            continue
        checkout = jobs.checkout_at(site)
        notes, said = checkout.notes, [one_line(checkout.notes.problem, 500)]
        if is_over and checkout.folder.is_dir():
            said.append(
                say(lang, "kept", folder=checkout.folder, files=listed(notes.kept) or say(lang, "unsaved"))
            )
        if notes.astray:
            said.append(say(lang, "astray", branches=listed(notes.astray)))
        if notes.output:
            said.append(say(lang, "output", files=listed(notes.output, 5), folder=checkout.output_folder))
        if any(said):
            yield task, " ".join(filter(None, said))


def cautions(run: Run, found: Branch) -> Iterator[str]:
    """What else the user must know before taking the branch."""
    lang, repo = run.lang, found.repo
    tasks = writers(run, repo.name)
    merged = [task for task in tasks if handed_in(run, task).result == "joined"]
    undone = {old.commit for task in merged for old in worktrees.to_undo(run, task)}
    for task in tasks:
        olds = (old.commit for old in work_of(run, task).replaced.values() if old.commit != old.before)
        if found.commits.intersection(olds) - undone:
            yield say(lang, "stale", task=task.id)
    if touched := jobs.users_notes(run.folder / worktrees.FOLDER, repo).touched:
        yield say(lang, "touched", repo=repo.path, files=listed(touched))
    if run.ended and Repos(run).clearing:
        yield say(lang, "clearing")


def replaced(run: Run, repo_name: str) -> Iterator[str]:
    for task in writers(run, repo_name):
        yield from (
            say(run.lang, "replaced", task=task.id, branch=name) for name in work_of(run, task).replaced
        )


def _task_line(run: Run, task: Task, found: Branch) -> str:
    lang, work = run.lang, work_of(run, task)
    name = f"{task.id} ({run.name_of(task.agent)})"
    if is_in(run, task, found):
        return say(lang, "in_it", task=f"{name} · {size(lang, work.change)}")
    if task.state == "done" and not work.change.files:
        return say(lang, "no_change", task=name)
    why = say(lang, "not_picked") if task.set_aside and task.state == "done" else words.say(lang, task.state)
    reason = one_line(handed_in(run, task).reason, 300) if handed_in(run, task).is_late else ""
    return say(
        lang, "not_in_it", task=" · ".join(filter(None, [name, why, reason, work.start and work.branch]))
    )


def sections(run: Run) -> list[tuple[str, Sequence[str]]]:
    found: list[tuple[str, Sequence[str]]] = []
    for one in branches(run):
        tasks = [task for task in writers(run, one.repo.name) if work_of(run, task).start]
        lines = [*headlines(run, one), *(_task_line(run, task, one) for task in tasks)]
        lines += replaced(run, one.repo.name)
        lines += [f"{task.id}: {said}" for task, said in left_behind(run, one.repo)]
        if one.tip:
            found.append((say(run.lang, "title", repo=one.repo.name), [*lines, *cautions(run, one)]))
    return found


def notices(run: Run) -> list[str]:
    return [line for one in branches(run) for line in notices_of(run, one)]


def notices_of(run: Run, found: Branch) -> Iterator[str]:
    yield from headlines(run, found) if found.commits else ()
    yield from (f"{task.id}: {said}" for task, said in left_behind(run, found.repo) if not task.set_aside)
    yield from cautions(run, found)


def patches(run: Run) -> list[tuple[str, str]]:
    return [
        (one.name, git.patch(one.repo.path, one.repo.base, one.tip)) for one in branches(run) if one.commits
    ]
