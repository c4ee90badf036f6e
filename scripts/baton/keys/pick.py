"""The plan key `pick`: several agents try one task, and only the best try is merged or handed on.

The tries that pass their gates go to a judge as A, B and so on, in an order and with files that say nothing
of their authors. The others are set aside, with their results and branches kept.
"""

from __future__ import annotations

import hashlib
import re
import shutil
import string
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from baton.base.errors import BatonError
from baton.base.files import write_text
from baton.base.results import read_result
from baton.base.stored import State, StoredRecords
from baton.base.templates import render
from baton.base.text import clip, fenced, one_line
from baton.base.words import Words
from baton.core.key import Key
from baton.core.playbook import Outcome
from baton.core.step import gates, outcomes
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.work import results
from baton.core.work.secrets import hide
from baton.core.work.turns import is_code_checkout
from baton.core.work.users_checkout import checkout_around
from baton.keys.repo.hand_in import patch_path
from baton.keys.repo.state import MERGE, is_writer, work_of
from baton.replies import verdicts

if TYPE_CHECKING:
    from baton.core.plan.fields import Fields
    from baton.core.plan.reading import Reading
    from baton.core.step.engine import Engine

NAME = "pick"
LABELS = string.ascii_uppercase
QUOTED, SENT = (
    40_000,
    400_000,
)  # bytes of all tries in the judge's brief: beside their paths, and with no files

say = Words(
    {
        "title": ("Pick", "择优"),
        "proposal": ("pick: {by}", "择优：{by}"),
        "ask_choice": (
            "Which try is best? Answer with one line, `CHOICE: ` and one of: {labels}",
            "哪一份最好？请只回答一行：`CHOICE: ` 加上 {labels} 中的一个",
        ),
        "ask_user": (
            "{judge} did not pick among the tries of {task}: {why} Which one do you want?",
            "{judge} 没能从 {task} 的几份成果里选出一份：{why} 你要哪一份？",
        ),
        "judged": (
            "{judge} picked the try of {winner}, without knowing the authors: {why}",
            "{judge} 在不知道作者的情况下选中了 {winner} 的那一份：{why}",
        ),
        "only": ("Only the try of {winner} passed.", "只有 {winner} 的那一份通过了。"),
        "by_user": ("You picked the try of {winner}.", "你选中了 {winner} 的那一份。"),
        "labels": ("The judge saw them as: {labels}", "评判时的代号：{labels}"),
        "other": ("The try of {name} is kept: {where}", "{name} 的那一份已保留：{where}"),
        "other_failed": ("The try of {name} did not pass: {why}", "{name} 的那一份未通过：{why}"),
    }
).say


class Contest(NamedTuple):
    """Among the tries of one task that have passed."""

    tries: Mapping[str, Sequence[Any]] = {}  # by label: the task's id and the version of its instruction
    chore: str = ""  # the judge's
    winner: str = ""  # a label
    how: str = ""  # the key of the words that say how it won
    why: str = ""

    @property
    def winning_task(self) -> str:
        return self.tries[self.winner][0] if self.winner else ""


class Picks(State):
    contests = StoredRecords("picks", Contest)  # by the task's id in the plan


