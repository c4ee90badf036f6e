"""The room's decisions and challenges, as the ledger keeps them. Only this module gives out ids."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from baton.base.markdown import without_comments
from baton.base.stored import record
from baton.playbooks.room.parse.entries import (
    KILLED,
    WHOLE_BLUEPRINT,
    WOUNDED,
    challenge_id,
    challenges,
    logged_decisions,
    mitigations,
    replaced,
)
from baton.playbooks.room.parse.lines import gist
from baton.playbooks.room.state import SessionState

MAX_DECISIONS = 25  # more than this in one session means that its scope is too wide
EARLIER = -1  # the phase of whatever the logs held before this session


class Decision(NamedTuple):
    number: int
    owner: str
    what: str
    why: str
    phase: int
    voided: bool = False
    voided_by: str = ""  # a challenge's or a decision's id; empty if it was marked by hand
    reviewed: bool = False  # CHAOS has seen it
    settled: bool = False  # it is void, and has been sent back to the roles that built on it


class Challenge(NamedTuple):
    number: int
    target: int
    attack: str
    verdict: str
    phase: int
    affects: Iterable[str] = ()
    mitigation: str = ""


class Book:
    """Read from the run when made. Change it in one of the run's transactions, then `save`."""

    def __init__(self, state: SessionState) -> None:
        self._state = state
        self.decisions = {row["number"]: record(Decision, row) for row in state.decision_rows}
        self.challenges = {row["number"]: record(Challenge, row) for row in state.challenge_rows}

    def save(self) -> None:
        self._state.decision_rows = [decision._asdict() for decision in self.decisions.values()]
        self._state.challenge_rows = [challenge._asdict() for challenge in self.challenges.values()]

    def made(self) -> list[Decision]:
        """This session's decisions."""
        return [decision for decision in self.decisions.values() if decision.phase != EARLIER]

    def raised(self, *verdicts: str) -> list[Challenge]:
        """This session's challenges with these verdicts."""
        return [
            challenge
            for challenge in self.challenges.values()
            if challenge.phase != EARLIER and challenge.verdict in verdicts
        ]

    def in_force(self) -> list[Decision]:
        return [decision for decision in self.decisions.values() if not decision.voided]

    def unsettled(self) -> list[Decision]:
        return [decision for decision in self.decisions.values() if decision.voided and not decision.settled]

    def unreviewed(self) -> list[int]:
        return [decision.number for decision in self.in_force() if not decision.reviewed]

    def wounds(self) -> list[Challenge]:
        """The WOUNDED challenges to decisions in force that still lack a mitigation."""
        live = {decision.number for decision in self.in_force()}
        return [
            challenge
            for challenge in self.raised(WOUNDED)
            if not challenge.mitigation and challenge.target in live
        ]

    def contradictions(self) -> list[Challenge]:
        """What CHAOS holds against the blueprint itself, with no answer yet."""
        return [
            challenge
            for challenge in self.raised(WOUNDED, KILLED)
            if challenge.target == WHOLE_BLUEPRINT and not challenge.mitigation
        ]

    def decide(self, owner: str, what: str, why: str, phase: int) -> Decision:
        """A new decision, or the one in which this owner has already said the same."""
        gone = replaced(f"{what} {why}")
        for decision in self.decisions.values():
            if decision.owner == owner and gist(decision.what) == gist(what) and decision.number not in gone:
                return decision
        decision = Decision(max(self.decisions, default=0) + 1, owner, what, why, phase)
        self.decisions[decision.number] = decision
        return decision

    def challenge(self, found: Challenge) -> Challenge:
        """Number a challenge and apply its verdict, unless it is a repeat."""
        said = (found.target, found.verdict, gist(found.attack))
        for earlier in self.challenges.values():
            if (earlier.target, earlier.verdict, gist(earlier.attack)) == said:
                return earlier
        return self._enter(found._replace(number=max(self.challenges, default=0) + 1))

    def _enter(self, challenge: Challenge) -> Challenge:
        self.challenges[challenge.number] = challenge
        if challenge.verdict == KILLED:
            self.void(challenge.target, challenge_id(challenge.number))
        return challenge

    def void(self, number: int, by: str) -> None:
        if number in self.decisions and not self.decisions[number].voided:
            self.mark([number], voided=True, voided_by=by)

    def mark(self, numbers: Iterable[int], **fields: Any) -> None:
        for number in numbers:
            self.decisions[number] = self.decisions[number]._replace(**fields)

    def mitigate(self, number: int, text: str) -> None:
        self.challenges[number] = self.challenges[number]._replace(mitigation=text)

    def adopt(self, log: str, challenge_log: str, names: Mapping[str, str], phase: int) -> None:
        """Take in the entries that a person or an earlier session put in the logs, so no id is used twice."""
        for line in logged_decisions(log, names):
            if line.number:
                found = Decision(
                    line.number, line.owner, line.what, line.why, phase, reviewed=phase == EARLIER
                )
                self.decisions.setdefault(line.number, found)
                if line.voided:
                    self.void(line.number, "")
        for challenge in challenges(without_comments(challenge_log)):
            if challenge.number and challenge.number not in self.challenges:
                self._enter(
                    Challenge(challenge.number, challenge.target, challenge.attack, challenge.verdict, phase)
                )
        if phase == EARLIER:
            for answer in mitigations(without_comments(challenge_log)):
                for number in self.challenges.keys() & answer.challenges:
                    self.mitigate(number, answer.text)
            self.mark([decision.number for decision in self.unsettled()], settled=True)
