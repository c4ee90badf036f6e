"""What is masked, where, and what workers inherit."""

import json
import sys

import pytest

from baton.base import environment
from baton.base.errors import BatonError
from baton.base.text import clip
from baton.core.control import answers
from baton.core.transport import ERROR
from baton.core.work import secrets
from baton.driver.wiring import engine_for
from baton.report.excerpts import salvage
from baton.report.status import run_object
from rigs.desk import WORKER, task
from rigs.scene import Scene, Talker

KEY = "sk-made-up-1234567890abcdefghij"


def with_env(tmp_path, env, *tasks, **fields):
    return Scene(tmp_path, *(tasks or "a"), agents={"*": {"via": "session", "env": env}}, **fields)


@pytest.mark.parametrize("is_inherited", [False, True])
@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("SERVICE_API_KEY", KEY, True),
        ("ANYTHING", KEY, True),
        ("PGPASSWORD", "hunter2x", True),
        ("ANTHROPIC_AUTH_TOKEN", "made-up-token", True),
        ("AMAP_KEY", "0a1b2c3d4e5f", True),
        ("SLACK_WEBHOOK_URL", "https://hooks.example/T0/B0/x1", True),
        ("MAX_THINKING_TOKENS", "100000", False),
        ("TOKEN_BUDGET", "1000000", False),
        ("GIT_AUTHOR_NAME", "Alice Chen", False),
        ("SORT_KEY", "created_at", False),
        ("KEYBOARD", "pc105-intl", False),
        ("POSTGRES_PASSWORD", "postgres", False),
        ("ANTHROPIC_MODEL", "claude-sonnet-4-5-20250929", False),
        ("SSH_AUTH_SOCK", "/tmp/agent.4711", False),
        ("GOOGLE_APPLICATION_CREDENTIALS", sys.executable, False),
        ("BUILD_COMMIT", "6021714aa1b2c3d4e5f60718293a4b5c6d7e8f90", False),
    ],
)
def test_keys_are_masked_and_ordinary_values_are_not(
    tmp_path, monkeypatch, name, value, is_secret, is_inherited
):
    if is_inherited:
        monkeypatch.setenv(name, value)
    run = with_env(tmp_path, {} if is_inherited else {name: value}).run
    assert secrets.hide(run, f"We used {value} today.") == f"We used {'***' if is_secret else value} today."


def test_a_password_that_is_a_word_is_masked_where_it_is_given_as_one(tmp_path):
    run = with_env(tmp_path, {"DB_PASSWORD": "postgres"}).run
    text = "postgres said: DB_PASSWORD=postgres, postgres://u:postgres@db, 密码是 postgres"
    assert secrets.hide(run, text) == "postgres said: DB_PASSWORD=***, postgres://u:***@db, 密码是 ***"


def test_a_short_secret_is_not_masked_inside_a_longer_name(tmp_path):
    run = with_env(tmp_path, {"API_TOKEN": "dev-key"}).run
    assert secrets.hide(run, "my-dev-keyboard 的令牌dev-key。") == "my-dev-keyboard 的令牌***。"


def test_a_secret_that_was_cut_in_two_is_masked(tmp_path):
    assert (
        secrets.hide(with_env(tmp_path, {"API_KEY": KEY}).run, clip(f"a {KEY} {KEY} b", 47))
        == "a *** […] *** b"
    )


def test_a_printed_key_stays_masked_for_a_command_that_did_not_inherit_it(tmp_path, monkeypatch):
    monkeypatch.setenv("SERVICE_API_KEY", KEY)
    scene = Scene(tmp_path, "a")
    scene.show("a", ERROR, detail=f"404 for ?key={KEY}")
    scene.reply("a", f"It took {KEY}.\n[DONE]")
    monkeypatch.delenv("SERVICE_API_KEY")
    monkeypatch.setattr(secrets, "_cached", (None, None))
    assert KEY not in scene.report() + str(run_object(scene.run, scene.engine.hooks))
    assert secrets.hide(scene.run, scene.result("a")) == "It took ***.\n[DONE]"


