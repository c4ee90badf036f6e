"""Each task's worktree, from its start to its last commit. Git runs outside the run's lock."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from baton import git
from baton.base.errors import BatonError
from baton.base.text import one_line
from baton.core.step import scheduler, slow
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.git import jobs
from baton.git.checkout import Checkout
from baton.git.jobs import Site
from baton.keys.repo.state import (
    NAME,
    Change,
    HandIn,
    Replaced,
    Repos,
    Tested,
    branch_of_run,
    is_writer,
    repo_of,
    work_of,
    writers,
)

FOLDER = ".worktrees"  # hidden, so that test runners in an enclosing repository skip it
LAST_COMMITS = 120.0  # seconds that the repository's hooks get, once the run has been stopped
# The driver is a layer above the plan keys. It is needed only to renew the report of a run that has none.
_WIRING = "baton.driver.wiring"


def folder_of(run: Run, task: Task) -> Path:
    """Where the task's agent works. Those who only read a repository share one copy of it."""
    name = (work_of(run, task).folder or task.id) if is_writer(task) else task.given[NAME]
    return run.folder / FOLDER / name


def checkout_of(run: Run, task: Task) -> Checkout:
    return jobs.checkout_at(site_of(run, task))


def site_of(run: Run, task: Task) -> Site:
    repo, work = repo_of(run, task), work_of(run, task)
    before = [run.tasks[name] for name in task.after if run.tasks[name].given.get(NAME) == repo.name]
    needed = [one for one in before if one.state == "done" and not one.set_aside]
    return {
        "repo": repo._asdict(),
        "folder": str(folder_of(run, task)),
        "branch": work.branch,
        "integration": branch_of_run(run, repo.name),
        "start": work.start,
        "needs": list(filter(None, (work_of(run, one).change.commit for one in needed))),
        "undo": [[one.before, one.commit] for one in to_undo(run, task) if one.commit],
        # A team's commits name their task, without its project. A plan's ids would mean nothing in a log.
        "task": task.id.partition(".")[2] if run.playbook_name else "",
        "title": _title(task),
        "is_done": task.state == "done",
        "push": Repos(run).workflow.push,
    }


def _title(task: Task) -> str:
    """For its commits. The title of a batch's task is by default its item, which says too little."""
    asked = one_line(task.prompt.strip().partition("\n")[0], 300)
    if task.item and task.title == one_line(task.item, 200):
        return asked if task.title in asked else f"{task.title}: {asked}"
    return task.title or asked


def sites(run: Run) -> Iterator[tuple[Task, Site]]:
    """Every worktree that the run can have, once, with a task that it is for."""
    readers = {task.given[NAME]: task for task in run.tasks.values() if task.given.get(NAME) and task.chore}
    for task in [*writers(run), *readers.values()]:
        site = site_of(run, task)
        yield task, site
        for old in work_of(run, task).replaced.values():
            folder = str(run.folder / FOLDER / old.folder)
            yield task, {**site, "folder": folder, "branch": old.branch, "start": old.start, "is_done": False}


def to_undo(run: Run, task: Task) -> list[Replaced]:
    """A task that is done again takes out its own and its group's old work, and what was built on that."""
    if not work_of(run, task).replaced:
        return []
    group = [one.id for one in writers(run) if one.id == task.id or (task.group and one.group == task.group)]
    related = [run.tasks[name] for name in (*group, *scheduler.downstream(run.tasks, group))]
    same = [one for one in related if one.given.get(NAME) == task.given[NAME]]
    return [old for one in same for old in work_of(run, one).replaced.values()]


def follow(run: Run, task: Task) -> None:
    """Take in that a task's instruction has changed, or that it is dropped after its work was merged."""
    work = work_of(run, task)
    if work.version != task.version or (work.is_withdrawn and not task.dropped):
        _start_afresh(run, task)
    may_be_merged = work.hand_in.result == "joined" or any(old.commit for old in work.replaced.values())
    if task.dropped and may_be_merged and not work.is_withdrawn:
        with run.change():
            _start_afresh(run, task)
            work.is_withdrawn = True


