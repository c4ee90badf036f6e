"""A project's tasks, as its PM adds, drops and unblocks them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from baton.base.errors import BatonError, suggest
from baton.base.text import one_line
from baton.core.control import answers, steering
from baton.core.step.engine import Engine
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.keys.repo.state import work_of
from baton.playbooks.team import roster
from baton.playbooks.team.model import UNASSIGNED, USER, WORK, Member, notes, short_id, work
from baton.playbooks.team.words import say

MAX_TASKS = 50  # for each project, so that a PM cannot go on for ever
MAX_ANSWERS = 3
MAX_REPLACEMENTS = 2  # of one task's engineer, by a PM
WORK_TIMEOUT = 4 * 3600.0


def find(run: Run, project_name: str, name: str) -> Task:
    """By its id, with or without the project's name before it. With no project, in all of them."""
    tasks = work(run, project_name)
    found = [task for task in tasks if name.lower() in (task.id, short_id(task))]
    if len(found) > 1:
        raise BatonError(f"{name} could be {' or '.join(task.id for task in found)}. Give the whole id.")
    if not found:
        hint = suggest(name, map(short_id, tasks))
        raise BatonError(f"{project_name or 'this team'} has no task {name[:80]!r}. {hint}".strip())
    return found[0]


def add(run: Run, project_name: str, name: str, text: str, after: Sequence[str] = (), to: str = "") -> Task:
    """Adding the same task again changes nothing, since a restarted PM may repeat itself."""
    name = name.lower()
    if not re.fullmatch(r"[^\W_][\w-]{0,31}", name):
        raise BatonError(
            f"the task id {name[:80]!r} must be up to 32 letters, digits and '-', such as login-api."
        )
    needs = [find(run, project_name, needed) for needed in dict.fromkeys(after)]
    known = run.tasks.get(f"{project_name}.{name}")
    if known and (known.prompt, list(known.after)) == (text, [needed.id for needed in needs]):
        return known
    if len(work(run, project_name)) >= MAX_TASKS:
        raise BatonError(
            f"{project_name} is at the limit of {MAX_TASKS} tasks. Leave the rest for another run."
        )
    for needed in needs:
        if needed.state in ("failed", "skipped", "cancelled"):
            raise BatonError(
                f"{short_id(needed)} is {needed.state}, so nothing can start from it. Leave it out."
            )
    staff = [engineer.name for engineer in roster.engineers(run, project_name)]
    if to and to not in staff:
        raise BatonError(f"{to[:80]!r} is not an engineer of {project_name}. {suggest(to, staff)}".strip())
    branch = f"feature/{name}-{run.token}"
    if any(work_of(run, other).branch == branch for other in work(run)):  # two specs may share a repository
        branch = f"feature/{project_name}-{name}-{run.token}"
    task = Task(
        f"{project_name}.{name}", to or UNASSIGNED, text, [needed.id for needed in needs], WORK_TIMEOUT
    )
    run.add(task._replace(title=one_line(text.partition("\n")[0], 160), given={"repo": project_name}))
    note = notes(run, task)
    note.kind, note.project, work_of(run, task).branch = WORK, project_name, branch
    return run.tasks[task.id]


def answer(engine: Engine, task: Task, by: str, text: str) -> None:
    """A PM may answer only what an engineer has asked. Every other question is the user's."""
    run = engine.run
    if not any(question.key == task.id for question in run.questions()):
        raise BatonError(f"{short_id(task)} is {task.state}: it has no question to answer.")
    if by == USER:
        answers.retry(engine, [task.id], text)
    elif task.asks != "blocked" or len(task.answers) >= MAX_ANSWERS:
        raise BatonError(
            f"a PM answers an engineer's own questions, {MAX_ANSWERS} at most. Leave this for the user."
        )
    else:
        answers.retry(engine, [task.id], say(run.lang, "answered", by=by, text=text), renew=False)


def replace(engine: Engine, engineer: Member, by: str, reason: str) -> Task:
    """Stop a busy engineer. A new one starts its task afresh, and the old work is kept on a branch."""
    run = engine.run
    task = run.tasks.get(roster.occupation(run, engineer.name))
    if not task or notes(run, task).kind != WORK:
        raise BatonError(f"{engineer.name} is no engineer at work. `dismiss` lets an idle one go.")
    if by != USER and notes(run, task).replacements >= MAX_REPLACEMENTS:
        raise BatonError(
            f"{short_id(task)} has had {MAX_REPLACEMENTS} new engineers. "
            "Drop it and add a clearer task, or leave it."
        )
    steering.amend(engine, task.id, f"{task.prompt}\n\n{say(run.lang, 'replacement', by=by, reason=reason)}")
    successor = roster.replace(run, engineer).name
    notes(run, task).replacements += 1
    run.log("relieved", by=by, task=task.id, name=engineer.name, successor=successor, reason=one_line(reason))
    return run.save(run.tasks[task.id]._replace(agent=successor, title=task.title))
