"""The plan key `summary`: one model turns a run's results into its answer.

It is written once all the results are in that can come, and again if the run goes on and they change. The
agent that the plan names does it as a chore. So does a fresh session of the sender, where a script job
carries the run. Where the sender's model delivers the end itself, it is given the same brief in its own turn
(driver/chat/summing_up.py). A summary that fails or is late changes nothing else.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from baton.base.errors import BatonError
from baton.base.stored import State, Stored
from baton.base.templates import render
from baton.base.text import fenced, one_line
from baton.base.words import Words
from baton.core.key import Key
from baton.core.playbook import Outcome
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.work import answer, results
from baton.core.work.secrets import hide
from baton.replies import markers
from baton.report import facts

if TYPE_CHECKING:
    from baton.core.plan.fields import Fields
    from baton.core.plan.reading import Reading

NAME = "summary"
# Seconds for which the user is kept waiting. An agent that the plan names may have to start, or be busy.
SENDERS_TIME, AGENTS_TIME = 180.0, 600.0
IN_MESSAGE = 12_000  # characters of a brief that is sent whole, which spares the model its tool calls
IN_BRIEF = 150_000  # characters of results that a brief quotes; the rest are named by path

say = Words(
    {
        "late": ("The summary did not come in time.", "汇总没有按时完成。"),
        "outdated": ("The results that it was summing up have changed.", "要汇总的结果已经变了。"),
        "title": ("Summary", "汇总"),
        "proposal": ("summary: {by}", "汇总：{by}"),
    }
).say


class Summing(State):
    sender = Stored[Literal["", "sub_agent", "own_turn"]]("summary_sender", "")  # how it would sum up
    tried = Stored("summary_tried", "")  # the `answer.basis` for which a summary was last begun
    chore = Stored("summary_chore", "")
    deadline = Stored("summary_deadline", 0.0)


class Summary(Key):
    on_plan = True
    order = 90  # after the keys that may still add work

    @classmethod
    def read(cls, fields: Fields, reading: Reading) -> Any:
        from baton.core.plan.fields import Fields

        value = fields.given[NAME]
        if value is False:
            return False
        if value is not True and not isinstance(value, dict):
            raise BatonError('summary must be false, or an object such as {"by": "pm", "prompt": "..."}.')
        given = Fields({} if value is True else value, ("by", "prompt"), "the summary")
        by = given.text("by", "")
        return {"by": reading.agent(by) if by else "", "prompt": given.text("prompt", "")}

    def changed(self, engine: Any) -> None:
        run, state = self.run, Summing(self.run)
        if is_under_way(run) and not (answer.is_settled(run) and state.tried == answer.basis(run)):
            state.tried = ""
            engine.call_off(run.tasks[state.chore], say(run.lang, "outdated"))
        elif is_due(run) and not any(task.state in ("waiting", "running") for task in _chores(run)):
            self._begin()

    def tick(self, engine: Any) -> None:
        state = Summing(self.run)
        if is_under_way(self.run) and self.run.awake() > state.deadline:
            engine.call_off(self.run.tasks[state.chore], say(self.run.lang, "late"))

    def chore_outcome(self, chore: Task, outcome: Outcome) -> Outcome:
        """A summary that only lacks its marker is not worth another model call."""
        if outcome.kind == "failed" and outcome.unclear and outcome.text.strip():
            return Outcome("done", outcome.text, stopped=True)
        return outcome

    def chore_finished(self, chore: Task, text: str) -> None:
        if chore.state == "done":
            store(self.run, text)

    def proposal(self, task: Task) -> list[str]:
        by = _asked(self.run).get("by")
        is_last = by and task.id == answer.work(self.run)[-1].id
        return [say(self.run.lang, "proposal", by=self.run.name_of(str(by)))] if is_last else []

    def _begin(self) -> None:
        run, state = self.run, Summing(self.run)
        agent = author(run)
        if not agent and state.sender != "sub_agent":
            return
        text, seconds = brief(run), AGENTS_TIME if agent else SENDERS_TIME
        fresh = {"via": "session", "spawn": True, "light": True, "files": len(text) > IN_MESSAGE}
        title = say(run.lang, "title")
        # Its own timeout would put a question to the user, so `tick` comes first.
        chore = Task(
            NAME, agent or title, text, timeout=2 * seconds, title=title, options={} if agent else fresh
        )
        with run.ledger.transaction():
            state.chore = self.start_chore(chore).id
            state.tried, state.deadline = answer.basis(run), run.awake() + seconds


def offer(run: Run, how: Literal["sub_agent", "own_turn"]) -> None:
    """Say that the run ends in a chat, and how the sender can sum it up there."""
    if not run.playbook_name and Summing(run).sender != how:
        with run.change():
            run.use(NAME)
            Summing(run).sender = how


def author(run: Run) -> str:
    """The agent that sums up. Empty for the sender.

    A plan that asks for a summary and has no sender, as in a terminal, gets it from its first agent.
    """
    by = _asked(run).get("by", "")
    if by or not _asked(run) or Summing(run).sender:
        return by
    return next((task.agent for task in answer.final_results(run)), "")


def will_need_sender(run: Run) -> bool:
    """Whether the plan's shape calls for the sender's summary, if all goes well."""
    if run.playbook_name or run.given.get(NAME) is False or _asked(run).get("by"):
        return False
    work = answer.work(run)
    built_on = {name for task in work for name in task.after}
    return bool(_asked(run)) or sum(task.id not in built_on for task in work) > 1


def is_due(run: Run) -> bool:
    """Whether the results are in, and nobody has yet been asked to sum them up."""
    if run.playbook_name or run.given.get(NAME) is False or run.ended == "cancelled":
        return False
    if not answer.is_settled(run) or len(answer.final_results(run)) < (1 if _asked(run) else 2):
        return False
    return answer.basis(run) not in (Summing(run).tried, answer.Summed(run).basis)


def is_under_way(run: Run) -> bool:
    chore = run.tasks.get(Summing(run).chore)
    return bool(chore and chore.state in ("waiting", "running"))


def has_failed(run: Run) -> bool:
    return Summing(run).tried == answer.basis(run) != answer.Summed(run).basis


def store(run: Run, text: str) -> None:
    """Keep a summary of the results as they now stand, whoever worded it."""
    marker = markers.ending(text)
    body = (marker.body if marker else text).strip()
    if body and body not in ("NO_REPLY", "REPLY_SKIP", "ANNOUNCE_SKIP"):
        summed = answer.Summed(run)
        summed.text, summed.basis = body, answer.basis(run)
        run.log("summary")


def brief(run: Run) -> str:
    return "\n\n".join(filter(None, _brief_parts(run)))


def _brief_parts(run: Run) -> Iterator[str]:
    def part(name: str, /, **values: object) -> str:
        return render("summary.md", run.lang, name, **values) if all(values.values()) else ""

    def listed(lines: list[str]) -> str:
        return fenced("\n".join(lines)) if lines else ""

    flags = [
        f"[{flag.id}] {answer.whose(run, run.tasks[flag.task])}: {flag.text}" for flag in answer.flags(run)
    ]
    gaps = [f"{answer.whose(run, task)}: {one_line(why)}" for task, why in answer.missing(run)]
    yield part("request", goal=hide(run, run.goal))
    yield part("results", results="\n\n".join(_results(run)))
    yield part("flags", flags=listed(flags))
    yield part("votes", votes=listed(facts.votes(run, for_chat=True)))
    yield part("missing", missing=listed(gaps))
    yield part("how")
    yield part("cite") if flags else ""
    yield part("wish", prompt=_asked(run).get("prompt", ""))


def _results(run: Run) -> Iterator[str]:
    room = IN_BRIEF
    for task in answer.final_results(run):
        text = results.result_text(run, task)
        about = f"{run.name_of(task.agent)} · {one_line(hide(run, task.title or task.prompt), 200)}"
        about += f" ({tools})" if (tools := facts.tools_used(run, task)) else ""
        if len(text) <= room:
            room -= len(text)
            yield f"{about}\n{fenced(text)}"
        else:
            yield f"{about}\n{run.result_of(task)}"


def _asked(run: Run) -> dict[str, str]:
    """What the plan says of the summary. Empty where it is only a chat's default."""
    return run.given.get(NAME) or {}


def _chores(run: Run) -> Iterator[Task]:
    return (task for task in run.tasks.values() if task.owner)


KEY = Summary
