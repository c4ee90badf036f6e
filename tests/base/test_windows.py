"""Baton on Windows Python under wine, in a folder whose name the ANSI code page cannot spell."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from rigs.tools import REPO, SCRIPTS, until
from rigs.wine import PYTHON, windows_path, wine

pytestmark = pytest.mark.real

NAME = "José 的项目 R&D"
ECHO_ARGUMENTS = "import json, sys; print(json.dumps(sys.argv[1:])); print('[DONE]')"
# The middle process ends at once, so that only the job object ties the last one to the worker.
LEAVES_AN_ORPHAN = """
import os, subprocess, sys, time
role = sys.argv[1]
if role == "orphan":
    held = open("held", "w")
    open("ready", "w").close()
    while not os.path.exists("quit"):
        time.sleep(0.1)
else:
    quiet = dict(stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    child = "orphan" if role == "middle" else "middle"
    subprocess.Popen([sys.executable, __file__, child], creationflags=subprocess.DETACHED_PROCESS, **quiet)
    while role != "middle" and not os.path.exists("ready"):
        time.sleep(0.1)
    if role == "hangs":
        time.sleep(600)
    print("[DONE]")
"""
LEAVES_AWKWARD_FILES = r"""
import os
os.chdir(os.environ["BATON_ARTIFACTS"])
deep = "\\\\?\\" + os.path.abspath("deep") + "\\folder_name" * 25
os.makedirs(deep)
open(deep + "\\deep.txt", "w").close()
open("made.txt", "w").close()
os.chmod("made.txt", 0o400)
print(f"Made by {os.environ['BATON_TASK']}.\n[DONE]")
"""


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    with wine(tmp_path_factory.mktemp("wine")) as rig:
        yield rig


@pytest.fixture
def folder(tmp_path):
    (tmp_path / NAME).mkdir()
    return tmp_path / NAME


@pytest.fixture
def baton(windows, folder):
    def call(*args, **options):
        done = windows.script("orchestrate", *args, "--json", cwd=folder, **options)
        assert "Traceback" not in done.stderr, done.stderr
        return json.loads(done.stdout)

    return call


def write_plan(folder, argv, *tasks, **fields):
    tasks = tasks or [{"id": "a", "agent": "w", "prompt": "做"}]
    plan = {
        "goal": "登录改版 🚀",
        "agents": {"*": {"via": "command", "argv": argv}},
        "tasks": tasks,
        **fields,
    }
    (folder / "计划.json").write_text(json.dumps(plan, ensure_ascii=False), encoding="utf-8-sig")
    return "计划.json"


def read(path):
    return Path(path[2:].replace("\\", "/")).read_text(encoding="utf-8")


def orphan_lives(windows, folder):
    """Windows deletes no file that a process holds open."""
    return "PermissionError" in windows.python("-c", "import os; os.remove('held')", cwd=folder).stderr


def test_the_demo_runs_and_prints_utf8(windows, folder):
    (folder / "说明 🚀.txt").write_text("x")
    done = windows.script("orchestrate", "demo", cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    assert windows_path(folder) in done.stdout and "说明 🚀.txt" in done.stdout


def test_check_config_answers_as_it_does_elsewhere(windows, folder):
    for name, status in (("02-entries-bare", 0), ("07-disabled", 2)):
        shutil.copy(REPO / f"tests/data/configs/{name}.json", folder / "配置.json")
        args = ["--config", "配置.json", "--openclaw-version", "2026.9.6", "--json"]
        done = windows.script("check_config", *args, cwd=folder)
        assert (done.returncode, done.stderr) == (status, ""), done.stdout
        assert NAME in done.stdout and json.loads(done.stdout)


def test_a_command_plan_runs_and_an_open_report_is_written_again(windows, folder, baton):
    worker = "import sys; print('好 🚀' if '评审' in sys.stdin.read() else 'garbled'); print('[DONE]')"
    first = {"id": "a", "agent": "w", "prompt": "评审"}
    run = baton(
        "run", write_plan(folder, ["python", "-c", worker], first, {**first, "id": "b", "after": ["a"]})
    )
    assert run["state"] == "done" and read(run["report"]).count("好 🚀") == 2
    viewer = (
        "import subprocess, sys; report = open(sys.argv[1], 'w'); report.write('stale'); report.flush();"
        "sys.exit(subprocess.call([sys.executable, sys.argv[2], 'report']))"
    )
    done = windows.python("-c", viewer, run["report"], windows_path(SCRIPTS / "orchestrate.py"), cwd=folder)
    assert done.returncode == 0, done.stderr
    assert read(run["report"]).count("好 🚀") == 2


def test_tasks_may_have_the_names_of_devices_and_prune_removes_their_deep_and_read_only_files(folder, baton):
    (folder / "worker.py").write_text(LEAVES_AWKWARD_FILES)
    names = ["aux", "CON", "nul.pm"]
    tasks = [{"id": name, "agent": "w", "prompt": "做"} for name in names]
    run = baton("run", write_plan(folder, ["python", "worker.py"], *tasks))
    assert run.get("state") == "done", run
    for name, task in zip(names, run["tasks"]):
        assert f"Made by {name}." in read(task["result_path"])
        assert [path.rpartition("\\")[2] for path in task["artifacts"]] == ["made.txt", "deep.txt"]
    assert not {path.name.partition(".")[0] for path in folder.glob("outputs/*/*/*")} & {"aux", "CON", "nul"}
    baton("prune", "--days", "0")
    assert not list(folder.glob("outputs/*/*"))


def test_a_workers_git_takes_long_paths(folder, baton, env):
    worker = "import os; open('settings', 'w').write(os.environ['GIT_CONFIG_PARAMETERS']); print('[DONE]')"
    baton("run", write_plan(folder, ["python", "-c", worker]))
    env["GIT_CONFIG_PARAMETERS"] = (folder / "settings").read_text()
    assert subprocess.check_output(["git", "config", "core.longpaths"], env=env, cwd=folder) == b"true\n"


def test_a_cmd_shim_is_found_and_its_arguments_stay_text(windows, folder, baton):
    tools = folder.parent / "npm tools"
    tools.mkdir()
    (tools / "agent").write_text("#!/bin/sh\n")
    (tools / "agent.py").write_text(ECHO_ARGUMENTS)
    (tools / "agent.cmd").write_bytes(f'@"{PYTHON}" "%~dp0agent.py" %*\r\n'.encode())
    env = {"WINEPATH": f"{windows.env['WINEPATH']};{windows_path(tools)}"}
    words = ["R&D", "a | b > c", "Bash(pytest *)", "", "^!x!", "C:\\a b\\", '{"k": "v & w"}', "-p"]
    run = baton("run", write_plan(folder, ["agent", *words]), env=env)
    assert json.dumps(words) in read(run["tasks"][0]["result_path"])
    refused = baton("run", write_plan(folder, ["agent", "%OS%"]), env=env)
    assert "cmd.exe" in refused["error"] and "%OS%" in refused["error"]


def test_cancel_ends_the_whole_tree(windows, folder, baton):
    (folder / "worker.py").write_text(LEAVES_AN_ORPHAN)
    baton("start", write_plan(folder, ["python", "worker.py", "hangs"]))
    until((folder / "ready").exists, timeout=120)
    assert orphan_lives(windows, folder)
    assert baton("cancel")["state"] == "cancelled"
    assert not orphan_lives(windows, folder)


def test_a_worker_is_stopped_at_its_deadline(folder, baton):
    task = {"id": "a", "agent": "w", "prompt": "做", "timeout": 1}
    run = baton(
        "run", write_plan(folder, ["python", "-c", "import time; time.sleep(600)"], task, retry_max=1)
    )
    assert run["state"] == "failed" and not run["questions"]


def test_a_daemon_is_left_alone_after_a_normal_end(windows, folder, baton):
    (folder / "worker.py").write_text(LEAVES_AN_ORPHAN)
    assert baton("run", write_plan(folder, ["python", "worker.py", "ends"]))["state"] == "done"
    assert orphan_lives(windows, folder)
    (folder / "quit").touch()
