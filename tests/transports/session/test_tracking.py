"""Reading a session: when a task is done, failed, slow or lost."""

import json
import os

import pytest

from rigs.desk import states
from rigs.stand_in import NEW, OLD, capture, prompt, sends, text_of

LONG = "HEAD " + "x" * 10_000 + " TAIL\n[DONE]"
RELEASES = pytest.mark.parametrize("release", [NEW, OLD])


def replay(office, name, prompt_text=None):
    """Show a captured session as pm's, with the brief in place of its prompt. Its times are moved back."""
    found = capture(name)
    history = found.get("history", found)
    messages = history["messages"]
    for message in messages:
        message["timestamp"] = message["__openclaw"]["recordTimestampMs"] = 1000
    if prompt_text is None:
        messages.insert(0, prompt(office.brief("pm"), OLD))
    else:
        text = json.dumps(messages).replace(prompt_text, office.brief("pm").partition(" ")[0])
        messages = json.loads(text)
    row = found.get("row", [{"status": "done"}])[0]
    office.gateway.show("pm", row["status"], *messages, abortedLastRun=row.get("abortedLastRun"))


@pytest.mark.parametrize(
    ("name", "prompt_text", "cause"),
    [
        (f"{NEW}_failure_e500", "task @@e500@@", "HTTP 500"),
        (f"{NEW}_failure_abort", "task @@hang@@", "stopped before it had finished"),
        (f"{NEW}_failure_runtimeout", "go @@p775d17@@", "request timed out"),
        (f"{OLD}_failure_e429", None, "429 Rate limit"),
    ],
)
def test_a_failed_run_is_retried_with_its_cause(office, name, prompt_text, cause):
    office.start("pm", release=name.partition("_")[0])
    replay(office, name, prompt_text)
    assert cause in text_of((sends(office.wait()) or sends(office.wait(after=3600)))[0])


@pytest.mark.parametrize(
    ("name", "prompt_text", "state"),
    [
        (f"{NEW}_after_restart", "t @@hang@@", "done"),
        (f"{NEW}_target_uses_message_tool", "t @@msg@@", "done"),
        (f"{NEW}_two_sends_midrun", "A @@a@@", "running"),  # the [DONE] in it is an earlier task's
        (f"{OLD}_failure_e500", None, "running"),  # the gateway is still trying by itself
    ],
)
def test_captured_sessions_that_need_no_retry(office, name, prompt_text, state):
    office.start("pm", release=name.partition("_")[0])
    replay(office, name, prompt_text)
    run = office.wait()
    assert (run["state"], sends(run)) == (state, [])


@RELEASES
def test_a_cut_reply_is_read_whole_with_no_proxy(office, release):
    office.start("pm", release=release)
    replay(office, f"{release}_history_long", "ID-START")
    office.install_cli({"messages": [prompt(office.brief("pm")), {"role": "assistant", "content": LONG}]})
    os.environ.update(HTTPS_PROXY="http://127.0.0.1:9", OPENCLAW_GATEWAY_URL="ws://127.0.0.1:9")
    assert office.wait()["state"] == "done" and "x TAIL" in office.report()
    argv, env = json.loads((office.folder / "cli.jsonl").read_text().splitlines()[0])
    assert argv[1:4] == ["gateway", "call", "chat.history"] and "maxChars" in argv[-1]
    assert not {"HTTPS_PROXY", "OPENCLAW_GATEWAY_URL"} & set(env)


def test_a_cut_reply_that_cannot_be_read_whole_is_retried_with_advice(office):
    office.start("pm")
    replay(office, f"{NEW}_history_long", "ID-START")
    assert "too long to be read whole" in text_of(sends(office.wait())[0])


def test_a_forbidden_history_is_not_read_another_way(office):
    office.start("pm")
    office.install_cli({"messages": []})
    office.gateway.histories["agent:pm:main"] = {"status": "forbidden", "error": "denied"}
    assert "forbids reading agent:pm:main" in office.wait()["next"]
    assert not sends(office.wait(after=100)) and not (office.folder / "cli.jsonl").exists()


def tool_calls(count):
    call = {"role": "assistant", "content": "Next step.", "stopReason": "toolUse"}
    return [
        {**call, "timestamp": 4e12 + step} if step % 2 else {"role": "toolResult"}
        for step in range(count * 2)
    ]


