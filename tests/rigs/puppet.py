"""The engine in this process, with a clock that the test moves and agents that the test plays."""

from baton.core.step.engine import Engine
from baton.core.store.folders import create_run
from baton.core.store.model import Task
from baton.core.transport import UNKNOWN, Seen, Transport
from baton.report.write import write_report


class Puppet(Transport):
    """A transport whose attempts show whatever `seen` holds for their task and number.

    By default nothing can be seen, as of a resident agent with no gateway, so the result file decides.
    """

    keys = frozenset()

    def __init__(self, expires=False):
        self.expires = expires
        self.seen, self.sent, self.stopped = {}, [], []

    def check(self, name, spec):
        return name

    def can_send(self, spec):
        return True

    def closing(self, spec):
        return "answer-reply"

    def send(self, job):
        self.sent.append((job.task.id, job.number))
        return self.observe(job)

    def observe(self, job):
        return self.seen.get((job.task.id, job.number), Seen(UNKNOWN))

    def stop(self, job):
        self.stopped.append((job.task.id, job.number))
        return self.expires

    def release(self, job):
        pass


class Stage:
    def __init__(self, folder, *tasks, puppet=None, playbook=None, start=1000.0, **settings):
        self.time = start
        self.puppet = puppet or Puppet()
        tasks = [Task(one, one, f"Do {one}.") if isinstance(one, str) else one for one in tasks]
        self.run = create_run(folder, {"goal": "Test", "lang": "en", **settings}, tasks, lambda: self.time)
        self.engine = Engine(self.run, lambda via: self.puppet, playbook and playbook(self.run), write_report)
        self.settle()

    def settle(self, seconds=0):
        self.time += seconds
        while self.engine.step():
            pass

    def show(self, name, status, number=None, **fields):
        self.puppet.seen[name, number or self.run.tasks[name].attempt] = Seen(status, **fields)
        self.settle()

    def write(self, name, text, number=None):
        self.run.result_path(name, number or self.run.tasks[name].attempt).write_text(text, encoding="utf-8")
        self.settle()

    def state(self, name):
        return self.run.tasks[name].state

    def brief(self, name, number):
        return (self.run.attempt_folder(name, number) / "brief.md").read_text(encoding="utf-8")
