"""What the operator sees and decides: wave 0's verdict, questions, the board and the next actions."""

import json
import sys

import pytest

from baton.base.text import width
from baton.base.usage import Usage
from baton.core.store.folders import find_run
from playbooks import quick
from rigs.tools import script_json, until

FAIL = "The supplier has no API.\n**Verdict:** FAIL"
QUESTION = (
    "Which cloud?\n1. None\n2. AWS\n3. Azure\n4. Both\nRECOMMENDATION: 2, as the team knows it\n[BLOCKED]"
)


@pytest.mark.parametrize("marker", ["[DONE]", "[FAILED]"])
def test_a_failed_wave_0_stops_the_room_before_any_other_role(stage, marker):
    stopped = stage.init(roles="").script({"wave-0": f"{FAIL}\n{marker}"}).run()
    assert (stopped["state"], stopped["interceptor"]) == ("needs_user", "AWAIT")
    (choice,) = stopped["choices"]
    assert [option["key"] for option in choice["options"]] == ["pivot", "continue", "stop"]
    assert "no API" in choice["question"] and choice["recommendation"] and choice["default"]
    again = stage.plain("run")
    assert again.returncode == 1 and f"room answer {stage.room} " in again.stdout
    assert stage.calls() == ["wave-0"]
    assert "no API" in stage.read("BLOCKERS.md")


def test_a_pivot_runs_wave_0_again_on_the_edited_brief(stage):
    stage.init().script({"wave-0": FAIL}).run()
    assert "not one of the options" in stage.json("answer", "maybe")["error"]
    stage.write("BRIEF.md", "A shop for used maps.\n\nRoles: PM\n")
    done = stage.json("answer", "1", "scrape", "the", "site")
    assert (done["state"], done["waves"]) == ("done", [["pm"]])
    assert "used maps" in stage.brief("wave-0-2") and "scrape the site" in stage.brief("wave-0-2")
    assert "ANSWERED" in stage.read("BLOCKERS.md") and "OPEN" not in stage.read("BLOCKERS.md")


def test_the_blueprint_names_the_assumption_that_failed(stage):
    stage.init().script({"wave-0": "**Assumption:** the site has an API\nVERDICT: FAIL\n[DONE]"}).run()
    stage.json("answer", "2")
    assert "It was: the site has an API." in stage.read("artifacts/SHOP-BLUEPRINT.md")
    assert f"{stage.room}/agents/wave-0/s1-wave-0.md" in stage.brief("blueprint").partition("being false")[2]


def test_going_on_after_a_failure_is_recorded(stage):
    stage.init().script({"wave-0": FAIL}).run()
    assert stage.json("answer", "继续")["state"] == "done"
    assert "riskiest assumption failed its test" in stage.read("artifacts/SHOP-BLUEPRINT.md")


def test_the_engines_own_retry_answers_the_room_too(stage):
    run = stage.init().script({"wave-0": FAIL}).run()["run"]
    assert script_json("orchestrate", "retry", run, "--answer", "3", env=stage.env)["state"] == "cancelled"
    assert stage.calls() == ["wave-0"]


def test_wave_0_has_30_minutes_and_is_asked_for_a_verdict_that_it_left_out(stage):
    done = stage.init().script({"wave-0": "It looks fine.", "wave-0 ?": "VERDICT: PASS\n[DONE]"}).run()
    assert stage.calls()[:3] == ["wave-0", "wave-0", "w1-arch"]
    assert "It looks fine." in stage.read("agents/wave-0/s1-wave-0.md")
    assert "exactly one verdict on a line of its own: `VERDICT: PASS` or" in stage.brief("wave-0", 2)
    assert find_run(done["run"]).tasks["wave-0"].timeout == 1800


@pytest.mark.parametrize(("answer", "heard"), [("2", "AWS"), ("2 regions of GCP", "2 regions of GCP")])
def test_a_roles_question_has_three_options_at_most(stage, answer, heard):
    (choice,) = stage.init().script({"w1-arch": [QUESTION, "{usual}"]}).run()["choices"]
    assert [option["text"] for option in choice["options"]] == ["None", "AWS", "Azure"]
    assert "4. Both" in choice["question"]
    assert choice["recommendation"] == "2, as the team knows it"
    assert stage.json("answer", answer)["state"] == "done"
    assert f"The user's answer: {heard}\n" in stage.brief("w1-arch", 2)


def test_two_open_questions_are_answered_one_at_a_time(stage):
    stage.init("ARCH, PM").script(dict.fromkeys(("w1-arch", "w1-pm"), ["When?\n[BLOCKED]", "{usual}"])).run()
    assert "--task" in stage.json("answer", "in May")["error"]
    assert stage.json("answer", "in May", "--task", "w1-pm")["state"] == "needs_user"
    assert stage.json("answer", "stop")["state"] == "cancelled"


