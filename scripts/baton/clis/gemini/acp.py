"""Gemini CLI as an ACP agent."""

from __future__ import annotations

from baton.clis.acp import Agent
from baton.policy.permissions import ALL, ASK, EDITS, Policy
from baton.terminal.profile import profile


def _flags(policy: Policy, model: str) -> list[str]:
    """The same as in a pane: its requests do not show the command, and it keeps to its own folders."""
    return [*profile("gemini").policy_args(policy), *profile("gemini").model_args(model)]


AGENT = Agent(
    argv=["gemini", "--acp"],
    package="@google/gemini-cli",
    modes={ASK: "default", EDITS: "default", ALL: "yolo"},
    flags=_flags,
    counts_tokens=True,
    profile="gemini",
    thinks_apart=True,
    authenticates=False,
    model_option=False,
)
