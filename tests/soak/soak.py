"""One seeded run of the real engine and transports in a simulated world, judged by what the workers did."""

import collections
import contextlib
import json
import os
import random
import sys
import time
from unittest import mock

from baton.core.control import answers, steering
from baton.core.plan.parse import parse_plan
from baton.core.step import scheduler, sleep
from baton.core.store.folders import create_run
from baton.core.store.run import Run
from baton.core.work import cost
from baton.driver.wiring import Wiring, engine_for
from baton.report.status import run_object, status_text
from soak import sessions
from soak.panes import Panes
from soak.processes import Killed, Processes
from soak.world import GATEWAY_TOKEN, KEY, LONGEST_TICK, TIMEOUT, World

TASKS, TICKS = 8, 5000
SPECS = {
    "command": {"via": "command", "argv": [sys.executable]},
    "headless": {"via": "command", "cli": "claude", "argv": [sys.executable]},
    "acp": {"via": "acp", "argv": [sys.executable]},
    "session": {"via": "session"},
    "spawn": {"via": "session", "spawn": True},
    "pane": {"via": "pane", "cli": "quill"},
}


class Soak:
    def __init__(self, folder, seed, kinds):
        self.folder, self.random = folder, random.Random(seed)
        self.world, self.counts = World(self.random), collections.Counter()
        self.kinds = {f"agent{number}": self.random.choice(kinds) for number in range(5)}
        self.sessions, self.believed = sessions.Sessions(self.world), set()
        self.processes = Processes(self.world, self._note_stop)
        self.is_correcting, self.has_budget = False, seed % 3 == 1

    def play(self):
        """The faults found, each a line that starts with its kind."""
        world = self.world
        patches = [(time, "time", world.now), (time, "sleep", world.sleep)]
        patches += [(time, "monotonic", lambda: world.awake), (sleep, "uptime", lambda: world.awake)]
        for outside in (
            self.sessions,
            self.processes,
            Panes(world, self.folder, self.kinds),
        ):
            patches += outside.patches()
        with contextlib.ExitStack() as stack:
            for patch in patches:
                stack.enter_context(mock.patch.object(*patch))
            stack.enter_context(
                mock.patch.dict(os.environ, API_KEY=KEY, OPENCLAW_GATEWAY_TOKEN=GATEWAY_TOKEN)
            )
            self._create()
            for _ in range(TICKS):
                if world.faults or not self._tick():
                    break
            else:
                world.faults.append(f"stuck: {self.run.open_attempts()} {self.run.questions()}")
            self._judge_the_end()
            self.run.close()
        return world.faults

    def _create(self):
        agents, tasks = {name: dict(SPECS[kind]) for name, kind in self.kinds.items()}, []
        for name, spec in agents.items():
            spec.update({"target": f"work:{name}"} if spec["via"] == "pane" else {})
        for number in range(TASKS):
            after = [task["id"] for task in tasks if self.random.random() < 0.15]
            agent = self.random.choice(list(agents))
            tasks.append({"id": f"t{number}", "agent": agent, "prompt": "Instruction 1.", "after": after})
            tasks[-1]["timeout"] = TIMEOUT
            if self.random.random() < 0.25:
                tasks[-1]["review"] = {"by": self.random.choice([name for name in agents if name != agent])}
        self._add_keys(agents, tasks)
        config = self.folder / "openclaw.json"
        config.write_text(json.dumps(sessions.config(agents)))
        settings = {"cwd": str(self.folder), "config": str(config), "sender": sessions.SENDER}
        settings["openclaw_version"] = "2026.9.6"
        budget = {"budget": {"tokens": 100}} if self.has_budget else {}
        plan = parse_plan({"goal": "Soak", "agents": agents, "tasks": tasks, **budget}, Wiring(settings))
        self.run = create_run(self.folder / "outputs", {**settings, **plan.settings}, plan.tasks, time.time)
        self._restart()

    def _add_keys(self, agents, tasks):
        """See keyed.py."""

    def _restart(self):
        """A new driver, which knows only what is on disk."""
        self.run.close()
        self.run = Run(self.run.folder, time.time)
        self.run.ledger._db.execute("PRAGMA synchronous = OFF")  # no power cut is simulated
        self.engine = engine_for(self.run, hand_out=True)
        self.engine.write_report = lambda run, playbook: None

    def _tick(self):
        """False once the user has nothing more to wait for."""
        self._drive()
        self._judge_what_is_done()
        if self.run.ended and not self._take_up_failures():
            return False
        for question in self.run.questions()[:1]:
            self._answer(question)
        luck = self.random.random()
        if luck < 0.015:
            self._correct()
        elif luck < 0.03:
            self.counts["drivers killed"] += 1
            self._restart()
        elif luck < 0.04:
            self.counts["clock jumps"] += 1
            self.world.offset += self.random.choice((8 * 3600, 3600, 90, -90, -3600))
        self.world.sleep(self.random.choice((1, 5, 20, LONGEST_TICK)))
        return True

    def _drive(self):
        for _ in range(100):
            try:
                changed = self.engine.step()
            except Killed:
                self.counts["drivers killed"] += 1
                self._restart()
                continue
            built = self.engine.transports.built
            for call in built["session"].stop_calls(self.run) if "session" in built else ():
                self.sessions.make(call)
            if "session" in built and built["session"].has_calls:
                for call in built.pop("session").calls():  # a command that has printed its calls ends
                    self.sessions.make(call)
            if not changed:
                return
        self.world.faults.append("stuck: the engine changes its ledger without end")

    # The user, who knows the truth and never asks for work to be done twice.

    def _finished(self, task):
        """The results that still count. A review does not, once the work has been sent again."""
        reviewed = self.world.work_on(task.removesuffix(".review")) if task.endswith(".review") else []
        return [
            turn
            for turn in self.world.work_on(task)
            if turn.truth == "done" and not turn.is_withdrawn and turn.judges == reviewed
        ]

    def _is_at_work(self, task):
        """Or was a moment ago: a session must have been still for a while to count as stopped."""
        return any(
            turn.is_at_work or turn.is_busy or turn.began is None or self.world.awake - turn.ended < 10
            for turn in self.world.turns
            if turn.task == task
        )

    def _withdraw(self, task):
        self.believed.discard(task)
        for name in (task, f"{task}.review"):
            self.world.obstacles.discard(name)
            for turn in self.world.work_on(name):
                turn.is_withdrawn = True

    def _answer(self, question):
        self.counts[f"questions: {question.kind}"] += 1
        if question.kind == "blocked":
            self._withdraw(question.task)
            answers.retry(self.engine, [question.key], "Use euros.")
        elif question.kind == "refused" and question.task in self.world.obstacles:
            self.world.obstacles.remove(question.task)
            answers.pick(self.engine, question, "retry")
        elif question.kind in ("review", "gate"):
            answers.pick(self.engine, question, "retry")
        elif question.kind in ("budget", "uncounted") and self.run.budget:
            answers.pick(self.engine, question, question.option_keys[0])
        elif question.kind == "unclear":
            self._accept_or_retry(question.task)
        elif question.kind == "overdue" and self._is_at_work(question.task):
            answers.pick(self.engine, question, "wait")
        elif question.kind == "overdue":
            for turn in self._finished(question.task):
                self.world.faults.append(f"lost result: the user is told that {turn} is overdue")
            self._withdraw(question.task)
            answers.pick(self.engine, question, "restart")
        else:
            self.world.faults.append(f"stuck: nothing gave cause for the question {question}")

    def _accept_or_retry(self, name):
        if any(turn.text.strip() in self._result(name) for turn in self._finished(name)):
            answers.accept(self.engine, name)
        elif not self._is_at_work(name):
            answers.retry(self.engine, [name])

    def _take_up_failures(self):
        failed = [task.id for task in self.run.work() if task.state == "failed"]
        for name in failed:
            self._accept_or_retry(name)
        return bool(failed)

    def _correct(self):
        name = f"t{self.random.randrange(TASKS)}"
        if self.counts["corrections"] >= 3 or self.run.tasks[name].dropped:
            return
        self.counts["corrections"] += 1
        affected = [name, *scheduler.downstream(self.run.tasks, [name])]
        self.is_correcting = True
        if self.run.tasks[name].state != "done" and self.random.random() < 0.25:
            change = steering.drop(self.engine, name)
        else:
            change = steering.amend(self.engine, name, f"Instruction {self.counts['corrections'] + 1}.")
        self.is_correcting = False
        for task in affected:
            self._withdraw(task)
            for name in filter(self.run.tasks.get, (task, f"{task}.review")):
                for turn in self.world.work_on(name):
                    turn.was_named |= self.run.tasks[name].agent in change.still_working

    # The judge

    def _result(self, name):
        path = self.run.result_of(self.run.tasks[name])
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def _note_stop(self, turn):
        is_needed = turn.is_at_work and not turn.is_withdrawn and not self._finished(turn.task)
        spent = self.processes.tokens() - self.run.spent_before.get("tokens", 0)
        is_wanted = self.is_correcting or (self.run.budget and spent >= self.run.budget["tokens"])
        if is_needed and not is_wanted and self.world.awake - turn.began < TIMEOUT - 1:
            self.world.faults.append(f"lost result: {turn} was stopped before its deadline")

    def _judge_what_is_done(self):
        for name in [task.id for task in self.run.work() if task.state == "done"]:
            if name not in self.believed and not any(
                turn.text.strip() in self._result(name) for turn in self._finished(name)
            ):
                did = self.world.work_on(name)
                self.world.faults.append(f"false done: {name} has {self._result(name)!r} after {did}")
            self.believed.add(name)

    def _judge_the_end(self):
        for path, text in self.world.files.items():
            if path.read_text(encoding="utf-8") != text:
                self.world.faults.append(f"lost result: {path.name} was written over")
        if not self.world.faults and not all(
            task.state == "done" or task.dropped for task in self.run.work()
        ):
            self.world.faults.append(f"stuck: the run is {self.run.state} with tasks left")
        hooks, run = self.engine.hooks, self.run
        if KEY in f"{run_object(run, hooks)} {status_text(run, hooks, [])} {run.ledger.events()}":
            self.world.faults.append("leak: a key that a worker printed is shown")
        counted = cost.spent(run)["tokens"]
        if not self.world.faults and counted != self.processes.tokens():
            self.world.faults.append(f"miscount: {counted} tokens are counted of {self.processes.tokens()}")
        for task in self.run.tasks.values():
            self.counts["attempts"] += len(self.run.attempts(task.id))
            self.counts[f"attempts: {self.kinds[task.agent]}"] += len(self.run.attempts(task.id))
        self.counts.update(turn.habit or "short questions" for turn in self.world.turns)
