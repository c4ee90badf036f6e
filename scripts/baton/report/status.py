"""Showing a run: the run object for programs, a few lines for people and models."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from baton.base.console import FAILURE, GOOD, NOT_YET
from baton.base.stored import State, Stored
from baton.base.text import clip, fenced_briefly, one_line, printable
from baton.base.words import say
from baton.core.playbook import Playbook
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.work import activity, answer, cost, results, votes
from baton.report import facts
from baton.report.progress import elapsed, headline

OUTPUT_BYTES = 7_500


class Attached(State):
    """What a playbook puts in place of the defaults: its own file for the user, and its own commands."""

    folder = Stored("attach_from", "")
    name = Stored("attach", "")
    answer_with = Stored[Sequence[str]]("answer_with", [])  # takes the answer to a question
    offer_with = Stored[Sequence[str]]("offer_with", [])  # takes the user's pick after the end


def attach_command(run: Run, session: str) -> str:
    """How a person gets to see a session on the run's tmux server."""
    return shlex.join(["tmux", *(["-S", run.socket] if run.socket else []), "attach", "-t", session])


def attachment(run: Run) -> str:
    """The file for the user: the document, unless a playbook has made something better."""
    from baton.report.sharing import document_path  # check_status.py starts faster without it

    attached = Attached(run)
    if attached.name:
        return str(Path(attached.folder, attached.name))
    # A run that ended under an earlier release has no document until its report is written again.
    return str(document_path(run) if document_path(run).exists() else run.report_path)


def run_object(run: Run, playbook: Playbook) -> dict[str, Any]:
    tallies = votes.tallies(run.tasks)
    return {
        "run": str(run.folder),
        "state": run.state,
        "goal": run.goal,
        "answer": answer.text(run),
        "flags": [flag._asdict() for flag in answer.flags(run)],
        "tasks": [
            {**_task_object(run, task, chores), **playbook.task_status(task)}
            for task, chores in facts.shown_tasks(run)
        ],
        "questions": [
            {
                "key": question.key,
                "text": question.text,
                "kind": question.kind,
                "options": question.option_keys,
            }
            for question in run.questions()
        ],
        "report": str(run.report_path) if run.report_path.exists() else None,
        "tallies": {name: tally.votes for name, tally in tallies.items()},
        "abstentions": {name: tally.abstained for name, tally in tallies.items()},
        "ties": {name: tally.leaders for name, tally in tallies.items() if len(tally.leaders) > 1},
        "seconds": round(elapsed(run), 3),
        "usage": cost.usage_of(cost.attempts_of(run))._asdict(),
        "agents": {
            name: {"seconds": cost.seconds_of(run, attempts), "usage": cost.usage_of(attempts)._asdict()}
            for name, attempts in cost.by_agent(run).items()
        },
        "warnings": facts.warnings(run),
        **playbook.status(),
    }


def _task_object(run: Run, task: Task, chores: Sequence[Task]) -> dict[str, Any]:
    attempts = cost.attempts_of(run, [task, *chores])
    return {
        "id": task.id,
        "agent": task.agent,
        "state": task.state,
        "attempt": task.attempt,
        "result_path": str(run.result_of(task)) if results.has_result(run, task) else None,
        "note": task.note,
        "seconds": cost.seconds_of(run, attempts),
        "usage": cost.usage_of(attempts)._asdict(),
        "activity": activity.current(run, task),
        "tool_calls": activity.tool_calls(run, task),
        "artifacts": list(map(str, results.artifacts(run, task))),
        "output_exists": results.output_exists(run, task),
        "dropped": task.dropped,
        "gate": task.gate or None,
        "verdicts": list(task.verdicts),
        "retry_at": run.retry_at(task),
    }


def status_text(run: Run, playbook: Playbook, foot: Sequence[str], results: bool | None = None) -> str:
    """The run in a few lines, then `foot`. By default the results show once it no longer runs."""
    goal = one_line(run.goal, 200).rstrip("。.")
    head = "\n".join([f"{goal}: {headline(run)}", *_sections(run, playbook)])
    last = "\n".join([*whereabouts(run), *foot])
    if results is None:
        results = run.state != "running" and not facts.awaits_consent(run)
    room = max(2000, OUTPUT_BYTES - len(head.encode()) - len(last.encode()))
    return "\n".join([head, _results(run, room) if results else _task_lines(run, playbook), last])


def whereabouts(run: Run) -> list[str]:
    return [f"Run: {run.folder}", *([f"Report: {run.report_path}"] if run.report_path.exists() else [])]


def exit_status(run: Run) -> int:
    return GOOD if run.state == "done" else FAILURE if run.state == "failed" else NOT_YET


def _sections(run: Run, playbook: Playbook) -> Iterator[str]:
    questions = [f"{question.key}: {question.text}" for question in run.questions()]
    if questions:
        yield _section(say(run.lang, "questions"), questions, 1800)
    sections = facts.sections(run, playbook)
    notices = set(playbook.notices())
    for title, lines in sections:
        # A notice may hold a command for the user to run, which must not be cut.
        extra = sum(len(line.encode()) + 4 for line in lines if line in notices)
        yield _section(title, lines, 2400 // len(sections) + extra)


def _section(title: str, lines: Sequence[str], limit: int) -> str:
    """Fenced, since a worker may have written any of it."""
    return f"{one_line(title)}:\n{fenced_briefly(_indented(lines, limit))}"


def _indented(lines: Sequence[str], limit: int) -> str:
    return clip("\n".join("  " + printable(line).replace("\n", "\n    ") for line in lines), limit)


def _results(run: Run, room: int) -> str:
    from baton.report.excerpts import excerpts  # check_status.py starts faster without it

    return excerpts(run, room)


def _task_lines(run: Run, playbook: Playbook) -> str:
    consent = facts.awaits_consent(run)
    shown = [task for task, _ in facts.shown_tasks(run)]
    # The items of a batch that simply wait, or are done, are counted and not listed.
    counted: dict[tuple[str, str], list[Task]] = {}
    for task in shown:
        if task.item and task.state in ("waiting", "done"):
            counted.setdefault((task.group, facts.standing(run, task)), []).append(task)
    lines = []
    for task in shown:
        is_new = consent and (task.asks == "consent" or "consent" in run.asked)
        about = facts.proposal(playbook, task) if is_new else facts.standing(run, task)
        alike = counted.get((task.group, about), ()) if task.item else ()
        if len(alike) > 1:
            lines += [f"{task.group} × {len(alike)}: {about}"] if task is alike[0] else []
        else:
            about += f" · {facts.at_work(run, task)}" if task.state == "running" and task.attempt else ""
            lines.append(f"{one_line(run.name_of(task.agent), 60)} · {task.id}{_aside(run, task)}: {about}")
    # Other sections come just above, and the tasks would pass for more of the last one.
    heading = f"{say(run.lang, 'task')}:\n" if lines and (run.playbook_name or run.warnings) else ""
    return "\n".join(filter(None, [heading + _indented(lines, 2500), facts.cost_line(run)]))


def _aside(run: Run, task: Task) -> str:
    """What a task that has not started comes after. A batch is named once, by its id."""
    before = (run.tasks[name] for name in (() if task.attempt or task.item else task.after))
    names = ", ".join(dict.fromkeys(one.group if one.item else one.id for one in before))
    return f" (after {names})" if names else ""
