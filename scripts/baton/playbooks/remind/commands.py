"""orchestrate.py remind: a note that reaches a tmux pane later, once, when the pane is idle."""

from __future__ import annotations

import argparse
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from baton.base.console import Output, Parser, add_json, amount, output
from baton.base.errors import BatonError, suggest
from baton.base.shell import command
from baton.base.text import language
from baton.core.store.folders import create_run, outputs, run_folders, starting
from baton.core.store.run import Run
from baton.driver.advice import run_fields
from baton.driver.detach import detach
from baton.driver.wiring import engine_for
from baton.playbooks.kit.runs import readable
from baton.playbooks.remind import schedule
from baton.playbooks.remind.playbook import Reminders, describe, facts, gone
from baton.playbooks.remind.schedule import Reminder
from baton.terminal import send
from baton.terminal.pane import Terminal
from baton.terminal.screen import UNKNOWN
from baton.terminal.tmux import Tmux, own_pane

MAX_MINUTES = 366 * 24 * 60
MAX_NOTE = 16 * 1024
MAX_WAITING = 100
KEPT_RUNS = 20


def main(parser: Parser, argv: list[str]) -> Output:
    parser.usage = "%(prog)s MINUTES NOTE [options] | list | cancel ID"
    add = parser.add_argument
    add("when", metavar="MINUTES", help="such as 30 or 0.5; or `list`, or `cancel`")
    add("note", metavar="NOTE", nargs="?", help="put -- before a note that starts with a dash")
    add("--target", metavar="PANE", help="SESSION:WINDOW or a pane id (default: your own pane)")
    add("--cli", metavar="NAME", help="claude, codex, gemini or generic (default: recognised from the pane)")
    add("--every", action="store_true", help="repeat at this interval until cancelled")
    add("--socket", metavar="PATH", help="the tmux server's socket")
    add("--out", metavar="DIR", help="keep reminders in DIR/reminders (default: ~/.local/state/baton)")
    add_json(parser)
    args = parser.parse_with_text(argv)
    return {"list": _list, "cancel": _cancel}.get(args.when, _add)(args)


def _store(args: argparse.Namespace) -> Path:
    """Not ./outputs: a reminder must be found from any folder, and its caller is often in a repository."""
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "baton")
    return outputs(args.out or state) / "reminders"


def _runs(args: argparse.Namespace, reminder_id: str = "") -> Iterator[Run]:
    """The latest first, without damaged ones. A reminder's id starts as its run's folder ends."""
    folders = reversed(run_folders(_store(args)))
    return readable(folder for folder in folders if folder.name.endswith(reminder_id[:3]))


def _add(args: argparse.Namespace) -> Output:
    try:
        minutes = amount(args.when)
    except argparse.ArgumentTypeError as error:
        raise BatonError(
            f"{error}. Give the minutes first, as in `remind 30 NOTE`, or `list` or `cancel`."
        ) from None
    if minutes > MAX_MINUTES or (args.every and not minutes):
        raise BatonError("the minutes must be at most a year's worth, and above 0 with --every.")
    if args.note is None or len(args.note.encode("utf-8", "replace")) > MAX_NOTE:
        raise BatonError("give a note of up to 16 KiB after the minutes, in quotes.")
    note, terminal = send.message(args.note).text, _target(args)
    pane = terminal.pane
    to = {"pane": pane.id, "pid": pane.pid, "name": pane.name, "cli": args.cli}
    with _open_run(args, pane.socket, note) as run:
        if len(schedule.waiting(run)) >= MAX_WAITING:
            raise BatonError(f"{MAX_WAITING} reminders are waiting already. Cancel some: see `remind list`.")
        reminder = schedule.add(run, minutes * 60, note, to, args.every)
    _drive(run)
    cancel = command(
        "orchestrate", "remind", "cancel", reminder.id, *(["--out", _store(args).parent] if args.out else [])
    )
    return _show(run, reminder, args.json, f"To cancel it: {cancel}")


