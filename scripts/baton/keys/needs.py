"""The task key `needs`: with "any", a task starts on whatever results came of those before it."""

from __future__ import annotations

from collections.abc import Sequence

from baton.base.errors import BatonError
from baton.base.text import one_line
from baton.base.words import Words
from baton.core.key import Key
from baton.core.plan.fields import Fields
from baton.core.plan.reading import Reading
from baton.core.store.model import Task
from baton.core.work.secrets import hide

MAX_NAMED = 20  # missing results, in one brief or line

say = Words(
    {
        "missing": (
            "These earlier tasks gave no result. Work without them, "
            "and say in your result what that leaves open:",
            "以下前置任务没有结果。请在缺少它们的情况下完成，并在结果中说明因此有哪些方面没有覆盖：",
        ),
        "more": ("and {count} more", "另有 {count} 项"),
        "title": ("Done without", "缺少的前置结果"),
        "without": ("{task} had to do without {names}.", "{task} 是在缺少 {names} 的结果的情况下进行的。"),
        "comma": (", ", "、"),
    }
).say


class Needs(Key):
    on_task = True

    @classmethod
    def read(cls, fields: Fields, reading: Reading) -> str:
        value = fields.given["needs"]
        if not isinstance(value, str) or value.strip().lower() not in ("all", "any"):
            raise BatonError(f'needs in {fields.where} must be "all" or "any". The tasks go in `after`.')
        return value.strip().lower()

    @classmethod
    def expand(cls, tasks: list[Task], reading: Reading) -> list[Task]:
        return [task._replace(needs_any=cls.of(task) == "any") for task in tasks]

    def context(self, task: Task) -> str:
        missing = self._missing(task)
        lines = [f"- {_name(one)}: {one_line(hide(self.run, one.note), 200)}" for one in missing[:MAX_NAMED]]
        return "\n".join([say(self.run.lang, "missing"), *lines, *self._more(missing)]) if missing else ""

    def sections(self) -> Sequence[tuple[str, Sequence[str]]]:
        lang = self.run.lang
        lines: dict[str, None] = {}
        for task in self.run.work():
            if missing := self._missing(task):
                names = say(lang, "comma").join([*map(_name, missing[:MAX_NAMED]), *self._more(missing)])
                lines[say(lang, "without", task=task.group or task.id, names=names)] = None
        return [(say(lang, "title"), list(lines))]

    def sections_for_chat(self) -> Sequence[tuple[str, Sequence[str]]]:
        return ()  # what is missing has a line of its own there

    def _missing(self, task: Task) -> list[Task]:
        """What it would have built on, had those tasks not failed."""
        if not task.needs_any or task.built_on is None or task.dropped:
            return []
        before = (self.run.tasks[name] for name in task.after if name not in task.built_on)
        return [one for one in before if one.state != "done" and not (one.dropped or one.set_aside)]

    def _more(self, missing: Sequence[Task]) -> list[str]:
        return [say(self.run.lang, "more", count=len(missing) - MAX_NAMED)] if missing[MAX_NAMED:] else []


def _name(task: Task) -> str:
    return one_line(task.item, 80) or f"{task.id} ({task.agent})"


KEY = Needs
