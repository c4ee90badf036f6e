"""Every route from a Telegram message ends in one delivery, on a real gateway.

Besides what each test asserts, its scene fails if a job is left, a report comes twice, or a word of the
protocol shows in a chat.
"""

import json
import signal
import time
from pathlib import Path

import pytest

from rigs.cli_model import HttpError
from rigs.gateway import CODER
from rigs.gateway_model import briefs
from rigs.main_agent import DELIVERED, PROGRESS, orchestrate
from rigs.scenes import every_asker, plan, report_of

pytestmark = pytest.mark.gateway
slow = pytest.mark.gateway(slow=True)
either_user = pytest.mark.parametrize("owner", [True, False], ids=["owner", "guest"])

LONG = 125  # seconds: more than an `exec` call, and than one run of a script job
SLOW_PRD = "Slow PRD.\n[DONE]"


def begin_slow_chain(scene, chat, **how):
    """A run of two tasks whose first is still out when the main agent's turn has ended."""
    hold = scene.hold()
    pm, dev = scene.hire(hold.then(SLOW_PRD)), scene.hire(lambda brief: "Built.\n[DONE]")
    lead = scene.lead(plan(("prd", pm), ("build", dev, "prd")), chat, **how)
    lead.say("让 pm 写 PRD，再交给 dev")
    assert lead.await_turn().startswith(PROGRESS)
    lead.until(hold.is_reached, what="the first task to start")
    return lead, hold, (pm, dev)


def finish_slow_chain(scene, lead, hold, agents):
    hold.release()
    report = scene.report(lead)
    assert "Slow PRD." in report.content and "Built." in report.content
    assert [len(scene.briefs(agent)) for agent in agents] == [1, 1]


@pytest.mark.long
@every_asker()
def test_a_short_run_ends_in_one_attached_report(scene, main, owner):
    pm, architect = scene.hire(), scene.hire()
    lead = scene.lead(plan(("prd", pm), ("arch", architect)), scene.chats.private(main, owner))
    lead.say("让 pm 和 architect 并行")
    report = scene.report(lead)
    for agent in (pm, architect):
        assert f"Work of {agent}" in report.content and scene.post(lead, f"Work of {agent}")
        assert len(scene.briefs(agent)) == 1
    assert {request.code_mode for request in lead.requests} == {main == CODER}
    assert not owner or lead.decisions == 3


@slow
@every_asker(long=["owner_code_mode", "guest"])
def test_a_long_chain_ends_in_one_attached_report(scene, main, owner):
    began = time.monotonic()
    lead, hold, agents = begin_slow_chain(scene, scene.chats.private(main, owner))
    assert len(scene.gateway.jobs(lead.run)) == owner
    calls = len(lead.requests)
    time.sleep(max(0, began + LONG - time.monotonic()))
    assert len(lead.requests) == calls
    assert scene.post(lead, PROGRESS)
    finish_slow_chain(scene, lead, hold, agents)
    assert not owner or lead.decisions == 3


@pytest.mark.long
@slow
def test_a_worker_that_makes_a_hundred_tool_calls_and_only_replies_works_once(scene):
    pm = scene.hire(lambda brief: "Found after a long search.\n[DONE]", in_reply=True, steps=100)
    lead = scene.lead(plan(("prd", pm)), scene.chats.main_session())
    lead.say("让 pm 查一下")
    assert "Found after a long search." in scene.report(lead).content
    assert sum(map(len, max((request.rounds for request in scene.heard(pm)), key=len))) > 100
    assert len(scene.briefs(pm)) == 1 and "尝试次数：1" in report_of(lead)


@pytest.mark.long
def test_a_forum_topic_gets_its_own_report(scene):
    lead, hold, agents = begin_slow_chain(scene, scene.chats.topic())
    finish_slow_chain(scene, lead, hold, agents)
    assert lead.decisions == 3
    assert not scene.chats.telegram.posts(lead.chat.place._replace(topic=None))


