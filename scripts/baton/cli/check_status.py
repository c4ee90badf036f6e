"""check_status.py: shows a run, or summarises `sessions_list` output. It changes nothing."""

from __future__ import annotations

import argparse
import os

from baton.base.console import Parser, add_json, amount, emit
from baton.core.store.folders import find_run
from baton.core.store.ledger import DamagedLedger
from baton.driver.advice import show
from baton.driver.wiring import Wiring, hooks_for

_SOURCE = "a run's folder or id (default: the latest), or sessions_list output in a file or on stdin"


def main(argv: list[str]) -> int:
    parser = Parser(prog="check_status.py", description="Show a run, or summarise sessions_list output.")
    parser.add_argument("source", nargs="?", metavar="RUN|FILE|-", help=_SOURCE)
    parser.add_argument("--out", metavar="DIR", help="the folder that holds runs (default: ./outputs)")
    parser.add_argument("--from", dest="sender", metavar="SESSION", help="with no RUN: this chat's run")
    parser.add_argument("--watch", action="store_true", help="a live board, until the run ends or needs you")
    parser.add_argument(
        "--trigger", action="store_true", help="say whether the model has something new to do"
    )
    parser.add_argument(
        "--task", action="append", default=[], metavar="KEY", help="only this session or agent"
    )
    parser.add_argument("--recent-minutes", type=amount, default=30, metavar="N", help="STALE after (30)")
    parser.add_argument("--socket", help=argparse.SUPPRESS)  # a run remembers its own
    add_json(parser)
    args = parser.parse_args(argv)
    if args.source and (args.source == "-" or args.source.endswith(".json") or _is_file(args.source)):
        from baton.openclaw.gateway.listing import summarise

        return emit(summarise(args.source, args.task, args.recent_minutes, args.json))
    try:
        return _show_run(args)
    except DamagedLedger as error:
        from baton.cli.orchestrate import report_damage

        return report_damage(error, args.json)


def _is_file(source: str) -> bool:
    return os.path.exists(source) and not os.path.isdir(source)  # a pipe counts


def _show_run(args: argparse.Namespace) -> int:
    if args.source:
        run = find_run(args.source, args.out)
    else:
        from baton.cli.finding import chosen_run

        run = chosen_run(argparse.Namespace(run=None, **vars(args)), prefers=("needs_user", "running"))
    if args.trigger:
        from baton.driver.chat.trigger import check

        return emit(check(run, args.json))
    if args.watch:
        from baton.cli.watching import watch

        watch(run, quiet=args.json)
    playbook = hooks_for(run)
    if run.open_attempts() and not playbook.reviews:  # a playbook may yet turn a result down
        from baton.core.step.preview import preview

        run = preview(run, Wiring(run.settings))
    return emit(show(run, playbook, args.json, results=False))
