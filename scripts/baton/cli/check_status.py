"""check_status.py: shows a run, or summarises `sessions_list` output. It changes nothing."""

from __future__ import annotations

import argparse

from baton.cli.console import Parser, add_json
from baton.cli.orchestrate import report_damage
from baton.cli.view import show
from baton.cli.wiring import playbook_for
from baton.core.folders import find_run
from baton.core.ledger import DamagedLedger


def main(argv: list[str]) -> int:
    parser = Parser(prog="check_status.py", description="Show a run, or summarise sessions_list output.")
    parser.add_argument("source", nargs="?", metavar="RUN", help="a run's folder or id (default: the latest)")
    parser.add_argument("--out", metavar="DIR", help="the folder that holds runs (default: ./outputs)")
    parser.add_argument("--watch", action="store_true", help="a live board, until the run ends or needs you")
    parser.add_argument("--socket", help=argparse.SUPPRESS)  # a run remembers its own
    add_json(parser)
    args = parser.parse_args(argv)
    try:
        return _show_run(args)
    except DamagedLedger as error:
        return report_damage(error, args.json)


def _show_run(args: argparse.Namespace) -> int:
    run = find_run(args.source, args.out)
    if args.watch:
        from baton.cli.board import watch

        watch(run, quiet=args.json)
    return show(run, playbook_for(run), args.json, results=False)