@pytest.mark.parametrize(
    ("status", "last", "state", "said"),
    [
        ("done", "Good.\n[DONE]", "done", None),
        ("running", "Still at it.", "running", None),
        (
            "failed",
            {"role": "assistant", "content": "HTTP 400", "stopReason": "error"},
            "running",
            "HTTP 400",
        ),
    ],
)
def test_a_turn_of_hundreds_of_tool_calls_is_paged_through(office, status, last, state, said):
    office.start("pm")
    last = {"role": "assistant", "content": last} if isinstance(last, str) else last
    office.gateway.show("pm", status, prompt(office.brief("pm")), *tool_calls(700), last)
    run = office.wait()
    assert run["state"] == state and [said in text_of(send) for send in sends(run)] == [True] * bool(said)
    assert not sends(office.wait(after=30))


def test_paging_stops_at_messages_older_than_the_send(office):
    office.start("pm")
    office.gateway.show("pm", "done", *["Old."] * 1000)
    office.wait()
    reads = [one for one in office.gateway.requests if one["args"].get("sessionKey") == "agent:pm:main"]
    assert [request["tool"] for request in reads] == ["sessions_history"]


def test_a_sub_agent_is_found_among_hundreds_of_sessions(office):
    (spawn,) = sends(office.start("a", agents={"a": {"via": "session", "spawn": True}}))
    for number in range(700):
        office.gateway.show(f"agent:dev:group:{number}", "done", updatedAt=2000)
    office.gateway.show(
        "agent:main:subagent:1", "done", prompt(spawn["task"]), "Hi.\n[DONE]", label=spawn["label"]
    )
    assert office.wait()["state"] == "done"


def test_a_release_that_cannot_page_is_read_through_its_cli(office):
    office.start("pm", release=OLD)
    office.gateway.pages = False
    turn = [prompt(office.brief("pm"), OLD), *tool_calls(30), {"role": "assistant", "content": "Hi.\n[DONE]"}]
    office.gateway.show("pm", "done", *turn, release=OLD)
    assert not sends(office.wait()) and not sends(office.wait(after=100))
    office.install_cli({"messages": turn})
    assert office.wait()["state"] == "done"


@pytest.mark.parametrize(
    ("reply", "noted"),
    [
        ("Found token: *** in the file.", True),
        ('key = "sk-abc…3456"', True),
        ("***\nNote: ***bold*** 等等……还有", False),
    ],
)
def test_a_reply_that_history_may_have_masked_says_so(office, reply, noted):
    office.start("pm")
    office.gateway.show("pm", "done", prompt(office.brief("pm")), f"{reply}\n[DONE]")
    assert office.wait()["state"] == "done" and ("may have masked" in office.report()) == noted


def test_the_file_is_preferred_to_a_masked_reply(office):
    office.start("pm")
    office.write("pm", "token: expires_in_3600\n")
    office.gateway.show("pm", "done", prompt(office.brief("pm")), "Found token: *** in the file.\n[DONE]")
    assert office.wait()["state"] == "done"
    assert "expires_in_3600" in office.report() and "***" not in office.report()


@RELEASES
def test_neither_the_prompt_nor_another_turn_can_finish_a_task(office, release):
    office.start("pm", release=release)
    ours = prompt(office.brief("pm") + "[DONE]", release)
    office.gateway.show("pm", "running", "Old.\n[DONE]", ours, prompt("Other", release), "Other.\n[DONE]")
    assert states(office.wait()) == {"pm": "running"}


def test_an_agent_that_stopped_with_no_marker_is_asked_unless_more_is_coming(office, monkeypatch):
    office.start("pm")
    ours = prompt(office.brief("pm"))
    office.gateway.show("pm", "done", ours, "On it.", pending=[("queued", "Go on")])
    assert not sends(office.wait())
    office.gateway.show("agent:pm:subagent:1", "running")
    office.gateway.show("pm", "done", ours, "On it.", childSessions=["agent:pm:subagent:1"])
    assert not sends(office.wait())
    monkeypatch.setattr("baton.transports.session.reading.SETTLE", 60)
    office.gateway.show("pm", "done", ours, "On it.", updatedAt=office.open().now() * 1000)
    assert not sends(office.wait())
    assert "A question from Baton" in text_of(sends(office.wait(after=100))[0])


