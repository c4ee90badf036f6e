"""Which agent plays each role of a new team."""

from __future__ import annotations

import argparse
import os
from collections.abc import Mapping
from typing import Any

from baton.base.errors import BatonError
from baton.core.store.model import Spec
from baton.core.transport import transport_for
from baton.driver.wiring import Wiring
from baton.playbooks.kit import casting
from baton.playbooks.kit.casting import cast, cli_spec, read_agents
from baton.playbooks.team.model import ORCHESTRATOR, ROLES
from baton.policy import permissions
from baton.terminal.profile import profile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    casting.add_arguments(parser)
    parser.set_defaults(cli="claude")
    add("--model", default="", help="default: the CLI's own")
    for role in ROLES:
        add(f"--{role}-cli", metavar="NAME", help="the same, for this layer")
        add(f"--{role}-model", metavar="MODEL", help="the same, for this layer")
    add("--agents", metavar="FILE", help="how to run orchestrator, pm and engineer, as in a plan")


def choose(args: argparse.Namespace, settings: Mapping[str, Any], is_headed: bool) -> dict[str, Spec]:
    given, defaults, transports = read_agents(args.agents, settings), {}, Wiring(settings)
    for name, spec in given.items():
        if {"target", "session", "window", "cwd", "socket"} & set(spec):
            raise BatonError(
                f"a team starts its own agents, each in a worktree, so {name!r} can name no pane or folder."
            )
        if not transport_for(transports, spec).reads_files(spec):
            raise BatonError(
                f'{name!r} must work in a worktree on this machine, so it cannot have "files": false. '
                "Run the team on the machine that has the agent."
            )
    for role in ROLES:
        cli = profile(getattr(args, f"{role}_cli") or args.cli)
        model = getattr(args, f"{role}_model") or (args.model if cli is profile(args.cli) else "")
        defaults[role] = cli_spec(cli.name, model)
    roles = cast([role for role in ROLES if is_headed or role != ORCHESTRATOR], given, defaults, settings)
    for role, spec in roles.items():
        transport = transport_for(transports, spec)
        if "permissions" in transport.keys:
            transport.check(role, permissions.granted(spec, args.permissions if "cli" in spec else None))
        # The members have names of their own, so a resident agent's must stand in the spec.
        roles[role] = {"agent": role, **spec} if "agent" in transport.keys else _anchored(spec)
    permissions.check("engineer", {"allow": args.allow})
    return roles


def _anchored(spec: Spec) -> Spec:
    """A program named from this folder must still be found from a worktree."""
    program, *arguments = spec.get("argv") or [""]
    if not os.path.dirname(program):
        return spec
    return {**spec, "argv": [os.path.abspath(os.path.expanduser(program)), *arguments]}
