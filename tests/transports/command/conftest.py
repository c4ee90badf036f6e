"""The engine in this process, with real workers and a clock that the test moves."""

import pytest

from baton.base.process import posix
from baton.core.control import answers
from baton.core.plan.parse import parse_plan
from baton.core.store.folders import create_run
from baton.driver.wiring import Wiring, engine_for
from rigs.tools import until


class Bench:
    def __init__(self, folder):
        self.folder, self.time, self.engine = folder, 1000.0, None

    def start(self, spec, **fields):
        tasks = [{"id": "a", "agent": "w", "prompt": "Do it.", "timeout": 60}]
        fields = {"goal": "Test", "agents": {"w": {"via": "command", **spec}}, "tasks": tasks, **fields}
        plan = parse_plan(fields, Wiring({"cwd": str(self.folder)}))
        settings = {**plan.settings, "cwd": str(self.folder)}
        self.run = create_run(self.folder / "outputs", settings, plan.tasks, lambda: self.time)
        self.engine = engine_for(self.run)
        self.engine.step()

    def until(self, condition):
        until(lambda: not self.engine.step() and condition())

    def settle(self):
        """Until the run has ended or asks something."""
        self.until(lambda: self.run.ended or self.run.questions())
        return self.task

    def answer(self, option):
        answers.retry(self.engine, ["a"], option)
        return self.settle()

    def overrun(self, began):
        """Pass the deadline once the worker has made the file `began`."""
        self.until((self.folder / began).exists)
        self.time += 61
        self.engine.step()

    @property
    def task(self):
        return self.run.tasks["a"]

    @property
    def question(self):
        return self.run.questions()[0]

    @property
    def result(self):
        return self.run.result_of(self.task).read_text(encoding="utf-8")


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setattr(posix, "GRACE", 0.1)
    bench = Bench(tmp_path)
    yield bench
    if bench.engine and not bench.run.ended:
        answers.cancel(bench.engine)
