"""check_config.py as people run it."""

import json
import os
import sqlite3
import sys
from contextlib import closing

import pytest

from rigs.configs import CASES, NEW, OLD, check, save, team
from rigs.tools import script


def run(env, path, *args):
    return script("check_config", "--config", path, "--openclaw-version", NEW, *args, env=env)


@pytest.mark.parametrize(
    ("case", "args", "status", "words"),
    [
        ("02-entries-bare.json", [], 0, "Open: main -> coder, main -> writer"),
        ("43-zh-names-ids-in-allow.json", ["--from", "小遥", "--to", "光光"], 0, "main -> xiaoguang"),
        (
            "34-no-roster.json",
            [],
            1,
            "Only one agent, main, is configured. Add more with `openclaw agents add",
        ),
        ("08-disabled-dormant-allow.json", [], 1, "Blocked: main -> writer"),
        ("61-deny-history-only.json", [], 1, "lacks sessions_list and sessions_history"),
        ("71-sandbox-non-main.json", [], 1, "--from-session"),
        ("02-entries-bare.json", ["--to", "main"], 1, "does that task itself"),
        ("02-entries-bare.json", ["--to", "codr"], 2, "Did you mean 'coder'?"),
        ("44-zh-names-in-allow.json", [], 2, "not display names"),
        ("46-zh-id.json", [], 2, "'小光' as main"),
        ("26-allow-from-to-objects.json", [], 2, "no from/to pairs"),
        ("79-json5-fullwidth-comma.json", [], 2, "line 2, column 45"),
    ],
)
def test_plain_output_is_short_and_ends_with_the_next_step(env, case, args, status, words):
    done = run(env, CASES / case, *args)
    lines = done.stdout.splitlines()
    assert (done.returncode, done.stderr) == (status, "")
    assert words in done.stdout and len(lines) < 20 and lines[-1].startswith("Next: ")


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--from", "mian"], "Did you mean 'main'?"),
        (["--from-session", "telegram"], "not a session key"),
        (["--from", "main", "--from-session", "agent:coder:main"], "belongs to coder"),
        (["--openclaw-version", "new"], "not an OpenClaw version"),
        (["--config", "nowhere.json"], "no OpenClaw config at"),
    ],
)
def test_bad_input_gets_one_line(env, args, words):
    done = run(env, CASES / "02-entries-bare.json", *args)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_nothing_is_written_and_no_secret_is_printed(env, tmp_path, flags):
    main = {"tools": {"deny": ["sessions_send"]}, "sandbox": {"docker": {"env": {"KEY": "hush"}}}}
    path = save(tmp_path / "state", team(main=main, gateway={"auth": {"token": "hush"}}))
    before = path.read_bytes()
    done = run(env, path, *flags)
    assert '"deny": []' in done.stdout and "hush" not in done.stdout + done.stderr
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_a_guessed_release_warns_only_when_it_matters():
    assert check(CASES / "13-allow-empty.json", None)["overall"] == "OK"
    report = check(CASES / "05-enabled-only.json", None)
    assert report["overall"] == "WARN" and f"On {OLD} the answer differs" in report["checks"][0]["detail"]


def test_with_no_default_agent_every_pair_is_checked(tmp_path):
    path = save(tmp_path, {"agents": {"ownership": "explicit", "entries": {"a": {}, "b": {}}}})
    assert [(pair["from"], pair["to"]) for pair in check(path, NEW)["pairs"]] == [("a", "b"), ("b", "a")]
    report = check(path, NEW, "--to", "b")
    assert (report["overall"], len(report["pairs"])) == ("OK", 1)


def test_an_unreadable_config_gives_the_same_fields_as_a_good_one():
    assert check(CASES / "83-include-missing", NEW).keys() == check(CASES / "07-disabled.json", NEW).keys()


def finding(report, name):
    return next((item["status"], item["detail"]) for item in report["checks"] if item["name"] == name)


@pytest.mark.parametrize(
    ("sender", "agent", "can_send"),
    [
        ("agent:coder:main", "coder", True),
        ("agent:coder:telegram:group:-1001:topic:5", "coder", False),
        ("global", "main", True),
    ],
)
def test_from_takes_a_session_key(tmp_path, sender, agent, can_send):
    path = save(tmp_path, team(agents={"defaults": {"sandbox": {"mode": "non-main"}}}))
    (pair,) = check(path, NEW, "--from", sender, "--to", "writer")["pairs"]
    assert (pair["from"], pair["can_send"]) == (agent, can_send)


@pytest.mark.parametrize(
    ("tools", "status", "words"),
    [
        ({}, "OK", "may run"),
        ({"profile": "coding"}, "OK", "may run"),
        ({"profile": "messaging", "alsoAllow": ["group:runtime"]}, "OK", "may run"),
        ({"deny": ["group:openclaw"]}, "OK", "may run"),
        ({"profile": "messaging"}, "FAIL", "tools.profile takes exec away"),
        ({"deny": ["bash"]}, "FAIL", "tools.deny takes exec away"),
        ({"allow": ["group:sessions"]}, "FAIL", "tools.allow takes exec away"),
        ({"exec": {"mode": "deny"}}, "FAIL", "tools.exec.mode"),
        ({"exec": {"security": "allowlist"}}, "WARN", "from a file"),
        ({"exec": {"mode": "ask"}}, "WARN", f"`python3` and `{os.path.realpath(sys.executable)}`"),
        ({"profile": "messaging", "alsoAllow": ["exec"]}, "WARN", "Add process to alsoAllow"),
        ({"exec": {"ask": "always"}}, "WARN", "never reach a chat"),
        ({"exec": {"host": "node"}}, "FAIL", 'Set it to "gateway"'),
        ({"exec": {"timeoutSeconds": 60}}, "WARN", "kills each wait"),
        ({"exec": {"timeoutSeconds": 600, "host": "gateway", "ask": "off"}}, "OK", "may run"),
    ],
)
def test_it_says_whether_baton_may_run(tmp_path, tools, status, words):
    found = finding(check(save(tmp_path, team(tools)), NEW), "exec")
    assert found[0] == status and words in found[1]