def _start_afresh(run: Run, task: Task) -> None:
    """The work so far stays on its own branch, and what follows gets another."""
    work = work_of(run, task)
    number = len(work.replaced) + 2
    with run.change():
        if work.branch and (work.start or folder_of(run, task).exists()):
            change = Change() if work.is_withdrawn else work.change
            old = Replaced(folder_of(run, task).name, work.branch, work.start, change.before, change.commit)
            first = next(iter(work.replaced), work.branch)
            work.replaced = {**work.replaced, work.branch: old}
            work.folder, work.branch = f"{task.id}@{number}", f"{first}-v{number}"
        work.version, work.start, work.conflicts, work.openings = task.version, "", 0, work.openings + 1
        work.change, work.tested, work.hand_in = Change(), Tested(), HandIn()
        work.is_withdrawn = False


def own_commits(run: Run, task: Task) -> list[str]:
    work = work_of(run, task)
    return git.own_commits(repo_of(run, task).path, work.branch, work.start) if work.start else []


def is_open(run: Run, task: Task) -> bool:
    """Get the worktree ready for one more attempt. Raises BatonError if that has failed."""
    repos, work = Repos(run), work_of(run, task)
    if not is_cleared(run) or task.id in repos.saves.values():
        return False
    if not repos.has_worktrees and repos.clearings:
        _go_on_from_the_users_branch(run)
    repos.has_worktrees = True
    if is_writer(task) and not work.branch:
        work.branch = f"baton/{run.token}/{task.id.removesuffix('.lock')}"
    key, log = f"open-{task.id}-{repos.clearings}-{work.openings}", run.folder / f"setup/{task.id}.log"
    try:
        done = slow.call(
            run, key, jobs.open_site, site_of(run, task), str(log), timeout=repos.workflow.timeout
        )
    except BatonError:
        work.openings += 1
        raise
    if done:
        with run.change():
            work.openings += 1
            work.start = work.start or done.value
    return bool(done)


def _go_on_from_the_users_branch(run: Run) -> None:
    """An ended run gets more work. If the user has merged and deleted its branch, that starts anew."""
    repos = Repos(run)
    for name, repo in repos.by_name.items():
        if not git.head(repo.path, branch_of_run(run, name)):
            base = git.head(repo.path, repo.branch) or repo.base
            repos.by_name = {**repos.by_name, name: repo._replace(base=base)}


def save(run: Run, task: Task) -> None:
    """Have the work so far committed, and pushed if the user asked. A failure shows in the report."""
    repos = Repos(run)
    if is_writer(task) and work_of(run, task).start:
        repos.saves = {**repos.saves, f"save-{task.id}-{run.now():.0f}-{task.state}": task.id}


def follow_saves(run: Run) -> None:
    repos = Repos(run)
    for key, task_id in repos.saves.items():
        site, is_in_use = site_of(run, run.tasks[task_id]), key.endswith("running")
        with suppress(BatonError):  # the next checkpoint tries again
            if not slow.call(run, key, jobs.save, site, is_in_use, timeout=repos.workflow.timeout):
                continue
        repos.saves = {other: name for other, name in repos.saves.items() if other != key}


def is_cleared(run: Run, timeout: float = 0.0) -> bool:
    """Once `clearing` is set: commit unfinished work, and remove each worktree that has no only copy."""
    repos = Repos(run)
    if not repos.clearing:
        return True
    with suppress(BatonError):  # what is left is named in the report
        key, limit = f"clear-{repos.clearings}", timeout or repos.workflow.timeout
        if not slow.call(run, key, jobs.clear, [site for _, site in sites(run)], timeout=limit):
            return False
    with run.change():
        repos.clearing, repos.has_worktrees, repos.saves = False, False, {}
        repos.clearings += 1
    return True


def finish_clearing(folder: str, patience: float = 2 * LAST_COMMITS) -> bool:
    """A stopped run has no driver, so this sees its last commits made, and then renews its report."""
    run, deadline = Run(Path(folder)), time.monotonic() + patience
    while True:
        with run.lock():
            if not run.ended or not Repos(run).clearing:
                return True
            if is_cleared(run, LAST_COMMITS):
                engine = import_module(_WIRING).engine_for(run)
                engine.write_report(run, engine.hooks)
                return True
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)


def only_copies(run: Run) -> list[Path]:
    """The worktrees that hold work which is nowhere else, or which git can no longer read."""
    checkouts = [jobs.checkout_at(site) for _, site in sites(run)]
    return [checkout.folder for checkout in checkouts if jobs.holds_work(checkout)]
