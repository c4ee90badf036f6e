"""Listing past runs, and removing old ones."""

from __future__ import annotations

from baton.base.console import Output, Parser, amount, output
from baton.base.shell import command
from baton.base.text import fit, one_line
from baton.core.store import archive
from baton.core.store.folders import outputs, run_folders
from baton.driver.arguments import add_out
from baton.driver.wiring import hooks_for
from baton.report.progress import list_row

LISTED = 30


def list_runs(parser: Parser, argv: list[str]) -> Output:
    parser.add_argument("--all", action="store_true", help=f"show more than the latest {LISTED}")
    add_out(parser)
    args = parser.parse_args(argv)
    folders = run_folders(args.out)[::-1]
    rows = [list_row(folder) for folder in (folders if args.all or args.json else folders[:LISTED])]
    lines = [
        " ".join(
            [
                row["id"],
                fit(row["state"], 10),
                fit("{done}/{tasks}".format(**row), 9),
                one_line(row["goal"], 120),
            ]
        )
        for row in rows
    ]
    if rows:
        lines.append(f"{len(rows)} of {len(folders)} runs. Next: {command('check_status', rows[0]['run'])}")
    else:
        lines.append(f"There is no run in {outputs(args.out)}. Pass --out to look in another folder.")
    return output(args.json, {"runs": rows}, *lines)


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
