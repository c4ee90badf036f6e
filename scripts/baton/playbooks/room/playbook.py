"""The war room's hooks into the engine."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from baton.base.text import one_line
from baton.core.playbook import Outcome, Playbook
from baton.core.step.engine import Engine
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.playbooks.room import choices, faults, prompts
from baton.playbooks.room.documents import board, closing, comms, logs
from baton.playbooks.room.documents.check import changed_line
from baton.playbooks.room.flow import Flow
from baton.playbooks.room.intake import Intake
from baton.playbooks.room.session import Session
from baton.playbooks.room.state import mission, own_folder
from baton.report import facts


class WarRoom(Playbook):
    reviews = True  # a result may be turned down, or finished in a file that the role is still writing
    hands_on = True  # briefs name the filed results, which have Baton's ids in place of a role's own

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.session = Session(run)
        self._published = -1  # the ledger revision that the room's files show

    def tick(self, engine: Engine) -> None:
        if not self.run.tasks:
            with self.run.ledger.transaction():
                Flow(self.session).advance()
        self._publish()  # briefs name the room's files, so they must be current before one is sent

    def ending(self) -> None:
        self._publish()

    def _publish(self) -> None:
        if self._published != self.run.ledger.revision:
            self._watch_dna()
            logs.publish(self.session)
            self._published = self.run.ledger.revision

    def _watch_dna(self) -> None:
        """Briefs carry the DNA as it was at the start, so a change has no effect but this warning."""
        run = self.run
        if self.session.closed or self.session.dna_changed:
            return
        if changed_line(self.session.dna, self.session.room.read_if_sound("DNA.md")) is not None:
            with run.ledger.transaction():
                self.session.dna_changed = True
                self.session.warn(self.session.say("dna_changed", number=self.session.number))

    def prepare(self, task: Task) -> Task:
        (self.session.room.path / own_folder(task)).mkdir(parents=True, exist_ok=True)
        asked = mission(task)._replace(inbox=comms.inbox(self.session, task.agent))
        return task._replace(data=asked._asdict(), options={"reads": [self.session.room_path]})

    def context(self, task: Task) -> str:
        return prompts.context(self.session, task)

    def review(self, task: Task, outcome: Outcome) -> Outcome:
        return faults.judge(self.session, task, outcome)

    def finished(self, task: Task, text: str) -> None:
        if task.state == "done":
            self._watch_dna()
            Intake(self.session, task, text).record()
            Flow(self.session).advance()

    def answer(self, key: str, text: str) -> None:
        if key != "paused":
            choices.settle(self.session, key, text)

    def conclude(self, state: str) -> str | None:
        """Once the session has closed, the run stands or falls with its latest action."""
        session, actions = self.session, self.session.tasks("action")
        if session.stopped:
            return "cancelled"
        if actions:
            return "failed" if actions[-1].state == "failed" else "done"
        if session.closed or state != "done":
            return state
        # The user dropped a task. The room can do without an opinion, but not without its document.
        if session.is_reverse or session.stage == "blueprint":
            return "cancelled"
        Flow(session).advance()
        return None

    def status(self) -> dict[str, Any]:
        session, run = self.session, self.run
        asked = choices.open_to_user(session)
        has_artifact = session.closed or session.draft
        return {
            "room": str(session.room.path),
            "session": session.number,
            "mode": session.mode,
            "interceptor": board.stance(run),
            "phase": session.phase_name(session.phase),
            "waves": session.waves,
            "counts": closing.counts(session),
            "warnings": [*facts.warnings(run), *session.warnings()],
            "blueprint": str(session.artifact_path) if has_artifact else None,
            "choices": [
                {**choice._asdict(), "options": [option._asdict() for option in choice.options]}
                for choice in asked
            ],
        }

    def sections(self) -> Sequence[tuple[str, Sequence[str]]]:
        session, run = self.session, self.run
        lines = [
            str(session.room.path),
            session.say("tally", **closing.counts(session)),
            *board.notices(session),
        ]
        if session.closed:
            lines[1:1] = [
                session.say("deliver", path=session.artifact_path),
                *(f"{title}: {one_line(line, 200)}" for title, line in closing.highlights(session)),
            ]
        asked = choices.open_to_user(session)
        return [
            (f"INTERCEPTOR [{board.stance(run)}] {session.phase_name(session.phase)}", lines),
            *(
                (f"{session.say('decide')} ({choice.key})", choices.describe(session, choice))
                for choice in asked
            ),
        ]


playbook = WarRoom
