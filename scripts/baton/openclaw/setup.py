"""One OpenClaw installation as Baton sees it: its config, its release and its agents.

setup = load_setup(config_path, version)                # either may be None
sender, session = setup.roster.find_sender(None)        # access/roster.py
target = setup.roster.resolve("产品经理")
check_pair(setup, sender, target).can_send              # access/rules.py
"sessions_history" in session_tools(setup, sender)      # access/policy.py
setup.release.has("triggers")                           # capabilities.py
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from baton.openclaw.access.roster import Roster
from baton.openclaw.config.load import Config, Env, load_config
from baton.openclaw.config.validity import check_validity
from baton.openclaw.release import Release, find_release


class Setup:
    """A config as one release reads it, with that release's defaults filled in."""

    def __init__(self, config: Config, release: Release) -> None:
        self.config = config
        self.release = release
        self.roster = Roster(config, release)
        self.errors, self.outdated = check_validity(config, release)
        open_by_default = release.has("open_by_default")
        visibility = (
            "all" if open_by_default else "agent" if release.has("agent_visibility_by_default") else "tree"
        )
        self.visibility: str = self._setting("sessions", "visibility") or visibility
        enabled = self._setting("agentToAgent", "enabled")
        self.enabled: bool = open_by_default if enabled is None else enabled
        self.allow: list[str] = self._setting("agentToAgent", "allow") or []

    def _setting(self, *keys: str) -> Any:
        return None if self.errors else self.config.get("tools", *keys)


def load_setup(config: str | Path | None = None, version: str | None = None, env: Env = os.environ) -> Setup:
    loaded = load_config(config, env)
    return Setup(loaded, find_release(version, loaded.get("meta", "lastTouchedVersion")))
