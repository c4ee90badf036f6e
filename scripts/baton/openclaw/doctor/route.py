"""How a patch is applied on each release, once the user agrees."""

from __future__ import annotations

import os
from typing import NamedTuple

from baton.openclaw.config.load import config_candidates
from baton.openclaw.doctor.patch import Proposal
from baton.openclaw.setup import Setup

PATCH_COMMAND = ["openclaw", "config", "patch", "--stdin"]


class Route(NamedTuple):
    kind: str  # cli, gateway_tool, gateway_call or edit
    detail: str
    argv: list[str] | None = None  # for cli: the command that takes the patch on stdin


def choose_route(setup: Setup, proposal: Proposal) -> Route:
    if files := _included_files(setup, proposal):
        return Route(
            "edit",
            f"make these changes by hand in {setup.config.path} and {', '.join(files)}. OpenClaw may refuse "
            "to patch through $include, and it joins lists across files, so write each entry once.",
        )
    if not setup.release.has("protected_config"):
        return Route(
            "gateway_tool",
            "call the `gateway` tool with action config.get, then with action config.patch, "
            "`raw` set to the patch and `baseHash` to the hash from config.get.",
        )
    # The CLI would replace agents.list whole, where the gateway merges it by id.
    if not setup.release.has("config_patch_command") or "list" in proposal.patch.get("agents", {}):
        return Route(
            "gateway_call",
            "have the user run `openclaw gateway call config.get`, then `openclaw gateway call config.patch "
            "--params` with `raw` set to the patch as a string and `baseHash` to the hash from config.get.",
        )
    return Route("cli", _cli_steps(setup), PATCH_COMMAND)


def _included_files(setup: Setup, proposal: Proposal) -> list[str]:
    files = [
        str(path)
        for place, path in setup.config.included
        if any(keys[: len(place)] == place[: len(keys)] for keys in proposal.touched)
    ]
    return list(dict.fromkeys(files))


def _cli_steps(setup: Setup) -> str:
    steps = f"pass the patch on stdin to `{' '.join(PATCH_COMMAND)}`"
    if setup.outdated:
        steps = f"run `openclaw doctor --fix`, then {steps}"
    default = next(filter(os.path.isfile, config_candidates(os.environ)), None)
    if default != setup.config.path:
        steps += f", with OPENCLAW_CONFIG_PATH set to {setup.config.path}"
    return f"{steps}. It keeps a .bak, drops comments and needs no restart."
