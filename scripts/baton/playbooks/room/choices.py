"""Decisions for the user: at most three options, a recommendation, and what silence means."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from baton.base.errors import BatonError, suggest
from baton.base.text import one_line
from baton.core.control import answers
from baton.core.control.questions import Question
from baton.core.step.engine import Engine
from baton.playbooks.room import opening
from baton.playbooks.room.flow import OWN_OPTIONS, Flow, labels
from baton.playbooks.room.followup import suggestions
from baton.playbooks.room.parse.brief import read_brief
from baton.playbooks.room.parse.lines import bare, labelled
from baton.playbooks.room.session import Session, with_new
from baton.playbooks.room.state import Answered
from baton.playbooks.room.words import WORDS

MAX_OPTIONS = 3

_STOPS = {"drop", "cancel"}
_CHINESE = {
    "转型": "pivot",
    "继续": "continue",
    "停止": "stop",
    "返工": "rework",
    "重试": "retry",
    "等待": "wait",
    "接受": "accept",
    "允许": "allow",
    "拒绝": "deny",
}
_OPTION = re.compile(
    r"[\s*-]*(?:(?:option|选项|方案) ?)?[(（]?(?:\d|[A-Da-d])(?:\*\*)?[.)）、:：](?!\d)(.+)", re.I
)
_RECOMMENDATION = "(?:my )?recommend(?:ation|ed)?|建议|推荐"


class Offer(NamedTuple):
    """An option as a room shows it."""

    key: str  # "own" for one that a role offered
    text: str


class Choice(NamedTuple):
    key: str  # the question's key or the task's id
    kind: str
    question: str
    options: list[Offer]
    recommendation: str
    default: str  # what happens with no answer


def pending(session: Session) -> list[Choice]:
    run = session.run
    if run.state == "failed":
        failed = [task for task in run.tasks.values() if task.state == "failed"]
        text = " ".join(f"{task.agent.upper()} ({task.id}): {one_line(task.note)}" for task in failed)
        options = labels(session, "failed", ("retry", "stop"))
        return [_choice(session, "failed", "failed", session.say("ask_failed", failures=text), options)]
    return [_from_question(session, question) for question in run.questions()]


def _from_question(session: Session, question: Question) -> Choice:
    """A question's own options, laid out. But a room cannot do without a task, so it stops instead."""
    key, text = question.key, question.text
    if question.kind == "playbook" and key in OWN_OPTIONS:
        return _own_choice(session, key, text)
    asker = f"{session.run.tasks[question.task].agent.upper()}: " if question.task else ""
    if question.kind != "blocked":
        options = {option.key: option.label for option in question.options if option.key not in _STOPS}
        if _STOPS.intersection(question.option_keys):
            options["stop"] = session.say("stop")
        return _choice(session, key, question.kind, asker + text, options)
    text, offered, advised = _role_question(text)
    choice = _choice(session, key, "question", asker + text, labels(session, "question", ("assume", "stop")))
    if offered:
        own = [Offer("own", option) for option in offered]
        choice = choice._replace(options=own, recommendation=session.say("advise_first"))
    return choice._replace(recommendation=advised or choice.recommendation)


def _own_choice(session: Session, key: str, question: str) -> Choice:
    return _choice(session, key, key, question, labels(session, key, OWN_OPTIONS[key]))


def _choice(session: Session, key: str, kind: str, question: str, options: Mapping[str, str]) -> Choice:
    stop = session.say("stop_mark")
    offers = [Offer(name, label[:1].upper() + label[1:] + stop) for name, label in options.items()]
    advice = session.say(f"advise_{kind}" if f"advise_{kind}" in WORDS else "advise")
    default = session.say("silence_overdue" if kind == "overdue" else "silence")
    return Choice(key, kind, question, offers, advice, default)


def _role_question(text: str) -> tuple[str, list[str], str]:
    """A role's question, the options that it offers, and the one that it recommends."""
    offered: list[str] = []
    rest, advised = [], ""
    for line in text.split("\n"):
        option, advice = _OPTION.fullmatch(line), labelled(bare(line), _RECOMMENDATION)
        # Options past the limit stay in the question, for the user to choose in their own words.
        if option and len(offered) < MAX_OPTIONS and not option[1].rstrip().endswith(("?", "？")):
            offered.append(bare(option[1]))
        elif advice:
            advised = advice
        else:
            rest.append(line)
    if len(offered) < 2:
        return text, [], advised
    return "\n".join(rest).strip(), offered, advised


