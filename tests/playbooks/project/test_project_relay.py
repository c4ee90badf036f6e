"""`project develop`, and pausing, resuming and stopping it."""

import json
import re
import sys

import pytest

from baton.base.usage import Usage
from baton.core.store.folders import find_run
from playbooks import quick
from playbooks.project import crew
from playbooks.project.crew import hand, story
from playbooks.project.shop import RELAY
from rigs.desk import report
from rigs.tools import until

ENDS = {"say": "Nothing is left.\n[DONE]"}


def test_three_stories_are_relayed_and_status_shows_them(shop):
    run = shop.flow("develop")
    assert (run["state"], run["warnings"], run["holder"]) == ("done", [], None)
    assert shop.turns() == RELAY
    assert "Over to you." in shop.briefs("dev *apply-qa-fixes 1.2")[0]
    shown = shop.plain(name="check_status").stdout
    assert "1.3 · Done · Demo" in shown
    assert "qa → dev: *apply-qa-fixes 1.2" in shown


def test_scenario_handoff_loop_stops_at_the_cap_and_shows_the_chain(shop):
    ring = {"sm *draft": "dev *build", "dev *build": "qa *check", "qa *check": "sm *draft"}
    shop.script({name: [hand(*to.split())] * 99 for name, to in ring.items()})
    run = shop.flow("develop", "--max-hops", 4)
    assert (run["state"], len(shop.turns())) == ("needs_user", 5)
    assert "sm *draft → dev *build → qa *check → sm *draft" in run["questions"][0]["text"]
    assert [one["delivered"] for one in run["handoffs"]] == [True] * 4 + [False]

    assert (shop.flow("develop")["state"], len(shop.turns())) == ("needs_user", 5)
    assert shop.manage("resume")["state"] == "needs_user"
    assert shop.turns() == (list(ring) * 4)[:10]


def test_a_story_that_keeps_bouncing_stops_the_run_until_the_user_answers(shop):
    shop.script({"qa *review 1.1": [hand("dev", "*apply-qa-fixes 1.1")] * 4, "sm *draft": [{}, ENDS]})
    run = shop.flow("develop")
    assert (run["state"], shop.turns().count("qa *review 1.1")) == ("needs_user", 4)
    assert "1.1 keeps bouncing" in run["questions"][0]["text"]
    assert "qa *review 1.1 → dev *apply-qa-fixes 1.1" in report(run).replace("\\", "")

    assert shop.manage("resume", "--answer", "Drop the cache.")["state"] == "done"
    assert "Drop the cache." in shop.briefs("dev *apply-qa-fixes 1.1")[-1]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("🎯 HANDOFF TO sm: *draft", "sm cannot hand off to sm"),
        ("🎯 HANDOFF TO root: *review 1.1", "sm cannot hand off to root"),
    ],
)
def test_a_bad_handoff_is_a_failed_attempt(shop, line, reason):
    shop.script({"sm *draft": [{"say": f"{line}\n[DONE]"}] * 3})
    run = shop.flow("develop")
    assert (run["state"], shop.turns(), run["handoffs"]) == ("failed", ["sm *draft"] * 3, [])
    assert reason in shop.briefs("sm *draft")[1]


@pytest.mark.parametrize(
    "meant",
    [
        "HANDOFF TO dev: *solo",
        "🎯 HANDOFF TO dev:",
        "`🎯 HANDOFF TO dev: *solo`",
        "```\n🎯 HANDOFF TO dev: *solo\n```",
        "> 🎯 HANDOFF TO dev: *solo" + "\n\nA long note on the story." * 40,
        "The story is ready, so I am handing it over to the developer.",
        "Next, run *develop-story 1.1",
        "Story 写好了，现在交接给开发。",
    ],
    ids=range(8),
)
def test_a_handoff_that_cannot_be_read_gets_the_short_question(shop, meant):
    shop.script({"sm *draft": [{"say": f"Drafted.\n{meant}\n[DONE]"}], "sm ?": [hand("dev", "*build")]})
    assert shop.flow("develop")["state"] == "done"
    assert shop.turns() == ["sm *draft", "sm ?", "dev *build"]
    assert "cannot be read as a handoff" in shop.briefs("sm ?")[0]


