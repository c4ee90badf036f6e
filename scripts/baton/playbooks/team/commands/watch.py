"""team status, report and down."""

from __future__ import annotations

import argparse

from baton import git
from baton.base.console import Output, Parser, output
from baton.base.shell import command
from baton.base.text import fenced, one_line
from baton.core.control import answers
from baton.core.store.run import Run
from baton.driver import drive
from baton.driver.advice import next_step, show
from baton.driver.arguments import add_run
from baton.driver.wiring import engine_for, hooks_for
from baton.keys.repo.worktrees import finish_clearing
from baton.playbooks.kit.windows import close_session
from baton.playbooks.team import pull_request, tree, windows
from baton.playbooks.team.commands.caller import Caller
from baton.playbooks.team.model import is_quiet, projects, rules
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
        return show(run, hooks_for(run), True, [_next(run)])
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
    pull_request.write_all(run)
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
