"""Baton on a model of macOS: see rigs/mac."""

import os
import re
import signal
import subprocess
import sys

import pytest

from rigs.desk import is_alive, task
from rigs.mac import keeping_awake, on_mac
from rigs.tools import SCRIPTS, until

pytestmark = pytest.mark.real

JOB = "(sh -c 'echo $$ >{0}.tmp; mv {0}.tmp {0}; exec sleep 300' >/dev/null 2>&1 &)"


@pytest.fixture
def mac(desk):
    desk.env = on_mac(desk.env)
    return desk


@pytest.fixture
def job_in():
    """Gives the pid of the JOB that wrote a file, and ends it after the test."""
    pids = []

    def job_in(path):
        until(path.exists)
        pids.append(int(path.read_text()))
        return pids[-1]

    yield job_in
    for pid in filter(is_alive, pids):
        os.kill(pid, signal.SIGKILL)


def start_shell(mac, line):
    """A worker that runs a line as a coding CLI does, in a shell with a session of its own."""
    argv = ["sh", "-c", 'setsid sh -c "$0"; touch ended; sleep 300', line]
    return mac.start(task("a"), agents={"*": {"via": "command", "argv": argv}})


def test_a_driver_keeps_the_machine_awake_while_agents_work_but_not_while_a_person_is_awaited(mac):
    asks = task("a", {"gate": mac.gate(), "say": "Which?\n[BLOCKED]"}, {"gate": mac.gate("never")})
    with mac.spawn("drive", mac.start(asks)["run"]) as driver:
        try:
            [first] = until(lambda: keeping_awake(mac.env))
            assert is_alive(first)
            mac.open()
            until(lambda: not is_alive(first))
            mac.json("retry", "--task", "a", "--answer", "This one.")
            second = until(lambda: list(filter(is_alive, keeping_awake(mac.env))))
        finally:
            driver.kill()
    until(lambda: not any(map(is_alive, second)), what="a killed driver to let the machine sleep")
    mac.open("never")


def test_cancel_stops_a_background_job_whose_shell_still_runs(mac, job_in):
    start_shell(mac, f"{JOB.format('pid')}; sleep 300")
    job = job_in(mac.folder / "pid")
    assert mac.plain("cancel").returncode == 0 and not is_alive(job)


def test_cancel_names_a_job_whose_shell_has_ended_and_not_the_users_own(mac, job_in, tmp_path):
    start_shell(mac, JOB.format("pid"))
    until((mac.folder / "ended").exists)
    subprocess.run(["sh", "-c", JOB.format("pid")], cwd=tmp_path, start_new_session=True)
    ours, theirs = job_in(mac.folder / "pid"), job_in(tmp_path / "pid")
    done = mac.plain("cancel")
    assert done.returncode == 1 and set(re.findall(r"\(pid (\d+)\)", done.stdout)) == {str(ours)}
    assert is_alive(theirs)


def test_a_cli_and_its_settings_are_found_under_paths_with_spaces(rig, tmp_path):
    folder = tmp_path / "资源库/Application Support/bin"
    folder.mkdir(parents=True)
    (folder / "node").symlink_to(os.path.realpath(sys.executable))
    (folder / "gemini").write_text("print('ready'); input()")
    home = tmp_path / "我的 second home"
    pane = rig.tmux.open("env", f"GEMINI_CLI_HOME={home}", folder / "node", folder / "gemini", "--yolo")
    rig.tmux.shows(pane, "ready")
    probe = (
        f"from baton.terminal.pane import Terminal;"
        f"found = Terminal.find({pane!r}, {str(rig.tmux.socket)!r});"
        "found.look(); print(found.profile.name, found.process.folder('GEMINI_CLI_HOME', ''))"
    )
    said = subprocess.check_output(
        [sys.executable, "-Bc", probe], cwd=SCRIPTS, env=on_mac(rig.env), text=True
    )
    assert said == f"gemini {home}\n"
