"""All the hooks of one run as one: its playbook, its plan's keys, and the two that every run has."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from baton.core.key import Key, find_key
from baton.core.playbook import Hook, Outcome, Playbook
from baton.core.store.model import Gate, Task
from baton.core.store.run import Run
from baton.core.work.turns import Turns
from baton.core.work.users_checkout import UsersCheckout

if TYPE_CHECKING:
    from baton.core.transport import Transports


class Hooks(Playbook):
    def __init__(
        self, run: Run, playbook: Playbook | None = None, transports: Transports | None = None
    ) -> None:
        """Without `transports` the hooks can only be read, as for a status."""
        super().__init__(run)
        self.turns = Turns(run, transports, self.has_own_folder)
        self._users_checkout = UsersCheckout(run, transports)
        self.playbook = playbook or Playbook(run)
        self._keys: dict[str, Key] = {}
        self.reviews = any(hook.reviews for hook in self._all)
        self.hands_on = self.playbook.hands_on

    @property
    def keys(self) -> dict[str, Key]:
        """By name. `add` can bring a new one at any time."""
        if len(self._keys) != len(self.run.given):
            keys = [self._keys.get(name) or find_key(name)(self.run) for name in self.run.given]
            self._keys = {key.name: key for key in sorted(keys, key=lambda key: (key.order, key.name))}
        return self._keys

    @property
    def _all(self) -> list[Hook]:
        return [self.playbook, *self.keys.values(), self.turns, self._users_checkout]

    def owner_of(self, chore: Task) -> Key:
        return self.keys.get(chore.owner) or Key(self.run)

    def tick(self, engine: Any) -> None:
        for hook in self._all:
            hook.tick(engine)

    def changed(self, engine: Any) -> None:
        for hook in self._all:
            hook.changed(engine)

    def holds(self, task: Task) -> bool:
        return self.turns.holds(task) if task.owner else any(hook.holds(task) for hook in self._all)

    def has_own_folder(self, task: Task) -> bool:
        return any(hook.has_own_folder(task) for hook in self._all)

    def outlives(self, task: Task) -> Sequence[str]:
        return [name for hook in self._all for name in hook.outlives(task)]

    def successors(self, task: Task) -> Sequence[str]:
        return [] if task.owner else [name for hook in self._all for name in hook.successors(task)]

    def prepare(self, task: Task) -> Task | None:
        for hook in self._all:
            prepared = hook.prepare(task)
            if not prepared:
                return None
            task = prepared
        return task

    def context(self, task: Task) -> str:
        return "\n\n".join(filter(None, (hook.context(task) for hook in self._all)))

    def handed_on(self, task: Task, has_files: bool) -> str:
        return "\n".join(filter(None, (hook.handed_on(task, has_files) for hook in self._all)))

    def review(self, task: Task, outcome: Outcome) -> Outcome | None:
        for hook in self._all:
            reviewed = hook.review(task, outcome)
            if not reviewed:
                return None
            outcome = reviewed
        return outcome

    def gates(self, task: Task) -> Sequence[Gate]:
        gates = self.playbook.gates(task)
        for key in self.keys.values():
            gates = key.gates(task, gates)
        return gates

    def judge(self, task: Task, gate: Gate, outcome: Outcome) -> Outcome:
        for hook in self._all:
            outcome = hook.judge(task, gate, outcome)
        return outcome

    def finished(self, task: Task, text: str) -> None:
        if task.owner:
            self.owner_of(task).chore_finished(task, text)
            return
        for hook in self._all:
            hook.finished(task, text)

    def answer(self, key: str, text: str) -> None:
        """A plan key asks under its own name, or under its name, a dot and anything."""
        (self.keys.get(key.partition(".")[0]) or self.playbook).answer(key, text)

    def conclude(self, state: str) -> str | None:
        for hook in self._all:
            concluded = hook.conclude(state)
            if not concluded:
                return None
            state = concluded
        return state

    def ending(self) -> None:
        for hook in self._all:
            hook.ending()

    def reported(self) -> None:
        for hook in self._all:
            hook.reported()

    def keeps(self) -> str:
        return next(filter(None, (hook.keeps() for hook in self._all)), "")

    def proposal(self, task: Task) -> Sequence[str]:
        return [part for hook in self._all for part in hook.proposal(task)]

    def warnings(self) -> Sequence[str]:
        return [line for hook in self._all for line in hook.warnings()]

    def status(self) -> dict[str, Any]:
        return {name: value for hook in self._all for name, value in hook.status().items()}

    def task_status(self, task: Task) -> dict[str, Any]:
        return {name: value for hook in self._all for name, value in hook.task_status(task).items()}

    def sections(self) -> Sequence[tuple[str, Sequence[str]]]:
        return [section for hook in self._all for section in hook.sections()]

    def sections_for_chat(self) -> Sequence[tuple[str, Sequence[str]]]:
        return [section for hook in self._all for section in hook.sections_for_chat()]

    def notices(self) -> Sequence[str]:
        return [line for hook in self._all for line in hook.notices()]

    def patches(self) -> Sequence[tuple[str, str]]:
        return [patch for hook in self._all for patch in hook.patches()]


class NoHooks(Hooks):
    """For a look ahead that must change nothing outside the ledger, and for a run whose hooks are broken."""

    @property
    def keys(self) -> dict[str, Key]:
        return {}

    def holds(self, task: Task) -> bool:
        """A task that waits for the answer to its key's question is not about to be sent."""
        asking = {key.partition(".")[0] for key in self.run.asked} & task.given.keys()
        return super().holds(task) or any(find_key(name)(self.run).holds(task) for name in asking)
