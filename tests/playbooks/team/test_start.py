"""team init, and the checks and the bookkeeping of team up."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from baton.base.console import Parser
from baton.driver import drive
from baton.playbooks.team.commands import start
from playbooks.team.night import CREW, facts, refused
from rigs.desk import is_alive
from rigs.stand_in import NEW, Office, sends, text_of
from rigs.tools import SCRIPTS, until

pytestmark = pytest.mark.heavy


def failures(result):
    return {check["name"]: check["detail"] for check in result["checks"] if check["status"] == "FAIL"}


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_init_writes_a_spec_that_must_be_filled_in(night, lang):
    night.project()
    said = night.team("init", "--lang", lang, cwd=night.folder / "shop").stdout
    path = night.folder / "shop/project_spec.md"
    assert f"Wrote {path}" in said and "untracked file" in said and "--check" in said
    assert refused(night.team("up", path), "GOAL")
    assert refused(night.team("init", path), "exists")

    path.write_text(path.read_text(encoding="utf-8").replace("-->", "-->true"), encoding="utf-8")
    checked = night.json("up", path, "--check", *night.agents)
    assert {"name": "tests", "status": "OK", "detail": "each task of shop must pass: true"} in checked[
        "checks"
    ]
    assert not failures(checked)


def test_git_trouble_is_named_with_its_fix_and_nothing_starts(night):
    spec = night.project("a: A {write}", test="run the tests")
    night.git("shop", "branch", "feature")
    (night.home / ".gitconfig").unlink()
    found = failures(night.json("up", spec, "--push", *night.agents))

    assert (
        list(found) == ["git identity", "branch", "push", "tests"]
        and "config user.email" in found["git identity"]
    )
    assert not (night.folder / "outputs").exists()


def test_the_repository_comes_from_the_spec_or_the_flag(night):
    text = night.project("a: A {write}", test="true").read_text(encoding="utf-8")
    spec = night.home / "spec.md"
    spec.write_text(text, encoding="utf-8")
    assert refused(night.team("up", spec, *night.agents), "REPO:")
    assert night.json("up", spec, "--check", "--repo", "shop", *night.agents)["overall"] == "OK"
    spec.write_text(f"仓库：../{night.folder.name}/shop\n{text}", encoding="utf-8")
    assert night.json("up", spec, "--check", *night.agents)["overall"] == "OK"


def test_a_goal_is_enough_and_up_says_what_has_not_been_tried(night):
    night.project()
    spec = night.folder / "shop/goal.md"
    spec.write_text("Goal: Sell more.")

    def warnings(*more):
        argv = [str(spec), *night.agents, "--out", str(night.folder / "outputs"), *more]
        run, checks = start.assemble(start.up_arguments(Parser(), argv))
        if run:
            night.team("down")
        return [check.name for check in checks if check.status != "OK"]

    assert warnings() == ["spec", "tests", "trial"]
    assert warnings("--check") == warnings() == ["spec", "tests"]


@pytest.mark.real
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_trial_that_is_too_slow_or_is_interrupted_leaves_nothing(night, how):
    spec = night.project("a: A {write}", test="echo $$ >~/pid; sleep 300")
    argv = [sys.executable, SCRIPTS / "orchestrate.py", "team", "up", spec, "--check", *night.agents]
    with subprocess.Popen(argv, env=night.env, cwd=night.folder, stderr=subprocess.DEVNULL) as check:
        tests = int(until(lambda: (night.home / "pid").exists() and (night.home / "pid").read_text()))
        check.send_signal(how)
    assert not is_alive(tests) and night.git("shop", "branch") == "* main"

    found = failures(night.json("up", spec, "--check", "--test-timeout", 0.01, *night.agents))
    assert "did not end" in found["trial"] and len(night.git("shop", "worktree", "list").splitlines()) == 1


def test_a_damaged_run_keeps_no_team_from_starting_or_being_found(night):
    spec = night.project("a: A {write}")
    damaged = night.up(spec)
    damaged.close()
    for path in damaged.folder.glob("ledger.db*"):
        path.write_bytes(b"junk" * 500)
    run = night.up(spec, "--budget-usd", 2, "--notify", "true")
    later = run.folder.with_name("99990101-000000-000000")
    later.mkdir()
    (later / "ledger.db").write_bytes(b"junk" * 500)

    assert night.json("status")["run"] == str(run.folder) != str(damaged.folder)
    assert (run.budget, run.notify) == ({"usd": 2}, ["true"])


def test_a_resident_agent_can_be_the_engineer(night, tmp_path):
    (tmp_path / "office").mkdir()
    office, spec = Office(tmp_path / "office"), night.project("a: A {write}")
    night.agents = night.cast(
        {"pm": {"via": "command", "argv": CREW}, "engineer": {"via": "session", "agent": "dev"}}
    )
    run = night.up(spec, "--config", office.config, "--openclaw-version", NEW)
    (call,) = until(lambda: sends(json.loads(drive.wait(run, True, 0.05).text)))
    folder = run.folder / ".worktrees/shop.a"
    assert call["sessionKey"] == "agent:dev:main" and f"Work only in {folder}" in text_of(call)

    (folder / "a.txt").write_text("by dev")
    office.gateway.close()  # with nothing to see, the result file decides
    run.result_path("shop.a", 1).write_text("Written.\n[DONE]")
    assert night.finish()["state"] == "done" and night.merged() == {"a.txt"}


def test_bad_options_are_refused(night):
    spec = night.project("a: A {write}")
    crew = {"via": "command", "argv": CREW}
    assert refused(night.team("up", spec, spec, *night.agents), "two specs")
    assert refused(night.team("up", spec, "--max-engineers", 99, *night.agents), "from 1 to 8")
    assert refused(night.team("up", spec, *night.cast({"pm": {**crew, "cwd": "."}})), "starts its own agents")
    assert refused(night.team("up", spec, *night.cast({"pm": {**crew, "files": False}})), "on this machine")
    assert refused(night.team("stauts"), "Did you mean 'status'")
    assert refused(night.team("status"), "team up")
    spec.write_text("x" * 70_000)
    assert refused(night.team("up", spec), "64 KiB")


@pytest.mark.real
def test_up_twice_at_once_from_two_folders_is_one_team(night):
    spec = night.project("a: A {hang write}")
    with ThreadPoolExecutor(2) as pool:
        ups = [
            pool.submit(night.json, "up", spec, *night.agents, cwd=cwd) for cwd in (night.folder, night.home)
        ]
        until((night.home / "shop.a-1.pid").exists)
        assert night.json("status", cwd=night.folder / "shop")["state"] == "running"
        other = night.folder / "other.md"
        other.write_text(spec.read_text(encoding="utf-8") + "- And more.\n", encoding="utf-8")
        assert refused(night.team("up", other, *night.agents), "team down")
        (night.home / "gate").touch()

    first, second = (up.result() for up in ups)
    assert (first["run"], first["state"]) == (second["run"], "done")
    assert {task["attempt"] for task in first["tasks"]} == {1}


@pytest.mark.real
def test_a_driver_killed_again_and_again_does_each_task_once(night):
    spec = night.project("a: A {write}", "b: B {write}", "c after a,b: C {write}", hire=2)
    argv = [sys.executable, SCRIPTS / "orchestrate.py", "team", "up", spec, *night.agents]
    for sign in (
        "attempts/pm-shop.plan-1",
        ".worktrees/shop.a",
        "attempts/shop.a.tests-1",
        ".worktrees/shop.c",
    ):
        with subprocess.Popen(argv, env=night.env, cwd=night.folder, stdout=subprocess.DEVNULL) as driver:
            until(lambda sign=sign: list(night.folder.glob(f"outputs/*/{sign}")), what=sign)
            driver.kill()
    status = night.json("up", spec, *night.agents)

    assert status["state"] == "done" and len(list(night.folder.glob("outputs/*"))) == 1
    assert {task["attempt"] for task in status["tasks"]} == {1}
    assert [len(task["commits"]) for task in facts(status).values()] == [1, 1, 1]


@pytest.mark.real
def test_dialogs_and_permissions_are_settled_before_the_night(night):
    spec = night.project("a: A {write}")
    layers = ["--pm-cli", "codex", "--orchestrator-cli", "gemini"]
    checks = night.json("up", spec, night.project("b: B {write}", name="blog"), *layers)["checks"]

    fixes = [check["detail"] for check in checks if check["status"] == "FAIL"]
    assert [fix.split()[0] for fix in fixes[:-1]] == ["claude", "claude", "codex", "codex", "gemini"]
    assert "shop' && claude" in fixes[0] and "outputs' && gemini" in fixes[4] and "--permissions" in fixes[5]
