"""What the real CLIs do unasked under each policy, and what their turns are counted as."""

import re
import subprocess
from pathlib import Path

import pytest

from baton.policy import permissions
from baton.terminal import launch
from baton.terminal.profile import profile
from baton.terminal.tmux import Tmux
from rigs.cli_model import Read, Write
from rigs.pane_plans import REPLY, attempts, task

pytestmark = pytest.mark.real
LONG = "The password is rosebud.\n" + "filler\n" * 400  # too long to be quoted in a brief


def git(rig, *args):
    identity = "[user]\nname = T\nemail = t@example.invalid\n"
    (rig.folder / "home/.gitconfig").write_text(identity)
    return subprocess.check_output(["git", *map(str, args)], cwd=rig.project, env=rig.env, text=True)


def plan_with_input(rig, spec):
    (rig.folder / "notes.md").write_text(LONG)
    return rig.plan({"dev": spec}, task("a", inputs=[str(rig.folder / "notes.md")]))


@pytest.mark.parametrize(("cli", "out"), [("claude", "../runs"), ("codex", "../runs"), ("gemini", "outputs")])
def test_a_pane_reads_what_its_brief_names_and_writes_its_artifacts_unasked(rig, cli, out):
    def answer(heard):
        named = re.search(r"(?m)^- notes.md: (.*)", heard.text)[1]
        artifacts = re.search(r"for the user in: (.*)", heard.text)[1]
        return [Read(named), Write(f"{artifacts}/made.txt", "made"), REPLY][len(rig.model.heard) - 1]

    rig.model.answer = answer
    git(rig, "init", "-q")
    level = {} if cli == "claude" else {"permissions": "edits"}
    run = rig.orchestrate("run", plan_with_input(rig, {"cli": cli, **level}), "--out", out)
    assert attempts(run) == {"a": ("done", 1)}, run["questions"]
    assert "rosebud" in rig.model.heard[1].tool_result
    assert [Path(path).read_text() for path in run["tasks"][0]["artifacts"]] == ["made"]
    assert run["tasks"][0]["usage"] == {"input": 30, "output": 15, "cached": 0, "usd": None}
    assert run["tasks"][0]["tool_calls"] == 2
    assert git(rig, "status", "--porcelain") == ""


@pytest.mark.parametrize("cli", ["claude", pytest.param("gemini", marks=pytest.mark.long)])
def test_a_pane_that_cannot_be_given_the_runs_folder_gets_the_texts_in_its_brief(rig, cli):
    rig.model.answer = lambda heard: REPLY
    spec = {"target": rig.open(cli)} if cli == "claude" else {"cli": cli}
    run = rig.orchestrate("run", plan_with_input(rig, spec), "--out", "../runs")
    assert run["state"] == "done"
    assert LONG.strip() in rig.model.prompts[0]
    assert "/notes.md" not in rig.model.prompts[0]


@pytest.mark.parametrize(("cli", "shown"), [("claude", "auto mode on"), ("codex", "Ask Codex")])
def test_auto_is_the_clis_own_mode(inside, cli, shown):
    policy = permissions.policy({"permissions": "auto"}, inside.project, inside.project)
    window = launch.cli_window(cli, "new", "dev", inside.project, profile(cli).policy_args(policy))
    terminal, blocked = launch.launch(Tmux(inside.tmux.socket), window)
    assert not blocked
    inside.tmux.shows(terminal.pane.id, shown)
