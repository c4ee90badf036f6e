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
from baton.terminal.detect import Detection, judge_capture, judge_pane, judge_reply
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
    detection = _judge(options)
    if options.json:
        handoff = detection.handoff._asdict() if detection.handoff else None
        fields = {
            "done": detection.done,
            "marker": detection.marker,
            "handoff": handoff,
            "evidence": detection.evidence,
        }
        more = {"state": detection.state, "detail": detection.detail, "reply": detection.reply}
        print_json({**fields, **more} if detection.state else fields)
    else:
        print(printable(_describe(detection)))
    if detection.marker == FAILED or detection.state in (ERROR, EXITED):
        return FAILURE
    return GOOD if detection.done else NOT_YET


def _judge(options: argparse.Namespace) -> Detection:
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


def _describe(detection: Detection) -> str:
    facts = [detection.state, detection.marker and f"[{detection.marker}]", f"evidence: {detection.evidence}"]
    lines = [
        f"{'Done' if detection.done else 'Not done'} ({', '.join(filter(None, facts))}).",
        detection.handoff and f"Handoff to {detection.handoff.to}: {detection.handoff.command}",
        detection.detail,
        _NEXT.get(detection.state or ""),
    ]
    return "\n".join(filter(None, lines))
