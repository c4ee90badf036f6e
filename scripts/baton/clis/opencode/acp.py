"""OpenCode as an ACP agent."""

from __future__ import annotations

import json
import os

from baton.clis.acp import Agent
from baton.policy.permissions import Policy


def _env(policy: Policy) -> dict[str, str]:
    """It asks nothing unless it is told to."""
    outside = {os.path.join(folder, "*"): "allow" for folder in policy.reads}
    asked = dict.fromkeys(("edit", "bash", "webfetch"), "ask") if policy.level else {}
    return {"OPENCODE_PERMISSION": json.dumps({**asked, "external_directory": outside})}


AGENT = Agent(argv=["opencode", "acp"], package="opencode-ai", env=_env)
