"""The user's test command as a gate: after which turns it runs, and where a failure goes.

| After a turn of                      | A failure                                   |
|--------------------------------------|---------------------------------------------|
| dev, unless it asks the architect    | goes back to dev, at the cost of an attempt |
| qa that passes a story               | sends the story to dev instead              |
| any role that ends the relay         | becomes a quick fix for dev                 |
"""

from __future__ import annotations

from baton.base.stored import record
from baton.core.store.model import Task, Verdict
from baton.core.store.run import Run
from baton.playbooks.project.turns import Kind, Turn, notes, previous, taken, turn_of

TESTS = "tests"


def tests_are_due(run: Run, task: Task) -> bool:
    turn, next_roles = turn_of(task), {Turn(*fields).role for fields in notes(task).following}
    if turn.role == "dev":
        return "architect" not in next_roles
    if task.gate == TESTS:  # a failure has changed what follows
        return True
    if turn.kind not in ("relay", "review"):
        return False
    if turn.role == "qa":
        return next_roles.isdisjoint(("dev", "architect"))
    last = previous(run, task)
    before = test_result(last) if last else None
    return not next_roles and not (before and before.passed)


def repair(turn: Turn) -> Turn:
    """What dev is given when the tests fail after another role's turn."""
    if turn.role == "qa":
        kind: Kind = "relay" if turn.kind == "relay" else "fix"
        return Turn("dev", f"*apply-qa-fixes {turn.story}".strip(), kind, story=turn.story, sender="qa")
    return Turn("dev", '*quick-fix "The test command fails."', "relay", sender=turn.role)


def test_result(task: Task) -> Verdict | None:
    """What the command itself last said of this turn. The user may have let a failure through."""
    given = (record(Verdict, fields) for fields in reversed(task.verdicts))
    return next((found for found in given if found.gate == TESTS and not found.by), None)


def tests_passed(run: Run) -> bool | None:
    """Whether the command passed when it last ran. None before that."""
    return next((found.passed for found in map(test_result, reversed(taken(run))) if found), None)
