"""The task key `when`: a task runs only if a vote went a certain way.

Whether it is passed over is worked out afresh after each change, so a late or amended vote can turn it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from baton.base.errors import BatonError, suggest
from baton.base.stored import State, Stored
from baton.base.words import Words
from baton.core.key import Key
from baton.core.step.scheduler import DEAD_ENDS
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.work.votes import tallies

if TYPE_CHECKING:
    from baton.core.plan.fields import Fields
    from baton.core.plan.reading import Reading
    from baton.core.step.engine import Engine

Conditions = Mapping[str, Sequence[str]]  # the choices for which the task runs, by the id of each vote

say = Words(
    {
        "tie": (
            "{vote} is a tie between {choices}. Which is it to be?",
            "{vote} 平票：{choices}。按哪一个继续？",
        ),
        "no_votes": (
            "{vote} gave no clear choice. Which is it to be?",
            "{vote} 没有给出明确的选择。按哪一个继续？",
        ),
        "passed_over": ("Not needed: {vote} chose {choice}.", "{vote} 的结论是 {choice}，无需执行。"),
        "no_vote": ("Not needed: {vote} made no choice.", "{vote} 没有作出选择，无需执行。"),
        "title": ("The branch taken", "所走的分支"),
        "chose": ("{vote} chose {choice}.", "{vote} 的结论是 {choice}。"),
        "user_chose": (
            "{vote} was undecided, and you chose {choice}.",
            "{vote} 未能定论，你选择了 {choice}。",
        ),
        "by_item": ("{vote} chose for each item.", "{vote} 逐项给出了结论。"),
        "taken": (" Taken: {tasks}.", "执行：{tasks}。"),
        "left": (" Not needed: {tasks}.", "无需执行：{tasks}。"),
        "comma": (", ", "、"),
        "or": (" or ", " 或 "),
    }
).say


class Ties(State):
    # By vote: the ballots that left it undecided, and then the user's choice.
    broken = Stored[Mapping[str, Sequence[str]]]("when_ties", {})


class When(Key):
    on_task = True
    order = 5  # a batch that is not needed must be passed over before it is made

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._seen = -1
        self._found: tuple[int, dict[str, list[Task]]] = (-1, {})  # for `_named`, at the ledger's revision

    @classmethod
    def read(cls, fields: Fields, reading: Reading) -> Conditions:
        value = fields.given["when"]
        listed = {}
        for name, wanted in value.items() if isinstance(value, dict) else ():
            wanted = wanted if isinstance(wanted, list) else [wanted]
            listed[name.strip()] = [str(one).strip() for one in wanted if type(one) in (str, int)]
        if not listed or not all(listed.values()):
            raise BatonError(
                f"when in {fields.where} must name a task that has `choices`, with the choice for "
                'which this one runs, such as {"triage": "bug"}.'
            )
        return listed

    @classmethod
    def expand(cls, tasks: list[Task], reading: Reading) -> list[Task]:
        return [task._replace(after=[*task.after, *cls.of(task)]) for task in tasks]

    @classmethod
    def check(cls, tasks: Sequence[Task], reading: Reading) -> None:
        from baton.keys.each.twins import has_same_items

        everything = {**reading.existing, **{task.id: task for task in tasks}}
        for task in tasks:
            for name, wanted in (cls.of(task) or {}).items():
                where = f"when in the task {task.group or task.id!r} names"
                voter = everything[reading.ids(name, where)[0]]
                if not voter.choices:
                    raise BatonError(f"{where} {name!r}, which is no vote. Give it `choices`.")
                is_batch = voter.shared_by and not (voter.item and voter.id.casefold() == name.casefold())
                if is_batch and not has_same_items(task, everything.get(voter.group, voter)):
                    raise BatonError(
                        f"{where} {name!r}, a batch with a choice for each item. "
                        "Give this task the same `each`."
                    )
                for choice in wanted:
                    if not _is_among(choice, voter.choices):
                        nearest = suggest(choice, voter.choices)
                        raise BatonError(f"{where} {choice[:80]!r}, which is no choice of {name}. {nearest}")

    @classmethod
    def keeps_apart(cls, one: Task, other: Task) -> bool:
        shared = (name for name in cls.of(one) if name in cls.of(other))
        return any(
            not any(_is_among(choice, cls.of(other)[name]) for choice in cls.of(one)[name]) for name in shared
        )

    def changed(self, engine: Engine) -> None:
        run = self.run
        saved, self._seen = run.ledger.saved_since(self._seen), run.ledger.revision
        has_asked = any(key.startswith("when.") for key in run.asked)
        if has_asked or any(task.choices or (self.of(task) and task.state == "waiting") for task in saved):
            self._sort_out(engine)

    def holds(self, task: Task) -> bool:
        return any(f"when.{vote.casefold()}" in self.run.asked for vote in self.of(task) or ())

    def answer(self, key: str, text: str) -> None:
        vote = key.partition(".")[2]
        voters = self._voters(vote)
        choice = next((one for one in voters[0].choices if _is_among(one, [text.strip()])), "")
        if not choice:
            raise BatonError(
                f"{vote} waits for the user. Pass --answer with one of: {', '.join(voters[0].choices)}."
            )
        Ties(self.run).broken = {**Ties(self.run).broken, vote: [_ballots(voters), choice]}
        self._seen = -1

    def proposal(self, task: Task) -> Sequence[str]:
        conditions: Conditions = self.of(task) or {}
        return [
            f"when: {vote} = {say(self.run.lang, 'or').join(wanted)}" for vote, wanted in conditions.items()
        ]

    def sections(self) -> Sequence[tuple[str, Sequence[str]]]:
        lang, lines = self.run.lang, []
        by_item: dict[str, list[Task]] = {}  # the tasks that hang on the items of each batch
        for vote, tasks in self._by_vote().items():
            outcomes = self._outcomes(vote)
            batch = self._voters(vote)[0].group if outcomes and self._voters(vote)[0].item else ""
            if batch and all(task.item for task in tasks):
                by_item.setdefault(batch, []).extend(tasks)
            elif len(outcomes) == 1:
                line = say(
                    lang, "user_chose" if self._users_choice(vote) else "chose", vote=vote, choice=outcomes[0]
                )
                for word, is_left in (("taken", False), ("left", True)):
                    names = dict.fromkeys(
                        task.group or task.id for task in tasks if task.is_passed_over == is_left
                    )
                    line += say(lang, word, tasks=say(lang, "comma").join(names)) if names else ""
                lines.append(line)
        for batch, tasks in by_item.items():
            counts = Counter(task.group for task in tasks if not task.is_passed_over)
            taken = (f"{name} × {counts[name]}" for name in dict.fromkeys(task.group for task in tasks))
            lines.append(
                say(lang, "by_item", vote=batch) + say(lang, "taken", tasks=say(lang, "comma").join(taken))
            )
        return [(say(lang, "title"), lines)]

    def sections_for_chat(self) -> Sequence[tuple[str, Sequence[str]]]:
        return ()  # the agents' lines show the choice, and who went on from it

    def _sort_out(self, engine: Engine) -> None:
        """Pass over what the votes rule out, bring back what they no longer do, and ask about ties."""
        run, reasons, undecided = self.run, {}, {}
        for vote, tasks in self._by_vote().items():
            outcomes = self._outcomes(vote)
            for task in tasks:
                wanted = next(wanted for name, wanted in self.of(task).items() if name.casefold() == vote)
                fits = [_is_among(choice, wanted) for choice in outcomes]
                if fits and not any(fits):
                    choice = say(run.lang, "or").join(outcomes)
                    reasons[task.id] = say(run.lang, "passed_over", vote=vote, choice=choice)
                elif self._is_off(vote, task):
                    reasons[task.id] = say(run.lang, "no_vote", vote=vote)
                elif not all(fits):
                    undecided[task.id] = vote
        with run.ledger.transaction():
            for task in [task for task in run.tasks.values() if self.of(task)]:
                if task.id in reasons and not task.dropped:
                    engine.dependents.start_over(task)
                    run.save(
                        run.tasks[task.id]._replace(state="skipped", dropped=True, note=reasons[task.id])
                    )
                elif task.id not in reasons and task.is_passed_over and not task.dropped_with:
                    run.save(task._replace(state="waiting", dropped=False, note=""))
            self._ask({vote for name, vote in undecided.items() if run.tasks[name].state == "waiting"})

    def _ask(self, votes: set[str]) -> None:
        run = self.run
        for key in [key for key in run.asked if key.startswith("when.") and key[5:] not in votes]:
            run.unask(key)
        for vote in sorted(votes):
            outcomes, has_votes = self._outcomes(vote), any(voter.choice for voter in self._voters(vote))
            text = say(
                run.lang,
                "tie" if has_votes else "no_votes",
                vote=vote,
                choices=say(run.lang, "comma").join(outcomes),
            )
            run.ask(f"when.{vote}", text, outcomes)

    def _by_vote(self) -> dict[str, list[Task]]:
        """The tasks that hang on each vote, by its id in small letters. The user may have dropped some."""
        found: dict[str, list[Task]] = {}
        for task in self.run.tasks.values():
            for vote in self.of(task) or () if not task.dropped or task.is_passed_over else ():
                found.setdefault(vote.casefold(), []).append(task)
        return found

    def _voters(self, vote: str) -> list[Task]:
        # A batch as a whole is no vote, but each of its items is.
        live = (task for task in self._named(vote) if not (task.dropped or task.set_aside))
        return [task for task in live if task.item or not task.shared_by]

    def _named(self, vote: str) -> list[Task]:
        revision, by_name = self._found
        if revision != self.run.ledger.revision:
            by_name = {}
            for task in (task for task in self.run.work() if task.choices):
                for name in {task.id.casefold(), "" if task.item else task.group.casefold()}:
                    by_name.setdefault(name, []).append(task)
            self._found = self.run.ledger.revision, by_name
        return by_name.get(vote, [])

    def _is_off(self, vote: str, task: Task) -> bool:
        """Whether the task could start, on its other results, although the vote will not take place."""
        named = self._named(vote)
        return bool(named) and all(
            one.is_passed_over or (task.needs_any and one.state in DEAD_ENDS) for one in named
        )

    def _outcomes(self, vote: str) -> Sequence[str]:
        """The choices that may have won: one, or several for the user to pick from. None while it goes on."""
        voters = self._voters(vote)
        states = {voter.state for voter in voters}
        if "done" not in states or states & {"waiting", "running", "blocked"}:
            return ()
        [tally] = tallies({voter.id: voter._replace(shared_by=()) for voter in voters}).values()
        return self._users_choice(vote) or tally.leaders or voters[0].choices

    def _users_choice(self, vote: str) -> Sequence[str]:
        """It holds only for the ballots that they were asked about."""
        stored = Ties(self.run).broken.get(vote, ())
        return stored[1:] if stored and stored[0] == _ballots(self._voters(vote)) else ()


def _ballots(voters: Sequence[Task]) -> str:
    return " ".join(f"{voter.id}#{voter.attempt}" for voter in voters if voter.state == "done")


def _is_among(choice: str, choices: Sequence[str]) -> bool:
    return choice.casefold() in (one.casefold() for one in choices)


KEY = When
