"""The gate between an engineer's [DONE] and its project's integration branch."""

from __future__ import annotations

import sys
from pathlib import Path

from baton import git
from baton.base.errors import BatonError
from baton.base.files import SCRIPTS
from baton.core.playbook import Outcome
from baton.core.step import slow
from baton.core.store.model import Gate, Task
from baton.core.store.run import Run
from baton.git import integration, jobs
from baton.git.checkout import Checkout, exclusive
from baton.git.commits import Subject
from baton.git.integration import Findings
from baton.playbooks.team import worktrees
from baton.playbooks.team.model import TESTS, HandIn, TeamState, Tested, notes, rules, work
from baton.playbooks.team.words import say

# Conflicts that cost a task no attempt. Each agent that merges first can cause one, and a team has 8.
FREE_CONFLICTS = 8


def gate(run: Run, task: Task) -> Gate:
    """A project's gates take turns, so their tests do not compete for ports or databases either."""
    argv = [sys.executable, str(SCRIPTS / "orchestrate.py"), "team", "run-tests"]
    lane = f"{TESTS}-{notes(run, task).project}"
    return Gate(TESTS, "check", lane, argv=argv, cwd=str(run.folder), timeout=rules(run).test_timeout)


def judge(run: Run, task: Task, outcome: Outcome) -> Outcome:
    note, handed = notes(run, task), _handed(run, task)
    if not handed.result:  # it was stopped at its deadline
        return outcome._replace(kind="rejected")
    outcome = outcome._replace(detail=handed.reason)
    if handed.result == "conflict":
        note.conflicts += 1
        return outcome._replace(kind="rejected", costs_attempt=note.conflicts > FREE_CONFLICTS)
    if handed.result == "trouble":
        return outcome._replace(kind="blocked")
    return outcome._replace(kind="done" if handed.result == "joined" else "rejected")


def _handed(run: Run, task: Task) -> HandIn:
    handed = notes(run, task).hand_in
    return handed if handed.attempt == task.attempt else HandIn()


def hand_in(folder: str, task_id: str) -> HandIn:
    """Merge and test one task. This is slow, and takes the run's lock only to note what came of it."""
    run = Run(Path(folder))
    task = run.task(task_id)
    site, handed = worktrees.site_of(run, task), _handed(run, task)
    if task.state != "done" and handed.result in ("joined", "conflict"):
        return handed  # the process that found this was killed before it could say so
    with exclusive(run.folder / ".worktrees" / f".{integration.label(site['integration'])}.lock"):
        try:
            with jobs.held(site) as checkout:
                return _hand_in(run, task, site, checkout)
        except BatonError as error:
            return _record(run, task, HandIn(task.attempt, "trouble", str(error)))


def _hand_in(run: Run, task: Task, site: jobs.Site, checkout: Checkout) -> HandIn:
    branch, log = site["integration"], run.folder / f"tests/{task.id}-{task.attempt}.log"
    tip, is_late = integration.tip(checkout.repo, branch), task.state == "done"
    if is_late or not checkout.is_open():
        checkout.open(tip, log)
    if is_late and not task.verdicts:  # an earlier release tested it here: the rest is the tests' litter
        checkout.disown([path for path, kind in checkout.work().items() if kind == "change"])
    subject = Subject("Task", site["task"], site["title"])
    found = integration.combine(checkout, subject, site["start"], [*site["needs"], branch])
    can_join = not found.faults
    if can_join:
        found = integration.examine(checkout, tip, integration.label(branch), log)
        # The user has overruled the gate, or the task was done before there was an integration branch.
        can_join = not found.faults or (is_late and (bool(task.verdicts) or found.passed is not False))
    elif is_late and checkout.unfinished():
        checkout.git("merge", "--abort")  # no engineer will come to mend it
    head = git.head(checkout.repo.path, checkout.branch)
    _note_tests(run, task, head, found, can_join)
    if can_join:
        integration.advance(checkout.repo, branch, head)
        joined = say(run.lang, "joined", branch=branch, commit=head[:7])
        return _record(run, task, HandIn(task.attempt, "joined", joined))
    reasons = (say(run.lang, f"fault_{fault}", what=what, log=log) for fault, what in found.faults)
    is_conflict = found.faults[0][0] == "conflict"
    return _record(
        run, task, HandIn(task.attempt, "conflict" if is_conflict else "faulty", "\n".join(reasons))
    )


def _note_tests(run: Run, task: Task, head: str, found: Findings, joins: bool) -> None:
    with run.change():
        note, state = notes(run, task), TeamState(run)
        note.head = head
        if found.passed is not None:
            note.tested = Tested(found.tested, found.passed)
            state.passed = {**state.passed, head: found.passed} if joins else state.passed
            run.log("tested", task=task.id, **note.tested._asdict())


def _record(run: Run, task: Task, handed: HandIn) -> HandIn:
    with run.change():
        notes(run, task).hand_in = handed._replace(is_late=task.state == "done")
    return handed


def latecomers(run: Run) -> list[Task]:
    """The tasks that are done without having passed the gate, and have yet to be merged."""
    done = ((task, _handed(run, task)) for task in work(run) if task.state == "done")
    return [task for task, handed in done if handed.result != "joined" and not handed.is_late]


def merge_latecomer(run: Run, task: Task) -> None:
    key, timeout = f"merge-{task.id}-{task.attempt}", rules(run).test_timeout
    try:
        slow.call(run, key, hand_in, str(run.folder), task.id, timeout=timeout)
    except BatonError as error:
        _record(run, task, HandIn(task.attempt, "trouble", str(error)))
