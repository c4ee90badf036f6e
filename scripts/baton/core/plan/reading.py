"""What is known while a plan is being read: its agents, its files and its ids so far."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from baton.base.errors import BatonError, suggest
from baton.core.plan.agents import resolve_agents
from baton.core.plan.inputs import Inputs
from baton.core.store.model import Spec, Task
from baton.core.store.run import Run, agent_spec
from baton.core.store.settings import Settings
from baton.core.transport import Transport, Transports, transport_for


class Reading:
    """`settings` become the run's, so a `State` of base/stored.py can write to them."""

    def __init__(
        self,
        settings: dict[str, Any],
        agents: dict[str, Spec],
        transports: Transports,
        inputs: Inputs,
        run: Run | None,
    ) -> None:
        self.settings, self.agents, self.transports, self.inputs = settings, agents, transports, inputs
        self.run = run  # when tasks are being added to one
        self.existing: Mapping[str, Task] = run.tasks if run else {}
        self.canonical: dict[str, str] = {}  # every agent that the plan names, by the name as it was typed
        self._ids: dict[str, list[str]] = {}  # the tasks that each name stands for, by its lower case
        for task in self.existing.values():
            self._ids[task.id.casefold()] = [task.id]
            if task.group:
                self._ids.setdefault(task.group.casefold(), []).append(task.id)

    def agent(self, name: str) -> str:
        """The agent's canonical name, once it is known that the sender may and can reach it."""
        if len(name) > 100 or not name.isprintable():
            raise BatonError(f"the agent {name[:80]!r} must be a name of one line and up to 100 characters.")
        if name not in self.canonical:
            self.canonical.update(resolve_agents([name], self.agents, self.transports))
        return self.canonical[name]

    def spec(self, agent: str) -> Spec:
        return {"agent": agent, **agent_spec(self.agents, agent)}

    def transport(self, agent: str) -> Transport:
        return transport_for(self.transports, self.spec(agent))

    def check_inputs(self, task: Task, agent: str) -> None:
        """An agent that cannot read files must be able to get the task's inputs in its brief."""
        if self.spec(agent).get("files") is False:
            for name in (*Settings(self.settings).inputs, *task.inputs):
                self.inputs.check_travels(name, agent)

    def claim(self, name: str, stands_for: list[str]) -> None:
        if name.casefold() in self._ids:  # they would share a result file on macOS and Windows
            raise BatonError(f"duplicate task id {name!r}. Give each task its own, such as '{name}-2'.")
        self._ids[name.casefold()] = stands_for

    def ids(self, name: str, named_by: str) -> list[str]:
        """The tasks that a name stands for. `named_by` starts the message if there is none."""
        if name.casefold() not in self._ids:
            nearest = suggest(name, (ids[0] if len(ids) == 1 else key for key, ids in self._ids.items()))
            raise BatonError(f"{named_by} {name[:80]!r}, which is no task. {nearest}")
        return self._ids[name.casefold()]
