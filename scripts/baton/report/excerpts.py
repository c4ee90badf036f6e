"""The answer and an excerpt of each result, for a terminal or for a model that was asked about the run."""

from __future__ import annotations

from pathlib import Path

from baton.base.results import read_result
from baton.base.text import clip, fenced, fenced_briefly, one_line, printable
from baton.base.words import say
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.work import answer, results
from baton.core.work.results import result_text
from baton.core.work.secrets import hide_inherited
from baton.report import facts
from baton.report.facts import describe

SALVAGE_BYTES, MAX_TASKS = 2_750, 16


def excerpts(run: Run, limit: int) -> str:
    """Each agent's result under its name, within `limit` bytes. Of too many, those in trouble are shown."""
    # A gate's verdict is already under the task that it judged.
    tasks = [task for task, _ in facts.shown_tasks(run) if not (task.owner and task.state == "done")]
    flagged = {flag.task for flag in answer.flags(run)}
    by_concern = sorted(
        reversed(tasks),
        key=lambda task: (task.state in ("done", "skipped") and task.id not in flagged, not task.attempt),
    )
    shown = {task.id for task in by_concern[:MAX_TASKS]}
    entries = [_entry(run, task, limit) for task in tasks if task.id in shown]
    cost, given = facts.cost_line(run), answer.of_run(run)
    # One final result is its own answer, and stands among the others.
    first = (
        f"## {say(run.lang, 'answer')}\n{fenced(answer.text(run) or '')}" if given and not given.task else ""
    )
    room = (
        max(limit - len(first.encode()), limit // 3)
        - len(cost.encode())
        - sum(len(heading.encode()) + 20 for heading, _ in entries)
    )
    shares = {}  # the shortest take theirs first, which leaves more for the long ones
    for left, (heading, text) in enumerate(sorted(entries, key=lambda entry: len(entry[1].encode()))):
        shares[heading] = clip(text, max(0, room) // (len(entries) - left))
        room -= len(shares[heading].encode())
    blocks = [f"{heading}\n{_quoted(shares[heading])}".strip() for heading, _ in entries]
    if len(tasks) > len(shown):
        blocks.append(say(run.lang, "more", count=len(tasks) - len(shown)))
    return "\n".join(filter(None, [first, *blocks, cost]))


def _entry(run: Run, task: Task, limit: int) -> tuple[str, str]:
    attempts = run.attempts(task.id)
    count = f"{say(run.lang, 'attempts')} {len(attempts)}" if len(attempts) > 1 else ""
    heading = (
        one_line(run.name_of(task.agent), 60),
        one_line(task.id, 70),
        facts.state_word(run, task),
        count,
    )
    if task.state == "done":
        text = "\n".join(filter(None, [result_text(run, task), task.note, *_deliveries(run, task)]))
    elif task.asks in ("approve", "review", "gate", "unclear"):  # the user must see what they are to judge
        text = "\n".join(filter(None, [result_text(run, task), *_deliveries(run, task)]))
    elif task.state == "failed":
        text = "\n".join(one_line(describe(run, attempt), 600) for attempt in attempts)
    else:
        text = task.note
    return "## " + " · ".join(filter(None, heading)), printable(clip(text, limit)).strip()


def _deliveries(run: Run, task: Task) -> list[str]:
    names = ", ".join(path.name for path in results.artifacts(run, task)[:12])
    files = f"{say(run.lang, 'artifacts')}{say(run.lang, 'colon')}{names}" if names else ""
    return [
        facts.output_line(run, task) if task.output else "",
        files,
        *facts.verdict_lines(run, task, 0)[-6:],
    ]


def _quoted(text: str) -> str:
    return fenced_briefly(text) if text else ""


def salvage(folder: Path) -> str:
    """Excerpts from the result files alone, for a run whose ledger is damaged."""
    paths = sorted((folder / "results").glob("*.md"))
    blocks = []
    for path in paths[:MAX_TASKS]:
        result = read_result(path)
        text = clip(
            result.problem or hide_inherited(result.text.strip()),
            SALVAGE_BYTES // min(len(paths), MAX_TASKS),
        )
        blocks.append(f"## {one_line(path.name)}\n{fenced(text)}")
    return "\n".join([*blocks, f"{len(paths)} result files are in {folder / 'results'}"])