def test_a_failed_role_is_a_decision_for_the_operator(stage):
    stage.init().script({"w1-arch": "No disk.\n[FAILED]"}).run()
    board = stage.plain("status")
    assert board.returncode == 2 and "[ AWAIT ]" in board.stdout and "No disk." in board.stdout
    assert stage.script({}).json("answer", "1")["state"] == "done"


def test_a_spent_budget_is_a_decision_for_the_operator_who_is_notified(stage, monkeypatch):
    quick.each_turn_costs(monkeypatch, Usage(90, 10, usd=0.25))
    told = stage.folder / "told"
    (choice,) = stage.init().run("--budget-tokens", 300, "--notify", quick.appends_to(told))["choices"]
    assert ([option["key"] for option in choice["options"]], len(stage.calls())) == (["continue", "stop"], 3)
    assert "$0.75" in stage.plain("status").stdout
    until(lambda: told.exists() and "300 tokens" in told.read_text(encoding="utf-8"))
    assert stage.json("answer", "1")["state"] == "done"


def test_a_role_that_cannot_open_the_rooms_files_has_them_quoted(stage):
    agents = {"*": {"via": "command", "argv": stage.program}}
    stage.agents.write_text(json.dumps({**agents, "lead": {**agents["*"], "files": False}}))
    assert stage.init().run()["state"] == "done"
    assert "ARCH on w1-arch." in stage.brief("blueprint")
    assert "ARCH on w1-arch." not in stage.brief("blueprint-chaos")


def boxed(stage, state):
    lines = [line for line in stage.plain("status").stdout.splitlines() if line.startswith(("+", "|"))]
    assert f"[ {state} ]" in lines[1]
    assert {width(line) for line in lines} == {76}
    return "\n".join(lines)


def test_the_board_lines_up_in_chinese_in_every_state(stage):
    stage.init("ARCH, PM", "二手书店", "--lang", "zh")
    assert "尚未开始" in boxed(stage, "AWAIT")
    stage.script({"w1-chaos": [f"{'这个问题很长，mixed with English，' * 9}\n[BLOCKED]", "{usual}"]})
    with stage.held_at("wave-0"):
        assert "[..........]   0/1  WAVE-0>" in boxed(stage, "EXEC")
    waiting = boxed(stage, "AWAIT")
    assert "[######....]   2/3  ARCH+ PM+ CHAOS?" in waiting and "若不答复" in waiting and "建议" in waiting
    stage.json("answer", "1")
    assert boxed(stage, "WATCH").count("[##########]") == 4


def test_a_next_action_runs_once_with_the_rooms_context(stage):
    stage.init("ARCH, PM").script({"postmortem": "{usual}\nNEXT: ARCH — draw the schema"})
    assert "no run" in stage.json("next")["error"]
    assert "SHOP-BLUEPRINT.md. If they pick" in stage.run()["next"]
    listed = stage.json("next")["actions"]
    assert [(one["choice"], one["role"]) for one in listed[:3]] == [("1", "arch"), ("2", "pm"), ("3", "arch")]

    assert "no question open" in stage.json("answer", "1")["error"]
    assert stage.json("next", "1")["state"] == stage.json("next", "1")["state"] == "done"
    assert stage.calls()[-2:] == ["postmortem", "next-1-action"]
    for part in ("draw the schema", "SHOP-BLUEPRINT.md", "the choice of PM", "agents/pm/s1-w1-pm.md"):
        assert part in stage.brief("next-1-action")
    assert "ARCH on next-1-action" in stage.read("artifacts/s1-next-1-action/result.md")
    assert "- Tasks: 7\n" in stage.read("lessons/session-1-postmortem.md")


def test_a_failed_action_does_not_spoil_the_next(stage):
    stage.init().script({"next-1-prd": "No.\n[FAILED]"}).run()
    assert "no suggestion 7" in stage.json("next", "7")["error"]
    assert stage.json("next", "prd")["state"] == "failed"
    done = stage.json("next", "check the name", "--role", "legal")
    assert (done["state"], done["tasks"][-1]["agent"]) == ("done", "legal")


@pytest.mark.heavy
def test_an_option_that_a_transport_offers_is_laid_out_like_any_other(stage):
    lost = {"via": "command", "argv": [sys.executable, "-IS", "-c", "raise SystemExit(255)"], "files": False}
    stage.agents.write_text(json.dumps({"*": lost}))
    (choice,) = stage.init().run()["choices"]
    assert choice["options"] == [{"key": "stopped", "text": "Go on, as it has stopped."}]
    assert "[1] Go on, as it has stopped." in stage.plain("status").stdout
