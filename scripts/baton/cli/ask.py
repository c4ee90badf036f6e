"""`ask`: a plan of one task, from one line. The answer alone goes to stdout."""

from __future__ import annotations

import argparse
import os
import re
import stat
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from baton.base.console import GOOD, NOT_YET, Output, Parser
from baton.base.errors import BatonError, suggest
from baton.base.files import read_bytes
from baton.base.templates import render
from baton.base.text import language
from baton.core.plan.agents import cli_agent, cli_names
from baton.core.plan.inputs import MAX_INPUT
from baton.core.store.run import Run
from baton.core.work import answer, results
from baton.driver.advice import show
from baton.driver.arguments import (
    add_cost_options,
    add_start_options,
    budget_of,
    command_line,
    start_settings,
)
from baton.driver.person import ending, words
from baton.driver.person.attend import attend
from baton.driver.plans import create_from
from baton.driver.wiring import Wiring, engine_for
from baton.policy import permissions
from baton.replies import verdicts
from baton.report.status import exit_status

PIPE_PATIENCE = 3.0  # seconds
STILL_READING = "Waiting for the end of the piped input. If there is none, run it again with < /dev/null."


def main(parser: Parser, argv: list[str]) -> Output:
    _add_arguments(parser)
    args = parser.parse_with_text(argv)
    settings = start_settings(args)
    with tempfile.TemporaryDirectory() as scratch:
        plan = _plan(args, Wiring(settings), _piped_input(Path(scratch)))
        run = create_from(plan, settings, args.out, has_courier=False)
    engine = engine_for(run)
    with run.driving():
        attend(engine, quiet=args.json)
    status = exit_status(run)
    if args.verdict and status == GOOD and not _all_pass(run):
        status = NOT_YET
    if args.json:
        return show(run, engine.hooks, as_json=True)._replace(status=status)
    print("\n".join(filter(None, [ending.aside(run), words.next_step(run)])), file=sys.stderr)
    return Output(ending.whole_answer(run, engine.hooks), status)


def _add_arguments(parser: Parser) -> None:
    add = parser.add_argument
    add("agents", metavar="AGENT[,AGENT...]", help=", ".join(cli_names()))
    add("text", metavar="TEXT", help="what to do; piped input goes with it as a file")
    add("--summary", metavar="AGENT", help="sums up the results in one answer")
    add("--review", metavar="AGENT", help="reviews each result, and sends it back until it passes")
    add("--check", type=command_line, metavar="COMMAND", help="must succeed after the work")
    add("--repo", metavar="DIR", help="work in worktrees of this repository, and end in a branch")
    add("--pick", metavar="AGENT", help="picks the best of the tries, without knowing whose each is")
    add("--each", metavar="GLOB", help="do it for each of these files; {{item}} in TEXT is the file")
    add("--choices", metavar="A,B", help="have the agents vote")
    add("--verdict", action="store_true", help="each agent passes or fails it; exit 1 unless all pass")
    permissions.add_arguments(parser)
    add_cost_options(parser)
    add_start_options(parser)


def _piped_input(scratch: Path) -> list[str]:
    """A terminal, a socket or a closed stdin is no input, and is never waited for."""
    mode = os.fstat(sys.stdin.fileno()).st_mode if sys.stdin else 0
    if not (stat.S_ISFIFO(mode) or stat.S_ISREG(mode)):
        return []
    # A pipe that its owner forgot to close cannot be told from a slow program, whose output must not be lost.
    hint = threading.Timer(PIPE_PATIENCE, print, [STILL_READING], {"file": sys.stderr, "flush": True})
    hint.start()
    try:
        data = read_bytes("-", "piped input", MAX_INPUT)
    finally:
        hint.cancel()
    if not data.strip():
        return []
    (scratch / "input.txt").write_bytes(data)
    return [str(scratch / "input.txt")]


def _listed(text: str) -> list[str]:
    return [word.strip() for word in re.split("[,，]", text) if word.strip()]


def _plan(args: argparse.Namespace, wiring: Wiring, inputs: list[str]) -> dict[str, Any]:
    names = _listed(args.agents)
    if not names or not args.text.strip():
        raise BatonError("name the agents and say what to do, as in: ask claude,codex 'Why is it slow?'")
    for name in filter(None, [*names, args.summary, args.review, args.pick]):
        if name.lower() not in cli_names():
            hint = suggest(name, cli_names())
            raise BatonError(
                f"{name[:80]!r} is no coding CLI that Baton knows. {hint} Other agents need a plan."
            )
    verdict = [render("task_prompt.md", language(args.text), "verdict")] if args.verdict else []
    task = {
        "id": "ask",
        "agent": names if names[1:] else names[0],
        "prompt": "\n\n".join([args.text, *verdict]),
        "inputs": inputs,
        "review": args.review,
        "check": args.check,
        "repo": args.repo,
        "pick": args.pick,
        "each": args.each and {"files": args.each},
        "choices": args.choices and _listed(args.choices),
    }
    return {
        "goal": args.text.replace("{{item}}", args.each or "{{item}}"),
        "agents": _granted(names, args, wiring),
        "summary": args.summary and {"by": args.summary},
        "budget": budget_of(args),
        "notify": args.notify,
        "tasks": [task],
    }


def _granted(names: list[str], args: argparse.Namespace, wiring: Wiring) -> dict[str, Any]:
    """The level is for those who do the work. One who only reviews, picks or sums up stays at `ask`."""
    specs = filter(None, (cli_agent(name, wiring) for name in names))
    given = permissions.granted({}, args.permissions, args.allow)
    return {spec["cli"]: {**spec, **given} for spec in specs}


def _all_pass(run: Run) -> bool:
    given = [(task, verdicts.passed(results.result_text(run, task))) for task in answer.final_results(run)]
    for task in (task for task, passed in given if passed is None):
        print(words.say(run.lang, "no_verdict", agent=answer.whose(run, task)), file=sys.stderr)
    return bool(given) and all(passed for _, passed in given)
