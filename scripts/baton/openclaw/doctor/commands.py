"""Whether OpenClaw's `exec` tool will run Baton's commands as they are printed."""

from __future__ import annotations

import json
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

from baton.base.dig import dig
from baton.base.findings import FAIL, OK, WARN, Check
from baton.openclaw.access.policy import AGENT, describe, find_block, is_sandboxed, setting
from baton.openclaw.access.rules import leave_sandbox
from baton.openclaw.config.load import state_folder
from baton.openclaw.setup import Setup

LEAST_TIMEOUT = 180  # seconds. A `wait` lasts nearly two minutes, and its last read may outlast it.
_LISTED = ("allowlist", "ask", "auto")  # the modes that run a command at once only if the allow list has it


class _Setting(NamedTuple):
    where: str
    value: Any


def can_run(setup: Setup, senders: list[str], session: str | None) -> Check:
    """With several possible senders, one that cannot run is only a warning."""
    approvals = _read_approvals(setup)
    checks = [_can_run(setup, sender, session, approvals) for sender in senders]
    worst = max(checks, key=lambda check: (OK, WARN, FAIL).index(check.status))
    mixed = worst.status == FAIL and any(check.status != FAIL for check in checks)
    return worst._replace(status=WARN) if mixed else worst


def _can_run(setup: Setup, sender: str, session: str | None, approvals: Any) -> Check:
    if obstacle := _obstacle(setup, sender, session, approvals):
        return Check("exec", FAIL, f"{sender} cannot run Baton: {obstacle}")
    if warnings := list(_warnings(setup, sender, session, approvals)):
        return Check("exec", WARN, " ".join(warnings))
    return Check("exec", OK, f"{sender} may run Baton's scripts.")


def _obstacle(setup: Setup, sender: str, session: str | None, approvals: Any) -> str:
    if block := find_block(setup, sender, "exec", session):
        return f"{describe(block.keys, sender)} takes exec away. {block.fix('exec and process')}."
    if is_sandboxed(setup, sender, session):
        cause = "its commands run in a sandbox, which has no config and no gateway to read."
        return f"{cause} {leave_sandbox(setup, sender)}"
    host = _configured(setup, sender, "host")
    if host.value in ("node", "sandbox"):
        cause = f'{host.where} is "{host.value}", where there is no config and no gateway to read.'
        return f'{cause} Set it to "gateway" for {sender}.'
    for mode in (_configured(setup, sender, "mode", "security"), _approved(approvals, sender, "security")):
        if mode.value == "deny":
            return f'{mode.where} is "deny". Use "allowlist", and {_allow_python(sender)}'
    return ""


def _warnings(setup: Setup, sender: str, session: str | None, approvals: Any) -> Iterator[str]:
    modes = (_configured(setup, sender, "mode", "security"), _approved(approvals, sender, "security"))
    if mode := next((mode for mode in modes if mode.value in _LISTED), None):
        yield (
            f'{mode.where} is "{mode.value}", so {_allow_python(sender)} '
            "Start plans from a file, since no entry lets a heredoc through."
        )
    for ask in (_configured(setup, sender, "ask"), _approved(approvals, sender, "ask")):
        if ask.value == "always":
            yield (
                f'{ask.where} is "always". A job\'s requests for approval never reach a chat, so a long run '
                'would stall. Set it to "on-miss".'
            )
    if block := find_block(setup, sender, "process", session):
        yield (
            f"{describe(block.keys, sender)} takes the process tool away, so nothing runs in the background: "
            f"a long run holds up the chat, or times its job out. {block.fix('process')}."
        )
    timeout = _configured(setup, sender, "timeoutSeconds", "timeoutSec")
    if type(timeout.value) in (int, float) and 0 < timeout.value < LEAST_TIMEOUT:
        yield f"{timeout.where} is {timeout.value}, which kills each wait. Set it to {LEAST_TIMEOUT} or more."


def _allow_python(sender: str) -> str:
    """SKILL.md starts Python by its bare name, and printed commands by its path. No one entry matches both.

    OpenClaw compares a path with the file behind any links.
    """
    name, path = "python" if sys.platform == "win32" else "python3", os.path.realpath(sys.executable)
    add = f"`openclaw approvals allowlist add --agent {sender} ENTRY`"
    return f"the user must allow both `{name}` and `{path}`, each with {add}."


def _configured(setup: Setup, sender: str, *names: str) -> _Setting:
    """The first of these settings of `exec` that is set. The agent's own come before the global ones."""
    places = ((*scope, "exec", name) for scope in ((AGENT, "tools"), ("tools",)) for name in names)
    found = (_Setting(describe(keys, sender), setting(setup, sender, keys)) for keys in places)
    return next((item for item in found if item.value is not None), _Setting("", None))


def _approved(approvals: Any, sender: str, name: str) -> _Setting:
    """A setting in the host's approvals. Where it is stricter than the config's, it wins."""
    scopes = (dig(approvals, "agents", sender), dig(approvals, "agents", "*"), dig(approvals, "defaults"))
    value = next(filter(None, (dig(scope, name) for scope in scopes)), None)
    return _Setting(f"{name} in the host's approvals (`openclaw approvals get`)", value)


def _read_approvals(setup: Setup) -> Any:
    """None if there are none. Older releases keep them in a file, and newer ones in the state database."""
    state = state_folder(setup.config.path, setup.config.env).resolve()
    file, database = state / "exec-approvals.json", state / "state/openclaw.sqlite"
    try:
        if file.is_file():
            return json.loads(file.read_bytes())
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True, timeout=2)) as link:
            row = link.execute("SELECT raw_json FROM exec_approvals_config").fetchone()
        return json.loads(row[0]) if row else None
    except (OSError, ValueError, sqlite3.Error):
        return None
