"""`when` and `needs`: which tasks run, given how those before them went."""

import pytest

from baton.base.errors import BatonError
from baton.core.control import answers, steering
from baton.core.transport import ERROR
from rigs.scene import Scene, Talker

DONE = "Made.\n[DONE]"
TRIAGE = {"id": "triage", "choices": ["bug", "feature", "question"]}
BRANCHES = [
    {"id": "fix", "when": {"triage": "Bug"}},
    {"id": "test", "after": "fix"},
    {"id": "spec", "when": {"Triage": ["feature", "question"]}},
    {"id": "reply", "after": ["test", "spec"]},
]


def vote(scene, name, choice):
    scene.reply(name, f"Because.\nCHOICE: {choice}\n[DONE]")


def states(scene):
    return [scene.state(name) for name in ("fix", "test", "spec", "reply")]


def test_only_the_branch_that_was_chosen_runs_and_the_report_says_which(tmp_path):
    scene = Scene(tmp_path, TRIAGE, *BRANCHES)
    vote(scene, "triage", "feature")
    assert states(scene) == ["skipped", "skipped", "running", "waiting"]
    with pytest.raises(BatonError, match="not taken"):
        answers.retry(scene.engine, ["fix"])
    scene.reply("spec", DONE)
    scene.reply("reply", DONE)
    assert scene.run.state == "done" and scene.run.tasks["test"].dropped
    assert "triage chose feature. Taken: spec. Not needed: fix." in scene.report()


def test_an_amended_vote_turns_the_branch(tmp_path):
    scene = Scene(tmp_path, TRIAGE, *BRANCHES, puppet=Talker(stoppable=True))
    vote(scene, "triage", "feature")
    scene.reply("spec", DONE)
    scene.do(steering.amend, "triage", "Look at the log too.")
    vote(scene, "triage", "bug")
    assert states(scene) == ["running", "waiting", "skipped", "waiting"]


def test_a_tie_asks_the_user_and_nothing_passes_for_their_word(tmp_path):
    scene = Scene(tmp_path, {**TRIAGE, "agent": ["pm", "qa"]}, *BRANCHES)
    vote(scene, "triage.pm", "bug")
    vote(scene, "triage.qa", "feature")
    assert scene.run.questions()[0].option_keys == ["bug", "feature"]
    assert scene.engine.is_stuck() and not scene.engine.foresee().ready()
    with pytest.raises(BatonError, match="one of: bug"):
        answers.retry(scene.engine)
    scene.do(answers.retry, [], "BUG")
    assert (scene.asked(), states(scene)) == ({}, ["running", "waiting", "skipped", "waiting"])


def test_a_tie_that_changes_nothing_is_not_asked_about(tmp_path):
    scene = Scene(tmp_path, {**TRIAGE, "agent": ["pm", "qa"]}, *BRANCHES)
    vote(scene, "triage.pm", "question")
    vote(scene, "triage.qa", "feature")
    assert (scene.asked(), scene.state("spec")) == ({}, "running")


def test_a_batch_on_a_branch_that_was_not_taken_is_never_made(tmp_path):
    scene = Scene(tmp_path, TRIAGE, {"id": "b", "each": ["A"], "when": {"triage": "bug"}})
    vote(scene, "triage", "feature")
    assert (scene.run.state, list(scene.run.tasks)) == ("done", ["triage", "b"])


def test_a_task_does_not_run_on_a_vote_that_never_took_place(tmp_path):
    size = {"id": "size", "choices": ["big", "small"], "when": {"triage": "bug"}}
    scene = Scene(tmp_path, TRIAGE, size, {"id": "alarm", "after": "triage", "when": {"size": "big"}})
    vote(scene, "triage", "feature")
    assert scene.run.state == "done" and scene.run.tasks["alarm"].is_passed_over
    scene.do(steering.amend, "triage", "Look again.")
    vote(scene, "triage", "bug")
    vote(scene, "size", "big")
    assert scene.state("alarm") == "running"


def test_nor_with_any_on_one_that_failed(tmp_path):
    fix = {"id": "fix", "after": "plain", "needs": "any", "when": {"triage": "bug"}}
    scene = Scene(tmp_path, TRIAGE, "plain", fix, retry_max=1)
    scene.show("triage", ERROR, detail="400")
    scene.reply("plain", "Made.\n[DONE]")
    assert (scene.run.state, scene.run.tasks["fix"].attempt) == ("failed", 0)


def test_branches_that_exclude_each_other_may_have_one_output(tmp_path):
    scene = Scene(
        tmp_path,
        TRIAGE,
        {**BRANCHES[0], "output": "a.md"},
        {"id": "x", "when": {"triage": "feature"}, "output": "a.md"},
    )
    assert scene.run.tasks["x"].output == "a.md"


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ({"when": "triage == bug"}, "must name a task that has `choices`"),
        ({"when": {"triag": "bug"}}, "Did you mean 'triage'"),
        ({"when": {"triage": "bugs"}}, "Did you mean 'bug'"),
        ({"when": {"plain": "yes"}}, "Give it `choices`"),
        ({"needs": ["plain"]}, "The tasks go in `after`"),
    ],
)
def test_a_bad_condition_is_refused(tmp_path, key, message):
    with pytest.raises(BatonError, match=message):
        Scene(tmp_path, TRIAGE, "plain", {"id": "x", **key})


def combining(tmp_path):
    return Scene(
        tmp_path, {"id": "r", "agent": ["pm", "qa"]}, {"id": "sum", "after": "r", "needs": "any"}, retry_max=1
    )


def test_with_any_a_task_waits_for_all_and_is_told_what_is_missing(tmp_path):
    scene = combining(tmp_path)
    scene.show("r.qa", ERROR, detail="400 no such file")
    assert scene.state("sum") == "waiting"
    scene.reply("r.pm", DONE)
    assert "- r.qa (qa): 400 no such file" in scene.brief("sum", 1)
    scene.reply("sum", DONE)
    assert scene.run.state == "failed" and "sum had to do without r.qa (qa)" in scene.report()
    scene.do(answers.retry)
    scene.reply("r.qa", DONE)
    assert "gave no result" not in scene.brief("sum", 2)


def test_with_any_a_task_is_skipped_if_none_gave_a_result(tmp_path):
    scene = combining(tmp_path)
    scene.show("r.qa", ERROR, detail="400")
    scene.show("r.pm", ERROR, detail="400")
    assert (scene.run.state, scene.state("sum")) == ("failed", "skipped")
