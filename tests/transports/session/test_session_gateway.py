"""Sessions on a real gateway, under the global scope and with `subagents.requireAgentId`.

The test plays the driver, and the main agent only makes the calls that Baton has printed.
"""

import json
import threading

import pytest

from rigs.cli_model import HttpError
from rigs.desk import report, states
from rigs.gateway import real_gateway
from rigs.gateway_model import Call, out_of_credit, worker
from rigs.tools import script, script_json, until

pytestmark = pytest.mark.gateway
CONFIG = {
    "session": {"scope": "global"},
    "agents": {"defaults": {"subagents": {"requireAgentId": True, "allowAgents": ["main", "pm"]}}},
}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sessions")
    with real_gateway(folder, ["pm", "dev", "qa", "broke"], {"toolSearch": False}, config=CONFIG) as gateway:
        yield gateway


def baton(gateway, *args, stdin=""):
    """Run a command, and have the main agent make its calls on sessions."""
    run = script_json("orchestrate", *args, env=gateway.env, cwd=gateway.workspace, stdin=stdin)
    calls = [Call(**call) for call in run["calls"] if call["tool"].startswith(("sessions_", "subagents"))]
    results = []

    def main(request):
        if "Make the calls." not in request.prompt:
            return "REPLY_SKIP"
        results.extend(request.rounds)
        return "Made." if request.rounds else calls

    if calls:
        gateway.model.scripts["main"] = main
        gateway.chat("agent:main:main", "Make the calls.")
        until(lambda: results, 300, "the calls")
        assert all(json.loads(text)["status"] in ("accepted", "cancelled") for text in results[0]), results
    return run


def start(gateway, *tasks, **fields):
    gateway.workspace.mkdir(exist_ok=True)
    plan = {"goal": "Test", "tasks": [{"prompt": "Do it.", **task} for task in tasks], **fields}
    return baton(gateway, "start", "-", "--from", "global", stdin=json.dumps(plan))


def finish(gateway, run):
    until(lambda: baton(gateway, "wait", run["run"], "--timeout", "30")["state"] != "running", 500, "the end")
    return baton(gateway, "report", run["run"])


def test_no_worker_drops_out_of_sight_and_each_is_counted(gateway):
    def chatty(brief):
        return "[DONE]" if "A question from Baton" in brief else "The review, with best wishes."

    gateway.model.scripts.update(
        pm=worker(lambda brief: "The PRD.\n[DONE]"),
        dev=worker(lambda brief: "It holds token: expires_in_3600 now.\n[DONE]", in_reply=True, steps=40),
        qa=lambda request: HttpError(400),
        subagent=worker(chatty, in_reply=True),
    )
    tasks = [{"id": name, "agent": name} for name in ("pm", "dev", "qa", "helper")]
    helper = {"via": "session", "spawn": True, "light": True}
    run = finish(gateway, start(gateway, *tasks, agents={"helper": helper}, retry_max=1))
    assert states(run) == {"pm": "done", "dev": "done", "qa": "failed", "helper": "done"}, report(run)
    assert [len(gateway.model.briefs(name)) for name in ("pm", "dev", "qa", "subagent")] == [1, 1, 1, 2]
    assert "may have masked" in report(run) and "with best wishes" in report(run)
    # pm reads, writes and says REPLY_SKIP. The helper reads and replies, twice.
    usage = {task["id"]: task["usage"] for task in run["tasks"]}
    assert [usage[name]["input"] for name in ("pm", "dev", "helper")] == [3000, 12_000, 4000]
    assert usage["pm"] == {"input": 3000, "output": 300, "cached": 0, "usd": pytest.approx(0.0135)}


def test_fresh_sessions_of_a_resident_work_at_once_and_cancel_stops_them(gateway):
    over, before = threading.Event(), len(gateway.model.heard("subagent"))
    gateway.model.scripts["subagent"] = lambda request: over.wait(600) and "Too late."
    tasks = [{"id": name, "agent": "pm"} for name in "ab"]
    run = start(gateway, *tasks, agents={"pm": {"via": "session", "agent": "pm", "spawn": True}})
    keys = until(lambda: len(found := gateway.model.heard("subagent")[before:]) == 2 and found, 300)
    assert {request.body["model"] for request in keys} == {"pm"}
    gateway.env["OPENCLAW_SHELL"] = "exec"  # a model reads this output
    baton(gateway, "cancel", run["run"])
    del gateway.env["OPENCLAW_SHELL"]
    rows = gateway.call("sessions.list", agentId="pm")["sessions"]
    over.set()
    assert [row["status"] for row in rows if ":subagent:" in row["key"]] == ["killed"] * 2


def test_an_agent_that_is_out_of_credit_says_so_each_time_and_spends_no_attempts(gateway):
    gateway.model.scripts["broke"] = out_of_credit
    run = finish(gateway, start(gateway, {"id": "a", "agent": "broke"}, goal="发版评审", retry_max=1))
    assert run["state"] == "needs_user" and run["tasks"][0]["note"].startswith("模型账户余额不足"), run[
        "tasks"
    ]
    # OpenClaw has now shut the key out, and fails the next run by itself, in a message of another kind.
    run = finish(gateway, baton(gateway, "retry", run["run"]))
    assert run["state"] == "needs_user" and run["tasks"][0]["note"].startswith("模型账户"), run["tasks"]


def test_check_config_reads_the_running_gateway(gateway):
    done = script("check_config", "--from", "global", "--probe", env=gateway.env)
    assert done.returncode == 0 and "Baton can read the gateway." in done.stdout, done.stdout
