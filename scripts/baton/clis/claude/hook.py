"""The hook that Claude Code runs before a command or an edit: `hook.py POLICY`, with the call on stdin.

Its own rules match only how a command starts, so they cannot tell `make test` from `make test deploy`.
The hook only ever allows. When it says nothing, or fails, Claude Code goes by the user's settings and asks.
"""

from __future__ import annotations

import base64
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[3])
    sys.dont_write_bytecode = True  # the skill's folder is never written to
    from baton.base import bytecode

    bytecode.keep_in_cache()

from baton.policy import requests
from baton.policy.permissions import Policy

TOOLS = "Bash|PowerShell|Edit|Write|NotebookEdit"


def pack(policy: Policy) -> str:
    """As one word that no shell needs quoted. A file would not do: a pane can outlive its run's folder."""
    return base64.urlsafe_b64encode(json.dumps(policy._asdict(), default=str).encode()).decode()


def _unpack(word: str) -> Policy:
    fields = json.loads(base64.urlsafe_b64decode(word))
    fields.update({key: Path(fields[key]) for key in ("folder", "run_folder")})
    fields.update({key: list(map(Path, fields[key])) for key in ("reads", "writes", "sandbox")})
    return Policy(**fields)


def allows(policy: Policy, call: Mapping[str, Any]) -> bool:
    given, place = call["tool_input"], requests.resolve(policy.folder, call["cwd"])
    if call["tool_name"] == "Bash":
        return requests.allows_command(policy, given["command"], place)
    if call["tool_name"] == "PowerShell":
        return requests.allows_powershell(policy, given["command"], place)
    path = given.get("file_path") or given["notebook_path"]
    return requests.may_write(policy, requests.resolve(place, path))


if __name__ == "__main__" and allows(_unpack(sys.argv[1]), json.load(sys.stdin.buffer)):
    print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}))
