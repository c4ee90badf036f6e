"""What a person reads when a plan's run is over: the whole answer, with nothing fenced or cut."""

from __future__ import annotations

from collections.abc import Sequence

from baton.base.text import one_line, printable
from baton.core.playbook import Playbook
from baton.core.store.run import Run
from baton.core.work import answer, results
from baton.core.work.secrets import hide
from baton.report import facts
from baton.report.progress import headline


def text(run: Run, hooks: Playbook, foot: Sequence[str]) -> str:
    head = f"{one_line(run.goal, 200).rstrip('。.')}: {headline(run)}"
    last = "\n".join(filter(None, [aside(run), f"Run: {run.folder}", *foot]))
    return "\n\n".join(filter(None, [head, whole_answer(run, hooks), last]))


def whole_answer(run: Run, hooks: Playbook) -> str:
    """The summary or the one result; otherwise each result, whole, under its agent's name."""
    whole = answer.text(run)
    finals = [] if whole else answer.final_results(run)
    each = (
        f"## {answer.whose(run, task)}\n\n{answer.readable(results.result_text(run, task))}"
        for task in finals
    )
    notices = hide(run, "\n".join([*facts.votes(run, for_chat=True), *hooks.notices()]))
    return printable("\n\n".join(filter(None, [whole, *each, notices])))


def aside(run: Run) -> str:
    """What went wrong, what waits for the person, and what it cost."""
    missing = {task.id: f"✗ {answer.whose(run, task)}: {why}" for task, why in answer.missing(run)}
    asked = (f"? {hide(run, one.text)}" for one in run.questions() if one.task not in missing)
    lines = [*facts.warnings(run), *missing.values(), *asked]
    return printable("\n".join(filter(None, [*lines, facts.cost_line(run)])))
