"""`orchestrate.py room`: a war room's commands."""

from __future__ import annotations

from baton.base.console import Output, Parser, add_json
from baton.driver.arguments import add_cost_options, add_language, add_start_options
from baton.playbooks.room.commands import look, operate
from baton.playbooks.room.followup import STANDARD
from baton.playbooks.room.roles import PRESETS
from baton.policy import permissions

_COMMANDS = {
    "init": (operate.init, "make a room in war-rooms/, for you to fill in its BRIEF.md"),
    "run": (operate.run, "start a session, or go on with the one that is open"),
    "answer": (operate.answer, "answer the room's open question"),
    "next": (operate.follow_up, "list the next actions of a finished room, or run one"),
    "export": (operate.export, "write a project's brief or a team's spec from the blueprint; starts nothing"),
    "status": (look.status, "show the INTERCEPTOR board"),
    "check": (look.check, "report what breaks the room's rules"),
    "open": (look.open_artifact, "show one of the room's files in the system viewer"),
}


def main(parser: Parser, argv: list[str]) -> Output:
    verbs, own = parser.add_subparsers(dest="verb", required=True, metavar="COMMAND"), {}
    for verb, (_, about) in _COMMANDS.items():
        own[verb] = sub = verbs.add_parser(verb, help=about, description=about)
        sub.add_argument(
            "name", metavar="NAME", help="the room's name" + ("" if verb == "init" else " or path")
        )
        sub.add_argument(
            "--workspace", metavar="DIR", help="the folder that holds war-rooms/ (default: this one)"
        )
        (add_start_options if verb in ("run", "answer", "next") else add_json)(sub)
    for verb in ("init", "run"):
        add_language(own[verb])
    for verb in ("run", "next"):
        own[verb].add_argument("--cli", help="claude, codex or gemini, headless, in place of sub-agents")
        permissions.add_arguments(own[verb])
        add_cost_options(own[verb])
        own[verb].add_argument(
            "--agents", metavar="FILE", help="put roles on other transports (default: sub-agents)"
        )
        own[verb].add_argument(
            "--again", action="store_true", help="do it once more, although it has finished"
        )
    own["init"].add_argument("--preset", default="software", metavar="P", help=", ".join(PRESETS))
    own["run"].add_argument("--reverse", action="store_true", help="work back from the finished product")
    own["answer"].add_argument(
        "words", nargs="+", metavar="ANSWER", help="an option's number, then any remark"
    )
    own["answer"].add_argument("--task", help="which question, when several are open")
    actions = f"a suggestion's number, your own words, or one of: {', '.join(STANDARD)}"
    own["next"].add_argument("words", nargs="*", metavar="ACTION", help=actions)
    own["next"].add_argument("--role", help="who does it (default: the role that suits it)")
    target = own["export"].add_mutually_exclusive_group(required=True)
    target.add_argument("--project", metavar="DIR", help="write DIR/docs/project-brief.md")
    target.add_argument("--team", metavar="REPO", help="write a spec for this repository, in the room")
    own["export"].add_argument(
        "--test", default="", metavar="COMMAND", help="what must pass for the work to count"
    )
    own["open"].add_argument("words", nargs="*", metavar="FILE", help="default: the blueprint")
    verb = next((word for word in argv[:2] if word != "--json"), "")
    if verb not in own:
        parser.parse_args(argv)  # prints the help, or names the mistake
    at = argv.index(verb)
    return _COMMANDS[verb][0](own[verb].parse_intermixed_args(argv[:at] + argv[at + 1 :]))
