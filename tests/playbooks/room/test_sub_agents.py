"""The default roles, against a stand-in for the gateway's read calls."""

from pathlib import Path

import pytest

from rigs.stand_in import NEW, Office


@pytest.fixture
def office(stage):
    """A room whose wave 0 has been handed to the model."""
    office = Office(stage.folder)
    stage.env = office.env
    office.started = stage.init().json("run", "--config", office.config, "--openclaw-version", NEW)
    office.run = Path(office.started["run"])
    yield office
    office.gateway.close()


def tools(shown):
    return [call["tool"] for call in shown["calls"]]


def test_a_role_is_spawned_once_and_the_board_watches_once_a_wake_up_is_set(stage, office):
    assert tools(office.started) == ["sessions_spawn", "exec"]
    assert "sessions_spawn" not in tools(stage.json("run"))
    assert stage.json("status")["interceptor"] == "EXEC"
    assert office.command("wait", "--timeout", "0.1")["interceptor"] == "WATCH"


def test_a_refused_spawn_is_a_decision_for_the_operator(stage, office):
    (choice,) = office.command("wait", "--refused", "wave-0")["choices"]
    assert [option["key"] for option in choice["options"]] == ["retry", "stop"]
    assert "sessions_spawn" in tools(stage.json("answer", "1"))


def test_a_room_moves_to_other_agents_only_when_no_role_is_at_work(stage, office):
    assert "a role that is at work" in stage.run()["error"]
    office.command("wait", "--refused", "wave-0")
    assert stage.run()["state"] == "needs_user"
    assert stage.json("answer", "retry")["state"] == "done"


def test_an_overdue_role_is_given_more_time_and_not_a_second_attempt(stage, office):
    run = office.open()
    with run.change():
        run.ledger.save_attempt(run.attempts("wave-0")[0]._replace(question="Still working. Keep waiting?"))
    (choice,) = stage.json("status")["choices"]
    assert [option["key"] for option in choice["options"]] == ["wait", "restart", "stop"]
    shown = stage.json("answer", "1")
    assert (shown["state"], shown["tasks"][0]["attempt"]) == ("running", 1)
