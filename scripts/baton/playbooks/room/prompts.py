"""What a role is told besides its mission: who it is, the DNA, the brief, the log and its messages."""

from __future__ import annotations

from collections.abc import Iterator

from baton.base.results import read_result
from baton.base.templates import render
from baton.base.text import clip, fenced
from baton.core.store.model import Task
from baton.core.transport import transport_for
from baton.driver.wiring import Wiring
from baton.playbooks.room.book import Book
from baton.playbooks.room.documents import logs
from baton.playbooks.room.documents.folder import CHALLENGES
from baton.playbooks.room.parse.lines import tidy
from baton.playbooks.room.roles import CHAOS
from baton.playbooks.room.session import Session
from baton.playbooks.room.state import mission, own_folder

QUOTED_BYTES = 300_000  # of the room's documents, for a role that cannot open them


def context(session: Session, task: Task) -> str:
    return "\n\n".join(_parts(session, task))


def _parts(session: Session, task: Task) -> Iterator[str]:
    run, room, book, role = session.run, session.room.path, session.current_book(), task.agent
    yield from _owed(session, book, task)
    charter = session.roles[role].charter or render("room/roles.md", run.lang, role)
    yield session.prompt("role", role=role.upper(), charter=charter)
    if not session.is_reverse:
        yield render("room/presets.md", run.lang, session.preset)
    yield session.prompt("brief", brief=fenced(session.brief))
    for direction in session.directions:
        yield session.prompt("direction", direction=direction)
    if session.overruled:
        yield session.prompt("overruled", path=session.document_path(session.tasks("proof")[-1]))
    yield tidy(session.dna)
    log = "\n".join(map(logs.decision_line, book.decisions.values())) or session.say("none")
    yield session.prompt("log", log=fenced(log))
    spec = run.spec(task)
    has_files = transport_for(Wiring(run.settings), spec).reads_files(spec)
    yield from _reading(session, has_files)
    if mission(task).inbox:
        yield session.prompt("inbox", messages=fenced("\n".join(mission(task).inbox.values()).strip()))
    yield session.prompt("files" if has_files else "no-files", room=room, folder=room / own_folder(task))
    if role == CHAOS:
        yield session.prompt("format-chaos")
    elif mission(task).kind != "postmortem":
        yield session.prompt("format-decisions", role=role.upper(), count=len(book.made()))
    others = ", ".join(other.upper() for other in session.seated if other != role)
    yield session.prompt("format-messages", role=role.upper(), others=others)
    if task.attempt > 1:
        yield session.prompt("whole")


def _owed(session: Session, book: Book, task: Task) -> Iterator[str]:
    """The voided decisions that the role must look at again, and the wounds that it must answer."""
    voids = []
    for number in mission(task).voids:
        voids.append(logs.decision_line(book.decisions[number]))
        voids += (
            logs.challenge_line(challenge)
            for challenge in book.challenges.values()
            if challenge.target == number
        )
    if voids:
        yield session.prompt("voids", lines=fenced("\n".join(voids)))
    wounds = [logs.challenge_line(book.challenges[number]) for number in mission(task).wounds]
    if wounds:
        yield session.prompt("wounds", lines=fenced("\n".join(wounds)))
    wants_all = mission(task).kind == "blueprint"
    if wants_all or mission(task).kind == "respond":
        counters = [
            counter["text"] for counter in session.counters if wants_all or counter["phase"] == session.phase
        ]
        if counters:
            yield session.prompt("counters", lines=fenced("\n".join(counters)))


def _reading(session: Session, has_files: bool) -> Iterator[str]:
    room = session.room.path
    names = [session.document(task) for task in session.run.tasks.values() if task.state == "done"]
    names += (CHALLENGES, session.room.blueprint, session.room.reverse)
    paths = [room / name for name in names if (room / name).is_file()]
    paths += sorted(room.glob("lessons/*.md"))
    if paths and not has_files:
        quoted = (
            f"- {path}\n{fenced(clip(read_result(path).text, QUOTED_BYTES // len(paths)))}" for path in paths
        )
        yield session.prompt("reading", paths="\n".join(quoted))
    elif paths:
        yield session.prompt("reading", paths="\n".join(f"- {path}" for path in paths))