def describe(session: Session, choice: Choice) -> list[str]:
    """The lines that follow the question."""
    return [
        *(f"[{number}] {option.text}" for number, option in enumerate(choice.options, 1)),
        f"{session.say('recommended')}: {choice.recommendation}",
        f"{session.say('no_answer')}: {choice.default}",
    ]


def open_to_user(session: Session) -> list[Choice]:
    """The open questions or, once the work is done, the choice of a next action."""
    if session.run.state != "done":
        return pending(session)
    options = [Offer(action.key, f"{action.role.upper()}: {action.text}") for action in suggestions(session)]
    advice, default = session.say("advise"), session.say("silence_next")
    return [Choice("next", "next", session.say("ask_next"), options, advice, default)]


def _pick(choice: Choice, answer: str) -> tuple[Offer | None, str]:
    """The option that an answer starts with, by number or by key, and what it says after that."""
    first, *note = re.split(r"[\s:：,，]+|(?<=\d)[.)、](?!\d)\s*", answer.strip(), maxsplit=1)
    word = first.strip("[].。").lower()
    for number, option in enumerate(choice.options, 1):
        if _CHINESE.get(word, word) in (str(number), option.key):
            # To a role's open question, "2 replicas" and "stop polling" are answers in the user's own words.
            is_open = choice.kind == "question" and any(note)
            return (None, answer) if is_open else (option, "".join(note))
    return None, answer


def _picked(choice: Choice, answer: str) -> tuple[Offer, str]:
    option, note = _pick(choice, answer)
    if not choice.options:
        raise BatonError(f"{choice.key} waits for an answer in its own terminal.")
    if not option:
        listed = ", ".join(f"{number} ({option.key})" for number, option in enumerate(choice.options, 1))
        raise BatonError(f"{answer[:80]!r} is not one of the options. Start the answer with {listed}.")
    return option, note


def settle(session: Session, key: str, answer: str) -> None:
    """Carry out the answer to one of the room's own questions, in the transaction that withdraws it."""
    flow = Flow(session)
    question = session.say(f"asked_{key}")
    option, note = _picked(_own_choice(session, key, question), answer)
    said = f"{option.text} {note}".strip()
    session.answered = with_new(
        session.answered, Answered(task=flow.previous[-1], text=question, answer=said)
    )
    if note:
        session.directions = with_new(session.directions, note)
    if option.key == "stop":
        session.stopped = True
    elif option.key == "rework":
        session.pivots -= 1
    elif key == "pivot":
        book = session.book()
        left = [decision.number for decision in book.unsettled()]
        book.mark(left, settled=True)
        book.save()
        session.left_void = [*session.left_void, *left]
    else:
        # The user may have edited the brief while the room was stopped.
        opening.take_brief(session, read_brief(session.room.path))
        session.overruled = option.key == "continue"
        if option.key == "pivot":
            flow.prove()
    Flow(session).advance()


def answer(engine: Engine, session: Session, text: str, key: str | None) -> None:
    """Answer whichever question is open: the room's, a role's or the engine's."""
    with engine.run.lock():
        choice = _addressed(session, key)
        if choice.kind == "question":
            option, _ = _pick(choice, text)
            text = option.text if option else text
        else:
            option, _ = _picked(choice, text)
        if option and option.key == "stop":
            answers.cancel(engine)
        elif choice.kind == "failed":
            answers.retry(engine)
        elif option and choice.kind not in (*OWN_OPTIONS, "question"):
            [question] = (question for question in engine.run.questions() if question.key == choice.key)
            answers.pick(engine, question, option.key)
        else:
            answers.retry(engine, [choice.key], text)


def _addressed(session: Session, key: str | None) -> Choice:
    open_now = {choice.key: choice for choice in pending(session)}
    if not open_now:
        raise BatonError(f"the room {session.room.name} has no question open: it is {session.run.state}.")
    if key and key not in open_now:
        raise BatonError(f"no question is open for {key[:80]!r}. {suggest(key, open_now)}")
    if not key and len(open_now) > 1:
        raise BatonError(f"the answer could be for any of {', '.join(open_now)}. Name one with --task.")
    return open_now[key] if key else next(iter(open_now.values()))
