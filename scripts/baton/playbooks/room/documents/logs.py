"""The room's shared files, brought up to date from the ledger without losing what a person wrote there."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Iterator

from baton.base.errors import BatonError
from baton.base.markdown import without_comments
from baton.base.text import inline
from baton.base.words import say
from baton.core.store.model import Task
from baton.playbooks.room.book import Challenge, Decision
from baton.playbooks.room.documents.folder import CHALLENGES, DECISIONS
from baton.playbooks.room.parse.entries import (
    KILLED,
    SURVIVE,
    VOID_WORD,
    WOUNDED,
    challenge_id,
    challenges,
    decision_id,
    logged_decisions,
)
from baton.playbooks.room.parse.lines import first_words
from baton.playbooks.room.session import Session

STATUS_WORDS = 50


def decision_line(decision: Decision) -> str:
    parts = (decision.owner.upper(), _unmarked(decision.what), _unmarked(decision.why))
    return f"[{decision_id(decision.number)}] {' — '.join(filter(None, parts))}{_void_mark(decision)}"


def _unmarked(text: str) -> str:
    """Where a role's own text has the word VOIDED, it must not read as the mark of a voided decision."""
    return re.sub(VOID_WORD, r"`\g<0>`", inline(text, 1000), flags=re.I)


def _void_mark(decision: Decision) -> str:
    by = f" by {decision.voided_by}" if decision.voided_by else ""
    return f" **VOIDED**{by}" if decision.voided else ""


def challenge_line(challenge: Challenge) -> str:
    head = f"[{challenge_id(challenge.number)}] CHALLENGE to {decision_id(challenge.target)}"
    return " — ".join(filter(None, (head, inline(challenge.attack, 1000), challenge.verdict)))


def mitigation_line(challenge: Challenge) -> str:
    return f"MITIGATION {challenge_id(challenge.number)}: {inline(challenge.mitigation, 1000)}"


def publish(session: Session) -> None:
    """Safe to repeat, and to stop at any point. A file that cannot be updated is left, with a warning."""
    unwritten = []
    for update in (_decisions, _challenges, _messages, _counters, _blockers, _status):
        try:
            update(session)
        except BatonError as error:
            unwritten.append(session.say("unwritten", reason=error))
    if unwritten != session.unwritten:
        session.unwritten = unwritten


def _messages(session: Session) -> None:
    for message in session.messages:
        if not (session.room.path / message["file"]).exists():
            session.room.write(message["file"], message["text"])


def _counters(session: Session) -> None:
    counters = session.counters
    lines = [f"- {session.phase_name(entry['phase'])}: {inline(entry['text'], 2000)}" for entry in counters]
    if lines:
        _put_session(session, "agents/chaos/counter-proposals.md", lines)


def _blockers(session: Session) -> None:
    _put_session(session, "BLOCKERS.md", list(_blocker_lines(session)) or [session.say("none")])


def _status(session: Session) -> None:
    _put_session(session, "STATUS.md", _status_lines(session))


def _put_session(session: Session, name: str, lines: Iterable[str]) -> None:
    body = "\n".join([f"## {session.say('session', number=session.number)}", "", *lines])
    session.room.put_block(name, f"session {session.number}", body)


def _decisions(session: Session) -> None:
    """The log is only ever added to: a line for each new decision, and a mark on each voided one."""
    text, book = session.room.read(DECISIONS), session.book()
    lines, logged = text.split("\n"), set()
    for line in logged_decisions(text, session.names):
        decision = book.decisions.get(line.number or 0)
        if decision and decision.owner == line.owner:
            logged.add(decision.number)
            if decision.voided and not line.voided:
                lines[line.line] = lines[line.line].rstrip() + _void_mark(decision)
    new = [decision_line(decision) for decision in book.made() if decision.number not in logged]
    _extend(session, DECISIONS, "\n".join(lines), new)


def _challenges(session: Session) -> None:
    text = session.room.read(CHALLENGES)
    logged = {challenge.number for challenge in challenges(without_comments(text))}
    raised = session.book().raised(SURVIVE, WOUNDED, KILLED)
    new = [challenge_line(challenge) for challenge in raised if challenge.number not in logged]
    new += [mitigation_line(challenge) for challenge in raised if challenge.mitigation]
    if new:
        _extend(session, CHALLENGES, text or f"# {session.say('challenges')}\n", new)


def _extend(session: Session, name: str, text: str, lines: list[str]) -> None:
    for line in lines:
        if line not in text:
            text = f"{text.rstrip()}\n\n{line}\n".lstrip()
    session.room.update(name, text)


def stamp(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def _last_change(session: Session, task: Task) -> str:
    attempts = session.run.attempts(task.id)
    return stamp(attempts[-1].ended or attempts[-1].created) if attempts else "-"


def _status_lines(session: Session) -> Iterator[str]:
    run = session.run
    yield f"{say(run.lang, run.state)} · {session.phase_name(session.phase)}\n"
    for warning in session.warnings():
        yield f"> {session.say('warning')}: {inline(warning, 600)}\n"
    yield session.say("status_head")
    yield "|---|---|---|---|---|"
    for task in run.tasks.values():
        note = session.document(task) if task.state == "done" else first_words(task.note, STATUS_WORDS)
        cells = (_last_change(session, task), task.agent.upper(), task.title, say(run.lang, task.state), note)
        yield f"| {' | '.join(inline(cell, 600) for cell in cells)} |"


def _blocker_lines(session: Session) -> Iterator[str]:
    def row(task: Task, text: str, impact: str) -> str:
        return f"- [{_last_change(session, task)}] {task.agent.upper()} — {inline(text, 1500)} — {impact}"

    run, waits = session.run, session.say("room_waits")
    for blocker in session.blockers:
        yield row(run.tasks[blocker["task"]], blocker["text"], session.say("reported"))
    for task in run.tasks.values():
        for question, answer in task.answers:
            yield row(task, question, session.say("answered", answer=inline(answer)))
        if task.state == "failed":
            yield row(task, task.note, waits)
    for entry in session.answered:
        yield row(
            run.tasks[entry["task"]], entry["text"], session.say("answered", answer=inline(entry["answer"]))
        )
    for key, text, *_ in run.questions() if run.tasks else ():
        yield row(run.tasks.get(key) or list(run.tasks.values())[-1], text, waits)
