"""Verdicts, against those that real OpenClaw releases gave."""

import pytest

from baton.openclaw.access.policy import glob_match
from rigs.configs import CASES, NEW, OLD, check, check_row, expected_rows, row_id, save, team, third_party


def assert_matches(folder, row):
    report = check_row(folder / row["file"], row)
    [pair] = report["pairs"]
    can_send = row["can_send"] and row["reason"] != "phantom_target"
    assert (pair["can_send"], pair["reason"]) == (can_send, row["reason"]), row_id(row)
    failed = {item["name"] for item in report["checks"] if item["status"] == "FAIL"}
    assert bool(failed - {"exec"}) == (not can_send) and bool(failed) == (report["overall"] == "FAIL")
    return report


@pytest.mark.parametrize("row", expected_rows(CASES), ids=row_id)
def test_recorded_verdict(row):
    report = assert_matches(CASES, row)
    tools = set(report["pairs"][0]["sender_tools"]) - {"sessions_spawn"}
    assert sorted(tools) == row.get("sender_tools", [])
    status = next(item["status"] for item in report["checks"] if item["name"] == "config")
    assert status == {"valid": "OK", "auto_migrated": "WARN", "invalid": "FAIL"}[row["config"]]


def test_public_configs():
    folder = third_party("public-configs")
    assert len([assert_matches(folder, row) for row in expected_rows(folder)]) >= 58


@pytest.mark.parametrize(
    ("version", "visibility", "enabled"),
    [
        ("2026.7.35", "tree", False),
        ("2026.8.1", "tree", False),
        ("2026.8.2", "agent", False),
        ("2026.9.1-2", "agent", False),
        ("2026.9.2", "all", True),
        ("2026.10.1", "all", True),
    ],
)
def test_defaults_follow_the_release(version, visibility, enabled):
    report = check(CASES / "01-list-bare.json", version)
    assert (report["visibility"], report["agentToAgentEnabled"]) == (visibility, enabled)


SANDBOXED = {"defaults": {"sandbox": {"mode": "all", "sessionToolsVisibility": "all"}}}
ALIASED = {"defaults": {"model": {"primary": "Tiny"}, "models": {"mock/small": {"alias": "tiny"}}}}
DENY_CODER = {"action": "deny", "match": {"rawKeyPrefix": "agent:coder:"}}


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        (team({"profile": "minimal"}, main={"tools": {"profile": "coding"}}), "ok"),
        (team({"allow": ["read"]}, main={"tools": {"alsoAllow": ["sessions_send"]}}), "no_tool"),
        (team({"deny": [" SESSIONS_* "]}), "no_tool"),
        (team({"sandbox": {"tools": {"deny": ["sessions_send"]}}}), "ok"),
        (team({"sandbox": {"tools": {"deny": ["sessions_send"]}}}, agents=SANDBOXED), "no_tool"),
        (team({"byProvider": {"mock/small": {"deny": ["*"]}, "mock": {}}}, agents=ALIASED), "no_tool"),
        (team({"agentToAgent": {"enabled": True, "allow": [" main ", "coder"]}}), "ok"),
        (team(session={"sendPolicy": {"rules": [DENY_CODER]}}), "send_policy"),
        (team(session={"sendPolicy": {"rules": [{"action": "deny", "match": {"channel": "irc"}}]}}), "ok"),
        (team(agentToAgent={"enabled": True}), "invalid_config"),
        (team({"agent_to_agent": {}}), "invalid_config"),
        (team({"agentToAgent": {"allow": "main"}}), "invalid_config"),
        (team({"agentToAgent": {"pairs": []}}), "invalid_config"),
        ({"agents": {"list": [{"name": "no id"}, 3]}, "tools": None}, "invalid_config"),
    ],
)
def test_rules_beyond_the_recordings(tmp_path, config, reason):
    assert (
        check(save(tmp_path, config), OLD, "--from", "main", "--to", "coder")["pairs"][0]["reason"] == reason
    )


def test_a_sub_agent_cannot_send_and_no_patch_pretends_otherwise(tmp_path):
    report = check(save(tmp_path, team()), NEW, "--from-session", "agent:coder:subagent:1", "--to", "main")
    assert [(pair["from"], pair["reason"]) for pair in report["pairs"]] == [("coder", "no_tool")]
    assert report["patch"] is None


def test_a_pattern_of_many_stars_does_not_backtrack():
    assert not glob_match("*a" * 30 + "*b", "a" * 64)
    assert glob_match("*a" * 30 + "*", "a" * 64)
