"""Each kind of chat gets its route, in calls that its model can make."""

import json
import os
import re
import threading
import time
from types import SimpleNamespace

import pytest

from baton.base.usage import Usage
from baton.driver.chat import trigger
from rigs.stand_in import prompt
from rigs.tools import until

DM, TOPIC = "agent:main:main", "agent:main:telegram:group:-100:topic:7"


def calls_in(text):
    """The printed calls, each as its tool and arguments."""
    found = [(tool, json.loads(args)) for tool, args in re.findall(r"^(exec|tool_call) (\{.*)$", text, re.M)]
    return [(args["id"], args["args"]) if tool == "tool_call" else (tool, args) for tool, args in found]


def names(text):
    return [tool for tool, _ in calls_in(text)]


def begin(office, *tasks, session=DM, **options):
    """Start from a chat, with every send that was printed taken up."""
    os.environ["OPENCLAW_SHELL"] = office.env["OPENCLAW_SHELL"] = "exec"
    text = office.begin(*tasks, flags=["--from", session], **options).stdout
    for tool, args in calls_in(text):
        if tool == "sessions_send":
            office.gateway.show(args["sessionKey"], "running", prompt(args["message"]))
    return text


def test_an_owner_adds_one_short_job_that_holds_no_word_of_the_plan(office):
    office.gateway.written_to(TOPIC, account="desk", to="telegram:-100:topic:7")
    text = begin(
        office, {"agent": "pm", "id": "zebra", "prompt": "giraffe"}, "dev", session=TOPIC, goal="okapi"
    )
    ((tool, args),) = calls_in(text)
    assert (tool, args["job"]["payload"]["kind"]) == ("automations", "script")
    assert args["job"]["delivery"] == {"mode": "announce", **office.gateway.routes[TOPIC]}
    written = json.dumps(args, separators=(",", ":"))
    assert not re.search("zebra|giraffe|okapi", written)
    assert len(re.sub(r"command:'.*?'", "", written)) < 850
    assert "end your turn" in text and not office.open().open_attempts()


def test_one_failed_read_of_a_busy_gateway_does_not_cost_the_script_job(office):
    def once(handler):
        office.gateway.fault = None
        handler.reply(503, "text/plain", "busy")

    office.gateway.written_to(DM)
    office.gateway.fault = once
    assert names(begin(office, "pm")) == ["automations"]


def test_json_still_lists_the_sends_and_offers_the_job_after_a_wait(office):
    office.gateway.written_to(DM)
    assert [call["tool"] for call in office.start("pm")["calls"]] == ["sessions_send", "exec"]
    assert office.wait()["calls"][0]["args"]["job"]["payload"]["kind"] == "script"


def test_a_model_that_cannot_add_the_job_makes_the_sends_and_waits_in_the_background(office):
    office.gateway.written_to(DM)
    assert "--no-job" in begin(office, "pm").partition("make this call instead: exec")[2]
    (send, _), (_, waiting) = calls_in(office.wait(timeout=3600, plain=True, no_job=True))
    assert send == "sessions_send" and waiting["background"] and waiting["command"].endswith("--background")


def test_a_job_that_never_runs_is_not_offered_for_ever(office):
    office.gateway.written_to(DM)
    begin(office, "pm")
    assert [names(office.wait(plain=True))[0] for _ in range(2)] == ["automations", "sessions_send"]


@pytest.mark.parametrize(
    ("user", "config"),
    [
        ({"owner": False}, {}),
        ({"account": "desk"}, {}),
        ({}, {"cron": {"triggers": {"enabled": False}}}),
        ({}, {"cron": {"enabled": False}}),
        ({}, {"tools": {"deny": ["group:automation"]}}),
    ],
)
def test_with_no_script_a_channel_gets_a_background_wait(office, user, config):
    office.configure(**config)
    office.gateway.written_to(DM, **user)
    assert names(begin(office, "pm")) == ["sessions_send", "exec"]
    text = office.wait(plain=True)
    assert calls_in(text)[0][1]["background"] and "--woken exit" in text and "restart" in text


def test_the_report_never_goes_to_another_user_of_a_shared_session(office):
    office.gateway.written_to(DM, user="111", to="telegram:1112")
    begin(office, "pm")
    job = calls_in(office.wait(plain=True))[0][1]["job"]
    assert job["sessionTarget"] == "current" and "1112" not in json.dumps(job.get("delivery"))


def test_a_web_turn_in_a_session_that_telegram_also_uses_is_answered_on_the_web(office):
    office.gateway.written_to(DM)
    office.gateway.histories[DM]["messages"].append({"role": "user", "content": "Go.", "__openclaw": {}})
    begin(office, "pm")
    assert "trigger" in calls_in(office.wait(plain=True))[0][1]["job"]


def test_the_senders_own_task_keeps_the_model_in_the_run(office):
    office.gateway.written_to(DM)
    text = begin(office, "pm", "main")
    assert names(text) == ["sessions_send", "exec"] and "main is your own task" in text


