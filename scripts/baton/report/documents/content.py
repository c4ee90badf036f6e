"""What a report says, in the order that its reader needs it. The three layouts share it."""

from __future__ import annotations

import math
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Callable, NamedTuple

from baton.base.text import clip, duration, one_line
from baton.base.words import say
from baton.core.playbook import Playbook
from baton.core.store.model import Attempt, Task
from baton.core.store.run import Run
from baton.core.work import answer, cost, results
from baton.core.work.secrets import hide
from baton.replies import conclusion
from baton.report import facts
from baton.report.facts import Section
from baton.report.sharing import title_of

REPORT_BYTES = 4_000_000  # shared among the results; each is whole in its own file
BATCH = 7  # so many final results are read as a table

Cleaner = Callable[[str], str]


class Entry(NamedTuple):
    """What a report says of one task."""

    task: Task
    heading: str  # who did it, and what it was where that is needed to tell it from another
    about: str
    result: str
    is_partial: bool
    notes: Sequence[str]
    tools: str  # how many the agent called
    rounds: Sequence[str]  # at its gates
    artifacts: Sequence[Path]
    details: Mapping[str, str]  # by word
    history: Sequence[str]


class Content(NamedTuple):
    answer: str  # Markdown. Empty when there is none, and when it is the one final result.
    needs: Sequence[Section]  # what waits for the reader, what is missing, and flags that the answer lacks
    sections: Sequence[Section]
    batch: Sequence[Sequence[str]]  # for items, or many final results: rows of what, who, and the conclusion
    final: Sequence[Entry]  # without those that their row in `batch` gives whole
    earlier: Sequence[Entry]
    entries: Sequence[Entry]  # all, in plan order
    costs: Sequence[Sequence[str]]  # rows of agent, time and usage
    patches: Sequence[tuple[str, str]]  # a branch and its unified diff

    @property
    def word_for_earlier(self) -> str:
        """Nothing was built on a try that was not picked."""
        return "other_results" if any(entry.task.set_aside for entry in self.earlier) else "earlier_results"


def gather(run: Run, playbook: Playbook) -> Content:
    clean, tasks = without_paths(run), facts.shown_tasks(run)
    counts = Counter(task.agent for task, _ in tasks)
    entries = [_entry(run, task, chores, counts[task.agent] > 1, clean) for task, chores in tasks]
    shown = [entry for entry in entries if entry.result or entry.artifacts or entry.rounds]
    shown = [entry for entry in shown if not entry.task.owner]
    final_ids = _final(run)
    final = sorted((one for one in shown if one.task.id in final_ids), key=lambda one: not one.task.chore)
    batch = [entry for entry in entries if entry.task.item and not entry.task.dropped]
    if not batch and len(final) >= BATCH and not run.playbook_name:
        batch = final
    in_table = {entry.task.id for entry in batch if _is_one_line(entry)}
    not_earlier = final_ids | in_table
    given = answer.of_run(run)
    flags = given.flags if given else answer.flags(run)
    return Content(
        answer=clean(given.body) if given and not given.task else "",
        needs=[(title, list(map(clean, lines))) for title, lines in _needs(run, flags) if lines],
        sections=facts.sections(run, playbook),
        batch=[_row(run, entry) for entry in batch],
        final=[entry for entry in final if entry.task.id not in in_table],
        earlier=[entry for entry in shown if entry.task.id not in not_earlier],
        entries=entries,
        costs=_costs(run),
        patches=[(title, hide(run, patch)) for title, patch in playbook.patches()],
    )


def without_paths(run: Run) -> Cleaner:
    """Makes the paths of this machine relative, since they mean nothing to whoever is sent the report."""
    worked_in = {attempt.folder for attempt in cost.attempts_of(run)}
    folders = {str(run.folder), run.cwd, os.path.expanduser("~"), *worked_in}
    longest_first = sorted((name for name in folders if os.path.basename(name)), key=len, reverse=True)
    known = "|".join(re.escape(name).replace(r"\\", r"[\\/]") for name in longest_first)
    inside = r"[\\/](?:artifacts[\\/][^\\/\s]+[\\/](?=\S))?"
    start = re.compile(rf"(?:file://|(?<![A-Za-z0-9_./-]))({known})(?:({inside})|(?![A-Za-z0-9_-]|\.\w))")
    # A folder by itself keeps its last name. The path of a file in it loses the folder.
    return lambda text: start.sub(lambda path: "" if path[2] else os.path.basename(path[1]), text)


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
    return {task.id for task in work if task.id not in built_on and not (task.dropped or task.set_aside)} | {
        *closing.values()
    }


