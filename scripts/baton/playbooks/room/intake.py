"""Taking in a finished task: numbering what it decided, and filing what it wrote."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from baton.base.text import clip, one_line
from baton.core.store.model import Task
from baton.playbooks.room import faults
from baton.playbooks.room.book import Book, Challenge
from baton.playbooks.room.documents import comms, logs
from baton.playbooks.room.faults import MAX_ENTRIES
from baton.playbooks.room.parse import sections
from baton.playbooks.room.parse.entries import (
    ANY_CHALLENGE,
    BLOCKER,
    COUNTER,
    NEXT,
    SURVIVE,
    WHOLE_BLUEPRINT,
    DecisionLine,
    all_values,
    challenges,
    decision_id,
    decisions,
    replaced,
    ruling,
    without_target,
)
from baton.playbooks.room.parse.lines import count_words, first_words, gist, without_markers
from baton.playbooks.room.parse.messages import MAX_WORDS, PRIORITIES, TYPES, RoomMessage, messages, one_of
from baton.playbooks.room.roles import ALL, CHAOS, LEAD
from baton.playbooks.room.session import Session, with_new
from baton.playbooks.room.state import Blocker, CounterProposal, Sent, mission, own_folder

FIELD = 900  # bytes kept of each part of an entry; the filed result has the rest


class Intake:
    """Runs in the transaction that ends the task. After a crash it runs again, and writes the same files."""

    def __init__(self, session: Session, task: Task, result: str) -> None:
        self.session, self.task = session, task
        self.text = without_markers(result)
        self.book: Book = session.current_book()
        self.names = session.names
        self.assigned: list[str] = []  # the entries of this result, under their real ids

    def record(self) -> None:
        for flaw in faults.flaws(self.session, self.task, self.text):
            self._warn(flaw)
        for number, text in faults.wound_answers(self.session, self.book, self.task, self.text).items():
            self.book.mitigate(number, one_line(text, FIELD))
        if self.task.agent == CHAOS:
            self._challenges()
        else:
            self._decisions()
        self.book.save()
        self._messages()
        for text in islice(all_values(self.text, BLOCKER), MAX_ENTRIES):
            self._blocker(text)
        self._deliverable()
        self._file()
        comms.mark_heard(self.session, self.task.agent, list(mission(self.task).inbox))

    def _decisions(self) -> None:
        for line in decisions(self.text, self.names):
            if line.voided or self._is_anothers(line):
                continue
            what, why = one_line(line.what, FIELD), one_line(line.why, FIELD)
            decision = self.book.decide(self.task.agent, what, why, mission(self.task).phase)
            self.assigned.append(logs.decision_line(decision))
            for number in replaced(f"{what} {why}"):
                old = self.book.decisions.get(number)
                if (
                    old
                    and old.number < decision.number
                    and self.session.answerable(old.owner) == decision.owner
                ):
                    self.book.void(number, decision_id(decision.number))

    def _is_anothers(self, line: DecisionLine) -> bool:
        """A role decides in its own domain only, and may quote the decisions of others."""
        logged, asked = self.book.decisions.get(line.number or 0), mission(self.task)
        if not line.owner:
            # Roles that work side by side may each count from D001; an earlier id is a reference.
            return bool(logged and (logged.phase < asked.phase or asked.kind != "work"))
        known = {*self.session.seated, *(decision.owner for decision in self.book.decisions.values())}
        if line.owner == self.task.agent or line.owner not in known:
            return False
        repeats = any(gist(decision.what) == gist(line.what) for decision in self.book.decisions.values())
        if not repeats and not (logged and logged.owner == line.owner):
            self._warn(self.session.say("not_own", owner=line.owner.upper(), what=one_line(line.what, 120)))
        return True

    def _challenges(self) -> None:
        standing = {WHOLE_BLUEPRINT, *(decision.number for decision in self.book.in_force())}
        for line in challenges(self.text):
            if line.verdict and line.target in standing:
                affects = [role for role in comms.addressees(line.affects, self.names) if role]
                attack, phase = one_line(line.attack, FIELD), mission(self.task).phase
                challenge = self.book.challenge(
                    Challenge(0, line.target, attack, line.verdict, phase, affects)
                )
                self.assigned.append(logs.challenge_line(challenge))
        for attack in islice(self._unlogged(), MAX_ENTRIES):
            self.session.unlogged = with_new(self.session.unlogged, one_line(attack, FIELD))
        self.book.mark(mission(self.task).decisions, reviewed=True)
        for text in islice(all_values(self.text, COUNTER), MAX_ENTRIES):
            counter = CounterProposal(phase=mission(self.task).phase, text=one_line(text, 2 * FIELD))
            self.session.counters = with_new(self.session.counters, counter)

    def _unlogged(self) -> Iterator[str]:
        """The attacks that no role can be asked to answer. They go into the blueprint's open risks."""
        found = list(challenges(self.text))
        ruled = {line.target for line in found if line.verdict}
        known = {WHOLE_BLUEPRINT, *self.book.decisions}
        for line in found:
            if line.attack and line.verdict != SURVIVE and line.target not in ruled & known:
                yield line.attack
        for text in without_target(self.text):
            verdict, attack = ruling(ANY_CHALLENGE.sub("", text, count=1))
            if verdict != SURVIVE:
                yield attack

    def _messages(self) -> None:
        for message in islice(messages(self.text), MAX_ENTRIES):
            if self.names.get(gist(message.sender), self.task.agent) != self.task.agent:
                continue  # a role that quotes its inbox sends nothing
            message = self._tidied(message)
            if any(other["text"] == message.text() for other in self.session.messages):
                continue
            count = len(self.session.messages) + 1
            to = message.to.split(",")[0].lower()
            name = f"comms/s{self.session.number}-{count:03d}-{self.task.agent}-to-{to}.md"
            self.session.messages = [
                *self.session.messages,
                Sent(file=name, text=message.text(), to=message.to),
            ]
            if message.type == "BLOCKER":
                self._blocker(message.body)

    def _tidied(self, message: RoomMessage) -> RoomMessage:
        """The message in the standard form. If it has to be cut, it names the file that has it whole."""
        to = comms.addressees(message.to, self.names)
        reachable = [role if role in (ALL, *self.session.seated) else LEAD for role in to]
        if reachable != to:
            self._warn(self.session.say("no_addressee", to=one_line(message.to, 60)))
        body, files = clip(message.body, 8 * FIELD), one_line(message.files, FIELD)
        if count_words(body) > MAX_WORDS or body != message.body:
            body = first_words(body, MAX_WORDS)
            files = ", ".join(filter(None, (self.session.document(self.task), files)))
            self._warn(self.session.say("message_cut", limit=MAX_WORDS))
        kind, priority = (
            one_of(message.type, TYPES) or "UPDATE",
            one_of(message.priority, PRIORITIES) or "MED",
        )
        names = ", ".join(dict.fromkeys(reachable)).upper()
        return RoomMessage(range(0), self.task.agent.upper(), names, kind, priority, body, files)

    def _blocker(self, text: str) -> None:
        blocker = Blocker(task=self.task.id, text=one_line(text, FIELD))
        self.session.blockers = with_new(self.session.blockers, blocker)

    def _deliverable(self) -> None:
        session, task, kind = self.session, self.task, mission(self.task).kind
        if kind == "blueprint":
            self.session.draft = faults.blueprint(session, task, self.text)
        elif kind == "postmortem":
            self.session.lessons = faults.outputs(session, task, self.text, sections.POSTMORTEM)
            session.suggested = [one_line(note, FIELD) for note in islice(all_values(self.text, NEXT), 3)]
        elif kind == "action":
            session.room.write(f"{own_folder(task)}/result.md", self.text + "\n")
        elif session.is_reverse and task.agent in sections.REVERSE:
            found = faults.outputs(session, task, self.text, sections.REVERSE[task.agent])
            self.session.outputs = {**self.session.outputs, **found}

    def _file(self) -> None:
        blocks = [self.text]
        if self.assigned:
            blocks += [
                "---",
                self.session.say("assigned"),
                *dict.fromkeys(f"> {line}" for line in self.assigned),
            ]
        self.session.room.write(self.session.document(self.task), "\n\n".join(blocks) + "\n")

    def _warn(self, text: str) -> None:
        self.session.warn(f"{self.task.agent.upper()} ({self.task.id}): {text}")
