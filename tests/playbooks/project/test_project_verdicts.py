"""Work goes on only if the role that judged it really passed it."""

import pytest

from playbooks.project import crew
from playbooks.project.shop import PLANNING

VALIDATION = PLANNING[2]
FAILS = {"say": "Checkout has no story.\nVERDICT: FAIL\n[DONE]"}


@pytest.fixture(autouse=True)
def one_story(monkeypatch):
    monkeypatch.setattr(crew, "STORIES", ("1.1",))


@pytest.mark.parametrize("marker", ["[DONE]", "[FAILED]"])
def test_a_failed_validation_stops_the_project_until_the_plans_are_corrected(shop, marker):
    shop.script({VALIDATION: [{"say": FAILS["say"].replace("[DONE]", marker)}]})
    stopped = shop.call(*shop.line("plan", "--develop"))
    assert "failed po's validation" in stopped.stdout and "Checkout has no story" in stopped.stdout
    assert shop.manage("resume")["state"] == shop.flow("plan", "--develop")["state"] == "needs_user"
    assert shop.turns() == PLANNING[:3]

    assert shop.manage("resume", "--answer", "Add a story for it")["state"] == "done"
    assert shop.turns()[3:6] == [VALIDATION, "po *shard", "sm *draft"]
    assert "Add a story for it" in shop.briefs(VALIDATION)[1]


def test_the_user_can_go_on_over_a_failed_validation(shop):
    shop.script({VALIDATION: [FAILS]})
    shop.flow("plan")
    assert shop.manage("resume", "--answer", "accept")["state"] == "done"
    assert shop.turns() == PLANNING


@pytest.mark.parametrize(
    "report",
    [
        "1. Goals: pass\n4. Architecture covers every screen: FAIL",
        "Overall: FAIL",
        "VERDICT: PASS, provided that the PRD gets a story for checkout",
        "第 4 项：不通过\nVERDICT: PASS",
    ],
)
def test_a_validation_that_may_have_failed_is_asked_about_and_then_goes_to_the_user(shop, report):
    shop.script({VALIDATION: [{"say": f"{report}\n[DONE]"}]})
    [question] = shop.flow("plan")["questions"]
    assert shop.turns() == [*PLANNING[:3], "po ?"]
    assert "failure or a pass on a condition" in question["text"]


def test_a_plain_report_needs_no_question(shop):
    shop.script(
        {VALIDATION: [{"say": "1. Goals: pass\n2. Criteria: pass. I corrected a field's name.\n[DONE]"}]}
    )
    assert (shop.flow("plan")["state"], shop.turns()) == ("done", PLANNING)


@pytest.mark.parametrize(
    ("turn", "handoff", "instead"),
    [
        ("qa *review 1.1", "sm: *draft", "dev *apply-qa-fixes 1.1"),
        ("architect *review 1.1", "dev: *develop-story 1.1", "sm *revise-story 1.1"),
    ],
)
@pytest.mark.parametrize(
    "said", ["VERDICT: FAIL", "Approved, but it must not ship until the hole is closed."]
)
def test_a_story_that_failed_goes_back_whatever_the_handoff_says(shop, turn, handoff, instead, said):
    reply = {"say": f"{said}\n🎯 HANDOFF TO {handoff}\n[DONE]", "files": crew.story("1.1", "Done")}
    shop.script({turn: [reply], f"{turn.split()[0]} ?": [FAILS]})
    shop.flow("develop")
    turns = [name for name in shop.turns() if not name.endswith("?")]
    assert turns[turns.index(turn) + 1] == instead


def test_a_fix_that_qa_failed_is_not_finalized(shop):
    shop.script({"qa *review 0.1": [FAILS]})
    shop.flow("bugfix", "it crashes")
    assert shop.turns()[2:4] == ["qa *review 0.1", "dev *apply-qa-fixes 0.1"]


@pytest.mark.parametrize("said", ["VERDICT: FAIL", "Smoke test: PASS\nCheckout: FAIL"])
def test_a_smoke_test_that_failed_with_no_handoff_leads_to_a_fix(shop, said):
    shop.script({"qa *smoke-test 1": [{"say": f"Checkout gives a 500.\n{said}\n[DONE]"}], "qa ?": [FAILS]})
    assert shop.flow("smoke-test", "1")["state"] == "done"
    [fix] = (name for name in shop.turns() if name.startswith("sm *draft-bugfix"))
    assert "Checkout gives a 500" in fix