def _needs(run: Run, flags: Sequence[answer.Flag]) -> list[Section]:
    lang, colon = run.lang, say(run.lang, "colon")

    def who(task: Task | None) -> str:
        return f"{_heading(run, task, len(run.tasks) >= BATCH)}{colon}" if task else ""

    questions = run.questions()
    asked = {question.task for question in questions}
    missing = [one for one in answer.missing(run) if one.task.id not in asked]
    return [
        (say(lang, "questions"), [who(run.tasks.get(one.task)) + hide(run, one.text) for one in questions]),
        (say(lang, "flags"), [f"{who(run.tasks[flag.task])}{flag.text}" for flag in flags]),
        (say(lang, "missing"), [f"{who(task)}{_cause(run, task, why)}" for task, why in missing]),
    ]


def _cause(run: Run, task: Task, why: str) -> str:
    """One line of it, where the agent's own words stand whole among the results."""
    return (conclusion.of(why) if results.result_text(run, task) else "") or one_line(why, 1500)


def _result(run: Run, task: Task) -> str:
    """A vote's label is there for code, so a reader gets it in the run's language."""
    text = answer.readable(clip(results.result_text(run, task), REPORT_BYTES // len(run.tasks)))
    return re.sub(r"(?m)^CHOICE[:：] *", say(run.lang, "voted"), text) if task.choice else text


def _subject(run: Run, task: Task) -> str:
    words = task.title or answer.subject(run, task) or task.prompt
    return title_of(hide(run, words))


def _heading(run: Run, task: Task, has_others: bool) -> str:
    name = run.name_of(task.agent)
    return f"{name} · {_subject(run, task)}" if task.title or has_others else name


def _row(run: Run, entry: Entry) -> list[str]:
    warnings = [line for line in entry.result.split("\n") if line.startswith(answer.FLAG_MARK)]
    state = [facts.state_word(run, entry.task)] if entry.task.state != "done" else []
    lines = dict.fromkeys([*state, entry.task.choice, conclusion.of(entry.result), *warnings])
    return [_subject(run, entry.task), run.name_of(entry.task.agent), "\n".join(filter(None, lines))]


def _is_one_line(entry: Entry) -> bool:
    lines = [line for line in entry.result.split("\n") if line.strip() and line[0] != answer.FLAG_MARK]
    is_in_row = len(lines) < 2 and bool(conclusion.of(entry.result))
    return is_in_row and not (entry.artifacts or entry.notes or entry.rounds)


def _entry(run: Run, task: Task, chores: Sequence[Task], has_others: bool, clean: Cleaner) -> Entry:
    lang, attempts, path = run.lang, run.attempts(task.id), run.result_of(task)
    is_done, with_gates = task.state == "done", cost.attempts_of(run, [task, *chores])
    seconds = cost.seconds_of(run, with_gates)
    has_file = results.has_result(run, task) and path.exists()
    details = {
        "status": facts.state_word(run, task),
        "note": "" if is_done else one_line(task.note, 1500),
        "time": "" if seconds is None else duration(seconds),
        "cost": facts.usage_text(lang, cost.usage_of(with_gates)),
        "result_file": path.relative_to(run.folder).as_posix() if has_file else "",
        "attempts": str(len(attempts)),
    }
    is_plain = len(attempts) == 1 and is_done and not attempts[0].first_turn
    notes = [one_line(task.note, 1500), facts.output_line(run, task) if task.output else ""]
    return Entry(
        task,
        heading=clean(_heading(run, task, has_others)),
        about=clean(hide(run, one_line(task.title or task.prompt, 600))),
        result=clean(_result(run, task)),
        is_partial=not (is_done or task.gate),
        notes=[clean(note) for note in notes if note and is_done],
        tools=facts.tools_used(run, task),
        rounds=list(map(clean, facts.verdict_lines(run, task, 1500))),
        artifacts=results.artifacts(run, task),
        details={word: clean(value) for word, value in details.items() if value},
        history=[clean(one_line(facts.describe(run, one), 1600)) for one in ([] if is_plain else attempts)],
    )


def _costs(run: Run) -> list[list[str]]:
    def row(name: str, attempts: Sequence[Attempt]) -> list[str]:
        usage = facts.usage_text(run.lang, cost.usage_of(attempts)) or say(run.lang, "unknown")
        return [run.name_of(name), duration(cost.seconds_of(run, attempts) or 0), usage]

    return [row(name, attempts) for name, attempts in cost.by_agent(run).items()]
