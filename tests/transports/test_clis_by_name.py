"""A coding CLI's name is an agent with no `agents` entry."""

import json

import pytest

from baton.base.errors import BatonError
from baton.core.plan.agents import resolve_agents
from baton.driver.wiring import Wiring


@pytest.fixture
def resolve(tmp_path, monkeypatch):
    """Resolves names on a machine that has claude and opencode, and these resident agents."""
    for name in ("claude", "opencode"):
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    config = tmp_path / "openclaw.json"
    monkeypatch.setenv("OPENCLAW_CONFIG_PATH", str(config))

    def resolve(*names, agents=None, residents=()):
        if residents:
            config.write_text(json.dumps({"agents": {"list": [{"id": agent} for agent in residents]}}))
        agents = dict(agents or {})
        return resolve_agents(names, agents, Wiring({"cwd": str(tmp_path)})), agents

    return resolve


@pytest.mark.parametrize("residents", [(), ("main", "pm")])
def test_it_runs_headless_where_it_can_and_at_the_level_ask(resolve, residents):
    names, agents = resolve("Claude", "opencode", residents=residents)
    assert names == {"Claude": "claude", "opencode": "opencode"}
    assert agents == {
        "claude": {"via": "command", "cli": "claude", "permissions": "ask"},
        "opencode": {"via": "acp", "cli": "opencode", "permissions": "ask"},
    }


@pytest.mark.parametrize("entry", ["claude", "*"])
def test_an_entry_comes_first(resolve, entry):
    given = {entry: {"via": "command", "argv": ["opencode"]}}
    assert resolve("claude", agents=given)[1] == given


def test_a_resident_agent_comes_first(resolve):
    assert resolve("claude", residents=["claude"]) == ({"claude": "claude"}, {})


def test_one_that_is_missing_is_named_with_its_package(resolve):
    with pytest.raises(BatonError, match="'codex', which was not found.*npm install -g @openai/codex"):
        resolve("codex")
