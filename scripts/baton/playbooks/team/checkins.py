"""News for the managers, and the check-ins that bring it to them. No news means no check-in."""

from __future__ import annotations

from baton.base.text import one_line
from baton.core.step import scheduler
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.playbooks.remind import schedule
from baton.playbooks.team import roster
from baton.playbooks.team.model import (
    CHECK_IN,
    ORCHESTRATOR,
    PLAN,
    UNFINISHED,
    Kind,
    Member,
    TeamState,
    notes,
    projects,
    rules,
    work,
)
from baton.playbooks.team.words import say

MAX_NEWS = 100
MANAGER_TIMEOUT = 3600.0


def enlist(run: Run, manager: Member) -> None:
    """Give a new manager its first task and its repeating reminder."""
    _assign(run, manager, PLAN, PLAN, [])
    seconds = rules(run).check_in * (4 if manager.role == ORCHESTRATOR else 1)
    schedule.add(run, seconds, CHECK_IN, {"member": manager.name}, repeat=True)


def post(run: Run, to: str, text: str, urgent: bool = False) -> None:
    """Urgent news does not wait for the reminder when the manager's project has nothing else to do."""
    state, item = TeamState(run), (one_line(text, 1500), urgent)
    inbox = state.inboxes.get(to, [])
    if to in state.members and item not in map(tuple, inbox):
        state.inboxes = {**state.inboxes, to: [*inbox, item][-MAX_NEWS:]}


def ring(run: Run) -> None:
    """Act on the reminders that are due."""
    for reminder in schedule.due(run):
        with run.change():
            _check_in(run, roster.member(run, reminder.to["member"]))
            schedule.delivered(run, reminder)


def wake_idle(run: Run) -> bool:
    """Start the check-ins that urgent news calls for. True if there was one."""
    urged = [name for name, inbox in TeamState(run).inboxes.items() if any(urgent for _, urgent in inbox)]
    managers = [member for member in roster.members(run) if member.name in urged]
    return any([_check_in(run, manager) for manager in managers if not _is_moving(run, manager.project)])


def pass_up(run: Run, task: Task, summary: str) -> None:
    """A PM has ended a turn. The orchestrator hears at once only when the project has just run dry."""
    name, state = notes(run, task).project, TeamState(run)
    tasks = work(run, name)
    post(run, ORCHESTRATOR, f"{task.agent}: {summary}")
    if not any(task.state in UNFINISHED for task in tasks) and state.dry.get(name) != len(tasks):
        state.dry = {**state.dry, name: len(tasks)}
        post(run, ORCHESTRATOR, say(run.lang, "ran_dry", project=name), urgent=True)


def has_turn(run: Run, name: str) -> bool:
    return any(task.agent == name and task.state in UNFINISHED for task in run.tasks.values())


def _is_moving(run: Run, project_name: str) -> bool:
    moving = {task.id for task in scheduler.ready(run.tasks, ())}
    moving |= {attempt.task for attempt in run.open_attempts() if not attempt.question}
    tasks = work(run, project_name) if project_name else []
    return any(task.id in moving or (task.gate and task.state == "running") for task in tasks)


def _check_in(run: Run, manager: Member) -> bool:
    state = TeamState(run)
    news = [text for text, _ in state.inboxes.get(manager.name, [])]
    if not news or has_turn(run, manager.name):
        return False
    number = sum(task.agent == manager.name for task in run.tasks.values())
    with run.change():
        state.inboxes = {**state.inboxes, manager.name: []}
        _assign(run, manager, CHECK_IN, f"{CHECK_IN}-{number}", news)
    return True


def _assign(run: Run, manager: Member, kind: Kind, name: str, news: list[str]) -> None:
    prompt = say(run.lang, f"{manager.role}_{kind}", project=manager.project)
    task = Task(f"{manager.name}.{name}", manager.name, prompt, timeout=MANAGER_TIMEOUT, chore=True)
    run.add(task._replace(given={"repo": manager.project or projects(run)[0].name}))  # a copy to read
    note = notes(run, task)
    note.kind, note.project, note.news = kind, manager.project, news
