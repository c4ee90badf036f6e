"""Each task's branch and worktree, from its start to its last commit."""

from __future__ import annotations

from pathlib import Path

from baton.core.model import Task
from baton.core.run import Run
from baton.playbooks.team import git
from baton.playbooks.team.model import WORK, note, project, projects, rules, short_id, work


def folder_of(run: Run, task: Task) -> Path:
    """Where the task's agent works. Managers read a copy too, so nobody works in the user's checkout."""
    name = task.id if task.data["kind"] == WORK else task.data["project"] or projects(run)[0].name
    return _root(run) / name


def _root(run: Run) -> Path:
    return run.folder / ".worktrees"  # hidden, so that test runners in an enclosing repository skip it


def upstream(run: Run, task: Task) -> dict[str, str]:
    """The branch of each task that this one depends on, with the commit that was accepted."""
    return {run.tasks[name].data["branch"]: run.tasks[name].data["head"] for name in task.after}


def unmerged(run: Run, task: Task) -> list[str]:
    folder, needed = folder_of(run, task), upstream(run, task)
    return [branch for branch, commit in needed.items() if not git.contains(folder, "HEAD", commit)]


def own_commits(run: Run, task: Task) -> list[str]:
    if "start" not in task.data:
        return []
    earlier = [task.data["start"], *upstream(run, task).values()]
    return git.commits(project(run, task.data["project"]).repo, f"refs/heads/{task.data['branch']}", earlier)


def open_for(run: Run, task: Task) -> Task:
    """Make the task's worktree, starting from the branches of the tasks it depends on."""
    owner, folder = project(run, task.data["project"] or projects(run)[0].name), folder_of(run, task)
    git.open_worktree(owner.repo, folder, owner.base, task.data.get("branch", ""))
    if task.data["kind"] != WORK or "start" in task.data:
        return task
    git.git(folder, "reset", "--hard", "--quiet")  # no agent has been here, but a crash may have
    for branch, commit in upstream(run, task).items():
        git.merge(folder, commit, f"Merge {branch} into {task.data['branch']}")
    return note(run, task.id, start=git.head(folder))


def commit(run: Run, task: Task, kind: str) -> None:
    git.commit_all(folder_of(run, task), task.data["branch"], f"[{kind}] {short_id(task)}: {task.title}")


def checkpoint(run: Run, task: Task) -> None:
    """Commit the work so far, and push it if the user asked. A failure shows in the report."""
    problem = ""
    try:
        if task.state != "done" and git.changes(folder_of(run, task)):
            commit(run, task, "Checkpoint")
            run.log("checkpoint", task=task.id, commit=git.head(folder_of(run, task)))
        if rules(run).push and own_commits(run, task):
            git.push(project(run, task.data["project"]).repo, task.data["branch"])
    except git.GitError as error:
        problem = str(error)
    if problem != run.tasks[task.id].data.get("git_problem", ""):
        note(run, task.id, git_problem=problem)


def free_branch(run: Run, task: Task) -> None:
    """Git lets the user check a branch out only when no worktree is on it."""
    saved = task.state == "done" or not run.tasks[task.id].data.get("git_problem")
    if saved and git.current_branch(folder_of(run, task)) == task.data["branch"]:
        git.ask(folder_of(run, task), "switch", "--detach")


def clear(run: Run) -> None:
    """Commit unfinished work and remove the worktrees. One that still holds uncommitted work stays."""
    for owner in projects(run):
        for task in work(run, owner.name):
            if folder_of(run, task).is_dir():
                checkpoint(run, task)
                # An accepted task was committed before its tests ran, so the rest is their litter.
                litter = ["--force"] if task.state == "done" else []
                git.ask(owner.repo, "worktree", "remove", *litter, str(folder_of(run, task)))
        git.ask(owner.repo, "worktree", "remove", str(_root(run) / owner.name))
