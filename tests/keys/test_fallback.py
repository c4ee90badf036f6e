"""Limits that belong to an agent, and other agents taking over: by `fallback`, or by `retry --agent`."""

import pytest

from baton.base.errors import BatonError
from baton.core.control import answers
from baton.core.transport import ERROR, UNKNOWN
from rigs.scene import Scene, Talker

DONE = "Made.\n[DONE]"
HOURS = 4 * 3600
BATCH = {"id": "b", "agent": "pm", "each": list("abcd"), "prompt": "Do {{item}}."}


def agents(scene, name):
    return [attempt.agent for attempt in scene.run.attempts(name)]


def out(scene):
    return {attempt.task: attempt.agent for attempt in scene.run.open_attempts()}


def test_each_fallback_has_its_own_attempts_and_gets_what_was_done(tmp_path):
    scene = Scene(tmp_path, {"id": "a", "agent": "pm", "fallback": ["ops", "sec"]}, retry_max=2)
    for number in range(6):
        (scene.engine.job("a").artifacts / "half.csv").touch()
        scene.show("a", ERROR, detail=f"400 fault {number}")
    assert (scene.run.state, agents(scene, "a")) == ("failed", ["pm", "pm", "ops", "ops", "sec", "sec"])
    brief = scene.brief("a", 3)
    assert "pm: 400 fault 0\npm: 400 fault 1" in brief and "artifacts/a@attempt-2" in brief
    assert scene.run.tasks["a"].instead_of == ["pm", "ops"]


def test_the_next_agent_is_reached_by_its_own_spec(tmp_path):
    specs = {"pm": {"via": "command", "env": {"A": "1"}}, "ops": {"via": "acp"}}
    scene = Scene(tmp_path, {"id": "a", "agent": "pm", "fallback": "ops"}, agents=specs, retry_max=1)
    scene.show("a", ERROR, detail="400")
    assert scene.engine.job("a").spec == {"agent": "ops", "via": "acp"} and not scene.engine.job("a").resumes


def test_an_empty_balance_is_handed_on_at_once(tmp_path):
    scene = Scene(tmp_path, {"id": "a", "agent": "pm", "fallback": "ops"})
    scene.show("a", ERROR, detail="API Error: Credit balance is too low")
    assert out(scene) == {"a": "ops"}


def test_nobody_takes_over_from_a_program_whose_work_may_be_finished(tmp_path):
    scene = Scene(
        tmp_path, {"id": "a", "agent": "pm", "fallback": "ops"}, puppet=Talker(process=True), retry_max=1
    )
    scene.reply("a", "Here is the whole answer.")
    assert (out(scene), scene.run.tasks["a"].asks) == ({}, "unclear")


def test_nobody_takes_over_from_an_agent_that_may_still_be_at_work(tmp_path):
    scene = Scene(tmp_path, {"id": "a", "agent": "pm", "fallback": "ops"}, retry_max=1)
    scene.show("a", UNKNOWN)
    scene.settle(1801)
    [question] = scene.run.questions()
    assert "may still be at work" in question.text and out(scene) == {}
    assert question.takeovers[0] == (
        "ops",
        "hand it to ops",
        ("retry", "--task", "a", "--agent", "ops", "--force"),
    )
    with pytest.raises(BatonError, match="would do it twice"):
        answers.hand_over(scene.engine, ["a"], "ops")
    scene.do(answers.hand_over, ["a"], "ops", force=True)
    assert out(scene) == {"a": "ops"}


def test_even_by_force_the_next_agent_waits_for_one_that_is_seen_to_work(tmp_path):
    scene = Scene(tmp_path, "a")
    scene.do(answers.hand_over, ["a"], "ops", force=True)
    assert out(scene) == {"a": "a"}
    scene.reply("a", DONE)
    assert (out(scene), scene.state("a")) == ({"a": "ops"}, "running")


