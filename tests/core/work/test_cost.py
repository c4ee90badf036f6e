"""Usage, and the budget."""

import pytest

from baton.base.usage import Usage
from baton.core.control import answers
from baton.core.transport import ERROR
from baton.core.work import cost
from baton.report.status import run_object, status_text
from rigs.scene import Scene, Talker

TURN = Usage(100, 20, None, 0.5)


def test_every_turn_is_counted_once_and_the_unknown_is_null(tmp_path):
    scene = Scene(tmp_path, {"id": "a", "review": "qa"}, "free", puppet=Talker(cost=TURN))
    scene.show("a", ERROR, detail="400")
    scene.settle(10)
    scene.reply("a", "Here it is.")
    scene.reply("a", "Hm.")
    scene.settle(100)
    scene.do(answers.accept, "a")
    scene.reply("a.review", "VERDICT: PASS\n[DONE]")
    scene.reply("free", "[DONE]")
    run = run_object(scene.run, scene.engine.hooks)
    assert run["usage"] == run["tasks"][0]["usage"] == {"input": 400, "output": 80, "cached": None, "usd": 2}
    assert (run["agents"]["qa"]["usage"], run["tasks"][1]["usage"]) == (TURN._asdict(), Usage()._asdict())
    assert (run["tasks"][0]["seconds"], run["seconds"]) == (10, 110)
    assert "Cost: 400 tokens in, 80 out · $2.00 (not counted: free)" in scene.report()


def test_a_spent_budget_holds_sends_but_no_check_until_the_user_says_so(tmp_path):
    chain = [{"id": "a", "check": ["true"]}, {"id": "free", "after": "a"}, {"id": "c", "after": "free"}]
    scene = Scene(tmp_path, *chain, puppet=Talker(cost=TURN), budget={"tokens": 120})
    scene.do(answers.retry, ["uncounted"])
    assert "The budget cannot count: free" in status_text(scene.run, scene.engine.hooks, [])
    scene.reply("a", "[DONE]")
    scene.puppet.cost = None
    scene.exit("a.check", 0)
    assert (scene.asked(), scene.state("free"), scene.engine.is_stuck()) == (
        {"budget": "budget"},
        "waiting",
        True,
    )
    scene.do(answers.retry)
    scene.reply("free", "[DONE]")
    scene.puppet.cost = TURN
    scene.reply("c", "[DONE]")
    assert scene.run.state == "done"


def sent(scene):
    return [name for name, _ in scene.puppet.sent]


def test_the_user_is_asked_once_before_a_model_that_the_budget_cannot_count(tmp_path):
    tasks = ["a", "free", {"id": "again", "agent": "free", "after": "a"}]
    scene = Scene(tmp_path, *tasks, puppet=Talker(cost=TURN), budget={"usd": 5})
    assert (scene.asked(), sent(scene)) == ({"uncounted": "uncounted"}, ["a"])
    scene.reply("a", "[DONE]")
    assert "what free will spend" in scene.run.asked["uncounted"] and scene.engine.is_stuck()
    scene.do(answers.retry, ["uncounted"], "proceed")
    scene.reply("free", "[DONE]")
    scene.reply("again", "[DONE]")
    assert scene.run.state == "done"


def test_an_uncounted_reviewer_is_asked_about_at_the_start_and_not_once_its_task_is_dropped(tmp_path):
    scene = Scene(tmp_path, {"id": "a", "review": "free"}, "b", puppet=Talker(cost=TURN), budget={"usd": 5})
    assert scene.asked() == {"uncounted": "uncounted"}
    scene.do(answers.drop, "a")
    assert scene.asked() == {}


@pytest.mark.parametrize(
    "task",
    [
        {"agent": "pm", "fallback": ["free"]},
        {"agent": ["pm", "free"], "each": ["x", "y"], "prompt": "{{item}}"},
    ],
)
def test_an_uncounted_model_takes_over_or_shares_no_work_unasked(tmp_path, task):
    scene = Scene(tmp_path, {"id": "a", **task}, puppet=Talker(cost=TURN), budget={"usd": 5}, retry_max=1)
    assert scene.asked() == {"uncounted": "uncounted"}
    scene.reply(sent(scene)[0], "No.\n[FAILED]")
    assert {attempt.agent for attempt in cost.attempts_of(scene.run)} == {"pm"}


def test_a_plain_program_is_not_asked_about(tmp_path):
    puppet = Talker(process=True)
    puppet.is_model = lambda spec: False
    scene = Scene(tmp_path, "free", puppet=puppet, budget={"usd": 5})
    assert (scene.asked(), sent(scene)) == ({}, ["free"])


def test_a_model_that_turns_out_to_have_no_price_is_asked_about_before_its_next_task(tmp_path):
    tasks = ["a", {"id": "b", "agent": "a", "after": "a"}]
    scene = Scene(tmp_path, *tasks, puppet=Talker(cost=Usage(100, 20)), budget={"usd": 5})
    scene.reply("a", "[DONE]")
    assert (scene.asked(), sent(scene)) == ({"uncounted": "uncounted"}, ["a"])


@pytest.mark.parametrize(("spent", "question"), [(TURN, "budget"), (None, "uncounted")])
def test_an_attempt_that_was_stopped_is_not_free(tmp_path, spent, question):
    scene = Scene(tmp_path, "a", puppet=Talker(process=True, cost=spent), budget={"tokens": 100})
    scene.settle(1801)
    assert (list(scene.asked()), sent(scene)) == ([question], ["a"])


def test_a_turn_that_runs_away_with_the_budget_is_stopped_and_goes_on_when_it_is_renewed(tmp_path):
    puppet = Talker(stoppable=True, cost=Usage(110, 10))
    scene = Scene(tmp_path, "a", puppet=puppet, budget={"tokens": 100}, retry_max=1)
    scene.settle(60)
    assert (scene.state("a"), puppet.stopped) == ("running", [])  # a little over: it may finish
    puppet.cost = Usage(120, 10)
    scene.settle(60)
    assert (scene.asked(), scene.state("a"), sent(scene)) == ({"budget": "budget"}, "waiting", ["a"])
    assert "130 tokens so far" in scene.run.asked["budget"]
    scene.do(answers.retry)
    assert scene.engine.job("a").resumes.number == 1
    scene.reply("a", "[DONE]")
    assert scene.run.state == "done"


def test_a_finished_result_of_a_turn_that_the_budget_stops_is_put_to_the_user(tmp_path):
    scene = Scene(tmp_path, "a", puppet=Talker(stoppable=True, cost=Usage(900, 10)), budget={"tokens": 100})
    scene.engine.job("a").result_path.write_text("The whole answer.\n[DONE]")
    scene.settle(60)
    assert scene.asked()["a"] == "unclear"
    scene.do(answers.accept, "a")
    assert (scene.run.state, sent(scene)) == ("done", ["a"])


def test_a_turn_that_cannot_be_stopped_keeps_its_result_whatever_it_spends(tmp_path):
    scene = Scene(tmp_path, "a", puppet=Talker(cost=Usage(900, 10)), budget={"tokens": 100})
    scene.settle(60)
    scene.reply("a", "Here.\n[DONE]")
    assert (scene.run.state, sent(scene)) == ("done", ["a"])
