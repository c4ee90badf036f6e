"""Checks, reviews and approvals."""

import pytest

from baton.base.errors import BatonError
from baton.core.control import answers
from baton.core.transport import ERROR
from baton.report.status import run_object
from rigs.scene import Scene, Talker

CHECK, REVIEW = {"check": ["true"]}, {"review": {"by": "qa", "rounds": 2}}
THEN = {"id": "then", "after": ["a"]}
FAIL, PASS = "No fallback.\nVERDICT: FAIL\n[DONE]", "Good.\n**Verdict: pass**\n[DONE]"


def gated(tmp_path, gates, **fields):
    scene = Scene(tmp_path, {"id": "a", **gates}, THEN, **fields)
    scene.reply("a", "Draft one.\n[DONE]")
    return scene


def test_all_three_in_order_with_one_slot(tmp_path):
    scene = gated(tmp_path, {**CHECK, **REVIEW, "approve": True}, max_parallel=1)
    assert scene.engine.job("a.check").environment["BATON_RESULT"] == str(scene.run.result_path("a", 1))
    scene.exit("a.check", 0)
    assert "Draft one." in scene.puppet.briefs[-1] and "Do a." in scene.puppet.briefs[-1]
    scene.reply("a.review", PASS)
    assert (scene.asked(), scene.state("then"), scene.engine.is_stuck()) == (
        {"a": "approve"},
        "waiting",
        True,
    )
    scene.do(answers.accept_all, [])
    assert [name for name, _ in scene.puppet.sent] == ["a", "a.check", "a.review", "then"]
    shown = run_object(scene.run, scene.engine.hooks)["tasks"]
    assert [(task["id"], len(task["verdicts"])) for task in shown] == [("a", 3), ("then", 0)]


def test_a_failed_check_goes_back_with_its_output_and_costs_an_attempt(tmp_path):
    scene = gated(tmp_path, CHECK, retry_max=2)
    scene.exit("a.check", 1, "FAILED test_login\n[DONE]")
    assert "FAILED test_login" in scene.puppet.briefs[-1] and "Draft one." in scene.puppet.briefs[-1]
    scene.reply("a", "Draft two.\n[DONE]")
    scene.exit("a.check", 1, "429 rate limit")
    assert (scene.run.state, scene.state("then")) == ("failed", "skipped")
    scene.do(answers.accept, "a")
    scene.reply("then", "[DONE]")
    assert (scene.run.state, scene.result("a")) == ("done", "Draft two.\n[DONE]")
    assert "check · the user · overruled" in scene.report()


def test_a_check_that_was_killed_runs_again_and_one_that_hangs_fails(tmp_path):
    scene = gated(tmp_path, CHECK, puppet=Talker(process=True))
    scene.show("a.check", ERROR, detail="killed")
    assert (scene.puppet.sent[-1], scene.run.tasks["a"].failures) == (("a.check", 2), 0)
    scene.settle(1801)
    assert scene.puppet.sent[-1] == ("a", 2) and "Stopped at its deadline" in scene.puppet.briefs[-1]


@pytest.mark.parametrize(
    "fail", [FAIL, "No fallback.\nVERDICT: FAIL\n[FAILED]", "VERDICT：FAIL — No fallback."]
)
def test_a_review_costs_no_attempt_and_ends_at_the_user(tmp_path, fail):
    scene = gated(tmp_path, REVIEW, retry_max=1)
    scene.reply("a.review", fail)
    assert "No fallback." in scene.puppet.briefs[-1] and "Draft one." in scene.puppet.briefs[-1]
    scene.reply("a", "Draft two.\n[DONE]")
    assert "Draft two." in scene.puppet.briefs[-1]
    scene.reply("a.review", fail)
    assert (scene.asked(), scene.report().count("review · qa · sent back")) == ({"a": "review"}, 2)
    scene.do(answers.retry, answer="Use SMS as the fallback.")
    assert "Use SMS" in scene.puppet.briefs[-1] and "No fallback." in scene.puppet.briefs[-1]
    scene.reply("a", "Draft three.\n[DONE]")
    scene.reply("a.review", fail)
    assert scene.puppet.sent[-1] == ("a", 4)


def test_a_revision_passes_the_check_again(tmp_path):
    scene = gated(tmp_path, {**CHECK, **REVIEW})
    scene.exit("a.check", 0)
    scene.reply("a.review", FAIL)
    scene.reply("a", "Draft two.\n[DONE]")
    assert scene.puppet.sent[-1] == ("a.check", 2)


def test_the_reasons_outlast_a_crash_of_the_revision(tmp_path):
    scene = gated(tmp_path, REVIEW)
    scene.reply("a.review", FAIL)
    scene.show("a", ERROR, detail="400")
    assert "No fallback." in scene.puppet.briefs[-1] and "400" in scene.puppet.briefs[-1]


@pytest.mark.parametrize(
    "review",
    ["Looks fine.\n[DONE]", "VERDICT: PASS\nVERDICT: FAIL\n[DONE]", "```\nVERDICT: PASS\n```\n[DONE]"],
)
def test_a_verdict_is_asked_for_once_and_never_guessed(tmp_path, review):
    scene = gated(tmp_path, REVIEW)
    scene.reply("a.review", review)
    assert "VERDICT: PASS" in scene.puppet.briefs[-1] and scene.engine.job("a.review").is_question
    scene.reply("a.review", "I liked it.\n[DONE]")
    assert scene.asked() == {"a": "gate"}
    scene.do(answers.retry)
    scene.reply("a.review", review)
    scene.reply("a.review", "VERDICT: PASS")
    assert (scene.state("a"), len(scene.run.attempts("a"))) == ("done", 1)


