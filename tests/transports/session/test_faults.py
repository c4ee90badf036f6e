"""A gateway that misbehaves: the run goes on with files alone, and the token stays put."""

import os
import threading

import pytest

from rigs.stand_in import SECRET, StandIn, prompt, sends
from rigs.tools import until


def answers(status, text):
    return lambda handler: handler.reply(status, "application/json", text)


FAULTS = {
    "401": (answers(401, f'{{"error": "bad token {SECRET}"}}'), "HTTP 401"),
    "429": (answers(429, "{}"), "HTTP 429"),
    "500": (answers(500, SECRET), "HTTP 500"),
    "garbage": (answers(200, f"<html>{SECRET}"), "not JSON"),
    "wrong shape": (
        answers(200, '{"result": {"details": {"sessions": [7]}}}'),
        "did not answer sessions_list",
    ),
    "endless nesting": (answers(200, "[" * 200_000), "not JSON"),
    "no HTTP": (lambda handler: handler.wfile.write(f"{SECRET}\r\n".encode()), "not a gateway"),
    "hang-up": (lambda handler: None, "does not answer"),
}


def assert_goes_on_with_files(office, cause):
    output = office.wait(plain=True) + office.wait(after=100, plain=True)
    assert cause in output and "result files alone" in output
    assert "sessions_send" not in output and SECRET not in output
    office.write("pm")
    assert office.wait()["state"] == "done"
    assert not any(SECRET.encode() in path.read_bytes() for path in office.run.rglob("*.*"))


@pytest.mark.parametrize("name", FAULTS)
def test_a_bad_answer(office, name):
    office.start("pm")
    office.gateway.fault, cause = FAULTS[name]
    assert_goes_on_with_files(office, cause)


def test_no_gateway(office):
    office.start("pm")
    office.gateway.close()
    assert_goes_on_with_files(office, "nothing listens")


def test_a_config_that_has_gone(office):
    office.start("pm")
    office.config.unlink()
    assert_goes_on_with_files(office, "no OpenClaw config")


def test_a_silent_gateway_does_not_hold_up_a_result(office, monkeypatch):
    monkeypatch.setattr("baton.openclaw.gateway.client.REQUEST_SECONDS", 600)
    monkeypatch.setattr("baton.openclaw.gateway.client.HASTY_SECONDS", 0.1)
    monkeypatch.setattr("baton.driver.chat.turn.FIRST_LOOK", 0.2)
    monkeypatch.setattr("baton.transports.session.poller.CLOSING", 0.2)
    office.start("pm")
    over = threading.Event()
    office.gateway.fault = lambda handler: over.wait(600)
    monkeypatch.setattr("baton.transports.session.poller.SILENCE", 600)
    assert "has not answered" not in office.wait(timeout=0.3)["next"]  # a first read is often this slow
    monkeypatch.setattr("baton.transports.session.poller.SILENCE", 0.1)
    assert "has not answered" in office.wait(timeout=0.3)["next"]
    office.gateway.fault = lambda handler: office.write("pm") or over.wait(600)
    assert office.wait(timeout=100)["state"] == "done"  # while the read still hangs
    over.set()


def test_the_token_follows_no_redirect_and_no_proxy(office):
    elsewhere = StandIn()
    url = f"http://127.0.0.1:{elsewhere.server_port}"

    def redirect(handler):
        handler.send_response(307)
        handler.send_header("Location", f"{url}/tools/invoke")
        handler.end_headers()

    office.start("pm")
    office.gateway.fault = redirect
    os.environ.update(dict.fromkeys(("http_proxy", "HTTP_PROXY", "ALL_PROXY", "https_proxy"), url))
    assert_goes_on_with_files(office, "HTTP 307")
    elsewhere.close()
    assert elsewhere.requests == []
    assert {request["authorization"] for request in office.gateway.requests} == {f"Bearer {SECRET}"}


def test_a_gateway_that_comes_back_is_read_again_and_only_read(office):
    office.start("pm")
    office.gateway.fault = answers(500, "")
    runs = []
    waiter = threading.Thread(target=lambda: runs.append(office.wait(timeout=100)))
    waiter.start()
    until(lambda: office.gateway.requests)
    office.gateway.show("pm", "done", prompt(office.brief("pm")), "Good.\n[DONE]")
    office.gateway.fault = None

    def later():
        office.skipped += 1
        return runs

    (run,) = until(later)
    assert (run["state"], sends(run)) == ("done", []) and "cannot be read" not in run["next"]
    assert {request["tool"] for request in office.gateway.requests} == {"sessions_list", "sessions_history"}
