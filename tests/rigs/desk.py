"""A folder in which a user runs plans of scripted command workers through the real scripts."""

import json
import subprocess
import sys
from pathlib import Path

from rigs.tools import SCRIPTS, clean_env, script, script_json, until

WORKER = [sys.executable, "-BIS", str(Path(__file__).with_name("worker.py"))]


def task(name, *steps, **fields):
    """A task whose worker follows `steps` (see worker.py); by default it succeeds at once."""
    steps = steps or [{"say": f"result of {name}\n[DONE]"}]
    return {"id": name, "agent": f"{name}-agent", "prompt": f"SCRIPT {json.dumps(steps)}", **fields}


def states(run):
    return {one["id"]: one["state"] for one in run["tasks"]}


class Desk:
    def __init__(self, folder):
        self.folder = folder / "my 工作"
        self.folder.mkdir()
        self.env = clean_env(folder / "home", WORKER_LOG=str(folder / "starts.jsonl"))

    def plan(self, *tasks, **fields):
        plan = {"goal": "Test", "agents": {"*": {"via": "command", "argv": WORKER}}, "tasks": tasks, **fields}
        path = self.folder / "plan.json"
        path.write_text(json.dumps(plan, ensure_ascii=False), encoding="utf-8")
        return path

    def json(self, *args, name="orchestrate", **options):
        return script_json(name, *args, env=self.env, cwd=self.folder, **options)

    def plain(self, *args, name="orchestrate", **options):
        return script(name, *args, env=self.env, cwd=self.folder, **options)

    def run(self, *tasks, **fields):
        return self.json("run", self.plan(*tasks, **fields))

    def start(self, *tasks, **fields):
        return self.json("start", self.plan(*tasks, **fields))

    def spawn(self, *args, name="orchestrate"):
        argv = [sys.executable, str(SCRIPTS / f"{name}.py"), *map(str, args)]
        return subprocess.Popen(argv, env=self.env, cwd=self.folder, stdout=subprocess.PIPE, encoding="utf-8")

    def gate(self, name="gate"):
        return str(self.folder / name)

    def open(self, name="gate"):
        (self.folder / name).touch()

    def starts(self, name=None):
        log = Path(self.env["WORKER_LOG"])
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [start for start in map(json.loads, lines) if name in (None, start["task"])]

    def started(self, name):
        return until(lambda: self.starts(name), what=f"{name} to start")[-1]


def report(run):
    return Path(run["report"]).read_text(encoding="utf-8")


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
