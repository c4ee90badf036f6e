"""What each transport says of an agent before it starts."""

import pytest

from baton.driver.wiring import Wiring

CLAUDE, PROGRAM = {"cli": "claude"}, {"argv": ["make"]}


@pytest.mark.parametrize(
    ("via", "spec", "true", "units"),
    [
        ("command", PROGRAM, "starts_agent may_write", ""),
        ("command", {**PROGRAM, "permissions": "ask"}, "starts_agent may_write", ""),
        ("command", {"argv": ["/bin/codex", "exec"]}, "starts_agent may_write is_model", ""),
        ("command", CLAUDE, "starts_agent may_write is_model", "tokens usd"),
        ("command", {"cli": "codex", "permissions": "ask"}, "starts_agent is_model", "tokens"),
        ("command", {**CLAUDE, "files": False}, "starts_agent is_model", "tokens usd"),
        ("pane", {**CLAUDE, "permissions": "ask"}, "starts_agent has_window is_model", "tokens"),
        ("pane", {"target": "shop:dev"}, "has_window may_write is_model", "tokens"),
        ("pane", {"cli": "generic", "permissions": "ask"}, "starts_agent has_window may_write", ""),
        ("acp", {**CLAUDE, "permissions": "ask"}, "starts_agent is_model", "tokens usd"),
        (
            "acp",
            {"cli": "qwen", "permissions": "ask", "allow": "rm"},
            "starts_agent may_write is_model",
            "tokens",
        ),
        ("acp", {**PROGRAM, "permissions": "ask"}, "starts_agent may_write is_model", ""),
    ],
)
def test_a_transport_says_what_kind_of_agent_a_spec_is(via, spec, true, units):
    transport = Wiring({"cwd": ""})(via)
    questions = ("starts_agent", "has_window", "may_write", "is_model")
    assert [name for name in questions if getattr(transport, name)(spec)] == true.split()
    assert list(transport.units(spec)) == units.split()
