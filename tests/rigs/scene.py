"""A plan, as a user writes it, on the in-process engine, with agents that hold conversations."""

from baton.base.usage import Usage
from baton.core.plan.parse import parse_plan
from baton.core.transport import ENDED, ERROR, WORKING, Seen
from rigs.puppet import Puppet, Stage


class Talker(Puppet):
    """Seen to work, and asked in the same conversation. With `process`, it is like a plain command."""

    keys = frozenset({"env"})

    def __init__(self, process=False, stoppable=None, cost=None):
        super().__init__(expires=process)
        self.stoppable = process if stoppable is None else stoppable
        self.cost, self.briefs, self.answers = cost, [], []

    def converses(self, spec):
        return not self.expires

    def residents(self):
        return ["pm", "qa", "sec"]

    def counts_usage(self, spec):
        return spec["agent"] != "free"

    def usage(self, job):
        return self.cost if self.cost and self.counts_usage(job.spec) else Usage()

    def send(self, job):
        self.briefs.append(job.brief)
        return super().send(job)

    def observe(self, job):
        return self.seen.get(job.tag, Seen(WORKING))

    def answer(self, job, option):
        self.answers.append(option)
        self.seen[job.tag] = Seen(WORKING)

    def stop(self, job):
        super().stop(job)
        if self.stoppable:
            self.seen[job.tag] = Seen(ERROR, detail="killed")
        return self.stoppable


class Scene(Stage):
    def __init__(self, folder, *tasks, puppet=None, playbook=None, **fields):
        puppet = puppet or Talker()
        tasks = [{"id": task} if isinstance(task, str) else task for task in tasks]
        tasks = [{"agent": task["id"], "prompt": f"Do {task['id']}.", **task} for task in tasks]
        plan = parse_plan({"goal": "Test", "tasks": tasks, **fields}, lambda via: puppet)
        super().__init__(folder, *plan.tasks, puppet=puppet, playbook=playbook, **plan.settings)

    def show(self, name, status, **fields):
        self.puppet.seen[self.engine.job(name).tag] = Seen(status, **fields)
        self.settle()

    def reply(self, name, text):
        self.show(name, ENDED, reply=text)

    def exit(self, name, status, output=""):
        """End a check."""
        (self.engine.job(name).folder / "stdout").write_text(output)
        self.show(name, ERROR if status else ENDED, exit_status=status)

    def do(self, action, *args, **options):
        result = action(self.engine, *args, **options)
        self.settle()
        return result

    def asked(self):
        return {question.key: question.kind for question in self.run.questions()}

    def result(self, name):
        return self.run.result_of(self.run.tasks[name]).read_text(encoding="utf-8")

    def report(self):
        return self.run.report_path.read_text(encoding="utf-8")
