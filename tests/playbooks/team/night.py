"""Real git repositories, specs for them, and a team that the test drives with a clock of its own."""

import io
import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

from baton.base.console import Parser, run_command
from baton.cli import orchestrate
from baton.driver.wiring import engine_for
from baton.keys.repo.state import branch_of_run, work_of
from baton.playbooks.team.commands import start
from rigs.repos import GIT_CONFIG
from rigs.tools import script, until

CREW = [sys.executable, "-BIS", str(Path(__file__).with_name("crew.py"))]
TEST = f"{shlex.quote(sys.executable)} -S check.py"
CHECK = (
    "import os, sys\nprint('[DONE]')\nsys.exit('BROKEN is still there' if os.path.exists('BROKEN') else 0)\n"
)
SPEC = """PROJECT: {name}
GOAL: {goal}
{test}

## Constraints
- Keep the {name} schema as it is. Hire {hire}.

## Deliverables
{deliverables}

## Success criteria
- The owner of {name} is pleased.
"""


class Console(io.StringIO):
    encoding = "utf-8"


class Night:
    def __init__(self, folder, env):
        self.folder, self.env, self.home = folder.resolve() / "my 项目", env, Path(env["HOME"])
        self.folder.mkdir()
        (self.home / ".gitconfig").write_text(GIT_CONFIG)
        self.agents = self.cast({"*": {"via": "command", "argv": CREW}})
        self.ahead, self.test, self.has_slow_hooks = 0.0, TEST, False

    def cast(self, agents):
        (self.folder / "agents.json").write_text(json.dumps(agents))
        return ["--agents", str(self.folder / "agents.json")]

    def git(self, repo, *words):
        argv = ["git", "-C", self.folder / repo, *words]
        return subprocess.check_output(argv, env=self.env, encoding="utf-8").strip()

    def project(self, *deliverables, name="shop", hire=1, test=None, goal=None, more=""):
        """Write the spec, and make its repository beside it."""
        if not (self.folder / name).exists():
            self.git(".", "init", "-q", "-b", "main", name)
            (self.folder / name / "check.py").write_text(CHECK)
            self.git(name, "add", "-A")
            self.git(name, "commit", "-qm", "Begin")
        test = self.test if test is None else test
        listed = "\n".join(f"- {one}" for one in deliverables)
        fields = {"goal": goal or f"Improve the {name}", "test": f"TEST: {test}" if test else ""}
        fields["test"] += f"\n{more}"
        path = self.folder / f"{name}.md"
        path.write_text(SPEC.format(name=name, hire=hire, deliverables=listed, **fields), encoding="utf-8")
        return path

    def up(self, *args):
        """Set the team up as `team up` does, and leave the driving to the test."""
        argv = [*map(str, args), *self.agents, "--out", str(self.folder / "outputs")]
        self.run, checks = start.assemble(start.up_arguments(Parser(), argv))
        assert self.run, checks
        self.run.now = lambda: time.time() + self.ahead
        self.integration = branch_of_run(self.run, "shop")
        self.engine = engine_for(self.run)
        return self.run

    def drive(self, condition, what="the team"):
        return until(lambda: (self.engine.step(), condition())[1], timeout=120, what=what)

    def finish(self):
        self.drive(lambda: self.run.ended, "the team to end")
        return self.json("status")

    def hung(self, task, attempt=1):
        """Drive until that attempt hangs, and return its process's id."""
        path = self.home / f"{task}-{attempt}.pid"
        return int(self.drive(lambda: path.exists() and path.read_text(), f"{task} to hang"))

    def reach(self, task, state):
        self.drive(lambda: task in self.run.tasks and self.run.tasks[task].state == state, f"{task} {state}")

    def wait(self, minutes):
        """Let time pass, but never while a manager is in mid-turn, which would look like a stall."""
        for _ in range(minutes // 5):
            self.drive(
                lambda: all(out.agent.startswith(("eng", "tests")) for out in self.run.open_attempts())
            )
            self.ahead += 300
            self.engine.step()
            self.engine.step()  # for the checkpoints that the first one asked for

    def team(self, *args, cwd=None, **options):
        """`up` drives, so it gets a process of its own. So does every verb where the environment differs."""
        cwd = cwd or self.folder
        if (args[0] == "up" and "--check" not in args) or os.environ.get("HOME") != str(self.home):
            return script("orchestrate", "team", *args, env=self.env, cwd=cwd, **options)
        out, err, before = Console(), io.StringIO(), os.getcwd()
        argv = ["orchestrate.py", "team", *map(str, args)]
        os.chdir(cwd)
        try:
            with redirect_stdout(out), redirect_stderr(err), mock.patch.object(sys, "argv", argv):
                status = run_command(orchestrate.main)
        finally:
            os.chdir(before)
        return subprocess.CompletedProcess(argv, status, out.getvalue(), err.getvalue())

    def json(self, *args, **options):
        done = self.team(*args, "--json", **options)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def member(self, name, *args):
        return self.team("as", name, self.run.folder, *args)

    def brief(self, task, attempt=1):
        return (self.run.attempt_folder(task, attempt) / "brief.md").read_text(encoding="utf-8")

    def branch(self, task):
        return work_of(self.run, self.run.tasks[task]).branch

    def files(self, task):
        listed = self.git(task.partition(".")[0], "ls-tree", "--name-only", self.branch(task))
        return set(listed.split()) - {"check.py"}

    def merged(self, name="shop"):
        return set(self.git(name, "ls-tree", "--name-only", branch_of_run(self.run, name)).split()) - {
            "check.py"
        }

    def history(self, task):
        return [(attempt.agent, attempt.outcome) for attempt in self.run.attempts(task)]

    def report(self):
        return self.run.report_path.read_text(encoding="utf-8")


def facts(status):
    """Each task's part of the morning report, by id."""
    return {task["id"]: task for project in status["projects"] for task in project["tasks"]}


def refused(done, *words):
    return (
        done.returncode == 2 and "Traceback" not in done.stderr and all(one in done.stderr for one in words)
    )
