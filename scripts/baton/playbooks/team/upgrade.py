"""Going on with a team that was started before the engine had gates and dropped tasks.

Its done tasks join the integration branch as `acceptance.latecomers`.
"""

from __future__ import annotations

import re

from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.playbooks.team.model import TESTS, work

_DROPPED = re.compile(r"Dropped by |\S+ 放弃了这项任务")


def mark_dropped(run: Run) -> None:
    for task in work(run):
        if task.state == "cancelled" and not task.dropped and _DROPPED.match(task.note):
            run.save(task._replace(dropped=True))


def is_being_tested(run: Run, task: Task) -> bool:
    """The gate takes over the id of that test run, so it must have ended first."""
    tests = run.tasks.get(f"{task.id}.{TESTS}")
    return bool(tests and tests.state == "running" and not tests.gate_of)


def cancel_tests(run: Run, tests: Task) -> None:
    run.save(tests._replace(state="cancelled"))
