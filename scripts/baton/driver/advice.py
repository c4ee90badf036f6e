"""Showing a run together with its next step, in commands that work from any folder."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

from baton.base import locks
from baton.base.console import Output, json_output
from baton.base.shell import command, in_exec
from baton.core.control.questions import Option, Question
from baton.core.playbook import Playbook
from baton.core.store.run import Run
from baton.core.transport import Job
from baton.driver.chat.state import WAITER_LOCK, Chat
from baton.report.status import Attached, attachment, exit_status, run_object, status_text

MAX_QUESTIONS = 3  # that get their commands spelt out


def from_chat(*flags: str) -> list[str]:
    """What a printed command that starts a run needs when an agent, not a person, will run it."""
    return [*flags, "--from", "YOUR_SESSION_KEY"] if in_exec() else []


def goes_on_by_itself(run: Run) -> bool:
    """Whether a driver has the run, or a scheduled job has been asked for."""
    return bool(run.has_driver() or Chat(run).wake_offers or is_carried(run))


def is_carried(run: Run) -> bool:
    """Whether a script job or a background `wait` is at work on the run just now."""
    return any(locks.is_held(run.folder / name) for name in (Chat(run).job_lock, WAITER_LOCK))


def own_task(job: Job) -> str:
    return (
        f"{job.task.id} is your own task, so it is not sent. Do it before you wait: read "
        f"{job.folder / 'brief.md'} and write the result to {job.result_path}"
    )


def _is_person() -> bool:
    return sys.stdout.isatty() and not in_exec()


def next_step(run: Run, asked: bool = False) -> str:
    """`asked` says that the open questions have reached the user already."""
    if _is_person():
        from baton.driver.person import words

        return words.next_step(run)
    questions = run.questions()
    kinds = {question.kind for question in questions}
    if "consent" in kinds:
        return f"Next: show the user this split and ask. If they agree: {_on(run, 'start', '--confirmed')}"
    if kinds == {"paused"}:
        return f"Next: to go on, {_on(run, 'retry', '--task', questions[0].key)}"
    if questions:
        return _asking(run, [question for question in questions if question.kind != "paused"], asked)
    if run.state == "running":
        return f"Next: {_on(run, 'wait')}"
    if run.state == "done" and Attached(run).name:
        return f"Next: give the user the summary and options, with {attachment(run)}.{after_the_end(run)}"
    return f"Next: give the user the summary above, and attach the report.{after_the_end(run)}"


def after_the_end(run: Run) -> str:
    """A sentence on how the user can still go on, after a space. Empty if there is no way."""
    if run.state == "done" and Attached(run).name:
        return f" If they pick: {command('orchestrate', *Attached(run).offer_with, 'CHOICE')}"
    if run.state != "failed":
        return ""
    others = " or ".join(others_for_failed(run))
    by_another = f" (with --agent {others} for another agent)" if others else ""
    return f" If they want another try{by_another}: {_on(run, 'retry')}"


def others_for_failed(run: Run) -> list[str]:
    """The agents that could take over every task that has failed or was refused."""
    failed = [task for task in run.work() if task.state == "failed" or task.asks == "refused"]
    offered = [[option.key for option in run.takeovers(task)] for task in failed if not task.set_aside]
    return [name for name in offered[0] if all(name in names for names in offered)] if offered else []


def _asking(run: Run, questions: Sequence[Question], asked: bool) -> str:
    ask = "the user has been shown this; ask again if they have not answered yet" if asked else "ask the user"
    if len(questions) == 1:
        first = "tell the user" if questions[0].kind == "terminal" else ask
        return f"Next: {first}. {_answering(run, questions[0])}"
    lines = [f"{question.key}: {_answering(run, question)}" for question in questions[:MAX_QUESTIONS]]
    rest = ["The others are answered alike, each with its own --task."] if questions[MAX_QUESTIONS:] else []
    return "\n".join([f"Next: {ask}. Each question is answered by itself.", *lines, *rest])


def _answering(run: Run, question: Question) -> str:
    kind, which, own = question.kind, ("--task", question.key), Attached(run).answer_with
    if kind == "terminal":
        return f"The user settles this in the agent's own terminal. Then: {_on(run, 'wait')}"
    lines = [f"  {_option(run, option)}" for option in (*question.options, *question.takeovers)]
    if kind == "permission":
        return "\n".join(["Show exactly what is asked. Only they may decide. Then run one of:", *lines])
    if own and kind in ("playbook", "blocked", "refused", "held", "overdue"):
        return f"Then: {command('orchestrate', *own, 'THEIR ANSWER', *which)}"
    if question.in_words and kind in ("playbook", "blocked"):
        return f"Then `cancel`, or go on with: {_on(run, *question.in_words.argv, 'THEIR ANSWER')}"
    change = [f"  {_option(run, question.in_words, 'WHAT MUST CHANGE')}"] if question.in_words else []
    return "\n".join(["Then run one of:", *lines, *change])


def _option(run: Run, option: Option, *words: str) -> str:
    return f"{'to ' if run.lang == 'en' else ''}{option.label}: {_on(run, *option.argv, *words)}"


def _on(run: Run, verb: str, *more: str) -> str:
    return command("orchestrate", verb, run.folder, *more)


def run_fields(run: Run, playbook: Playbook, lines: Sequence[str] = ()) -> dict[str, Any]:
    """The run object. `lines` take the place of the usual next step."""
    return {**run_object(run, playbook), "calls": [], "next": "\n".join(lines) or next_step(run)}


def show(
    run: Run, playbook: Playbook, as_json: bool, lines: Sequence[str] = (), results: bool | None = None
) -> Output:
    if as_json:
        return json_output(run_fields(run, playbook, lines), exit_status(run))
    if _is_person() and run.ended and not run.playbook_name and results is not False:
        from baton.driver.person import ending

        return Output(ending.text(run, playbook, lines or [next_step(run)]), exit_status(run))
    return Output(status_text(run, playbook, lines or [next_step(run)], results), exit_status(run))
