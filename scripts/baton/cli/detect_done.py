"""detect_done.py: say whether a reply, a captured screen or a live pane shows finished work."""

from __future__ import annotations

import argparse
import os

from baton.base.console import FAILURE, GOOD, NOT_YET, Parser, add_json, amount, print_json
from baton.base.errors import BatonError
from baton.base.files import read_text
from baton.base.results import MAX_RESULT
from baton.base.text import printable
from baton.replies.markers import FAILED
from baton.terminal.detect import Verdict, judge_capture, judge_pane, judge_reply
from baton.terminal.pane import Terminal
from baton.terminal.profile import profile
from baton.terminal.screen import BUSY, ERROR, EXITED, NEEDS_INPUT

_NEXT = {
    BUSY: "Wait with --target PANE --wait SECONDS.",
    NEEDS_INPUT: "A person must answer in the pane.",
    ERROR: "Send the task again once the cause is gone.",
    EXITED: "Start the CLI again.",
}


def _parser() -> Parser:
    parser = Parser(prog="detect_done.py", description="Say whether an agent has really finished.")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("file", metavar="FILE", nargs="?", help="a reply's text; - is stdin")
    source.add_argument("--screen", metavar="FILE", help="the output of tmux capture-pane; needs --cli")
    source.add_argument("--target", metavar="PANE", help="a live pane")
    add = parser.add_argument
    add("--cli", metavar="NAME", help="claude, codex, gemini or generic")
    add(
        "--wait",
        metavar="S",
        type=amount,
        default=0,
        help="with --target: seconds to wait for the turn to end",
    )
    add("--expect", metavar="GLOB", default="", help="with --target: a file that the turn should write")
    add("--socket", metavar="PATH", help="the tmux server's socket")
    add_json(parser)
    return parser


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    verdict = _judge(options)
    if options.json:
        handoff = verdict.handoff._asdict() if verdict.handoff else None
        fields = {
            "done": verdict.done,
            "marker": verdict.marker,
            "handoff": handoff,
            "evidence": verdict.evidence,
        }
        more = {"state": verdict.state, "detail": verdict.detail, "reply": verdict.reply}
        print_json({**fields, **more} if verdict.state else fields)
    else:
        print(printable(_describe(verdict)))
    if verdict.marker == FAILED or verdict.state in (ERROR, EXITED):
        return FAILURE
    return GOOD if verdict.done else NOT_YET


def _judge(options: argparse.Namespace) -> Verdict:
    if options.target is not None:
        terminal = Terminal.find(options.target, options.socket, options.cli)
        return judge_pane(terminal, os.path.expanduser(options.expect), options.wait)
    if options.wait or options.expect:
        raise BatonError("--wait and --expect need a live pane. Give --target, or leave them out.")
    if options.screen is None:
        return judge_reply(read_text(options.file, "reply", MAX_RESULT))
    if not options.cli:
        raise BatonError("--screen needs --cli NAME, to say whose screen it is.")
    return judge_capture(read_text(options.screen, "screen"), profile(options.cli))


def _describe(verdict: Verdict) -> str:
    facts = [verdict.state, verdict.marker and f"[{verdict.marker}]", f"evidence: {verdict.evidence}"]
    lines = [
        f"{'Done' if verdict.done else 'Not done'} ({', '.join(filter(None, facts))}).",
        verdict.handoff and f"Handoff to {verdict.handoff.to}: {verdict.handoff.command}",
        verdict.detail,
        _NEXT.get(verdict.state or ""),
    ]
    return "\n".join(filter(None, lines))
