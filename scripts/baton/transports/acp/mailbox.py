"""The files in a turn's folder by which the transport and the client talk.

orders.json    what the client is to do
session        the conversation's id, as soon as it has one
request.json   the permission request that waits for the user
answer-N       the user's answer to request N
tools.json     how many tool calls the agent has made, and the latest
spent.json     what the turn has cost so far
ending.json    how the turn ended
cancel         the client is to end the turn, or to let go of an agent that it kept alive
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Callable, NamedTuple, Optional, TypeVar

from baton.base.files import write_text
from baton.base.stored import record
from baton.base.usage import Usage

T = TypeVar("T")
ALLOW, DENY = OPTIONS = ("allow", "deny")


class Orders(NamedTuple):
    argv: Sequence[str]
    cwd: str  # on the agent's machine
    spec: Mapping[str, Any]  # without `env`, which may hold secrets
    run: str
    lang: str
    earlier: str = ""  # the folder of the turn whose conversation this one goes on with
    is_question: bool = False


class Request(NamedTuple):
    number: int
    call: Mapping[str, Any]  # the protocol's ToolCallUpdate
    is_lasting: bool = False  # the agent offers no permission for one use, only one for good


class Tools(NamedTuple):
    calls: int = 0
    latest: str = ""


class Spent(NamedTuple):
    tokens: Optional[Sequence[int]] = None  # input, output, cached
    usd: Optional[float] = None
    usd_so_far: float = 0.0  # of the whole conversation

    @property
    def usage(self) -> Usage:
        given, output, cached = self.tokens or (None, None, None)
        return Usage(given, output, cached, self.usd)


class Ending(NamedTuple):
    reply: str = ""
    error: str = ""
    note: str = ""
    earlier: Sequence[Sequence[Any]] = ()  # each `Said` before the reply
    is_rejection: bool = False  # the error is the agent's or its provider's answer to the prompt
    dropped: bool = False  # the agent's program went away in mid-turn
    status: Optional[int] = None  # its exit status then, unless it was killed


def post(folder: Path, letter: Orders | Request | Tools | Spent | Ending) -> None:
    write_text(folder / f"{type(letter).__name__.lower()}.json", json.dumps(letter._asdict()))


def spent(folder: Path) -> Spent:
    """A turn that the first releases held has these figures in its ending."""
    return read(folder, Spent) or read(folder, Spent, "ending") or Spent()


def read(folder: Path, kind: Callable[..., T], name: str = "") -> T | None:
    try:
        return record(kind, json.loads((folder / f"{name or kind.__name__.lower()}.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def word(folder: Path, name: str) -> str:
    try:
        return (folder / name).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
