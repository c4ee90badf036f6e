"""report.html: one file with no script and no outside resource."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape

from baton.base.files import MIB, read_text
from baton.base.templates import TEMPLATES
from baton.base.text import duration, one_line, printable
from baton.base.words import say
from baton.core.store.model import Attempt
from baton.core.store.run import Run
from baton.core.work import answer, votes
from baton.report import facts
from baton.report.documents import html, passages, patch
from baton.report.documents.blocks import Passage, parse
from baton.report.documents.content import Content, Entry
from baton.report.documents.pictures import Pictures
from baton.report.progress import elapsed, headline

PICTURE_BYTES = 12 * MIB
# So that colour is never the only sign of a state.
_SIGNS = {"done": "✓", "failed": "✕", "rejected": "✕", "running": "▶", "limited": "…"}
_SIGNS.update(dict.fromkeys(("blocked", "needs_user", "unclear"), "?"))


def render(run: Run, content: Content) -> str:
    goal = _text(one_line(run.goal))
    return "\n".join(
        [
            f'<!doctype html>\n<html lang="{"zh-CN" if run.lang == "zh" else "en"}">\n<meta charset="utf-8">',
            '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
            "style-src 'unsafe-inline'; img-src data:\">",
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{goal}</title>\n<style>\n{read_text(TEMPLATES / 'report.css', 'template')}</style>",
            f"<h1>{goal}</h1>",
            *filter(None, _body(run, content)),
            "</html>\n",
        ]
    )


def _body(run: Run, content: Content) -> Iterator[str]:
    lang, pictures = run.lang, Pictures(PICTURE_BYTES)
    cost = f'<span class="soft">{_text(facts.cost_line(run))}</span>'
    yield f"<p>{_state(run.state, headline(run))}<br>{cost}</p>"
    if content.answer:
        text = html.render(Passage(parse(content.answer, below=3)), pictures)
        yield f'<section><h3>{say(lang, "answer")}</h3><div class="answer">{text}</div></section>'
    yield from (_section(title, lines, "needs_user") for title, lines in content.needs)
    for title, lines in content.sections:
        yield _votes(run) if title == say(lang, "votes") else _section(title, lines)
    yield f'<h2 class="part">{say(lang, "final_results")}</h2>' if content.final or content.batch else ""
    if content.batch:
        yield f"<section>{html.render(passages.batch(run, content), pictures)}</section>"
    yield from (_result(run, entry, pictures) for entry in content.final)
    yield f'<h2 class="part">{say(lang, content.word_for_earlier)}</h2>' if content.earlier else ""
    yield from (_result(run, entry, pictures) for entry in content.earlier)
    for title, text in content.patches:
        yield f'<h2 class="part">{say(lang, "patch")} · {_text(title)}</h2>'
        yield f"<section>{''.join(patch.render(lang, text))}</section>"
    if content.entries:
        yield f'<h2 class="part">{say(lang, "details")}</h2>'
        yield _timeline(run)
        yield _costs(run, content.costs)
        yield f"<section>{''.join(_details(run, entry) for entry in content.entries)}</section>"


def _section(title: str, lines: Sequence[str], style: str = "") -> str:
    return (
        f'<section class="{style}"><h3>{_text(title)}</h3><ul>{_items(lines)}</ul></section>' if lines else ""
    )


def _text(text: str) -> str:
    return escape(printable(text))


def _items(lines: Sequence[str]) -> str:
    return "".join(f"<li>{_text(line)}</li>" for line in lines)


def _state(state: str, label: str) -> str:
    return f'<span class="state {state}">{_SIGNS.get(state, "–")} {_text(label)}</span>'


def _timeline(run: Run) -> str:
    lanes: dict[str, list[Attempt]] = {}
    for task in run.tasks.values():
        lane = say(run.lang, "gate_check") if task.gate_kind == "check" else ""
        for attempt in run.attempts(task.id):
            lanes.setdefault(lane or run.name_of(attempt.agent), []).append(attempt)
    if not lanes:
        return ""
    span = max(elapsed(run), 0.001)
    rows = [
        f'<div class="lane"><span>{_text(agent)}</span>'
        f'<div class="track">{"".join(_bar(run, attempt, span) for attempt in attempts)}</div></div>'
        for agent, attempts in lanes.items()
    ]
    ticks = "".join(f"<span>{duration(span * step / 4) if step else 0}</span>" for step in range(5))
    outcomes = sorted({attempt.outcome or "running" for attempts in lanes.values() for attempt in attempts})
    legend = "".join(_state(outcome, say(run.lang, outcome)) for outcome in outcomes)
    return (
        f"<section><h3>{say(run.lang, 'timeline')}</h3>{''.join(rows)}"
        f'<div class="lane"><span></span><div class="axis soft">{ticks}</div></div>'
        f'<div class="legend">{legend}</div></section>'
    )


def _bar(run: Run, attempt: Attempt, span: float) -> str:
    state = attempt.outcome or "running"
    start = min(max((attempt.created - run.created) / span, 0), 0.99)
    length = min(((attempt.ended or run.now()) - attempt.created) / span, 1 - start)
    name, about = _text(attempt.task), _text(one_line(facts.describe(run, attempt)))
    owner = _text(run.tasks[attempt.task].gate_of or attempt.task)
    return (
        f'<a class="{state}" href="#task-{owner}" title="{name} · {about}" '
        f'style="left:{start:.2%};width:{length:.2%}">{_SIGNS.get(state, "–")} {name}</a>'
    )


def _votes(run: Run) -> str:
    rows, lang = [], run.lang
    for name, tally in votes.tallies(run.tasks).items():
        others = {say(lang, "abstained"): tally.abstained, say(lang, "not_voted"): tally.missing}
        counts = [*tally.votes.items(), *(pair for pair in others.items() if pair[1])]
        voters = sum(len(agents) for _, agents in counts)
        rows.append(f"<p><b>{_text(name)}{say(lang, 'colon')}{_text(facts.vote_outcome(run, tally))}</b></p>")
        rows += (
            f'<div class="vote"><span>{_text(choice)}</span><div class="track">'
            f'<i class="{"done" if choice in tally.leaders else "waiting"}" '
            f'style="width:{len(agents) / voters:.0%}"></i></div>'
            f'<span>{len(agents)} <span class="soft">{_text(answer.names(run, agents))}</span></span></div>'
            for choice, agents in counts
        )
    return f"<section><h3>{say(lang, 'votes')}</h3>{''.join(rows)}</section>"


def _result(run: Run, entry: Entry, pictures: Pictures) -> str:
    lang, task = run.lang, entry.task
    text = html.render(Passage(parse(entry.result, below=3), entry.artifacts), pictures)
    notes = passages.notes(run, entry)
    parts = [
        f"<h3><span>{_text(entry.heading)}</span>{_state(task.state, facts.state_word(run, task))}</h3>",
        "" if entry.heading.endswith(entry.about) else f'<p class="soft">{_text(entry.about)}</p>',
        f'<p class="soft">{say(lang, "partial")}</p>' if entry.is_partial and entry.result else "",
        f'<div class="result">{text}</div>',
        f'<ul class="notes">{_items(notes)}</ul>' if notes else "",
    ]
    return f'<section class="task">{"".join(parts)}</section>'


def _costs(run: Run, costs: Sequence[Sequence[str]]) -> str:
    head = "".join(f"<th>{say(run.lang, word)}</th>" for word in ("agent", "time", "cost"))
    rows = "".join(f"<tr>{''.join(f'<td>{_text(cell)}</td>' for cell in row)}</tr>" for row in costs)
    return f'<section class="scroll"><table><tr>{head}</tr>{rows}</table></section>' if costs else ""


def _details(run: Run, entry: Entry) -> str:
    lang, task = run.lang, entry.task
    values = {word: _text(value) for word, value in {"task": entry.about, **entry.details}.items()}
    if entry.history:
        values["attempts"] = f"<ol>{_items(entry.history)}</ol>"
    rows = "".join(f"<dt>{say(lang, word)}</dt><dd>{value}</dd>" for word, value in values.items())
    heading = _text(f"{run.name_of(task.agent)} · {task.id}")
    return f'<h3 id="task-{_text(task.id)}">{heading}</h3><dl>{rows}</dl>'
