"""What a report says, in the order that its reader needs it. write.py and page.py lay it out."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from baton.base.text import clip, duration, one_line
from baton.base.words import say
from baton.core.playbook import Playbook
from baton.core.store.model import Attempt, Task
from baton.core.store.run import Run
from baton.core.work import cost, results
from baton.core.work.secrets import hide
from baton.report import facts
from baton.report.facts import Section

REPORT_BYTES = 4_000_000  # shared among the results; each is whole in its own file


class Entry(NamedTuple):
    """What a report says of one task."""

    task: Task
    about: str
    result: str
    is_partial: bool
    notes: Sequence[str]
    rounds: Sequence[str]  # at its gates
    artifacts: Sequence[Path]
    details: Mapping[str, str]  # by word
    history: Sequence[str]


class Content(NamedTuple):
    needs: Sequence[str]  # what waits for the reader
    sections: Sequence[Section]
    final: Sequence[Entry]
    earlier: Sequence[Entry]
    entries: Sequence[Entry]  # all, in plan order
    costs: Sequence[Sequence[str]]  # rows of agent, time and usage


def gather(run: Run, playbook: Playbook) -> Content:
    entries = [_entry(run, task, chores) for task, chores in facts.shown_tasks(run)]
    shown = [entry for entry in entries if entry.result or entry.artifacts or entry.rounds]
    shown = [entry for entry in shown if not entry.task.gate_of]
    final = _final(run)
    return Content(
        _needs(run),
        facts.sections(run, playbook),
        sorted((entry for entry in shown if entry.task.id in final), key=lambda entry: not entry.task.chore),
        [entry for entry in shown if entry.task.id not in final],
        entries,
        _costs(run),
    )


def _final(run: Run) -> set[str]:
    """The best there is: work that no finished task built on, and a manager's word on all the work."""
    done = [task for task in run.tasks.values() if task.state == "done"]
    built_on = {name for task in done for name in task.after}
    work = [task for task in run.tasks.values() if not task.chore]
    last = max((attempt.created for task in work for attempt in run.attempts(task.id)), default=math.inf)
    closing = {
        task.agent: task.id
        for task in done
        if task.chore and any(attempt.created > last for attempt in run.attempts(task.id))
    }
    return {task.id for task in work if task.id not in built_on and not task.dropped} | {*closing.values()}


def _needs(run: Run) -> list[str]:
    colon = say(run.lang, "colon")
    stopped = [task for task in run.tasks.values() if task.state == "failed" and not task.gate_of]
    return [
        *(f"{question.key}{colon}{question.text}" for question in run.questions()),
        *(f"{task.agent} · {task.id} · {say(run.lang, 'failed')}{colon}{task.note}" for task in stopped[:50]),
    ]


def _entry(run: Run, task: Task, chores: Sequence[Task]) -> Entry:
    lang, attempts, path = run.lang, run.attempts(task.id), run.result_of(task)
    is_done, with_gates = task.state == "done", cost.attempts_of(run, [task, *chores])
    seconds = cost.seconds_of(run, with_gates)
    details = {
        "status": facts.state_word(run, task),
        "note": "" if is_done else one_line(task.note, 1500),
        "time": "" if seconds is None else duration(seconds),
        "cost": facts.usage_text(lang, cost.usage_of(with_gates)),
        "result_file": str(path) if results.has_result(run, task) and path.exists() else "",
        "attempts": str(len(attempts)),
    }
    is_plain = len(attempts) == 1 and is_done and not attempts[0].first_turn
    notes = [one_line(task.note, 1500), facts.output_line(run, task) if task.output else ""]
    return Entry(
        task,
        about=hide(run, one_line(task.title or task.prompt, 600)),
        result=clip(results.result_text(run, task), REPORT_BYTES // len(run.tasks)),
        is_partial=not (is_done or task.gate),
        notes=list(filter(None, notes)) if is_done else [],
        rounds=facts.verdict_lines(run, task, 1500),
        artifacts=results.artifacts(run, task),
        details={word: value for word, value in details.items() if value},
        history=[] if is_plain else [one_line(facts.describe(run, attempt), 1600) for attempt in attempts],
    )


def _costs(run: Run) -> list[list[str]]:
    def row(name: str, attempts: Sequence[Attempt]) -> list[str]:
        usage = facts.usage_text(run.lang, cost.usage_of(attempts)) or say(run.lang, "unknown")
        return [name, duration(cost.seconds_of(run, attempts) or 0), usage]

    return [row(name, attempts) for name, attempts in cost.by_agent(run).items()]
