"""The task key `fallback`: the agents that take a task over, in turn. core/step/staffing.py says when."""

from __future__ import annotations

from collections.abc import Sequence

from baton.base.errors import BatonError
from baton.core.key import Key
from baton.core.plan.fields import Fields
from baton.core.plan.reading import Reading
from baton.core.store.model import Task


class Fallback(Key):
    on_plan = on_task = True

    @classmethod
    def read(cls, fields: Fields, reading: Reading) -> list[str]:
        names = fields.texts("fallback", "the names of agents")
        if "*" in names:
            raise BatonError(f'fallback in {fields.where} cannot be "*". Name the agents, in their order.')
        return list(dict.fromkeys(map(reading.agent, names)))

    @classmethod
    def check(cls, tasks: Sequence[Task], reading: Reading) -> None:
        for task in tasks:
            for agent in cls.of(task) or ():
                reading.check_inputs(task, agent)

    def successors(self, task: Task) -> Sequence[str]:
        left = [name for name in self.of(task) or () if name not in (task.agent, *task.instead_of)]
        if left and task.choices and task.group and not task.item:  # no agent votes twice
            voters = {one.agent for one in self.run.work() if one.group == task.group and not one.dropped}
            return [name for name in left if name not in voters]
        return left

    def proposal(self, task: Task) -> Sequence[str]:
        return [f"fallback: {', '.join(self.of(task))}"] if self.of(task) else []


KEY = Fallback
