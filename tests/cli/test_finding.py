"""A command with no RUN finds the right run, and `list --find` an old one."""

import json
import os

import pytest

from rigs.script_job import begin

MINE, THEIRS = "agent:main:telegram:direct:1", "agent:main:telegram:direct:2"


def ran(office, goal, reply, session=None):
    office.begin("pm", goal=goal, flags=["--json", *(["--from", session] if session else [])])
    if reply:
        office.finish("pm", reply)
        office.wait(timeout=60)
    return office.run


def found(office, *words):
    runs = json.loads(office.plain("list", *words, "--json").stdout)["runs"]
    return [run["goal"] for run in runs]


def test_after_new_the_reply_reaches_the_run_that_asked_and_never_another_chats(office):
    asking = ran(office, "周末行程", "奶奶去吗？\n[BLOCKED]", MINE)
    going = ran(office, "写文案", None, MINE)
    theirs = ran(office, "别人的事", "预算多少？\n[BLOCKED]", THEIRS)
    os.environ["OPENCLAW_SHELL"] = "exec"
    text = office.plain("wait", "--timeout", 0, "--from", MINE).stdout
    assert "奶奶去吗" in text and going.name in text and theirs.name not in text
    assert json.loads(office.plain("retry", "--answer", "去", "--from", MINE, "--json").stdout)["run"] == str(
        asking
    )
    for verb in ("wait", "retry", "cancel", "report"):
        assert "--from" in office.plain(verb).stderr
        assert "no run" in office.plain(verb, "--from", "agent:main:telegram:direct:3").stderr
    assert office.open().state == "needs_user"


def test_an_answer_is_not_given_to_one_of_two_waiting_runs_by_guess(office):
    runs = [ran(office, goal, "Which?\n[BLOCKED]", MINE) for goal in ("One", "Two")]
    error = office.plain("retry", "--answer", "This", "--from", MINE).stderr
    assert all(run.name in error for run in runs)


def test_users_who_share_the_main_session_do_not_share_their_runs(office):
    office.gateway.written_to("agent:main:main", user="111")
    office.begin("pm", goal="Hers", flags=["--from", "agent:main:main"])
    assert found(office, "--from", "main") == ["Hers"]
    office.gateway.written_to("agent:main:main", user="222")
    assert "no run" in office.plain("cancel", "--from", "agent:main:main").stderr
    assert found(office, "--from", "main") == []


@pytest.mark.parametrize(
    ("text", "goals"),
    [
        ("出海", ["调研记账 App 出海的可行性", "季度计划"]),
        ("出海调研", ["调研记账 App 出海的可行性"]),
        ("app  印尼", ["调研记账 App 出海的可行性"]),
        ("火星", []),
    ],
)
def test_find_looks_in_goals_first_and_then_in_results(office, text, goals):
    ran(office, "调研记账 App 出海的可行性", "只做印尼。\n[DONE]", MINE)
    ran(office, "季度计划", "先不出海。\n[DONE]", "agent:main:cron:7")
    ran(office, "别人的出海调研", "做。\n[DONE]", THEIRS)
    assert found(office, "--find", text, "--from", MINE) == goals


def test_asking_how_it_goes_is_one_command_that_adds_no_second_job(office):
    job = begin(office, "pm")
    job.shift()
    assert "Next: make no call" in office.plain("wait", "--timeout", 0, "--from", "main").stdout
    office.skipped += 100  # the job has gone
    assert '"kind":"script"' in office.wait(timeout=0, plain=True)


def test_the_same_holds_for_a_trigger(office):
    office.begin("pm")
    assert '"trigger"' in office.wait(plain=True)
    assert "Next: make no call" in office.wait(timeout=0, plain=True)
