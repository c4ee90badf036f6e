"""Phase 3: the next actions that a finished room offers."""

from __future__ import annotations

import re
from typing import NamedTuple

from baton.base.errors import BatonError, suggest
from baton.playbooks.room.parse.lines import DASH, gist
from baton.playbooks.room.session import Session

# Each standard action, and the roles that suit it best.
STANDARD = {
    "prd": "pm product",
    "scaffold": "dev arch",
    "mockups": "ux product",
    "tasks": "pm reverse",
    "research": "research",
    "landing": "mkt ux product",
    "poc": "wave-0 dev",
    "deep-dive": "",
}
_USUAL = {
    "software": "prd scaffold tasks",
    "business": "research landing tasks",
    "content": "mockups landing research",
    "hardware": "poc tasks scaffold",
    "review": "tasks deep-dive poc",
}


class Action(NamedTuple):
    key: str  # a standard action's, or "action"
    role: str
    text: str


def standard(session: Session, key: str) -> Action:
    role = next((role for role in STANDARD[key].split() if role in session.seated), "")
    return Action(key, session.answerable(role), session.say(f"do_{key}"))


def suggestions(session: Session) -> list[Action]:
    """Three, best first: LEAD's own, then the usual ones for this kind of project."""
    own = []
    for text in session.suggested:
        first, *rest = re.split(f"{DASH}|[:：]", text, maxsplit=1)
        role = session.names.get(gist(first), "") if rest else ""
        own.append(Action("action", session.answerable(role), rest[0].strip() if role else text))
    usual = "tasks prd poc" if session.is_reverse else _USUAL[session.preset]
    return [*own, *(standard(session, key) for key in usual.split())][:3]


def chosen(session: Session, words: list[str], role: str | None) -> Action:
    """A suggestion by number, a standard action by key, or anything else in the user's own words."""
    first, offered = words[0].strip().lower(), suggestions(session)
    if first.isdecimal() and first not in ("1", "2", "3")[: len(offered)]:
        raise BatonError(
            f"there is no suggestion {first[:20]}. Choose 1 to {len(offered)}, or say what to do."
        )
    if first.isdecimal() or first in STANDARD:
        action = offered[int(first) - 1] if first.isdecimal() else standard(session, first)
        action = action._replace(text=" ".join([action.text, *words[1:]]))
    else:
        action = Action("action", session.answerable(""), " ".join(words).strip())
    if not action.text:
        raise BatonError("the action is empty. Give a suggestion's number, or say what to do.")
    if role and gist(role) not in session.names:
        raise BatonError(f"there is no role {role[:80]!r}. {suggest(role, session.roles)}")
    return action._replace(role=session.names[gist(role)]) if role else action