def test_a_slow_agent_is_a_question_not_a_retry_even_if_the_gateway_hiccups(office):
    office.start("pm")
    office.gateway.show("pm", "running", prompt(office.brief("pm")))
    office.wait()
    office.gateway.fault = lambda handler: handler.reply(500, "text/plain", "")
    run = office.wait(after=1900)
    assert (run["state"], sends(run)) == ("needs_user", [])
    office.write("pm")
    assert office.wait()["state"] == "done"


def test_time_in_the_queue_does_not_count(office):
    office.start("pm")
    office.gateway.show("pm", "running", pending=[("queued", office.brief("pm"))])
    office.wait()
    assert not sends(office.wait(after=1000))
    office.gateway.show(
        "pm", "running", {**prompt(office.brief("pm")), "timestamp": office.open().now() * 1000}
    )
    assert office.wait(after=1000)["state"] == "running"
    assert office.wait(after=900)["state"] == "needs_user"


def test_a_send_that_a_restart_dropped_is_retried(office):
    office.start("pm")
    office.gateway.show("pm", "done", pending=[("interrupted", office.brief("pm"))])
    assert "dropped it from" in text_of(sends(office.wait())[0])


def test_a_late_reply_to_an_earlier_attempt_counts(office):
    office.start("pm")
    assert sends(office.wait(after=1900))
    late = prompt(office.brief("pm")), "Late but good.\n[DONE]"
    office.gateway.show("pm", "done", *late, pending=[("queued", office.brief("pm", 2))])
    assert office.wait()["state"] == "done" and "Late but good." in office.report()


def test_an_old_release_may_be_hiding_a_send_behind_another_agent(office):
    office.start("pm", "dev", release=OLD)
    office.gateway.show("pm", "running", prompt(office.brief("pm"), OLD), release=OLD)
    assert not sends(office.wait()) and not sends(office.wait(after=300))
    office.gateway.show("pm", "done", prompt(office.brief("pm"), OLD), "Good.\n[DONE]", release=OLD)
    assert [send["sessionKey"] for send in sends(office.wait(timeout=60))] == ["agent:dev:main"]


def test_scenario_false_failure_a_reply_long_after_the_send_timed_out(office):
    handed = sends(office.start("pm", release=OLD))
    office.gateway.show("pm", "running", prompt(office.brief("pm"), OLD), release=OLD)
    handed += sends(office.wait(after=61)) + sends(office.wait(after=600))
    office.gateway.show("pm", "done", prompt(office.brief("pm"), OLD), "Good.\n[DONE]", release=OLD)
    run = office.wait()
    assert (len(handed), run["state"], run["tasks"][0]["attempt"]) == (1, "done", 1)


def test_scenario_lost_dispatch_is_offered_once_more_then_retried_with_a_reason(office):
    first = sends(office.start("pm"))
    assert not sends(office.wait(after=300))  # the model may only now have made the call
    assert not sends(office.wait(after=30))
    assert sends(office.wait(after=40)) == first
    assert not sends(office.wait(after=100)) and not sends(office.wait(after=100))
    (retry,) = sends(office.wait(after=1800))
    assert ":pm:2]" in text_of(retry) and "no sign of work" in text_of(retry)


@RELEASES
def test_scenario_ping_pong_makes_one_result_and_no_new_task(office, release):
    office.start("pm", release=release)
    turns = [prompt("Thanks!", release), "The answer.\n[DONE]"] * 2
    chatter = capture(f"{OLD}_history_after_send")["messages"]
    office.gateway.show("pm", "done", prompt(office.brief("pm"), release), *turns[1:], *turns, *chatter)
    run = office.wait()
    assert (states(run), sends(run), office.report().count("The answer.")) == ({"pm": "done"}, [], 1)


def test_scenario_duplicate_result_gives_one_section(office):
    office.start("pm")
    office.gateway.show("pm", "done", prompt(office.brief("pm")), *["One way.\n[DONE]"] * 2)
    run = office.wait()
    assert (run["state"], len(run["tasks"]), office.report().count("One way.")) == ("done", 1, 1)