def test_a_sandboxed_sender_is_not_told_to_widen_visibility(tmp_path):
    report = check(save(tmp_path, team(main={"sandbox": {"mode": "all"}})), NEW)
    assert report["patch"] == {"agents": {"entries": {"main": {"sandbox": {"mode": "off"}}}}}
    assert "sessionToolsVisibility" not in str(report) and "act on the host" in report["effects"][0]
    seeing = team(agents={"defaults": {"sandbox": {"mode": "all", "sessionToolsVisibility": "all"}}})
    report = check(save(tmp_path, seeing), NEW)
    assert report["overall"] == "FAIL" and "no config and no gateway" in finding(report, "exec")[1]


@pytest.mark.parametrize(
    ("gateway", "status", "words"),
    [
        ({"auth": {"token": "hush"}}, "OK", "--probe"),
        ({"auth": {"mode": "trusted-proxy", "password": "hush"}}, "OK", "--probe"),
        ({"auth": {"mode": "trusted-proxy"}}, "WARN", "set gateway.auth.password"),
        ({"auth": {"token": {"source": "store", "id": "x"}}}, "WARN", "OPENCLAW_GATEWAY_TOKEN"),
        ({"tls": {"enabled": True}}, "WARN", "gateway.tls"),
        ({"tools": {"deny": ["sessions_history"]}}, "WARN", "gateway.tools.deny"),
    ],
)
def test_it_says_whether_the_gateway_can_be_read(tmp_path, gateway, status, words):
    found = finding(check(save(tmp_path, team(gateway=gateway)), NEW), "gateway")
    assert found[0] == status and words in found[1]


def test_inside_openclaw_it_tries_the_gateway(office):
    inside = {"OPENCLAW_SHELL": "exec"}
    assert finding(check(office.config, NEW, env=inside), "gateway") == ("OK", "Baton can read the gateway.")
    office.gateway.fault = lambda handler: handler.reply(401, "text/plain", "")
    assert "HTTP 401" in finding(check(office.config, NEW, "--probe"), "gateway")[1]


@pytest.mark.parametrize("in_database", [False, True])
@pytest.mark.parametrize(
    ("agents", "status"),
    [({}, "FAIL"), ({"*": {"security": "allowlist"}}, "WARN"), ({"main": {"security": "full"}}, "OK")],
)
def test_the_hosts_approvals_bind_too(tmp_path, in_database, agents, status):
    approvals = json.dumps({"socket": {"token": "hush"}, "defaults": {"security": "deny"}, "agents": agents})
    if in_database:
        (tmp_path / "state").mkdir()
        with closing(sqlite3.connect(tmp_path / "state/openclaw.sqlite")) as link, link:
            link.execute("CREATE TABLE exec_approvals_config AS SELECT ? AS raw_json", [approvals])
    else:
        save(tmp_path, approvals, "exec-approvals.json")
    report = check(save(tmp_path, team()), NEW)
    assert finding(report, "exec")[0] == status and "hush" not in str(report)


OWNED = {"channels": {"feishu": {}}, "commands": {"ownerAllowFrom": ["feishu:ou_1"]}}
TWO_BOTS = {**OWNED, "channels": {"feishu": {"accounts": {"default": {}, "lead": {}}}}}
BOUND = [{"agentId": "main", "match": {"channel": "feishu", "accountId": "lead"}}]
NO_JOBS = {"enabled": False}


@pytest.mark.parametrize(
    ("config", "release", "route", "change"),
    [
        (team(), NEW, "trigger", None),
        (team(**OWNED), NEW, "script", None),
        (team(**OWNED), "2026.8.2", "trigger", None),
        (team(**OWNED, cron={"triggers": {"enabled": True}}), "2026.7.35", "background", None),
        (team(**OWNED), "2026.8.1", "background", "set cron.triggers.enabled"),
        (team(**OWNED), OLD, "timed", None),
        (team(channels={"feishu": {}}), NEW, "background", 'add "feishu:ID" to commands.ownerAllowFrom'),
        (team(**TWO_BOTS), NEW, "script", None),
        (team(**TWO_BOTS, bindings=BOUND), NEW, "background", 'rename this bot to "default"'),
        (team(channels={"openclaw-weixin": {}}), NEW, "background", None),
        (team({"deny": ["cron"]}, **OWNED), NEW, "background", "tools.deny keep the automations tool"),
        (team({"exec": {"notifyOnExit": False}}, **OWNED, cron=NO_JOBS), NEW, "none", "set cron.enabled"),
    ],
)
def test_it_says_which_route_a_long_run_takes_and_what_gives_a_better_one(
    tmp_path, config, release, route, change
):
    status, detail = finding(check(save(tmp_path, config), release), "delivery")
    said, _, advice = detail.partition(f"(route `{route}`).")
    assert status == ("WARN" if route == "none" else "OK") and said != detail
    assert change in advice if change else not advice


@pytest.mark.parametrize(("owner", "words"), [(True, "`script`)."), (False, "`background`). For `script`")])
def test_inside_openclaw_the_route_is_that_of_the_user_who_asks(office, owner, words):
    office.gateway.written_to("agent:main:main", owner=owner)
    detail = finding(check(office.config, NEW, env={"OPENCLAW_SHELL": "exec"}), "delivery")[1]
    assert "in this chat (telegram)" in detail and words in detail
