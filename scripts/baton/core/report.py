"""The attributed report: whole in report.md, and cut down to a summary for the chat."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from baton.core import markers
from baton.core.model import Attempt, Task
from baton.core.playbook import Playbook
from baton.core.results import read_result, task_result
from baton.core.run import Run
from baton.core.text import clip, code, duration, fenced, inline, one_line, printable
from baton.core.words import say
from baton.files import write_text

REPORT_BYTES = 4_000_000  # shared among the results in report.md
SUMMARY_BYTES = 5_500
SUMMARY_TASKS = 16


def write_report(run: Run, playbook: Playbook) -> None:
    write_text(run.report_path, "\n\n".join(_blocks(run, playbook)) + "\n")


def headline(run: Run) -> str:
    done = sum(task.state == "done" for task in run.tasks.values())
    elapsed = (run.get("ended_at") if run.get("ended") else run.now()) - run.get("created")
    progress = say(run.lang, "progress", done=done, total=len(run.tasks))
    return f"{say(run.lang, run.state)} · {progress} · {duration(elapsed)}"


def result_text(run: Run, task: Task) -> str:
    """The task's result without its marker. Empty for a failure or a question, which the note gives."""
    result = task_result(run, task)
    marker = markers.ending(result.text)
    if marker and marker.kind != markers.DONE and marker.body == task.note:
        return ""
    return result.problem or (marker.body if marker else result.text.strip())


def describe(run: Run, attempt: Attempt) -> str:
    """One attempt in one line."""
    took = duration((attempt.ended or run.now()) - attempt.created)
    number, outcome = (
        say(run.lang, "attempt", number=attempt.number),
        say(run.lang, attempt.outcome or "running"),
    )
    return " · ".join(filter(None, (number, outcome, took, attempt.detail)))


def _blocks(run: Run, playbook: Playbook) -> Iterator[str]:
    yield f"# {inline(run.get('goal'))}"
    yield headline(run)
    questions = [f"{question.key}: {question.text}" for question in run.questions()]
    for title, lines in [(say(run.lang, "questions"), questions), *playbook.sections()]:
        if lines:
            yield f"## {inline(title)}"
            yield "\n".join(f"- {inline(line, 2000)}" for line in lines)
    for task in run.tasks.values():
        yield from _task_blocks(run, task)


def _task_blocks(run: Run, task: Task) -> Iterator[str]:
    lang, attempts = run.lang, run.attempts(task.id)
    path = run.result_path(task.id, task.attempt)
    facts = {
        "task": inline(task.title or task.prompt, 600),
        "status": say(lang, task.state),
        "note": inline(task.note, 1500),
        "output": code(task.output) if task.output else "",
        "result_file": code(str(path)) if path.exists() else "",
        "attempts": str(len(attempts)),
    }
    lines = [f"- {say(lang, key)}{say(lang, 'colon')}{value}" for key, value in facts.items() if value]
    if len(attempts) > 1 or task.state != "done":
        lines += (f"  - {inline(describe(run, attempt), 1600)}" for attempt in attempts)
    yield f"## {inline(task.agent)} · {inline(task.id)}"
    yield "\n".join(lines)
    text = result_text(run, task)
    if text:
        yield say(lang, "result" if task.state == "done" else "partial") + say(lang, "colon").strip()
        yield fenced(clip(text, REPORT_BYTES // len(run.tasks)))


def summary(run: Run, limit: int = SUMMARY_BYTES) -> str:
    """Each agent's result under its name, within `limit` bytes. When tasks must go, trouble stays."""
    tasks = list(run.tasks.values())
    by_concern = sorted(
        reversed(tasks), key=lambda task: (task.state in ("done", "skipped"), not task.attempt)
    )
    shown = {task.id for task in by_concern[:SUMMARY_TASKS]}
    entries = [_entry(run, task, limit) for task in tasks if task.id in shown]
    room = limit - sum(len(heading.encode()) + 20 for heading, _ in entries)
    shares = {}
    for left, (heading, text) in enumerate(sorted(entries, key=lambda entry: len(entry[1].encode()))):
        shares[heading] = clip(
            text, max(0, room) // (len(entries) - left)
        )  # short ones leave more for the rest
        room -= len(shares[heading].encode())
    blocks = [f"{heading}\n{_quoted(shares[heading])}".strip() for heading, _ in entries]
    if len(tasks) > len(shown):
        blocks.append(say(run.lang, "more", count=len(tasks) - len(shown)))
    return "\n".join(blocks)


def _entry(run: Run, task: Task, limit: int) -> tuple[str, str]:
    attempts = run.attempts(task.id)
    count = f"{say(run.lang, 'attempts')} {len(attempts)}" if len(attempts) > 1 else ""
    facts = (one_line(task.agent, 60), one_line(task.id, 70), say(run.lang, task.state), count)
    if task.state == "done":
        where = f"{say(run.lang, 'output')}{say(run.lang, 'colon')}{task.output}" if task.output else ""
        text = f"{result_text(run, task)}\n{where}"
    elif task.state == "failed":
        text = "\n".join(one_line(describe(run, attempt), 600) for attempt in attempts)
    else:
        text = task.note
    # Long runs of backticks would lengthen the fence around the text.
    return "## " + " · ".join(filter(None, facts)), printable(clip(text, limit)).strip().replace("````", "`")


def _quoted(text: str) -> str:
    return fenced(text) if text else ""


def salvage(folder: Path) -> str:
    """A summary from the result files alone, for a run whose ledger is damaged."""
    paths = sorted((folder / "results").glob("*.md"))
    blocks = []
    for path in paths[:SUMMARY_TASKS]:
        result = read_result(path)
        text = clip(
            result.problem or result.text.strip(), SUMMARY_BYTES // 2 // min(len(paths), SUMMARY_TASKS)
        )
        blocks.append(f"## {one_line(path.name)}\n{fenced(text)}")
    return "\n".join([*blocks, f"{len(paths)} result files are in {folder / 'results'}"])
