"""A report from top to bottom, for the layouts that are read that way: report.docx and report.md."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator

from baton.base.text import one_line
from baton.base.words import say
from baton.core.store.run import Run
from baton.report import facts
from baton.report.documents.blocks import (
    Block,
    Heading,
    Item,
    Items,
    Paragraph,
    Passage,
    Style,
    Table,
    inline,
    parse,
    plain,
)
from baton.report.documents.content import Content, Entry, without_paths
from baton.report.progress import headline
from baton.report.sharing import title_of


def report(run: Run, content: Content) -> Iterator[Passage]:
    yield Passage(list(_opening(run, content)))
    if content.final or content.batch:
        yield Passage([_part(run, "final_results")])
    if content.batch:
        yield batch(run, content)
    yield from (passage for entry in content.final for passage in _result(run, entry))
    if content.earlier:
        yield Passage([_part(run, content.word_for_earlier)])
    yield from (passage for entry in content.earlier for passage in _result(run, entry))


def _opening(run: Run, content: Content) -> Iterator[Block]:
    goal = without_paths(run)(one_line(run.goal, 2000))
    yield Heading(1, plain(title_of(goal)))
    if title_of(goal) != goal.rstrip("。."):
        yield Paragraph(plain(goal, "soft"))
    day = time.strftime("%Y-%m-%d", time.localtime(run.ended_at if run.ended else run.now()))
    yield Paragraph(plain(f"{day} · {headline(run)}", "soft"))
    if content.answer:
        yield _part(run, "answer")
        yield from parse(content.answer, below=2)
    for title, lines in (*content.needs, *content.sections):
        yield Heading(2, plain(one_line(title)))
        yield _bullets(lines)


def batch(run: Run, content: Content) -> Passage:
    head = [plain(say(run.lang, word)) for word in ("task", "agent", "answer")]
    return Passage(
        [Table([head, *([plain(what), plain(who), inline(said)] for what, who, said in content.batch)])]
    )


def _result(run: Run, entry: Entry) -> Iterator[Passage]:
    partial = (
        [Paragraph(plain(say(run.lang, "partial"), "soft"))] if entry.is_partial and entry.result else []
    )
    text = parse(entry.result, below=3)
    yield Passage([Heading(3, plain(entry.heading)), *partial, *text], entry.artifacts)
    if lines := notes(run, entry):
        yield Passage([_bullets(lines, "soft")])


def notes(run: Run, entry: Entry) -> list[str]:
    """What Baton adds under a result: its files, and its rounds at the gates."""
    folder, label = run.artifacts_folder(entry.task), say(run.lang, "artifacts") + say(run.lang, "colon")
    files = ", ".join(path.relative_to(folder).as_posix() for path in entry.artifacts)
    return list(filter(None, [*entry.notes, files and label + files, entry.tools, *entry.rounds]))


def record(run: Run, content: Content) -> Passage:
    """The attempts, times and costs, which the document to forward leaves out."""
    if not content.entries:
        return Passage([])
    lang, colon = run.lang, say(run.lang, "colon")
    rows = [[say(lang, word) for word in ("agent", "time", "cost")], *content.costs]
    blocks: list[Block] = [_part(run, "details"), Paragraph(plain(facts.cost_line(run)))]
    blocks += [Table([list(map(plain, row)) for row in rows])] if content.costs else []
    for entry in content.entries:
        details = {"task": entry.about, **entry.details}
        items = [Item(0, None, plain(f"{say(lang, word)}{colon}{value}")) for word, value in details.items()]
        items += (Item(1, None, plain(line)) for line in entry.history)
        unshown = [] if entry.result else entry.notes  # the task has no place among the results
        items += (Item(0, None, plain(line)) for line in unshown)
        blocks += [
            Paragraph(plain(f"{run.name_of(entry.task.agent)} · {entry.task.id}", "strong")),
            Items(items),
        ]
    return Passage(blocks)


def _part(run: Run, word: str) -> Heading:
    return Heading(2, plain(say(run.lang, word)))


def _bullets(lines: Iterable[str], *styles: Style) -> Items:
    return Items([Item(0, None, plain(line.strip(), *styles)) for line in lines])
