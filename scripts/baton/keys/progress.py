"""The plan key `progress`: false keeps the chat quiet until the answer. driver/chat/progress.py posts it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from baton.core.key import Key

if TYPE_CHECKING:
    from baton.core.plan.fields import Fields
    from baton.core.plan.reading import Reading
    from baton.core.store.run import Run


class Progress(Key):
    on_plan = True

    @classmethod
    def read(cls, fields: Fields, reading: Reading) -> bool:
        return fields.flag("progress")


def is_on(run: Run) -> bool:
    return run.given.get("progress") is not False


def switch(run: Run, on: bool) -> None:
    with run.change():
        run.given = {**run.given, "progress": on}


KEY = Progress