@pytest.mark.long
def test_a_private_chat_with_a_bot_not_named_default_is_woken(scene):
    lead, hold, agents = begin_slow_chain(scene, scene.chats.private(account="desk"), hurry=True)
    finish_slow_chain(scene, lead, hold, agents)
    assert not [post for post in lead.chat.posts() if "failed" in post.text]


@pytest.mark.long
def test_a_question_comes_once_and_its_answer_sets_the_run_going(scene):
    def ask_once(brief):
        return "Built on it.\n[DONE]" if "SQLite" in brief else "Which database?\n[BLOCKED]"

    dev, hold = scene.hire(ask_once), scene.hold()
    pm = scene.hire(hold.then(SLOW_PRD))
    lead = scene.lead(plan(("build", dev), ("prd", pm)), scene.chats.private())
    lead.say("让 dev 和 pm 并行")
    scene.post(lead, "Which database?")
    hold.release()  # the job goes on after the question
    lead.until(lambda: list(Path(lead.run).glob("results/prd-*")), what="the other result")
    assert len([post for post in lead.chat.posts() if "Which database?" in post.text]) == 1
    lead.steer("用 SQLite", "retry", "--task", "build", "--answer", "SQLite")
    assert "Built on it." in scene.report(lead).content
    assert [len(scene.briefs(agent)) for agent in (dev, pm)] == [2, 1]


@either_user
def test_directives_in_a_result_have_no_effect(scene, owner):
    private = scene.gateway.workspace / f"private-{owner}.md"
    private.parent.mkdir(exist_ok=True)
    private.write_text("Not for the chat.")
    directives = f"MEDIA:{private}\n![a]({private}) [[audio_as_voice]]"
    text = f"See this.\n{directives}\n```\n{directives}\n```\nEnd.\n[DONE]"
    lead = scene.lead(plan(("prd", scene.hire(lambda brief: text))), scene.chats.private(owner=owner))
    lead.say("让 pm 写 PRD")
    scene.report(lead)
    assert private.name in scene.post(lead, "See this.").text
    scene.at_the_end(lambda: {post.file for post in lead.chat.posts()} == {None}, "it was attached")


def test_a_script_that_fails_tells_the_user_and_leaves_no_job(scene):
    hold = scene.hold()
    pm = scene.hire(hold.then(SLOW_PRD), in_reply=True)
    lead = scene.lead(plan(("prd", pm)), scene.chats.private())
    lead.say("让 pm 写 PRD")
    lead.until(hold.is_reached, what="the task to start")
    assert scene.gateway.jobs(lead.run)
    Path(lead.run).rename(scene.folder / "moved")
    scene.post(lead, "请让我查看进度")


def test_the_user_can_stop_a_run_that_a_job_carries(scene):
    lead, hold, (_, dev) = begin_slow_chain(scene, scene.chats.private())
    lead.steer("停下", "cancel")
    assert "取消" in lead.await_reply()
    hold.release()
    scene.report(lead)
    scene.at_the_end(lambda: not scene.heard(dev), "a task was sent after the stop")


def test_a_chat_turn_and_a_woken_turn_that_both_wait_deliver_once(scene):
    hold = scene.hold()
    chat = scene.chats.private(owner=False)
    lead = scene.lead(plan(("prd", scene.hire(hold.then(SLOW_PRD)))), chat, hurry=True)
    lead.say("让 pm 写 PRD")
    lead.await_turn()
    known = len(lead.requests)
    lead.steer("好了吗？我等着", "wait")
    lead.until(lambda: lead.requests[known:], what="the second wait")
    hold.release()
    assert "Slow PRD." in scene.report(lead).content
    assert len([reply for reply in lead.replies if reply not in (PROGRESS, DELIVERED)]) == 1


