"""Counting the choices that a task's agents made."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from baton.core.store.model import Task


class Tally(NamedTuple):
    votes: Mapping[str, Sequence[str]]  # the agents for each choice
    abstained: Sequence[str]  # they answered, but with none of the choices
    missing: Sequence[str]  # they have not answered

    @property
    def leaders(self) -> list[str]:
        """The choices with the most votes. More than one is a tie."""
        most = max(map(len, self.votes.values()))
        return [choice for choice, agents in self.votes.items() if most and len(agents) == most]


def tallies(tasks: Mapping[str, Task]) -> dict[str, Tally]:
    """The votes, by the id that the plan gave."""
    groups: dict[str, list[Task]] = {}
    for task in tasks.values():
        if task.choices and not (task.dropped or task.shared_by):  # each item of a batch is its own question
            groups.setdefault(task.group or task.id, []).append(task)
    return {name: _tally(voters) for name, voters in groups.items()}


def _tally(voters: Sequence[Task]) -> Tally:
    def agents(choice: str) -> list[str]:
        return [task.agent for task in voters if task.state == "done" and task.choice == choice]

    missing = [task.agent for task in voters if task.state != "done"]
    return Tally({option: agents(option) for option in voters[0].choices}, agents(""), missing)
