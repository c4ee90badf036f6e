"""What the status, the chat and the documents say alike, as plain lines."""

from __future__ import annotations

import time
from collections.abc import Sequence

from baton.base.stored import record
from baton.base.text import code, duration, one_line
from baton.base.usage import Usage
from baton.base.words import say
from baton.core.playbook import Playbook
from baton.core.store.model import Attempt, Task, Verdict
from baton.core.store.run import Run
from baton.core.work import activity, cost, results
from baton.core.work.files import output_state
from baton.core.work.secrets import hide
from baton.core.work.votes import Tally, tallies

Section = tuple[str, Sequence[str]]


def shown_tasks(run: Run) -> list[tuple[Task, list[Task]]]:
    """Each task with its gates' chores, which a plan shows as part of it. A playbook lists its own."""
    chores: dict[str, list[Task]] = {}
    for task in run.tasks.values():
        if task.owner and not run.playbook_name:
            chores.setdefault(task.serves, []).append(task)
    return [
        (task, chores.get(task.id, []))
        for task in run.tasks.values()
        if not (task.owner and task.serves in chores)
    ]


def awaits_consent(run: Run) -> bool:
    return any(question.kind == "consent" for question in run.questions())


def proposal(playbook: Playbook, task: Task) -> str:
    """A task that the user has yet to agree to, with all that it would run."""
    return " · ".join(one_line(part, 160) for part in (task.title or task.prompt, *playbook.proposal(task)))


def standing(run: Run, task: Task) -> str:
    """A task's state, and what it waits for. No worker's words are in it."""
    number = say(run.lang, "attempt", number=task.attempt) if task.attempt > 1 else ""
    return " · ".join(filter(None, [state_word(run, task), number, waits_for(run, task)]))


def waits_for(run: Run, task: Task) -> str:
    attempt = run.attempt_of(task) if task.state == "running" else None
    if task.state == "running" and task.gate:
        return task.note
    if attempt and (attempt.background or attempt.first_turn or attempt.clarifies):
        return say(run.lang, "in_background" if attempt.background else "being_asked")
    if retry_at := run.retry_at(task):
        return say(run.lang, "limited_until", until=time.strftime("%m-%d %H:%M %Z", time.localtime(retry_at)))
    return ""


def at_work(run: Run, task: Task) -> str:
    """For a task that is out: its time and cost so far, and its agent's latest tool call as a code span."""
    attempts, doing = run.attempts(task.id), activity.current(run, task)
    spent = duration(cost.seconds_of(run, attempts) or 0), usage_text(run.lang, cost.usage_of(attempts))
    return " · ".join(filter(None, [*spent, code(doing) if doing else ""]))


def tools_used(run: Run, task: Task) -> str:
    """So that a result from memory does not look like one that was looked up. Empty if Baton cannot see."""
    count = activity.tool_calls(run, task)
    return "" if count is None else say(run.lang, "tool_calls" if count else "no_tool_calls", count=count)


def state_word(run: Run, task: Task) -> str:
    return say(run.lang, "needs_user" if task.asks in ("approve", "review", "unclear") else task.state)


def sections(run: Run, playbook: Playbook, for_chat: bool = False) -> list[Section]:
    """What stands above the results. A chat is spared the ids of tasks."""
    own = [
        (say(run.lang, "warnings"), warnings(run, for_chat)),
        (say(run.lang, "votes"), votes(run, for_chat)),
    ]
    found = [*(playbook.sections_for_chat() if for_chat else playbook.sections()), *own]
    return [(title, [hide(run, line) for line in lines]) for title, lines in found if lines]


def warnings(run: Run, for_chat: bool = False) -> list[str]:
    lines = list(run.warnings or ())
    for task in run.tasks.values():
        if task.output and task.state == "done" and results.output_exists(run, task) is False:
            who = run.name_of(task.agent) if for_chat else task.id
            lines.append(f"{who}{say(run.lang, 'colon')}{output_line(run, task)}")
    lines += filter(None, (results.artifacts_note(run, task) for task in run.work() if task.state == "done"))
    failed = run.ledger.events("notify_failed") if run.notices_ended else []
    return [*lines, *(say(run.lang, "notify_failed", why=event.data["detail"]) for event in failed[-1:])]


