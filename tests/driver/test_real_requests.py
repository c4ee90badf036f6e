"""What users ask for after the first request, from a Telegram message to its delivery on a real gateway."""

from pathlib import Path

import pytest

from rigs.gateway import CODER
from rigs.gateway_model import USAGE, Call, WithFiles
from rigs.main_agent import PROGRESS
from rigs.scenes import plan, report_of
from rigs.tools import script_json

pytestmark = pytest.mark.gateway


def status(scene, lead):
    return script_json("check_status", lead.run, env=scene.gateway.env)


@pytest.mark.long
@pytest.mark.parametrize("in_reply", [False, True], ids=["file", "reply"])
def test_an_unclear_ending_costs_one_short_turn_and_the_first_text_stays(scene, in_reply):
    def result(brief):
        return "[DONE]" if "[WORKING]" in brief else "The whole review.\n[DONE]\nAnything else I can do?"

    qa = scene.hire(result, in_reply=in_reply)
    lead = scene.lead(plan(("review", qa)), scene.chats.private())
    lead.say("让 qa 评审")
    assert "The whole review." in scene.report(lead).content
    task, question = scene.briefs(qa)
    assert "做 review" in task and "做 review" not in question and len(question.encode()) < 1500
    run = status(scene, lead)
    assert (run["state"], run["tasks"][0]["attempt"]) == ("done", 1)
    assert "The whole review." in Path(run["tasks"][0]["result_path"]).read_text("utf-8")


@pytest.mark.long
def test_a_review_that_fails_sends_the_work_back(scene):
    pm = scene.hire(
        lambda brief: "Second draft.\n[DONE]" if "No lockout" in brief else "First draft.\n[DONE]"
    )
    verdicts = iter(["No lockout.\nVERDICT: FAIL\n[DONE]", "Good now.\nVERDICT: PASS\n[DONE]"])
    qa = scene.hire(lambda brief: next(verdicts))
    fields = plan(("prd", pm))
    fields["tasks"][0]["review"] = {"by": qa}
    lead = scene.lead(fields, scene.chats.private())
    lead.say("让 pm 写 PRD，让 qa 审，不过就打回")
    report = scene.report(lead).content
    assert "Second draft." in report and f"{qa}打回后已修改，复审通过" in report
    assert "No lockout" in report_of(lead)
    assert "First draft." in scene.briefs(pm)[1] and "Second draft." in scene.briefs(qa)[1]
    assert scene.post(lead, "Second draft.") and lead.calls_after_reading == 3


@pytest.mark.parametrize(
    "main", [pytest.param("main", marks=pytest.mark.long), CODER], ids=["tool_search", "code_mode"]
)
def test_a_task_added_to_a_live_run_is_in_its_one_report(scene, main):
    hold = scene.hold()
    pm, sec = scene.hire(hold.then("Slow PRD.\n[DONE]")), scene.hire()
    lead = scene.lead(plan(("prd", pm)), scene.chats.private(main))
    lead.say("让 pm 评审")
    scene.post(lead, PROGRESS)
    lead.steer("顺便加上 sec", "add", "-", stdin={"tasks": plan(("audit", sec))["tasks"]})
    lead.until(lambda: scene.heard(sec), what="the added task to start")
    hold.release()
    report = scene.report(lead).content
    assert "Slow PRD." in report and f"Work of {sec}" in report
    assert [len(scene.briefs(agent)) for agent in (pm, sec)] == [1, 1]


@pytest.mark.long
def test_a_correction_beats_the_answer_to_the_old_instruction(scene):
    hold = scene.hold()
    old = hold.then("The home market.\n[DONE]")
    pm = scene.hire(lambda brief: "Markets abroad.\n[DONE]" if "海外" in brief else old(brief))
    lead = scene.lead(plan(("market", pm)), scene.chats.private())
    lead.say("让 pm 调研市场")
    scene.post(lead, PROGRESS)
    lead.until(hold.is_reached, what="the task to start")
    lead.steer("不是国内，是海外", "amend", "--task", "market", "--prompt", "调研海外市场")
    lead.await_turn(1)
    assert pm in lead.outputs[-1]  # who may still be at work on the old instruction
    hold.release()
    assert "Markets abroad." in scene.report(lead).content and scene.post(lead, "Markets abroad.")
    assert not [post for post in lead.chat.posts() if "The home market." in post.text]
    assert len(scene.briefs(pm)) == 2


