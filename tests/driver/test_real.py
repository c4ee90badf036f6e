"""A message in OpenClaw's own chat becomes a report, on a real gateway with only the model scripted.

That chat has no channel for a script job to deliver to, so the main agent makes the sends.
"""

import threading
import time
from pathlib import Path

import pytest

from rigs.cli_model import HttpError
from rigs.gateway import TOKEN
from rigs.gateway_model import worker
from rigs.main_agent import SUMMED_UP
from rigs.scenes import plan, report_of

pytestmark = pytest.mark.gateway


def test_the_report_arrives_as_a_file_in_a_turn_that_the_user_began(scene):
    gateway, lead = scene.gateway, scene.lead(plan(("prd", scene.hire()), ("faq", scene.hire())))
    lead.message = "让 pm 写 PRD"
    gateway.call("chat.send", sessionKey=lead.session, message=lead.message, idempotencyKey=lead.session)
    lead.await_reply()

    def attached():
        last = gateway.history(lead.session)[-1]["content"]
        return [(part["type"], part["attachment"]["label"]) for part in last if "attachment" in part]

    assert lead.until(attached, what="the attachment") == [("attachment", "评审登录改版.docx")]


def test_a_short_parallel_run_takes_four_model_calls_with_its_summary(scene):
    both = threading.Barrier(2, timeout=200)  # neither finishes unless they overlap
    pm = scene.hire(lambda brief: f"The PRD, {both.wait()}.\n[DONE]", agent="pm")
    architect = scene.hire(lambda brief: f"The design, {both.wait()}.\n[DONE]")
    lead = scene.lead(plan(("prd", "产品经理"), ("arch", architect)))
    reply = lead.ask("让 pm 和 architect 并行")
    assert reply.startswith(f"{SUMMED_UP}\n\n✓ 产品经理：The PRD") and f"✓ {architect}：The design" in reply
    assert "The design" in report_of(lead)
    assert scene.gateway.jobs(lead.run) == []
    assert lead.calls_after_reading == 4
    assert len(scene.heard(pm)) == 3  # it reads, writes and stops: no reply-back or announce turn
    assert not list(scene.gateway.skill.rglob("__pycache__"))
    assert not any(TOKEN.encode() in path.read_bytes() for path in Path(lead.run).rglob("*.*"))


@pytest.mark.long
def test_a_dependent_gets_both_results_by_path_and_a_long_prompt_by_file(scene):
    dev = scene.hire(lambda brief: "Built.\n[DONE]")
    fields = plan(("prd", scene.hire()), ("arch", scene.hire()), ("build", dev, "prd", "arch"))
    fields["tasks"][2]["prompt"] += " 细节" * 3000
    lead = scene.lead(fields)
    assert "Built." in lead.ask("让 pm 和 architect 并行，然后交给 dev")
    (brief,) = scene.briefs(dev)
    assert brief.count("细节") == 3000
    assert all(f"{lead.run}/results/{name}-1.md" in brief for name in ("prd", "arch"))
    assert max(len(output.encode()) for output in lead.outputs) < 8192
    assert lead.calls_after_reading == 4


def test_a_reply_of_ten_thousand_characters_is_whole_in_the_document(scene):
    long = "HEAD " + "word " * 2000 + "THE CONCLUSION\n[DONE]"
    pm = scene.hire(lambda brief: long, in_reply=True)
    lead = scene.lead(plan(("prd", pm)))
    reply = lead.ask("让 pm 写 PRD")
    assert "全文见附件" in reply and len(reply.encode()) < 8192
    assert long.removesuffix("\n[DONE]") in report_of(lead)
    assert len(scene.briefs(pm)) == 1
    lead.until(lambda: lead.requests[-1].answer == "REPLY_SKIP", 200, "the reply-back turn")


