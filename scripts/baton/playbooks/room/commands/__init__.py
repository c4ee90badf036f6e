"""`orchestrate.py room`: picks the command."""

from __future__ import annotations

from baton.base.console import Output, Parser, add_json
from baton.base.dispatch import dispatch
from baton.driver.arguments import add_start_options

COMMANDS = {
    "init": ("operate.init", "make a room in war-rooms/, for you to fill in its BRIEF.md"),
    "run": ("operate.run", "start a session, or go on with the one that is open"),
    "answer": ("operate.answer", "answer the room's open question"),
    "next": ("operate.follow_up", "list the next actions of a finished room, or run one"),
    "export": (
        "operate.export",
        "write a project's brief or a team's spec from the blueprint; starts nothing",
    ),
    "status": ("look.status", "show the INTERCEPTOR board"),
    "check": ("look.check", "report what breaks the room's rules"),
    "open": ("look.open_artifact", "show one of the room's files in the system viewer"),
}


def main(parser: Parser, argv: list[str]) -> Output:
    return dispatch(parser.prog, argv, __name__, COMMANDS, "COMMAND NAME", _add_shared)


def _add_shared(name: str, parser: Parser) -> None:
    parser.add_argument(
        "name", metavar="NAME", help="the room's name" + ("" if name == "init" else " or path")
    )
    parser.add_argument(
        "--workspace", metavar="DIR", help="the folder that holds war-rooms/ (default: this one)"
    )
    if name in ("run", "answer", "next"):
        add_start_options(parser)
    else:
        add_json(parser)