def test_a_new_run_builds_on_the_last_result_and_its_files_are_attached(scene):
    made = WithFiles("The design.\n[DONE]", {"plan.csv": "step,owner\n1,pm\n", "page.html": "<p>Hi</p>"})
    pm, architect = scene.hire(), scene.hire(lambda brief: made)
    lead = scene.lead(plan(("prd", pm)), scene.chats.private())
    lead.say("让 pm 写 PRD")
    scene.report(lead)
    lead.plan = plan(("design", architect, "last:prd"))
    lead.say("基于刚才的结果再让 architect 出方案")
    assert "The design." in scene.report(lead, 2).content
    earlier = Path(lead.run, "inputs/prd.md")
    assert str(earlier) in scene.briefs(architect)[0] and f"Work of {pm}" in earlier.read_text("utf-8")
    (table,) = lead.until(lambda: [post for post in lead.chat.posts() if post.file == "plan.csv"], 100)
    assert table.content == made.files["plan.csv"]
    assert scene.post(lead, "page.html")  # OpenClaw refuses HTML, so it is named


@pytest.mark.long
@pytest.mark.gateway(slow=True)
def test_five_agents_are_asked_and_then_vote(scene):
    def voter(choice):
        return lambda brief: (
            f"Cheaper.\nCHOICE: {choice}\n[DONE]" if "CHOICE" in brief else "An idea.\n[DONE]"
        )

    agents = [scene.hire(voter(choice)) for choice in "ABABA"]
    fields = plan(("ideas", agents), ("pick", agents, "ideas"))
    fields["tasks"][1]["choices"] = ["A", "B"]
    lead = scene.lead(fields, scene.chats.private())
    lead.say("问问这五位的意见，然后大家投个票")
    scene.report(lead)
    assert status(scene, lead)["tallies"] == {"pick": {"A": agents[::2], "B": agents[1::2]}}
    assert scene.post(lead, agents[4]) and lead.calls_after_reading == 3
    assert all(scene.briefs(agent)[1].count("An idea.") == 5 for agent in agents)


def test_the_cost_is_what_the_workers_model_reported(scene):
    pm = scene.hire()
    lead = scene.lead(plan(("prd", pm), ("faq", pm, "prd")), scene.chats.private())
    lead.say("让 pm 写 PRD 和 FAQ")
    scene.report(lead)
    for task in status(scene, lead)["tasks"]:
        calls = len([request for request in scene.heard(pm) if f":{task['id']}:1]" in request.prompt])
        usage = task["usage"]
        assert (usage["input"], usage["output"]) == (calls * 1000, calls * 100)
        assert usage["usd"] == pytest.approx(calls * 0.0045) and task["seconds"] > 0
    lead.steer("花了多少？", "report")
    calls = len([request for request in scene.heard(pm) if "[baton:" in request.prompt])
    assert f"输入 {calls * USAGE['prompt_tokens']:,} tokens" in lead.await_reply()
    lead.until(lambda: len([post for post in lead.chat.posts() if post.file]) == 2, what="the document again")


def test_a_worker_that_hands_work_on_is_read_whole_and_its_sub_agent_is_counted(scene):
    def boss(request):
        if "Found it." in str(request.body["messages"][-3:]):
            return "The second half.\n[DONE]"
        if "[baton:" not in request.prompt:
            return "ANNOUNCE_SKIP" if "announce step" in request.prompt else "REPLY_SKIP"
        spawn = Call("sessions_spawn", {"task": "Look up :helper", "lightContext": True})
        spawn = (
            spawn
            if spawn.tool in request.tools
            else Call("tool_call", {"id": spawn.tool, "args": spawn.args})
        )
        return "The first half." if request.rounds else [spawn]

    def helper(request):
        note = Call("write", {"path": f"note-{len(request.rounds)}.txt", "content": "A note."})
        return [note] if len(request.rounds) < 5 else "Found it."

    scene.sub_agents("helper", helper)
    lead = scene.lead(plan(("study", scene.hire(script=boss))), scene.chats.private())
    lead.say("让 pm 调研")
    text = scene.report(lead).text
    assert "The first half." in text and "The second half." in text
    assert status(scene, lead)["usage"]["input"] >= 9000  # three calls of its own, and six of the sub-agent's
