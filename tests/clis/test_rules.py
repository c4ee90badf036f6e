"""The policy as each CLI is given it. policy/test_real_levels.py shows what the real ones make of that."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from baton.clis.claude import rules as claude
from baton.clis.gemini import rules as gemini
from baton.policy import permissions

# Gemini passes over a rule whose pattern has this, and a rule that was to make a command wait would be lost.
NESTED_QUANTIFIER = r"\([^)]*[*+?{].*\)[*+?{]"


@pytest.fixture
def policy(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))

    def make(project="shop", **spec):
        (tmp_path / project / "run").mkdir(parents=True, exist_ok=True)
        return permissions.policy(
            {"permissions": "edits", **spec}, tmp_path / project, tmp_path / project / "run"
        )

    return make


def gemini_rules(policy, *granted):
    text = Path(gemini.flags(policy, granted)[-1].removeprefix("--policy=")).read_text(encoding="utf-8")
    fields = (re.findall(r"(?m)^(\w+) = (.*)", rule) for rule in text.split("[[rule]]")[1:])
    return [{key: json.loads(value) for key, value in pairs} for pairs in fields]


def gemini_allows(rules, command):
    """As Gemini judges one command: by the first rule that matches."""
    given = f'{{\0"command":{json.dumps(command, ensure_ascii=False)}\0}}'
    matching = (
        rule for rule in rules if gemini.SHELL in rule["toolName"] and re.search(rule["argsPattern"], given)
    )
    return next(matching)["decision"] == "allow"


@pytest.mark.parametrize("project", ["shop", "我的 shop (2)+[x]", "/".join(["deep" * 20] * 4)], ids=len)
def test_gemini_takes_every_rule_whatever_the_folder_is_called(policy, project):
    held = policy(project, tests="sh -c '(a)*' && make check", allow=["ruff"])
    rules = gemini_rules(held, "echo " + "(x)+" * 400)
    patterns = [rule["argsPattern"] for rule in rules]
    assert [text for text in patterns if len(text) > 2048 or re.search(NESTED_QUANTIFIER, text)] == []
    assert gemini_allows(rules, "pytest tests") and not gemini_allows(rules, f"pytest '{held.folder}2/a'")
    assert gemini_allows(rules, f"pytest '{held.folder}/a'") == (len(project) < 100)


def test_under_ask_gemini_only_reads_and_writes_its_result(policy):
    held = policy(permissions="ask")
    through = ["git diff | head", f"cat a > {held.writes[0]}/a.md", "ls 2>/dev/null"]
    waits = ["cat a > b", "git diff --output=b", "pytest", "cat ~/.netrc", "echo $KEY", "find . -delete"]
    assert [line for line in through + waits if gemini_allows(gemini_rules(held), line)] == through


def test_a_grant_covers_the_line_and_its_commands_and_no_other(policy):
    line = "cd .. && git push origin > ../push.log"
    rules = gemini_rules(policy(), line)
    commands = [line, "cd ..", "git push origin", "git push origin --force", "git push origin > ../other"]
    assert [command for command in commands if gemini_allows(rules, command)] == commands[:3]


def test_the_level_all_gives_gemini_no_rule_that_would_ask(policy):
    assert gemini.flags(policy(permissions="all", allow=["make"])) == []


@pytest.mark.heavy
@pytest.mark.parametrize("tool", ["Bash", "PowerShell"])
def test_claudes_hook_allows_or_says_nothing(policy, tool):
    held = policy("我的 shop")
    plugin = Path(claude.flags(held)[0].removeprefix("--plugin-dir="))
    (entry,) = json.loads((plugin / "hooks/hooks.json").read_text())["hooks"]["PreToolUse"]

    def answer(command):
        call = json.dumps({"tool_name": tool, "tool_input": {"command": command}, "cwd": str(held.folder)})
        return subprocess.check_output(shlex.split(entry["hooks"][0]["command"]), input=call, text=True)

    assert re.fullmatch(entry["matcher"], tool)
    assert ('"allow"' in answer("make test"), answer("make test deploy")) == (True, "")


@pytest.mark.parametrize("reason", ["another machine", "hooks are off"])
def test_without_its_hook_claude_gets_edits_and_bare_tests_only(policy, tmp_path, reason):
    if reason == "hooks are off":
        (tmp_path / ".claude").mkdir()
        (tmp_path / ".claude/settings.json").write_text('{"disableAllHooks": true}')
    flags = claude.flags(policy(files=reason != "another machine"))
    assert {"--allowedTools=Edit(./**)", "--allowedTools=Bash(make test)"} <= set(flags)
    assert not any("plugin" in flag or "test:*" in flag for flag in flags)