class Pick(Key):
    on_task = True
    order = 55  # before `repo`, which must know whether a try may be merged

    @classmethod
    def read(cls, fields: Fields, reading: Reading) -> Any:
        from baton.core.plan.fields import Fields

        value, agents = fields.given[NAME], fields.given.get("agent")
        if not isinstance(value, (str, dict)):
            raise BatonError(f'pick in {fields.where} must name its judge, as in {{"by": "architect"}}.')
        for other in ("choices", "each"):
            if other in fields.given:
                raise BatonError(f"{fields.where} has both pick and {other}. Remove one.")
        given = Fields(
            {"by": value} if isinstance(value, str) else value,
            ("by", "prompt"),
            f"the pick of {fields.where}",
        )
        named = [name.strip() for name in agents] if isinstance(agents, list) else []
        tries = Counter(reading.agent(name) for name in named if name != "*")
        return {"by": reading.agent(given.text("by")), "prompt": given.text("prompt", ""), "tries": tries}

    @classmethod
    def expand(cls, tasks: list[Task], reading: Reading) -> list[Task]:
        """An agent that is named several times gets as many tries."""
        tries: list[Task] = []
        for task in tasks:
            count = cls.of(task)["tries"].get(task.agent, 1)
            tries += (
                [task._replace(id=f"{task.id}-{n}") for n in range(1, count + 1)] if count > 1 else [task]
            )
        if not 2 <= len(tries) <= len(LABELS):
            raise BatonError(
                f"pick in the task {tasks[0].group or tasks[0].id!r} needs 2 to {len(LABELS)} tries. "
                'Give "agent" as a list, in which a name may stand several times.'
            )
        if not is_writer(tries[0]) and (shared := _shared_checkout(tries, reading)):
            raise BatonError(
                f"the tries of {tries[0].group!r} would all change the same files in {shared}. "
                'Give the task a "repo", so that each has a worktree, or the agents "permissions": "ask".'
            )
        return tries

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.picks = Picks(run)
        self._groups: dict[str, dict[str, None]] = {}  # the ids of each task's tries, in order
        self._seen = -1  # the ledger's revision at the last look

    def changed(self, engine: Engine) -> None:
        run = self.run
        saved, self._seen = run.ledger.saved_since(self._seen), run.ledger.revision
        for task in filter(self.of, saved):
            self._groups.setdefault(task.group, {})[task.id] = None
        for group, ids in self._groups.items():
            with run.ledger.transaction():
                self._follow(engine, group, [run.tasks[name] for name in ids if not run.tasks[name].dropped])

    def _follow(self, engine: Engine, group: str, tries: Sequence[Task]) -> None:
        contest = self.picks.contests.get(group, Contest())
        if not self._stands(contest):
            passed = [task for task in tries if task.state == "done"]
            is_over = not any(task.state in ("waiting", "running", "blocked", "cancelled") for task in tries)
            contest = self._contest(engine, group, contest, passed if is_over else [])
        has_hope = any(task.state != "failed" for task in tries)
        for task in tries:
            is_winner = task.id == contest.winning_task
            aside = not is_winner if contest.winner else task.state == "failed" and has_hope
            task = self.run.save(task._replace(set_aside=aside)) if task.set_aside != aside else task
            if is_writer(task) and work_of(self.run, task).awaits_pick == is_winner:
                work_of(self.run, task).awaits_pick = not is_winner
                if is_winner:
                    outcomes.save(engine.hooks, gates.at_gate(engine.hooks, task, MERGE))

    def _stands(self, contest: Contest) -> bool:
        """A winner stays one while it is merged, also if a conflict sends it back."""
        winner = self.run.tasks.get(contest.winning_task)
        return bool(winner and not winner.dropped and winner.version == contest.tries[contest.winner][1])

    def _contest(self, engine: Engine, group: str, last: Contest, passed: Sequence[Task]) -> Contest:
        """The contest among these tries: the one under way, or a new one."""
        run = self.run
        shuffled = sorted(passed, key=lambda task: hashlib.sha256(f"{run.token}{task.id}".encode()).digest())
        contest = Contest({label: [task.id, task.version] for label, task in zip(LABELS, shuffled)})
        judge = run.tasks.get(last.chore)
        if contest.tries == last.tries and not (judge and judge.state == "cancelled"):
            return last
        self._store(group, contest)
        run.unask(f"{NAME}.{group}")
        if judge and judge.state in ("waiting", "running"):
            engine.call_off(judge, "")
        if len(passed) == 1:
            contest = contest._replace(winner=LABELS[0], how="only")
        elif passed:
            chore = Task(f"{group}.{NAME}", self.of(passed[0])["by"], "", timeout=passed[0].timeout)
            has_files = engine.transport_of(chore).reads_files(run.spec(chore))
            brief = "\n\n".join(filter(None, self._brief(shuffled, has_files)))
            chore = self.start_chore(chore._replace(prompt=brief, title=say(run.lang, "title")))
            contest = contest._replace(chore=chore.id)
        return self._store(group, contest)

    def _store(self, group: str, contest: Contest) -> Contest:
        self.picks.contests = {**self.picks.contests, group: contest}
        return contest

    def _brief(self, tries: Sequence[Task], has_files: bool) -> Iterator[str]:
        run, first = self.run, tries[0]
        part, folder = partial(render, "pick.md", run.lang), run.folder / "picks" / first.group
        shutil.rmtree(folder, ignore_errors=True)
        asked = "\n\n".join(filter(None, [first.prompt, first.expect]))
        yield part("judge", goal=one_line(run.goal, 2000), task=fenced(asked), count=len(tries))
        inputs = "\n".join(f"- {run.folder / name}" for name in (*run.inputs, *first.inputs))
        yield part("inputs", paths=inputs) if inputs and has_files else ""
        yield self.of(first)["prompt"]
        room = (QUOTED if has_files else SENT) // len(tries)
        for label, task in zip(LABELS, tries):
            texts = {"md": self._unsigned(results.whole_result(run, task), tries)}
            if is_writer(task):
                texts["patch"] = read_result(patch_path(run, task)).text.strip() or part("unchanged")
            yield part("try", label=label)
            for kind, text in texts.items():
                write_text(folder / f"{label}.{kind}", text)
                yield part("file", path=folder / f"{label}.{kind}") if has_files else ""
                yield (
                    fenced(clip(hide(run, text), room)) if not has_files or len(text.encode()) <= room else ""
                )
            if has_files and results.artifacts(run, task):
                shutil.copytree(run.artifacts_folder(task), folder / label, symlinks=True)
                yield part("file", path=folder / label)
        yield part("choose", labels=" | ".join(LABELS[: len(tries)]))

    def _unsigned(self, text: str, tries: Sequence[Task]) -> str:
        """Without the authors' names, except those that the task itself is about."""
        names = {name for task in tries for name in (task.id, task.agent, self.run.name_of(task.agent))}
        for name in sorted(names, key=len, reverse=True):
            if len(name.encode()) > 2 and name.casefold() not in tries[0].prompt.casefold():
                text = re.sub(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", "…", text, flags=re.I)
        return text.strip()

    def _judged(self, chore: Task) -> str:
        return next((group for group, one in self.picks.contests.items() if one.chore == chore.id), "")

    def chore_outcome(self, chore: Task, outcome: Outcome) -> Outcome:
        group = self._judged(chore)
        if not group or not (outcome.kind == "done" or outcome.unclear):
            return outcome
        contest = self.picks.contests[group]
        choice = verdicts.choice(outcome.text, list(contest.tries), outcome.answer)
        if not choice:
            return outcome._replace(
                question=say(self.run.lang, "ask_choice", labels=" | ".join(contest.tries))
            )
        why = re.sub(r"(?im)^\W*CHOICE\W*[:：].*$|\[DONE\]", "", outcome.text)
        self._store(
            group, contest._replace(winner=choice, how="judged", why=one_line(hide(self.run, why), 900))
        )
        return outcome._replace(kind="done", unclear=False)

    def chore_finished(self, chore: Task, text: str) -> None:
        run, group = self.run, self._judged(chore)
        if group and not self.picks.contests[group].winner:
            ids = [name for name, _ in self.picks.contests[group].tries.values()]
            facts = {"judge": run.name_of(chore.agent), "task": group, "why": one_line(chore.note)}
            options = {name: self._name(run.tasks[name]) for name in sorted(ids)}
            run.ask(f"{NAME}.{group}", say(run.lang, "ask_user", **facts), options)

    def answer(self, key: str, text: str) -> None:
        group = key.partition(".")[2]
        contest = self.picks.contests[group]
        for label, (name, _) in contest.tries.items():
            task = self.run.tasks[name]
            if text.strip().casefold() in (name.casefold(), self._name(task).casefold()):
                self._store(group, contest._replace(winner=label, how="by_user"))
                return
        raise BatonError(
            f"answer with one of: {', '.join(sorted(name for name, _ in contest.tries.values()))}."
        )

    def holds(self, task: Task) -> bool:
        groups = {self.run.tasks[name].group for name in task.after if self.of(self.run.tasks[name])}
        return not all(self._stands(self.picks.contests.get(group, Contest())) for group in groups)

    def proposal(self, task: Task) -> Sequence[str]:
        return [say(self.run.lang, "proposal", by=self.of(task)["by"])] if self.of(task) else []

    def status(self) -> dict[str, Any]:
        return {"picks": {group: contest.winning_task for group, contest in self._decided().items()}}

    def _decided(self) -> dict[str, Contest]:
        return {group: contest for group, contest in self.picks.contests.items() if self._stands(contest)}

    def _name(self, task: Task) -> str:
        name = self.run.name_of(task.agent)
        return (
            f"{name} ({task.id.rpartition('-')[2]})"
            if self.of(task)["tries"].get(task.agent, 1) > 1
            else name
        )

    def notices(self) -> Sequence[str]:
        return [line for contest in self._decided().values() for line in self._verdict(contest)]

    def _verdict(self, contest: Contest) -> Iterator[str]:
        run, winner = self.run, self.run.tasks[contest.winning_task]
        judge = run.name_of(self.of(winner)["by"])
        yield say(run.lang, contest.how, judge=judge, winner=self._name(winner), why=contest.why)
        if contest.how == "judged":
            pairs = (f"{label} = {self._name(run.tasks[name])}" for label, (name, _) in contest.tries.items())
            yield say(run.lang, "labels", labels=", ".join(pairs))

    def sections(self) -> Sequence[tuple[str, Sequence[str]]]:
        run, found = self.run, []
        for group, contest in self._decided().items():
            others = [task for task in run.tasks.values() if task.group == group and task.set_aside]
            found.append(
                (f"{say(run.lang, 'title')} · {group}", [*self._verdict(contest), *map(self._other, others)])
            )
        return found

    def _other(self, task: Task) -> str:
        run = self.run
        if task.state != "done":
            why = one_line(task.note.partition("\n")[0], 300)  # the rest is under its result
            return say(run.lang, "other_failed", name=self._name(task), why=why)
        where = work_of(run, task).branch or run.result_of(task).relative_to(run.folder).as_posix()
        return say(run.lang, "other", name=self._name(task), where=where)


def _shared_checkout(tries: Sequence[Task], reading: Reading) -> str:
    """A checkout in which two of the tries' coding agents have been allowed to edit."""
    checkouts: Counter[str] = Counter()
    for task in tries:
        spec, transport = reading.spec(task.agent), reading.transport(task.agent)
        if spec.get("permissions") and transport.may_write(spec) and (folder := transport.folder(spec)):
            checkouts[checkout_around(folder)] += 1
    return next((top for top, count in checkouts.items() if count > 1 and is_code_checkout(top)), "")


KEY = Pick
