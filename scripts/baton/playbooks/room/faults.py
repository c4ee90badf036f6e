"""What a role's result must hold before it counts."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from baton.base.results import read_result
from baton.base.text import one_line
from baton.core.playbook import Outcome
from baton.core.store.model import Task
from baton.playbooks.room.book import Book
from baton.playbooks.room.documents.blueprint import without_record
from baton.playbooks.room.opening import kept_artifact
from baton.playbooks.room.parse import sections
from baton.playbooks.room.parse.entries import (
    ASSUMPTION,
    WHOLE_BLUEPRINT,
    all_values,
    challenge_id,
    challenges,
    decision_id,
    decisions,
    mitigations,
    replaced,
    without_target,
)
from baton.playbooks.room.parse.lines import without_markers
from baton.playbooks.room.session import Session
from baton.playbooks.room.state import mission
from baton.replies import verdicts

MAX_LINES = 20_000  # of one result; bulk belongs in files of its own
MAX_ENTRIES = 100  # of each kind in one result


def judge(session: Session, task: Task, outcome: Outcome) -> Outcome:
    """A result with a fault is sent back to its role, at the cost of an attempt."""
    if outcome.text.count("\n") > MAX_LINES and outcome.kind == "done":
        return outcome._replace(kind="rejected", detail=session.say("too_long", limit=MAX_LINES))
    if mission(task).kind == "proof":
        outcome = _judge_proof(session, outcome)
    if outcome.kind != "done" or outcome.question:
        return outcome
    text = without_markers(outcome.text)
    faults = list(_faults(session, task, text))
    # A flaw is sent back once, and never on the last attempt, where it would fail the whole session.
    was_sent_back = any(attempt.outcome == "rejected" for attempt in session.run.attempts(task.id))
    if not was_sent_back and task.failures + 1 < session.run.retry_max:
        faults += flaws(session, task, text)
    return outcome._replace(kind="rejected", detail="\n".join(faults[:12])) if faults else outcome


def _judge_proof(session: Session, outcome: Outcome) -> Outcome:
    """Wave 0 is asked for a missing verdict, which is cheaper than running its test again."""
    passed = verdicts.passed(outcome.text, outcome.answer)
    if passed is None and (outcome.kind == "done" or outcome.unclear) and not outcome.asked:
        return outcome._replace(question=session.say("no_verdict"))
    if passed is None and outcome.kind == "done":
        return outcome._replace(kind="rejected", detail=session.say("no_verdict"))
    session.proof = "PASS" if passed else "FAIL"
    session.assumption = next(all_values(outcome.text, ASSUMPTION), "")
    # An assumption that did not hold is an answer, even when it is marked as a failure.
    is_answer = passed is False and outcome.marker == "FAILED"
    return outcome._replace(kind="done", detail="") if is_answer else outcome


def _faults(session: Session, task: Task, text: str) -> Iterator[str]:
    kind = mission(task).kind
    if not text and not _own_files(session, task) and kind != "blueprint":
        yield session.say("empty")
    for found in (decisions(text, session.names), challenges(text)):
        if len({entry[1:] for entry in found}) > MAX_ENTRIES:
            yield session.say("too_many_entries", limit=MAX_ENTRIES)
    book = session.book()
    answered = wound_answers(session, book, task, text)
    for number in mission(task).wounds:
        if number not in answered:
            target = decision_id(book.challenges[number].target)
            yield session.say("no_mitigation", id=challenge_id(number), target=target)
    if kind == "blueprint":
        yield from _missing(
            session, sections.BLUEPRINT, sections.find(blueprint(session, task, text), sections.BLUEPRINT)
        )
    elif session.is_reverse and task.agent in sections.REVERSE:
        wanted = sections.REVERSE[task.agent]
        yield from _missing(session, wanted, {**session.outputs, **outputs(session, task, text, wanted)})


def flaws(session: Session, task: Task, text: str) -> Iterator[str]:
    """What is wrong with a result that can still be used."""
    if mission(task).kind == "postmortem":
        yield from _missing(session, sections.POSTMORTEM, outputs(session, task, text, sections.POSTMORTEM))
    if mission(task).kind == "review":
        for line in islice(without_target(text), MAX_ENTRIES):
            yield session.say("no_id", line=one_line(line, 200))
        known = {WHOLE_BLUEPRINT, *session.current_book().decisions}
        found = list(challenges(text))
        ruled = {entry.target for entry in found if entry.verdict}
        for target in dict.fromkeys(entry.target for entry in found):
            if target not in known or target not in ruled:
                yield session.say("no_ruling" if target in known else "no_target", id=decision_id(target))


def _missing(session: Session, wanted: sections.Names, found: dict[str, str]) -> Iterator[str]:
    titles = [f"## {session.say(key)}" for key in wanted if key not in found]
    if titles:
        yield session.say("no_sections", titles=", ".join(titles))


def wound_answers(session: Session, book: Book, task: Task, text: str) -> dict[int, str]:
    """The answer to each wound that the task owes one for. To replace the decision is an answer too."""
    owed = [book.challenges[number] for number in mission(task).wounds]
    if not owed:
        return {}
    given = list(mitigations(text))
    unnamed = [
        mitigation.text for mitigation in given if not mitigation.challenges and not mitigation.decisions
    ]
    answers = {wound.number: said for wound, said in zip(owed, unnamed)} if len(unnamed) >= len(owed) else {}
    for line in decisions(text, session.names):
        gone = replaced(f"{line.what} {line.why}")
        answers.update({wound.number: line.what for wound in owed if wound.target in gone})
    for mitigation in reversed(given):
        for wound in owed:
            if wound.number in mitigation.challenges or (
                not mitigation.challenges and wound.target in mitigation.decisions
            ):
                answers[wound.number] = mitigation.text
    return answers


def outputs(session: Session, task: Task, text: str, wanted: sections.Names) -> dict[str, str]:
    """The named sections, from the result or else from the files that the role wrote in its folder."""
    found: dict[str, str] = {}
    for document in (*_own_files(session, task), text):
        found.update(sections.find(document, wanted))
    return found


def blueprint(session: Session, task: Task, text: str) -> str:
    """The fullest blueprint that LEAD gave: its result, or a file that it wrote or edited."""
    room = session.room
    names = (room.blueprint, kept_artifact(session))
    in_place, earlier = (
        without_record(read_result(room.path / name).text, session.run.lang) for name in names
    )
    is_stale = in_place in (earlier, session.shown or session.draft)
    drafts = [text, "" if is_stale else in_place, *_own_files(session, task)]
    return max(drafts, key=lambda draft: len(sections.find(draft, sections.BLUEPRINT)))


def _own_files(session: Session, task: Task) -> list[str]:
    """The Markdown that the role has written in its folder since it got this task."""
    attempts, room = session.run.attempts(task.id), session.room.path
    filed = {room / session.document(task) for task in session.run.tasks.values()}
    paths = sorted(set((room / "agents" / task.agent).glob("*.md")) - filed)
    since = attempts[0].created - 2 if attempts else 0  # some file systems round times to two seconds
    texts = (read_result(path).text for path in paths if path.lstat().st_mtime >= since)
    return [without_markers(text) for text in texts if text.count("\n") <= MAX_LINES]