def test_a_role_may_say_that_it_meant_no_handoff(shop):
    said = {"say": "No story is left, so I hand off to dev no more.\n[DONE]"}
    shop.script({"sm *draft": [said], "sm ?": [{"say": "NO HANDOFF\n[DONE]"}]})
    assert shop.flow("develop")["warnings"] == ["The relay ended without any story."]
    assert shop.turns() == ["sm *draft", "sm ?"]


@pytest.mark.parametrize(("option", "turns"), [("accept", []), ("retry", ["sm *draft"])])
def test_a_handoff_that_stays_unreadable_is_for_the_user_and_does_not_end_the_relay(shop, option, turns):
    shop.script({"sm *draft": [{"say": "HANDOFF TO dev: *solo\n[DONE]"}, ENDS]})
    run = shop.flow("develop")
    assert (run["state"], shop.turns()) == ("needs_user", ["sm *draft", "sm ?"])
    assert "HANDOFF TO dev: *solo" in run["questions"][0]["text"]
    assert shop.manage("resume", "--answer", option)["state"] == "done"
    assert shop.turns()[2:] == turns


def test_a_handoff_keeps_its_arguments_and_needs_no_marker(shop):
    command = '*quick-fix "src/*.py 和 $HOME; `id`"'
    shop.script({"sm *draft": [{"say": f"🎯 HANDOFF TO Dev: {command}"}]})
    shop.flow("develop")
    assert shop.turns() == ["sm *draft", f"dev {command}"]


def test_the_handoff_of_a_turn_that_failed_is_not_relayed(shop):
    early = "🎯 HANDOFF TO dev: *develop-story 1.1"
    shop.script({"sm *draft": [{"say": early, "exit": 1}, {"say": f"{early}\n[FAILED]"}, ENDS]})
    assert shop.flow("develop")["handoffs"] == []
    assert shop.turns() == ["sm *draft"] * 3


def test_a_role_that_only_echoes_its_brief_hands_nothing_off(shop):
    echo = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())"
    shop.agents({"*": {"via": "command", "argv": [sys.executable, "-c", echo]}})
    run = shop.flow("develop")
    assert (run["state"], run["handoffs"]) == ("needs_user", [])


def test_qa_may_mark_a_story_that_it_sends_back_as_failed(shop):
    sent_back = {"say": "🎯 HANDOFF TO dev: *apply-qa-fixes 1.1\n[FAILED]"}
    shop.script({"qa *review 1.1": [sent_back], "sm *draft": [{}, ENDS]})
    assert shop.flow("develop")["state"] == "done"
    assert shop.turns()[3:6] == ["qa *review 1.1", "dev *apply-qa-fixes 1.1", "qa *review 1.1"]


@pytest.mark.parametrize(("status", "why"), [("Review", "Review"), ("Done", "qa did not pass it")])
def test_ending_early_warns_of_stories_that_have_not_passed_qa(shop, status, why):
    shop.script({"dev *develop-story 1.1": [{**ENDS, "files": story("1.1", status)}]})
    done = shop.call(*shop.line("develop"), "--json")
    run = json.loads(done.stdout)
    assert (run["state"], done.returncode) == ("done", 1)
    [warning] = run["warnings"]
    assert "Story 1.1 has not passed QA" in warning
    assert why in warning
    assert warning in report(run)


@pytest.mark.heavy
def test_killing_the_driver_at_every_turn_loses_and_repeats_nothing(shop):
    for count in range(1, len(RELAY) - 1):
        if len(shop.turns()) < count:
            with shop.driver("develop"):
                shop.reaches(RELAY[count - 1], RELAY[:count].count(RELAY[count - 1]))
    assert shop.manage("status")["state"] == "done" or shop.flow("develop")["state"] == "done"
    assert shop.turns() == RELAY


