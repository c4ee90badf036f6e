"""A repository as people have them, from `team up` to one branch that passes on a fresh clone."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from baton.base.process import supervisor
from playbooks.team.night import facts
from rigs.tools import SCRIPTS, until

pytestmark = pytest.mark.real

TEST = """
```sh
test -f lib/version   # the submodule
grep -q KEY .env      # the settings
test -f deps/lint
```"""
# The second commit is held up, so that the kill comes while a hook runs.
PRE_COMMIT = """#!/bin/sh
sh deps/lint || exit
echo >>~/commits
if [ $(wc -l <~/commits) = 3 ]; then touch "$(git rev-parse --git-dir)/index.lock" ~/held; sleep 300; fi
"""
COMMIT_MSG = "#!/bin/sh\ngrep -Eq '^(feat|chore): ' \"$1\"\n"
SETUP = "mkdir -p deps && echo true >deps/lint"


def real_repository(night):
    tasks = "a: A {meet share write; resolve}", "b: B {meet share write; resolve}", "c after a,b: C {write}"
    spec = night.project(*tasks, hire=2, test=TEST, more=f"SETUP: {SETUP}\nCOPY: .env")
    shop = night.folder / "shop"
    night.git(".", "init", "-q", "lib")
    (night.folder / "lib/version").write_text("1")
    night.git("lib", "add", "-A")
    night.git("lib", "commit", "-qm", "Begin")
    night.git("shop", "submodule", "-q", "add", night.folder / "lib", "lib")
    (shop / ".gitignore").write_text(".env\ndeps/\n")
    (shop / ".env").write_text("KEY=1\n")
    night.git("shop", "add", "-A")
    night.git("shop", "commit", "-qm", "Add the library")
    for name, text in (("pre-commit", PRE_COMMIT), ("commit-msg", COMMIT_MSG)):
        (shop / ".git/hooks" / name).write_text(text)
        (shop / ".git/hooks" / name).chmod(0o755)
    return spec, shop


def test_conflicting_tasks_and_a_kill_end_in_one_branch_that_passes_on_a_fresh_clone(night):
    spec, shop = real_repository(night)
    base, up = night.git("shop", "rev-parse", "main"), ["up", spec, *night.agents]
    assert night.json(*up, "--check", cwd=shop)["overall"] == "OK"

    argv = [sys.executable, SCRIPTS / "orchestrate.py", "team", *up]
    with subprocess.Popen(argv, env=night.env, cwd=shop, stdout=subprocess.DEVNULL) as driver:
        until((night.home / "held").exists, 180)
        driver.kill()
    for claim in shop.glob("outputs/*/attempts/*.tests-*/claim"):  # as a reboot would
        assert not supervisor.stop(claim.parent)
    status = night.json(*up, cwd=shop, timeout=300)

    project, tasks = status["projects"][0], facts(status)
    assert (status["state"], project["integration_tests"], project["blockers"]) == ("done", "passed", [])
    attempts = {task["id"]: task["attempt"] for task in status["tasks"]}
    assert sorted(attempts[name] for name in tasks) == [1, 1, 2]  # only the conflict went back
    assert all(task["integrated"] and len(task["commits"]) == 1 for task in tasks.values())
    assert night.git("shop", "rev-parse", "HEAD") == base and night.git("shop", "status", "-s") == ""
    assert len(night.git("shop", "worktree", "list").splitlines()) == 1
    assert night.git("shop", "log", "--all", "--oneline", "--", ".env", "deps") == ""
    report = "".join(Path(status["report"]).read_text(encoding="utf-8").split("\n## ")[1:3])
    assert project["integration"] in report.split("\n")[2] and report.count("In it: ") == 3
    assert "bogus" not in report

    night.git(".", "clone", "-q", "--recurse-submodules", "-b", project["integration"], "shop", "fresh")
    fresh = night.folder / "fresh"
    shutil.copy(shop / ".env", fresh)
    subprocess.run(["sh", "-ec", f"{SETUP}\n{project['test_command']}"], cwd=fresh, check=True)
    assert (fresh / "shared.txt").read_text() == "a\nb\n"
    assert {path.stem for path in fresh.glob("?.txt")} == {"a", "b", "c"}
