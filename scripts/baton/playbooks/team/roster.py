"""Who is on the team. Change it inside `with run.change():`."""

from __future__ import annotations

from baton.base.errors import BatonError, suggest
from baton.core.store.run import Run
from baton.playbooks.team.model import (
    ENGINEER,
    PM,
    UNASSIGNED,
    UNFINISHED,
    Member,
    TeamState,
    notes,
    project,
    projects,
    rules,
    work,
)


def members(run: Run) -> list[Member]:
    """Those who have not left."""
    return [member for member in TeamState(run).members.values() if not member.left]


def member(run: Run, name: str) -> Member:
    present = {member.name: member for member in members(run)}
    if name not in present:
        raise BatonError(f"{name[:80]!r} is not on this team. {suggest(name, present)}")
    return present[name]


def pm_of(project_name: str) -> str:
    return f"{PM}-{project_name}"


def engineers(run: Run, project_name: str = "") -> list[Member]:
    staff = (member for member in members(run) if member.role == ENGINEER)
    return [engineer for engineer in staff if project_name in ("", engineer.project)]


def occupation(run: Run, name: str) -> str:
    """The task that the member has in hand, has handed in or is about to start. Empty if idle."""
    out = (attempt.task for attempt in run.open_attempts() if attempt.agent == name)
    own = [task for task in run.tasks.values() if task.agent == name and task.state in ("waiting", "running")]
    return next(out, "") or next((task.id for task in own if task.attempt or notes(run, task).is_staffed), "")


def join(run: Run, name: str, role: str, project_name: str) -> Member:
    run.agents = {**run.agents, name: TeamState(run).roles[role]}
    return _save(run, Member(name, role, project_name))


def has_room(run: Run, project_name: str) -> bool:
    cap = rules(run).max_engineers
    return len(engineers(run, project_name)) < cap and len(engineers(run)) < cap * len(projects(run))


def hire(run: Run, project_name: str) -> Member:
    if not has_room(run, project(run, project_name).name):
        raise BatonError(
            f"the team is at its cap of {rules(run).max_engineers} engineers for each project. "
            "Queue the tasks for the engineers there are, or dismiss one first."
        )
    hired = _new_engineer(run, project_name)
    run.log("hired", name=hired.name, project=project_name)
    return hired


def dismiss(run: Run, engineer: Member) -> None:
    _require_idle(run, engineer)
    _release_tasks(run, engineer)
    _save(run, engineer._replace(left="dismissed"))
    run.log("dismissed", name=engineer.name, project=engineer.project)


def move(run: Run, engineer: Member, project_name: str) -> None:
    """The team does not grow, so the other project may go over its own cap."""
    _require_idle(run, engineer)
    if project(run, project_name).name == engineer.project:
        raise BatonError(f"{engineer.name} already works on {project_name}. Name another project.")
    needed = any(task.state in UNFINISHED for task in work(run, engineer.project))
    if needed and len(engineers(run, engineer.project)) == 1:
        raise BatonError(f"{engineer.name} is the last engineer of {engineer.project}, which has work left.")
    _release_tasks(run, engineer)
    _save(run, engineer._replace(project=project_name))
    run.log("moved", name=engineer.name, project=project_name, source=engineer.project)


def replace(run: Run, engineer: Member) -> Member:
    _release_tasks(run, engineer)
    _save(run, engineer._replace(left="replaced"))
    return _new_engineer(run, engineer.project)


def staff(run: Run, project_name: str) -> None:
    """Give a project that has work and no engineer one, so that the night is not lost."""
    if has_room(run, project_name):
        hire(run, project_name)
        return
    spare = (engineer for engineer in engineers(run) if len(engineers(run, engineer.project)) > 1)
    idle = next((engineer for engineer in spare if not occupation(run, engineer.name)), None)
    if idle:
        move(run, idle, project_name)


def _new_engineer(run: Run, project_name: str) -> Member:
    number = 1 + sum(member.role == ENGINEER for member in TeamState(run).members.values())
    return join(run, f"eng-{number}", ENGINEER, project_name)


def _require_idle(run: Run, engineer: Member) -> None:
    if engineer.role != ENGINEER:
        raise BatonError(f"{engineer.name} is not an engineer. Only engineers are dismissed or moved.")
    busy = occupation(run, engineer.name)
    if busy:
        raise BatonError(f"{engineer.name} is working on {busy}. Wait until it is idle, or `replace` it.")


def _release_tasks(run: Run, engineer: Member) -> None:
    for task in work(run, engineer.project):
        if task.agent == engineer.name and task.state == "waiting":
            run.save(task._replace(agent=UNASSIGNED))


def _save(run: Run, member: Member) -> Member:
    state = TeamState(run)
    state.members = {**state.members, member.name: member}
    return member
