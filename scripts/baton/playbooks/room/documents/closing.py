"""The documents that end a session. Every count and list in them comes from the ledger."""

from __future__ import annotations

from collections.abc import Iterator

from baton.base.text import duration, inline
from baton.playbooks.room.documents import blueprint, logs
from baton.playbooks.room.followup import suggestions
from baton.playbooks.room.parse import sections
from baton.playbooks.room.parse.entries import KILLED, SURVIVE, WOUNDED, decision_id
from baton.playbooks.room.session import Session
from baton.playbooks.room.state import mission
from baton.report.progress import elapsed
from baton.report.status import Attached


def counts(session: Session) -> dict[str, int]:
    book, run = session.book(), session.run
    made = book.made()
    return {
        "roles": len({task.agent for task in run.tasks.values()}),
        "waves": len(session.waves),
        "tasks": len(run.tasks),
        "attempts": sum(len(run.attempts(name)) for name in run.tasks),
        "decisions": len(made),
        "voided": sum(decision.voided for decision in made),
        "challenges": len(book.raised(SURVIVE, WOUNDED, KILLED)),
        "survived": len(book.raised(SURVIVE)),
        "wounded": len(book.raised(WOUNDED)),
        "killed": len(book.raised(KILLED)),
        "reworked": sum(bool(mission(task).voids) for task in session.tasks("respond")),
        "messages": len(session.messages),
    }


def count_lines(session: Session) -> Iterator[str]:
    run, found = session.run, counts(session)
    yield "- " + session.say("when", date=logs.stamp(run.created), duration=duration(elapsed(run)))
    yield from (f"- {session.say(f'count_{key}')}: {value}" for key, value in found.items())
    attempts = (attempt for name in run.tasks for attempt in run.attempts(name))
    wasted = found["reworked"] + sum(attempt.outcome not in ("done", "blocked") for attempt in attempts)
    share = round(100 * wasted / max(1, found["attempts"]))
    yield "- " + session.say("wasted", share=share, wasted=wasted, attempts=found["attempts"])


def close(session: Session) -> None:
    run, room = session.run, session.room
    blueprint.bring_up_to_date(session)
    room.write("TLDR.md", "\n".join(_tldr(session)) + "\n")
    room.write(session.postmortem, "\n\n".join(_postmortem(session)) + "\n")
    session.closed = True
    Attached(run).name = session.artifact


def _postmortem(session: Session) -> Iterator[str]:
    which = session.say("session", number=session.number)
    yield f"# {session.say('postmortem')}: {session.room.name}, {which}"
    yield "\n".join(count_lines(session))
    lessons = session.lessons
    yield from (
        f"## {session.say(key)}\n\n{lessons[key]}"
        for key in ("good", "bad", "causes", "lessons")
        if key in lessons
    )
    for task in session.tasks("postmortem"):
        yield session.say("full_text", path=session.document(task))
    if session.warnings():
        yield f"## {session.say('warning')}\n\n" + "\n".join(
            f"- {inline(warning, 600)}" for warning in session.warnings()
        )


def highlights(session: Session) -> list[tuple[str, str]]:
    """The start of the sections that matter most, each with its title."""
    if session.is_reverse:
        parts, keys = session.outputs, ("critical_path", "killer", "odds")
    else:
        parts = sections.find(session.draft, sections.BLUEPRINT)
        keys = ("summary", "risks", "first_step")
    return [(session.say(key), sections.first_line(parts[key])) for key in keys]


def _tldr(session: Session) -> Iterator[str]:
    """Ten lines at most."""
    book = session.book()
    yield f"# TL;DR: {session.room.name}"
    yield f"- {session.say('project')}: {inline(session.run.goal)}"
    yield "- " + session.say(
        "tldr_status", number=session.number, open=len(list(blueprint.open_risks(session)))
    )
    yield "- " + session.say("tally", **counts(session))
    leading = "; ".join(
        f"{decision_id(decision.number)} {inline(decision.what, 100)}" for decision in book.in_force()[:4]
    )
    yield f"- {session.say('in_force')}: {leading or session.say('none')}"
    yield from (f"- {title}: {inline(line)}" for title, line in highlights(session))
    yield f"- {session.say('suggested')}: {inline(suggestions(session)[0].text)}"
    yield "- " + session.say("full_text", path=session.artifact)
