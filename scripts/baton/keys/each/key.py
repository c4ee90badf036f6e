"""The hooks of `each`."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from baton.base.errors import BatonError
from baton.base.results import read_result
from baton.base.stored import State, Stored, record
from baton.base.text import one_line, printable
from baton.core.control.questions import MANY_ITEMS
from baton.core.key import Key
from baton.core.plan.inputs import MAX_TRAVELLING
from baton.core.playbook import Outcome
from baton.core.step.scheduler import has_its_needs
from baton.core.store.model import Task
from baton.core.store.run import MAX_TASKS, Run, check_id
from baton.core.work import results
from baton.core.work.secrets import hide
from baton.keys.each import batch, source
from baton.keys.each.batch import Batch
from baton.keys.each.source import Source
from baton.keys.each.words import say
from baton.replies import labels

if TYPE_CHECKING:
    from baton.core.plan.fields import Fields
    from baton.core.plan.reading import Reading
    from baton.core.step.engine import Engine

SAMPLE = 5  # items that the user is shown of a long list


class Lister(State):
    """Kept with a task that lists items."""

    answered = Stored[Sequence[str]]("each_answered", [])  # those that it gave only when it was asked


class Each(Key):
    on_task = True
    order = 10  # other keys must see the batch as one task, and never be asked to prepare its template

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._seen = -1
        self._templates: dict[str, Source] = {}

    @classmethod
    def read(cls, fields: Fields, reading: Reading) -> dict[str, Any]:
        if "pick" in fields.given:
            raise BatonError(
                f"{fields.where} has `each`, so its agents share the items, and none is left to `pick`."
            )
        return source.read(fields)._asdict()

    @classmethod
    def expand(cls, tasks: list[Task], reading: Reading) -> list[Task]:
        first, given = tasks[0], cls._source(tasks[0])
        template = first._replace(
            id=first.group or first.id, group="", shared_by=[task.agent for task in tasks]
        )
        check_id(f"{template.id}.{MAX_TASKS}")
        source.check_places(template, given)
        if ":" in given.task:
            raise BatonError(f"each in the task {template.id!r} can be only from a task of the same run.")
        return [template._replace(after=[*template.after, given.task]) if given.task else template]

    @classmethod
    def check(cls, tasks: Sequence[Task], reading: Reading) -> None:
        """A task that is done already was not asked for ITEM lines."""
        for task in tasks:
            name, run = cls._source(task).task, reading.run
            done = [one for one in run.work() if _is_named(one, name) and one.state == "done"] if run else []
            if run and done and not any(_has_list(results.whole_result(run, one)) for one in done):
                raise BatonError(
                    f"{name} is done, and its result has no `ITEM:` lines. Give `each` the items as a list."
                )

    @classmethod
    def _source(cls, task: Task) -> Source:
        return record(Source, cls.of(task) or {})

    # The template.

    def changed(self, engine: Engine) -> None:
        run = self.run
        saved, self._seen = run.ledger.saved_since(self._seen), run.ledger.revision
        for task in saved:
            if self.of(task) and not task.item:
                self._templates[task.id] = self._source(task)
                if task.owner and task.state != "done":  # it has started over
                    run.save(task._replace(owner="", chore=False))

    def tick(self, engine: Engine) -> None:
        run = self.run
        for name in [] if "consent" in run.asked else list(self._templates):
            template = run.tasks[name]
            if (
                template.state == "waiting"
                and has_its_needs(template, run.tasks)
                and not engine.hooks.holds(template)
            ):
                with run.ledger.transaction():
                    self._open(engine, template)
                    engine.tidy()

    def _open(self, engine: Engine, template: Task) -> None:
        run, given, notes = self.run, self._source(template), Batch(self.run.notes(template.id))
        listers = [run.tasks[name] for name in template.after if _is_named(run.tasks[name], given.task)]
        listers = [task for task in listers if task.state == "done" and not task.set_aside]
        items: Sequence[str]
        if given.files and template.given.get("repo"):
            from baton.keys.each import in_repo  # a batch without a repository needs no git code

            given, items = in_repo.files(run, template, given)
        elif given.files:
            items = source.files(given, run.folder.parent)
        else:
            items = given.items or self._listed(listers)
        twins = batch.twins_of(run, template)
        if twins.are_made:
            items = [item for item in items if twins.of(given, hide(run, item))]
        new, notes.left_out = [item for item in items if item not in notes.ids], 0
        if len(run.tasks) + len(new) > MAX_TASKS:
            run.save(template._replace(state="failed", note=say(run.lang, "too_many", most=MAX_TASKS)))
            return
        if given.task and new and len(items) > MANY_ITEMS and not twins.are_made:
            sample = hide(run, _sample(run, items))
            question = say(run.lang, "many", source=given.task, count=len(items), sample=sample)
            asked, answer = template.answers[-1] if template.answers else ("", "")
            if asked != question:
                built_on = engine.dependents.results_before(template)
                run.save(template._replace(state="blocked", asks="items", note=question, built_on=built_on))
                return
            if answer.strip().casefold() == "first":
                items, notes.left_out = items[:MANY_ITEMS], len(items) - MANY_ITEMS
        batch.make(engine, template, given, items, twins)
        if not items:
            why = say(run.lang, "no_files" if given.files else "none_listed", pattern=given.files)
            said = (labels.without(results.whole_result(run, task), labels.ITEM) for task in listers)
            said = (labels.without(text, labels.FLAG) for text in said)  # they are the lister's own
            batch.give_result(run, run.tasks[template.id], "\n\n".join([why, *said]))

    def proposal(self, task: Task) -> Sequence[str]:
        run, given = self.run, self._source(task)
        if task.item or not self.of(task):
            return []
        items = f"{say(run.lang, 'count', count=len(given.items))}: {_sample(run, given.items)}"
        what = say(run.lang, "from", source=given.task) if given.task else given.files or items
        return [f"each: {what}", *([f"agents: {', '.join(task.shared_by)}"] if task.shared_by[1:] else [])]

    def sections(self) -> Sequence[tuple[str, Sequence[str]]]:
        run = self.run
        counts = {
            task.id: Batch(run.notes(task.id)).left_out
            for task in run.tasks.values()
            if task.owner == self.name
        }
        lines = [say(run.lang, "left_out", task=name, count=count) for name, count in counts.items() if count]
        return [(say(run.lang, "title"), lines)]

    def notices(self) -> Sequence[str]:
        return self.sections()[0][1]

    # The task that lists the items.

    def review(self, task: Task, outcome: Outcome) -> Outcome | None:
        """A list without its ITEM lines must not pass for an empty one."""
        if not self._is_lister(task) or not (outcome.kind == "done" or outcome.unclear):
            return outcome
        Lister(self.run.notes(task.id)).answered = labels.items(outcome.answer)
        if outcome.asked or _has_list(outcome.text):
            return outcome
        return outcome._replace(question=f"{outcome.question}\n{say(self.run.lang, 'ask_items')}".strip())

    def _is_lister(self, task: Task) -> bool:
        return any(_is_named(task, given.task) for given in self._templates.values())

    def _listed(self, listers: Sequence[Task]) -> list[str]:
        items: dict[str, str] = {}
        for task in listers:
            found = (
                labels.items(results.whole_result(self.run, task)) or Lister(self.run.notes(task.id)).answered
            )
            for item in found:
                items.setdefault(item.casefold(), printable(item)[: source.MAX_ITEM])
        return list(dict.fromkeys(items.values()))

    # The items.

    def outlives(self, task: Task) -> Sequence[str]:
        """An item that is on the new list too is not done again."""
        name = self._source(task).task if task.item else ""
        return [other for other in task.after if _is_named(self.run.tasks[other], name)] if name else []

    def prepare(self, task: Task) -> Task | None:
        if not self.of(task):
            return task
        if not task.item:
            return None
        task, given = batch.worded(self.run, task, task.item), self._source(task)
        if given.files and task.given.get("repo"):
            from baton.keys.each import in_repo

            if in_repo.has_own_copy(self.run, task, source.path_of(given, task.item)):
                return task
        return self._with_copy(task, given) if given.files else task

    def _with_copy(self, task: Task, given: Source) -> Task | None:
        """A small file is an input too, so that an agent anywhere can read it, and needs no permission."""
        run, path = self.run, source.path_of(given, task.item)
        name = f"inputs/{task.id}/{path.name}"
        try:
            is_small = path.stat().st_size <= MAX_TRAVELLING
            if is_small:
                (run.folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, run.folder / name)
        except OSError as error:
            run.save(task._replace(state="failed", note=f"{task.item}: {error.strerror}"))
            return None
        if run.spec(task).get("files") is False:
            file = read_result(run.folder / name)
            if not is_small or file.problem or "\0" in file.text:
                why = say(run.lang, "cannot_travel", agent=task.agent, item=task.item)
                run.save(task._replace(state="failed", note=why))
                return None
        return task._replace(inputs=list(dict.fromkeys([*task.inputs, name]))) if is_small else task

    def context(self, task: Task) -> str:
        run, given, lines = self.run, self._source(task), []
        if task.item:
            lines.append(say(run.lang, "only_this", item=task.item))
        # In a worktree of its own, the agent must use its own copy of the file.
        if given.files and "cwd" not in task.options and run.spec(task).get("files") is not False:
            lines.append(say(run.lang, "file_at", path=source.path_of(given, task.item)))
        if self._is_lister(task):
            lines.append(say(run.lang, "list_them"))
        return "\n".join(lines)

    def handed_on(self, task: Task, has_files: bool) -> str:
        return f"  ITEM: {one_line(task.item, 200)}" if task.item else ""

    def task_status(self, task: Task) -> dict[str, Any]:
        return {"item": task.item or None}


def _is_named(task: Task, name: str) -> bool:
    return bool(name) and name in (task.id.casefold(), task.group.casefold())


def _has_list(text: str) -> bool:
    return any(labels.find(text, labels.ITEM))


def _sample(run: Run, items: Sequence[str]) -> str:
    return say(run.lang, "comma").join(one_line(item, 60) for item in items[:SAMPLE])
