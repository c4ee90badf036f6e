"""The commands that answer a run or change its course."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from baton.base.console import GOOD, NOT_YET, Output, Parser, output
from baton.base.errors import BatonError
from baton.cli.finding import add_sender, chosen_run
from baton.core.control import answers, steering
from baton.core.control.cancelling import stop_without_ledger
from baton.core.store.ledger import DamagedLedger
from baton.core.store.run import Run
from baton.driver import drive
from baton.driver.advice import show
from baton.driver.arguments import add_out, add_plan_options, add_run, add_start_options, start_settings
from baton.driver.chat import buttons
from baton.driver.chat.words import say
from baton.driver.plans import add_plan, hand_over
from baton.driver.wiring import engine_for, engine_to_cancel, hooks_for
from baton.report import history


def retry(parser: Parser, argv: list[str]) -> Output:
    _add_tasks(parser, "default: all that failed or wait for you")
    parser.add_argument("--answer", default="", metavar="TEXT", help="the user's answer to the question")
    parser.add_argument("--force", action="store_true", help="give up on an attempt that is still out")
    parser.add_argument("--agent", default="", metavar="NAME", help="hand the task to this agent")
    args, run, names = _parse_tasks(parser, argv, prefers=("needs_user",), answers=True)
    if args.agent:
        hand_over(run, names, args.agent, args.answer, args.force)
    else:
        answers.retry(engine_for(run), names, args.answer, args.force)
    return drive.step(run, args.json)


def accept(parser: Parser, argv: list[str]) -> Output:
    _add_tasks(parser, "default: the one that awaits it")
    args, run, names = _parse_tasks(parser, argv, prefers=("needs_user",), answers=True)
    answers.accept_all(engine_for(run), names)
    return drive.step(run, args.json)


def amend(parser: Parser, argv: list[str]) -> Output:
    _add_tasks(parser, "the task to change")
    parser.add_argument("--prompt", required=True, metavar="TEXT", help="the whole new instruction")
    args, run, names = _parse_tasks(parser, argv)
    if len(names) != 1:
        raise BatonError(f"name the one task to change with --task: {', '.join(list(run.tasks)[:12])}.")
    change = steering.amend(engine_for(run), names[0], args.prompt)
    return drive.step(run, args.json, history.change_lines(run, "amend", change))


def add(parser: Parser, argv: list[str]) -> Output:
    parser.add_argument("run", nargs="?", metavar="RUN", help="a run's folder or id (default: the latest)")
    parser.add_argument("plan", metavar="PLAN", help="JSON with `tasks`, and `agents` if needed; - for stdin")
    add_plan_options(parser)
    add_start_options(parser)
    args = parser.parse_intermixed_args(argv)
    run = chosen_run(args)
    change = add_plan(run, args.plan, start_settings(args), args.set, args.confirmed)
    return drive.step(run, args.json, history.change_lines(run, "add", change))


def cancel(parser: Parser, argv: list[str]) -> Output:
    _add_tasks(parser, "drop only this task; the run goes on")
    try:
        args, run, names = _parse_tasks(parser, argv, prefers=("running",))
    except DamagedLedger as error:
        stop_without_ledger(error.folder)
        raise
    engine = engine_to_cancel(run)
    with drive.cancelling(run):
        if names:
            change = steering.drop_all(engine, names)
            said = drive.step(run, args.json, history.change_lines(run, "drop", change), has_cancelled=True)
            return said._replace(status=NOT_YET if change.still_working else GOOD)
        warnings = [f"{name}: {run.tasks[name].note}" for name in answers.cancel(engine)]
        return drive.closed(engine, args.json, warnings)._replace(status=NOT_YET if warnings else GOOD)


def press(parser: Parser, argv: list[str]) -> Output:
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("key", metavar="KEY", help="as the button gave it")
    parser.add_argument("number", metavar="N", type=int, help="the same")
    add_sender(parser)
    add_out(parser)
    args = parser.parse_args(argv)
    run = chosen_run(args)
    option = buttons.pressed(run, args.key, args.number)
    if not option:
        step = f"Next: make no call. Tell the user only this: {say(run.lang, 'old_press')}"
        return show(run, hooks_for(run), args.json, [step], results=False)._replace(status=NOT_YET)
    verb, *words = option.argv
    take = {"retry": retry, "accept": accept, "cancel": cancel}[verb]
    return take(Parser(prog=parser.prog), [str(run.folder), *words, *(["--json"] if args.json else [])])


def log(parser: Parser, argv: list[str]) -> Output:
    _add_tasks(parser, "only this task's events")
    parser.add_argument("--follow", action="store_true", help="go on with events and tool calls as they come")
    args, run, names = _parse_tasks(parser, argv)
    if args.follow:
        from baton.cli.watching import follow

        follow(run, names, quiet=args.json)
        if not args.json:
            return Output("")
    events = history.events(run, names)
    return output(args.json, {"run": str(run.folder), "events": events}, history.log_text(run, events))


def _add_tasks(parser: Parser, about: str) -> None:
    add_run(parser)
    add_sender(parser)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=about)
    parser.add_argument("--task", action="append", default=[], help="the same as TASK")


def _parse_tasks(
    parser: Parser, argv: list[str], prefers: Sequence[str] = (), answers: bool = False
) -> tuple[argparse.Namespace, Run, list[str]]:
    args = parser.parse_intermixed_args(argv)
    return args, chosen_run(args, prefers, answers), [*args.tasks, *args.task]
