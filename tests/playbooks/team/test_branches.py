"""Work counts only when it is merged and tested, and is reported as git has it."""

import shlex
import subprocess

import pytest

from baton.core.control import answers
from playbooks.team.night import facts
from rigs.desk import is_alive
from rigs.tools import script, script_json, until

pytestmark = pytest.mark.real


def hook(night, text):
    path = night.folder / "shop/.git/hooks/pre-commit"
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def test_failing_tests_go_back_and_only_what_passes_is_on_the_branch(night):
    tasks = "a: A {write break; fix}", "b: B {write break}", "c after b: C {write}"
    night.up(night.project(*tasks, goal="改进商店"))
    status = night.finish()

    assert night.history("shop.a") == [("eng-1", "rejected"), ("eng-1", "done")]
    assert "BROKEN is still there" in night.brief("shop.a", 2) and len(night.history("shop.b")) == 3
    found = [(task["state"], task["tests"], task["integrated"]) for task in facts(status).values()]
    assert found == [("done", "passed", True), ("failed", "failed", False), ("skipped", "not_run", False)]
    shop = status["projects"][0]
    assert (status["state"], shop["integration_tests"], night.merged()) == ("failed", "passed", {"a.txt"})
    assert "BROKEN is still there" in shop["blockers"][0]
    assert "已包含：a" in night.report() and "未包含：b" in night.report()

    answers.accept(night.engine, "shop.b")
    night.reach("shop.c", "failed")
    assert night.finish()["projects"][0]["integration_tests"] == "failed" and "b.txt" in night.merged()
    assert "由你越过检查直接验收" in night.report()


def test_a_claim_with_no_change_is_not_done_and_work_on_another_branch_is_taken(night):
    night.up(night.project("api: API {idle; stray write}", test=""))
    status = night.finish()

    first, second = night.run.attempts("shop.api")
    assert "has no change" in first.detail
    assert second.outcome == "done" and night.merged() == {"api.txt"}
    assert status["projects"][0]["integration_tests"] == "not_run" and "nothing was tested" in night.report()


def test_a_set_up_that_fails_is_a_question_and_costs_no_attempt(night):
    run = night.up(night.project("api: API {write}", more="SETUP: cat ~/token"))
    night.drive(night.engine.is_stuck)
    (question,) = run.questions()
    assert (question.kind, run.tasks["shop.api"].attempt) == ("held", 0) and "token" in question.text

    (night.home / "token").touch()
    answers.retry(night.engine)
    assert night.finish()["state"] == "done"


def test_a_checked_out_integration_branch_is_a_question_and_the_work_is_not_done_again(night):
    run = night.up(night.project("api: API {write}"))
    night.git("shop", "switch", "-q", night.integration)
    night.reach("shop.api", "blocked")
    assert run.questions()[0].kind == "gate" and night.merged() == set()

    night.git("shop", "switch", "-q", "main")
    answers.retry(night.engine)
    assert night.finish()["state"] == "done" and len(night.history("shop.api")) == 1


def test_a_long_test_run_holds_up_nothing_else_and_is_stopped_at_its_limit(night):
    slow = "if [ -e slow.txt ]; then echo $$ >~/testing; while [ ! -e ~/gate ]; do sleep 0.1; done; fi"
    specs = night.project("slow: Slow {write}", test=slow), night.project("post: Post {write}", name="blog")
    run = night.up(*specs, "--test-timeout", 10)
    night.drive((night.home / "testing").exists)
    night.reach("blog.post", "done")
    night.drive(lambda: [attempt.task for attempt in run.open_attempts()] == ["shop.slow.tests"])
    tests = int((night.home / "testing").read_text())

    assert "waiting for the tests" in night.team("status").stdout
    night.wait(10)
    night.drive(lambda: run.attempts("shop.slow")[0].outcome == "rejected")
    assert not is_alive(tests) and night.merged() == set()
    night.team("down")
    assert len(night.git("shop", "worktree", "list").splitlines()) == 1


