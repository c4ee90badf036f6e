"""What comes next once every task is done: wave 0, the waves under CHAOS, the blueprint, the post-mortem."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable

from baton.base.text import fenced, one_line
from baton.core.control.questions import HOLDS
from baton.core.store.model import TIMEOUT, Task
from baton.playbooks.room.book import Book, Decision
from baton.playbooks.room.documents import blueprint, closing
from baton.playbooks.room.followup import Action
from baton.playbooks.room.parse import sections
from baton.playbooks.room.parse.entries import KILLED, WOUNDED, cited, decision_id
from baton.playbooks.room.parse.lines import without_markers
from baton.playbooks.room.roles import CHAOS, LEAD, PROOF, ancestors
from baton.playbooks.room.session import Session
from baton.playbooks.room.state import Kind, Mission, mission
from baton.report.status import Attached

PROOF_SECONDS = 30 * 60.0
MAX_PIVOTS = 2  # times that one gate sends voided decisions back before it asks the user
MAX_DRAFTS = 3  # of the blueprint
# The options of the two questions that the room itself asks, the recommended one first.
OWN_OPTIONS = {"proof": ("pivot", "continue", "stop"), "pivot": ("continue", "rework", "stop")}


class Flow:
    def __init__(self, session: Session) -> None:
        self.session, self.run = session, session.run
        # New tasks come after these, so that none starts while an agent is still writing.
        self.previous = list(self.session.latest)

    def advance(self) -> None:
        """Call in a transaction. Does nothing while a task or a question is open."""
        run = self.run
        is_busy = any(task.state != "done" and not task.dropped for task in run.tasks.values())
        if is_busy or run.asked.keys() - HOLDS.keys() or self.session.closed or self.session.stopped:
            return
        steps: dict[Kind | None, Callable[[], None]] = {
            None: self._next_phase if self.session.is_reverse else self.prove,
            "proof": self._after_proof,
            "work": self._after_work,
            "review": self._gate,
            "respond": self._after_response,
            "blueprint": self._after_blueprint,
            "postmortem": lambda: closing.close(self.session),
        }
        steps[self.session.stage]()

    def add(
        self, kind: Kind, name: str, agent: str, prompt: str, after: Sequence[str] = (), **data: Any
    ) -> str:
        """Add a task, and return its id. `data` has the other fields of its `Mission`."""
        session, task_id, count = self.session, name, 1
        while task_id in self.run.tasks:
            count += 1
            task_id = f"{name}-{count}"
        asked = Mission(kind, session.phase)._replace(**data)
        title = f"{session.phase_name(asked.phase)}: {session.say(f'task_{kind}')}"
        timeout = PROOF_SECONDS if kind == "proof" else TIMEOUT
        after = [name for name in (*self.previous, *after) if not self.run.tasks[name].dropped]
        self.run.add(Task(task_id, agent, prompt, after, timeout, title=title, data=asked._asdict()))
        session.latest = [*(name for name in session.latest if name not in self.previous), task_id]
        session.stage = kind
        return task_id

    def prove(self) -> None:
        session, prompt = self.session, self.session.prompt("proof")
        for failed in session.tasks("proof")[-1:]:
            prompt += "\n\n" + session.prompt("proof-again", path=session.document_path(failed))
        self.add("proof", PROOF, PROOF, prompt)

    def _after_proof(self) -> None:
        if self.session.proof == "PASS" or self.session.overruled:
            self._next_phase()
            return
        name = self.session.document(self.session.tasks("proof")[-1])
        found = one_line(without_markers(self.session.room.read_if_sound(name)), 500)
        self._ask("proof", found=found, path=name)

    def _next_phase(self) -> None:
        session, phase = self.session, self.session.phase + 1
        if phase == session.blueprint_phase and session.is_reverse:
            closing.close(session)
            return
        session.phase, session.pivots = phase, 0
        if phase < session.blueprint_phase:
            for role in session.waves[phase - 1]:
                prompt = session.prompt(
                    role if session.is_reverse else "work", wave=phase, waves=len(session.waves)
                )
                self.add("work", f"w{phase}-{role}", role, prompt)
        elif phase == session.blueprint_phase:
            self.add("blueprint", "blueprint", LEAD, session.prompt("blueprint"))
        else:
            counts = "\n".join(closing.count_lines(session))
            self.add("postmortem", "postmortem", LEAD, session.prompt("postmortem", counts=counts))

    def _after_work(self) -> None:
        if self.session.is_reverse and self.session.phase < len(self.session.waves):
            self._next_phase()  # in a reverse session CHAOS comes once, after both other roles
        else:
            self._call_chaos()

    def _call_chaos(self) -> None:
        session, numbers = self.session, self.session.book().unreviewed()
        if session.phase == session.blueprint_phase:
            name, part = "blueprint-chaos", "review-blueprint"
        else:
            owes_outputs = session.is_reverse and sections.REVERSE[CHAOS].keys() - session.outputs.keys()
            name, part = f"w{session.phase}-chaos", "review-reverse" if owes_outputs else "review"
        listed = ", ".join(map(decision_id, numbers)) or session.say("none")
        prompt = session.prompt(part, wave=session.phase, decisions=listed, path=session.artifact_path)
        self.add("review", name, CHAOS, prompt, decisions=numbers)

    def _gate(self) -> None:
        """The pivot gate: nothing goes on over a voided decision, or a wounded one with no mitigation."""
        session, book = self.session, self.session.current_book()
        affected = {decision.number: self._affected(book, decision) for decision in book.unsettled()}
        voids = {number: roles for number, roles in affected.items() if roles}
        if voids and session.pivots >= MAX_PIVOTS:
            book.save()
            self._ask("pivot", decisions=", ".join(map(decision_id, voids)), count=session.pivots)
            return
        book.mark(affected, settled=True)
        book.save()
        if voids or book.wounds():
            session.pivots += bool(voids)
            self._send_back(book, voids)
        elif session.phase == session.blueprint_phase and self._is_outdated(book):
            prompt = (
                session.prompt("revise", path=session.artifact_path) + "\n\n" + session.prompt("blueprint")
            )
            wounds = [wound.number for wound in book.contradictions()]
            self.add("blueprint", "blueprint", LEAD, prompt, wounds=wounds)
        else:
            self._next_phase()

    def _ask(self, key: str, **values: object) -> None:
        self.run.ask(
            key, self.session.say(f"ask_{key}", **values), labels(self.session, key, OWN_OPTIONS[key])
        )

    def _affected(self, book: Book, void: Decision) -> list[str]:
        """The owner, and the roles that have already built on the decision."""
        session, owner = self.session, self.session.answerable(void.owner)
        worked = {task.agent: mission(task).phase for task in session.tasks("work")}
        built_on = {
            role for role in worked if worked[role] > void.phase and owner in ancestors(role, session.roles)
        }
        for decision in book.in_force():
            if void.number in cited(f"{decision.what} {decision.why}"):
                built_on.add(decision.owner)
        for challenge in book.raised(KILLED):
            if challenge.target == void.number:
                built_on.update(challenge.affects)
        affected = (built_on & worked.keys()) | {owner}
        if void.voided_by.startswith("D"):  # the owner voided it with a decision that replaces it
            affected.remove(owner)
        return [role for role in session.seated if role in affected]

    def _send_back(self, book: Book, voids: dict[int, list[str]]) -> None:
        session = self.session
        owners = {number: session.answerable(decision.owner) for number, decision in book.decisions.items()}
        prefix = "blueprint" if session.phase == session.blueprint_phase else f"w{session.phase}"
        added: dict[str, str] = {}
        for role in session.seated:
            mine = [number for number, roles in voids.items() if role in roles]
            wounds = [wound.number for wound in book.wounds() if owners[wound.target] == role]
            # A role that built on a decision waits to see what its owner puts in its place.
            after = sorted({added[owners[number]] for number in mine if owners[number] in added})
            if mine or wounds:
                name = f"{prefix}-{role}-respond"
                added[role] = self.add(
                    "respond", name, role, session.prompt("respond"), after, voids=mine, wounds=wounds
                )

    def _after_response(self) -> None:
        session = self.session
        reworked = any(mission(self.run.tasks[name]).voids for name in self.previous)
        if reworked and session.book().unreviewed() and session.phase < session.blueprint_phase:
            self._call_chaos()
        else:
            self._gate()

    def _after_blueprint(self) -> None:
        """CHAOS reads the first draft, and any later one that follows a kill."""
        book, drafts = self.session.book(), len(self.session.tasks("blueprint"))
        killed, before = len(book.raised(KILLED)), self.session.basis.get("killed")
        self.session.basis = _basis(book)
        blueprint.write(self.session)
        if killed != before and drafts < MAX_DRAFTS:
            self._call_chaos()
        else:
            self._gate()

    def _is_outdated(self, book: Book) -> bool:
        return bool(self.session.basis != _basis(book) and len(self.session.tasks("blueprint")) < MAX_DRAFTS)


def labels(session: Session, kind: str, keys: Sequence[str]) -> dict[str, str]:
    """The words for each option of a question that the room puts."""
    return {key: session.say(key if key == "stop" else f"{kind}_{key}") for key in keys}


def _basis(book: Book) -> dict[str, int]:
    """Counts that change with the book, to tell whether a draft of the blueprint is out of date."""
    return {
        "decisions": len(book.decisions),
        "in_force": len(book.in_force()),
        "wounded": len(book.raised(WOUNDED)),
        "killed": len(book.raised(KILLED)),
    }


def add_action(session: Session, action: Action, again: bool) -> str:
    """Add the action to the run, unless it is there already. Returns its task's id."""
    with session.run.change():
        earlier = session.tasks("action")
        same = [task for task in earlier if (task.agent, mission(task).text) == (action.role, action.text)]
        if same and same[-1].state != "cancelled" and not (again and same[-1].state in ("done", "failed")):
            return same[-1].id
        name, phase = f"next-{len(earlier) + 1}-{action.key}", session.blueprint_phase + 2
        prompt = session.prompt("action", action=fenced(action.text), path=session.artifact_path)
        Attached(session.run).name = ""  # attach the report this time, as the user has the blueprint
        flow, folder = Flow(session), f"artifacts/s{session.number}-{name}"
        flow.previous = []  # an action that failed must not hold up the next
        return flow.add("action", name, action.role, prompt, phase=phase, text=action.text, folder=folder)
