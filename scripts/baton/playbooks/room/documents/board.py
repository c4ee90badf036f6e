"""The INTERCEPTOR board. Its frame is ASCII, as Chinese terminals draw box characters at either width."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from baton.base.text import duration, fit, one_line, width
from baton.base.words import say
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.driver.advice import goes_on_by_itself
from baton.playbooks.room import choices
from baton.playbooks.room.documents import closing
from baton.playbooks.room.roles import CHAOS, LEAD, PROOF
from baton.playbooks.room.session import Session
from baton.playbooks.room.state import mission
from baton.report.progress import elapsed, tally

EXEC, AWAIT, WATCH = "EXEC", "AWAIT", "WATCH"
COLUMNS, NAME_COLUMNS, BAR = 72, 12, 10  # the widths of the board, a phase's name and its progress bar
SHOWN = 5  # warnings, blockers or messages; the room's files have them all

_MARKS = {"done": "+", "running": ">", "waiting": ".", "blocked": "?", "failed": "x"}


def stance(run: Run) -> str:
    """EXEC while agents work, AWAIT for a decision, WATCH when a wake-up is set or the work is over."""
    if run.state in ("needs_user", "failed"):
        return AWAIT
    has_wake_up = goes_on_by_itself(run) and not run.has_driver()
    return EXEC if run.state == "running" and not has_wake_up else WATCH


def draw(session: Session) -> str:
    run = session.run
    facts = (session.say("session", number=session.number), say(run.lang, run.state), duration(elapsed(run)))
    head = [title(session.room.name, stance(run)), " | ".join(facts)]
    progress = [*_progress(session), session.say("legend")]
    panels = [head, progress, [session.say("tally", **closing.counts(session))], list(notices(session))]
    if session.closed:
        panels.append([*(f"{name}: {line}" for name, line in closing.highlights(session)), session.artifact])
    for choice in choices.open_to_user(session):
        question = f"{session.say('decide')} ({choice.key}): {one_line(choice.question, 1500)}"
        panels.append([question, *choices.describe(session, choice)])
    return box(panels)


def title(name: str, state: str) -> str:
    return f"{fit(f'INTERCEPTOR // {name}', COLUMNS - 10)}{f'[ {state} ]':>10}"


def notices(session: Session) -> Iterator[str]:
    """Warnings, and what roles have said to the user."""
    run = session.run
    to_lead = (message["file"] for message in session.messages if LEAD.upper() in message["to"].split(", "))
    lists = {
        "warning": session.warnings(),
        "blocker": [
            f"{run.tasks[blocker['task']].agent.upper()}: {blocker['text']}" for blocker in session.blockers
        ],
        "to_lead": list(to_lead),
    }
    for key, lines in lists.items():
        yield from (f"! {session.say(key)}: {one_line(line, 400)}" for line in lines[:SHOWN])
        if len(lines) > SHOWN:
            yield f"! {session.say(key)}: +{len(lines) - SHOWN}"


def _progress(session: Session) -> Iterator[str]:
    planned = [[], *session.waves[:-1], [*session.waves[-1], CHAOS], [], []]
    if not session.is_reverse:
        planned = [[PROOF], *([*wave, CHAOS] for wave in session.waves), [LEAD, CHAOS], [LEAD]]
    for phase, roles in enumerate([*planned, []]):
        tasks = [task for task in session.run.tasks.values() if mission(task).phase == phase]
        to_come = [role for role in roles if all(task.agent != role for task in tasks)]
        if tasks or to_come:
            yield from _row(session.phase_name(phase), tasks, to_come)


def _row(label: str, tasks: Sequence[Task], to_come: Sequence[str]) -> Iterator[str]:
    done, total = tally(tasks)
    total += len(to_come)
    states = {task.agent: task.state for task in tasks} | dict.fromkeys(to_come, "waiting")
    lead = f"{fit(label, NAME_COLUMNS)} [{'#' * (BAR * done // total):.<{BAR}}] {f'{done}/{total}':>5}  "
    marks = " ".join(f"{role.upper()}{_MARKS.get(state, '-')}" for role, state in states.items())
    for line in wrap(marks, COLUMNS - width(lead)):
        yield lead + line
        lead = " " * width(lead)


def wrap(text: str, columns: int) -> list[str]:
    """Lines of at most this many columns, broken at spaces or between Chinese characters."""
    lines = [""]
    for piece in re.findall(rf" ?(?:[!-~]{{1,{columns}}}|\S)", one_line(text, 4000)):
        if width(lines[-1] + piece) > columns:
            lines.append(piece.lstrip())
        else:
            lines[-1] += piece
    return lines


def box(panels: Sequence[Sequence[str]]) -> str:
    rule = f"+{'-' * (COLUMNS + 2)}+"
    rows = [rule]
    for panel in filter(None, panels):
        for text in panel:
            fits = width(text) <= COLUMNS and text.isprintable()
            rows += (
                f"| {line}{' ' * (COLUMNS - width(line))} |"
                for line in ([text] if fits else wrap(text, COLUMNS))
            )
        rows.append(rule)
    return "\n".join(rows)
