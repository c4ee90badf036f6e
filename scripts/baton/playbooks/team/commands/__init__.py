"""orchestrate.py team: picks the verb."""

from __future__ import annotations

from functools import partial

from baton.base.console import Output, Parser
from baton.base.dispatch import dispatch
from baton.base.errors import BatonError
from baton.playbooks.team.commands.caller import Caller, split_caller
from baton.playbooks.team.model import ENGINEER, ORCHESTRATOR, PM

COMMANDS = {
    "init": ("start.init", "write a project spec to fill in"),
    "up": ("start.up", "check what would stall the night, then start a team on the specs"),
    "status": ("watch.status", "show the team as a tree"),
    "report": ("watch.report", "write the morning report as things stand"),
    "down": ("watch.down", "commit unfinished work, and end what Baton started"),
    "add": ("orders.add", "add a task; this reopens a team that has finished"),
    "drop": ("orders.drop", "give up a task"),
    "answer": ("orders.answer", "answer a blocked engineer"),
    "hire": ("orders.hire", "hire an engineer"),
    "dismiss": ("orders.dismiss", "let an idle engineer go"),
    "replace": (
        "orders.replace",
        "stop an engineer who is on the wrong track, and give its task to a new one",
    ),
    "evidence": ("orders.evidence", "say what shows that a deliverable or a success criterion is met"),
    "move": ("orders.move", "move an idle engineer to another project"),
    "tell": ("orders.tell", "report upward, or send word to a PM"),
    "learn": ("orders.learn", "add to LEARNINGS.md"),
}
# The verbs that each role may use. The user may use all.
_ALLOWED = {
    ORCHESTRATOR: ("status", "move", "tell", "learn"),
    PM: ("status", "add", "drop", "answer", "hire", "dismiss", "replace", "evidence", "tell", "learn"),
    ENGINEER: ("status", "tell", "learn"),
}


def main(parser: Parser, argv: list[str]) -> Output:
    caller, argv = split_caller(argv)
    return dispatch(parser.prog, argv, __name__, COMMANDS, "VERB", partial(_permit, caller), caller=caller)


def _permit(caller: Caller, verb: str, parser: Parser) -> None:
    if caller.member and verb not in _ALLOWED[caller.member.role]:
        own = ", ".join(_ALLOWED[caller.member.role])
        raise BatonError(f"`{verb}` is not for {caller.member.name}, whose verbs are: {own}.")
