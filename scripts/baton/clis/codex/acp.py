"""Codex behind its ACP adapter."""

from baton.clis.acp import Agent
from baton.policy.permissions import ALL, ASK, AUTO, EDITS

AGENT = Agent(
    argv=["codex-acp"],
    package="@agentclientprotocol/codex-acp",
    modes={ASK: "read-only", EDITS: "workspace-write", AUTO: "agent", ALL: "agent-full-access"},
    counts_tokens=True,
    profile="codex",
    names_messages=True,
)
