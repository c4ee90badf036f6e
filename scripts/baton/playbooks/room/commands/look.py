"""The room commands that change nothing: status, check and open."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from baton.base.console import FAILURE, GOOD, NOT_YET, Output, Parser, output
from baton.base.errors import BatonError
from baton.base.text import fenced
from baton.core.store.run import Run
from baton.driver.advice import goes_on_by_itself, show
from baton.playbooks.room import choices, opening
from baton.playbooks.room.commands.operate import room_command
from baton.playbooks.room.documents import board
from baton.playbooks.room.documents.check import Checker
from baton.playbooks.room.documents.folder import Room, find_room
from baton.playbooks.room.playbook import WarRoom
from baton.playbooks.room.session import Session
from baton.playbooks.room.words import say
from baton.report.facts import cost_line
from baton.report.status import exit_status

# Roles write these files, and a viewer would run a script, a shortcut or a program.
VIEWABLE = (
    "md markdown txt csv tsv json yaml yml mmd html htm pdf docx xlsx pptx "
    "svg png jpg jpeg gif webp mp3 wav mp4"
)
PATIENCE = 3.0  # seconds in which a viewer reports failure; some stay until their window closes


def status(parser: Parser, argv: list[str]) -> Output:
    args = parser.parse_intermixed_args(argv)
    room = find_room(args.name, args.workspace)
    session = opening.latest(room)
    if not session:
        return _without_run(room, args.json)
    run, step = session.run, _next_step(room, session.run)
    if args.json:
        return show(run, WarRoom(run), True, [step])
    lines = [fenced(board.draw(session)), cost_line(run), f"Room: {room.path}", f"Run: {run.folder}", step]
    return Output("\n".join(filter(None, lines)), exit_status(run))


def _without_run(room: Room, as_json: bool) -> Output:
    had_one = bool(room.card().sessions)
    state = board.WATCH if had_one else board.AWAIT
    step = f"Next: {room_command('run', room, *['--again'] * had_one)}"
    fields = {"room": str(room.path), "run": None, "state": None, "interceptor": state, "next": step}
    note = say(room.lang(), "run_removed" if had_one else "not_started")
    drawn = fenced(board.box([[board.title(room.name, state)], [note]]))
    return output(as_json, fields, drawn, f"Room: {room.path}", step, status=NOT_YET)


def _next_step(room: Room, run: Run) -> str:
    asked = choices.pending(Session(run))
    if asked:
        which = ["--task", asked[0].key] if len(asked) > 1 else []
        return f"Next: ask the user, then: {room_command('answer', room, 'CHOICE', *which)}"
    if run.state == "done":
        return f"Next: if the user wants one of these: {room_command('next', room, 'CHOICE')}"
    if run.state == "cancelled":
        return f"Next: for a new session: {room_command('run', room, '--again')}"
    if goes_on_by_itself(run):
        return "Next: nothing. The room goes on by itself."
    return f"Next: the room has no driver or wake-up. To go on: {room_command('run', room)}"


def check(parser: Parser, argv: list[str]) -> Output:
    args = parser.parse_intermixed_args(argv)
    room = find_room(args.name, args.workspace)
    checker = Checker(room)
    problems = [problem._replace(file=str(room.path / problem.file)) for problem in checker.problems()]
    warnings = list(checker.warnings())
    found = [problem._asdict() for problem in problems]
    fields = {"room": str(room.path), "ok": not problems, "problems": found, "warnings": warnings}
    lines = [f"{problem.file}:{problem.line}: {problem.detail}" for problem in problems] or [
        say(checker.lang, "sound")
    ]
    warned = (f"{say(checker.lang, 'warning')}: {warning}" for warning in warnings)
    again = room_command("check", room)
    step = f"Next: put these right, then: {again}" if problems else "Next: nothing."
    return output(
        args.json, {**fields, "next": step}, *warned, *lines, step, status=FAILURE if problems else GOOD
    )


def open_artifact(parser: Parser, argv: list[str]) -> Output:
    parser.add_argument("words", nargs="*", metavar="FILE", help="default: the blueprint")
    args = parser.parse_intermixed_args(argv)
    room = find_room(args.name, args.workspace)
    if len(args.words) > 1:
        raise BatonError("`room open` shows one file. If its name has spaces, put it in quotes.")
    path = room.inside(args.words[0] if args.words else room.newest_document())
    view(path)
    step = "Next: nothing."
    return output(
        args.json, {"room": str(room.path), "opened": str(path), "next": step}, f"Opened {path}", step
    )


def view(path: Path) -> None:
    if path.suffix.lower().lstrip(".") not in VIEWABLE.split():
        raise BatonError(
            f"{path} is not a document or an image, and a viewer might run it. Open it in an editor."
        )
    if sys.platform == "win32":
        os.startfile(path)
    else:
        _launch("open" if sys.platform == "darwin" else "xdg-open", path)


def _launch(name: str, path: Path) -> None:
    program, quiet = shutil.which(name), subprocess.DEVNULL
    if not program:
        raise BatonError(f"{name} was not found, so there is no viewer here. Read or attach {path} instead.")
    viewer = subprocess.Popen(
        [program, str(path)], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )
    with suppress(subprocess.TimeoutExpired):
        if viewer.wait(PATIENCE):
            raise BatonError(f"{name} exited with status {viewer.returncode}. Read or attach {path} instead.")
