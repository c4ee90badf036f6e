"""The commands that start a plan and advance its run."""

from __future__ import annotations

from baton.base.console import Output, Parser, amount
from baton.cli.finding import add_sender, chosen_run, others_open
from baton.core.control import answers
from baton.core.store.folders import find_run
from baton.core.store.run import Run
from baton.driver import drive as driving
from baton.driver.advice import show
from baton.driver.arguments import add_plan_options, add_run, add_start_options, start_settings
from baton.driver.chat import trigger
from baton.driver.chat.decide import WOKEN
from baton.driver.chat.script_job import serve
from baton.driver.plans import open_plan
from baton.driver.wiring import engine_for
from baton.keys import progress


def start(parser: Parser, argv: list[str]) -> Output:
    return driving.step(*_open(parser, argv, has_courier=True))


def run(parser: Parser, argv: list[str]) -> Output:
    return driving.foreground(*_open(parser, argv, has_courier=False))


def _open(parser: Parser, argv: list[str], has_courier: bool) -> tuple[Run, bool]:
    parser.add_argument("plan", metavar="PLAN", help="a JSON plan, - for stdin, or a run that awaits consent")
    add_plan_options(parser)
    add_start_options(parser)
    args = parser.parse_args(argv)
    return open_plan(
        args.plan, start_settings(args), args.out, args.set, args.confirmed, has_courier
    ), args.json


def wait(parser: Parser, argv: list[str]) -> Output:
    add_run(parser)
    add_sender(parser)
    limit = driving.WAIT_SECONDS
    parser.add_argument("--timeout", type=amount, default=limit, metavar="S", help=f"default: {limit:.0f}")
    parser.add_argument("--refused", action="append", default=[], metavar="TASK", help="its send was refused")
    parser.add_argument("--reason", default="OpenClaw refused the send.", help="what the refusal said")
    parser.add_argument("--woken", choices=WOKEN, default="", help="in a woken turn: what became of its job")
    parser.add_argument("--no-job", action="store_true", help="the printed job could not be added")
    parser.add_argument("--background", action="store_true", help="end when the model has something to do")
    parser.add_argument("--progress", choices=("on", "off"), help="whether a job posts progress in the chat")
    args = parser.parse_args(argv)
    run = chosen_run(args, prefers=("running",) if args.progress else ("needs_user", "running"))
    if args.progress:
        progress.switch(run, args.progress == "on")
    if args.background:
        return trigger.await_news(run)
    for task_id in args.refused:
        answers.refused(engine_for(run), task_id, args.reason)
    timeout = 0.0 if args.refused else args.timeout
    return driving.wait(run, args.json, timeout, args.woken, args.no_job, others_open(args, run))


def courier(parser: Parser, argv: list[str]) -> Output:
    add_run(parser)
    parser.add_argument("job", type=int, metavar="JOB", help="the number in the job's name")
    args = parser.parse_args(argv)
    return serve(find_run(args.run, args.out), args.job)


def drive(parser: Parser, argv: list[str]) -> Output:
    add_run(parser)
    parser.add_argument(
        "--quiet", action="store_true", help="print nothing and exit 0, so as to wake no agent"
    )
    args = parser.parse_args(argv)
    engine = driving.drive(find_run(args.run, args.out), args.quiet or args.json)
    return Output("") if args.quiet else show(engine.run, engine.hooks, args.json)


def report(parser: Parser, argv: list[str]) -> Output:
    add_run(parser)
    add_sender(parser)
    parser.add_argument("--to", metavar="DIR", help="also copy the document and the agents' files there")
    args = parser.parse_args(argv)
    return driving.report(chosen_run(args), args.json, args.to)