def test_no_agent_votes_twice(tmp_path):
    vote = {"id": "v", "agent": ["pm", "qa"], "choices": ["A", "B"], "fallback": ["qa", "sec"]}
    scene = Scene(tmp_path, vote, retry_max=1)
    scene.show("v.pm", ERROR, detail="400")
    assert out(scene) == {"v.qa": "qa", "v.pm": "sec"}


def test_an_agents_other_tasks_wait_for_the_same_reset_and_the_user_hears_once(tmp_path):
    scene = Scene(tmp_path, BATCH, "other")
    scene.show("b.1", ERROR, detail="limit", retry_after=HOURS)
    scene.reply("other", DONE)
    assert out(scene) == {} and scene.run.retry_at(scene.run.tasks["b.4"]) == scene.time + HOURS
    assert len(scene.run.news) == 1 and "pm has met a usage limit" in scene.run.news[0]
    scene.settle(HOURS)
    assert out(scene) == {"b.1": "pm"}


def test_a_long_outage_is_news_only_once_and_a_short_wait_is_none(tmp_path):
    scene = Scene(tmp_path, "a")
    told = []
    for _ in range(8):
        scene.show("a", ERROR, detail="503", retry_after=60)
        told.append(len(scene.run.news))
        scene.settle(1800)
    assert told == [0, 0, 0, 0, 1, 1, 1, 1]


def test_retry_lifts_the_limit(tmp_path):
    scene = Scene(tmp_path, BATCH)
    scene.show("b.1", ERROR, detail="limit", retry_after=HOURS)
    scene.do(answers.retry, ["b"])
    scene.reply("b.1", DONE)
    assert out(scene) == {"b.2": "pm"}


def test_at_a_limit_the_items_go_to_whoever_shares_them(tmp_path):
    scene = Scene(tmp_path, {**BATCH, "agent": ["pm", "ops"]})
    scene.show("b.1", ERROR, detail="limit", retry_after=HOURS)
    scene.reply("b.2", DONE)
    assert (out(scene), scene.run.news) == ({"b.1": "ops"}, [])


@pytest.mark.parametrize(("wait", "taker"), [(600, {}), (HOURS, {"b.1": "ops"})])
def test_a_fallback_takes_over_only_at_a_long_limit(tmp_path, wait, taker):
    scene = Scene(tmp_path, {**BATCH, "fallback": "ops"})
    scene.show("b.1", ERROR, detail="limit", retry_after=wait)
    assert (out(scene), scene.run.news) == (taker, [])


def test_after_the_reset_the_rest_of_a_batch_goes_back_to_its_own_agent(tmp_path):
    scene = Scene(tmp_path, {**BATCH, "fallback": "ops", "timeout": 2 * HOURS})
    scene.show("b.1", ERROR, detail="limit", retry_after=HOURS)
    scene.reply("b.1", DONE)
    scene.settle(HOURS)
    assert out(scene) == {"b.2": "ops", "b.3": "pm"}


def test_an_agent_that_is_refused_is_not_tried_on_every_item(tmp_path):
    scene = Scene(tmp_path, BATCH)
    scene.show("b.1", ERROR, detail="API Error: Credit balance is too low")
    assert (scene.asked(), out(scene), scene.engine.is_stuck()) == ({"b.1": "refused"}, {}, True)
    scene.do(answers.hand_over, ["b"], "ops")
    scene.reply("b.1", DONE)
    assert out(scene) == {"b.2": "ops"}


def test_a_blocked_review_can_go_to_another_reviewer(tmp_path):
    scene = Scene(tmp_path, {"id": "a", "review": "qa"}, puppet=Talker(stoppable=True))
    scene.reply("a", DONE)
    scene.show("a.review", ERROR, detail="API Error: Credit balance is too low")
    scene.do(answers.hand_over, ["a.review"], "sec")
    scene.reply("a.review", "VERDICT: PASS\n[DONE]")
    assert (scene.run.state, scene.run.tasks["a"].verdicts[0]["by"]) == ("done", "sec")
