"""What is particular to an ACP agent that has a short name. Each clis/NAME/acp.py defines one `AGENT`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, Callable, NamedTuple, cast

from baton.base import plugins
from baton.base.errors import BatonError, suggest
from baton.policy.permissions import ALL, ASK, EDITS, Policy


class Agent(NamedTuple):
    argv: Sequence[str] = ()
    package: str = ""  # on npm
    modes: Mapping[str, str] = {}  # by permission level: the session mode in which it asks about the rest
    flags: Callable[[Policy, str], Sequence[str]] = lambda policy, model: ()
    env: Callable[[Policy], Mapping[str, str]] = lambda policy: {}
    counts_tokens: bool = False  # those of the whole turn
    counts_usd: bool = False
    thinks_apart: bool = False  # its count of output tokens, and its total, leave out the model's thinking
    profile: str = ""  # the CLI whose transcript it writes, from which a turn that was stopped is counted
    authenticates: bool = True  # False if `authenticate` would replace the user's own way of logging in
    names_messages: bool = False  # its model's messages have ids, so text with none is the program's own
    model_option: bool = True  # it takes its model as a session option

    @property
    def levels(self) -> list[str]:
        return list(self.modes or (ASK, EDITS, ALL))


UNKNOWN = Agent()


def agent_of(spec: Mapping[str, Any]) -> Agent:
    """The agent that `cli` names, else the one whose command `argv` starts with."""
    known = {name: plugins.load("clis", name, "acp").AGENT for name in plugins.names("clis", "acp")}
    if "cli" in spec:
        name = str(spec["cli"]).strip().lower()
        if name not in known:
            raise BatonError(f'no ACP agent is called {name[:80]!r}. {suggest(name, known)} Or give "argv".')
        return cast(Agent, known[name])
    argv = spec.get("argv")
    program = os.path.splitext(os.path.basename(str(argv[0])))[0] if isinstance(argv, list) and argv else ""
    return next((agent for agent in known.values() if agent.argv[0] == program), UNKNOWN)
