"""Whole requests on two kinds of package, as developers have them installed, with the real headless CLIs.

Each ends in a branch that passes on a fresh clone. The user's checkout, stash and environment stay the same.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from rigs.cli_model import Bash, Write, cli_model
from rigs.clis import cli_env
from rigs.desk import Desk, report
from rigs.repos import BACKEND, GIT_CONFIG, INSTALL
from rigs.tools import until

pytestmark = pytest.mark.real


class Python:
    """A src layout, installed with `pip install -e .` into the user's active environment."""

    files = {
        **BACKEND,
        ".gitignore": "__pycache__\n",
        "src/shop/__init__.py": "",
        "src/shop/base.py": "PRICE = 1\n",
        "tests/test_prices.py": """import importlib, pkgutil, unittest, shop
class Prices(unittest.TestCase):
    def test_each_is_positive(self):
        for module in pkgutil.iter_modules(shop.__path__):
            self.assertGreater(importlib.import_module("shop." + module.name).PRICE, 0)
""",
    }
    test, install, repo = "python -m unittest discover -s tests", INSTALL, {"setup": INSTALL}

    def make_environment(self, shop):
        shop.sh(f"{shlex.quote(sys.executable)} -m venv ../tools")
        shop.env.update(VIRTUAL_ENV=str(shop.folder / "tools"))

    def module(self, name, price):
        return f"src/shop/{name}.py", f"PRICE = {price}\n"


class Node:
    """A workspace whose tests run its own program, which npm has linked in node_modules/.bin and on PATH."""

    files = {
        ".gitignore": "node_modules\n",
        ".npmrc": "package-lock=false\noffline=true\naudit=false\nfund=false\nupdate-notifier=false\n",
        "package.json": json.dumps(
            {"name": "top", "workspaces": ["shop"], "scripts": {"test": "shop-check"}}
        ),
        "shop/package.json": json.dumps(
            {"name": "shop", "version": "1.0.0", "bin": {"shop-check": "check.js"}}
        ),
        "shop/prices/base.js": "module.exports = 1\n",
        "shop/check.js": """#!/usr/bin/env node
for (const name of require("fs").readdirSync(__dirname + "/prices"))
  require("assert").ok(require("./prices/" + name) > 0, name)
""",
    }
    test, install, repo = "npm test", "npm install", {"copy": ["node_modules"]}

    def make_environment(self, shop):
        shop.sh("chmod +x shop/check.js; npm install --offline --no-audit --global --prefix ../tools ./shop")

    def module(self, name, price):
        return f"shop/prices/{name}.js", f"module.exports = {price}\n"


