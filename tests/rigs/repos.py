"""A real git repository, and worktrees in which a shell plays the agent."""

import json
import os
import shlex
import subprocess
from pathlib import Path

from baton import git
from baton.core.store.folders import find_run
from baton.driver.wiring import hooks_for
from baton.git import Repo, integration, trial
from baton.git.checkout import Checkout
from baton.git.commits import Subject
from playbooks import quick

SUBJECT = Subject("Task", "api", "Add the API.")
GIT_CONFIG = """[user]
name = Baton Test
email = test@example.com
[init]
defaultBranch = main
[protocol "file"]
allow = always
"""


def sh(folder, text):
    return subprocess.check_output(["sh", "-ec", text], cwd=folder, text=True).strip()


class Shop:
    def __init__(self, folder, prepare="true", hooks=None, **fields):
        self.folder, self.repo, self.log = folder, folder / "shop", folder / "log"
        sh(folder, f"git init -q shop; cd shop; echo a >a; {prepare}; git add .; git commit -qm Begin")
        for name, text in (hooks or {}).items():
            (self.repo / ".git/hooks" / name).write_text(f"#!/bin/sh\n{text}\n")
            (self.repo / ".git/hooks" / name).chmod(0o755)
        base = git.head(self.repo)
        self.project = Repo("shop", str(self.repo), "main", base, test="true")._replace(**fields)

    def task(self, work, name="api"):
        opened = Checkout(self.project, self.folder / "run" / name, f"feature/{name}")
        with opened.held():
            opened.open(self.project.base, self.log)
        sh(opened.folder, work)
        return opened

    def hand_in(self, task, *others):
        verdict = integration.combine(task, SUBJECT, self.project.base, others)
        tip = others[-1] if others else self.project.base
        return dict(
            (
                verdict
                if verdict.faults
                else integration.examine(task, tip, "test", self.log, [self.project.test])
            ).faults
        )

    def files(self, task):
        return task.git("ls-tree", "-r", "--name-only", "HEAD").split()

    def trial(self):
        checks = {check.name: check for check in trial.attempt(self.project, False, self.log)}
        trial.tidy(self.project)
        assert sh(self.repo, "git worktree list | wc -l; git branch; git status -s") == "1\n* main"
        return checks


# A build backend that does for a src layout what setuptools does, so that no test needs a download.
INSTALL = "pip install -q --no-index --disable-pip-version-check --no-build-isolation -e ."
BACKEND = {
    "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    "backend.py": """import os, zipfile
def build_editable(folder, config_settings=None, metadata_directory=None):
    name, info = "shop-1.0-py3-none-any.whl", "shop-1.0.dist-info"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("shop.pth", "import sys; sys.path.append(%a)" % os.path.abspath("src"))
        wheel.writestr(info + "/METADATA", "Metadata-Version: 2.1\\nName: shop\\nVersion: 1.0\\n")
        wheel.writestr(info + "/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(info + "/RECORD", "")
    return name
""",
}


class Developer:
    """Runs plans on a `Shop` in this process. Each agent is a few lines of shell."""

    def __init__(self, shop):
        self.folder, self.repo, self.agents = shop.folder, shop.repo, {}

    def agent(self, name, work, **spec):
        """Its briefs are kept in NAME.briefs."""
        briefs = shlex.quote(str(self.folder / f"{name}.briefs"))
        script = f"cat >>{briefs}\n{work}\necho Did it.; echo [DONE]"
        self.agents[name] = {"via": "command", "argv": ["sh", "-ec", script], **spec}
        return name

    def task(self, name, work, cwd=None, **fields):
        agent = self.agent(name, work, **({"cwd": str(cwd)} if cwd else {}))
        return {"id": name, "agent": agent, "prompt": f"Make {name}", **fields}

    def call(self, *args):
        return quick.call([*args], dict(os.environ), self.folder)

    def json(self, *args):
        done = self.call(*args, "--json")
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def plan(self, *tasks, **fields):
        path = self.folder / "plan.json"
        path.write_text(
            json.dumps({"goal": "Improve the shop", "agents": self.agents, "tasks": tasks, **fields})
        )
        return path

    def run(self, *tasks, **fields):
        return self.json("run", self.plan(*tasks, **fields))

    def finish(self, run):
        return self.json("wait", run["run"])

    def briefs(self, name):
        return (self.folder / f"{name}.briefs").read_text(encoding="utf-8")

    def notices(self, run):
        return list(hooks_for(find_run(run["run"])).notices())

    def report(self, run, suffix=".md"):
        return Path(run["report"]).with_suffix(suffix).read_text(encoding="utf-8")
