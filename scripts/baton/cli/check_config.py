"""check_config.py: whether Baton will work here, and the patch that would let agents message each other."""

from __future__ import annotations

from baton.base.console import Parser, add_json, emit
from baton.base.shell import in_exec
from baton.driver.chat.route_check import delivery_check
from baton.openclaw.doctor.diagnosis import Query, diagnose


def main(argv: list[str]) -> int:
    parser = Parser(
        prog="check_config.py",
        description="Say whether Baton will work on this OpenClaw, and propose a fix. Only reads.",
        epilog="Exit status: 0 OK, 1 WARN, 2 FAIL or bad input.",
    )
    add = parser.add_argument
    add("--config", metavar="PATH", help="openclaw.json (default: where OpenClaw finds it)")
    add("--from", dest="sender", metavar="A", help="the sender's id, name or session key")
    add("--to", action="append", default=[], metavar="B", help="a target; repeatable (default: all others)")
    add("--from-session", "--session", metavar="KEY", help="the sending session (default: the main one)")
    add("--openclaw-version", metavar="V", help="the release to judge by (default: `openclaw --version`)")
    add("--probe", action="store_true", help="try a read on the running gateway (always, inside OpenClaw)")
    add_json(parser)
    args = parser.parse_args(argv)
    probe = args.probe or in_exec()
    query = Query(args.config, args.openclaw_version, args.sender, args.from_session, args.to, probe)
    return emit(diagnose(query, delivery_check, args.json))
