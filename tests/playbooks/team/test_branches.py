"""Work lands on branches, counts only when it is there and tested, and is reported as git has it."""

from pathlib import Path

from baton.core import actions
from playbooks.team.night import facts


def test_a_spec_becomes_tested_branches_and_a_true_report(night):
    spec = night.project(
        "api: API {write commit}", "page: Page {write}", "e2e after api,page: Both {write}", hire=2
    )
    base = night.git("shop", "rev-parse", "main")
    status = night.json("up", spec, *night.agents, cwd=night.folder / "shop")

    assert status["state"] == "done"
    tasks = facts(status)
    assert status["projects"][0]["awaiting_review"] == [one["branch"] for one in tasks.values()]
    assert [[line[8:] for line in one["commits"]] for one in tasks.values()] == [
        ["Build api"],
        ["[Task] page: Page {write}"],
        ["[Task] e2e: Both {write}"],
    ]
    for one in tasks.values():
        assert (one["tests"], one["tested_commit"]) == (
            "passed",
            night.git("shop", "rev-parse", one["branch"]),
        )
    assert night.git("shop", "rev-parse", "HEAD") == base
    assert night.git("shop", "status", "--porcelain") == ""  # although the run lies inside the repository
    assert len(night.git("shop", "worktree", "list").splitlines()) == 1
    night.git("shop", "switch", "-q", tasks["shop.e2e"]["branch"])
    assert {path.stem for path in (night.folder / "shop").glob("*.txt")} == {"api", "page", "e2e"}
    top = Path(status["report"]).read_text(encoding="utf-8").partition("## pm-shop")[0]
    assert len(status["tasks"]) > 3  # with the plan, the check-in and the test runs
    assert "3 of 3 tasks done" in top.partition("## ")[0] and "is unchanged" in top
    assert "bogus" not in top and "merged" not in top


def test_failing_tests_go_back_to_the_engineer(night):
    night.up(night.project("api: API {write break; fix}"))
    status = night.finish()

    assert night.history("shop.api") == [("eng-1", "rejected"), ("eng-1", "done")]
    assert "BROKEN is still there" in night.brief("shop.api", 2)
    assert (status["state"], facts(status)["shop.api"]["tests"]) == ("done", "passed")


def test_a_task_whose_tests_never_pass_is_reported_as_failed(night):
    night.up(night.project("api: API {write break}", "page after api: Page {write}", goal="改进商店"))
    status = night.finish()

    api, page = facts(status).values()
    assert (status["state"], api["state"], api["tests"], page["state"]) == (
        "failed",
        "failed",
        "failed",
        "skipped",
    )
    assert len(night.history("shop.api")) == 3 and len(night.history("shop.api.tests")) == 3
    assert status["projects"][0]["awaiting_review"] == []
    assert "BROKEN is still there" in status["projects"][0]["blockers"][0]
    assert "等你审查：无" in night.report() and "测试未通过" in night.report()


def test_a_claim_with_no_change_or_on_another_branch_is_not_done(night):
    night.up(night.project("api: API {idle; stray write; write}"))
    night.finish()

    first, second, third = night.run.attempts("shop.api")
    assert "has no change" in first.detail and "is not on the branch" in second.detail
    assert third.outcome == "done" and night.files("shop.api") == {"api.txt"}
    assert night.git("shop", "rev-parse", "stray-2") == night.git("shop", "rev-parse", "main")


def test_a_conflict_between_dependencies_is_left_to_the_engineer(night):
    night.up(night.project("a: A {share}", "b: B {share}", "c after a,b: C {write; resolve}", test=""))
    status = night.finish()

    assert night.branch("shop.b") in night.brief("shop.c").partition("could not be merged")[2]
    assert "still lacks" in night.run.attempts("shop.c")[0].detail
    assert night.git("shop", "show", f"{night.branch('shop.c')}:shared.txt") == "both"
    assert facts(status)["shop.c"]["tests"] == "not_run" and "nothing was tested" in night.report()


def test_a_long_test_run_holds_up_nothing_else_and_is_stopped_at_its_limit(night):
    slow = "if [ -e slow.txt ]; then touch ~/testing; while [ ! -e ~/gate ]; do sleep 0.1; done; fi"
    specs = night.project("slow: Slow {write}", test=slow), night.project("post: Post {write}", name="blog")
    run = night.up(*specs, "--test-timeout", 10)
    night.drive((night.home / "testing").exists)
    night.reach("blog.post", "done")
    night.drive(lambda: [attempt.task for attempt in run.open_attempts()] == ["shop.slow", "shop.slow.tests"])

    assert run.tasks["shop.slow"].state == "running"
    assert "waiting for the tests" in night.team("status").stdout
    night.wait(10)
    night.drive(lambda: run.attempts("shop.slow")[0].outcome)
    assert "deadline" in run.attempts("shop.slow")[0].detail
    night.team("down")


def test_a_new_attempt_waits_for_the_tests_of_the_last_one(night):
    slow = "touch ~/testing; while [ ! -e ~/gate ]; do sleep 0.1; done"
    run = night.up(night.project("api: API {write}", test=slow))
    night.drive((night.home / "testing").exists)
    actions.retry(night.engine, ["shop.api"], force=True)
    night.engine.step()
    assert run.tasks["shop.api"].state == "waiting"
    (night.home / "gate").touch()

    api = facts(night.finish())["shop.api"]
    assert (len(api["commits"]), api["tested_commit"]) == (2, api["head"])
    assert len(night.history("shop.api.tests")) == 2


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
        assert (
            night.git("shop", "log", "--format=%s", f"main..{night.branch('shop.api')}").count("Checkpoint")
            == 1
        )
        pushed = night.git("remote.git", "for-each-ref", "--format=%(refname:short)").split()
        assert pushed == [night.branch("shop.api")] * len(push)
        assert facts(night.json("down"))["shop.api"]["pushed"] == bool(push)
        (night.home / "shop.api-1.pid").unlink()


def test_work_that_a_hook_refuses_is_kept_and_reported(night):
    spec = night.project("api: API {write}")
    hook = night.folder / "shop/.git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\necho no secrets please >&2; exit 1\n")
    hook.chmod(0o755)
    run = night.up(spec)
    status = night.finish()

    kept = run.folder / ".worktrees/shop.api"
    assert status["state"] == "failed" and (kept / "api.txt").exists()
    assert (
        "no secrets please" in status["projects"][0]["blockers"][1]
        and str(kept) in status["projects"][0]["blockers"][1]
    )


def test_the_report_follows_what_the_user_does_in_the_morning(night):
    night.up(night.project("a: A {write}", "b: B {write}", "c: C {write}"))
    night.finish()
    night.git("shop", "merge", "-q", night.branch("shop.a"))
    night.git("shop", "branch", "-D", night.branch("shop.b"))
    night.git("shop", "switch", "-q", night.branch("shop.c"))
    night.git("shop", "commit", "--allow-empty", "-qm", "Polish")

    assert night.json("report")["projects"][0]["awaiting_review"] == [night.branch("shop.c")]
    for words in ("has moved from", "· merged ·", "has been deleted", "changed since that test run"):
        assert words in night.report()


def test_down_commits_unfinished_work_and_retry_goes_on_from_it(night):
    run = night.up(night.project("api: API {draft hang; write}"))
    night.hung("shop.api")

    assert night.json("down")["state"] == "cancelled"
    assert night.files("shop.api") == {"draft-1.txt"}
    actions.retry(night.engine)
    assert night.finish()["state"] == "done"
    assert night.files("shop.api") == {"draft-1.txt", "api.txt"} and run.tasks["shop.api"].attempt == 2
