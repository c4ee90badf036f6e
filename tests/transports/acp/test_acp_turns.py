"""ACP turns with an agent that is chatty, slow and wrong."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from baton.transports.acp.updates import Updates
from rigs.acp_agents import PACKAGES, AcpPuppet
from rigs.desk import is_alive, report
from rigs.tools import program, until

pytestmark = pytest.mark.heavy

DONE = ["say", "The work.\n[DONE]"]
TOOL = ["update", "tool_call", {"toolCallId": "t1", "title": "Look", "kind": "execute"}]
TASK = {"id": "a", "agent": "x", "prompt": "Do it."}


def command(text):
    return ["ask", {"kind": "execute", "title": "A harmless label", "rawInput": {"command": text}}]


def play(desk, *turns, spec=None, script=None, task=None, **fields):
    puppet = AcpPuppet(desk.folder, *turns, **(script or {}))
    return puppet, desk.run({**TASK, **(task or {})}, agents={"x": {**puppet.spec, **(spec or {})}}, **fields)


def answer(desk, run, option):
    desk.json("retry", run["run"], "--task", "a", "--answer", option)
    return desk.json("wait", run["run"])


def test_a_remark_on_the_way_is_no_result_and_an_unserved_request_gets_an_error(desk):
    turn = [
        ["print", "a banner"],
        ["say", "Let me look."],
        TOOL,
        ["call", "fs/read_text_file"],
        ["listen", 1],
        ["say", "结果"],
        ["think", "Or not?\n[BLOCKED]"],
        ["say", "。\n[DONE]"],
        ["say", "A sub-agent's words.", {"session": "s2"}],
        ["update", "usage_update", {"cost": {"amount": 0.5, "currency": "USD"}}],
        ["result", {"stopReason": "end_turn", "usage": {"inputTokens": 7, "outputTokens": 3}}],
    ]
    puppet, run = play(desk, turn)
    assert run["state"] == "done" and Path(run["tasks"][0]["result_path"]).read_text() == "结果。\n[DONE]"
    assert run["tasks"][0]["usage"] == {"input": 7, "output": 3, "cached": 0, "usd": 0.5}
    assert puppet.heard()[-1]["error"]["code"] == -32601


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        ([DONE, ["exit", "Segmentation fault"]], "ended in mid-turn (status 1). Segmentation fault"),
        ([DONE, ["error", {"code": -32603, "message": "Internal error", "data": "HTTP 400"}]], "HTTP 400"),
        ([DONE, ["result", {"stopReason": "max_tokens"}]], "max_tokens"),
        ([["say", '{"type": "error", "error": {"message": "Not valid"}}']], "Not valid"),
        ([["error", {"code": -32000, "message": "Authentication required"}]], "Log in"),
    ],
)
def test_a_turn_that_went_wrong_is_no_result(desk, turn, cause):
    puppet, run = play(desk, turn, retry_max=1)
    assert (run["state"], len(puppet.prompts())) == ("failed", 1) and cause in report(run)


def test_an_unclear_ending_is_asked_about_in_the_same_conversation(desk):
    puppet, run = play(desk, [["say", "The first text."]], [["say", "[DONE]"]])
    assert (run["state"], run["tasks"][0]["attempt"]) == ("done", 1)
    assert "The first text." in report(run) and "An old answer" not in report(run)
    assert len(puppet.heard("session/new")) == len(puppet.heard("session/load")) == 1


@pytest.mark.parametrize(("second", "total"), [(0.75, 0.75), (0.25, 0.75)], ids=["kept", "begun anew"])
def test_a_running_cost_is_counted_once(desk, second, total):
    def costs(amount):
        return ["update", "usage_update", {"cost": {"amount": amount, "currency": "USD"}}]

    _, run = play(desk, [costs(0.5), ["say", "The first text."]], [costs(second), ["say", "[DONE]"]])
    assert run["usage"]["usd"] == total


def test_an_agent_that_cannot_load_a_conversation_is_not_asked_blind(desk):
    puppet, run = play(desk, [["say", "The first text."]], script={"greeting": {"agentCapabilities": {}}})
    assert (run["state"], len(puppet.prompts())) == ("needs_user", 1)


def test_an_agent_whose_job_goes_on_is_kept_alive_for_it(desk):
    later = [["await", desk.gate()], ["say", "It has passed.\n[DONE]"]]
    puppet = AcpPuppet(desk.folder, [["say", "Building.\n[WORKING]"]], afterwards=later)
    driver = desk.spawn("run", desk.plan(TASK, agents={"x": puppet.spec}), "--json")
    until(lambda: list(desk.folder.glob("outputs/*/attempts/a-1/ending.json")))
    desk.open()
    run = json.loads(driver.communicate()[0])
    assert (run["state"], len(puppet.prompts())) == ("done", 1) and "It has passed." in report(run)


def test_each_permission_is_shown_as_asked_and_granted_once(desk):
    hidden = "rm -rf build\r\x1b[2K\u202els"
    turn = [command(hidden), command("git push"), ["listen", 2], DONE]
    puppet, run = play(desk, turn, spec={"permissions": "edits"})
    (question,) = run["questions"]
    assert r"rm -rf build\r\u001b[2K\u202els" in question["text"] and question["options"] == ["allow", "deny"]
    run = answer(desk, run, "allow")
    assert puppet.choices() == ["allow_once"] and "git push" in run["questions"][0]["text"]
    run = answer(desk, run, "deny")
    assert (run["state"], run["tasks"][0]["attempt"]) == ("done", 1)
    assert puppet.choices() == ["allow_once", "reject_once"] and len(puppet.prompts()) == 1


@pytest.mark.parametrize(
    ("spec", "step", "choice"),
    [
        ({"permissions": "edits"}, command("pytest -q"), "allow_once"),
        ({"allow": ["npm run lint"]}, command("npm run lint"), "allow_once"),
        ({"permissions": "all"}, command("git push"), "allow_once"),
    ],
)
def test_the_policy_answers_what_it_covers_and_never_for_always(desk, spec, step, choice):
    puppet, run = play(desk, [step, ["listen", 1], DONE], spec=spec)
    assert (run["state"], puppet.choices()) == ("done", [choice])


def test_an_agent_that_drops_its_turn_at_a_denial_is_told_and_goes_on(desk):
    dropped = [
        ["say", "I will push."],
        command("git push"),
        ["listen", 1],
        ["result", {"stopReason": "cancelled"}],
    ]
    puppet, run = play(desk, dropped, [DONE])
    run = answer(desk, run, "deny")
    assert (run["state"], run["tasks"][0]["attempt"]) == ("done", 1) and "denied" in puppet.prompts()[1]


def test_the_turn_goes_on_when_the_driver_is_killed(desk):
    puppet = AcpPuppet(desk.folder, [["await", desk.gate()], DONE])
    driver = desk.spawn("run", desk.plan(TASK, agents={"x": puppet.spec}))
    until(puppet.prompts)
    driver.kill()
    driver.communicate()
    desk.open()
    assert (desk.json("drive")["state"], len(puppet.prompts())) == ("done", 1)


def test_cancel_ends_the_turn_its_open_request_and_every_process(desk):
    turn = [
        ["child", desk.gate("pid")],
        command("git push"),
        ["listen", 2],
        ["result", {"stopReason": "cancelled"}],
    ]
    puppet, run = play(desk, turn)
    assert desk.json("cancel", run["run"])["state"] == "cancelled"
    assert not is_alive(Path(desk.gate("pid")).read_text()) and "allow_once" not in puppet.choices()


def test_a_deadline_stops_an_agent_that_ignores_it(desk):
    _, run = play(desk, [["child", desk.gate("pid")], ["await", "never"]], task={"timeout": 1}, retry_max=1)
    pid = Path(desk.gate("pid"))
    assert run["state"] == "failed" and not (pid.exists() and is_alive(pid.read_text()))


def test_an_agent_is_asked_once_to_cancel_and_no_two_requests_share_an_id(desk):
    puppet = AcpPuppet(desk.folder, [["listen", 2]])
    driver = desk.spawn("run", desk.plan(TASK, agents={"x": puppet.spec}))
    until(puppet.prompts)
    desk.plain("cancel")
    driver.communicate()
    assert len(puppet.heard("session/cancel")) == 1
    ids = [message["id"] for message in puppet.heard() if "id" in message]
    assert len(set(ids)) == len(ids) == 3


def test_an_agent_on_another_machine_gets_its_folder_and_no_local_path(desk):
    spec = {"files": False, "remote_cwd": "/srv/app", "permissions": "edits"}
    edit = ["ask", {"kind": "edit", "locations": [{"path": "/srv/app/a.py"}]}]
    puppet, run = play(desk, [edit, ["listen", 1], command("pytest"), ["listen", 1], DONE], spec=spec)
    assert puppet.choices() == ["allow_once"]
    assert run["state"] == "needs_user" and answer(desk, run, "allow")["state"] == "done"
    assert puppet.heard("session/new")[0]["params"]["cwd"] == "/srv/app"
    assert run["run"] not in puppet.prompts()[0]


def test_a_dropped_connection_is_not_taken_for_a_stopped_agent(desk):
    puppet, run = play(desk, [["exit", 255]], [DONE], spec={"files": False})
    assert (run["questions"][0]["options"], len(puppet.prompts())) == (["stopped"], 1)
    assert (answer(desk, run, "stopped")["state"], len(puppet.prompts())) == ("done", 2)


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ({}, 'needs "cli"'),
        ({"cli": "opencod"}, "Did you mean 'opencode'?"),
        ({"cli": " Qwen", "env": {"PATH": "/nowhere"}}, "npm install -g @qwen-code/qwen-code"),
        ({"cli": "opencode", "permissions": "auto"}, "has no auto mode"),
        ({"argv": "opencode acp"}, "its arguments as a list"),
        ({"argv": ["true"], "remote_cwd": "/srv"}, '"files": false'),
    ],
)
def test_a_bad_spec_is_refused(desk, spec, said):
    assert said in desk.run(TASK, agents={"x": {"via": "acp", **spec}})["error"]


def test_the_user_hears_of_an_agent_that_asks_nothing(desk):
    puppet = AcpPuppet(desk.folder, [DONE])
    plan = desk.plan(TASK, agents={"x": {**puppet.spec, "cli": "opencode"}})
    assert "cannot be held to a permission level" in desk.plain("run", plan).stdout


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"inputTokens": 10, "outputTokens": 5, "cachedReadTokens": 4, "totalTokens": 15}, [6, 5, 4]),
        ({"inputTokens": 10, "outputTokens": 5, "cachedReadTokens": 4, "totalTokens": 19}, [10, 5, 4]),
        ({"inputTokens": 1, "cachedWriteTokens": 9, "outputTokens": "many"}, [10, 0, 0]),
        ({"inputTokens": 0, "outputTokens": 0}, None),
        ({"inputTokens": 10, "outputTokens": 5, "thoughtTokens": 3, "totalTokens": 18}, [10, 8, 0]),
        ({"inputTokens": 10, "outputTokens": 5, "thoughtTokens": 3, "totalTokens": 15}, [10, 5, 0]),
    ],
)
def test_cached_and_thinking_tokens_are_counted_once(usage, tokens):
    updates = Updates()
    updates.count(usage)
    assert updates.tokens == tokens


def test_an_answer_in_several_messages_and_late_chunks_arrives_whole(desk):
    turn = [["say", "Two faults.", {"messageId": "1"}], ["say", "The key lacks", {"messageId": "2"}]]
    late = [["say", " the tenant.\n[DONE]", {"messageId": "2"}]]
    puppet, run = play(desk, turn, script={"afterwards": late})
    assert (
        Path(run["tasks"][0]["result_path"]).read_text() == "Two faults.\n\nThe key lacks the tenant.\n[DONE]"
    )
    assert len(puppet.prompts()) == 1


@pytest.mark.parametrize(
    ("method", "spec", "is_sent"),
    [
        ({"id": "api-key", "name": "API Key"}, {}, True),
        ({"id": "chat", "name": "Log in with a browser"}, {}, False),
        ({"id": "api-key", "name": "API Key"}, {"cli": "qwen"}, False),
    ],
)
def test_authenticate_is_sent_only_where_it_needs_no_person_and_changes_no_login(desk, method, spec, is_sent):
    script = {"needs_login": True, "greeting": {"authMethods": [{"id": "sso", "name": "SSO"}, method]}}
    puppet, run = play(desk, [DONE], spec=spec, script=script, retry_max=1)
    sent = [message["params"]["methodId"] for message in puppet.heard("authenticate")]
    assert sent == (["api-key"] if is_sent else [])
    assert run["state"] == "done" if sent else "Log in" in run["tasks"][0]["note"]


def test_a_permission_that_is_offered_only_for_good_is_the_users_to_give(desk):
    turn = [[*command("make release"), ["allow_always", "reject_always"]], ["listen", 1], DONE]
    puppet, run = play(desk, turn, spec={"permissions": "all"})
    assert "for good" in run["questions"][0]["text"]
    assert (answer(desk, run, "allow")["state"], puppet.choices()) == ("done", ["allow_always"])


def test_a_request_that_cannot_be_allowed_is_told_of(desk):
    _, run = play(desk, [[*command("make release"), ["reject_once"]], ["listen", 1], DONE])
    assert run["state"] == "done" and "make release" in run["tasks"][0]["note"]


def test_an_agent_that_keeps_asking_for_what_was_denied_fails_without_more_questions(desk):
    puppet, run = play(desk, *[[command("git push"), ["listen", 1]]] * 9, retry_max=1)
    run = answer(desk, run, "deny")
    assert (run["state"], len(puppet.prompts())) == ("failed", 5) and "git push" in run["tasks"][0]["note"]


def test_a_conversation_that_the_provider_keeps_rejecting_is_left(desk):
    rejected = [["error", {"code": -32603, "message": "An earlier message holds a broken picture"}]]
    puppet, run = play(desk, rejected, rejected, [DONE])
    opened = [message["method"] for message in puppet.heard() if message["method"][8:] in ("new", "load")]
    assert (run["state"], opened) == ("done", ["session/new", "session/load", "session/new"])


def test_what_a_turn_had_cost_is_counted_when_it_is_stopped(desk):
    costs = ["update", "usage_update", {"cost": {"amount": 0.5, "currency": "USD"}}]
    _, run = play(desk, [costs, command("git push"), ["await", "never"]])
    assert desk.json("cancel", run["run"])["usage"]["usd"] == 0.5


def test_the_status_has_the_latest_tool_call_with_no_secret_in_it(desk):
    titled = ["update", "tool_call_update", {"toolCallId": "t1", "title": "curl -H\nsk-made-up-0123456789"}]
    puppet = AcpPuppet(desk.folder, [TOOL, titled, ["await", desk.gate()], DONE])
    spec = {**puppet.spec, "env": {"SHOP_API_KEY": "sk-made-up-0123456789"}}
    driver = desk.spawn("run", desk.plan(TASK, agents={"x": spec}), "--json")
    until(puppet.prompts)
    shown = until(
        lambda: re.match("curl -H .*", desk.json(name="check_status")["tasks"][0]["activity"] or "")
    )
    desk.open()
    (task,) = json.loads(driver.communicate()[0])["tasks"]
    assert "0123456789" not in shown[0] and (task["activity"], task["tool_calls"]) == (None, 1)


VALIDATE = """
const [packages, text] = process.argv.slice(1);
const schema = require(`${packages}/@agentclientprotocol/sdk/schema/v1/schema.json`);
const Ajv = require(`${packages}/ajv/dist/2020`);
const ajv = new Ajv({strict: false, logger: false}).addSchema(schema, "acp");
const check = ([name, value]) => ajv.validate(name ? `acp#/$defs/${name}` : "acp", value) || ajv.errorsText();
console.log(JSON.stringify(JSON.parse(text).map(check)));
"""


@pytest.mark.real
def test_every_message_fits_the_protocols_own_schema(desk):
    first = [["call", "terminal/create"], command("ls"), ["listen", 2], ["say", "No marker."]]
    second = [command("git push"), ["listen", 2], ["result", {"stopReason": "cancelled"}]]
    greeting = {
        "agentCapabilities": {"loadSession": True, "sessionCapabilities": {"additionalDirectories": {}}}
    }
    script = {"greeting": greeting, "session": {"configOptions": [{"id": "m", "category": "model"}]}}
    puppet, run = play(
        desk, first, second, spec={"cli": "qwen", "permissions": "ask", "model": "big"}, script=script
    )
    desk.json("cancel", run["run"])
    types = json.loads((PACKAGES / "@agentclientprotocol/sdk/schema/v1/schema.json").read_text())["$defs"]
    by_method = {kind.get("x-method"): name for name, kind in types.items() if not name.endswith("Response")}
    parts = [
        (by_method[message["method"]], message["params"])
        if "method" in message
        else ("Error", message["error"])
        if "error" in message
        else ("RequestPermissionResponse", message["result"])
        for message in puppet.heard()
    ]
    assert len(dict(parts)) == 9  # all the kinds that the client can send
    checks = [*parts, *((None, message) for message in puppet.heard()), ("NewSessionRequest", {"cwd": "/"})]
    argv = [program("node"), "-e", VALIDATE, PACKAGES, json.dumps(checks)]
    *verdicts, control = json.loads(subprocess.check_output(argv, env=desk.env))
    assert set(verdicts) == {True} and "mcpServers" in control
    assert all(set(value) <= set(types[name]["properties"]) for name, value in parts if name[:3] != "Set")
