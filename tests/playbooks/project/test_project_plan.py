"""`project init` and `project plan`."""

import json
import sys

import pytest

from baton.playbooks.project.documents import has_front_end
from playbooks.project.crew import turns
from playbooks.project.shop import CREW, PLANNING, RELAY
from rigs.tools import script_json

pytestmark = pytest.mark.heavy

CLAIMS = {"say": "Written.\n[DONE]"}


@pytest.mark.parametrize(("name", "heading"), [("tea", "## Problem"), ("茶铺", "## 目标用户")])
def test_init_writes_a_brief_that_must_be_filled_in(shop, name, heading):
    shop.project = shop.folder / name
    assert shop.manage("init")["brief"] == str(shop.project / "docs/project-brief.md")
    brief = (shop.project / "docs/project-brief.md").read_text(encoding="utf-8")
    assert heading in brief

    shop.write({"docs/project-brief.md": "\ufeff" + brief.replace("\n", "\r\n")})
    assert "not been filled in" in shop.flow("plan")["error"]
    shop.write({"docs/project-brief.md": brief + "Sell tea."})
    assert "exists already" in shop.manage("init")["error"]
    assert shop.flow("plan")["state"] == "done"


@pytest.mark.parametrize("planned", [False, True])
def test_planning_can_go_straight_on_to_the_stories(shop, planned):
    if planned:
        shop.flow("plan")
    run = shop.flow("plan", "--develop")
    assert (run["state"], shop.turns()) == ("done", PLANNING + RELAY)
    assert [story["passed"] for story in run["stories"]] == [True] * 3
    assert shop.flow("plan", "--develop")["run"] == run["run"]


def test_init_tells_an_agent_the_flags_that_a_chat_needs(shop):
    shop.project, shop.env["OPENCLAW_SHELL"] = shop.folder / "tea", "exec"
    assert shop.manage("init")["next"].endswith("--detach --from YOUR_SESSION_KEY")


def test_planning_needs_a_brief(shop):
    (shop.project / "docs/project-brief.md").unlink()
    done = shop.call(*shop.line("plan"))
    assert (done.returncode, shop.turns()) == (2, [])
    assert "project-brief.md does not exist" in done.stderr


def test_every_role_plans_in_order_with_its_prompt_in_the_brief(shop):
    run = shop.flow("plan", "--with-analyst", "--frontend")
    assert run["state"] == "done"
    optional = ["analyst *create-doc project-brief", "ux-expert *create-doc front-end-spec"]
    assert shop.turns() == [optional[0], PLANNING[0], optional[1], *PLANNING[1:]]
    assert "# Product manager" in shop.briefs(PLANNING[0])[0]
    assert {turn["cwd"] for turn in turns(shop.project)} == {str(shop.project)}


@pytest.mark.parametrize("files", [{}, {"docs/prd/prd.md": ""}])
def test_a_step_is_not_done_without_its_documents_and_planning_continues_there(shop, tmp_path, files):
    shop.script({PLANNING[0]: [{**CLAIMS, "files": files}] * 3})
    failed = shop.flow("plan")
    assert (failed["state"], shop.turns()) == ("failed", PLANNING[:1] * 3)
    assert "until it has written" in shop.briefs(PLANNING[0])[1]

    again = script_json("orchestrate", *shop.line("plan"), env=shop.env, cwd=tmp_path)
    assert (again["run"], again["state"]) == (failed["run"], "done")
    assert shop.flow("plan")["run"] == failed["run"]
    assert shop.turns() == PLANNING[:1] * 3 + PLANNING


def test_documents_that_were_there_before_do_not_pass_for_the_analysts_or_for_shards(shop):
    shop.script({"analyst *create-doc project-brief": [CLAIMS], "po *shard": [CLAIMS]})
    run = shop.flow("plan", "--with-analyst")
    assert [task["attempt"] for task in run["tasks"]] == [2, 1, 1, 1, 2]


def test_a_prd_of_the_users_own_is_kept(shop):
    shop.write({"docs/PRD.md": "# Mine"})
    assert "pm *create-doc prd" in shop.call(*shop.line("plan")).stdout.partition("Kept from before")[2]
    assert shop.turns() == PLANNING[1:]
    shop.flow("plan", "--again")
    assert shop.turns()[3:] == PLANNING


def test_a_step_added_later_is_done_with_all_that_builds_on_it(shop):
    shop.flow("plan")
    shop.flow("plan", "--frontend")
    assert shop.turns()[4:] == ["ux-expert *create-doc front-end-spec", *PLANNING[1:]]