def test_nothing_that_an_agent_has_written_is_final_while_it_works(office):
    office.start("pm")
    ours = prompt(office.brief("pm"))
    office.write("pm", "First draft.\n[DONE]")
    office.gateway.show("pm", "running", ours, "Early.\n[DONE]")
    assert office.wait()["state"] == office.wait(after=100)["state"] == "running"
    office.gateway.show("agent:pm:subagent:1", "running")
    office.gateway.show("pm", "done", ours, "Early.\n[DONE]", childSessions=["agent:pm:subagent:1"])
    assert office.wait()["state"] == "running"
    office.write("pm", "Last draft.\n[DONE]")
    office.gateway.show("pm", "done", ours, updatedAt=office.open().now() * 1000)  # with no time to settle
    assert office.wait()["state"] == "done" and "Last draft." in office.report()


def test_words_after_an_early_marker_make_the_ending_unclear(office):
    office.start("pm")
    office.gateway.show("pm", "done", prompt(office.brief("pm")), "Good.\n[DONE]", "Wait, two tests fail.")
    assert "A question from Baton" in text_of(sends(office.wait())[0])


def test_an_agent_that_has_gone_on_to_another_turn_does_not_hold_its_task(office):
    office.start("pm")
    step = {"role": "assistant", "content": "", "stopReason": "toolUse"}
    office.write("pm")
    office.gateway.show("pm", "running", prompt(office.brief("pm")), step, prompt("The user's words"))
    assert office.wait()["state"] == "running"  # they may be steering this turn
    office.gateway.show("pm", "running", prompt(office.brief("pm")), step, prompt("The user's words"), "Hi.")
    assert office.wait()["state"] == "done"


@pytest.mark.parametrize(("spec", "key"), [({}, "agent:pm:main"), ({"spawn": True}, "agent:main:subagent:7")])
def test_the_short_question_goes_to_the_same_session_and_the_first_text_stays(office, spec, key):
    (send,) = sends(office.start("pm", agents={"pm": {"via": "session", **spec}}))
    first = prompt(send.get("task") or send["message"]), "The review. Best wishes!"
    office.gateway.show(key, "done", *first, label=send.get("label", ""))
    (question,) = sends(office.wait())
    assert question["sessionKey"] == key and not sends(office.wait())
    office.gateway.show(
        key, "done", *first, prompt(question["message"]), "[DONE]", label=send.get("label", "")
    )
    run = office.wait()
    assert (run["state"], run["tasks"][0]["attempt"]) == ("done", 1) and "The review." in office.report()


def test_a_providers_limit_is_waited_out_at_no_cost(office):
    office.start("pm", retry_max=1)
    replay(office, f"{NEW}_failure_e429", "task @@e429@@")
    run = office.wait(plain=True)
    assert "a rate limit or an outage, until" in run and "sessions_send" not in run
    assert len(sends(office.wait(after=3600))) == 1


def test_a_late_reply_to_a_withdrawn_instruction_does_not_count(office):
    office.start("pm")
    assert sends(office.wait(after=1900))
    office.command("amend", "--task", "pm", "--prompt", "Do something else.")
    office.gateway.show("pm", "done", prompt(office.brief("pm")), "The old answer.\n[DONE]")
    assert office.wait()["state"] == office.wait(after=100)["state"] == "running"


def test_a_result_counts_when_its_brief_is_gone_and_the_agent_is_busy_with_other_work(office):
    office.start("pm")
    office.write("pm")
    office.gateway.show("pm", "running", prompt("Something else"))
    assert office.wait()["state"] == "done"


def test_the_tool_calls_of_this_turn_are_counted_and_the_latest_is_shown(office):
    def calling(*calls):
        parts = [{"type": "toolCall", "name": name, "arguments": given} for name, given in calls]
        return {"role": "assistant", "content": parts, "stopReason": "toolUse", "timestamp": 1000}

    def seen():
        (task,) = office.wait()["tasks"]
        return task["tool_calls"], task["activity"]

    office.start("pm")
    assert seen() == (None, None)
    turn = [calling(("exec", {"command": "of an earlier turn"})), prompt(office.brief("pm"))]
    turn.append(calling(("read", {"path": "a.md"}), ("exec", {"command": "ls\n-l"})))
    office.gateway.show("pm", "running", *turn)
    assert seen() == (2, "exec: ls -l")
    turn.append(calling(("tool_call", {"id": "openclaw:core:web_search", "args": {"query": "竞品"}})))
    office.gateway.show("pm", "running", *turn)
    assert seen() == (3, "web_search: 竞品")
    office.gateway.show("pm", "done", *turn, "Found.\n[DONE]")
    assert seen() == (3, None)