def test_with_no_route_the_first_output_says_why(office):
    office.configure(tools={"exec": {"notifyOnExit": False}})
    office.gateway.written_to(DM, owner=False)
    assert re.search("Tell the user that only an owner.*cannot report by yourself", begin(office, "pm"))


def test_inside_the_users_own_job_no_job_is_added_or_removed(office):
    texts = [begin(office, "pm", session="agent:main:cron:1234"), office.wait(plain=True)]
    office.finish("pm")
    texts.append(office.wait(timeout=60, plain=True))
    assert list(map(names, texts)) == [["sessions_send", "exec"], ["exec"], []]
    assert "✓ pm" in texts[-1] and "JOB_ID" not in "".join(texts)


def test_of_two_turns_that_wait_only_the_first_delivers(office):
    begin(office, "pm")
    office.wait()
    office.finish("pm")
    woken, chat, late = (office.wait(timeout=60, woken=how, plain=True) for how in ("kept", "", "removed"))
    assert "give the user" in woken and "give the user" not in chat + late
    assert "delivered to the user separately" in chat and "NO_REPLY" in late and "NO_REPLY" not in chat


def test_in_code_mode_a_round_is_one_cell_and_nothing_blocks(office):
    os.environ["BATON_CODE_MODE"] = "1"
    ((tool, args),) = calls_in(begin(office, "pm", "dev", {"agent": "architect", "after": ["pm"]}))
    assert re.findall(r"await (\w+)\(\{(?!command:'[^']*--trigger)", args["code"]) == [
        *("sessions_send", "sessions_send", "automations")
    ]
    office.finish("pm")
    assert list(calls_in(office.trigger())[0][1]) == ["code"]  # the run remembers it for woken turns
    text = office.wait(timeout=3600, woken="kept", plain=True)
    assert tool == "exec" and "orchestrate.py" not in calls_in(text)[0][1]["code"] and "NO_REPLY" in text


def test_a_background_wait_ends_once_for_each_new_thing(office, monkeypatch):
    monkeypatch.setattr(trigger, "LOOK_SECONDS", 0.02)
    office.gateway.written_to(DM, owner=False)
    begin(office, "pm", {"agent": "dev", "after": ["pm"]})
    office.finish("pm")
    woke = trigger.await_news(office.open()).text
    assert len(woke) <= 175 and office.run.name in woke and woke.endswith("--woken exit")

    said = []
    waiter = threading.Thread(target=lambda: said.append(trigger.await_news(office.open()).text), daemon=True)
    waiter.start()
    until(lambda: trigger.is_awaited(office.open()))
    assert trigger.await_news(office.open()).text == ""  # a second one would wake the model twice
    time.sleep(0.1)
    assert not said
    office.command("cancel")
    waiter.join(60)
    assert len(said) == 1


def test_a_wake_up_names_a_deep_run_by_its_id_since_only_its_end_is_shown(office):
    office.gateway.written_to(DM, owner=False)
    begin(office, "pm")
    office.finish("pm")
    deep = office.folder / ("d" * 150)
    deep.mkdir()
    office.run = office.run.rename(deep / office.run.name)
    assert trigger.await_news(office.open()).text.endswith(f" wait {office.run.name} --woken exit")


def test_a_wake_up_that_is_ignored_comes_twice_more(office, monkeypatch):
    monkeypatch.setattr(trigger, "REPEAT_SECONDS", 0)
    office.gateway.written_to(DM, owner=False)
    begin(office, "pm")
    office.finish("pm")
    for _ in range(3):
        assert trigger.await_news(office.open()).text.endswith("--woken exit")
    monkeypatch.setattr(trigger, "time", SimpleNamespace(sleep=lambda seconds: office.command("cancel")))
    assert trigger.await_news(office.open()).text == ""


@pytest.mark.parametrize(("woken", "overdue"), [("exit", False), ("removed", True)])
def test_a_woken_turn_waits_for_the_usage_of_the_turn_that_woke_it(office, monkeypatch, woken, overdue):
    monkeypatch.setattr("baton.driver.chat.turn.FIRST_LOOK", 0.05)
    monkeypatch.setattr("baton.transports.session.meter.read_usage", lambda *_: time.sleep(0.3) or Usage())
    office.start("pm")
    if overdue:
        office.gateway.show("pm", "running", prompt(office.brief("pm")))
        until(lambda: office.wait() and office.open().open_attempts()[0].taken)
        assert office.wait(after=1900, timeout=60)["state"] == "needs_user"
    office.finish("pm")
    assert office.wait(woken=woken, timeout=60 if overdue else 0.001)["state"] == "done"


def test_a_run_that_an_earlier_release_left_with_a_trigger_job_gets_no_second_courier(office):
    office.gateway.written_to(DM)
    office.start("pm", {"agent": "dev", "after": ["pm"]})
    run = office.open()
    with run.change():
        for key, value in {"wake_job": 1, "origin": None, "timed": None, "told": None}.items():
            run.put(key, value)
    office.finish("pm")
    assert "--woken kept" in office.trigger()
    assert names(office.wait(timeout=60, woken="kept", plain=True)) == ["sessions_send", "exec"]
    assert "trigger" in calls_in(office.wait(plain=True))[0][1]["job"]