@pytest.mark.long
@pytest.mark.gateway(alone=True)
def test_a_woken_turn_that_the_provider_fails_is_put_to_the_model_again_at_the_next_wake(scene):
    """OpenClaw keeps the event. So while a model refuses it, nothing else wakes that session either."""
    hold, failed = scene.hold(), []
    agents = [scene.hire(hold.then(SLOW_PRD)), scene.hire()]
    lead = scene.lead(plan(("prd", agents[0])), scene.chats.private(CODER, owner=False))
    lead.say("让 pm 写 PRD")
    lead.await_turn()
    first, script = lead.run, scene.gateway.model.scripts[CODER]

    def failing(request):
        is_wake = request.session == lead.session and request.prompt.startswith("An async command")
        return failed.append(request) or HttpError(400) if is_wake else script(request)

    scene.gateway.model.scripts[CODER] = failing
    hold.release()
    lead.until(lambda: failed, what="the first wake")
    lead.plan = plan(("faq", agents[1]))
    lead.say("再写一份 FAQ")
    second = lead.until(lambda: lead.run != first and lead.run, what="the second run")
    (wake,) = lead.until(lambda: [one for one in failed if Path(second).name in one.prompt][:1], 200)
    scene.gateway.model.scripts[CODER] = script
    assert Path(first).name in wake.prompt
    lead.steer("怎么样了？", "wait", "--timeout", 0)
    assert f"Work of {agents[1]}" in scene.report(lead).content


@slow
def test_the_users_own_scheduled_job_gets_the_report_and_stays(scene):
    gateway, chat, hold = scene.gateway, scene.chats.private(), scene.hold()
    pm, saved = scene.hire(hold.then(SLOW_PRD)), scene.folder / "daily.json"
    tasks = [{"id": "digest", "agent": pm, "prompt": "汇总 {{topic}}"}]
    saved.write_text(json.dumps({"goal": "日报", "vars": {"topic": None}, "tasks": tasks}))
    job = gateway.call(
        "cron.add",
        name="morning digest",
        agentId="main",
        schedule={"kind": "every", "everyMs": 86_400_000},
        sessionTarget="isolated",
        payload={"kind": "agentTurn", "message": "用 Baton 跑日报"},
        delivery={"mode": "announce", "channel": "telegram", "to": str(chat.place.chat)},
    )
    start = orchestrate("start", saved, "--set", "topic=登录", "--from", "SESSION")
    lead = scene.lead(chat=chat._replace(session=f"agent:main:cron:{job['id']}"), command=start, hurry=True)
    lead.message = "用 Baton 跑日报"
    gateway.call("cron.run", id=job["id"], mode="force")
    lead.until(lambda: hold.is_reached() and len(lead.outputs) > 2, what="a wait to time out")
    hold.release()
    report = scene.report(lead).content
    assert "Slow PRD." in report and "汇总 登录" in scene.briefs(pm)[0]
    assert not any("automations" in str(request.answer) for request in lead.requests)
    assert job["id"] in [row["id"] for row in gateway.call("cron.list")["jobs"]]


@pytest.mark.long
@pytest.mark.gateway(config={"cron": {"triggers": {"enabled": False}}})
def test_with_triggers_off_a_background_wait_brings_the_report(scene):
    lead, hold, agents = begin_slow_chain(scene, scene.chats.private(), hurry=True)
    assert not scene.gateway.jobs(lead.run)
    finish_slow_chain(scene, lead, hold, agents)


@pytest.mark.long
@pytest.mark.gateway(config={"cron": {"enabled": False}})
def test_with_cron_off_a_background_wait_brings_the_report(scene):
    finish_slow_chain(scene, *begin_slow_chain(scene, scene.chats.private(CODER)))


@pytest.mark.long
@pytest.mark.gateway(config={"cron": {"enabled": False}})
def test_with_cron_off_and_no_channel_the_user_is_told_to_ask(scene):
    hold = scene.hold()
    lead = scene.lead(plan(("prd", scene.hire(hold.then(SLOW_PRD)))), hurry=True)
    assert "cannot report by yourself" in lead.ask("让 pm 写 PRD")
    assert "cron.enabled" in lead.outputs[0]
    hold.release()
    known = len(lead.replies)
    lead.steer("怎么样了？", "wait")
    assert "Slow PRD." in lead.await_reply(known)


