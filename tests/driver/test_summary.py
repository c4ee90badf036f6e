"""Several results become one answer on every route, and no finding is lost when that fails."""

import json
import os
import re
import sys
import zipfile
from pathlib import Path

import pytest

from rigs.desk import WORKER, task
from rigs.script_job import Job, begin, steer
from rigs.stand_in import prompt
from rigs.tools import until

GOAL = "2.3 能不能发"
REVIEWS = {
    "pm": "改掉价格文案后可以发。\n\n" + "走查记录。" * 200 + "\nFLAG: 会员页价格与商店不一致\n[DONE]",
    "architect": "## 评审\n查过了。\n\nFLAG: 迁移脚本 0042 不可回滚\n\n### 结论\n**不能发。**\n[DONE]",
}
SUMMARY = "明天不能发：迁移脚本不可回滚 [F2]。"
ANSWER = "明天不能发：迁移脚本不可回滚（架构师）。\n\n⚠ 会员页价格与商店不一致（pm）"
LINES = "✓ pm：改掉价格文案后可以发。\n✓ 架构师：不能发。"


def reviewed(office, *more, **fields):
    job = begin(office, *REVIEWS, *more, goal=GOAL, **fields)
    job.shift()
    for name, text in REVIEWS.items():
        office.finish(name, text)
    return job


def run_dry_last(office, job):
    """Were it seen before the reviews, the user would hear of it in a message of its own."""
    until(lambda: job.shift() and all(office.open().tasks[name].state == "done" for name in REVIEWS))
    office.gateway.show("dev", "done", prompt(office.brief("dev")), "API Error: 402 Insufficient Balance")


def media(office):
    return f'MEDIA:"{office.run}/document/{GOAL}.docx"'


def document(office):
    return zipfile.ZipFile(office.run / f"document/{GOAL}.docx").read("word/document.xml").decode()


@pytest.mark.parametrize("marker", ["\n[DONE]", ""])
def test_a_fresh_session_sums_up_from_the_whole_results(office, marker):
    job = reviewed(office)
    spawn = job.spawned()
    assert spawn["task"].count("走查记录。") == 200 and "[F2] 架构师: 迁移脚本 0042" in spawn["task"]
    job.reply(spawn, SUMMARY + marker)
    assert job.word()["notify"] == f"{ANSWER}\n\n{LINES}\n{media(office)}"
    run = office.command("report")
    assert (run["state"], run["answer"], len(run["tasks"])) == ("done", ANSWER, 2)
    assert [flag["id"] for flag in run["flags"]] == ["F1", "F2"] and "明天不能发" in document(office)


@pytest.mark.parametrize("fault", ["late", "refused", "asks"])
def test_a_summary_that_fails_loses_nothing(office, fault):
    job = reviewed(office)
    if fault == "late":
        job.spawned()
        office.skipped += 200
    elif fault == "asks":
        job.reply(job.spawned(), "要多详细？\n[BLOCKED]")
    text = job.word(result={"status": "forbidden", "error": "No."})["notify"]
    assert text.startswith(f"{GOAL}：已完成\n\n这次没能汇总") and text.endswith(f"{LINES}\n{media(office)}")
    assert "价格与商店不一致（pm）" in text and "0042 不可回滚（架构师）" in text
    assert (office.open().state, office.command("report")["answer"]) == ("done", None)


def test_an_agent_out_of_credit_does_not_prevent_the_answer_and_a_retry_tells_only_the_news(office):
    job = reviewed(office, "dev")
    run_dry_last(office, job)
    spawn = job.spawned()
    assert "dev: 模型账户余额不足" in spawn["task"]
    job.reply(spawn, f"{SUMMARY}\n[DONE]")
    first = job.word()
    gap = "✗ dev：模型账户余额不足，需要先充值。\n处理好后告诉我即可重试；不需要了也请告诉我。"
    gap += "也可以改由pm或架构师来做。"
    assert job.shift()["end"] and first["notify"] == f"{ANSWER}\n\n{LINES}\n{gap}\n{media(office)}"
    assert "明天不能发" in document(office)

    steer(office, "retry")
    again = Job(office, 2)
    again.shift()
    office.finish("dev", "不能发：3 条回归失败。\n[DONE]", 2)
    again.reply(again.spawned(), "还是不能发，回归也没过。\n[DONE]")
    news = "还是不能发，回归也没过。\n\n✓ dev：不能发：3 条回归失败。\n✓ 此前的 2 项结果不变。"
    assert again.word()["notify"] == f"{news}\n{media(office)}"
    assert "0042 不可回滚" in office.command("report")["answer"]


def test_save_to_has_the_answer_while_the_run_waits_to_hear_of_a_retry(office):
    folder = office.folder / "评审"
    job = reviewed(office, "dev", save_to=str(folder))
    run_dry_last(office, job)
    job.reply(job.spawned(), f"{SUMMARY}\n[DONE]")
    assert str(folder / f"{GOAL}.docx") in job.word()["notify"] and office.open().state == "needs_user"
    (saved,) = folder.iterdir()
    assert "明天不能发" in zipfile.ZipFile(saved).read("word/document.xml").decode()


