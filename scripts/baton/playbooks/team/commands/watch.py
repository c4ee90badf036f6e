"""team status, report and down, and the process that works a task's gate."""

from __future__ import annotations

import argparse
import os

from baton import git
from baton.base.console import NOT_YET, Output, Parser, output
from baton.base.errors import BatonError
from baton.base.shell import command
from baton.base.text import fenced, one_line
from baton.core.control import answers
from baton.core.store.run import Run
from baton.driver import drive
from baton.driver.advice import next_step, show
from baton.driver.arguments import add_run
from baton.driver.wiring import engine_for
from baton.playbooks.kit.windows import close_session
from baton.playbooks.team import acceptance, tree, windows
from baton.playbooks.team.commands.caller import Caller, find_team
from baton.playbooks.team.model import TESTS, WORK, is_quiet, notes, projects, rules
from baton.playbooks.team.playbook import Team, finish_clearing
from baton.playbooks.team.words import say
from baton.report.progress import headline
from baton.report.status import attach_command, exit_status

BRIEF_WAIT, FULL_WAIT = 1.0, 30.0  # seconds that `down` waits for the last commits


def _team(parser: Parser, argv: list[str], caller: Caller) -> tuple[Run, argparse.Namespace]:
    add_run(parser)
    args = parser.parse_args(argv)
    return caller.team(args.run, args.out), args


def status(parser: Parser, argv: list[str], caller: Caller) -> Output:
    run, args = _team(parser, argv, caller)
    lines = list(tree.lines(run, caller.member))
    if caller.member:
        return output(args.json, {"lines": lines}, fenced("\n".join(lines)))
    if args.json:
        return show(run, Team(run), True, [_next(run)])
    lines += [f"{question.key}: {one_line(question.text, 600)}" for question in run.questions()]
    foot = [say(run.lang, "quiet")] if is_quiet(run) and not run.ended else []
    if windows.are_used(run) and not run.ended:
        foot.append(f"Windows: {attach_command(run, windows.session_of(run))}")
    text = [headline(run), fenced("\n".join(lines)), *foot, f"Run: {run.folder}", _next(run)]
    return Output("\n".join(text), exit_status(run))


def _next(run: Run) -> str:
    if run.state == "needs_user":
        return next_step(run)
    if run.ended or run.has_driver():
        return f"Next: for the report, {command('orchestrate', 'team', 'report', run.folder)}"
    again = command("orchestrate", "drive", run.folder)
    return f"Nothing is driving this team. Next: run the same `team up` again, or {again}"


def report(parser: Parser, argv: list[str], caller: Caller) -> Output:
    run, args = _team(parser, argv, caller)
    return drive.report(run, args.json)


def down(parser: Parser, argv: list[str], caller: Caller) -> Output:
    run, args = _team(parser, argv, caller)
    engine = engine_for(run)
    answers.cancel(engine)
    if windows.are_used(run) or run.socket:
        with run.lock():
            close_session(run.socket, windows.session_of(run))
    is_slow = rules(run).push or any(git.has_hooks(project.repo) for project in projects(run))
    finish_clearing(str(run.folder), BRIEF_WAIT if is_slow else FULL_WAIT)
    run.ledger.refresh()
    return Output(drive.closed(engine, args.json).text)


def run_gate(parser: Parser, argv: list[str], caller: Caller) -> Output:
    run = find_team(os.environ.get("BATON_RUN"), None)
    task = run.tasks.get(os.environ.get("BATON_TASK", ""))
    if task and notes(run, task).kind == TESTS and not task.gate_of:
        return Output("[DONE]")  # an earlier release asked for this run, and the task's gate follows it
    if not task or notes(run, task).kind != WORK or task.gate != TESTS:
        raise BatonError("only Baton calls run-tests, when an engineer hands in a task.")
    handed = acceptance.hand_in(str(run.folder), task.id)
    return Output(handed.reason) if handed.result == "joined" else Output(handed.reason, NOT_YET)
