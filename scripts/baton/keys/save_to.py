"""`save_to`: once the results are in, the document and the workers' files are copied to the user's folder."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from baton.base.errors import BatonError
from baton.core.key import Key
from baton.core.store.model import Task
from baton.core.work import answer
from baton.report import sharing

if TYPE_CHECKING:
    from baton.core.plan.fields import Fields
    from baton.core.plan.reading import Reading


class SaveTo(Key):
    on_plan = True

    @classmethod
    def read(cls, fields: Fields, reading: Reading) -> str:
        return str(sharing.destination(fields.text("save_to")))

    def proposal(self, task: Task) -> Sequence[str]:
        return [f"save_to: {self.of_plan}"]

    def reported(self) -> None:
        if answer.is_settled(self.run) and any(task.state == "done" for task in self.run.work()):
            with suppress(BatonError):  # the answer stands all the same, and `sections` says what went wrong
                sharing.save(self.run, Path(self.of_plan))

    def sections(self) -> Sequence[tuple[str, Sequence[str]]]:
        return sharing.saved_section(self.run)


KEY = SaveTo
