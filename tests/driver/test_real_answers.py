"""From a Telegram message to the answer and the document, on a real gateway.

An owner's run is summed up by a fresh session that the script job starts, and anyone else's by the main
model in its own turn.
"""

import re

import pytest

from rigs.gateway_model import out_of_credit
from rigs.main_agent import PROGRESS, orchestrate
from rigs.scenes import ASKERS, REVIEW_TEAMS, every_asker, plan
from rigs.tools import REPO, script_json

pytestmark = pytest.mark.gateway

STORES = re.findall("..", "湖滨武林西溪滨江萧山下沙临平良渚城西城北钱江之江")
STORES += re.findall("..", "富阳临安桐庐宁波绍兴嘉兴湖州金华台州温州义乌舟山")
FINDINGS = {
    "西溪": "有新差评。\nFLAG: 西溪店有顾客投诉吃出异物，今天要处理",
    "下沙": "页面显示暂停营业。",  # its agent forgets to flag it
}


def review(name, flag):
    text = (REPO / f"tests/data/results/{name}-review.md").read_text(encoding="utf-8")
    return lambda brief: f"{text}\nFLAG: {flag}\n[DONE]"


def stored_answer(scene, lead):
    return script_json("check_status", lead.run, env=scene.gateway.env)["answer"]


@every_asker()
def test_a_release_review_with_one_agent_out_of_credit(scene, main, owner):
    team = REVIEW_TEAMS[list(ASKERS.values()).index((main, owner))]
    pm, architect, qa = team
    scene.hire(review("product", "会员页价格与商店不一致"), agent=pm)
    scene.hire(review("architecture", "迁移脚本 0042 不可回滚"), agent=architect)
    scene.hire(script=out_of_credit, agent=qa)
    goal = "2.3 明天能不能发"
    lead = scene.lead(
        plan(*((f"rel-{name}", name) for name in team), goal=goal), scene.chats.private(main, owner)
    )
    briefs = []
    lead.sums_up = lambda brief: briefs.append(brief) or "明天不能发：迁移脚本 0042 不可回滚 [F2]。"
    lead.say("让产品经理、架构师、测试各自评审一下，告诉我能不能发")
    report = scene.report(lead)
    pm, architect, qa = team.values()
    assert [line for line in report.text.splitlines() if line and "heartbeat" not in line] == [
        f"明天不能发：迁移脚本 0042 不可回滚（{architect}）。",
        f"⚠ 会员页价格与商店不一致（{pm}）",
        f"✓ {pm}：改掉价格文案后可以发。",
        f"✓ {architect}：不能发。 先改 0042，预计 1 天。",
        f"✗ {qa}：模型账户余额不足，需要先充值。",
        f"处理好后告诉我即可重试；不需要了也请告诉我。也可以改由{pm}或{architect}来做。",
    ]
    (brief,) = briefs
    assert "命中率 94%" in brief and "更新说明还没写" in brief and "余额不足" in brief
    # In a model's reply, OpenClaw takes the spaces out of a file's name.
    assert (
        report.file == f"{goal if owner else goal.replace(' ', '_')}.docx" and lead.run not in report.content
    )
    assert all(text in report.content for text in ("明天不能发：", "命中率 94%", "余额不足"))
    assert stored_answer(scene, lead).startswith("明天不能发")
    assert not owner or lead.decisions + len(lead.summaries) == 4


@pytest.mark.gateway(slow=True)
@every_asker(long=["owner", "guest_code_mode"])
def test_of_24_stores_the_two_with_a_problem_are_named(scene, main, owner):
    def inspect(brief):
        store = re.search("巡检(..)店", brief)[1]
        return f"{store}店：{FINDINGS.get(store, '正常。评分 4.7，无新差评。')}\n[DONE]"

    agents = [scene.hire(inspect) for _ in range(6)]
    tasks = [
        {"id": f"s{number}", "agent": agents[number % 6], "prompt": f"巡检{store}店的点评页"}
        for number, store in enumerate(STORES)
    ]
    fields = {**plan(goal="24 家门店有问题的告诉我"), "tasks": tasks}
    lead = scene.lead(fields, scene.chats.private(main, owner))
    lead.sums_up = lambda brief: f"{brief.count('正常。评分')} 家没有问题。"  # it names neither of the two
    lead.say("把这 24 家门店的点评页逐家巡检一遍，有问题的告诉我")
    report = scene.report(lead)
    assert "22 家没有问题。" in report.text and "完成 24 项" in report.text and "正常" not in report.text
    assert "西溪店有顾客投诉吃出异物" in report.text and "下沙店：页面显示暂停营业" in report.text
    assert all(f"{store}店：" in report.content for store in STORES)
    assert sum(len(scene.briefs(agent)) for agent in agents) == 24


@pytest.mark.long
@pytest.mark.parametrize("length", [3_600, 9_000], ids=["sent_whole", "by_path"])
def test_long_results_reach_the_summary_whole(scene, length):
    agents = [scene.hire(lambda brief: f"结论在此。\n{'字' * length}尾\n[DONE]") for _ in range(3)]
    lead = scene.lead(plan(*((agent, agent) for agent in agents)), scene.chats.private())
    lead.sums_up = lambda brief: f"读到了 {brief.count('字尾')} 份。"
    lead.say("分头调研，最后汇总")
    assert scene.report(lead).text.startswith("读到了 3 份。")
    assert len(lead.summaries) == (1 if length < 4_000 else 5)  # it reads three pages, writes and replies


def test_after_new_a_reply_reaches_its_run_and_the_run_is_found_again(scene):
    hold = scene.hold()
    planned = hold.then("去安吉，订两间房。\n[DONE]")
    agent = scene.hire(lambda brief: planned(brief) if "奶奶也去" in brief else "奶奶去吗？\n[BLOCKED]")
    lead = scene.lead(plan(("trip", agent), goal="周末带娃的行程"), scene.chats.private())
    lead.say("让小光安排周末行程")
    scene.post(lead, "奶奶去吗？")
    scene.post(lead, PROGRESS)
    lead.start_afresh()
    scene.post(lead, "New session")
    lead.command = orchestrate("retry", "--from", "SESSION", "--answer", "奶奶也去")
    lead.say("去的，奶奶也去")
    lead.await_turn(1)
    lead.until(hold.is_reached, what="the answer to reach the agent")
    calls = len(lead.requests)
    lead.steer("进展如何？", "wait", "--timeout", 0)
    lead.await_turn(2)
    assert len(lead.requests) == calls + 2 and len(scene.gateway.jobs(lead.run)) == 1
    hold.release()
    report = scene.report(lead)
    assert report.text.startswith("去安吉，订两间房。") and not report.file
    lead.command = orchestrate("list", "--find", "安吉", "--from", "SESSION")
    calls = len(lead.requests)
    assert (
        "去安吉，订两间房。" in lead.ask("上次去安吉的行程是怎么排的？") and len(lead.requests) == calls + 3
    )
