"""Extra windows: a role at work beside the relay, and no part of it."""

from __future__ import annotations

import argparse
import itertools
from pathlib import Path

from baton.base.console import GOOD, NOT_YET, Output, Parser, output
from baton.base.errors import BatonError, suggest
from baton.base.shell import command
from baton.base.text import printable
from baton.driver.arguments import add_out
from baton.playbooks.kit import windows
from baton.playbooks.project import history
from baton.playbooks.project.commands import assign
from baton.playbooks.project.roles import ROLES
from baton.playbooks.project.state import ProjectState, session_name
from baton.terminal import launch, roles, send
from baton.terminal.tmux import Tmux
from baton.transports.pane import spec as pane_spec
from baton.transports.pane.sending import STARTUP

_PREFIX = "extra-"


def add(parser: Parser, argv: list[str]) -> Output:
    parser.add_argument("role", metavar="ROLE", type=str.lower, help=", ".join(ROLES))
    parser.add_argument("text", nargs="?", default="", metavar="TEXT", help="its first task")
    assign.add_role_options(parser)
    args, project, tmux = _open(parser, argv)
    if args.role not in ROLES:
        raise BatonError(f"there is no role {args.role!r}. {suggest(args.role, ROLES)}")
    task = send.message(args.text) if args.text else None
    state = ProjectState({})
    assign.describe_roles(state, args, project, args.text)
    spec = assign.activated(args.role, assign.default_spec(args, state), state)
    with history.exclusive(project):
        named = {**spec, "window": _free_name(tmux, project, args.role)}
        stand_in = history.local_folder(project) / "extras"  # a permission policy needs a run's folder
        stand_in.mkdir(exist_ok=True)
        window = pane_spec.with_policy(pane_spec.window(args.role, named, "", ""), named, stand_in)
        window = window._replace(env={"BATON_AGENT": args.role, "BATON_RUN": str(stand_in)})
        launch.start(tmux, window)
    terminal, result = launch.launch(tmux, window)
    if not result:
        with send.exclusive(terminal, STARTUP):
            steps = roles.steps(terminal, window.name, False, spec["activate"])
            result = roles.prepare(terminal, steps, 10 * STARTUP)
            if result.sent and task:
                result = send.deliver(terminal, task, STARTUP)
    target = f"{window.session}:{window.name}"
    socket = ["--socket", tmux.socket] if tmux.socket else []
    close = command("orchestrate", "project", "remove-window", project, window.name, *socket)
    if result.sent:
        wait = command("detect_done", "--target", target, "--wait", 100, *socket)
        lines = [
            f"{args.role} is in {target}.",
            f"Next: to see its turn end, {wait}",
            f"To close it: {close}",
        ]
    else:
        lines = [
            printable(result.reason),
            f"Next: the user settles this in {target}. Then {close} and add it again.",
        ]
    fields = {"window": window.name, "target": target, "sent": result.sent, "reason": result.reason}
    return output(
        args.json, {**fields, "next": "\n".join(lines)}, *lines, status=GOOD if result.sent else NOT_YET
    )


def remove(parser: Parser, argv: list[str]) -> Output:
    parser.add_argument("window", metavar="WINDOW", type=str.lower, help="its name, or its role")
    args, project, tmux = _open(parser, argv)
    window, extras = _PREFIX + args.window.removeprefix(_PREFIX), _extras(tmux, project)
    if window not in extras:
        raise BatonError(
            f"there is no extra window {args.window!r}. {suggest('', extras) or 'None is open.'}"
        )
    launch.close(tmux, session_name(project), window)
    said = f"Closed {window}."
    return output(args.json, {"window": window, "closed": True, "next": said}, said)


def _open(parser: Parser, argv: list[str]) -> tuple[argparse.Namespace, Path, Tmux]:
    parser.add_argument("--socket", metavar="PATH", help="the tmux server's socket (default: the team's)")
    add_out(parser)
    args = parser.parse_with_text(argv)
    project = assign.project_folder(args.dir)
    sockets = [run.socket for run in history.runs_of(project) if ProjectState(run).session]
    return args, project, Tmux(args.socket or (sockets[-1] if sockets else None))


def _extras(tmux: Tmux, project: Path) -> list[str]:
    return [name for name in windows.opened(tmux.socket, session_name(project)) if name.startswith(_PREFIX)]


def _free_name(tmux: Tmux, project: Path, role: str) -> str:
    taken = _extras(tmux, project)
    names = (f"{_PREFIX}{role}{f'-{number}' if number > 1 else ''}" for number in itertools.count(1))
    return next(name for name in names if name not in taken)