def test_a_summary_of_results_that_have_since_changed_is_never_given(office):
    job = reviewed(office)
    old = job.spawned()
    steer(office, "amend", "--task", "pm", "--prompt", "再看一遍。")
    job.reply(old, "旧的结论。\n[DONE]")
    until(lambda: job.shift() and job.sent().count("pm") == 2)
    office.finish("pm", "可以发。\n[DONE]", 2)
    job.reply(job.spawned(2), "新的结论。\n[DONE]")
    assert job.word()["notify"].startswith("新的结论。")


def test_with_summary_false_nobody_sums_up(office):
    job = reviewed(office, summary=False)
    text = job.word()["notify"]
    assert LINES in text and "没能汇总" not in text and len(job.calls) == 2


def test_a_sender_that_may_not_spawn_sums_up_in_its_own_turn(office):
    office.configure(tools={"deny": ["sessions_spawn"]})
    office.gateway.written_to("agent:main:main")
    os.environ["OPENCLAW_SHELL"] = "exec"
    assert "sessions_send" in office.begin(*REVIEWS).stdout


def asked_to_sum_up(office, **wait):
    os.environ["OPENCLAW_SHELL"] = "exec"
    office.gateway.written_to("agent:main:main", owner=False)
    office.begin(*REVIEWS, goal=GOAL)
    for name, text in REVIEWS.items():
        office.finish(name, text)
    return office.wait(timeout=60, plain=True, **wait)


@pytest.mark.parametrize("woken", ["", "exit"])
def test_the_main_model_words_the_answer_and_code_accounts_for_the_flags(office, woken):
    orders = asked_to_sum_up(office, woken=woken)
    assert orders.count("走查记录。") == 200 and "MEDIA:" not in orders and office.open().state == "done"
    Path(json.loads(re.search("^write (.*)", orders, re.M)[1])["path"]).write_text(SUMMARY, encoding="utf-8")
    text = office.wait(plain=True, woken=woken)
    assert text.startswith(f"```text\n{ANSWER}\n\n{LINES}\n```\n") and text.endswith(f"{media(office)}\n")
    assert office.command("report")["answer"] == ANSWER and "明天不能发" in document(office)
    assert "separately" in office.wait(plain=True)


def test_a_main_model_that_writes_no_answer_is_asked_twice_and_then_given_the_findings(office, monkeypatch):
    monkeypatch.setattr("baton.driver.chat.summing_up.GRACE", 0)
    assert asked_to_sum_up(office) == office.wait(plain=True)
    text = office.wait(plain=True)
    assert "没能汇总" in text and "0042 不可回滚（架构师）" in text and LINES in text


def test_results_that_come_after_an_agent_ran_out_of_credit_wake_the_model(office):
    office.begin(*REVIEWS, "dev", goal=GOAL)
    office.gateway.show("dev", "done", prompt(office.brief("dev")), "API Error: 402 Insufficient Balance")
    assert "✗ dev：模型账户余额不足" in office.wait(timeout=60, plain=True)
    for name, text in REVIEWS.items():
        office.finish(name, text)
    assert office.trigger().startswith("WAKE")
    orders = office.wait(timeout=60, plain=True, woken="kept")
    Path(json.loads(re.search("^write (.*)", orders, re.M)[1])["path"]).write_text(SUMMARY, encoding="utf-8")
    assert f"{ANSWER}\n\n{LINES}\n✗ dev" in office.wait(timeout=60, plain=True, woken="kept")
    assert office.trigger() == "QUIET"


def test_a_program_that_reads_json_gets_no_summary(office):
    office.start(*REVIEWS)
    for name, text in REVIEWS.items():
        office.finish(name, text)
    run = office.wait(timeout=60)
    assert (run["state"], run["answer"], run["calls"], len(run["flags"])) == ("done", None, [], 2)


@pytest.mark.heavy
def test_in_a_terminal_the_agent_that_the_plan_names_sums_up(desk):
    code = "import sys; b = sys.stdin.read(); print(b.count('\\nresult of'), 'agree.', 'Be brief.' in b)"
    editor = {"via": "command", "argv": [sys.executable, "-c", code]}
    agents = {"*": {"via": "command", "argv": WORKER}, "editor": editor}
    run = desk.run(task("a"), task("b"), agents=agents, summary={"by": "editor", "prompt": "Be brief."})
    assert (run["state"], len(run["tasks"]), run["answer"]) == ("done", 2, "2 agree. True")
    assert "2 agree." in desk.plain("report").stdout


@pytest.mark.parametrize(
    ("value", "cause"),
    [("yes", "must be false, or"), ({"agent": "pm"}, "calls that 'by'"), ({"by": "zz"}, "zz")],
)
def test_a_wrong_summary_is_refused(office, value, cause):
    assert cause in office.begin("pm", summary=value).stderr and not office.run
