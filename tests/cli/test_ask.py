"""What `ask` does before any CLI starts, and what a run prints where there is no terminal."""

import json
import subprocess
import sys

import pytest

from baton import VERSION
from rigs.desk import task
from rigs.tools import SCRIPTS

pytestmark = pytest.mark.heavy


@pytest.fixture
def bare(desk, tmp_path):
    """A machine with no coding CLI."""
    desk.env["PATH"] = str(tmp_path)
    return desk


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["codex", "Why?"], "npm install -g @openai/codex"),
        (["cluade", "Why?"], "Did you mean 'claude'"),
        (["，", "Why?"], "name the agents"),
        (["claude", " "], "say what to do"),
        (["claude", "Fix it", "--check", "no-such-program -q"], "program that is installed"),
    ],
)
def test_a_mistake_gets_one_message_and_starts_nothing(bare, arguments, said):
    done = bare.plain("ask", *arguments)
    assert (done.returncode, done.stdout) == (2, "") and said in done.stderr
    assert "Traceback" not in done.stderr and not (bare.folder / "outputs").exists()


def test_a_pipe_that_stays_silent_is_named(bare):
    argv = [sys.executable, SCRIPTS / "orchestrate.py", "ask", "claude", "Why?"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(argv, env=bare.env, cwd=bare.folder, text=True, **pipes) as asking:
        assert "< /dev/null" in asking.stderr.readline()


def test_the_version_is_the_changelogs_latest(desk):
    assert desk.plain("--version").stdout == f"Baton {VERSION}\n"
    assert (SCRIPTS.parent / "CHANGELOG.md").read_text(encoding="utf-8").split("\n## ")[1].startswith(VERSION)


def test_a_pipe_gets_a_line_for_each_change_on_stderr_and_json_gets_none(desk):
    plan = desk.plan(task("a", {"err": "No disk.", "exit": 1}, {"say": "[DONE]"}), task("b", after=["a"]))
    done = desk.plain("run", plan)
    changes = [line.split()[1:3] for line in done.stderr.splitlines()]
    assert changes[-1] == ["b", "done"] and changes.count(["a", "done"]) == 1
    assert "No disk." in done.stderr and "\033" not in done.stderr and "running" not in done.stdout
    done = desk.plain("run", plan, "--json")
    assert done.stderr == "" and json.loads(done.stdout)["state"] == "done"


def test_with_no_terminal_a_question_is_never_waited_for(desk):
    argv = [sys.executable, SCRIPTS / "orchestrate.py", "run", desk.plan(task("a", approve=True))]
    with subprocess.Popen(argv, env=desk.env, cwd=desk.folder, stdin=subprocess.PIPE) as running:
        assert running.wait(60) == 1


def test_log_follows_a_run_that_another_process_drives(desk):
    with desk.spawn("run", desk.plan(task("a", {"gate": desk.gate(), "say": "Fine.\n[DONE]"}))) as driver:
        desk.started("a")
        with desk.spawn("log", "--follow") as follower:
            first = follower.stdout.readline()
            desk.open()
            rest = follower.stdout.read()
        driver.communicate()
    assert "done" not in first and "a#1" in rest and "done" in rest
