"""Claude Code behind its ACP adapter."""

from baton.clis.acp import Agent
from baton.policy.permissions import ALL, ASK, AUTO, EDITS

AGENT = Agent(
    argv=["claude-agent-acp"],
    package="@agentclientprotocol/claude-agent-acp",
    modes={ASK: "default", EDITS: "default", AUTO: "auto", ALL: "default"},
    counts_tokens=True,
    profile="claude",
    counts_usd=True,
)