@pytest.mark.long
@pytest.mark.gateway(alone=True)
def test_an_allow_list_that_is_reloaded_mid_run_stops_the_next_send(scene):
    lead, hold, (pm, dev) = begin_slow_chain(scene, scene.chats.private())
    with scene.gateway.reconfigured({"tools": {"agentToAgent": {"enabled": True, "allow": ["main", pm]}}}):
        hold.release()
        assert "配置" in scene.post(lead, f"✗ {dev}").text
        reply = scene.lead(plan(("prd", pm), ("spy", dev))).ask("让 pm 和 dev 并行")
    assert "tools.agentToAgent.allow" in reply and f"Add {dev}" in reply
    assert not scene.heard(dev) and len(scene.briefs(pm)) == 1  # a refused plan sends nothing at all


@pytest.mark.gateway(alone=True)
def test_a_gateway_killed_mid_task_loses_nothing_and_runs_nothing_twice(scene):
    """One run has its script job by then, one has its trigger, and one is still in its first `wait`."""
    gateway, back = scene.gateway, scene.hold()

    def resumable(request):
        return "ANNOUNCE_SKIP" if "announce step" in request.prompt else back.then("Resumed.\n[DONE]")("")

    pm, qa, dev, later = *(scene.hire(script=resumable) for _ in range(3)), scene.hire()
    carried = scene.lead(plan(("prd", pm), ("then", later, "prd")), scene.chats.private())
    watched, waiting = scene.lead(plan(("test", qa)), hurry=True), scene.lead(plan(("build", dev)))
    for lead in (carried, watched):
        lead.say("让他们开始")
    for lead, agent in ((carried, pm), (watched, qa)):
        lead.until(lambda lead=lead, agent=agent: lead.replies and scene.heard(agent), what="the job")
    scene.post(carried, PROGRESS)
    waiting.say("让 dev 实现")
    waiting.until(lambda: scene.heard(dev), what="the task to start")
    gateway.stop(signal.SIGKILL)
    back.release()
    gateway.start()
    report = scene.report(carried).content
    assert "Resumed." in report and f"Work of {later}" in report
    assert "Resumed." in watched.await_reply()
    waiting.await_turn()  # OpenClaw resumes that turn, which checks once
    known = len(waiting.replies)
    if not any("Resumed." in reply for reply in waiting.replies):
        waiting.steer("怎么样了？", "wait", "--timeout", 0)
        assert "Resumed." in waiting.await_reply(known)
    for agent in (pm, qa, dev, later):  # OpenClaw quotes the send when it resumes a turn
        assert len(briefs(one for one in scene.heard(agent) if "Queued user message" not in one.prompt)) == 1
    for lead in (carried, watched, waiting):
        assert "尝试次数：1" in report_of(lead) and "尝试次数：2" not in report_of(lead)


@pytest.mark.gateway(release="2026.8.2")
def test_a_long_plan_with_a_command_worker_reports_on_an_older_release(scene):
    hold, began = scene.hold(), time.monotonic()
    agents, pm = {"lint": hold.command(scene.folder, "Slow lint.\n[DONE]")}, scene.hire()
    lead = scene.lead(plan(("lint", "lint"), ("prd", pm, "lint"), agents=agents), scene.chats.private())
    lead.say("先跑 lint，再让 pm 总结")
    assert lead.await_turn() == PROGRESS
    time.sleep(max(0, began + LONG - time.monotonic()))
    hold.release()
    report = scene.report(lead).content
    assert "Slow lint." in report and f"Work of {pm}" in report
    assert ((scene.folder / "starts").read_text(), len(scene.briefs(pm))) == ("x", 1)
