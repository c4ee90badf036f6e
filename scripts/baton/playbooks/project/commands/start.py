"""The commands that start a flow, or continue the one that is unfinished."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from baton.base.console import Output, Parser, amount
from baton.base.errors import BatonError
from baton.base.process import script
from baton.base.text import one_line, printable
from baton.core.store.folders import create_run
from baton.core.store.model import TIMEOUT
from baton.core.store.run import Run
from baton.driver.arguments import add_cost_options, add_start_options, start_settings
from baton.playbooks.kit.casting import check_recast, grant_again
from baton.playbooks.kit.runs import continuing
from baton.playbooks.project import documents, flows, history
from baton.playbooks.project.commands import assign, control
from baton.playbooks.project.roles import RELAY_ROLES
from baton.playbooks.project.state import MAX_HOPS, PLANNING_FLOWS, Flow, ProjectState
from baton.playbooks.project.story_file import leading_id
from baton.playbooks.project.turns import chain
from baton.playbooks.project.words import say

MAX_REQUEST = 20_000

# The flows that take text: what it says, and whether it may be left out.
_TEXTS = {
    "develop": ("what to build, for an existing project with no PRD", True),
    "solo": ("what to build", False),
    "quick-fix": ("what is wrong", False),
    "bugfix": ("what is wrong", False),
    "smoke-test": ("the epic's number", False),
    "iterate": ("feedback on the last iteration", True),
    "change": ("what should change", False),
}


def start(parser: Parser, argv: list[str]) -> Output:
    flow: Flow = parser.get_default("command")
    args = _arguments(flow, parser, argv)
    project, request = assign.project_folder(args.dir), _request(flow, args)
    control.check_relay(project, "develop" if args.develop else flow, args.orchestrix)
    if flow == "plan":
        documents.check_brief(project)
    with history.exclusive(project):
        runs = history.runs_of(project)
        run = _unfinished(flow, request, args, runs)
        control.check_free(other for other in runs if other is not run)
        if run:
            _continue(run, args)
        else:
            run = _begin(flow, request, args, project, runs)
    return control.drive(run, args.detach, args.json)


def _arguments(flow: str, parser: Parser, argv: list[str]) -> argparse.Namespace:
    parser.set_defaults(text="", develop=False, max_hops=None)
    if flow in _TEXTS:
        about, optional = _TEXTS[flow]
        name = "EPIC" if flow == "smoke-test" else "TEXT"
        parser.add_argument("text", nargs="?" if optional else None, metavar=name, help=about)
    if flow == "plan":
        parser.add_argument("--with-analyst", action="store_true", help="deepen the brief first")
        about = "write a front-end spec too (default: if the brief has a front end)"
        parser.add_argument("--frontend", action=argparse.BooleanOptionalAction, help=about)
    if flow in ("plan", "iterate"):
        parser.add_argument("--develop", action="store_true", help="go straight on to develop its stories")
    if flow in ("plan", "develop", "iterate"):
        parser.add_argument("--max-hops", type=int, metavar="N", help=f"handoffs (default: {MAX_HOPS})")
    parser.add_argument("--again", action="store_true", help="start afresh, instead of continuing")
    parser.add_argument("--timeout", type=amount, metavar="S", help=f"for a turn (default: {TIMEOUT:.0f})")
    parser.add_argument("--agents", metavar="FILE", help="a JSON map from roles to agents")
    about = "what must pass for a story to pass, or `none` (default: that of the project's last run)"
    parser.add_argument("--test", type=_test_command, metavar="COMMAND", help=about)
    add_cost_options(parser)
    control.add_detach(parser)
    assign.add_role_options(parser)
    add_start_options(parser)
    args = parser.parse_with_text(argv)
    if args.max_hops is not None and not 1 <= args.max_hops <= 5000:
        parser.error("--max-hops must be from 1 to 5000")
    if args.timeout == 0:
        parser.error("--timeout must be above 0")
    return args


def _test_command(text: str) -> str:
    text = printable(text).strip()
    if why := script.problem(text):
        raise argparse.ArgumentTypeError(f"the shell cannot run this command: {why}")
    return "" if text.lower() == "none" else text


def _request(flow: str, args: argparse.Namespace) -> str:
    """What tells this run from another of the same flow."""
    if flow == "plan":
        flags = {"--with-analyst": args.with_analyst, "--frontend": args.frontend, "--develop": args.develop}
        flags["--no-frontend"] = args.frontend is False
        return " ".join(flag for flag, given in flags.items() if given)
    text = printable(args.text.replace("\r\n", "\n")).encode("utf-8", "replace").decode().strip()
    if len(text) > MAX_REQUEST:
        raise BatonError(f"the text is over {MAX_REQUEST:,} characters. Put it in a file, and name the file.")
    if flow in _TEXTS and not text and not _TEXTS[flow][1]:
        raise BatonError(f"the text is empty. Give {_TEXTS[flow][0]}.")
    if flow == "smoke-test":
        given = text.upper().removeprefix("EPIC").lstrip(" -_")
        epic = leading_id(given)
        if not epic or epic != given:
            raise BatonError(f"{one_line(text, 60)!r} is not an epic. Give its number, such as 1.")
        return epic
    return text


def _of_flow(flow: Flow, runs: list[Run]) -> list[Run]:
    return [run for run in runs if ProjectState(run).flow == flow]


def _unfinished(flow: Flow, request: str, args: argparse.Namespace, runs: list[Run]) -> Run | None:
    """The run that this command continues, if there is one."""
    for run in _of_flow("plan", runs) if flow == "develop" else ():
        if not run.ended:
            raise BatonError(
                f"planning is unfinished ({run.folder}). Finish it with `project plan`, or stop it."
            )
    last = next(reversed(_of_flow(flow, runs)), None)
    if not last:
        return None
    same = request in ("", ProjectState(last).request) and not args.again
    if not last.ended and not same:
        raise BatonError(
            f"another `{flow}` run is unfinished ({last.folder}). Finish it with `project resume`, or end "
            "it with `project stop`."
        )
    open_states = ("running", "needs_user", "failed", *(["cancelled"] if flow == "plan" else []))
    return last if same and last.state in open_states else None


def _continue(run: Run, args: argparse.Namespace) -> None:
    with continuing(run, args) as settings:
        _take_options(ProjectState(settings), args)
        if args.agents or args.cli:
            assign.assign_roles(args, settings, list(run.agents))
            check_recast(run, ProjectState(settings).agents)
        else:
            grant_again(settings, args)
        for task in [task for task in run.tasks.values() if args.timeout and task.state != "done"]:
            run.save(task._replace(timeout=args.timeout))
    control.revive(run, past_limit=bool(args.max_hops))


def _take_options(state: ProjectState, args: argparse.Namespace) -> None:
    state.max_hops, state.timeout = args.max_hops or state.max_hops, args.timeout or state.timeout
    state.test = state.test if args.test is None else args.test


def _begin(flow: Flow, request: str, args: argparse.Namespace, project: Path, runs: list[Run]) -> Run:
    settings: dict[str, Any] = start_settings(args)
    state, earlier = ProjectState(settings), _of_flow(flow, runs)
    if flow == "plan":
        steps = flows.planning(args.with_analyst, bool(args.frontend))
        turns = steps if args.again else flows.still_to_plan(project, steps, earlier)
        finished = not turns and earlier and earlier[-1].state == "done"
        if finished and (not args.develop or ProjectState(earlier[-1]).then_develop):
            return earlier[-1]
        state.kept = [f"{turn.role} {turn.command}" for turn in steps if turn not in turns]
        turns = [*turns, flows.opening("develop")] if args.develop else turns
    else:
        stopped = flow == "develop" and earlier and earlier[-1].state == "cancelled"
        turns = [flows.opening("continue" if stopped and not request and not args.again else flow, request)]
    state.playbook_name, state.flow = "project", flow
    state.request, state.then_develop = request, args.develop
    state.plans_before = documents.stamps(project) if flow in PLANNING_FLOWS else None
    state.test = ProjectState(runs[-1]).test if runs else ""
    _take_options(state, args)
    assign.describe_roles(state, args, project, request)
    state.goal = say(state.lang, flow, name=project.name, text=one_line(request, 200))
    if request and flow in ("develop", "iterate"):  # every later role sees the goal, and not the request
        state.goal = say(state.lang, "as_asked", goal=state.goal, text=one_line(request, 200))
    later = [*flows.CASTS.get(flow, ()), *(RELAY_ROLES if args.develop else ())]
    needed = list(dict.fromkeys([*(turn.role for turn in turns), *later]))
    wants_ux = flow == "plan" and args.frontend is None and flows.lacks_front_end(project, turns, args.again)
    assign.assign_roles(args, settings, needed, optional=["ux-expert"] if wants_ux else [])
    if wants_ux and "ux-expert" in state.agents:
        turns.insert(turns.index(flows.ARCHITECTURE), flows.FRONT_END)
    run = create_run(args.out, settings, chain(turns, state.timeout))
    history.remember(project, [*runs, run])
    return run
