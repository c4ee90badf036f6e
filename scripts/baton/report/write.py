"""Writing the report, and laying it out as report.md."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from baton.base.files import write_text
from baton.base.text import code, fenced, inline
from baton.base.words import say
from baton.core.playbook import Playbook
from baton.core.store.run import Run
from baton.report import facts, page
from baton.report.content import Content, Entry, gather
from baton.report.progress import headline
from baton.report.status import status_text


def write_report(run: Run, playbook: Playbook) -> None:
    content = gather(run, playbook)
    write_text(run.report_path.with_suffix(".html"), page.render(run, content))
    write_text(run.report_path, "\n\n".join(filter(None, _markdown(run, content))) + "\n")


def summarise(run: Run, playbook: Playbook) -> str:
    """For `notify`."""
    return status_text(run, playbook, foot=(), results=True)


def _markdown(run: Run, content: Content) -> Iterator[str]:
    lang = run.lang
    yield f"# {inline(run.goal)}"
    yield headline(run)
    yield inline(facts.cost_line(run), 600)
    for title, lines in [(say(lang, "questions"), content.needs), *content.sections]:
        yield f"## {inline(title)}\n\n{_bullets(lines)}" if lines else ""
    for word, entries in (("final_results", content.final), ("earlier_results", content.earlier)):
        yield f"## {say(lang, word)}" if entries else ""
        for entry in entries:
            yield from _result(run, entry)
    if content.entries:
        yield f"## {say(lang, 'details')}"
        yield _bullets(" · ".join(row) for row in content.costs)
        yield "\n\n".join(_details(run, entry) for entry in content.entries)


def _bullets(lines: Iterable[str], indent: str = "") -> str:
    return "\n".join(f"{indent}- {inline(line, 2000)}" for line in lines)


def _result(run: Run, entry: Entry) -> Iterator[str]:
    """A result stays in a fence: a Markdown viewer would fetch its images and obey its markup."""
    lang, task, colon = run.lang, entry.task, say(run.lang, "colon")
    yield f"### {inline(task.agent)} · {inline(task.id)}"
    yield f"{say(lang, 'task')}{colon}{inline(entry.about, 2000)}"
    if entry.result:
        yield say(lang, "partial") + colon.strip() if entry.is_partial else ""
        yield fenced(entry.result)
    names = (path.relative_to(run.folder).as_posix() for path in entry.artifacts)
    files = f"- {say(lang, 'artifacts')}{colon}{', '.join(map(code, names))}" if entry.artifacts else ""
    yield "\n".join(filter(None, [_bullets([*entry.notes, *entry.rounds]), files]))


def _details(run: Run, entry: Entry) -> str:
    lang, colon = run.lang, say(run.lang, "colon")
    lines = [f"**{inline(entry.task.agent)} · {inline(entry.task.id)}**\n"]
    for word, value in entry.details.items():
        lines.append(
            f"- {say(lang, word)}{colon}{code(value) if word == 'result_file' else inline(value, 2000)}"
        )
    unshown = [] if entry.result else [entry.about, *entry.notes]  # it has no place among the results
    return "\n".join(filter(None, [*lines, _bullets(entry.history, "  "), _bullets(unshown)]))
