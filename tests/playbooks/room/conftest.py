"""A room with scripted roles, worked through the command line as a user would."""

import json
import subprocess
import sys
from contextlib import contextmanager

import pytest

from playbooks import quick
from playbooks.room import actor
from rigs.tools import SCRIPTS, until


class RoomStage:
    def __init__(self, folder, env):
        self.folder, self.env = folder, env
        self.room = folder / "war-rooms/shop"
        self.agents = folder / "agents.json"
        self.program = [sys.executable, "-BS", actor.__file__, str(folder)]
        self.agents.write_text(json.dumps({"*": {"via": "command", "argv": self.program}}))
        self.script({})

    def init(self, roles="ARCH", project="A shop for used books.", *flags):
        self.json("init", *flags)
        self.write("BRIEF.md", f"# Brief\n\n## Project\n{project}\n\n## Roles\n{roles}\n")
        return self

    def script(self, replies):
        (self.folder / "script.json").write_text(json.dumps(replies))
        return self

    def call(self, *args):
        def play(job):
            return actor.act(self.folder, job.task.id, job.brief), 0

        return quick.call(args, self.env, self.folder, self.program, play)

    def command(self, *args):
        return quick.as_json(self.call(*args, "--json"))

    def plain(self, verb, *args):
        return self.call("room", verb, "shop", *args)

    def json(self, verb, *args):
        return self.command("room", verb, "shop", *args)

    def run(self, *flags):
        return self.json("run", "--agents", self.agents, *flags)

    def start(self):
        argv = [sys.executable, SCRIPTS / "orchestrate.py", "room", "run", "shop", "--agents", self.agents]
        return subprocess.Popen(argv, env=self.env, cwd=self.folder, stdout=subprocess.DEVNULL)

    @contextmanager
    def held_at(self, task, drivers=1):
        """Run in the background, and keep this task at work until the block ends."""
        hold = self.folder / f"hold-{task}"
        hold.touch()
        started = [self.start() for _ in range(drivers)]
        try:
            until(lambda: task in self.calls(), what=task)
            yield started[0]
        finally:
            hold.unlink()
            for driver in started:
                driver.wait(120)

    def calls(self):
        path = self.folder / "calls"
        return path.read_text(encoding="utf-8").split() if path.exists() else []

    def brief(self, task, attempt=1):
        *_, path = sorted(self.folder.glob(f"outputs/*/attempts/{task}-{attempt}/brief.md"))
        return path.read_text(encoding="utf-8")

    def read(self, name):
        return (self.room / name).read_text(encoding="utf-8")

    def write(self, name, text):
        (self.room / name).parent.mkdir(parents=True, exist_ok=True)
        (self.room / name).write_bytes(text.encode())

    def append(self, name, text):
        self.write(name, self.read(name) + text)

    def entries(self, name="DECISIONS.md"):
        return [line for line in self.read(name).split("\n") if line.startswith(("[", "MITIGATION"))]


@pytest.fixture
def stage(tmp_path, env):
    return RoomStage(tmp_path.resolve(), env)