def test_a_provider_error_is_retried_with_its_cause(scene):
    good = worker(lambda brief: "The PRD.\n[DONE]")
    pm = scene.hire(script=lambda request: HttpError(400) if ":flaky:1]" in request.prompt else good(request))
    lead = scene.lead(plan(("flaky", pm)))
    assert "The PRD." in lead.ask("让 pm 写 PRD")
    assert "HTTP 400" in scene.briefs(pm)[-1]
    assert "尝试次数：2" in report_of(lead)
    lead.until(lambda: lead.requests[-1].answer == "REPLY_SKIP", 200, "the notice of the failure")


@pytest.mark.long
def test_three_failures_stop_with_the_cause_and_the_other_result(scene):
    causes = iter(["No disk", "No network", "No luck"])
    pm, architect = scene.hire(lambda brief: f"{next(causes)}\n[FAILED]"), scene.hire()
    lead = scene.lead(plan(("prd", pm), ("arch", architect)))
    reply = lead.ask("让 pm 和 architect 并行")
    assert all(text in reply for text in ("部分完成", f"✗ {pm}：No luck", f"Work of {architect}"))
    assert "No disk" in report_of(lead)
    assert len(scene.briefs(pm)) == 3


@pytest.mark.long
@pytest.mark.gateway(slow=True)
def test_sub_agents_stay_within_the_limit_and_cost_no_announce_turn(scene):
    good = worker(lambda brief: "Looked at it.\n[DONE]")
    scene.sub_agents(
        "role", lambda request: HttpError(400) if ":role0:1]" in request.prompt else good(request)
    )
    roles = [(f"role{number}", f"角色 {number}") for number in range(7)]  # OpenClaw allows five at once
    lead = scene.lead(plan(*roles, agents={"*": {"via": "session", "spawn": True}}))
    assert lead.ask("用七个角色并行评审").count("Looked at it.") == 7
    assert len(scene.briefs("role")) == 8
    assert {request.prompt for request in lead.requests} == {lead.requests[0].prompt}


@pytest.mark.gateway(slow=True)
def test_a_long_run_ends_through_the_trigger_in_seven_calls_and_leaves_no_job(scene):
    """One resident agent and one command, which outlasts every foreground `exec` call."""
    gateway, first, last = scene.gateway, scene.hold(), scene.hold()
    agents = {"lint": last.command(scene.folder, "Slow lint.\n[DONE]")}
    pm = scene.hire(first.then("Slow PRD.\n[DONE]"))
    lead = scene.lead(plan(("prd", pm), ("lint", "lint"), agents=agents))
    lead.say("让 pm 和 lint 并行")
    lead.await_turn()
    first.release()  # one result alone is nothing to do
    lead.until(lambda: list(Path(lead.run, "results").glob("prd-*")), 200, "the first result")
    written = time.time() * 1000
    lead.until(lambda: gateway.jobs(lead.run)[0].get("lastTriggerEvalAtMs", 0) > written + 5000, 200)
    assert lead.calls_after_reading == 4
    last.release()
    reply = lead.await_reply()
    assert "Slow PRD." in reply and "Slow lint." in reply
    lead.until(lambda: any("Slow PRD." in text for text in gateway.said(lead.session)), what="the delivery")
    assert gateway.jobs(lead.run) == []
    assert (lead.calls_after_reading, (scene.folder / "starts").read_text()) == (7, "x")


@pytest.mark.long
@pytest.mark.gateway(slow=True)
def test_woken_turns_spawn_later_waves_and_the_trigger_goes_on(scene):
    first, last = scene.hold(), scene.hold()
    pm = scene.hire(first.then("Slow PRD.\n[DONE]"))
    scene.sub_agents("critique", worker(last.then("Slow review.\n[DONE]")))
    agents = {"critic": {"via": "session", "spawn": True}}
    fields = plan(("prd", pm), ("critique", "critic", "prd"), agents=agents)
    fields["tasks"][1]["timeout"] = 30  # passes only after the woken turn has ended
    lead = scene.lead(fields, hurry=True)
    lead.say("让 pm 写 PRD，再找人评审")
    lead.await_turn()
    first.release()
    assert "critic 已超过时限" in lead.await_reply()
    known = len(lead.replies)
    last.release()
    assert "Slow review." in lead.await_reply(known)
    assert len(scene.briefs("critique")) == 1
