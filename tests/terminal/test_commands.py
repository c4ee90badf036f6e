"""tmux_send.py and detect_done.py, as far as they go without tmux."""

import json
import shutil
import subprocess
import sys

import pytest

from rigs.tools import REPO, SCRIPTS, script, script_json

HANDOFF = "Drafted.\r\n\r\n🎯 HANDOFF TO Dev: *develop-story 1.1 src/*.py\r\n"


@pytest.mark.parametrize(
    ("reply", "marker", "status"),
    [
        ("\ufeffAll tests pass. **【done】**\r\n\r\n", "DONE", 0),
        ("The build broke.\n[FAILED]", "FAILED", 2),
        ("Which database?\n[BLOCKED]", "BLOCKED", 1),
        ("When I finish I will write [DONE]", None, 1),
        (HANDOFF + "[FAILED]", "FAILED", 2),
        ("", None, 1),
    ],
)
def test_a_reply_is_done_only_when_it_ends_with_the_marker(env, reply, marker, status):
    done = script("detect_done", "-", "--json", env=env, stdin=reply)
    seen = json.loads(done.stdout)
    assert (seen["done"], seen["marker"], seen["handoff"], done.returncode) == (
        status == 0,
        marker,
        None,
        status,
    )


def test_a_handoff_is_done_and_keeps_its_arguments(env):
    assert script_json("detect_done", "-", env=env, stdin=HANDOFF) == {
        "done": True,
        "marker": None,
        "handoff": {"to": "dev", "command": "*develop-story 1.1 src/*.py"},
        "evidence": "handoff in reply",
    }


def test_a_captured_prompt_shows_its_question(env):
    screen = REPO / "tests/data/screens/codex/permission_prompt_w80.txt"
    done = script("detect_done", "--screen", screen, "--cli", "Codex", env=env)
    assert done.returncode == 1
    assert "needs_input" in done.stdout
    assert "touch cleaned.txt" in done.stdout


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        (["detect_done"], "required"),
        (["detect_done", "missing.txt"], "cannot read"),
        (["detect_done", "--screen", "-"], "--cli"),
        (["detect_done", "--screen", "-", "--cli", "gemni"], "'gemini'"),
        (["detect_done", "-", "--wait", "5"], "--target"),
        (["detect_done", "--target", "a:b"], "headless CLI"),
        (["tmux_send", "a:b", "hello"], "headless CLI"),
        (["tmux_send", "a:b", "--wait", "1", "--", "-n"], "headless CLI"),
        (["tmux_send", "a:b"], "give the text once"),
        (["tmux_send", "a:b", "hello", "--file", "-"], "give the text once"),
        (["tmux_send", "a:b", " \n"], "empty"),
        (["tmux_send", "a:b", "hello", "--slash"], "no slash command"),
        (["tmux_send", "a:b", "hello", "--agent", "pm\nand more"], "no role name"),
        (["tmux_send", "a:b", "hello", "--wait", "-1"], "0 or more"),
    ],
)
def test_bad_input_gets_one_message(env, command, complaint):
    done = script(*command, env={**env, "PATH": ""})
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert complaint in done.stderr


def test_a_new_cli_takes_one_new_file(env, tmp_path):
    scripts = shutil.copytree(SCRIPTS, tmp_path / "scripts")
    (scripts / "baton/clis/parrot").mkdir()
    (scripts / "baton/clis/parrot/screen.py").write_text(
        "from baton.terminal.profile import Profile\n"
        "PROFILE = Profile()\n"
        "vars(PROFILE).update(name='parrot', box_top='===', box_bottom='===', box_prompt='>', bullet='@ ')\n"
    )
    argv = [sys.executable, scripts / "detect_done.py", "--screen", "-", "--cli", "parrot"]
    assert subprocess.run(argv, input=b"@ Fine. [DONE]\n===\n>\n===\n", env=env).returncode == 0
