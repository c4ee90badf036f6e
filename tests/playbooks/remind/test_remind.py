"""Reminders, in real tmux."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from baton.core.store.run import Run
from baton.driver.wiring import engine_for
from playbooks.team.night import refused
from rigs.cli_model import Bash
from rigs.tools import REPO, SCRIPTS, as_installed, script, until

real = pytest.mark.real


def remind(rig, *args):
    return rig.orchestrate("remind", *args)


def schedule(rig, pane, *args, cli="generic"):
    return remind(rig, *args, "--target", pane, "--socket", rig.tmux.socket, *(["--cli", cli] if cli else []))


def drivers(rig):
    panes = rig.tmux("list-panes", "-a", "-F", "#{window_name} #{pane_dead} #{pane_pid}").splitlines()
    return [int(line.split()[2]) for line in panes if line.startswith("driver") and line.split()[1] == "0"]


def settled(rig):
    until(lambda: not any("driver" in window for window in rig.tmux.windows()), what="the driver to leave")


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["soon", "x"], "Give the minutes first"),
        (["nan", "x"], "not a number"),
        (["0", "x", "--every"], "above 0"),
        (["5"], "give a note"),
        (["5", " "], "empty"),
        (["5", "x"], "--target"),
        (["cancel", "abc"], "no reminder"),
    ],
)
def test_bad_input_is_refused(env, args, words):
    assert refused(script("orchestrate", "remind", *args, env=env), words)


@real
def test_scenario_a_reminder_from_a_path_with_spaces_reaches_the_right_pane_as_written(rig):
    skill = rig.folder / "my skills" / "it's baton"
    for part in ("scripts", "templates"):
        shutil.copytree(REPO / part, skill / part)
    other, pane = rig.open("generic", window="pm-2"), rig.open("generic", window="pm")
    note = 'it\'s $HOME; `id` "小光" 🎯'
    argv = [sys.executable, skill / "scripts/orchestrate.py", "remind", "0.01", note, "--target", "work:pm"]
    subprocess.run(
        [*argv, "--cli", "generic", "--socket", rig.tmux.socket],
        env=as_installed(rig.env),
        cwd=skill,
        check=True,
    )

    rig.tmux.shows(pane, "OK.")
    settled(rig)
    assert rig.model.prompts == [note] and "HOME" not in rig.tmux.screen(other)
    assert sorted(path.name for path in skill.iterdir()) == ["scripts", "templates"]


@real
def test_claude_reminds_itself_and_is_not_interrupted(rig):
    call = shlex.join([sys.executable, str(SCRIPTS / "orchestrate.py"), "remind", "0", "!check the build"])

    def answer(heard):
        if heard.text != "Work":
            return "Checked."
        return Bash(call) if heard.tool_result is None else rig.held("Finished my turn.")

    rig.model.answer = answer
    pane = rig.tmux.open("claude", "--allowedTools", "Bash", cwd=rig.project)
    rig.tmux.shows(pane, "for shortcuts")
    rig.send(pane, "Work")
    until(lambda: any("busy" in one["detail"] for one in remind(rig, "list")["reminders"]))
    assert rig.model.prompts == ["Work"]
    rig.gate.set()

    rig.tmux.shows(pane, "Checked.")
    settled(rig)
    assert rig.model.prompts == ["Work", "!check the build"] and "Finished my turn." in rig.tmux.screen(pane)


@real
def test_a_restarted_driver_delivers_once_and_in_order(rig):
    rig.model.answer = lambda heard: rig.held("OK.")
    pane = rig.open("generic")
    rig.send(pane, "Work", "--cli", "generic")
    schedule(rig, pane, 0, "first")
    schedule(rig, pane, 0, "second")
    (driver,) = drivers(rig)
    os.kill(driver, signal.SIGKILL)
    until(lambda: not drivers(rig))
    rig.gate.set()

    remind(rig, "list")
    settled(rig)
    until(lambda: len(rig.model.prompts) >= 3)
    assert rig.model.prompts == ["Work", "first", "second"]


@real
def test_a_driver_killed_before_it_could_record_a_delivery_does_not_repeat_it(rig):
    pane = rig.open("generic")
    folder = Path(schedule(rig, pane, 60, "once")["run"])
    os.kill(drivers(rig)[0], signal.SIGKILL)
    run = Run(folder)
    run.now = lambda: run.get("created") + 4000
    before, engine = run.get("reminders"), engine_for(run)
    engine.drive(timeout=60)
    rig.tmux.shows(pane, "OK.")
    with run.change():
        run.put("reminders", before)
        run.reopen()
    engine_for(run).drive(timeout=60)

    assert run.state == "done" and rig.model.prompts == ["once"]


@real
def test_list_cancel_and_every(rig):
    pane = rig.open("generic")
    later, tick = schedule(rig, pane, 60, "later")["id"], schedule(rig, pane, 0.01, "tick", "--every")["id"]
    until(lambda: len(rig.model.prompts) >= 2)
    listed = script("orchestrate", "remind", "list", env=rig.env, cwd="/").stdout
    assert later in listed and "every 0.01 min" in listed

    remind(rig, "cancel", tick)
    assert [one["id"] for one in remind(rig, "list")["reminders"]] == [later]
    assert remind(rig, "cancel", later)["state"] == "done"
    settled(rig)
    assert set(rig.model.prompts) == {"tick"}


@real
def test_nothing_is_typed_into_a_shell_and_a_lost_pane_is_reported(rig):
    shell, pane = rig.tmux.open("bash", "--norc"), rig.open("generic")
    rig.tmux.shows(shell, "bash-")
    assert "nothing is typed into a shell" in schedule(rig, shell, 0, "touch ran", cli=None)["error"]
    schedule(rig, shell, 0, "touch ran")
    lost = schedule(rig, pane, 60, "hello")["id"]
    rig.tmux("kill-pane", "-t", pane)

    until(lambda: "at a shell" in remind(rig, "list")["reminders"][0]["detail"])
    assert [(one["id"], "is gone" in one["detail"]) for one in remind(rig, "list")["failed"]] == [
        (lost, True)
    ]
    assert "touch" not in rig.tmux.screen(shell)