def _target(args: argparse.Namespace) -> Terminal:
    own_socket, own_id = own_pane() or (None, None)
    elsewhere = args.socket and own_socket and os.path.realpath(args.socket) != os.path.realpath(own_socket)
    if not args.target and (not own_id or elsewhere):
        raise BatonError(
            "you are not in a pane of this tmux server. Name the pane with --target SESSION:WINDOW."
        )
    terminal = Terminal.find(args.target or own_id or "", args.socket or own_socket, args.cli)
    for _ in send.pauses(2):  # a CLI that is just starting is soon recognised
        screen = terminal.look()
        if terminal.profile or screen.state != UNKNOWN:
            break
    if terminal.pane.dead or not terminal.profile:
        raise BatonError(
            f"{terminal.pane.name} runs no CLI that Baton knows, and nothing is typed into a shell. "
            "Start the CLI first, or name it with --cli (generic for any program that reads lines)."
        )
    return terminal


@contextmanager
def _open_run(args: argparse.Namespace, socket: str, note: str) -> Iterator[Run]:
    """The run for this tmux server, locked. An ended run is not reopened, as its driver may be exiting."""
    store = _store(args)
    store.mkdir(parents=True, exist_ok=True, mode=0o700)
    with starting(store / "lock"):
        ended = []
        for run in _runs(args):
            with run.change():
                if run.socket == socket and not run.ended:
                    yield run
                    return
            run.close()
            ended += [run] if run.ended else []
        for old in ended[KEPT_RUNS:]:
            shutil.rmtree(old.folder.rename(store / f".{old.folder.name}"))
        settings = {"playbook": "remind", "goal": "Reminders", "lang": language(note), "socket": socket}
        run = create_run(store, {**settings, "cwd": str(store)})
        with run.change():
            yield run


def _drive(run: Run) -> None:
    detach(run, f"baton-{run.token}")


def _list(args: argparse.Namespace) -> Output:
    """Also restarts a driver that has died: without one, the reminders listed would never be delivered."""
    runs = list(_runs(args))[::-1]
    for run in runs:
        if schedule.waiting(run):
            _fail_orphans(run)
        if schedule.waiting(run):
            _drive(run)
    waiting = [reminder for run in runs for reminder in schedule.waiting(run)]
    stored = (reminder for run in runs for reminder in schedule.stored(run))
    failed = [reminder for reminder in stored if reminder.state == "failed"][-10:]
    lines = [*map(describe, waiting)] or ["No reminder is waiting."]
    damaged = sorted(set(run_folders(_store(args))).difference(run.folder for run in runs))
    lines += [
        f"The reminders in {folder} cannot be read. Set them again, and delete it." for folder in damaged
    ]
    fields = {
        "damaged": list(map(str, damaged)),
        "reminders": list(map(facts, waiting)),
        "failed": list(map(facts, failed)),
    }
    return output(args.json, fields, *lines, *map(describe, failed))


def _fail_orphans(run: Run) -> None:
    with run.change():
        alive = {(pane.id, pane.pid) for pane in Tmux(run.socket).panes()}
        for reminder in schedule.waiting(run):
            if (reminder.to["pane"], reminder.to["pid"]) not in alive:
                schedule.save(run, reminder._replace(state="failed", detail=gone(reminder)))
    engine_for(run).collect()


def _cancel(args: argparse.Namespace) -> Output:
    known = {reminder.id: run for run in _runs(args, args.note or "") for reminder in schedule.stored(run)}
    if args.note not in known:
        waiting = {reminder.id for run in _runs(args) for reminder in schedule.waiting(run)}
        hint = suggest(args.note or "", waiting) or "None is waiting."
        raise BatonError(f"there is no reminder {(args.note or '')[:80]!r}. {hint}")
    run = known[args.note]
    with run.change():
        reminder = next(reminder for reminder in schedule.stored(run) if reminder.id == args.note)
        if reminder.state == "delivered":
            raise BatonError(f"the reminder {reminder.id} has been delivered, so there is nothing to cancel.")
        if reminder.state == "waiting":
            reminder = schedule.save(run, reminder._replace(state="cancelled"))
    engine_for(run).collect()
    return _show(run, reminder, args.json, "It will not be delivered.")


def _show(run: Run, reminder: Reminder, as_json: bool, last: str) -> Output:
    fields = {**run_fields(run, Reminders(run), [last]), "id": reminder.id}
    return output(as_json, fields, describe(reminder), last)
