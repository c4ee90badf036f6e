"""What a run needs from outside its engine: an answer, a lasting driver, or someone to make its sends."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from baton.core.control.questions import Question
from baton.core.step import slow
from baton.core.store.model import OPEN_STATES, Task
from baton.core.store.run import Run
from baton.driver.chat.state import Chat

if TYPE_CHECKING:
    from baton.core.step.engine import Engine

DRIVER_GRACE, DRIVER_TRIES = 30.0, 3  # seconds for a driver to show up, and how often one is asked for


def digest(parts: Iterable[str]) -> str:
    return f"{zlib.crc32(chr(0).join(parts).encode('utf-8', 'replace')):08x}"


def question_mark(run: Run, question: Question) -> str:
    """A short name for a question. The same words about a new attempt are a new question."""
    task = run.tasks.get(question.key)
    return digest([question.key, question.text, str(task.attempt if task else 0)])


def new_questions(run: Run) -> list[Question]:
    shown = Chat(run).shown_questions
    return [question for question in run.questions() if question_mark(run, question) not in shown]


def note_questions(run: Run, shown: bool) -> None:
    """Forget the questions that are settled, so that one that comes back is asked again.

    `shown` says that the user is now getting those that are open.
    """
    chat = Chat(run)
    if shown or chat.shown_questions:
        marks = [question_mark(run, question) for question in run.questions()]
        kept = marks if shown else [mark for mark in marks if mark in chat.shown_questions]
        if kept != chat.shown_questions:
            with run.lock():
                chat.shown_questions = kept
                chat.buttons = {key: mark for key, mark in chat.buttons.items() if mark in kept}


def untold_news(run: Run) -> Sequence[str]:
    """The long waits that the user has yet to hear of. One that is over is no longer worth telling."""
    news = run.news[Chat(run).told_news :]
    return news if news and not run.ended and any(map(run.retry_at, open_tasks(run))) else []


def note_news_told(run: Run) -> None:
    with run.lock():
        Chat(run).told_news = len(run.news)


def is_idle(engine: Engine) -> bool:
    """Whether nothing at all will happen until the user answers."""
    run = engine.run
    return engine.is_stuck() and not run.open_attempts() and not (Chat(run).handed_over and run.has_driver())


def open_tasks(run: Run) -> list[Task]:
    return [task for task in run.tasks.values() if task.state in OPEN_STATES]


def has_spawns(run: Run) -> bool:
    specs = (*run.agents.values(), *(task.options for task in run.tasks.values()))
    return any(spec.get("spawn") for spec in specs)


def awaits_driver(run: Run) -> bool:
    """Whether a driver was asked for so lately that it may still be starting."""
    return run.now() - Chat(run).driver_asked[1] <= DRIVER_GRACE


def lacks_driver(engine: Engine) -> bool:
    """Whether the run needs a driver and has none.

    OpenClaw stops every process that an `exec` call leaves behind, so only a driver may start workers there.
    """
    run = engine.run
    if run.ended or engine.is_held() or awaits_driver(run) or run.has_driver():
        return False
    processes = (
        task.check or engine.transport_of(task).expires for task in (*open_tasks(run), *engine.ready())
    )
    return Chat(run).handed_over or any(processes) or bool(slow.running(run))


def may_ask_for_driver(run: Run) -> bool:
    return Chat(run).driver_asked[0] < DRIVER_TRIES


def note_driver_asked(run: Run) -> None:
    Chat(run).driver_asked = [Chat(run).driver_asked[0] + 1, run.now()]
