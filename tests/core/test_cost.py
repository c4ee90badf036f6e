"""Usage, and the budget."""

from baton.base.usage import Usage
from baton.core.control import answers
from baton.core.transport import ERROR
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
