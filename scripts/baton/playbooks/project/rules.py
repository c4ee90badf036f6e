"""For each kind of turn: which turns follow from its reply.

A rule only reads. It raises `Rejected` when the reply will not do, which costs the role an attempt.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path
from typing import Callable

from baton.base.errors import BatonError
from baton.base.files import read_text
from baton.base.text import one_line
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.playbooks.project import documents, handoffs, stories
from baton.playbooks.project.flows import CASTS, opening
from baton.playbooks.project.next_steps import parse_blocks
from baton.playbooks.project.roles import RELAY_ROLES
from baton.playbooks.project.state import ProjectState
from baton.playbooks.project.story_file import read_story
from baton.playbooks.project.turns import Kind, Turn, notes, turn_of
from baton.playbooks.project.words import say
from baton.replies import markers

MAX_BLOCKS = 20

_SMOKE_FAILED = re.compile(
    r"^\W{0,12}(?:smoke test|冒烟测试)\W{0,12}(?:fail|失败|未通过|不通过)", re.I | re.M
)


class Rejected(Exception):
    """The message tells the role what to put right."""


def following(run: Run, task: Task, text: str) -> list[Turn]:
    turn = turn_of(task)
    if turn.documents and not written(run, task):
        path = documents.shown(ProjectState(run).project, turn.documents)
        raise Rejected(say(run.lang, "no_documents", path=path))
    return _RULES[turn.kind](run, task, text)


def written(run: Run, task: Task) -> list[Path]:
    return documents.find(ProjectState(run).project, turn_of(task).documents, notes(task).before)


def _check_target(run: Run, task: Task, to: str, roles: Collection[str]) -> None:
    if to == task.agent or to not in roles:
        others = ", ".join(role for role in roles if role != task.agent)
        raise Rejected(say(run.lang, "bad_target", sender=task.agent, to=to, roles=others))


def _relay(run: Run, task: Task, text: str) -> list[Turn]:
    for to, command in handoffs.read(text)[-1:]:
        _check_target(run, task, to, RELAY_ROLES)
        return [Turn(to, command, "relay", story=stories.story_in(command), sender=task.agent)]
    return []


def _bug(run: Run, task: Task, text: str) -> list[Turn]:
    """The story is the one that sm wrote. Its handoff decides among several."""
    ids = {story.id for story in map(read_story, written(run, task)) if story}
    handoff = markers.handoff(text)
    named = ids & {stories.story_in(handoff.command)} if handoff else set()
    if len(named or ids) != 1:
        raise Rejected(say(run.lang, "which_story"))
    [story] = named or ids
    return [Turn("dev", f"*develop-story {story}", "fix", story=story, sender="sm")]


def _fix(run: Run, task: Task, text: str) -> list[Turn]:
    story = turn_of(task).story
    _refuse_escalation(run, text)
    return [Turn("qa", f"*review {story}", "review", story=story, sender="dev")]


def _review(run: Run, task: Task, text: str) -> list[Turn]:
    story = turn_of(task).story
    _refuse_escalation(run, text)
    states = {other.status for other in stories.read_stories(ProjectState(run).project) if other.id == story}
    sent_back = any(handoff.to == "dev" for handoff in handoffs.read(text)[-1:])
    if sent_back or states & {"InProgress", "RequiresRevision"}:
        return [Turn("dev", f"*apply-qa-fixes {story}", "fix", story=story, sender="qa")]
    return [Turn("qa", f"*finalize-commit {story}", "finalize", story=story, continues=True)]


def _refuse_escalation(run: Run, text: str) -> None:
    """A `bugfix` has no architect. To ignore a handoff to one would ignore the concern behind it."""
    handoff = markers.handoff(text)
    if handoff and handoff.to not in CASTS["bugfix"]:
        raise Rejected(say(run.lang, "no_escalation", to=handoff.to))


def _finalize(run: Run, task: Task, text: str) -> list[Turn]:
    state = ProjectState(run)
    return [opening("smoke-test", state.request)] if state.flow == "smoke-test" else []


def _smoke(run: Run, task: Task, text: str) -> list[Turn]:
    reports = [handoff for handoff in handoffs.read(text) if not re.match(r"\*?draft(\s|$)", handoff.command)]
    marker = markers.ending(text)
    if reports:
        fault = "; ".join(handoff.command.removeprefix("*draft-bugfix").strip(' "') for handoff in reports)
    elif _SMOKE_FAILED.search(text) or (marker and marker.kind == markers.FAILED):
        fault = marker.body if marker else text
    else:
        return []
    return [opening("bugfix", one_line(fault, 2000) or task.prompt)._replace(sender="qa")]


def _iterate(run: Run, task: Task, text: str) -> list[Turn]:
    path = max(written(run, task), key=lambda path: path.stat().st_mtime)
    try:
        blocks = parse_blocks(read_text(path, "list of next steps"))
    except BatonError as error:
        raise Rejected(str(error)) from None
    if not 0 < len(blocks) <= MAX_BLOCKS or not all(block.command for block in blocks):
        raise Rejected(say(run.lang, "no_blocks", path=path, most=MAX_BLOCKS))
    for block in blocks:
        _check_target(run, task, block.to, list(run.agents))
    turns = [Turn(to, command, sender="pm") for to, command in blocks]
    return [*turns, opening("continue")] if ProjectState(run).then_develop else turns


def _route(run: Run, task: Task, text: str) -> list[Turn]:
    """Requirements change before the design does, in whichever order the po names them."""
    commands = dict(handoffs.read(text))
    for to in commands:
        _check_target(run, task, to, CASTS["change"])
    kinds: dict[str, Kind] = {"pm": "step" if "architect" in commands else "revise", "architect": "step"}
    return [Turn(to, commands[to], kind, sender="po") for to, kind in kinds.items() if to in commands]


def _revise(run: Run, task: Task, text: str) -> list[Turn]:
    commands = dict(handoffs.read(text))
    return [Turn("architect", commands["architect"], sender="pm")] if "architect" in commands else []


_RULES: dict[Kind, Callable[[Run, Task, str], list[Turn]]] = {
    "step": lambda run, task, text: [],
    "relay": _relay,
    "bug": _bug,
    "fix": _fix,
    "review": _review,
    "finalize": _finalize,
    "smoke": _smoke,
    "iterate": _iterate,
    "route": _route,
    "revise": _revise,
}
