"""The ACP agents that have a short name, and what is particular to each."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import Callable, NamedTuple

from baton.base.errors import BatonError, suggest
from baton.core.store.model import Spec
from baton.policy.permissions import ALL, ASK, AUTO, EDITS, Policy


class Agent(NamedTuple):
    argv: Sequence[str] = ()
    package: str = ""  # on npm
    modes: Mapping[str, str] = {}  # by permission level: the session mode in which it asks about the rest
    flags: Callable[[Policy, str], Sequence[str]] = lambda policy, model: ()
    env: Callable[[Policy], Mapping[str, str]] = lambda policy: {}
    counts_tokens: bool = False  # those of the whole turn
    counts_usd: bool = False
    names_messages: bool = False  # its model's messages have ids, so text with none is the program's own
    model_option: bool = True  # it takes its model as a session option

    @property
    def levels(self) -> list[str]:
        return list(self.modes or (ASK, EDITS, ALL))


def _gemini_flags(policy: Policy, model: str) -> list[str]:
    """Its requests do not show the command, and it refuses files outside the folders that it is given."""
    from baton.terminal.profile import profile

    return [*profile("gemini").policy_args(policy), *profile("gemini").model_args(model)]


def _opencode_env(policy: Policy) -> dict[str, str]:
    """It asks nothing unless it is told to."""
    outside = {os.path.join(folder, "*"): "allow" for folder in policy.reads}
    asked = dict.fromkeys(("edit", "bash", "webfetch"), "ask") if policy.level else {}
    return {"OPENCODE_PERMISSION": json.dumps({**asked, "external_directory": outside})}


KNOWN = {
    "claude": Agent(
        ["claude-agent-acp"],
        "@agentclientprotocol/claude-agent-acp",
        {ASK: "default", EDITS: "acceptEdits", AUTO: "auto", ALL: "default"},
        counts_tokens=True,
        counts_usd=True,
    ),
    "codex": Agent(
        ["codex-acp"],
        "@agentclientprotocol/codex-acp",
        {ASK: "read-only", EDITS: "workspace-write", AUTO: "agent", ALL: "agent-full-access"},
        counts_tokens=True,
        names_messages=True,
    ),
    "gemini": Agent(
        ["gemini", "--acp"],
        "@google/gemini-cli",
        {ASK: "default", EDITS: "autoEdit", ALL: "yolo"},
        _gemini_flags,
        counts_tokens=True,
        model_option=False,
    ),
    "opencode": Agent(["opencode", "acp"], "opencode-ai", env=_opencode_env),
    "qwen": Agent(
        ["qwen", "--acp"],
        "@qwen-code/qwen-code",
        {ASK: "default", EDITS: "default", AUTO: "auto", ALL: "default"},
        counts_tokens=True,
    ),
}
UNKNOWN = Agent()


def agent_of(spec: Spec) -> Agent:
    """The agent that `cli` names, else the one whose command `argv` starts with."""
    if "cli" in spec:
        name = str(spec["cli"]).strip().lower()
        if name not in KNOWN:
            raise BatonError(f'no ACP agent is called {name[:80]!r}. {suggest(name, KNOWN)} Or give "argv".')
        return KNOWN[name]
    argv = spec.get("argv")
    program = os.path.splitext(os.path.basename(str(argv[0])))[0] if isinstance(argv, list) and argv else ""
    return next((agent for agent in KNOWN.values() if agent.argv[0] == program), UNKNOWN)
