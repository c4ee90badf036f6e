"""The handoffs in a reply, and those that were meant but cannot be read.

A missed handoff would end the relay, so the search for unreadable ones is wide. A false alarm only costs
one short question to the role.
"""

from __future__ import annotations

import re

from baton.base.markdown import prose
from baton.base.patterns import pattern
from baton.base.text import clip
from baton.playbooks.project.roles import ROLES
from baton.playbooks.project.turns import Kind, Turn
from baton.replies import markers
from baton.replies.markers import Handoff

MAX_COMMAND = 8000

_READS_THEM: tuple[Kind, ...] = ("relay", "review", "smoke", "route", "revise")
_TO_A_ROLE = pattern(
    r"(?-i:HAND[- ]?OFF\W{1,4}TO)\W{1,4}(?P<any>[\w-]{1,64})"
    r"|(?:hand(?:ing|s)?(?: (?:it|this))?[- _]?(?:off|over|back)|🎯|next(?: role| agent| up)?[:：]"
    r"|交接|移交|转交|交给|退回)(?:\W|to|the|给|至|到){0,12}"
    rf"(?P<role>{'|'.join(ROLES)}|developer|scrum master|开发|测试|架构师)(?![a-z])",
    re.I,
)
_COMMAND = pattern(
    r"(?<![a-z*])\*(?:develop-story|apply-qa-fixes|review(?:-escalation)?|revise-(?:story|prd)|test-design"
    r"|quick-verify|draft(?:-bugfix)?|resolve-change)(?![\w*-])"
)
_NONE = pattern(r"no hand[- ]?off|无需?交接|不需?要?交接|没有交接", re.I)


def read(text: str) -> list[Handoff]:
    return [handoff for _, handoff in _numbered(text)]


def _numbered(text: str) -> list[tuple[int, Handoff]]:
    found = ((index, markers.handoff_line(line)) for index, line in prose(text))
    return [
        (index, Handoff(handoff.to, clip(handoff.command, MAX_COMMAND)))
        for index, handoff in found
        if handoff and handoff.command
    ]


def unreadable(turn: Turn, text: str) -> str:
    """The last line that seems to pass work to a role that no readable handoff names. Empty if none does."""
    readable = dict(_numbered(text))
    covered = {turn.role, *(handoff.to for handoff in readable.values())}
    own_verb = turn.command.partition(" ")[0]
    # Where only the last handoff counts, nothing before it does.
    first = max(readable, default=-1) + 1 if turn.kind in ("relay", "review") else 0
    lines = list(enumerate(text.split("\n")))[first:] if turn.kind in _READS_THEM else []
    for index, line in reversed(lines):
        named = {(found["any"] or found["role"]).lower() for found in _TO_A_ROLE.finditer(line)}
        commands = set() if readable else set(_COMMAND.findall(line)) - {own_verb}
        if index not in readable and (named - covered or commands):
            return line.strip()
    return ""


def in_answer(answer: str) -> list[str] | None:
    """The handoff lines of an answer to the short question, where even one in code is meant.

    None if it gives none, and does not say that there is none.
    """
    lines = (line.strip("` \t") for line in answer.split("\n"))
    found = [line for line in lines if read(line)]
    return found if found or _NONE.search(answer) else None
