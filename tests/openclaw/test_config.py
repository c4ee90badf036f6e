"""Finding and loading the config, and what is read from it: release, roster and endpoint."""

import pytest

from baton.base.errors import BatonError
from baton.openclaw.config.includes import InvalidConfig
from baton.openclaw.config.load import find_config, load_config
from baton.openclaw.gateway.endpoint import find_endpoint
from baton.openclaw.release import find_release, parse_release
from baton.openclaw.setup import load_setup
from rigs.configs import CASES, NEW, OLD, save, team


def test_discovery_order(tmp_path):
    env = {"HOME": str(tmp_path), "CLAWDBOT_CONFIG_PATH": "ignored", "OPENCLAW_PROFILE": "ignored"}
    for name in (".clawdbot/clawdbot", ".clawdbot/openclaw", ".openclaw/clawdbot", ".openclaw/openclaw"):
        assert save(tmp_path, {}, f"{name}.json") == find_config(env=env)
    for variable, value, name in [
        ("OPENCLAW_HOME", "~/other", "other/.openclaw/openclaw.json"),
        ("OPENCLAW_STATE_DIR", "~/state", "other/state/openclaw.json"),
        ("OPENCLAW_CONFIG_PATH", " ~/my.json5 ", "other/my.json5"),
    ]:
        env[variable] = value
        with pytest.raises(BatonError, match="no OpenClaw config at .*--config"):
            find_config(env=env)
        assert save(tmp_path, {}, name) == find_config(env=env)
    assert find_config(env={"USERPROFILE": str(tmp_path)}) == find_config(tmp_path / ".openclaw", env)


def test_variables_come_from_the_process_then_dotenv_then_the_config(tmp_path):
    save(tmp_path, "\ufeff# note\r\nA=file\r\nexport B = 'file # b'\r\nD=d # note\r\n", ".env")
    config = {"env": {"vars": {"A": "x", "B": "x"}, "C": "c"}, "v": ["${A}|${B}|${C}|${D}|${E}|$${A}|${a}"]}
    assert load_config(save(tmp_path, config), {"A": "a"}).get("v") == ["a|file # b|c|d|${E}|${A}|${a}"]


def test_includes_merge_in_order_and_may_use_extra_roots(tmp_path):
    save(tmp_path / "shared", {"n": 1, "list": [1], "o": {"a": 1}}, "a.json")
    save(tmp_path / "state", {"n": 2, "list": [2], "o": {"b": 2}}, "b.json")
    path = save(tmp_path / "state", {"$include": ["../shared/a.json", "b.json"], "list": [3]})
    config = load_config(path, {"OPENCLAW_INCLUDE_ROOTS": str(tmp_path / "shared")})
    assert config.data == {"n": 2, "list": [1, 2, 3], "o": {"a": 1, "b": 2}}


def test_a_link_does_not_lead_an_include_out_of_the_folder(tmp_path):
    path = save(tmp_path / "state", {"$include": "link.json"})
    (tmp_path / "state/link.json").symlink_to(save(tmp_path, {}))
    with pytest.raises(InvalidConfig, match="leaves the config's folder"):
        load_config(path, {})


