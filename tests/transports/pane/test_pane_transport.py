"""Plans carried out in real tmux, by real CLIs and a line-reading agent."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from rigs.cli_model import Bash, HttpError
from rigs.desk import report
from rigs.pane_plans import REPLY, attempts, briefs, generic, result, task, wait_for
from rigs.terminals import CLIS
from rigs.tools import program, script, until

pytestmark = pytest.mark.real


def test_a_plan_that_mixes_transports_completes_with_one_retry(rig):
    def answer(heard):
        return "The tests fail.\n[FAILED]" if ":codex:1]" in heard.text else REPLY

    rig.model.answer = answer
    rig.open("claude")
    lint = {"via": "command", "argv": [sys.executable, "-c", "print('Clean. [DONE]')"]}
    agents = {"claude": {"target": "work:claude"}, "codex": {"cli": "codex"}, "gemini": {"cli": "gemini"}}
    tasks = [*(task(cli, cli) for cli in CLIS), task("lint", "lint", after=CLIS)]
    run = rig.orchestrate("run", rig.plan({**agents, "lint": lint}, *tasks))
    assert attempts(run) == {
        "claude": ("done", 1),
        "codex": ("done", 2),
        "gemini": ("done", 1),
        "lint": ("done", 1),
    }
    assert sorted(briefs(rig)) == ["claude:1", "codex:1", "codex:2", "gemini:1"]
    assert [result(run, index) for index in range(3)] == [REPLY] * 3


def test_a_line_reader_is_launched_with_its_environment_and_restarted_for_another_folder(rig):
    rig.model.answer = lambda heard: REPLY
    other = rig.folder / "it's #{other};"
    other.mkdir()
    agents = {"dev": generic(rig, env={"BATON_X": "a b;"})}
    for spec, folder in ((agents, rig.project), ({"dev": {**agents["dev"], "cwd": str(other)}}, other)):
        run = rig.orchestrate("run", rig.plan(spec, task("a")))
        assert result(run) == REPLY
        assert rig.model.heard[-1].body["cwd"] == str(folder)
        assert rig.model.heard[-1].body["env"] == {
            "BATON_AGENT": "dev",
            "BATON_RUN": run["run"],
            "BATON_X": "a b;",
        }
    assert rig.tmux.windows() == ["team:dev"]


def test_a_key_that_only_the_tmux_server_has_is_masked(rig):
    rig.model.answer = lambda heard: "It took made-up-key-4711.\n[DONE]"
    rig.tmux.open("cat")
    rig.tmux("set-environment", "-g", "SERVICE_API_KEY", "made-up-key-4711")
    run = rig.orchestrate("run", rig.plan({"dev": generic(rig)}, task("a")))
    assert run["answer"] == "It took ***." and "4711" not in report(run)


@pytest.mark.parametrize("reload", [False, True])
@pytest.mark.parametrize("cli", ["claude", "generic"])
def test_each_brief_finds_a_fresh_context_with_the_role_active(rig, cli, reload):
    rig.model.answer = lambda heard: REPLY if "[baton:" in heard.text else "Role loaded."
    spec = generic(rig) if cli == "generic" else {"cli": cli}
    agents = {"dev": {**spec, "clear": True, "activate": "/o pm", "reload": reload}}
    run = rig.orchestrate("run", rig.plan(agents, task("a"), task("b")))
    assert run["state"] == "done"
    for heard in (heard for heard in rig.model.heard if "[baton:" in heard.text):
        assert "pm" in heard.earlier[-1]
        assert not any("[baton:" in text for text in heard.earlier)
    until(lambda: len(rig.model.prompts) == 4 + reload)


def test_a_reloaded_pane_takes_its_next_brief_with_no_further_steps(rig):
    rig.model.answer = lambda heard: REPLY if "[baton:" in heard.text else "Role loaded."
    agents = {"dev": {"target": rig.open("claude"), "activate": "/o pm", "reload": True}}
    for count in (3, 5):
        assert rig.orchestrate("run", rig.plan(agents, task("a")))["state"] == "done"
        until(lambda count=count: len(rig.model.prompts) >= count)
    assert ["[baton:" in text for text in rig.model.prompts] == [False, True, False, True, False]


def test_a_permission_prompt_needs_the_user_and_costs_no_attempt(rig):
    rig.model.answer = lambda heard: REPLY if heard.tool_result else Bash("touch allowed.txt")
    pane = rig.open("claude")
    run = wait_for(
        rig, rig.orchestrate("start", rig.plan({"dev": {"target": pane}}, task("a"))), "needs_user"
    )
    assert "touch allowed.txt" in str(run)
    assert not (rig.project / "allowed.txt").exists()
    # Claude Code ignores keys in a dialog's first moments.
    until(lambda: rig.tmux("send-keys", "-t", pane, "Enter") or (rig.project / "allowed.txt").exists())
    assert attempts(wait_for(rig, run, "done")) == {"a": ("done", 1)}


def test_a_trust_dialog_and_a_draft_hold_the_brief_back(rig):
    rig.model.answer = lambda heard: REPLY
    pane = rig.open("claude")
    rig.tmux("send-keys", "-t", pane, "half typed")
    rig.tmux.shows(pane, "half typed")
    agents = {"dev": {"target": pane}, "new": {"cli": "claude", "cwd": str(rig.folder)}}
    run = rig.orchestrate("start", rig.plan(agents, task("a"), task("b", "new")))
    until(lambda: all(text in str(wait_for(rig, run, "needs_user")) for text in ("half typed", "Trust this")))
    assert rig.model.prompts == []
    rig.tmux("send-keys", "-t", pane, "C-u")
    until(lambda: attempts(wait_for(rig, run, "needs_user"))["a"] == ("done", 1))


def test_an_interrupted_turn_waits_for_the_person_who_stopped_it(rig):
    rig.model.answer = lambda heard: REPLY if "go on" in heard.text else Bash("touch denied.txt")
    pane = rig.open("claude")
    run = wait_for(
        rig, rig.orchestrate("start", rig.plan({"dev": {"target": pane}}, task("a"))), "needs_user"
    )
    rig.tmux("send-keys", "-t", pane, "Escape")
    until(lambda: "interrupted" in str(rig.orchestrate("wait", run["run"], "--timeout", 4)))
    assert rig.send(pane, "go on without it")["sent"]
    assert attempts(wait_for(rig, run, "done")) == {"a": ("done", 1)}


@pytest.mark.parametrize("cli", CLIS)
def test_an_api_error_is_a_failed_attempt(rig, cli):
    rig.model.answer = lambda heard: REPLY if ":a:2]" in heard.text else HttpError(400, "Out of cheese")
    run = rig.orchestrate("run", rig.plan({"dev": {"cli": cli}}, task("a")))
    assert attempts(run) == {"a": ("done", 2)}
    assert "Out of cheese" in rig.model.prompts[-1]


@pytest.mark.parametrize("victim", ["cli", "server"])
def test_a_death_is_a_failed_attempt_and_the_retry_launches_again(rig, victim):
    def answer(heard):
        if ":a:1]" not in heard.text:
            return REPLY
        if victim == "cli":
            os.kill(int(rig.tmux("list-panes", "-a", "-F", "#{pane_pid}")), signal.SIGKILL)
        else:
            rig.tmux.kill()
        return rig.held("Too late.")

    rig.model.answer = answer
    run = rig.orchestrate("run", rig.plan({"dev": {"cli": "claude"}}, task("a")))
    assert attempts(run) == {"a": ("done", 2)}


def test_two_runs_take_turns_at_one_pane(rig):
    rig.model.answer = lambda heard: (
        f"{heard.text.split()[0]}\n[DONE]" if "[baton:" in heard.text else "Loaded."
    )
    agents = {"dev": {"target": rig.open("claude"), "clear": True, "activate": "/o pm"}}
    plans = [rig.plan(agents, task(name)) for name in "ab"]
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda plan: rig.orchestrate("run", plan), plans))
    assert [":a:1]" in result(runs[0]), ":b:1]" in result(runs[1])] == [True, True]
    assert ["[baton:" in text for text in rig.model.prompts] == [False, True, False, True]


def test_cancelling_stops_a_launched_cli_and_frees_its_pane(rig):
    rig.model.answer = lambda heard: rig.held(REPLY) if ":a:1]" in heard.text else REPLY
    agents = {"dev": {"cli": "claude", "session": "team"}}
    run = rig.orchestrate("start", rig.plan(agents, task("a")))
    until(lambda: rig.orchestrate("wait", run["run"], "--timeout", 1) and rig.model.prompts)
    assert rig.orchestrate("cancel", run["run"])["state"] == "cancelled"
    assert rig.orchestrate("run", rig.plan(agents, task("b")))["state"] == "done"


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ({}, '"target"'),
        ({"target": "work:mai"}, "work:0.0"),
        ({"target": "work:main", "cwd": "."}, "cwd would not apply"),
        ({"cli": "cluade"}, "'claude'"),
        ({"cli": "claude", "args": "--model opus"}, "list of strings"),
        ({"cli": "claude", "cwd": "missing"}, "not a folder"),
        ({"cli": "claude", "session": "a:b"}, "cannot name"),
        ({"cli": "generic"}, "command line"),
        ({"cli": "generic", "argv": ["no-such-program"]}, "not found"),
    ],
)
def test_a_wrong_spec_is_refused_before_the_run_starts(rig, spec, complaint):
    rig.tmux.open("cat")
    assert complaint in rig.orchestrate("start", rig.plan({"dev": spec}, task("a")))["error"]


# Stands in front of tmux, and kills the driver after each call that changes something.
KILLER = """#!/bin/sh
"{tmux}" "$@"
status=$?
case "$*" in
*load-buffer*) [ -e "$0.loaded" ] && rm "$0.loaded" && exit $status; touch "$0.loaded" ;;
*paste-buffer* | *send-keys* | *respawn-pane*) ;;
*set-option*) [ -e "$0.claimed" ] && exit $status; touch "$0.claimed" ;;
*) exit $status ;;
esac
kill -9 $PPID
"""


@pytest.mark.parametrize("cli", ["claude", "generic"])
def test_a_driver_killed_after_every_step_neither_loses_nor_repeats_a_message(rig, cli):
    rig.model.answer = lambda heard: REPLY if "[baton:" in heard.text else "Role loaded."
    killer = rig.folder / "bin/tmux"
    killer.parent.mkdir()
    killer.write_text(KILLER.format(tmux=program("tmux")))
    killer.chmod(0o755)
    env = {**rig.env, "PATH": f"{killer.parent}:{rig.env['PATH']}"}
    spec = generic(rig) if cli == "generic" else {"cli": cli}
    command, kills = ["run", rig.plan({"dev": {**spec, "clear": True, "activate": "/o pm"}}, task("a"))], 0
    while script("orchestrate", *command, env=env, cwd=rig.project).returncode == -signal.SIGKILL:
        command, kills = ["wait"], kills + 1
    assert kills >= 8
    assert attempts(rig.orchestrate("wait")) == {"a": ("done", 1)}
    assert ["[baton:" in text for text in rig.model.prompts] == [False, True]


def test_scenario_startup_race_a_dialog_that_comes_late_gets_no_key(rig):
    slow = {"cli": "claude", "argv": ["sh", "-c", "sleep 8; exec claude"], "cwd": str(rig.folder)}
    run = rig.orchestrate("run", rig.plan({"dev": slow}, task("a")))
    assert (run["state"], attempts(run)) == ("needs_user", {"a": ("running", 1)})
    assert "Trust this" in run["questions"][0]["text"]
    assert rig.model.prompts == []
