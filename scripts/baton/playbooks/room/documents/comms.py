"""The comms/ folder: whatever is there, from a role or from a person, reaches its addressee once."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from baton.base.results import read_result
from baton.playbooks.room.documents.folder import Room
from baton.playbooks.room.parse.lines import first_words, gist
from baton.playbooks.room.parse.messages import MAX_WORDS, RoomMessage, messages
from baton.playbooks.room.roles import ALL, LEAD, split_names
from baton.playbooks.room.session import Session

MAX_INBOX = 40  # messages in one brief; the rest wait for the next


def files(room: Room) -> list[Path]:
    return sorted(path for path in room.path.glob("comms/**/[!.]*") if not path.is_dir())


def addressees(to: str, names: Mapping[str, str]) -> list[str]:
    """The roles that a TO line names. A name that is no role is an empty string."""
    known = {**names, **dict.fromkeys((ALL, "everyone", "所有人", "全体", "全部"), ALL)}
    found = [known.get(gist(name), "") for name in split_names(re.sub(r"[(（][^()（）]*[)）]", "", to))]
    return list(dict.fromkeys(found)) or [""]


def posted(room: Room) -> Iterator[tuple[str, RoomMessage]]:
    """Every message, with a key that stays the same when its file is renamed or added to."""
    for path in files(room):
        for message in messages(read_result(path).text):
            said = f"{message.sender}\n{message.to}\n{message.body}".encode("utf-8", "replace")
            yield hashlib.sha256(said).hexdigest()[:12], message


def inbox(session: Session, role: str) -> dict[str, str]:
    """The messages that no finished task of this role has had in its brief, by key.

    LEAD comes last, so it also gets those whose addressee had no later brief.
    """
    heard, names, found = session.heard, session.names, {}
    for key, message in posted(session.room):
        is_mine = {role, ALL} & set(addressees(message.to, names))
        is_stray = role == LEAD and not any(key in keys for keys in heard.values())
        is_own = names.get(gist(message.sender)) == role
        if (is_mine or is_stray) and not is_own and key not in heard.get(role, ()):
            found[key] = message._replace(body=first_words(message.body, MAX_WORDS)).text()
    return dict(list(found.items())[:MAX_INBOX])


def mark_heard(session: Session, role: str, keys: list[str]) -> None:
    heard = session.heard
    if keys:
        session.heard = {**heard, role: [*heard.get(role, ()), *keys]}
