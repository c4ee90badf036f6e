"""Casting: which agent plays each role of a playbook, and what it may do."""

from __future__ import annotations

import argparse
import os
import shutil
from collections.abc import Mapping, Sequence
from typing import Any

from baton.base.errors import BatonError, suggest
from baton.core.plan.agents import parse_agents, resolve_agents
from baton.core.plan.read import read_json
from baton.core.store.model import Spec
from baton.core.store.run import Run, agent_spec
from baton.core.store.settings import Settings
from baton.core.transport import Transport, transport_for
from baton.driver.wiring import Wiring
from baton.policy import permissions
from baton.terminal.profile import profile


def add_arguments(
    parser: argparse.ArgumentParser, about_cli: str = "claude (the default), codex or gemini"
) -> None:
    """--cli, --permissions and --allow."""
    parser.add_argument("--cli", metavar="NAME", help=about_cli)
    permissions.add_arguments(parser)


def read_agents(path: str | None, settings: Mapping[str, Any]) -> dict[str, Spec]:
    """The map in --agents FILE, bare or under an "agents" key. Empty without the flag."""
    value = read_json(path, "agents file") if path else {}
    if isinstance(value, dict) and list(value) == ["agents"]:
        is_one_agent = isinstance(value["agents"], dict) and "via" in value["agents"]
        value = value if is_one_agent else value["agents"]
    return parse_agents(value, Wiring(settings))


def cast(
    roles: Sequence[str], given: Mapping[str, Spec], defaults: Mapping[str, Spec], settings: Mapping[str, Any]
) -> dict[str, Spec]:
    """A checked spec for each of a playbook's roles: from --agents, else its "*", else the default."""
    named = {name.casefold(): spec for name, spec in given.items()}
    known = {role.casefold() for role in (*roles, *defaults, "*")}
    for name in named.keys() - known:
        raise BatonError(f"the agents file names {name!r}, which is not a role here. {suggest(name, known)}")
    agents = {
        role: named.get(role.casefold()) or named.get("*") or agent_spec(defaults, role) for role in roles
    }
    resolve_agents(roles, dict(agents), Wiring(settings))
    return agents


def check_recast(run: Run, agents: Mapping[str, Spec]) -> None:
    """Refuse to give a role another agent in the middle of its turn."""
    at_work = (attempt.agent for attempt in run.open_attempts() if not run.tasks[attempt.task].owner)
    if any(agent_spec(agents, role) != agent_spec(run.agents, role) for role in at_work):
        raise BatonError(
            "this would change a role that is at work. Leave --agents and --cli out until it is done."
        )


def transport_of(spec: Spec) -> Transport:
    """For asking what this kind of agent can do, which needs no run."""
    return transport_for(Wiring({"cwd": ""}), spec)


def is_ours(spec: Spec) -> bool:
    """Whether Baton starts the agent, and so can say where and with what permissions."""
    return transport_of(spec).starts_agent(spec)


def has_window(spec: Spec) -> bool:
    return transport_of(spec).has_window(spec)


def granted(spec: Spec, args: argparse.Namespace) -> Spec:
    """The spec with --permissions and --allow. A level of its own stands."""
    return permissions.granted(spec, args.permissions, args.allow) if is_ours(spec) else spec


def grant_again(settings: dict[str, Any], args: argparse.Namespace) -> None:
    """--permissions and --allow, given for a run that goes on. They hold from each agent's next start."""
    state, level = Settings(settings), {"permissions": args.permissions} if args.permissions else {}
    ours = {name: {**granted(spec, args), **level} for name, spec in state.agents.items() if is_ours(spec)}
    for name, spec in ours.items():
        if spec != state.agents[name]:
            transport_for(Wiring(settings), spec).check(name, spec)
    state.agents = {**state.agents, **ours}


def has_tmux() -> bool:
    return os.name == "posix" and bool(shutil.which("tmux"))


def cli_spec(cli: str | None, model: str = "") -> Spec:
    """How `--cli` is run: in a tmux window where there is tmux, and else headless."""
    chosen = profile(cli or "claude")
    via = "pane" if has_tmux() else "command"
    return {
        "via": via,
        "cli": chosen.name,
        **({"args": chosen.model_args(model)} if model else {}),
    }
