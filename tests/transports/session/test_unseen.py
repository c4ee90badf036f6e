"""Not seen is not gone: a read of the gateway that is slow or fails never leads to a retry."""

import threading
import time

import pytest

from rigs.stand_in import NEW, OLD, prompt, sends

SPAWN = {"*": {"via": "session", "spawn": True}}
PAST_DEADLINE = 1900
CUT = "A long review\n…(truncated)…"


def taken_up(spawn):
    return {**prompt(spawn["task"]), "timestamp": time.time() * 1000}


def asks_and_sends_nothing(office):
    run = office.wait(after=PAST_DEADLINE)
    assert (run["state"], sends(run), run["tasks"][0]["attempt"]) == ("needs_user", [], 1)
    return str(run)


def test_a_first_read_that_outlasts_the_command_spawns_no_second_sub_agent(office, monkeypatch):
    (spawn,) = sends(office.start("a", agents=SPAWN))
    office.gateway.show("agent:main:subagent:1", "running", taken_up(spawn), label=spawn["label"])
    monkeypatch.setattr("baton.driver.chat.turn.FIRST_LOOK", 0.01)
    monkeypatch.setattr("baton.transports.session.poller.SILENCE", 600)
    over, listed = threading.Event(), office.gateway.sessions_list
    office.gateway.sessions_list = lambda **args: over.wait(600) and listed(**args)
    run = office.wait(after=PAST_DEADLINE)
    over.set()
    assert (run["state"], sends(run), run["tasks"][0]["attempt"]) == ("running", [], 1)
    monkeypatch.undo()
    assert "still working after" in asks_and_sends_nothing(office)


@pytest.mark.parametrize("was_seen", [False, True])
@pytest.mark.parametrize("fault", [500, 401, "down", "no config"])
def test_past_the_deadline_the_user_is_asked_and_the_result_still_counts(office, fault, was_seen):
    office.start("pm")
    office.gateway.show("pm", "running", prompt(office.brief("pm")))
    if was_seen:
        office.wait()
    if fault == "down":
        office.gateway.close()
    elif fault == "no config":
        office.config.unlink()
    else:
        office.gateway.fault = lambda handler: handler.reply(fault, "text/plain", "")
    asks_and_sends_nothing(office)
    office.write("pm")
    assert office.wait()["state"] == "done"


def test_the_question_has_the_agents_name_and_the_runs_language(office):
    office.start("architect", goal="评审")
    office.gateway.close()
    assert "架构师 已超过时限" in asks_and_sends_nothing(office)


def test_a_sub_agent_that_the_sender_may_not_list_is_not_taken_for_gone(office):
    office.configure(tools={"sessions": {"visibility": "self"}})
    office.start("a", agents=SPAWN)
    assert "cannot see whether" in asks_and_sends_nothing(office)


def test_the_short_question_is_never_put_to_a_new_sub_agent(office):
    office.start("a", agents=SPAWN)
    office.gateway.close()
    office.write("a", "Half of the review")
    asks_and_sends_nothing(office)


def test_a_turn_that_begins_between_two_reads_does_not_get_the_last_turns_failure(office):
    office.start("pm")
    office.gateway.show("pm", "failed")

    def slow_history(**args):
        office.skipped += 10
        return {"messages": [{**prompt(office.brief("pm")), "timestamp": office.open().now() * 1000}]}

    office.gateway.sessions_history = slow_history
    run = office.wait()
    assert (run["state"], sends(run), run["tasks"][0]["attempt"]) == ("running", [], 1)


def test_a_session_that_slips_between_two_pages_of_the_list_is_found(office):
    (spawn,) = sends(office.start("a", agents=SPAWN))
    for number in range(300):
        office.gateway.show(f"agent:dev:group:{number}", "done", updatedAt=2000)
    key, listed = "agent:main:subagent:1", office.gateway.sessions_list
    office.gateway.show(key, "running", taken_up(spawn), label=spawn["label"])

    def list_then_move(**args):
        page = listed(**args)
        office.gateway.rows[key]["updatedAt"] = 3000
        return page

    office.gateway.sessions_list = list_then_move
    assert "still working after" in asks_and_sends_nothing(office)


@pytest.mark.parametrize("release", [NEW, OLD])
def test_a_long_reply_is_read_again_when_the_cli_fails(office, release):
    office.start("pm", release=release)
    brief = prompt(office.brief("pm"), release)
    office.gateway.show("pm", "done", brief, CUT, release=release)
    office.install_cli("gateway timeout")
    assert not sends(office.wait())
    office.install_cli({"messages": [brief, {"role": "assistant", "content": "A long review.\n[DONE]"}]})
    run = office.wait()
    assert (run["state"], run["tasks"][0]["attempt"]) == ("done", 1)
