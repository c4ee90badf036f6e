"""`orchestrate.py project`: picks the command."""

from __future__ import annotations

from baton.base.console import Output, Parser
from baton.base.dispatch import dispatch

COMMANDS = {
    "init": ("manage.init", "write a project brief to fill in"),
    "plan": ("start.start", "turn the brief into a PRD, an architecture and shards"),
    "develop": ("start.start", "relay stories among sm, architect, dev and qa"),
    "solo": ("start.start", "have dev do a whole job alone"),
    "quick-fix": ("start.start", "have dev fix a small fault, with no story"),
    "bugfix": ("start.start", "fix a bug through a story, dev and qa"),
    "smoke-test": ("start.start", "test an epic end to end, and fix what fails"),
    "iterate": ("start.start", "plan a new iteration"),
    "change": ("start.start", "have the po route a change request"),
    "document": ("start.start", "document an existing project"),
    "status": ("manage.status", "show the project's stories and its current run"),
    "pause": ("manage.pause", "send nothing after the turn in progress"),
    "resume": ("manage.resume", "go on after a pause, a limit, a failure or a stop"),
    "stop": ("manage.stop", "end the project's runs, and close its windows"),
    "add-window": ("extras.add", "open one more window for a role, outside the relay"),
    "remove-window": ("extras.remove", "close a window that add-window opened"),
}


def main(parser: Parser, argv: list[str]) -> Output:
    return dispatch(parser.prog, argv, __name__, COMMANDS, "COMMAND DIR", _add_shared)


def _add_shared(name: str, parser: Parser) -> None:
    parser.add_argument("dir", metavar="DIR", help="the project's folder")
    parser.set_defaults(command=name)
