"""Qwen Code as an ACP agent."""

from baton.clis.acp import Agent
from baton.policy.permissions import ALL, ASK, AUTO, EDITS

AGENT = Agent(
    argv=["qwen", "--acp"],
    package="@qwen-code/qwen-code",
    modes={ASK: "default", EDITS: "default", AUTO: "auto", ALL: "default"},
    counts_tokens=True,
    authenticates=False,
)
