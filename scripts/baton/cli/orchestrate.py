"""orchestrate.py: picks the command, and imports only that one."""

from __future__ import annotations

import sys
from importlib import import_module

from baton import VERSION
from baton.base.console import FAILURE, Output, emit, print_json
from baton.base.dispatch import dispatch
from baton.core.store.ledger import DamagedLedger
from baton.driver.wiring import playbook_names

# Each names a function that takes a parser to fill in and the arguments. Playbooks are found by name.
COMMANDS = {
    "ask": ("cli.ask.main", "give coding CLIs one task, and print their answer"),
    "start": ("cli.runs.start", "start a plan, and print the calls to make"),
    "wait": ("cli.runs.wait", "advance a run until there is something to do"),
    "run": ("cli.runs.run", "start a plan that needs no OpenClaw agent, and drive it to the end"),
    "drive": ("cli.runs.drive", "keep a run going until it ends, through any wait for a person"),
    "courier": ("cli.runs.courier", ""),  # for the script job alone
    "retry": ("cli.steer.retry", "try failed tasks again, or answer a question"),
    "accept": ("cli.steer.accept", "take a result as it is: approve it, or overrule a gate"),
    "press": ("cli.steer.press", "take the option of a button that the user pressed in the chat"),
    "add": ("cli.steer.add", "add tasks to a live or ended run"),
    "amend": ("cli.steer.amend", "change a task's instruction"),
    "cancel": ("cli.steer.cancel", "end a run, keeping what has finished, or drop one task"),
    "log": ("cli.steer.log", "show what happened in a run, and why"),
    "report": ("cli.runs.report", "write the report as things stand, and print its summary"),
    "list": ("cli.archive.list_runs", "list past runs"),
    "prune": ("cli.archive.prune", "remove old runs"),
    "demo": ("cli.demo.main", "run a small plan with scripted workers; needs no OpenClaw, key or network"),
}


def main(argv: list[str]) -> int:
    if argv == ["--version"]:
        return emit(Output(f"Baton {VERSION}"))
    commands = dict(COMMANDS)
    for name in playbook_names():
        about = str(import_module(f"baton.playbooks.{name}").__doc__).rstrip(".")
        commands[name] = (f"playbooks.{name}.commands.main", about[0].lower() + about[1:])

    try:
        said = dispatch(
            "baton" if sys.argv[0].endswith("baton") else "orchestrate.py", argv, "baton", commands
        )
    except DamagedLedger as error:
        return report_damage(error, "--json" in argv)
    return emit(said)


def report_damage(error: DamagedLedger, as_json: bool) -> int:
    """The ledger is gone, but what the agents wrote is not."""
    from baton.report.excerpts import salvage

    if as_json:
        results = [str(path) for path in sorted(error.folder.glob("results/*.md"))]
        print_json({"error": str(error), "run": str(error.folder), "results": results})
    else:
        print(salvage(error.folder))
    print(f"error: {error}", file=sys.stderr)
    return FAILURE
