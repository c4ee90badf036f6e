"""Each task's worktree, from its start to its last commit. Git runs in `jobs.py`, outside the run's lock."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from baton import git
from baton.base.errors import BatonError
from baton.core.step import slow
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.git import jobs
from baton.git.checkout import Checkout
from baton.git.jobs import Site
from baton.playbooks.team.model import (
    WORK,
    TeamState,
    integration_of,
    notes,
    project_of,
    projects,
    rules,
    short_id,
    work,
)


def folder_of(run: Run, task: Task) -> Path:
    """Where the task's agent works. Managers read a copy too, so nobody works in the user's checkout."""
    name = task.id if notes(run, task).kind == WORK else project_of(run, task).name
    return run.folder / ".worktrees" / name  # hidden, so that test runners in an enclosing repository skip it


def checkout_of(run: Run, task: Task) -> Checkout:
    return Checkout(project_of(run, task).repository, folder_of(run, task), notes(run, task).branch)


def site_of(run: Run, task: Task) -> Site:
    own, note = project_of(run, task), notes(run, task)
    return {
        "repo": own.repository._asdict(),
        "folder": str(folder_of(run, task)),
        "branch": note.branch,
        "integration": integration_of(run, own.name),
        "start": note.start,
        "needs": [notes(run, run.tasks[name]).head for name in task.after if not run.tasks[name].dropped],
        "task": short_id(task),
        "title": task.title,
        "is_done": task.state == "done",
        "push": rules(run).push,
    }


def own_commits(run: Run, task: Task) -> list[str]:
    note = notes(run, task)
    return git.own_commits(project_of(run, task).repo, note.branch, note.start) if note.start else []


def is_open(run: Run, task: Task) -> bool:
    """Get the worktree ready for one more attempt. Raises BatonError if that has failed."""
    state, note = TeamState(run), notes(run, task)
    if not is_cleared(run) or task.id in state.saves.values():
        return False
    key, log = f"open-{task.id}-{state.clearings}-{note.openings}", run.folder / f"setup/{task.id}.log"
    try:
        done = slow.call(
            run, key, jobs.open_site, site_of(run, task), str(log), timeout=rules(run).test_timeout
        )
    except BatonError:
        note.openings += 1
        raise
    if done:
        with run.change():
            note.openings += 1
            note.start = note.start or done.value
    return bool(done)


def save(run: Run, task: Task) -> None:
    """Have the work so far committed, and pushed if the user asked. A failure shows in the report."""
    state = TeamState(run)
    if notes(run, task).start:
        state.saves = {**state.saves, f"save-{task.id}-{run.now():.0f}-{task.state}": task.id}


def follow_saves(run: Run) -> None:
    state = TeamState(run)
    for key, task_id in state.saves.items():
        task, timeout = run.tasks[task_id], rules(run).test_timeout
        with suppress(BatonError):  # the next checkpoint tries again
            if not slow.call(
                run, key, jobs.save, site_of(run, task), key.endswith("running"), timeout=timeout
            ):
                continue
        state.saves = {other: name for other, name in state.saves.items() if other != key}


def is_cleared(run: Run, timeout: float = 0.0) -> bool:
    """Once `clearing` is set: commit unfinished work, and remove each worktree that has no only copy."""
    state = TeamState(run)
    if not state.clearing:
        return True
    sites = {folder_of(run, task): site_of(run, task) for task in with_folders(run)}
    with suppress(BatonError):  # what is left is named in the report
        key, limit = f"clear-{state.clearings}", timeout or rules(run).test_timeout
        if not slow.call(run, key, jobs.clear, list(sites.values()), timeout=limit):
            return False
    with run.change():
        state.clearing, state.saves = False, {}
        state.clearings += 1
    return True


def only_copies(run: Run) -> list[Path]:
    """The worktrees that hold work which is nowhere else, or which git can no longer read."""
    checkouts = {folder_of(run, task): checkout_of(run, task) for task in with_folders(run)}
    return [folder for folder, checkout in checkouts.items() if jobs.holds_work(checkout)]


def with_folders(run: Run) -> list[Task]:
    """The tasks that can have a worktree. A project's managers share one."""
    plans = (run.tasks.get(f"pm-{own.name}.plan") for own in projects(run))
    return [*work(run), *filter(None, plans)]
