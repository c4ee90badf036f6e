"""tmux_send.py: send text to a coding CLI in tmux exactly once, or start one."""

from __future__ import annotations

import argparse
import re
import shlex
import time

from baton.base.console import FAILURE, GOOD, NOT_YET, Parser, add_json, amount, print_json
from baton.base.errors import BatonError
from baton.base.files import read_text
from baton.terminal import launch, roles, send, stop
from baton.terminal.pane import Terminal
from baton.terminal.screen import BUSY, EXITED, NEEDS_INPUT, UNKNOWN
from baton.terminal.tmux import Tmux

WAIT, ROLE_WAIT = 30.0, 300.0
SETTLE = 1.0  # seconds that a screen gets to come to rest, even with --wait 0
_NEXT = {
    BUSY: "Try again with a longer --wait, or stop its turn with --interrupt.",
    UNKNOWN: "Look at the pane, or name its program with --cli.",
    NEEDS_INPUT: "A person must settle that in the pane. Then send again.",
    send.DRAFT: "A person must send or clear the draft. Then send again.",
    EXITED: "Start the CLI there, or in a new window with --launch.",
    send.PENDING: "Look at the pane before you send again.",
    send.STUCK: "Look at the pane before you send again.",
}


def _parser() -> Parser:
    parser = Parser(prog="tmux_send.py", description="Send text to a coding CLI in tmux exactly once.")
    add = parser.add_argument
    add("target", metavar="TARGET", help="SESSION:WINDOW, SESSION:WINDOW.PANE or a pane id")
    add("text", metavar="TEXT", nargs="?", help="put -- before a text that starts with a dash")
    add("--file", metavar="F", help="send this file's text; - is stdin")
    add("--slash", action="store_true", help="run the text as a slash command")
    add("--agent", metavar="ROLE", help="first clear the context and activate this role with /o ROLE")
    add("--activate", metavar="TEXT", help="first clear the context and activate with this text or command")
    add("--cli", metavar="NAME", help="claude, codex, gemini or generic (default: recognised from the pane)")
    add(
        "--wait",
        metavar="S",
        type=amount,
        help="seconds to wait for the pane (default: 30; with a role, 300)",
    )
    add("--interrupt", action="store_true", help="stop a running turn first")
    add("--launch", metavar="DIR", help="first start --cli in this folder, in the new window SESSION:WINDOW")
    add(
        "--args",
        metavar="WORDS",
        default="",
        help='for --launch: more arguments, as in --args="--model opus"',
    )
    add("--socket", metavar="PATH", help="the tmux server's socket")
    add_json(parser)
    return parser


def main(argv: list[str]) -> int:
    options = _parser().parse_with_text(argv)
    sending, activate = _message(options), _activation(options)
    wait = options.wait if options.wait is not None else ROLE_WAIT if activate else WAIT
    if options.launch:
        terminal, result = launch.launch(Tmux(options.socket), _window(options), max(wait, 60))
    else:
        terminal, result = Terminal.find(options.target, options.socket, options.cli), None
    if sending and not result:
        result = _send(terminal, sending, activate, wait, options.interrupt)
    good = not result or result.sent
    result = result or send.Delivery("ready", f"{options.cli} is ready in {terminal.pane.name}")
    if options.json:
        print_json(
            {"sent": result.sent, "reason": result.reason, "state": result.state, "pane": terminal.pane.id}
        )
    elif good:
        print(f"Sent: {result.reason}." if result.sent else f"{result.reason}.")
    else:
        print(f"Not sent: {result.reason}\n{_NEXT.get(result.state, '')}".rstrip())
    return GOOD if good else FAILURE if result.state in (EXITED, send.REJECTED, send.STUCK) else NOT_YET


def _message(options: argparse.Namespace) -> send.Paste | None:
    given = [source for source in (options.text, options.file) if source is not None]
    if not given and options.launch and not (options.agent or options.activate):
        return None
    if len(given) != 1:
        raise BatonError("give the text once: either as TEXT or with --file.")
    return send.message(
        read_text(options.file, "message") if options.text is None else options.text, options.slash
    )


def _activation(options: argparse.Namespace) -> str:
    if options.agent is not None and not re.fullmatch(r"\w[\w.-]{0,63}", options.agent):
        raise BatonError(f"{options.agent!r} is no role name. Give one word, such as pm, or use --activate.")
    return str(options.activate or (f"/o {options.agent}" if options.agent else ""))


def _window(options: argparse.Namespace) -> launch.Window:
    session, _, name = options.target.partition(":")
    if not options.cli or not name:
        raise BatonError("--launch needs --cli NAME, and SESSION:WINDOW as the target.")
    try:
        words = shlex.split(options.args)
    except ValueError as error:
        raise BatonError(f"cannot read --args: {error}. Check its quotes.") from None
    window = launch.cli_window(options.cli, session, name, options.launch, words)
    return window if window.argv else window._replace(argv=words)


def _send(
    terminal: Terminal, sending: send.Paste, activate: str, wait: float, interrupt: bool
) -> send.Delivery:
    deadline = time.monotonic() + wait
    # A program that is just starting is soon recognised. Any other never will be.
    for _ in send.pauses(2):
        screen = terminal.look()
        if terminal.profile or screen.state != UNKNOWN:
            break
    if not terminal.profile and (blocked := send.obstacle(terminal, screen)):
        return blocked
    with send.exclusive(terminal, max(wait, 5)) as mine:
        if not mine:
            return send.Delivery(BUSY, f"{terminal.pane.name} is busy with another sender")
        if interrupt:
            stop.interrupt(terminal)
        if activate:
            result = roles.prepare(terminal, roles.steps(terminal, sending.key, True, activate), wait)
            if result.state == send.REJECTED:
                return result._replace(
                    reason=f"{result.reason}\nGive the role's instructions with --activate."
                )
            if not result.sent:
                return result
        result = send.deliver(terminal, sending, max(deadline - time.monotonic(), SETTLE))
        if not result.sent:
            stop.erase_paste(terminal, sending)
        return result
