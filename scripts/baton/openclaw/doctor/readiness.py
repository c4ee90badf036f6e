"""Whether an agent may run Baton at all, and whether Baton can then read the gateway."""

from __future__ import annotations

from baton.base.errors import BatonError
from baton.base.findings import FAIL, OK, WARN, Check
from baton.openclaw.access.policy import (
    AGENT,
    WATCH_TOOLS,
    covers,
    describe,
    find_block,
    is_sandboxed,
    setting,
)
from baton.openclaw.access.roster import main_session
from baton.openclaw.access.rules import leave_sandbox
from baton.openclaw.gateway.client import Gateway, GatewayError
from baton.openclaw.setup import Setup


def can_run(setup: Setup, senders: list[str], session: str | None) -> Check:
    """With several possible senders, one that cannot run is only a warning."""
    checks = [_can_run(setup, sender, session) for sender in senders]
    worst = max(checks, key=lambda check: (OK, WARN, FAIL).index(check.status))
    mixed = worst.status == FAIL and any(check.status != FAIL for check in checks)
    return worst._replace(status=WARN) if mixed else worst


def _can_run(setup: Setup, sender: str, session: str | None) -> Check:
    cannot = f"{sender} cannot run Baton:"
    if block := find_block(setup, sender, "exec", session):
        fix = {"profile": "Add it to alsoAllow", "allow": "Add it there", "deny": "Stop denying it there"}
        return Check(
            "exec", FAIL, f"{cannot} {describe(block.keys, sender)} takes exec away. {fix[block.keys[-1]]}."
        )
    if is_sandboxed(setup, sender, session):
        cause = "its commands run in a sandbox, which has no config and no gateway to read."
        return Check("exec", FAIL, f"{cannot} {cause} {leave_sandbox(setup, sender)}")
    places = [
        (*scope, "exec", key) for scope in ((AGENT, "tools"), ("tools",)) for key in ("mode", "security")
    ]
    keys = next((keys for keys in places if setting(setup, sender, keys)), None)
    mode = setting(setup, sender, keys) if keys else "full"
    if keys and mode == "deny":
        return Check(
            "exec", FAIL, f'{cannot} {describe(keys, sender)} is "deny". Use "allowlist" and allow python3.'
        )
    if keys and mode in ("allowlist", "ask", "auto"):
        advice = (
            "python3 must be on the exec allowlist, and plans must be started from a file, not a heredoc."
        )
        return Check("exec", WARN, f'{describe(keys, sender)} is "{mode}": {advice}')
    return Check("exec", OK, f"{sender} may run Baton's scripts.")


def can_read_gateway(setup: Setup, sender: str, session: str | None, probe: bool) -> Check:
    denied = setup.config.get("gateway", "tools", "deny")
    try:
        gateway = Gateway(setup, session or main_session(sender))
        if isinstance(denied, list) and any(covers(list(map(str, denied)), tool) for tool in WATCH_TOOLS):
            raise BatonError(f"gateway.tools.deny holds {' or '.join(WATCH_TOOLS)}; take it out")
        if probe:
            gateway.rows()
    except (BatonError, GatewayError) as error:
        effect = "Until then it goes by result files alone, and sees no reply and no failed run."
        return Check("gateway", WARN, f"Baton cannot read the gateway: {error}. {effect}")
    found = (
        "Baton can read the gateway."
        if probe
        else "No setting keeps Baton from the gateway; --probe tries it."
    )
    return Check("gateway", OK, found)
