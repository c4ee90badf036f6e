"""The soak with plans that follow their results: `each`, `when`, `needs`, `fallback` and `copies`.

Here Baton gives up work by itself, as when a list changes. It may do so only if something before that task
really has changed, and at the end every task must have been built on the results that count.
"""

from unittest import mock

from baton.base.text import fenced
from baton.core.control import answers, steering
from baton.core.step.watcher import Watcher
from baton.core.work.results import whole_result
from soak.soak import TASKS, Soak


class KeyedSoak(Soak):
    is_answering = False

    def play(self):
        real = Watcher.withdraw

        def withdraw(watcher, task, *args, **options):
            self._note_withdrawal(task)
            still_working = real(watcher, task, *args, **options)
            for turn in self.world.work_on(task) if self.is_correcting else ():
                turn.was_named |= bool(still_working)
            return still_working

        with mock.patch.object(Watcher, "withdraw", withdraw):
            return super().play()

    def _add_keys(self, agents, tasks):
        chance = self.random
        for spec in agents.values():
            spec.update({"copies": chance.choice((1, 2))} if spec["via"] in ("command", "acp") else {})
        tasks[1]["choices"] = ["left", "right"]
        for task in tasks[2:]:
            others = [name for name in agents if name != task["agent"]]
            each = {"each": chance.choice((["A", "B"], {"from": "t0"})), "agent": [task["agent"], others[0]]}
            keys = [each, {"when": {"t1": chance.choice(("left", "right"))}}, {"needs": "any"}]
            for key in (*keys, {"fallback": chance.sample(others, 2)}):
                task.update(key if chance.random() < 0.3 else {})
            self.counts.update(
                f"tasks with {key}" for key in ("each", "when", "needs", "fallback") if key in task
            )

    def _before(self, name):
        after = self.run.tasks[self.run.tasks[name].serves or name].after
        return {*after, *(earlier for one in after for earlier in self._before(one))}

    def _note_withdrawal(self, name):
        turns = [turn for turn in self.world.work_on(name) if not turn.is_withdrawn]
        if turns and not (self.is_correcting or self.is_answering):
            self.counts["tasks given up as out of date"] += 1
            before = [turn for one in self._before(name) for turn in self.world.work_on(one)]
            if len(before) == len({turn.task for turn in before}) and not any(map(self._came_late, before)):
                self.world.faults.append(f"lost result: {turns[-1]} was given up, and nothing had changed")
        self._withdraw(name)

    def _came_late(self, turn):
        return turn.is_withdrawn or turn.habit in ("delivers_late", "hangs") or turn.truth != "done"

    def _answer(self, question):
        self.is_answering = True
        if question.kind == "playbook":
            answers.pick(self.engine, question, self.random.choice(question.option_keys))
        elif question.kind != "held":
            super()._answer(question)
        elif not self._is_at_work(question.task) and not self._finished(question.task):
            answers.hand_over(self.engine, [question.task], question.takeovers[0].key, force=True)
        self.is_answering = False

    def _correct(self):
        name = f"t{self.random.randrange(TASKS)}"
        if self.counts["corrections"] < 3 and not self.run.tasks[name].dropped:
            self.counts["corrections"] += 1
            self.is_correcting = True
            steering.amend(self.engine, name, f"Instruction {self.counts['corrections'] + 1}.")
            self.is_correcting = False

    def _judge_what_is_done(self):
        empty_batches = (task for task in self.run.work() if task.shared_by and not task.item)
        self.believed.update(task.id for task in empty_batches if task.state == "done")
        super()._judge_what_is_done()

    def _judge_the_end(self):
        super()._judge_the_end()
        run = self.run
        for task in [] if self.world.faults else run.work():
            turns = self._finished(task.id) if task.state == "done" else []
            before = (run.tasks[name] for name in task.after if not (task.item and name == "t0"))
            for one in (one for one in before if turns and one.state == "done" and not one.owner):
                ways = (
                    str(run.result_of(one)),
                    f"- {one.id} ({one.agent}):\n{fenced(whole_result(run, one).strip())}",
                )
                if not any(way in turn.brief for way in ways for turn in turns):
                    self.world.faults.append(f"false done: {task.id} was not built on the result of {one.id}")
            self.counts["tasks taken over"] += bool(task.instead_of)
