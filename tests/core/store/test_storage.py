"""A full disk, a damaged ledger, links, and input past the limits."""

import json
import os
import resource
import shlex
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from baton.core.store.ledger import DamagedLedger
from baton.core.store.run import Run
from rigs.desk import is_alive, report, states, task
from rigs.tools import SCRIPTS, until

ORCHESTRATE = [sys.executable, str(SCRIPTS / "orchestrate.py")]


@pytest.mark.real
def test_a_full_disk_gets_one_message_and_the_run_goes_on_afterwards(desk):
    plan = desk.plan(task("a", {"gate": desk.gate(), "say": "kept\n[DONE]"}), task("b", after=["a"]))
    baton = shlex.join(ORCHESTRATE)
    steps = f"""
        mkdir outputs && mount -t tmpfs -o size=1m full outputs && {baton} start "{plan}" >/dev/null
        touch gate; until [ -s outputs/*/attempts/a-1/exit ]; do sleep 0.05; done
        cat /dev/zero >outputs/filler 2>/dev/null
        {baton} wait; echo $? >statuses; {baton} start "{plan}"; echo $? >>statuses
        rm outputs/filler; {baton} wait --json; ls -A outputs >left
    """
    done = subprocess.run(
        ["unshare", "--mount", "bash", "-c", steps],
        cwd=desk.folder,
        env=desk.env,
        capture_output=True,
        text=True,
    )
    assert (desk.folder / "statuses").read_text().split() == ["2", "2"]
    assert [("space" in line, line[:6]) for line in done.stderr.splitlines()] == [(True, "error:")] * 2
    assert states(json.loads(done.stdout)) == {"a": "done", "b": "done"}
    assert len(desk.starts()) == 2
    assert len((desk.folder / "left").read_text().split()) == 1


DAMAGE = {
    "garbage": lambda path: path.write_bytes(b"not a database" * 500),
    "empty": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:5000]),
    "gone": lambda path: path.unlink(),
    "record": lambda path: sqlite3.connect(path).executescript("UPDATE tasks SET record = '{'"),
    "settings": lambda path: sqlite3.connect(path).executescript("DELETE FROM store"),
}


@pytest.mark.heavy
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_ledger_still_reports_the_result_files(desk, damage):
    DAMAGE[damage](Path(desk.run(task("a"), task("b"))["run"]) / "ledger.db")
    for done in (desk.plain("report"), desk.plain("wait"), desk.plain(name="check_status")):
        assert (done.returncode, done.stderr.count("\n")) == (2, 1)
        assert "is damaged" in done.stderr
        assert "result of a" in done.stdout and "result of b" in done.stdout
    assert desk.json("list")["runs"][0]["state"] == "unreadable"


def test_a_ledger_cut_anywhere_is_whole_or_called_damaged(desk):
    folder = Path(desk.run(task("a"), task("b"))["run"])
    whole = (folder / "ledger.db").read_bytes()
    expected, damaged = Run(folder).tasks, 0
    for size in range(0, len(whole), 257):
        (folder / "ledger.db").write_bytes(whole[:size])
        try:
            assert Run(folder).tasks == expected
        except DamagedLedger:
            damaged += 1
    assert damaged > 100


def test_a_ledger_from_a_newer_release_is_left_alone(desk):
    sqlite3.connect(Path(desk.run(task("a"))["run"]) / "ledger.db").executescript("PRAGMA user_version = 99")
    assert "Update the skill" in desk.plain("wait").stderr


@pytest.mark.parametrize("kind", ["link", "pipe"])
def test_a_result_path_that_is_no_plain_file_is_not_followed(desk, kind):
    secret = desk.folder / "secret"
    secret.write_text("private\n[DONE]")
    path = desk.start(task("a", {"gate": desk.gate()}), retry_max=1)["tasks"][0]["result_path"]
    os.symlink(secret, path) if kind == "link" else os.mkfifo(path)
    desk.open()
    run = desk.json("wait")
    assert run["state"] == "failed"
    assert "is a link" in report(run) and "private" not in report(run)


def test_a_reply_is_not_written_through_a_link(desk):
    other = desk.folder / "other"
    other.write_text("untouched")
    os.symlink(
        other, desk.start(task("a", {"gate": desk.gate(), "say": "mine [DONE]"}))["tasks"][0]["result_path"]
    )
    desk.open()
    assert "mine" in report(desk.json("wait"))
    assert other.read_text() == "untouched"


def capped(desk, *args):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (200 * 2**20,) * 2)

    argv = [*ORCHESTRATE, *map(str, args)]
    return subprocess.run(argv, cwd=desk.folder, env=desk.env, capture_output=True, text=True, preexec_fn=cap)


@pytest.mark.parametrize(
    "text",
    [
        "[" * 90_000,
        "[" * 20 + "]" * 20,
        "[" + "{}," * 1_000_000 + "{}]",
        json.dumps({"goal": "g", "tasks": [1] * 10_001}),
    ],
    ids=["deep", "nested", "wide", "tasks"],
)
def test_a_plan_past_a_limit_is_refused_under_a_memory_cap(desk, text):
    (desk.folder / "plan.json").write_text(text)
    done = capped(desk, "start", "plan.json")
    assert (done.returncode, "the limit of" in done.stderr) == (2, True)


def test_huge_files_are_refused_under_a_memory_cap(desk):
    assert "the limit of" in capped(desk, "start", "/dev/zero").stderr
    run = desk.start(task("a", {"gate": desk.gate()}), retry_max=1)
    with open(run["tasks"][0]["result_path"], "wb") as result:
        result.truncate(2**32)
    worker = desk.started("a")["parent"]
    desk.open()
    until(lambda: not is_alive(worker))
    assert "over the limit of 8 MiB" in capped(desk, "wait").stdout