def test_a_killed_plan_goes_on_and_two_commands_at_once_share_one_run(shop):
    shop.script({PLANNING[1]: [{"gate": "gate"}]})
    with shop.driver("plan"), shop.driver("plan"):
        shop.reaches(PLANNING[1])
    assert "planning is unfinished" in shop.flow("develop")["error"]
    shop.agents({"*": {**CREW, "env": {"MODEL": "another"}}})
    assert "a role that is at work" in shop.flow("plan")["error"]
    shop.agents({"*": CREW})
    shop.open()
    assert shop.flow("plan")["state"] == "done"
    assert shop.turns() == PLANNING
    assert len(list((shop.folder / "outputs").iterdir())) == 1


def test_a_question_with_no_marker_goes_to_the_user(shop):
    shop.script({PLANNING[0]: [{"say": "需要支持多币种吗？"}]})
    assert shop.flow("plan")["questions"][0]["text"] == "需要支持多币种吗？"
    assert shop.manage("resume", "--answer", "只用人民币")["state"] == "done"
    assert "只用人民币" in shop.briefs(PLANNING[0])[1]


def test_a_project_overrides_a_prompt_and_briefs_follow_its_language(shop):
    shop.write({".baton/roles/PM.md": "\ufeffWrite $5 haiku.\r\n", "docs/project-brief.md": "卖茶的小店"})
    shop.flow("plan")
    [brief] = shop.briefs(PLANNING[0])
    assert "Write $5 haiku.\n" in brief
    assert "文档和回复请用中文" in brief
    assert "# Product manager" not in brief


def test_a_misnamed_override_is_refused(shop):
    shop.write({".baton/roles/architekt.md": "Build."})
    assert "Did you mean 'architect'?" in shop.flow("plan")["error"]


def test_a_corrected_agents_file_applies_to_the_run_that_failed(shop):
    shop.agents({"*": {**CREW, "argv": [sys.executable, "-c", "raise SystemExit(3)"]}})
    failed = shop.flow("plan")
    shop.agents({"*": CREW})
    run = shop.flow("plan")
    assert (failed["state"], run["state"], run["run"]) == ("failed", "done", failed["run"])


def test_orchestrix_relays_are_refused_beside_its_hook(shop):
    hook = {"type": "command", "command": "bash .orchestrix-core/scripts/handoff-detector.sh"}
    shop.write({".claude/settings.local.json": json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}})})
    assert "sent twice" in shop.flow("develop", "--orchestrix")["error"]
    assert shop.flow("plan", "--orchestrix")["state"] == "done"
    assert shop.turns() == PLANNING


@pytest.mark.parametrize(
    ("brief", "wanted"),
    [
        ("A web app for tea, in React.", True),
        ("Staff see orders on a dashboard. No payments yet.", True),
        ("做一个卖茶的微信小程序，不做支付。", True),
        ("No accounts, but a small UI for staff.", True),
        ("A command-line tool. There is no UI.", False),
        (
            "An API that lets other systems react to orders.\n## Out\u00a0of scope\n### Soon\n- A web app",
            False,
        ),
        ("Front end: none\n<!-- a website? -->", False),
        ("命令行工具，抓取网站上的价格，不需要界面。", False),
    ],
)
def test_a_brief_has_a_front_end_if_it_asks_for_one(shop, brief, wanted):
    shop.write({"docs/project-brief.md": f"# Brief\n{brief}"})
    assert has_front_end(shop.project) == wanted


@pytest.mark.parametrize(
    ("flags", "files", "turns"),
    [
        ([], {}, [PLANNING[0], "ux-expert *create-doc front-end-spec", *PLANNING[1:]]),
        (["--no-frontend"], {}, PLANNING),
        ([], {"docs/prd.md": "Mine", "docs/front-end-spec.md": "Mine"}, PLANNING[1:]),
        ([], {"docs/prd.md": "Mine", "docs/architecture.md": "Mine"}, PLANNING[2:]),
    ],
)
def test_the_ux_step_is_taken_for_a_front_end_and_replaces_no_document(shop, flags, files, turns):
    shop.write({"docs/project-brief.md": "A web shop for tea.", **files})
    assert (shop.flow("plan", *flags)["state"], shop.turns()) == ("done", turns)


def test_a_document_of_the_users_that_a_step_writes_over_is_kept(shop):
    shop.write({"docs/architecture.md": "# Mine"})
    said = shop.call(*shop.line("plan")).stdout
    [copy] = shop.folder.glob("outputs/*/earlier/docs/*")
    assert copy.read_text() == "# Mine" and str(copy) in said


def test_plans_do_not_pass_for_those_of_a_brief_that_has_changed(shop):
    assert shop.flow("plan")["warnings"] == []
    shop.write({"docs/project-brief.md": "# Brief\nA shop for coffee."})
    again = shop.call(*shop.line("plan"))
    assert again.returncode == 1 and "brief has changed" in again.stdout
    assert shop.flow("plan", "--again")["warnings"] == []
