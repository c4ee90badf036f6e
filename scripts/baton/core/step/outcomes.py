"""What the end of an attempt makes of its task: done, a gate, a retry, a free retry or a question."""

from __future__ import annotations

import time
from typing import Literal

from baton.base.results import read_result
from baton.base.text import one_line
from baton.base.words import say
from baton.core.hooks import Hooks
from baton.core.playbook import Outcome
from baton.core.step import gates, scheduler, staffing
from baton.core.store.model import Ending, QuestionKind, Task
from baton.core.store.run import Run
from baton.core.work.secrets import hide
from baton.replies import limits, verdicts

FIRST_WAIT = 60.0  # seconds, when a limit does not say when it ends
FREE_RETRIES = 30  # in a row. After them an outage costs attempts, so that a run does end.
_OBSTACLES = {"account": "no_account", "balance": "no_balance", "key": "bad_key", "model": "no_such_model"}

FollowUp = Literal["same_conversation", "new_attempt", "user", "nobody"]


def with_providers_cause(run: Run, task: Task, outcome: Outcome, is_model: bool) -> Outcome:
    """A provider's failure costs no attempt: a limit is waited out, and an obstacle is put to the user."""
    if outcome.kind != "failed" or outcome.marker or outcome.asked or task.is_check:
        return outcome
    if outcome.stopped:  # it may be prose about such errors, so the whole reply must be the notice
        error = outcome.text.strip() if limits.is_notice(outcome.text) else ""
    else:
        error = "" if outcome.unclear else outcome.detail
    if obstacle := limits.obstacle(error, is_model):
        # A chat shows only the first line, so the provider's own words go on the second.
        detail = f"{say(run.lang, _OBSTACLES[obstacle.cause])}\n{obstacle.text}"
        return Outcome("failed", outcome.text, detail, costs_attempt=False, refused=True)
    now = run.now()
    limit = limits.find(error, now)
    if not (limit or outcome.retry_after):
        return outcome
    backoff = min(FIRST_WAIT * 2**task.free_retries, staffing.LONGEST_BACKOFF)
    pause = max(outcome.retry_after, backoff) if task.free_retries else outcome.retry_after or backoff
    return outcome._replace(
        detail=outcome.text.strip() if outcome.stopped else outcome.detail,
        retry_after=limit.until - now if limit and limit.until > now else pause,
        costs_attempt=task.free_retries >= FREE_RETRIES,
        unclear=False,
        stopped=False,
    )


def weighed(hooks: Hooks, task: Task, outcome: Outcome) -> Outcome | None:
    """The outcome once a gate, a vote and the hooks have had their say. None means not yet."""
    run = hooks.run
    if task.is_gate:
        return gates.read_verdict(run, task, outcome)
    if task.owner:
        return hooks.owner_of(task).chore_outcome(task, outcome)
    lacks_choice = task.choices and (outcome.kind == "done" or outcome.unclear) and not _choice(task, outcome)
    if lacks_choice and not outcome.asked:  # after the question, it is an abstention
        outcome = outcome._replace(question=say(run.lang, "ask_choice", choices=" | ".join(task.choices)))
    return hooks.review(task, outcome)


def _choice(task: Task, outcome: Outcome) -> str:
    return verdicts.choice(outcome.text, task.choices, outcome.answer)


def how_to_ask(outcome: Outcome, converses: bool, has_attempts: bool, was_asked: bool) -> FollowUp:
    """Who gets the short question about this ending, if it turns out to need one.

    | The agent                                              | The question goes to              |
    |--------------------------------------------------------|-----------------------------------|
    | has had it already                                     | the user                          |
    | holds a conversation                                   | that conversation                 |
    | is a program that was killed with its ending unclear   | the user: a new one knows nothing |
    | is a program, and the task has an attempt left         | a new attempt                     |
    | is a program with an unclear ending, and it has none   | nobody: the task fails            |
    | is a program with a clear ending, and it has none      | the user                          |
    """
    if was_asked or outcome.asked:
        return "user"
    if converses:
        return "same_conversation"
    if outcome.unclear and not outcome.stopped:
        return "user"
    if has_attempts:
        return "new_attempt"
    return "nobody" if outcome.unclear else "user"


def needs_question(outcome: Outcome) -> bool:
    return bool(outcome.question) or (outcome.kind == "failed" and outcome.unclear)


def ending_of(outcome: Outcome) -> Ending:
    if needs_question(outcome):
        return "unclear"
    return "limited" if outcome.kind == "failed" and outcome.retry_after else outcome.kind


def apply(hooks: Hooks, task: Task, outcome: Outcome) -> None:
    """Store what follows for the task. Call it in the transaction that records the attempt."""
    run = hooks.run
    if ending_of(outcome) == "limited" and not task.is_check:
        staffing.meet_limit(run, task.agent, run.now() + outcome.retry_after)
    elif task.agent in run.limits and run.limits[task.agent].until <= run.now():
        staffing.lift_limit(run, task.agent)
    task = _next_state(hooks, task, outcome)
    if not task.is_gate:
        save(hooks, task, outcome.text)
        return
    hooks.run.save(task)
    judged = gates.after_verdict(hooks, task, outcome) if task.state in ("done", "failed") else None
    if judged:
        save(hooks, judged)


def _next_state(hooks: Hooks, task: Task, outcome: Outcome) -> Task:
    run, later = hooks.run, hooks.run.now() + outcome.retry_after
    waited, task = task.free_retries, task._replace(free_retries=0, note=outcome.detail)
    if needs_question(outcome):
        return _unclear(run, task._replace(note=outcome.detail or outcome.question), outcome)
    if outcome.kind == "blocked":
        return blocked(task, "blocked")
    if outcome.refused:
        return blocked(task, "refused")
    if outcome.kind == "done" and task.owner:
        return task._replace(state="done")
    if outcome.kind == "done":
        return gates.at_gate(hooks, task._replace(choice=_choice(task, outcome) if task.choices else ""))
    if outcome.costs_attempt:
        task = task._replace(free_retries=waited if outcome.retry_after else 0)
        return scheduler.after_failure(task, outcome.detail, run.retry_max, later)
    if outcome.retry_after:
        until = time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(later))
        note = say(run.lang, "limit_wait", until=until, why=one_line(outcome.detail, 400))
        task = task._replace(note=note, free_retries=waited + 1)
    return task._replace(state="waiting", not_before=later)


def blocked(task: Task, asks: QuestionKind) -> Task:
    """A plan key's chore fails instead, since the user does not know of it."""
    if task.owner and not task.is_gate:
        return task._replace(state="failed")
    return task._replace(state="blocked", asks=asks)


def _unclear(run: Run, task: Task, outcome: Outcome) -> Task:
    if not outcome.asked:  # it has no conversation, so the question is an attempt of its own
        task = scheduler.after_failure(task, task.note, run.retry_max)
        return task._replace(to_clarify=task.state == "waiting")
    # A gate that gives no verdict is a question about the task that it judges.
    return task._replace(state="failed") if task.owner else task._replace(state="blocked", asks="unclear")


def save(hooks: Hooks, task: Task, text: str | None = None) -> None:
    """Store the task, and tell the hooks if that is its end."""
    run = hooks.run
    task = run.save(staffing.with_successor(hooks, task))
    if task.state in ("done", "failed"):
        hooks.finished(task, hide(run, read_result(run.result_of(task)).text if text is None else text))
