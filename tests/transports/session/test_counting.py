"""What a session's turn is counted as having cost."""

import time

from baton.core.transport import Job
from baton.openclaw.gateway.client import Gateway
from baton.transports.session.state import Handle
from rigs.stand_in import prompt, sends

ONE_CALL = {"points": [{"input": 10, "output": 5, "totalTokens": 15, "timestamp": 2100}]}


def test_a_turns_usage_leaves_out_the_turns_around_it(office):
    office.start("pm")
    call = {"input": 10, "cacheWrite": 5, "cacheRead": 100, "output": 7, "totalTokens": 122, "cost": 0.25}
    office.install_cli({"points": [{**call, "timestamp": at} for at in (1000, 2100, 2900, 3100)]})
    turn = {**prompt(office.brief("pm")), "timestamp": 2000}, "Good.\n[DONE]"
    office.gateway.show("pm", "done", *turn, {**prompt("Thanks!"), "timestamp": 3000})
    assert office.wait()["tasks"][0]["usage"] == {"input": 30, "output": 14, "cached": 200, "usd": 0.5}


def test_a_turn_that_ends_while_the_gateway_is_read_is_counted_whole(office):
    office.start("pm")
    ended = (office.open().now() + 60) * 1000
    call = {"input": 10, "output": 5, "totalTokens": 15}
    office.install_cli({"points": [{**call, "timestamp": at} for at in (2100, ended)]})
    turn = {**prompt(office.brief("pm")), "timestamp": 2000}, "Good.\n[DONE]"
    office.gateway.show("pm", "done", *turn, updatedAt=ended)
    assert office.wait()["usage"]["output"] == 10


def test_the_sub_agents_that_a_worker_spawned_in_this_turn_are_counted(office):
    office.start("pm")
    office.install_cli(ONE_CALL)
    child, grandchild, older = (f"agent:pm:subagent:{number}" for number in (1, 2, 3))
    office.gateway.show(child, "done", updatedAt=2200)
    office.gateway.show(grandchild, "done", updatedAt=2200, parentSessionKey=child)
    office.gateway.show(older, "done", updatedAt=1500)
    turn = {**prompt(office.brief("pm")), "timestamp": 2000}, "Good.\n[DONE]"
    office.gateway.show("pm", "done", *turn, childSessions=[child, older], updatedAt=2300)
    assert office.wait()["usage"]["input"] == 30


def test_an_attempt_that_was_stopped_counts_against_the_budget(office):
    office.start("pm", budget={"tokens": 12})
    office.install_cli(ONE_CALL)
    office.gateway.show("pm", "running", {**prompt(office.brief("pm")), "timestamp": 2000})
    run = office.command("amend", "--task", "pm", "--prompt", "Do something else.")
    assert (run["usage"]["input"], run["state"], sends(run)) == (10, "needs_user", [])


def test_a_read_that_ended_with_its_command_is_made_again_by_the_next(office, monkeypatch):
    office.start("pm")
    monkeypatch.setattr(Gateway, "call", lambda *args, **params: time.sleep(0.5) or ONE_CALL)
    office.gateway.show("pm", "done", {**prompt(office.brief("pm")), "timestamp": 2000}, "Good.\n[DONE]")
    run = office.open()
    with run.change():
        Handle(Job(run, run.attempts("pm")[0])).counting = run.now()
    assert office.wait(after=30, timeout=60)["usage"]["input"] == 10
