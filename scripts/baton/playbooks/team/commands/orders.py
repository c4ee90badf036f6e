"""The verbs with which members, or the user, change a running team. Each is one entry in the ledger."""

from __future__ import annotations

import json
from typing import Any

from baton.base.console import Output, Parser, json_output, output
from baton.base.errors import BatonError
from baton.base.files import read_text
from baton.core.control import answers
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.driver import drive
from baton.driver.arguments import add_run_options
from baton.driver.wiring import engine_for
from baton.keys.repo import worktrees
from baton.keys.repo.state import work_of
from baton.playbooks.team import backlog, checkins, learnings, roster, windows
from baton.playbooks.team import evidence as spec_items
from baton.playbooks.team.commands.caller import Caller
from baton.playbooks.team.model import (
    ENGINEER,
    ORCHESTRATOR,
    USER,
    Member,
    TeamState,
    notes,
    project,
    projects,
)
from baton.playbooks.team.words import say

MAX_TEXT = 16 * 1024


class _Order:
    """A parsed call, on a team that is still up, unless the user `reopens` it."""

    def __init__(
        self, parser: Parser, argv: list[str], caller: Caller, scoped: bool = True, reopens: bool = False
    ) -> None:
        parser.add_argument("--run", help="the team's run (default: the latest)")
        if scoped:
            parser.add_argument("--project", help="needed if the team has several, and you are not its PM")
        add_run_options(parser)
        self.args, self.caller = parser.parse_with_text(argv), caller
        self.run: Run = caller.team(self.args.run, self.args.out)
        if self.run.ended and (caller.member or not reopens):
            raise BatonError(f"this team has ended ({self.run.state}). `team add` gives it more work.")

    @property
    def project(self) -> str:
        own = self.caller.member.project if self.caller.member else ""
        if own and self.args.project not in (None, own):
            raise BatonError(f"{self.caller.name} works on {own} alone. Leave out --project.")
        names = list(TeamState(self.run).projects)
        if not (own or self.args.project or len(names) == 1):
            raise BatonError(f"say which project with --project: {', '.join(names)}.")
        return project(self.run, own or self.args.project or names[0]).name

    @property
    def text(self) -> str:
        given: str = read_text("-", "text", MAX_TEXT) if self.args.text == "-" else self.args.text
        if not given.strip() or len(given.encode("utf-8", "replace")) > MAX_TEXT:
            raise BatonError("give a text of up to 16 KiB, in quotes, or - to read it from stdin.")
        return given.encode("utf-8", "replace").decode().strip()

    @property
    def task(self) -> Task:
        """The user need not say which project it is in. They may also be asked about a manager's task."""
        if self.caller.member or self.args.project:
            return backlog.find(self.run, self.project, self.args.id)
        task = self.run.tasks.get(self.args.id)
        return task or backlog.find(self.run, "", self.args.id)

    @property
    def engineer(self) -> Member:
        engineer, own = roster.member(self.run, self.args.engineer), self.caller.member
        if own and engineer.project != own.project:
            raise BatonError(f"{engineer.name} is not on {own.project}. `status` shows your engineers.")
        return engineer

    def done(self, line: str, **fields: Any) -> Output:
        return output(self.args.json, {"run": str(self.run.folder), **fields}, line)

    def changed_work(self, line: str, needs_driver: bool = False, **fields: Any) -> Output:
        """The user is also given the run as it now stands, with its next step."""
        if self.caller.member:
            return self.done(line, **fields)
        run, as_json = self.run, self.args.json
        if needs_driver:  # as with `up`, only a team of plain programs runs in the foreground
            detach = bool(run.socket) or any("cli" in spec for spec in TeamState(run).roles.values())
            said = drive.advance(run, as_json, detach, windows.session_of(run)).text
        else:
            said = drive.step(run, as_json).text
        return json_output({**json.loads(said), **fields}) if self.args.json else Output(f"{line}\n{said}")


def add(parser: Parser, argv: list[str], caller: Caller) -> Output:
    parser.add_argument("id", metavar="ID", help="a short name, such as login-api")
    parser.add_argument(
        "text", metavar="TEXT", help="the task, with its title on the first line; - for stdin"
    )
    parser.add_argument(
        "--after", action="append", default=[], metavar="ID", help="a task whose code it needs"
    )
    parser.add_argument("--to", default="", metavar="ENGINEER", help="default: the first who is free")
    about = "a deliverable or success criterion that it serves, such as D1 or S2"
    parser.add_argument("--for", dest="serves", action="append", default=[], metavar="ITEM", help=about)
    order = _Order(parser, argv, caller, reopens=True)
    run, args, text, had_ended = order.run, order.args, order.text, bool(order.run.ended)
    serves = spec_items.labels(project(run, order.project), args.serves)
    after = [name for names in args.after for name in names.replace(",", " ").split()]
    with order.run.change():
        task = backlog.add(order.run, order.project, args.id, text, after, args.to)
        notes(run, task).serves = serves
    branch = work_of(order.run, task).branch
    return order.changed_work(
        f"Added {task.id}, for the branch {branch}.", had_ended, task=task.id, branch=branch
    )


