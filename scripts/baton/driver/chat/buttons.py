"""Buttons for a question's options, on the channels that have them.

A press reaches the main agent as a message, `baton press RUN KEY N`, which SKILL.md has it run as a command.
KEY stands for one asking of one question and serves once, so an old or a second press changes nothing.
"""

from __future__ import annotations

import os

from baton.core.control.questions import Option, Question
from baton.core.store.folders import outputs
from baton.core.store.run import Run
from baton.core.work import answer
from baton.driver.chat import channels, needs, quoting
from baton.driver.chat.state import Chat
from baton.driver.chat.words import say
from baton.openclaw.host import Call

MAX_QUESTIONS, MAX_OPTIONS = 3, 8


def calls(run: Run) -> list[Call]:
    """The messages with buttons for the questions that the user has been shown and that have none yet."""
    chat = Chat(run)
    # A press has room only for the run's id, so the run must be where a command looks by default.
    if not channels.of_run(run).buttons or run.folder.parent != outputs(os.path.join(run.cwd, "outputs")):
        return []
    questions = [question for question in run.questions() if 0 < len(question.options) <= MAX_OPTIONS]
    found = []
    for question in questions if len(questions) <= MAX_QUESTIONS else []:
        mark = needs.question_mark(run, question)
        is_posted = mark in chat.shown_questions and question.kind not in ("consent", "paused")
        if is_posted and mark not in chat.buttons.values():
            key = os.urandom(3).hex()
            chat.buttons = {**chat.buttons, key: mark}
            found.append(_call(run, question, key))
    return found


def _call(run: Run, question: Question, key: str) -> Call:
    task, where = run.tasks.get(question.task), dict(Chat(run).origin.destination)
    who = quoting.phrase(answer.whose(run, run.tasks.get(task.serves, task))) if task else ""
    text = say(run.lang, "press_for", who=who) if who else say(run.lang, "press")
    buttons = [
        {"label": quoting.inert(option.label), "value": f"baton press {run.folder.name} {key} {number}"}
        for number, option in enumerate(question.options, 1)
    ]
    args = {"action": "send", "target": where.pop("to", ""), **where, "message": quoting.inert(text)}
    return {
        "tool": "message",
        "args": {**args, "presentation": {"blocks": [{"type": "buttons", "buttons": buttons}]}},
    }


def pressed(run: Run, key: str, number: int) -> Option | None:
    """The option of this button, if its question is still open. Its buttons are then used up."""
    with run.change():
        chat = Chat(run)
        mark = chat.buttons.get(key)
        for question in run.questions():
            if needs.question_mark(run, question) == mark and 0 < number <= len(question.options):
                chat.buttons = {other: kept for other, kept in chat.buttons.items() if other != key}
                return question.options[number - 1]
    return None
