"""Starting a project, and looking at, pausing, resuming and stopping its work."""

from __future__ import annotations

import argparse
from pathlib import Path

from baton.base.console import GOOD, NOT_YET, Output, Parser, add_json, output
from baton.base.errors import BatonError
from baton.base.files import write_text
from baton.base.shell import command
from baton.base.text import language, printable
from baton.core.control import answers
from baton.core.store.run import Run
from baton.driver.advice import from_chat, show
from baton.driver.arguments import add_cost_options, add_language, add_run_options, starter_language
from baton.driver.wiring import engine_for, engine_to_cancel
from baton.playbooks.kit import windows
from baton.playbooks.kit.runs import renew_cost_options
from baton.playbooks.project import documents, history, progress
from baton.playbooks.project.commands import assign, control
from baton.playbooks.project.playbook import Project
from baton.playbooks.project.state import ProjectState, session_name
from baton.playbooks.project.words import say


def init(parser: Parser, argv: list[str]) -> Output:
    add_language(parser)
    add_json(parser)
    args = parser.parse_args(argv)
    project = Path(args.dir).expanduser().resolve()
    if project.is_file():
        raise BatonError(f"{project} is a file. Give a folder for the project.")
    brief = documents.brief_path(project)
    if brief.exists() and brief.stat().st_size:
        raise BatonError(f"{brief} exists already, and was left as it is. Edit it, then run `project plan`.")
    write_text(brief, documents.starter(project, starter_language(args.lang, project.name)))
    plan = command("orchestrate", "project", "plan", project, *from_chat("--detach"))
    step = f"Next: read it and fill it in. Then, with --develop to go on to the stories: {plan}"
    return output(
        args.json, {"project": str(project), "brief": str(brief), "next": step}, f"Wrote {brief}", step
    )


def status(parser: Parser, argv: list[str]) -> Output:
    args, project, runs = _open(parser, argv)
    if not runs:
        return _before_any_run(project, args.json)
    run = _current(project, runs)
    return show(run, Project(run), args.json, results=False)


def _before_any_run(project: Path, as_json: bool) -> Output:
    stories = progress.filed_stories(project, {})
    lang = language("".join(story["title"] for story in stories))
    conflicts = progress.conflicts(lang, stories)
    verb = "develop" if stories else "plan" if documents.brief_path(project).exists() else "init"
    flags = from_chat("--detach") if verb != "init" else []
    step = f"Next: if the user wants to start: {command('orchestrate', 'project', verb, project, *flags)}"
    fields = {"project": str(project), "run": None, "state": None, "stories": stories, "conflicts": conflicts}
    lines = [say(lang, "no_run", name=project.name), *conflicts, *progress.story_lines(stories), step]
    return output(as_json, {**fields, "warnings": [], "next": step}, *map(printable, lines), status=NOT_YET)


def pause(parser: Parser, argv: list[str]) -> Output:
    args, project, runs = _open(parser, argv)
    run = _current(project, runs)
    if run.ended:
        raise BatonError(f"there is nothing to pause: the project's last run is {run.state}.")
    answers.pause(run)
    step = f"Next: to go on, {command('orchestrate', 'project', 'resume', project)}"
    return show(run, Project(run), args.json, [step], results=False)._replace(status=GOOD)


def resume(parser: Parser, argv: list[str]) -> Output:
    parser.add_argument("--answer", default="", metavar="TEXT", help="the user's answer to the question")
    parser.add_argument("--task", action="append", default=[], metavar="ID", help="which one it answers")
    add_cost_options(parser)
    control.add_detach(parser)
    args, project, runs = _open(parser, argv)
    run = _current(project, runs)
    if run.state == "done":
        raise BatonError(f"there is nothing to resume: the project's last run is done ({run.folder}).")
    with history.exclusive(project):
        control.check_free(other for other in runs if other is not run)
        renew_cost_options(run, args)
        if args.answer or args.task:
            answers.retry(engine_for(run), args.task, args.answer)
        if not (args.answer and run.ended):  # the answer may have been to cancel
            control.revive(run, past_limit=True)
        if "budget" in run.asked and not (args.answer or run.ended):
            answers.retry(engine_for(run), ["budget"])
    return control.drive(run, args.detach or ProjectState(run).detached, args.json)


def stop(parser: Parser, argv: list[str]) -> Output:
    args, project, runs = _open(parser, argv)
    shown, session, warnings = _current(project, runs), session_name(project), []
    for run in runs:
        unstopped = [run.tasks[name] for name in ([] if run.ended else answers.cancel(engine_to_cancel(run)))]
        # Closing the session stops a role in it, whatever that is doing.
        warnings += [task.note for task in unstopped if run.spec(task).get("session") != session]
    for socket in {run.socket for run in runs if ProjectState(run).session}:
        windows.close_session(socket, session)
    again = command("orchestrate", "project", "resume", project)
    lines = [] if shown.state == "done" else [*warnings, f"Next: nothing. To go on later: {again}"]
    return show(shown, Project(shown), args.json, lines)._replace(status=NOT_YET if warnings else GOOD)


def _open(parser: Parser, argv: list[str]) -> tuple[argparse.Namespace, Path, list[Run]]:
    add_run_options(parser)
    args = parser.parse_args(argv)
    project = assign.project_folder(args.dir)
    return args, project, history.runs_of(project)


def _current(project: Path, runs: list[Run]) -> Run:
    """The run that is at work, or else the latest that waits, or else the latest."""
    if not runs:
        raise BatonError(f"{project} has no run yet. Start one with `project plan`, or see `project --help`.")
    return max(reversed(runs), key=lambda run: (run.state == "running", not run.ended))
