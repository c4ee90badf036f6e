"""What a channel needs for the answer to arrive, and what a job says while the user waits."""

import os
import re
import zipfile

import pytest

from baton.driver.chat.channels import CHANNELS
from rigs.script_job import begin, steer
from rigs.stand_in import prompt

DM = "agent:main:main"


def on_wechat(office):
    """Its messages name neither the sender nor the account."""
    os.environ["OPENCLAW_SHELL"] = "exec"
    notes = {"senderIsOwner": True, "transport": {"channel": "openclaw-weixin"}}
    office.gateway.histories[DM] = {"messages": [{"role": "user", "content": "Go.", "__openclaw": notes}]}
    office.gateway.routes[DM] = {"channel": "openclaw-weixin", "to": "li@im.wechat", "accountId": "li-im-bot"}
    office.begin("pm")
    office.gateway.show("pm", "running", prompt(office.brief("pm")))


def at_work(office, *names, **fields):
    job = begin(office, *({"agent": name, "timeout": 86_400} for name in names), goal="调研", **fields)
    job.shift()
    for name in names:
        office.gateway.show(name, "running", prompt(office.brief(name)))
    return job


def after(job, seconds):
    job.office.skipped += seconds
    return job.shift().get("notify", "")


@pytest.mark.parametrize(("woken", "attached"), [("", 1), ("exit", 7)])
def test_on_wechat_the_route_is_background_and_the_files_fit(office, woken, attached):
    on_wechat(office)
    assert "--background" in office.wait(plain=True)
    names = {f"{number}.csv" for number in range(12)}
    for name in names:
        (office.run / "artifacts/pm" / name).write_text("a,b\n")
    office.finish("pm")
    *single, archive = re.findall("^MEDIA:(.*)", office.wait(timeout=60, plain=True, woken=woken), re.M)
    assert len(single) + 1 == attached
    assert {*map(os.path.basename, single), *zipfile.ZipFile(archive).namelist()} == names


def test_an_answer_that_wechat_may_drop_as_too_late_is_kept_for_the_users_next_message(office):
    on_wechat(office)
    office.finish("pm")
    text = office.wait(after=16 * 3600, timeout=60, plain=True, woken="exit")
    assert re.search("When they next write.* report ", text)


def test_an_answer_that_did_not_go_out_is_sent_again_and_then_without_its_files(office):
    job = at_work(office, "pm")
    (office.run / "artifacts/pm/a.csv").write_text("a,b\n")
    office.finish("pm")
    texts = [job.word(arrives=False)["notify"]]
    for pause in (5, 30):
        assert not after(job, 0)
        office.skipped += pause
        texts.append(job.word(arrives=pause == 30)["notify"])
    assert texts[0] == texts[1] and "MEDIA:" in texts[1]
    assert texts[2].startswith("Result.") and "a.csv" in texts[2] and "MEDIA:" not in texts[2]
    assert job.shift() == {"calls": [], "end": True}


def test_meanwhile_the_users_next_message_gets_it_and_the_job_leaves(office):
    job = at_work(office, "pm")
    office.finish("pm")
    job.word(arrives=False)
    job.shift()
    assert "Result.\n\n✓ pm" in office.wait(timeout=0, plain=True)
    office.skipped += 5
    assert job.shift() == {"calls": [], "end": True}


def test_a_job_whose_messages_never_arrive_gives_up_and_leaves_the_answer_untold(office):
    job, tries = at_work(office, "pm"), 0
    office.finish("pm")
    while not job.word(arrives=False)["end"]:
        tries += 1
        if job.shift().get("end"):
            break
        office.skipped += 1800
    assert tries == 5 and "✓ pm" in office.wait(timeout=0, plain=True)


def finish(job, name, text):
    job.office.finish(name, text)
    until_done = (job.shift() for _ in iter(lambda: job.office.open().tasks[name].state, "done"))
    assert not any(answer.get("notify") for answer in until_done)


def test_progress_names_who_has_finished_and_who_has_not_ever_more_seldom(office):
    job = at_work(office, "architect", "pm", "dev")
    finish(job, "architect", "不能发。\n\n## 细节\n很多。\n[DONE]")
    assert not after(job, 170)
    assert after(job, 20).split("\n") == [
        *("⏳ 调研：已进行 3 分钟，3 项完成 1 项", "", "✓ 架构师：不能发。", "还在做：pm、dev", ""),
        "不想收到进度的话，告诉我即可。",
    ]
    finish(job, "pm", "可以发。\n[DONE]")
    assert not after(job, 300)
    assert after(job, 70).endswith("\n\n✓ pm：可以发。\n还在做：dev")
    assert not after(job, 3500) and after(job, 110).endswith("\n\n还在做：dev")


@pytest.mark.parametrize("by", ["plan", "user", "quota"])
def test_progress_can_be_off(office, by, monkeypatch):
    job = at_work(office, "pm", "dev", **({"progress": False} if by == "plan" else {}))
    if by == "user":
        steer(office, "wait", "--timeout", 0, "--progress", "off")
    elif by == "quota":
        monkeypatch.setitem(CHANNELS, "telegram", CHANNELS["qqbot"])
    assert not after(job, 1000)


def test_a_question_gets_one_reminder_and_silence_approves_nothing(office):
    job = begin(office, {"agent": "pm", "approve": True})
    job.shift()
    office.finish("pm", "The PRD.\n[DONE]")
    assert "needs you" in job.word()["notify"]
    assert not after(job, 1700)
    reminder = after(job, 110)
    assert reminder.startswith("Test: still waits for you") and "The PRD." in reminder
    assert job.shift() == {"calls": [], "end": True} and office.open().state == "needs_user"


def presses(job):
    """What each of the latest buttons sends, as the arguments of a command."""
    job.shift()
    (block,) = [call for call in job.calls if call["tool"] == "message"][-1]["args"]["presentation"]["blocks"]
    assert all(len(button["value"].encode()) <= 64 for button in block["buttons"])  # Telegram's limit
    return {button["label"]: button["value"].split()[1:] for button in block["buttons"]}


def test_a_press_takes_its_option_once_and_only_for_its_own_question(office):
    job = begin(office, {"agent": "pm", "approve": True})
    job.shift()
    office.finish("pm", "First draft.\n[DONE]")
    job.word()
    old = presses(job)
    steer(office, "retry", "--task", "pm", "--answer", "Shorter.")
    job.shift()
    office.finish("pm", "Second draft.\n[DONE]", 2)
    job.word()
    new = presses(job)
    assert (
        "changes nothing" in office.plain(*old["approve it"]).stdout and office.open().state == "needs_user"
    )
    office.plain(*new["approve it"])
    assert "changes nothing" in office.plain(*new["drop the task"]).stdout and office.open().state == "done"
