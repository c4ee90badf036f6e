"""orchestrate.py: picks the command, and imports only that one."""

from __future__ import annotations

import sys
from importlib import import_module

from baton.cli.console import FAILURE, Parser, print_json
from baton.cli.dispatch import dispatch
from baton.core.ledger import DamagedLedger

# Each names a function in `cli` that takes a parser to fill in and the arguments.
COMMANDS = {
    "start": ("runs.start", "start a plan, and print the calls to make"),
    "wait": ("runs.wait", "advance a run until there is something to do"),
    "run": ("runs.run", "start a plan of command and pane agents, and drive it to the end"),
    "drive": ("runs.drive", "keep a run going until it ends, through any wait for a person"),
    "retry": ("runs.retry", "try failed tasks again, or answer a question"),
    "cancel": ("runs.cancel", "end a run, keeping what has finished"),
    "report": ("runs.report", "write the report as things stand, and print its summary"),
    "list": ("archive.list_runs", "list past runs"),
    "prune": ("archive.prune", "remove old runs"),
    "demo": ("demo.main", "run a small plan with scripted workers; needs no OpenClaw, key or network"),
    "project": ("project.main", "take a project from a brief to reviewed stories"),
    "team": ("team.main", "run a standing team overnight"),
    "remind": ("remind.main", "send a note to a tmux pane later"),
    "room": ("room.main", "run a war room"),
}


def main(argv: list[str]) -> int:
    return dispatch("orchestrate.py", argv, {name: about for name, (_, about) in COMMANDS.items()}, _call)


def _call(name: str, parser: Parser, argv: list[str]) -> int:
    module, function = COMMANDS[name][0].split(".")
    command = getattr(import_module(f"baton.cli.{module}"), function)
    try:
        return int(command(parser, argv))
    except DamagedLedger as error:
        return report_damage(error, "--json" in argv)


def report_damage(error: DamagedLedger, as_json: bool) -> int:
    """The ledger is gone, but what the agents wrote is not."""
    from baton.core.summary import salvage

    if as_json:
        results = [str(path) for path in sorted(error.folder.glob("results/*.md"))]
        print_json({"error": str(error), "run": str(error.folder), "results": results})
    else:
        print(salvage(error.folder))
    print(f"error: {error}", file=sys.stderr)
    return FAILURE