def chain(length, link):
    """Files 0 to `length`, each made by `link` from the next one's name."""
    return [link(f"{number + 1}.json") for number in range(length)] + [{}]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ([[]], "does not hold an object"),
        ([{"$include": "0.json"}], "loop"),
        ([{"$include": 3}], "not a path"),
        ([{"$include": "a\0b"}], "not a path"),
        ([{"a": {"$include": "1.json", "b": 1}}, [1]], "keys beside"),
        (chain(11, lambda name: {"$include": name}), "more than 10 includes deep"),
        (chain(9, lambda name: {"$include": [name] * 50}), "more than 256 includes"),
        (chain(9, lambda name: "{a:" * 90 + f"{{$include:'{name}'}}" + "}" * 90), "nested more than"),
        ([" " * (2 * 2**20 + 1)], "over the limit"),
        ([{"$include": ["1.json"] * 5}, {"a": "x" * 2**20}], "over 4 MiB"),
        ([{"$include": ["1.json"] * 30}, {"a": [0] * 5000}], "100,000 values"),
        ([{"env": {"A": "x" * 2**20}, "a": "${A}" * 9000}], "variables expand"),
        ([{"agents": {"list": [{"id": f"a{n}"} for n in range(501)]}}], "more than 500 agents"),
        ([{"tools": {"deny": ["a"] * 1001}}], "more than 1,000 entries"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_and_limits(tmp_path, files, words):
    paths = [save(tmp_path, content, f"{number}.json") for number, content in enumerate(files)]
    with pytest.raises(BatonError, match=words):
        load_setup(paths[0], NEW, {})


def test_releases_compare_by_number():
    assert parse_release("OpenClaw 2026.9.6 (eb377ac)") == parse_release("v2026.9.6-2")
    assert parse_release("2026.10.1") > parse_release("2026.9.30")
    with pytest.raises(BatonError, match="not an OpenClaw version"):
        parse_release("latest")


def test_with_no_openclaw_the_release_is_a_stated_guess(monkeypatch):
    monkeypatch.setenv("PATH", "")
    found = [find_release(OLD, "2026.7.1"), find_release(None, "2026.7.1"), find_release(None, "soon")]
    assert [(str(item), item.guessed) for item in found] == [(OLD, False), ("2026.7.1", True), (NEW, True)]


@pytest.mark.parametrize("name", ["xiaoguang", " XiaoGuang ", "小光", "光光", "@小光", "ｘｉａｏｇｕａｎｇ"])
def test_names_resolve_to_the_id(name):
    assert load_setup(CASES / "43-zh-names-ids-in-allow.json", NEW, {}).roster.resolve(name) == "xiaoguang"


def test_unknown_and_ambiguous_names_are_refused(tmp_path):
    agents = [{"id": "pm", "name": "产品经理"}, {"id": "a", "name": "Dev"}, {"id": "b", "name": "dev"}]
    path = save(tmp_path, {"agents": {"list": [*agents, {"id": "main", "name": "PM"}]}})
    roster = load_setup(path, OLD, {}).roster
    assert roster.resolve("PM") == "pm"
    for name, words in [("产品", "Did you mean '产品经理'"), ("DEV", "a and b"), ("路人", "Choose from")]:
        with pytest.raises(BatonError, match=words):
            roster.resolve(name)


@pytest.mark.parametrize(
    ("agents", "version", "sender"),
    [
        ({}, NEW, "main"),
        ({"list": [{"id": "a"}, {"id": "main"}]}, OLD, "a"),
        ({"list": [{"id": "main"}, {"id": "b", "default": True}]}, OLD, "b"),
        ({"entries": {"a": {}, "main": {}}}, NEW, "main"),
        ({"entries": {"a": {}, "b": {}}, "defaults": {"systemAgent": {"agentId": "b"}}}, NEW, "b"),
        ({"entries": {"main": {"default": True}, "b": {"workspace": "~/desk"}}}, NEW, "b"),
        ({"entries": {"a": {}, "b": {}}}, NEW, None),
    ],
)
def test_the_default_sender(tmp_path, monkeypatch, agents, version, sender):
    (tmp_path / "desk").mkdir()
    monkeypatch.chdir(tmp_path / "desk")
    roster = load_setup(save(tmp_path, {"agents": agents}), version, {"HOME": str(tmp_path)}).roster
    if sender:
        assert roster.find_sender()[0] == sender
    else:
        with pytest.raises(BatonError, match="--from"):
            roster.find_sender()


def endpoint(folder, gateway, env):
    return find_endpoint(load_config(save(folder, team(gateway=gateway)), env), parse_release(NEW))


@pytest.mark.parametrize(
    ("gateway", "env", "port"),
    [
        ({}, {}, 18789),
        ({}, {"OPENCLAW_PROFILE": "work"}, 41984),
        ({"port": 19000}, {"OPENCLAW_GATEWAY_PORT": "99999"}, 19000),
        ({"port": 19000}, {"OPENCLAW_GATEWAY_PORT": "localhost:19001"}, 19001),
    ],
)
def test_the_port(tmp_path, gateway, env, port):
    assert endpoint(tmp_path, gateway, env).port == port


@pytest.mark.parametrize(
    ("auth", "secret"),
    [
        ({"token": "hush-literal"}, "hush-literal"),
        ({"token": "${MINE}"}, "hush-mine"),
        ({"token": {"source": "env", "provider": "default", "id": "MINE"}}, "hush-mine"),
        ({"token": "${UNSET}"}, "hush-env"),
        ({}, "hush-env"),
        ({"mode": "password", "password": "hush-word", "token": "hush-literal"}, "hush-word"),
        ({"mode": "password", "password": {"source": "exec", "id": "MINE"}}, None),
        ({"mode": "none"}, None),
        ({"token": "hush\nsplit"}, None),
    ],
)
def test_the_secret_is_found_and_never_shown(tmp_path, auth, secret):
    found = endpoint(tmp_path, {"auth": auth}, {"MINE": "hush-mine", "OPENCLAW_GATEWAY_TOKEN": "hush-env"})
    assert found.secret == secret and "hush" not in repr(found)
