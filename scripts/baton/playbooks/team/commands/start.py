"""team init and team up."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from baton import git
from baton.base.console import FAILURE, Output, Parser, add_json, amount, json_output, output
from baton.base.errors import BatonError
from baton.base.files import write_text
from baton.base.findings import FAIL, OK, WARN, Check
from baton.base.results import read_result
from baton.base.shell import command
from baton.base.templates import render
from baton.base.text import language
from baton.core.store.folders import create_run, in_installed_skill, outputs, starting
from baton.core.store.run import Run
from baton.driver.advice import from_chat
from baton.driver.arguments import (
    add_cost_options,
    add_language,
    add_start_options,
    start_settings,
    starter_language,
)
from baton.driver.drive import advance
from baton.driver.wiring import Wiring
from baton.playbooks.kit.runs import readable
from baton.playbooks.team import setup, windows
from baton.playbooks.team.commands import preflight, roles
from baton.playbooks.team.commands.caller import Caller, bookmarks, last_team
from baton.playbooks.team.model import MAX_ENGINEERS, Project, Rules, TeamState, parse_quiet_hours

_DEFAULTS = Rules()


def init(parser: Parser, argv: list[str], caller: Caller) -> Output:
    parser.add_argument(
        "path", nargs="?", default="project_spec.md", metavar="FILE", help="default: %(default)s"
    )
    add_language(parser, "from the file's name and your locale")
    parser.add_argument("--out", metavar="DIR", default=".", help="the folder for FILE (default: this one)")
    add_json(parser)
    args = parser.parse_args(argv)
    path = outputs(args.out) / os.path.expanduser(args.path)
    path = path / "project_spec.md" if path.is_dir() else path if path.suffix else path.with_suffix(".md")
    if os.path.lexists(path) or in_installed_skill(path):
        raise BatonError(f"{path} exists, or is inside the installed skill. Name another file.")
    lang = starter_language(args.lang, args.path)
    repo = git.ask(path.parent, "rev-parse", "--show-toplevel") or ""
    write_text(path, render("team/spec.md", lang, "spec", name=Path(repo).name, repo=repo) + "\n")
    start = command("orchestrate", "team", "up", path, "--permissions", "LEVEL", "--check", *from_chat())
    then = f"Next: read it and fill it in. Then, with the user's choice of ask, edits, auto or all: {start}"
    lines = [f"Wrote {path}"]
    if repo and git.ask(path.parent, "check-ignore", "-q", str(path)) is None:
        lines.append(
            f"It is an untracked file in {repo}. Commit it, or move it anywhere: the team reads it once."
        )
    return output(args.json, {"spec": str(path), "untracked": len(lines) > 1, "next": then}, *lines, then)


def up_arguments(parser: Parser, argv: list[str]) -> argparse.Namespace:
    add = parser.add_argument
    add("specs", nargs="+", metavar="SPEC", help="one for each project, the most important first")
    add("--check", action="store_true", help="start nothing: try the set-up, a commit and the tests")
    roles.add_arguments(parser)
    add("--detach", action="store_true", help="return at once, also with --agents that need no tmux")
    add("--repo", metavar="DIR", help="the repository, if the spec has no REPO line")
    add("--base", default="", metavar="BRANCH", help="start from this branch or commit (default: your HEAD)")
    add("--max-engineers", type=int, default=_DEFAULTS.max_engineers, metavar="N", help="for each project")
    add("--quiet-hours", metavar="FROM-UNTIL", help="hold new work, such as 02:00-06:00 local time")
    add("--push", action="store_true", help="push the team's branches to origin")
    for name, about in (
        ("check-in", "between a PM's check-ins"),
        ("stall", "without progress, before an agent is nudged"),
        ("test-timeout", "that a task's commit, set-up and tests may take"),
    ):
        default = getattr(_DEFAULTS, name.replace("-", "_")) / 60
        add(
            f"--{name}",
            type=amount,
            default=default,
            metavar="MINUTES",
            help=f"{about} (default: {default:g})",
        )
    add_language(parser, "the first spec's")
    add_cost_options(parser)
    add_start_options(parser)
    return parser.parse_intermixed_args(argv)


def up(parser: Parser, argv: list[str], caller: Caller) -> Output:
    args = up_arguments(parser, argv)
    run, checks = assemble(args)
    if not run:
        return _show_checks(checks, args.json)
    detach = args.detach or not args.agents or windows.are_used(run) or bool(run.socket)
    said = advance(run, args.json, detach, windows.session_of(run))
    if args.json:
        return json_output(
            {**json.loads(said.text), "checks": [check._asdict() for check in checks]}, said.status
        )
    return said._replace(text="\n".join([*map(_line, checks), said.text]))


def assemble(args: argparse.Namespace) -> tuple[Run | None, list[Check]]:
    """The team's run, new or unfinished, with nothing driving it yet. None if the checks are all there is."""
    projects, rules, settings = (
        setup.read_projects(args.specs, args.repo, args.base),
        _rules(args),
        start_settings(args),
    )
    with _one_at_a_time(projects, "check.lock" if args.check else "lock"):
        earlier = list(
            dict.fromkeys(filter(None, (last_team(project.repo, project.name) for project in projects)))
        )
        going = None if args.check else next((run for run in readable(earlier) if not run.ended), None)
        if going:
            return _resumed(going, projects)
        chosen = roles.choose(args, settings, len(projects) > 1)
        checks = [check for project in projects for check in _check(project, rules, args.check)]
        checks += preflight.check_clis(
            chosen, Wiring(settings), projects, outputs(args.out), args.permissions
        )
        if args.check or any(check.status == FAIL for check in checks):
            return None, checks
        lang = args.lang or language(projects[0].goal)
        run = create_run(args.out, {**settings, **setup.settings(projects, chosen, rules, lang)})
        setup.appoint(run, earlier)
        for project in projects:
            write_text(_bookmarks(project) / f"{project.name}.run", str(run.folder))
    return run, checks


