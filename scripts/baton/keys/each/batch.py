"""Making a batch's tasks from its template, and keeping them in step with a list that has changed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from baton.base.files import write_text
from baton.base.stored import State, Stored
from baton.base.text import one_line
from baton.core.store.model import Attempt, Task
from baton.core.store.run import Run
from baton.core.work.files import is_a_path, output_of_one
from baton.core.work.secrets import hide
from baton.keys.each.source import PLACE, Source, fill
from baton.keys.each.twins import Twins, has_same_items
from baton.keys.each.words import say

if TYPE_CHECKING:
    from baton.core.step.engine import Engine


class Batch(State):
    """Kept with the template."""

    ids = Stored[Mapping[str, str]]("each_ids", {})  # of every item that has ever been on the list
    unlisted = Stored[Sequence[str]]("each_unlisted", [])  # the ids of those that have left it
    left_out = Stored("each_left_out", 0)  # how many the user chose not to have done


def twins_of(run: Run, template: Task) -> Twins:
    batches = (name for name in template.after if run.tasks[name].owner == "each")
    return Twins(run, template, (gone for name in batches for gone in Batch(run.notes(name)).unlisted))


def make(engine: Engine, template: Task, source: Source, items: Sequence[str], twins: Twins) -> None:
    """Give each item a task, drop those whose items are gone, and put the rest before what follows."""
    run, batch = engine.run, Batch(engine.run.notes(template.id))
    ids, were_unlisted = _with_ids(run, template, batch.ids, items), set(batch.unlisted)
    for item, fresh in [(item, _task(run, template, source, ids[item], item)) for item in items]:
        fresh, known = twins.linked(fresh, source), run.tasks.get(fresh.id)
        if known and twins.batches and known.after != fresh.after:
            known = run.save(known._replace(after=fresh.after, given=fresh.given))
        if not known:
            run.save(fresh)
        elif known.id in were_unlisted:
            engine.dependents.start_over(fresh._replace(attempt=known.attempt, version=known.version))
        elif known.state == "waiting":  # the batch may have been amended
            run.save(worded(run, known, item))
    listed = [ids[item] for item in items]
    unlisted = sorted(set(ids.values()) - set(listed))
    for name in set(unlisted) - were_unlisted:
        why = say(run.lang, "unlisted")
        engine.watcher.withdraw(name, why)
        run.save(
            run.tasks[name]._replace(state="cancelled", dropped=True, dropped_with="", gate="", note=why)
        )
    batch.ids, batch.unlisted = ids, unlisted
    run.ledger.move_after(template.id, dict.fromkeys(listed))
    own = set(ids.values())
    for task in [task for task in run.tasks.values() if template.id in task.after and task.id not in own]:
        if not has_same_items(task, template):
            run.save(task._replace(after=[*(name for name in task.after if name not in own), *listed]))
        elif task.state == "done":  # it is made anew, for the items that there are now
            engine.dependents.start_over(task)
    template = template._replace(state="done", built_on=engine.dependents.results_before(template), note="")
    run.save(template._replace(owner="each", chore=True, set_aside=True) if items else template)


def _with_ids(run: Run, template: Task, known: Mapping[str, str], items: Sequence[str]) -> dict[str, str]:
    """An item keeps its id for good, and no id is used for a second one."""
    ids, taken, number = dict(known), {name.casefold() for name in run.tasks}, 0
    for item in items:
        while item not in ids:
            number += 1
            if f"{template.id}.{number}".casefold() not in taken:
                ids[item] = f"{template.id}.{number}"
    return ids


def _task(run: Run, template: Task, source: Source, name: str, item: str) -> Task:
    output = template.output
    if is_a_path(output) and not PLACE.search(output):
        output = output_of_one(output, name.rpartition(".")[2])
    review = {**template.review, "prompt": fill(template.review["prompt"], item)} if template.review else {}
    # A file whose name starts with a dash must not pass for an option of the check.
    argument = f"./{item}" if source.files and item.startswith("-") else item
    task = template._replace(
        id=name,
        group=template.id,
        item=hide(run, item),
        after=[*template.after, template.id],
        given={**template.given, "each": source._replace(items=())._asdict()},
        title=hide(run, fill(template.title, item)) if PLACE.search(template.title) else "",
        expect=fill(template.expect, item),
        output=fill(output, item),
        check=[fill(word, argument) for word in template.check],
        review=review,
    )
    return worded(run, task._replace(attempt=0, version=0, answers=(), instead_of=(), note=""), item)


def worded(run: Run, task: Task, item: str) -> Task:
    """The task with its item filled in, as is needed again after `amend`."""
    return task._replace(prompt=fill(task.prompt, item), title=task.title or one_line(hide(run, item), 200))


def give_result(run: Run, template: Task, text: str) -> None:
    """With no items the template is itself a finished task, whose result says so."""
    number, now = template.attempt + 1, run.now()
    write_text(run.result_path(template.id, number), f"{text.strip()}\n[DONE]\n")
    attempt = Attempt(template.id, number, template.agent, "", now, now, "closed", now, now, "done")
    run.save_attempt(attempt._replace(version=template.version))
    run.save(template._replace(attempt=number))
