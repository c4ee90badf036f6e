"""A batch on the real gateway, which is killed once the list has been made."""

import re
import signal

import pytest

from rigs.gateway_model import briefs
from rigs.scenes import plan

RIVALS = ["语雀", "飞书文档", "石墨文档", "Notion"]


@pytest.mark.gateway(alone=True)
def test_rivals_are_found_and_then_studied_one_by_one_across_a_restart(scene):
    back = scene.hold()

    def analyst(request):
        """Holds its first item until the gateway has died. OpenClaw then resumes that turn."""
        return "ANNOUNCE_SKIP" if "announce step" in request.prompt else back.then("主打协作。\n[DONE]")("")

    listed = "\n".join(["主要竞品有四家。", *(f"ITEM: {rival}" for rival in RIVALS), "[DONE]"])
    pm, spare = scene.hire(lambda brief: listed), scene.hire()
    analysts = [scene.hire(script=analyst) for _ in range(2)]
    study = {"id": "study", "agent": analysts, "each": {"from": "find"}, "prompt": "调研 {{item}}"}
    tasks = [{"id": "find", "agent": pm, "prompt": "列出主要竞品"}, {**study, "fallback": [spare]}]
    lead = scene.lead({**plan(goal="找出主要竞品，逐个调研"), "tasks": tasks}, scene.chats.private())
    lead.sums_up = lambda brief: f"{brief.count('主打协作')} 家都主打协作。"
    lead.say("先找出竞品，再逐个调研")
    lead.until(lambda: lead.replies and all(map(scene.heard, analysts)), what="the first two items")
    scene.gateway.stop(signal.SIGKILL)
    back.release()
    scene.gateway.start()
    report = scene.report(lead)
    assert report.text.startswith("4 家都主打协作。") and all(rival in report.content for rival in RIVALS)
    # OpenClaw quotes the send when it resumes a turn.
    sent = briefs(
        one for name in analysts for one in scene.heard(name) if "Queued user message" not in one.prompt
    )
    assert sorted(re.search("本项是：(.*)", brief)[1] for brief in sent) == sorted(RIVALS)
    assert len(scene.briefs(pm)) == 1 and not scene.heard(spare)
