"""What work must pass in a project: the verdict of the role that judges it, and the user's test command.

The tests run, and their failure goes, as follows.

| After a turn of                      | A failure                                   |
|--------------------------------------|---------------------------------------------|
| dev, unless it asks the architect    | goes back to dev, at the cost of an attempt |
| qa that passes a story               | sends the story to dev instead              |
| any role that ends the relay         | becomes a quick fix for dev                 |
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from baton.base.stored import record
from baton.base.text import one_line
from baton.core.store.model import Task, Verdict
from baton.core.store.run import Run
from baton.playbooks.project.flows import opening
from baton.playbooks.project.turns import Kind, Turn, notes, previous, taken, turn_of
from baton.replies import verdicts

TESTS, VALIDATION = "tests", "validation"


def gives_verdict(turn: Turn) -> bool:
    """Whether the turn judges work: po the plans, architect a story's text, and qa the code."""
    verb = _verb(turn)
    if turn.role == "qa":
        return verb not in ("test-design", "finalize-commit")
    return (turn.role, verb) in (("po", "execute-checklist"), ("architect", "review"))


def lets_through(turn: Turn, following: Sequence[Turn]) -> bool:
    """Whether a judging turn leads on as a pass would, instead of sending the work back."""
    if turn.role == "architect":
        return any(later.role in ("dev", "qa") for later in following)
    return all(_verb(later) in ("draft", "finalize-commit") for later in following)


def _verb(turn: Turn) -> str:
    return turn.command.partition(" ")[0].lstrip("*").lower()


def passes(text: str, answer: str) -> bool | None:
    """What a judging role's reply says of the work, or None if that is in doubt.

    Orchestrix's roles and a user's own give no `VERDICT:` line. Their reply passes the work if nothing in
    it would speak against such a line.
    """
    text = re.sub(r"(?im)^(\W{0,12})(?:smoke test|冒烟测试)(?=[* ]{0,3}[:：])", r"\1VERDICT", text)
    passed = verdicts.passed(text, answer)
    return verdicts.passed(f"{text}\n\nVERDICT: PASS", answer) if passed is None else passed


def sent_back(turn: Turn, text: str) -> list[Turn]:
    """What follows a FAIL that came with no handoff to match. After po's, the user decides."""
    if turn.kind == "smoke":
        return [opening("bugfix", one_line(text, 2000))._replace(sender="qa")]
    if turn.role == "architect":
        return [
            Turn("sm", f"*revise-story {turn.story}".strip(), "relay", story=turn.story, sender="architect")
        ]
    return [repair(turn)] if turn.role == "qa" else []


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
    """What dev is given when qa fails its work, or the tests fail after another role's turn."""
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
