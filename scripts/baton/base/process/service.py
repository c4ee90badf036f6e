"""Running under a gateway that is a systemd service, whose restart kills every process that it started.

Workers stay in the service, since OpenClaw means to own what `exec` starts: an attempt that a restart kills
is made again. A tmux server must not, since the user's own sessions come to live in it. It gets a scope of
its own, which is how OpenClaw itself runs a command that must outlast the service.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

_CGROUP = Path("/proc/self/cgroup")


def dies_with_gateway() -> bool:
    is_openclaws = "OPENCLAW_SHELL" in os.environ or "OPENCLAW_SERVICE_MARKER" in os.environ
    return is_openclaws and bool(_service())


def in_own_scope() -> list[str]:
    """What to put before a command so that it outlasts the service. Empty if systemd does not allow it."""
    import subprocess

    manager = "--user" if "/user@" in _service() or os.environ.get("XDG_RUNTIME_DIR") else "--system"
    scope = ["systemd-run", manager, "--scope", "--quiet", "--collect", "--no-ask-password"]
    with suppress(OSError, subprocess.SubprocessError):
        subprocess.run(
            [*scope, "true"], stdin=subprocess.DEVNULL, capture_output=True, timeout=10, check=True
        )
        return [*scope, "--description=Started by Baton"]
    return []


def _service() -> str:
    """The control group of this process, if it is that of a service."""
    with suppress(OSError):
        if found := re.search(r"^(?:0:|\d+:name=systemd):(/.*\.service)$", _CGROUP.read_text(), re.M):
            return found[1]
    return ""
