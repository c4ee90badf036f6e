"""What the user and the main agent are told of batches, limits and agents that take over."""

import os

from baton.core.transport import ERROR
from baton.driver import advice
from baton.driver.chat import to_user
from baton.openclaw.host import Host
from rigs.scene import Scene
from rigs.stand_in import failure, prompt, sends

RIVALS = ["Notion", "语雀", "飞书文档", "Coda", "石墨文档", "Obsidian", "腾讯文档", "Craft"]
STUDY = {
    "id": "study",
    "agent": ["pm", "ops"],
    "each": RIVALS,
    "prompt": "调研 {{item}}",
    "fallback": ["sec"],
}


def status(scene):
    return advice.show(scene.run, scene.engine.hooks, False).text


def test_the_answer_counts_the_items_names_the_exception_and_says_who_did_the_work(tmp_path):
    scene = Scene(tmp_path, STUDY, goal="逐个调研", retry_max=1)
    assert "study × 6: 等待中" in status(scene)
    while scene.run.open_attempts():
        attempt = scene.run.open_attempts()[0]
        item = scene.run.tasks[attempt.task].item
        if item == "Coda" or (item, attempt.number) == ("Craft", 1):
            scene.show(attempt.task, ERROR, detail="400 官网打不开")
        else:
            scene.reply(attempt.task, f"{item}：主打协作。\n[DONE]")
    text = to_user.outcome(scene.engine, Host({})).text
    assert "完成 7 项" in text and "sec 1（其中 1 项接替" in text and "✗ sec · Coda：400 官网打不开" in text
    assert "也可以改由" in text and "--agent" in advice.next_step(scene.run)


def test_a_user_who_is_asked_to_agree_sees_the_items_and_every_agent(office):
    text = office.begin({**STUDY, "agent": ["pm", "dev"], "fallback": "architect"}, tier=2).stdout
    assert "each: 8 items: Notion, 语雀" in text and "agents: pm, dev · fallback: architect" in text


def test_retry_checks_the_other_agent_as_a_plan_would_and_sends_to_it(office):
    office.start("pm", retry_max=1)
    office.finish("pm", "No access.\n[FAILED]")
    assert office.wait(after=30)["state"] == "failed"
    assert "Did you mean" in office.command("retry", "--agent", "architekt")["error"]
    assert office.open().state == "failed"
    run = office.command("retry", "--agent", "架构师")
    assert [send["sessionKey"] for send in sends(run)] == ["agent:architect:main"]


def test_a_long_wait_wakes_the_model_once_to_tell_the_user(office):
    os.environ["OPENCLAW_SHELL"] = office.env["OPENCLAW_SHELL"] = "exec"
    office.start("pm")
    notice = failure("Rate limit reached. Please try again in 4h.")
    office.gateway.show("pm", "failed", prompt(office.brief("pm")), notice)
    said = [office.wait(after=30, woken="kept", plain=True) for _ in range(3)]
    assert sum("Tell the user too: pm has met a usage limit" in text for text in said) == 1
    assert "NO_REPLY" not in next(text for text in said if "Tell the user too" in text)
    assert office.trigger() == "QUIET"
