"""What check_config.py says of how a long run will reach the user."""

from __future__ import annotations

from baton.base.findings import OK, WARN, Check
from baton.driver.chat.routes import ABOUT, outlook
from baton.openclaw.host import Host
from baton.openclaw.setup import Setup

_WHO = {"others": "for other users", "named_bot": "in a DM to a named bot", "web": "in OpenClaw's own chat"}


def delivery_check(setup: Setup, sender: str, session: str | None) -> Check:
    host = Host({"config": str(setup.config.path), "openclaw_version": str(setup.release)})
    routes = outlook(host, sender, session)
    owner = routes.pop("owner")
    others: dict[str, list[str]] = {}
    for who, route in routes.items():
        if route != owner:
            others.setdefault(ABOUT[route], []).append(_WHO[who])
    parts = [
        f"for the owner, {ABOUT[owner]}",
        *(f"{' and '.join(who)}, {how}" for how, who in others.items()),
    ]
    return Check("delivery", WARN if owner in ("once", "none") else OK, f"Long runs: {'; '.join(parts)}.")
