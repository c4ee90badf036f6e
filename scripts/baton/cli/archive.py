"""Listing past runs, and removing old ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from baton.base.console import Output, Parser, amount, output
from baton.base.shell import command
from baton.base.text import fit, one_line
from baton.cli.finding import add_sender, readable, with_words
from baton.core.store import archive
from baton.core.store.folders import outputs, run_folders
from baton.driver.arguments import add_out
from baton.driver.chat.origin import ThisChat, chat_of
from baton.driver.wiring import hooks_for
from baton.report.progress import list_row

LISTED = 30


def list_runs(parser: Parser, argv: list[str]) -> Output:
    parser.add_argument("--all", action="store_true", help=f"show more than the latest {LISTED}")
    parser.add_argument("--find", metavar="TEXT", help="only runs whose goal, answer or results have it")
    add_sender(parser)
    add_out(parser)
    args = parser.parse_args(argv)
    folders = run_folders(args.out)[::-1]
    is_search = args.find is not None
    if is_search or args.sender:
        folders = _wanted(folders, args.sender, args.find)
    rows = [list_row(folder) for folder in (folders if args.all or args.json else folders[:LISTED])]
    if not rows:
        nothing = f"There is no run in {outputs(args.out)}. Pass --out to look in another folder."
        unfound = "No run has that. Try one shorter word, or leave --find out."
        return output(args.json, {"runs": []}, unfound if is_search else nothing)
    first = rows[0]["run"]
    step = command("orchestrate", "report", first) if is_search else command("check_status", first)
    return output(
        args.json, {"runs": rows}, *map(_line, rows), f"{len(rows)} of {len(folders)} runs. Next: {step}"
    )


def _wanted(folders: Sequence[Path], sender: str | None, text: str | None) -> list[Path]:
    runs = list(readable(folders))
    if sender:
        chat = ThisChat(sender)
        runs = [run for run in runs if not chat_of(run) or chat.started(run)]
    return [run.folder for run in (runs if text is None else with_words(runs, text))]


def _line(row: Mapping[str, Any]) -> str:
    count = "{done}/{tasks}".format(**row)
    return " ".join([row["id"], fit(row["state"], 10), fit(count, 9), one_line(row["goal"], 120)])


def prune(parser: Parser, argv: list[str]) -> Output:
    parser.add_argument(
        "--days", type=amount, default=30, help="keep runs that ended this recently (default: 30)"
    )
    parser.add_argument("--dry-run", action="store_true", help="only say what would go")
    add_out(parser)
    args = parser.parse_args(argv)
    folders = run_folders(args.out)
    removed, spared = archive.prune(folders, args.days, hooks_for, args.dry_run)
    fields = {
        "removed": list(map(str, removed)),
        "kept": len(folders) - len(removed),
        "dry_run": args.dry_run,
    }
    return output(
        args.json,
        {**fields, "spared": {str(folder): why for folder, why in spared.items()}},
        *(folder.name for folder in removed[:LISTED]),
        *(f"Kept {folder.name}: {one_line(why, 600)}" for folder, why in spared.items()),
        f"{'Would remove' if args.dry_run else 'Removed'} {len(removed)} of {len(folders)} runs. "
        "Kept: the recent, the unfinished and the unreadable.",
    )