def drop(parser: Parser, argv: list[str], caller: Caller) -> Output:
    parser.add_argument("id", metavar="ID")
    parser.add_argument("text", metavar="REASON")
    order = _Order(parser, argv, caller)
    run, why = order.run, say(order.run.lang, "dropped", by=caller.name, reason=order.text)
    with run.lock():
        change = answers.drop(engine_for(run), order.task.id, why)
        worktrees.save(run, order.task)
    dropped = [*change.tasks, *change.dependents]
    return order.changed_work(f"Dropped {', '.join(dropped)}.", dropped=dropped)


def answer(parser: Parser, argv: list[str], caller: Caller) -> Output:
    parser.add_argument("id", metavar="ID")
    parser.add_argument("text", metavar="TEXT")
    order = _Order(parser, argv, caller)
    run, text = order.run, order.text
    with run.lock():
        backlog.answer(engine_for(run), order.task, caller.name, text)
    return order.changed_work(f"{order.task.id} goes on with that answer.", task=order.task.id)


def hire(parser: Parser, argv: list[str], caller: Caller) -> Output:
    order = _Order(parser, argv, caller)
    with order.run.change():
        hired = roster.hire(order.run, order.project)
    return order.done(f"Hired {hired.name}. It starts with its first task.", engineer=hired.name)


def dismiss(parser: Parser, argv: list[str], caller: Caller) -> Output:
    parser.add_argument("engineer", metavar="ENGINEER")
    order = _Order(parser, argv, caller, scoped=False)
    with order.run.change():
        engineer = order.engineer
        roster.dismiss(order.run, engineer)
        windows.close(order.run, engineer.name)
    return order.done(f"Dismissed {engineer.name}.", engineer=engineer.name)


def replace(parser: Parser, argv: list[str], caller: Caller) -> Output:
    parser.add_argument("engineer", metavar="ENGINEER")
    parser.add_argument("text", metavar="REASON", help="what went wrong, for the new engineer")
    order = _Order(parser, argv, caller, scoped=False)
    run, reason = order.run, order.text
    with run.change():
        engineer = order.engineer
        task = backlog.replace(engine_for(run), engineer, caller.name, reason)
        windows.close(run, engineer.name)
    return order.changed_work(f"{task.agent} starts {task.id} afresh.", task=task.id, engineer=task.agent)


def evidence(parser: Parser, argv: list[str], caller: Caller) -> Output:
    parser.add_argument(
        "item", metavar="ITEM", help="D1 is the first deliverable, and S1 the first criterion"
    )
    parser.add_argument("text", metavar="TEXT", help="the file, the test or the output that shows it")
    parser.add_argument("--unmet", action="store_true", help="it is not met, and TEXT says what is missing")
    order = _Order(parser, argv, caller)
    run, own, text = order.run, project(order.run, order.project), order.text
    labels = spec_items.labels(own, [order.args.item])
    with run.change():
        for label in labels:
            spec_items.record(run, own, label, caller.name, text, not order.args.unmet)
    return order.done(f"Noted for {', '.join(labels)}.", items=labels)


def move(parser: Parser, argv: list[str], caller: Caller) -> Output:
    parser.add_argument("engineer", metavar="ENGINEER")
    parser.add_argument("to", metavar="PROJECT")
    order = _Order(parser, argv, caller, scoped=False)
    name, to = order.args.engineer, order.args.to
    with order.run.change():
        roster.move(order.run, roster.member(order.run, name), to)
    return order.done(f"{name} now works on {to}.", engineer=name, project=to)


def tell(parser: Parser, argv: list[str], caller: Caller) -> Output:
    parser.add_argument("text", metavar="TEXT")
    parser.add_argument("--to", metavar="PROJECT", help="send it down to this project's PM")
    parser.add_argument("--blocker", action="store_true", help="only the user can settle it")
    order = _Order(parser, argv, caller, scoped=False)
    run, text, member, down = order.run, order.text, caller.member, order.args.to
    own = member.project if member else ""
    if down and own:
        raise BatonError(f"{caller.name} reports upward only. Leave out --to.")
    if down or (member and member.role == ENGINEER) or (not member and len(projects(run)) == 1):
        to = roster.pm_of(project(run, down or own or projects(run)[0].name).name)
    else:
        to = ORCHESTRATOR if caller.name != ORCHESTRATOR and ORCHESTRATOR in TeamState(run).members else USER
    with run.change():
        run.log("told", by=caller.name, to=to, project=own, text=text, blocker=order.args.blocker)
        checkins.post(run, to, say(run.lang, "said", by=caller.name, text=text), urgent=not own)
    return order.done(
        "It will be in the report." if to == USER else f"{to} will hear at its next check-in.", to=to
    )


def learn(parser: Parser, argv: list[str], caller: Caller) -> Output:
    parser.add_argument("text", metavar="TITLE")
    for name in ("problem", "solution", "applies"):
        parser.add_argument(f"--{name}", default="", metavar="TEXT")
    order = _Order(parser, argv, caller, scoped=False)
    args, path = order.args, learnings.path_of(order.run)
    learnings.add(order.run, caller.name, order.text, args.problem, args.solution, args.applies)
    return order.done(f"Added to {path}", learnings=str(path))
