"""Who plays each role: a CLI, in the team's tmux session if there is tmux, unless --agents says otherwise."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from baton.base.errors import BatonError
from baton.base.text import language
from baton.core.store.model import Spec
from baton.driver.arguments import add_language
from baton.playbooks.kit.casting import (
    add_arguments,
    cast,
    cli_spec,
    granted,
    has_window,
    is_ours,
    read_agents,
)
from baton.playbooks.project import documents
from baton.playbooks.project.roles import ROLES, activation, check_orchestrix_installed, overrides
from baton.playbooks.project.state import ProjectState, session_name


def project_folder(name: str) -> Path:
    folder = Path(name).expanduser().resolve()
    if not name or not folder.is_dir():
        raise BatonError(
            f"{name!r} is not a folder. Give the project's folder, or make it with `project init`."
        )
    return folder


def add_role_options(parser: argparse.ArgumentParser) -> None:
    add_arguments(parser)
    parser.add_argument("--orchestrix", action="store_true", help="activate Orchestrix's roles with /o")
    add_language(parser)


def describe_roles(state: ProjectState, args: argparse.Namespace, project: Path, text: str) -> None:
    state.lang = args.lang or language(text + documents.own_words(project))
    state.path, state.prompts, state.orchestrix = str(project), overrides(project), args.orchestrix


def assign_roles(
    args: argparse.Namespace, settings: dict[str, Any], needed: Sequence[str], optional: Sequence[str] = ()
) -> None:
    """Store a checked spec for each role that is needed. An optional one is cast if it can be."""
    state = ProjectState(settings)
    given = {name: _placed(spec, args, state) for name, spec in read_agents(args.agents, settings).items()}
    named = {name.lower() for name in given}
    needs_default = "*" not in named and not named.issuperset(needed)
    defaults = dict.fromkeys(ROLES, default_spec(args, state) if needs_default else {})
    agents = cast(needed, given, defaults, settings)
    for role in ROLES if state.flow == "iterate" else optional:  # an iteration may call on any role
        if role not in agents and (needs_default or named & {role, "*"}):
            with suppress(BatonError):
                agents.update(cast([role], given, defaults, settings))
    state.agents = {role: activated(role, spec, state) for role, spec in agents.items()}
    if any(spec.get("session") == session_name(state.project) for spec in agents.values()):
        state.session = session_name(state.project)


def default_spec(args: argparse.Namespace, state: ProjectState) -> Spec:
    return _placed(cli_spec(args.cli), args, state)


def _placed(spec: Spec, args: argparse.Namespace, state: ProjectState) -> Spec:
    if not is_ours(spec):
        return spec
    cwd = spec.get("cwd", state.path)
    place = {"cwd": os.path.join(state.cwd, os.path.expanduser(cwd))} if isinstance(cwd, str) else {}
    session = {"session": session_name(state.project)} if has_window(spec) else {}
    return {**session, **granted(spec, args), **place}


def activated(role: str, spec: Spec, state: ProjectState) -> Spec:
    if not has_window(spec):
        return spec
    if state.orchestrix and spec.get("cli", "claude") == "claude":
        check_orchestrix_installed(state.project)
    text = activation(role, state.project, state.lang, state.prompts.get(role), state.orchestrix)
    return {"clear": True, "activate": text, **spec}