def _check(project: Project, rules: Rules, tries: bool) -> list[Check]:
    """The trial may take as long as the tests do, so `up` only says when there has been none."""
    checks, mark = (
        list(preflight.check_project(project, rules.push)),
        _bookmarks(project) / f"{project.name}.tried",
    )
    what = hashlib.sha256(
        repr((project.test, project.setup, project.copy, project.commit)).encode()
    ).hexdigest()
    if any(check.status == FAIL for check in checks):
        return checks
    if tries:
        checks += preflight.try_out(project, rules)
        write_text(mark, "" if any(check.status == FAIL for check in checks) else what)
    elif read_result(mark).text != what:
        detail = (
            f"{project.name} has not been tried in a fresh checkout. The same command with --check does that."
        )
        checks.append(Check("trial", WARN, detail))
    return checks


def _resumed(run: Run, projects: Sequence[Project]) -> tuple[Run, list[Check]]:
    specs = {name: project.spec for name, project in TeamState(run).projects.items()}
    if specs != {project.name: project.spec for project in projects}:
        down = command("orchestrate", "team", "down", run.folder)
        raise BatonError(
            f"a team is already at work on {', '.join(specs)}, from other specs than these. "
            f"Let it finish, or end it first: {down}"
        )
    return run, [Check("team", OK, "this team is up already, and keeps the options it started with.")]


def _bookmarks(project: Project) -> Path:
    folder = bookmarks(project.repo)
    assert folder  # the project has a repository
    return folder


@contextmanager
def _one_at_a_time(projects: Sequence[Project], lock: str) -> Iterator[None]:
    """Two `team up` at once must not start two teams, nor two trials on one branch."""
    with ExitStack() as stack:
        for folder in sorted({_bookmarks(project).resolve() for project in projects}):
            folder.mkdir(exist_ok=True)
            stack.enter_context(starting(folder / lock))
        yield


def _rules(args: argparse.Namespace) -> Rules:
    if not 1 <= args.max_engineers <= MAX_ENGINEERS:
        raise BatonError(f"--max-engineers must be from 1 to {MAX_ENGINEERS}.")
    if not (args.check_in and args.stall and args.test_timeout):
        raise BatonError("--check-in, --stall and --test-timeout must be above 0 minutes.")
    quiet = parse_quiet_hours(args.quiet_hours) if args.quiet_hours else []
    times = args.check_in * 60, args.stall * 60, args.test_timeout * 60
    return Rules(args.max_engineers, *times, quiet, args.push, args.permissions or "ask", args.allow)


def _line(check: Check) -> str:
    return f"{check.status:4} {check.name}: {check.detail}"


def _show_checks(checks: Sequence[Check], as_json: bool) -> Output:
    statuses = {check.status for check in checks}
    overall = next(status for status in (FAIL, WARN, OK) if status in statuses)
    fix = "settle each FAIL, and run this again." if overall == FAIL else "run this again without --check."
    then = f"Nothing was started. Next: {fix}"
    fields = {"overall": overall, "checks": [check._asdict() for check in checks], "next": then}
    status = FAILURE if overall == FAIL else int(overall == WARN)
    return output(as_json, fields, *map(_line, checks), then, status=status)
