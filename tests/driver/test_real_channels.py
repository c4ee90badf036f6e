"""A request with a question ends in one answer with all its files, on each channel's real plugin."""

import io
import zipfile
from pathlib import Path

import pytest

from rigs.gateway_model import WithFiles
from rigs.main_agent import PROGRESS
from rigs.scenes import plan

pytestmark = pytest.mark.gateway(slow=True, more_chats=True)
ON_SLACK = pytest.param("slack", marks=[pytest.mark.long, pytest.mark.gateway(slack=True)])
TABLES = {f"表{number}.csv": f"行,值\n1,{number}\n" for number in range(1, 13)}


def begin_with_a_question(scene, chat, files):
    """Gives the lead, once the question of a task that outlasted the first turn is in the chat."""
    hold = scene.hold()
    asks = hold.then("做国内还是海外？\n[BLOCKED]")
    pm = scene.hire(
        lambda brief: WithFiles("先做印尼。\n[DONE]", files) if "只做海外" in brief else asks(brief)
    )
    lead = scene.lead(plan(("market", pm), ("cost", scene.hire())), chat, hurry=True)
    lead.say("让 pm 和财务分别调研，最后汇总")
    assert lead.await_turn().startswith(PROGRESS)
    hold.release()
    scene.post(lead, "做国内还是海外？")
    return lead


def files_in(lead):
    return [post.file for post in lead.chat.posts() if post.file]


@pytest.mark.parametrize("where", ["feishu_private", "feishu_group", ON_SLACK])
def test_the_chat_gets_the_answer_and_each_file(scene, where):
    lead = begin_with_a_question(
        scene, getattr(scene.gateway.more_chats, where)(), {"表1.csv": TABLES["表1.csv"]}
    )
    lead.steer("只做海外", "retry", "--task", "market", "--answer", "只做海外")
    assert "先做印尼。" in scene.report(lead).text
    lead.until(lambda: files_in(lead) == ["评审登录改版.docx", "表1.csv"], 100, "the files")


def test_wechat_gets_the_answer_and_all_files_within_its_quota(scene):
    lead = begin_with_a_question(scene, scene.gateway.more_chats.wechat(), TABLES)
    assert not scene.gateway.jobs(lead.run)
    lead.steer("只做海外", "retry", "--task", "market", "--answer", "只做海外")
    assert "先做印尼。" in scene.report(lead).text
    lead.until(lambda: any(name.endswith(".zip") for name in files_in(lead)), 100, "the packed files")
    packed = zipfile.ZipFile(io.BytesIO(Path(lead.run, "document/评审登录改版.zip").read_bytes())).namelist()
    assert len(files_in(lead)) - 1 + len(packed) == len(TABLES) + 1 and not lead.chat.service.refused


@pytest.mark.parametrize("channel", ["telegram", "feishu"])
def test_a_press_sets_the_run_going_and_a_second_changes_nothing(scene, channel):
    chat = scene.chats.private() if channel == "telegram" else scene.gateway.more_chats.feishu_group("review")
    dev = scene.hire()
    fields = plan(("prd", scene.hire()), ("build", dev, "prd"))
    fields["tasks"][0]["approve"] = True
    lead = scene.lead(fields, chat)
    lead.say("让 pm 写 PRD，我看过再交给 dev")
    post = lead.until(chat.buttons, what="the buttons")
    lead.await_turn()
    chat.press(post, "批准")
    assert f"Work of {dev}" in scene.report(lead).text
    chat.press(post, "放弃这项任务")
    scene.post(lead, "这次点击不会改变任何结果")


def test_an_answer_that_telegram_did_not_take_is_sent_again(scene):
    chat = scene.chats.private()
    chat.telegram.refuses_once.add("Hard to deliver.")
    lead = scene.lead(plan(("prd", scene.hire(lambda brief: "Hard to deliver.\n[DONE]"))), chat)
    lead.say("让 pm 写 PRD")
    assert "Hard to deliver." in scene.report(lead).text
    assert "Hard to deliver." not in chat.telegram.refuses_once
