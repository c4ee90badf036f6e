"""A supervised program runs once, its output is capped, and stopping it leaves nothing behind."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from baton.base import locks
from baton.base.process import posix, supervisor, table
from rigs.desk import is_alive
from rigs.tools import until

# What 83ccb8c ran in place of today's supervisor.
RELEASED = """set -C; echo $$ >"$0/claim" || exit
"$@" <"$0/brief.md" >|"$0/stdout" 2>|"$0/stderr"; echo $? >|"$0/exit" """
NOTE_PID = "echo $$ >pid.tmp; mv pid.tmp pid; exec sleep 300"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(posix, "GRACE", 0.1)
    monkeypatch.setattr(supervisor, "DRAIN", 0.5)
    path = tmp_path / "尝试 $(1)"
    path.mkdir()
    yield path
    supervisor.stop(path)


def start(folder, script):
    supervisor.start(folder, ["sh", "-c", script], folder, os.environ)


def status_of(folder):
    until(lambda: supervisor.state(folder).phase == "ended")
    return supervisor.state(folder).status


def noted_pid(folder):
    until((folder / "pid").exists)
    return int((folder / "pid").read_text())


def test_a_program_runs_once_with_its_brief(folder):
    (folder / "brief.md").write_text("任务", encoding="utf-8")
    assert supervisor.state(folder) == ("unstarted", None)
    for _ in range(2):
        start(folder, "cat; echo once >>runs; echo oops >&2; exit 3")
        assert supervisor.state(folder).phase != "unstarted"
    assert status_of(folder) == 3
    said = [(folder / name).read_text(encoding="utf-8") for name in ("stdout", "stderr", "runs")]
    assert said == ["任务", "oops\n", "once\n"]


def test_a_program_that_was_stopped_first_never_starts(folder):
    assert supervisor.stop(folder) == []
    start(folder, "touch ran")
    assert status_of(folder) is None and not (folder / "ran").exists()


def test_a_missing_folder_or_program_is_an_error(folder):
    with pytest.raises(OSError):
        supervisor.start(folder, ["true"], folder / "gone", os.environ)
    supervisor.start(folder, ["no-such-program"], folder, os.environ)
    assert status_of(folder) == 127 and "no-such-program" in (folder / "stderr").read_text(encoding="utf-8")


def test_output_is_capped_but_the_programs_own_files_are_not(folder):
    size = 2 * supervisor.MAX_OUTPUT + 1000
    start(folder, f"head -c {size} /dev/zero | tee own && cat own >&2")
    assert status_of(folder) == 0
    sizes = [(folder / name).stat().st_size for name in ("stdout", "stderr", "own")]
    assert sizes == [supervisor.MAX_OUTPUT, supervisor.MAX_OUTPUT, size]
    for name in ("stdout", "stderr", "own"):
        (folder / name).unlink()


@pytest.mark.parametrize(
    "child",
    [
        f"sh -c 'trap \"\" TERM; {NOTE_PID}' &",
        f"setsid sh -c 'trap \"\" TERM; {NOTE_PID}' >/dev/null 2>&1 &",
        f"(setsid sh -c '{NOTE_PID}' >/dev/null 2>&1 &);",
        f"(env -i setsid sh -c 'trap \"\" TERM; {NOTE_PID}' >/dev/null 2>&1 &);",
        f"sh -c '{NOTE_PID}' & until [ -e pid ]; do sleep .01; done; kill -STOP $!;",
    ],
    ids=["ignores-sigterm", "own-session", "orphan", "orphan-with-no-environment", "suspended"],
)
def test_stopping_ends_the_whole_tree(folder, child):
    start(folder, f"trap 'exit 0' TERM; {child} sleep 300 & wait")
    pid = noted_pid(folder)
    assert supervisor.stop(folder) == []
    assert not is_alive(pid)
    assert supervisor.state(folder) == ("ended", None)


@pytest.mark.parametrize("output", ["", ">/dev/null 2>&1"])
def test_a_daemon_is_not_the_program_at_work(folder, output):
    start(folder, f"setsid sh -c '{NOTE_PID}' {output} & echo answer")
    assert status_of(folder) == 0 and (folder / "stdout").read_text() == "answer\n"
    pid = noted_pid(folder)
    assert is_alive(pid)
    assert supervisor.stop(folder) == [] and not is_alive(pid)
    assert status_of(folder) == 0


def test_a_program_outlives_its_supervisor(folder):
    start(folder, "touch began; until [ -e go ]; do sleep .01; done; echo answer")
    until((folder / "began").exists)
    os.kill(int((folder / "claim").read_text()), signal.SIGKILL)
    assert supervisor.state(folder).phase == "running"
    (folder / "go").touch()
    assert status_of(folder) == 0 and (folder / "stdout").read_text() == "answer\n"


def test_a_program_with_a_supervisor_of_its_own_goes_on(folder):
    inner = folder / "inner"
    code = (
        f"import os, pathlib, sys, time; sys.path.insert(0, {str(Path(supervisor.__file__).parents[3])!r});"
        "from baton.base.process import supervisor;"
        f"supervisor.start(pathlib.Path('inner'), ['sh', '-c', {NOTE_PID!r}], '.', os.environ);"
        "time.sleep(300)"
    )
    supervisor.start(folder, [sys.executable, "-Bc", code], folder, os.environ)
    pid = noted_pid(folder)
    assert supervisor.stop(folder) == [] and is_alive(pid)
    assert supervisor.stop(inner) == [] and not is_alive(pid)


def test_what_cannot_be_stopped_is_named(folder, monkeypatch):
    start(folder, NOTE_PID)
    pid, kill = noted_pid(folder), os.kill
    until(lambda: Path(f"/proc/{pid}/comm").read_text() == "sleep\n")

    def as_another_user(target, number):
        if target == pid:
            raise PermissionError
        kill(target, number)

    with monkeypatch.context() as patch:
        patch.setattr(os, "kill", as_another_user)
        assert supervisor.stop(folder) == [f"sleep (pid {pid})"]


@pytest.mark.real
def test_without_proc_the_tree_is_found_by_ps(folder, monkeypatch):
    monkeypatch.setattr(table, "has_proc", lambda: False)
    start(folder, f"setsid sh -c '{NOTE_PID}' >/dev/null 2>&1 &")
    pid = noted_pid(folder)
    assert status_of(folder) == 0
    assert supervisor.stop(folder) == [] and not is_alive(pid)


def test_a_worker_that_the_first_release_started_is_read_and_stopped(folder):
    (folder / "brief.md").touch()
    alive = locks.acquire(folder / "alive")
    argv = ["/bin/sh", "-c", RELEASED, folder, "sh", "-c", f"(setsid sh -c '{NOTE_PID}' &); sleep 300"]
    env = {"PATH": os.environ["PATH"], "BATON_RESULT": str(folder / "1.md")}
    with subprocess.Popen(argv, cwd=folder, env=env, start_new_session=True, pass_fds=[alive]):
        locks.release(alive)
        pid = noted_pid(folder)
        assert supervisor.state(folder).phase == "running"
        assert supervisor.stop(folder, f"BATON_RESULT={env['BATON_RESULT']}") == []
    assert not is_alive(pid) and supervisor.state(folder) == ("ended", None)