def test_changes_are_committed_every_half_hour_and_pushed_only_if_asked(night):
    spec = night.project("api: API {draft hang write}")
    night.git(".", "init", "-q", "--bare", "remote.git")
    night.git("shop", "remote", "add", "origin", night.folder / "remote.git")
    for push in ([], ["--push"]):
        night.up(spec, "--stall", 600, *push)
        night.hung("shop.api")
        night.wait(25)
        assert night.files("shop.api") == set()
        night.wait(45)
        assert night.git("shop", "log", "--format=%s", night.branch("shop.api")).count("Checkpoint") == 1
        pushed = night.git("remote.git", "for-each-ref", "--format=%(refname:short)").split()
        assert pushed == [night.branch("shop.api")] * len(push)
        assert facts(night.json("down"))["shop.api"]["pushed"] == bool(push)
        (night.home / "shop.api-1.pid").unlink()


def test_work_that_a_hook_refuses_is_kept_and_reported_and_never_pruned(night):
    spec = night.project("api: API {write}")
    hook(night, "echo no secrets please >&2; exit 1")
    run = night.up(spec)
    status = night.finish()

    kept = run.folder / ".worktrees/shop.api"
    assert status["state"] == "failed"
    assert all(
        words in status["projects"][0]["blockers"][1] for words in ("no secrets", str(kept), "api.txt")
    )
    script("orchestrate", "prune", "--days", 0, env=night.env, cwd=night.folder)
    assert (kept / "api.txt").exists()
    night.git(kept, "commit", "-qnm", "Mine")
    script("orchestrate", "prune", "--days", 0, env=night.env, cwd=night.folder)
    assert not run.folder.exists()


@pytest.mark.parametrize("stop", [("team", "down"), ("cancel",)])
def test_commands_answer_while_a_hook_runs_and_the_last_commit_follows(night, stop):
    spec, night.has_slow_hooks = night.project("api: API {write}"), True
    hook(night, "echo $$ >>~/hooks; while [ ! -e ~/gate ]; do sleep 0.1; done")
    run = night.up(spec)
    first = int(night.drive(lambda: (night.home / "hooks").exists() and (night.home / "hooks").read_text()))

    assert night.team("status").returncode == 1 and night.team("tell", "Hello").returncode == 0
    stopped = script_json("orchestrate", *stop, env=night.env, cwd=night.folder)
    assert stopped["state"] == "cancelled" and not is_alive(first)
    assert "still being committed" in night.report()
    (night.home / "gate").touch()
    until(lambda: "still being committed" not in night.report())
    assert night.files("shop.api") == {"api.txt"} and not (run.folder / ".worktrees/shop.api").exists()


def test_the_report_follows_what_the_user_does_in_the_morning(night):
    night.up(night.project("a: A {write}", "b: B {write}", test="true"))
    take = night.finish()["projects"][0]["take"]
    assert shlex.split(take) == ["git", "-C", str(night.folder / "shop"), "merge", night.integration]
    night.git("shop", "branch", "-D", night.branch("shop.a"))
    night.git("shop", "switch", "-q", night.integration)
    night.git("shop", "commit", "--allow-empty", "-qm", "Polish")

    shop = night.json("report")["projects"][0]
    assert (shop["integration_tests"], [task["integrated"] for task in shop["tasks"]]) == (
        "not_run",
        [True] * 2,
    )
    assert "has been deleted" in night.report()
    subprocess.run(shop["take"], shell=True, check=True, env=night.env, capture_output=True)
    shop = night.json("report")["projects"][0]
    assert (shop["take"], shop["awaiting_review"]) == (None, []) and "merged into main" in night.report()


def test_down_commits_unfinished_work_and_retry_goes_on_from_it(night):
    run = night.up(night.project("api: API {draft hang; write}"))
    night.hung("shop.api")

    assert night.json("down")["state"] == "cancelled"
    assert night.files("shop.api") == {"draft-1.txt"}
    answers.retry(night.engine)
    assert night.finish()["state"] == "done"
    assert night.merged() == {"draft-1.txt", "api.txt"} and run.tasks["shop.api"].attempt == 2
