"""Proposed patches, applied as OpenClaw applies them and judged again."""

import json
import random
import subprocess

import pytest

from baton.openclaw.access.rules import check_pair
from baton.openclaw.config.load import load_config
from baton.openclaw.setup import load_setup
from rigs.configs import CASES, NEW, OLD, check, check_row, expected_rows, row_id, save, team
from rigs.tools import program, script_json

NO_PATCH = ("ok", "invalid_config", "unknown_agent", "phantom_target")


def merged(base, patch):
    """Objects merge, lists of objects with ids merge by id, and other values are replaced."""
    if isinstance(base, dict) and isinstance(patch, dict):
        if "list" in base and "entries" in patch:  # a release with a keyed roster converts the list first
            base = dict(base)
            base["entries"] = {entry["id"]: entry for entry in base.pop("list")}
        return {**base, **{key: merged(base.get(key), value) for key, value in patch.items()}}
    if base and isinstance(patch, list) and patch and all(isinstance(i, dict) and "id" in i for i in patch):
        changes = {entry["id"]: entry for entry in patch}
        return [merged(entry, changes.get(entry["id"], {})) for entry in base]
    return patch


def working_pairs(path, row):
    setup = load_setup(path, row["openclaw"], row.get("env", {}))
    sessions, ids = {row["from"]: row.get("from_session")}, setup.roster.ids
    return {(a, b) for a in ids for b in ids if check_pair(setup, a, b, sessions.get(a)).can_send}


def assert_patch_is_true(path, row, folder):
    report = check_row(path, row)
    patched = save(folder, merged(load_config(path, {}).raw, report["patch"]), "patched.json")
    before, after = working_pairs(path, row), working_pairs(patched, row)
    assert (row["from"], row["to"]) in after - before
    assert {(pair["from"], pair["to"]) for pair in report["gained"]} == after - before
    assert report["lost"] == [] and before <= after
    assert check_row(patched, row)["patch"] is None


@pytest.mark.parametrize("row", [r for r in expected_rows(CASES) if r["reason"] not in NO_PATCH], ids=row_id)
def test_the_patch_opens_each_recorded_failure(row, tmp_path):
    assert_patch_is_true(CASES / row["file"], row, tmp_path)


def random_policy(rng, nested=True):
    names = ["read", "sessions_send", "sessions_list", "group:sessions", "group:openclaw", "sess*"]
    keys = [rng.choice(["allow", "alsoAllow"]), "deny"]
    policy = {key: rng.sample(names, rng.randrange(3)) for key in keys if rng.random() < 0.4}
    if nested and rng.random() < 0.3:
        policy["sandbox"] = {"tools": dict(policy)}
    if nested and rng.random() < 0.4:
        policy["byProvider"] = {"mock": random_policy(rng, nested=False)}
    return {**policy, **rng.choice([{}, {"profile": "minimal"}, {"profile": "coding"}])}


@pytest.mark.heavy
def test_the_patch_opens_random_stacks_of_policy(tmp_path):
    rng, blocked = random.Random(2), 0
    for _ in range(250):
        switches = {"enabled": rng.random() < 0.7, "allow": rng.sample(["main", "w*"], rng.randrange(3))}
        main = {
            "model": "mock/m",
            "tools": random_policy(rng),
            "sandbox": {"mode": rng.choice(["off", "all"])},
        }
        path = save(tmp_path, team({**random_policy(rng), "agentToAgent": switches}, main=main))
        row = {"openclaw": rng.choice([OLD, NEW]), "from": "main", "to": "coder"}
        if ("main", "coder") not in working_pairs(path, row):
            assert_patch_is_true(path, row, tmp_path)
            blocked += 1
    assert blocked > 150


@pytest.mark.parametrize(
    ("case", "version", "tools"),
    [
        ("10-visibility-tree.json", NEW, {"sessions": {"visibility": "all"}}),
        ("16-allow-target-only.json", NEW, {"agentToAgent": {"allow": ["coder", "writer", "main"]}}),
        ("88-env-set.json", NEW, {"agentToAgent": {"allow": ["main", "${PEER}", "coder"]}}),
        (
            "01-list-bare.json",
            OLD,
            {
                "sessions": {"visibility": "all"},
                "agentToAgent": {"enabled": True, "allow": ["main", "coder"]},
            },
        ),
    ],
)
def test_the_patch_holds_only_what_is_needed(case, version, tools):
    assert check(CASES / case, version, "--to", "coder", env={"PEER": "writer"})["patch"] == {"tools": tools}


def test_an_open_config_gets_no_allow_list_that_would_lock_others_out():
    patch = check(CASES / "47-profile-minimal.json", NEW, "--to", "coder")["patch"]
    assert patch == {"tools": {"alsoAllow": ["sessions_send", "sessions_list", "sessions_history"]}}


def test_a_wide_deny_is_narrowed_or_its_loss_is_stated():
    assert "sessions_spawn" in check(CASES / "58-deny-group.json", NEW)["patch"]["tools"]["deny"]
    assert "group:openclaw" in check(CASES / "59-deny-group-openclaw.json", NEW)["effects"][0]


def test_a_misspelt_target_is_never_added_to_the_allow_list():
    assert check(CASES / "17-allow-sender-only.json", OLD, "--to", "codr")["patch"] is None


@pytest.mark.parametrize(
    ("case", "version", "kind", "words"),
    [
        ("07-disabled.json", OLD, "gateway_tool", "baseHash"),
        ("07-disabled.json", "2026.4.29", "gateway_call", "openclaw gateway call config.patch"),
        ("07-disabled.json", "2026.7.1", "cli", "OPENCLAW_CONFIG_PATH"),
        ("65-agent-alsoallow-shadows.json", "2026.7.1", "gateway_call", "baseHash"),
        ("40-list-mixed-case-id.json", NEW, "cli", "doctor --fix"),
        ("80-include-sections", NEW, "edit", "a2a.json5"),
    ],
)
def test_the_route_fits_the_release(case, version, kind, words):
    report = check(CASES / case, version)
    assert report["route"]["kind"] == kind and words in report["route"]["detail"]
    assert "config.apply" not in json.dumps(report)


@pytest.mark.real
def test_the_named_route_applies_the_patch_with_the_real_openclaw(env, tmp_path):
    tools = {"agentToAgent": {"enabled": False, "allow": ["writer"]}, "deny": ["group:sessions"]}
    own = {"profile": "minimal", "alsoAllow": ["exec", "process", "read", "automations"]}
    main = {"name": "小遥", "tools": own, "sandbox": {"mode": "all"}}
    path = save(tmp_path / "home/.openclaw", team(tools, main=main))
    original = path.read_bytes()
    before = script_json("check_config", "--to", "coder", env=env)
    assert (before["overall"], before["openclaw"], path.read_bytes()) == ("FAIL", NEW, original)

    name, *args = before["route"]["argv"]
    patch = json.dumps(before["patch"])
    subprocess.run([program(name), *args], input=patch, text=True, env=env, check=True, timeout=300)

    after = script_json("check_config", env=env)
    assert (after["overall"], after["names"]) == ("OK", {"main": ["小遥"]})
    assert after["agents"] == ["main", "coder", "writer"]
    gained = {(pair["from"], pair["to"]) for pair in before["gained"]}
    assert working_pairs(path, {"openclaw": NEW, "from": "main"}) == gained