def output_line(run: Run, task: Task) -> str:
    """Where the promised output is. It is called delivered only if it is there."""
    return say(run.lang, f"output_{output_state(run, task)}", path=one_line(task.output, 600))


def votes(run: Run, for_chat: bool = False) -> list[str]:
    """In a chat, one agent's choice is no vote: it stands in that agent's line."""
    counted = tallies(run.tasks).items()
    return [
        _vote_line(run, tally) if for_chat else f"{name}{say(run.lang, 'colon')}{_vote_line(run, tally)}"
        for name, tally in counted
        if (tally.leaders or tally.abstained) and not (for_chat and name in run.tasks)
    ]


def _vote_line(run: Run, tally: Tally) -> str:
    def named(agents: Sequence[str]) -> str:
        return ", ".join(map(run.name_of, agents))

    lang = run.lang
    ranked = sorted(tally.votes.items(), key=lambda vote: -len(vote[1]))
    counts = [f"{choice} {len(agents)} ({named(agents)})" for choice, agents in ranked if agents]
    others = {"abstained": tally.abstained, "not_voted": tally.missing}
    rest = [
        f"{say(lang, key)}{say(lang, 'colon')}{named(agents)}" for key, agents in others.items() if agents
    ]
    return " · ".join([vote_outcome(run, tally), *counts, *rest])


def vote_outcome(run: Run, tally: Tally) -> str:
    leaders = tally.leaders
    key = "no_votes" if not leaders else "tie" if len(leaders) > 1 else "leads" if tally.missing else "wins"
    return say(run.lang, key, choices=", ".join(leaders))


def verdict_lines(run: Run, task: Task, reason_bytes: int = 600) -> list[str]:
    """Each round at a gate, and who overruled what."""
    lines, lang = [], run.lang
    for verdict in (record(Verdict, fields) for fields in task.verdicts):
        if verdict.passed and not verdict.overruled and verdict.gate in ("commit", "merge"):
            continue  # Baton's own steps, whose "passed" would read like a test's
        key = "overruled" if verdict.overruled else "passed" if verdict.passed else "not_passed"
        gate = say(lang, f"gate_{verdict.gate}") if verdict.gate in _GATES else verdict.gate
        by = say(lang, "user") if verdict.by == "user" else run.name_of(verdict.by)
        reason = one_line(verdict.reason, reason_bytes) if reason_bytes and (by or not verdict.passed) else ""
        parts = (say(lang, "attempt", number=verdict.attempt), gate, by, say(lang, key), reason)
        lines.append(" · ".join(filter(None, parts)))
    return lines


_GATES = ("check", "review", "approve", "ending", "tests", "commit", "merge")


def describe(run: Run, attempt: Attempt) -> str:
    """One attempt in one line."""
    took = duration((attempt.ended or run.now()) - attempt.created)
    number = say(run.lang, "attempt", number=attempt.number)
    asked = say(run.lang, "was_asked") if attempt.first_turn or attempt.clarifies else ""
    return " · ".join(
        filter(None, (number, say(run.lang, attempt.outcome or "running"), took, asked, attempt.detail))
    )


def usage_text(lang: str, usage: Usage) -> str:
    """Empty when nothing is known."""
    counts = {"input": usage.input, "output": usage.output, "cached": usage.cached or None}
    tokens = ", ".join(
        say(lang, f"tokens_{key}", count=count) for key, count in counts.items() if count is not None
    )
    return " · ".join(filter(None, (tokens, "" if usage.usd is None else cost.amount("usd", usage.usd))))


def cost_line(run: Run) -> str:
    """The whole run's cost, and who is missing from it. Empty when nothing is known."""
    known = usage_text(run.lang, cost.usage_of(cost.attempts_of(run)))
    unknown = [name for name, attempts in cost.by_agent(run).items() if cost.usage_of(attempts) == Usage()]
    without = say(run.lang, "not_counted", agents=", ".join(unknown[:12])) if unknown else ""
    return f"{say(run.lang, 'cost')}{say(run.lang, 'colon')}{known}{without}" if known else ""