def test_pause_lets_the_turn_end_and_holds_its_handoff(shop):
    shop.script({RELAY[1]: [{"gate": "gate"}]})
    with shop.driver("develop") as driver:
        shop.reaches(RELAY[1])
        assert "at work" in shop.flow("quick-fix", "A typo")["error"]
        assert shop.manage("pause")["holder"]["role"] == "architect"
        shop.open()
        assert json.loads(driver.communicate()[0])["state"] == "needs_user"
    assert shop.flow("quick-fix", "A typo")["state"] == "done"
    assert shop.manage("resume")["state"] == "done"
    assert shop.turns() == [*RELAY[:2], 'dev *quick-fix "A typo"', *RELAY[2:]]


def test_a_paused_run_whose_driver_has_died_does_not_hold_the_project(shop):
    shop.script({RELAY[0]: [{"gate": "gate"}]})
    with shop.driver("develop"):
        shop.reaches(RELAY[0])
    shop.manage("pause")
    assert "at work" in shop.flow("solo", "A logo")["error"]
    shop.open()
    until(lambda: shop.flow("solo", "A logo").get("state") == "done")
    assert shop.turns() == [RELAY[0], 'dev *solo "A logo"']


def test_developing_after_a_stop_has_sm_pick_up_the_thread(shop):
    shop.script({RELAY[1]: [{"gate": "gate"}], "sm *draft --continue": [ENDS]})
    with shop.driver("develop"):
        shop.reaches(RELAY[1])
        assert shop.manage("stop")["state"] == "cancelled"
    shop.flow("develop")
    assert shop.turns() == [*RELAY[:2], "sm *draft --continue"]


def test_a_spent_budget_holds_the_relay_and_the_user_is_notified(shop, monkeypatch):
    quick.each_turn_costs(monkeypatch, Usage(90, 10, usd=0.25))
    told, flags = shop.folder / "told", ["--budget-usd", 0.5, "--max-hops", 99]
    run = shop.flow("develop", *flags, "--notify", quick.appends_to(told))
    assert ([one["kind"] for one in run["questions"]], len(shop.turns())) == (["budget"], 2)
    until(lambda: told.exists() and "$0.50" in told.read_text(encoding="utf-8"))
    assert (shop.flow("develop", *flags)["state"], len(shop.turns())) == ("needs_user", 2)
    assert (shop.manage("resume")["state"], len(shop.turns())) == ("needs_user", 4)
    assert shop.manage("resume", "--budget-usd", 9)["usage"]["usd"] == 0.25 * len(RELAY)
    assert "$3.75" in shop.call("project", "status", shop.project).stdout


def test_permissions_given_again_are_checked_and_hold_for_the_rest_of_the_run(shop):
    shop.script({"sm *draft": [{"say": "Which epic?\n[BLOCKED]"}]})
    run = shop.flow("develop", "--permissions", "ask", "--allow", "make lint")["run"]
    assert "cannot allow" in shop.manage("develop", "--allow", "a; b")["error"]
    shop.manage("develop", "--permissions", "edits", "--allow", "make docs")
    dev = find_run(run).agents["dev"]
    assert (dev["permissions"], dev["allow"]) == ("edits", ["make lint", "make docs"])


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["develop", "--max-hops", "0"], "from 1 to 5000"),
        (["develop", "--timeout", "0"], "above 0"),
        (["devlop"], "Did you mean 'develop'?"),
        (["solo", " "], "the text is empty"),
        (["solo", "x" * 20_001], "over 20,000"),
        (["smoke-test", "../1"], "not an epic"),
        (["resume"], "no run yet"),
    ],
)
def test_bad_input_gets_one_message(shop, args, message):
    done = shop.call("project", args[0], shop.project, *args[1:])
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr


def test_the_smoke_test_is_offered_for_each_epic_whose_stories_have_all_passed(shop, monkeypatch):
    monkeypatch.setattr(crew, "STORIES", ("1.1", "2.1", "3.1"))
    shop.write(crew.story("2.2", "Draft"))
    shop.script({"qa *review 3.1": [{"say": "Which browser?\n[BLOCKED]"}]})
    assert [offer["epic"] for offer in shop.flow("develop")["smoke_tests"]] == ["1"]
    said = shop.call("project", "resume", shop.project, "--answer", "Any").stdout
    assert re.findall(r"epic (\d) has passed", said) == ["1", "3"]
    assert re.findall(r" project smoke-test .* (\d)$", said, re.M) == ["3"]
