"""The room commands that make a room or move it on."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from baton.base.console import Output, Parser, output
from baton.base.errors import BatonError
from baton.base.shell import command
from baton.base.text import fenced, one_line
from baton.core.control import answers
from baton.core.store.folders import starting
from baton.core.store.model import Spec
from baton.core.store.settings import Settings
from baton.driver.advice import from_chat
from baton.driver.arguments import add_cost_options, add_language, start_settings
from baton.driver.drive import advance
from baton.driver.wiring import engine_for
from baton.playbooks.kit import casting, runs
from baton.playbooks.room import choices, followup, opening
from baton.playbooks.room.documents import logs
from baton.playbooks.room.documents.folder import Room, create_room, find_room
from baton.playbooks.room.flow import add_action
from baton.playbooks.room.roles import PRESETS, preset_named, seated
from baton.playbooks.room.session import Session
from baton.playbooks.room.state import Mode, SessionState

SUB_AGENT: Spec = {"via": "session", "spawn": True}


def room_command(verb: str, room: Room, *more: str) -> str:
    return command("orchestrate", "room", verb, room.path, *more)


def init(parser: Parser, argv: list[str]) -> Output:
    add_language(parser)
    parser.add_argument("--preset", default="software", metavar="P", help=", ".join(PRESETS))
    args = parser.parse_intermixed_args(argv)
    preset = preset_named(args.preset)
    room = create_room(args.name, args.workspace, preset, args.lang)
    brief, roles = room.path / "BRIEF.md", [role.upper() for role in (*PRESETS[preset], "chaos")]
    step = f"Next: read {brief} and fill it in, then: {room_command('run', room, *from_chat())}"
    fields = {"room": str(room.path), "preset": preset, "roles": roles, "brief": str(brief), "next": step}
    return output(args.json, fields, f"Room: {room.path}", f"Preset {preset}: {', '.join(roles)}", step)


def run(parser: Parser, argv: list[str]) -> Output:
    add_language(parser)
    _add_role_options(parser)
    parser.add_argument("--reverse", action="store_true", help="work back from the finished product")
    args = parser.parse_intermixed_args(argv)
    room = find_room(args.name, args.workspace)
    mode: Mode = "reverse" if args.reverse else "forward"
    with starting(room.path / ".lock"):
        session = _to_continue(room, mode, args.again)
        if session and not session.closed:
            _reassign(session, args)
        elif not session:
            settings = {**start_settings(args), **opening.session_settings(room, mode, args.lang)}
            Settings(settings).agents = _agents(args, settings)
            session = opening.open_session(room, args.out, settings)
        with session.run.change():
            session.settle_in(room)
            logs.publish(session)  # a file that could not be updated before may be sound by now
    if session.run.state == "failed" and not session.closed:
        answers.retry(engine_for(session.run))
    return advance(session.run, args.json)


def _add_role_options(parser: Parser) -> None:
    casting.add_arguments(parser, "claude, codex or gemini, headless, in place of sub-agents")
    add_cost_options(parser)
    parser.add_argument(
        "--agents", metavar="FILE", help="put roles on other transports (default: sub-agents)"
    )
    parser.add_argument("--again", action="store_true", help="do it once more, although it has finished")


def _to_continue(room: Room, mode: Mode, again: bool) -> Session | None:
    """The session that the command means, or None if it starts a new one."""
    last = opening.latest(room)
    if last and last.is_open:
        if not again and mode in ("forward", last.mode):
            return last
        if last.run.state != "failed":
            raise BatonError(
                f"session {last.number} of {room.name} is still open. Use plain `room run`, "
                f"or end it with: {command('orchestrate', 'cancel', last.run.folder)}"
            )
    elif last and not last.run.ended:
        return last  # a next action is under way
    if again:
        return None
    same = opening.latest(room, mode)
    if not same and opening.has_finished(room, mode):
        raise BatonError(
            f"{room.name} has finished, and its run is gone or damaged. For a new session, add --again."
        )
    return same if same and same.closed else None


def _agents(args: argparse.Namespace, settings: Mapping[str, Any]) -> dict[str, Spec]:
    """The seated roles are checked. The rest of the map serves a role that joins later."""
    state = SessionState(settings)
    default = {"via": "command", "cli": args.cli.lower(), "cwd": state.room_path} if args.cli else SUB_AGENT
    given = {name.lower(): spec for name, spec in casting.read_agents(args.agents, settings).items()}
    given = {name: casting.granted(spec, args) for name, spec in {"*": default, **given}.items()}
    roles = seated(state.waves, state.mode == "reverse")
    try:
        return {**given, **casting.cast(roles, given, dict.fromkeys(state.role_rows, default), settings)}
    except BatonError as error:
        if args.agents or args.cli:
            raise
        raise BatonError(
            f"{error} Roles are OpenClaw sub-agents unless you pass --cli or --agents."
        ) from None


def _reassign(session: Session, args: argparse.Namespace) -> None:
    """Corrected agents take effect, unless that would change a role that is at work."""
    run = session.run
    with runs.continuing(run, args) as settings:
        if not (args.agents or args.cli):
            casting.grant_again(settings, args)
            return
        Settings(settings).agents = agents = _agents(args, settings)
        casting.check_recast(run, agents)


def _last_session(args: argparse.Namespace) -> Session:
    room = find_room(args.name, args.workspace)
    session = opening.latest(room)
    if not session:
        raise BatonError(f"the room {room.name} has no run. Start one with: {room_command('run', room)}")
    with session.run.change():
        session.settle_in(room)
    return session


def answer(parser: Parser, argv: list[str]) -> Output:
    parser.add_argument("words", nargs="+", metavar="ANSWER", help="an option's number, then any remark")
    parser.add_argument("--task", help="which question, when several are open")
    args = parser.parse_intermixed_args(argv)
    session = _last_session(args)
    if not "".join(args.words).strip():
        raise BatonError("the answer is empty. Give an option's number, or your own words.")
    if session.run.state == "done":  # so that an answer given twice does not pay for a next action
        step = room_command("next", session.room, "CHOICE")
        raise BatonError(f"the room has finished, and has no question open. For a next action: {step}")
    choices.answer(engine_for(session.run), session, " ".join(args.words), args.task)
    return advance(session.run, args.json)


def follow_up(parser: Parser, argv: list[str]) -> Output:
    _add_role_options(parser)
    actions = f"a suggestion's number, your own words, or one of: {', '.join(followup.STANDARD)}"
    parser.add_argument("words", nargs="*", metavar="ACTION", help=actions)
    parser.add_argument("--role", help="who does it (default: the role that suits it)")
    args = parser.parse_intermixed_args(argv)
    session = _last_session(args)
    run, room = session.run, session.room
    if not session.closed:
        raise BatonError(f"{room.name} has not finished. Go on with: {room_command('run', room)}")
    if args.words:
        _reassign(session, args)
        task_id = add_action(session, followup.chosen(session, args.words, args.role), args.again)
        if run.tasks[task_id].state == "failed":
            answers.retry(engine_for(run), [task_id])
        return advance(run, args.json)
    offered = dict(zip("123", followup.suggestions(session)))
    offered.update((key, followup.standard(session, key)) for key in followup.STANDARD)
    step = f"Next: offer the user the first three. Then: {room_command('next', room, 'CHOICE')}"
    listed = [{"choice": key, "role": action.role, "text": action.text} for key, action in offered.items()]
    lines = (f"{key:10} {action.role.upper()}: {one_line(action.text)}" for key, action in offered.items())
    return output(
        args.json, {"room": str(room.path), "actions": listed, "next": step}, fenced("\n".join(lines)), step
    )


def export(parser: Parser, argv: list[str]) -> Output:
    from baton.playbooks.room.documents.export import Export  # it imports two more playbooks

    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("--project", metavar="DIR", help="write DIR/docs/project-brief.md")
    target.add_argument("--team", metavar="REPO", help="write a spec for this repository, in the room")
    parser.add_argument("--test", default="", metavar="COMMAND", help="what must pass for the work to count")
    args = parser.parse_intermixed_args(argv)
    room = find_room(args.name, args.workspace)
    last, folder = opening.latest(room), Path(args.project or args.team).expanduser().resolve()
    if last and last.is_open:
        raise BatonError(f"{room.name} has not finished. Go on with: {room_command('run', room)}")
    if folder.is_file():
        raise BatonError(f"{folder} is a file. Give a folder.")
    if args.project:
        kind, path = "brief", Export(room).write_brief(folder)
        test = ["--test", args.test] if args.test else []
        start = command("orchestrate", "project", "plan", folder, "--develop", *test, *from_chat("--detach"))
    else:
        kind, path = "spec", Export(room).write_spec(folder, args.test)
        start = command("orchestrate", "team", "up", path, *from_chat())
    step = f"Next: nothing has been started. Show the user this {kind}, and only if they agree: {start}"
    return output(args.json, {"room": str(room.path), kind: str(path), "next": step}, f"Wrote {path}", step)