class Shop(Desk):
    def __init__(self, folder, kind, model):
        super().__init__(folder)
        self.kind, self.repo = kind, self.folder / "shop"
        self.env = cli_env(folder / "home", model, [self.folder, self.repo])
        self.env["PATH"] = f"{self.folder}/tools/bin:{self.env['PATH']}"
        Path(self.env["HOME"], ".gitconfig").write_text(GIT_CONFIG)
        for name, text in kind.files.items():
            (self.repo / name).parent.mkdir(parents=True, exist_ok=True)
            (self.repo / name).write_text(text)
        kind.make_environment(self)
        self.sh(f"{kind.install}; git init -q; git add .; git commit -qm Begin; {kind.test}")
        self.sh("echo stashed >>.gitignore; git stash -q; echo draft >notes.txt")
        self.before = self.users_things()

    def sh(self, text, folder=None):
        done = subprocess.run(["sh", "-ec", text], cwd=folder or self.repo, env=self.env, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.decode().strip()

    def users_things(self):
        paths = [*self.repo.rglob("*"), *self.folder.glob("tools/**/*")]
        own = [path for path in paths if not {".git", "__pycache__"}.intersection(path.parts)]
        files = {
            path: os.readlink(path) if path.is_symlink() else hashlib.sha256(path.read_bytes()).digest()
            for path in own
            if path.is_symlink() or path.is_file()
        }
        return files, self.sh(
            "git stash list --format=%H; git rev-parse HEAD; git status -sb; git worktree list"
        )

    def delivered(self, branch):
        """The files that the branch changes, once it has passed on a fresh clone in a fresh environment."""
        assert self.users_things() == self.before
        (self.folder / "fresh").mkdir()
        self.sh(f"git clone -q -b {branch} . ../fresh/shop")
        self.env["PATH"] = self.env["PATH"].replace("/tools/bin", "/fresh/tools/bin", 1)
        self.folder, self.repo = self.folder / "fresh", self.folder / "fresh/shop"
        self.kind.make_environment(self)
        self.sh(f"{self.kind.install}; {self.kind.test}")
        return {
            name: (self.repo / name).read_text()
            for name in self.sh("git diff --name-only origin/main").split()
        }


class Model:
    """Writes the module that its task names. It gets `wrong` ones wrong at first, and says all is well."""

    def __init__(self, kind):
        self.kind, self.steps, self.wrong, self.briefs, self.tested = kind, {}, set(), {}, {}

    def __call__(self, heard):
        _, _, task, attempt = heard.text.partition("]")[0].split(":")
        if heard.tool_result is None:
            self.briefs[task] = heard.text
            self.steps[task] = self.turn(task, int(attempt), heard)
        return self.steps[task].send(heard.tool_result)

    def turn(self, task, attempt, heard):
        brief = heard.text
        if task.endswith(".review"):
            yield "It does what was asked.\nVERDICT: PASS\n[DONE]"
        elif task.endswith(".pick"):
            best = next(part[0] for part in brief.split("## Try ")[1:] if "= 5" in part)
            yield f"It has the right price.\nCHOICE: {best}\n[DONE]"
        elif task.startswith("pm-"):
            team = re.search(r"`([^`]+ team as [^`]+?) tell\b", brief)[1]
            order = (
                "add tea 'Price tea' --for D1"
                if task.endswith(".plan")
                else "evidence S1 'I read the module.'"
            )
            yield Bash(f"{team} {order}")
            yield "Noted.\n[DONE]"
        else:
            price = -1 if task in self.wrong and attempt == 1 else {"codex": 5}.get(heard.cli, 2)
            path, text = self.kind.module(re.search(r"Price (\w+)", brief)[1], price)
            yield Write(f"{re.search('Work only in (.+)', brief)[1]}/{path}", text)
            self.tested[task, attempt] = yield Bash(self.kind.test)
            yield "Added it, and the tests pass.\n[DONE]"


@pytest.fixture(params=[Python, Node])
def model(request):
    return Model(request.param())


@pytest.fixture
def shop(tmp_path, model):
    with cli_model(model) as served:
        shop = Shop(tmp_path, model.kind, served)
        yield shop
        shop.plain("cancel")


AGENTS = {
    name: {"via": "command", "cli": name, "permissions": "edits"} for name in ("claude", "codex", "gemini")
}


def priced(shop, name, agent, **fields):
    return {"id": name, "agent": agent, "prompt": f"Price {name}", "check": shop.kind.test.split(), **fields}


def test_two_parallel_changes_and_a_review(shop, model):
    model.wrong = {"tea"}
    tasks = priced(shop, "tea", "claude", review="codex"), priced(shop, "cup", "codex")
    run = shop.json(
        "run", shop.plan(*tasks, agents=AGENTS, repo={"path": "shop", **shop.kind.repo}), timeout=600
    )

    assert (run["state"], run["tasks"][0]["attempt"]) == ("done", 2), run
    assert "AssertionError" in model.tested["tea", 1]  # the agent's own test run saw its own code too
    path, text = shop.kind.module("tea", 2)
    assert f"+{text}" in model.briefs["tea.review"] and "the tests pass on a clean checkout" in report(run)
    assert shop.delivered(run["branches"][0]["branch"]) == dict([(path, text), shop.kind.module("cup", 5)])


def test_a_pick_among_the_three_clis(shop, model):
    model.wrong = {"tea.gemini"}
    task = priced(shop, "tea", list(AGENTS), pick={"by": "claude"})
    run = shop.json("run", shop.plan(task, agents=AGENTS, repo="shop", retry_max=1), timeout=600)

    assert (run["state"], run["picks"]) == ("done", {"tea": "tea.codex"}), run
    assert model.briefs["tea.pick"].count("## Try") == 2 and "It has the right price." in report(run)
    assert shop.delivered(run["branches"][0]["branch"]) == dict([shop.kind.module("tea", 5)])


def test_a_team_with_a_follow_up(shop, model):
    model.wrong, kind = {"shop.cup"}, shop.kind
    setup = f"SETUP: {kind.repo['setup']}" if "setup" in kind.repo else "COPY: node_modules"
    spec = f"GOAL: Sell tea\nREPO: shop\n{setup}\nTEST: {kind.test}\n"
    spec += "## Deliverables\n- Tea\n## Success criteria\n- It has a price."
    (shop.folder / "spec.md").write_text(spec)
    (shop.folder / "agents.json").write_text(json.dumps({"*": AGENTS["claude"]}))
    first = shop.json(
        "team", "up", "spec.md", "--agents", "agents.json", "--permissions", "edits", timeout=600
    )
    assert first["state"] == "done", first
    shop.json("team", "add", "cup", "Price cup")
    run = until(lambda: (now := shop.json("team", "status"))["state"] != "running" and now, 600)

    assert (run["state"], run["branches"][0]["branch"]) == ("done", first["branches"][0]["branch"])
    assert ("shop.cup", 2) in model.tested and "D1 Tea · tea is in the branch" in report(run)
    assert "met, says pm-shop: I read the module." in report(run)
    assert shop.delivered(run["branches"][0]["branch"]) == dict(
        [kind.module("tea", 2), kind.module("cup", 2)]
    )
