"""Changing a live or ended run: adding, amending and dropping tasks. A bad change is refused whole."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from baton.base.errors import BatonError
from baton.base.words import say
from baton.core.step import gates, outcomes, scheduler
from baton.core.step.engine import Engine
from baton.core.store.model import Task
from baton.core.store.run import MAX_TASKS, Run


class Change(NamedTuple):
    tasks: Sequence[str]  # those that the user named
    dependents: Sequence[str] = ()  # done again, or dropped with them
    still_working: Sequence[str] = ()  # agents that could not be stopped


def named(run: Run, name: str) -> list[Task]:
    """The task with this id, or every task of the group with it."""
    members = [task for task in run.tasks.values() if task.group == name]
    tasks = members if members and name not in run.tasks else [run.task(name)]
    if tasks[0].is_gate:
        raise BatonError(f"{name} is a gate of {tasks[0].serves}. Name that task, or `accept` it.")
    return tasks


def add(run: Run, tasks: Sequence[Task], settings: Mapping[str, Any], needs_consent: bool) -> Change:
    """`tasks` and `settings` come from core/plan/parse.py, which has checked them against the run."""
    if len(run.tasks) + len(tasks) > MAX_TASKS:
        raise BatonError(f"a run holds at most {MAX_TASKS:,} tasks. Start a new run.")
    with run.change():
        for key, value in settings.items():
            if value != run.settings.get(key):
                run.put(key, value)
        for task in tasks:
            run.save(task._replace(needs_consent=needs_consent))
        run.warnings = None
        run.reopen()
    return Change([task.id for task in tasks])


def amend(engine: Engine, name: str, prompt: str) -> Change:
    """Change the instruction. Nothing made for the old one counts, so what was built on it is done again."""
    run = engine.run
    if not prompt.strip():
        raise BatonError(
            "the new prompt is empty. Give the whole instruction, as the agent should now read it."
        )
    with run.change():
        tasks = named(run, name)
        tasks = [task for task in tasks if not task.dropped] or tasks
        if run.playbook_name and any(task.state == "done" for task in tasks):
            raise BatonError(
                f"{name} is done, and the {run.playbook_name} has built on it. Use its own commands."
            )
        changed = [task.id for task in tasks]
        later = [run.tasks[name] for name in scheduler.downstream(run.tasks, changed)]
        again = [task for task in later if _was_tried(run, task)]
        working = [agent for task in (*tasks, *again) for agent in _start_over(engine, task)]
        for task_id in changed:
            run.save(run.tasks[task_id]._replace(prompt=prompt.strip(), title=""))
            run.log("amended", task=task_id, detail=prompt.strip())
            outcomes.revive_dependents(run, task_id)
        run.reopen()
    return Change(changed, [task.id for task in again], list(dict.fromkeys(working)))


def _was_tried(run: Run, task: Task) -> bool:
    return not task.dropped and any(attempt.version == task.version for attempt in run.attempts(task.id))


def _start_over(engine: Engine, task: Task) -> list[str]:
    run = engine.run
    working = _withdraw(engine, task, say(run.lang, "instruction_changed"))
    fresh = task._replace(failures=0, rounds=0, free_retries=0, not_before=0.0, note="", gate="", choice="")
    fresh = fresh._replace(to_clarify=False, dropped=False, dropped_with="")
    run.save(fresh._replace(state="waiting", version=task.version + bool(task.attempt)))
    return working


def drop(engine: Engine, name: str, reason: str = "") -> Change:
    """Withdraw a task, with those that cannot start without it. The run can be done without them."""
    run = engine.run
    with run.change():
        tasks = [task for task in named(run, name) if task.state != "done" and not task.dropped]
        if not tasks:
            raise BatonError(f"{name} is done or dropped already, so there is nothing to drop.")
        working = [
            agent for task in tasks for agent in _drop(engine, task, reason or say(run.lang, "dropped"))
        ]
        for task in tasks:
            outcomes.revive_dependents(run, task.id)  # the rest of its group may be enough for them
        roots = [task.id for task in tasks if not _has_colleague(run, task)]
        dependents = []
        for dependent, root in scheduler.downstream(run.tasks, roots).items():
            if run.tasks[dependent].state != "done" and not run.tasks[dependent].dropped:
                why = say(run.lang, "dropped_with", task=root)
                working += _drop(engine, run.tasks[dependent]._replace(dropped_with=root), why)
                dependents.append(dependent)
        if run.ended != "cancelled":
            run.reopen()
    return Change([task.id for task in tasks], dependents, list(dict.fromkeys(working)))


def drop_all(engine: Engine, names: Sequence[str]) -> Change:
    change = Change([])
    with engine.run.change():
        for name in names:
            if name not in (*change.tasks, *change.dependents):
                change = Change(*([*old, *new] for old, new in zip(change, drop(engine, name))))
    return change


def _has_colleague(run: Run, task: Task) -> bool:
    return bool(task.group) and any(
        other.group == task.group and not other.dropped for other in run.tasks.values()
    )


def _drop(engine: Engine, task: Task, why: str) -> list[str]:
    working = _withdraw(engine, task, why)
    engine.run.save(task._replace(state="cancelled", dropped=True, gate="", note=why))
    return working


def _withdraw(engine: Engine, task: Task, why: str) -> list[str]:
    run = engine.run
    earlier = [task.agent] if task.id in run.unstopped else []
    run.unstopped = [name for name in run.unstopped if name != task.id]
    return [*earlier, *stop_gates(engine, task), *engine.watcher.withdraw(task.id, why)]


def stop_gates(engine: Engine, task: Task) -> list[str]:
    """Call off the task's checks and reviews. Returns the agents that may still be at work on them."""
    run, working = engine.run, []
    for chore in gates.chores_of(run, task) if task.gate else ():
        if chore.state in ("waiting", "running", "blocked"):
            working += engine.watcher.withdraw(chore.id, say(run.lang, "superseded"))
            run.save(chore._replace(state="cancelled", note=""))
    return working