def test_an_inherited_key_is_masked_in_what_is_saved_from_a_damaged_run(tmp_path, monkeypatch):
    monkeypatch.setenv("SERVICE_API_KEY", KEY)
    scene = Scene(tmp_path, "a")
    scene.reply("a", f"It took {KEY}.\n[DONE]")
    assert "It took ***." in salvage(scene.run.folder)


def test_an_agent_with_no_other_copy_works_from_unmasked_text(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCLAW_GATEWAY_TOKEN", "made-up-token-4711")
    puppet = Talker()
    puppet.reads_files = lambda spec: False
    scene = with_env(tmp_path, {"API_KEY": KEY}, "a", {"id": "b", "after": ["a"]}, puppet=puppet)
    scene.reply("a", f"key = {KEY}\ngateway = made-up-token-4711\n[DONE]")
    assert f"key = {KEY}\ngateway = ***" in puppet.briefs[-1]


def with_remote_agent(tmp_path, monkeypatch, *tasks, **fields):
    monkeypatch.setenv("SERVICE_API_KEY", KEY)
    return Scene(tmp_path, *tasks, agents={"far": {"via": "session", "files": False}}, **fields)


@pytest.mark.parametrize(("option", "shown"), [("mask", "***"), ("reveal", KEY)])
def test_a_printed_key_goes_to_another_machine_only_as_the_user_says(tmp_path, monkeypatch, option, shown):
    later = ({"id": name, "agent": "far", "after": ["a"]} for name in "bc")
    scene = with_remote_agent(tmp_path, monkeypatch, "a", *later)
    scene.reply("a", f"It took {KEY}.\n[DONE]")
    scene.settle(4000)
    with pytest.raises(BatonError, match="--answer mask or --answer reveal"):
        scene.do(answers.retry)
    assert (scene.asked(), len(scene.puppet.briefs)) == ({"b": "permission"}, 1)
    scene.do(answers.retry, ["b"], option)
    scene.reply("b", "[DONE]")
    assert [f"It took {shown}." in brief for brief in scene.puppet.briefs[1:]] == [True, True]


def test_a_key_in_an_input_that_the_user_named_travels_unasked(desk):
    desk.env["SERVICE_API_KEY"] = KEY
    (desk.folder / "deploy.env").write_text(f"API_KEY={KEY}")
    far = {"via": "command", "argv": WORKER, "files": False}
    assert desk.run(task("a", inputs=["deploy.env"]), agents={"*": far})["state"] == "done"
    assert KEY in desk.started("a")["brief"]


def test_the_gateways_secret_is_withheld_under_the_name_that_its_config_gives(tmp_path, monkeypatch):
    config = tmp_path / "openclaw.json"
    config.write_text(json.dumps({"gateway": {"auth": {"token": "${MY_GATE}"}}}))
    monkeypatch.setattr(environment, "_from_config", set())
    monkeypatch.setenv("OPENCLAW_CONFIG_PATH", str(config))
    monkeypatch.setenv("MY_GATE", "made-up-token-4711")
    engine_for(Scene(tmp_path, "a").run)
    assert "MY_GATE" not in environment.inherited() and "PATH" in environment.inherited()


@pytest.mark.heavy
def test_no_worker_check_or_notify_command_has_the_gateways_secrets(desk, monkeypatch):
    def saving(name):
        return ["sh", "-c", f"env > {name}.env; echo Made.; echo [DONE]"]

    monkeypatch.setenv("OPENCLAW_GATEWAY_TOKEN", "made-up-token-4711")
    monkeypatch.setenv("OPENCLAW_GATEWAY_PASSWORD", "made-up-password-4711")
    given = {"OPENCLAW_GATEWAY_TOKEN": "made-up-token-4711"}
    desk.run(
        {"id": "a", "agent": "worker", "prompt": "p", "check": saving("check")},
        {"id": "b", "agent": "given", "prompt": "p"},
        agents={
            "worker": {"via": "command", "argv": saving("worker")},
            "given": {"via": "command", "argv": saving("given"), "env": given},
        },
        notify=saving("notify"),
    )
    holds = {path.stem: "made-up-" in path.read_text() for path in desk.folder.glob("*.env")}
    assert holds == {"worker": False, "check": False, "notify": False, "given": True}