def test_an_approval_is_never_given_by_a_retry(tmp_path):
    scene = gated(tmp_path, {"approve": True})
    with pytest.raises(BatonError, match="awaits approval"):
        answers.retry(scene.engine)
    scene.do(answers.retry, answer="Shorter, please.")
    assert "Shorter" in scene.puppet.briefs[-1] and "Draft one." in scene.puppet.briefs[-1]
    with pytest.raises(BatonError, match="still at work"):
        answers.accept(scene.engine, "a")


def test_overruling_a_review_is_the_approval_too_and_stops_the_reviewer(tmp_path):
    scene = gated(tmp_path, {**REVIEW, "approve": True})
    scene.do(answers.accept, "a")
    assert (scene.state("a"), scene.puppet.stopped) == ("done", [("a.review", 1)])


def test_overruling_a_check_does_not_skip_the_review(tmp_path):
    scene = gated(tmp_path, {**CHECK, **REVIEW}, retry_max=1)
    scene.exit("a.check", 1)
    scene.do(answers.accept, "a")
    assert (scene.state("a"), scene.puppet.sent[-1]) == ("running", ("a.review", 1))


@pytest.mark.parametrize("stoppable", [True, False])
def test_a_cancelled_gate_goes_on_without_the_work_being_done_again(tmp_path, stoppable):
    scene = gated(tmp_path, REVIEW, puppet=Talker(stoppable=stoppable))
    scene.do(answers.cancel)
    scene.do(answers.retry)
    assert scene.puppet.sent == [("a", 1), ("a.review", 1), *[("a.review", 2)] * stoppable]
    scene.reply("a.review", PASS)
    assert scene.state("then") == "running"


def test_a_gate_does_not_take_over_a_task_of_the_same_name(tmp_path):
    scene = Scene(tmp_path, {"id": "a", **REVIEW}, "a.review")
    scene.reply("a", "[DONE]")
    scene.reply("a.review_", PASS)
    assert (scene.state("a"), scene.state("a.review")) == ("done", "running")


def remote(*agents):
    puppet = Talker()
    puppet.keys, puppet.reads_files = {"files"}, lambda spec: spec.get("files") is not False
    return {"puppet": puppet, "agents": {name: {"via": "session", "files": False} for name in agents}}


def test_a_reviewer_is_told_what_was_expected_and_where_the_output_is(tmp_path):
    scene = Scene(tmp_path, {"id": "a", "output": "risks.md", "expect": "five risks", **REVIEW})
    scene.run.cwd = str(tmp_path)
    scene.reply("a", "See the file.\n[DONE]")
    assert "five risks" in scene.puppet.briefs[-1] and "nothing is there" in scene.puppet.briefs[-1]
    scene.reply("a.review", FAIL)
    (tmp_path / "risks.md").write_text("one")
    scene.reply("a", "See the file now.\n[DONE]")
    assert f"Output: {tmp_path / 'risks.md'}" in scene.puppet.briefs[-1]


def test_on_another_machine_a_reviewer_and_a_dependent_get_the_files_or_their_names(tmp_path):
    scene = Scene(tmp_path, {"id": "a", "output": "risks.md", **REVIEW}, THEN, **remote("qa", "then"))
    scene.run.cwd = str(tmp_path)
    (tmp_path / "risks.md").write_text("The promised table.")
    made = {"notes.md": b"Side notes.", "chart.png": b"\x89PNG", "big.csv": b"1," * 200_000, ".env": b"K=v"}
    for name, data in made.items():
        (scene.engine.job("a").artifacts / name).write_bytes(data)
    scene.reply("a", "See the files.\n[DONE]")
    scene.reply("a.review", PASS)
    for brief in scene.puppet.briefs[1:]:
        assert "The promised table." in brief and "Side notes." in brief and "big.csv\nchart.png" in brief
        assert ".env" not in brief and "1,1," not in brief
    assert "Do not pass work that you cannot see" in scene.puppet.briefs[1]


def test_an_author_on_another_machine_is_asked_to_show_its_output(tmp_path):
    (tmp_path / "risks.md").write_text("A local file of that name.")
    scene = Scene(tmp_path, {"id": "a", "output": "risks.md", **REVIEW}, **remote("a"))
    scene.run.cwd = str(tmp_path)
    scene.reply("a", "See the file.\n[DONE]")
    authors, reviewers = scene.puppet.briefs
    assert "in your reply as well" in authors
    assert "cannot check that" in reviewers and str(tmp_path / "risks.md") not in reviewers


def test_a_pass_on_a_condition_is_asked_about_and_the_condition_reaches_the_author(tmp_path):
    scene = gated(tmp_path, REVIEW)
    scene.reply("a.review", "VERDICT: PASS, provided that the key is removed.\n[DONE]")
    assert scene.state("then") == "waiting" and "anything must be changed first" in scene.puppet.briefs[-1]
    scene.reply("a.review", "VERDICT: FAIL\n[DONE]")
    assert scene.puppet.sent[-1] == ("a", 2) and "the key is removed" in scene.puppet.briefs[-1]


def test_a_late_result_from_before_the_review_does_not_replace_the_revision(tmp_path):
    scene = Scene(tmp_path, {"id": "a", **REVIEW})
    scene.show("a", ERROR, detail="The connection broke.")
    scene.settle(10)
    scene.reply("a", "Draft two.\n[DONE]")
    scene.reply("a.review", FAIL)
    scene.run.result_path("a", 1).write_text("Draft one, late.\n[DONE]")
    scene.settle(10)
    assert (scene.run.tasks["a"].attempt, scene.puppet.sent[-1]) == (3, ("a", 3))
