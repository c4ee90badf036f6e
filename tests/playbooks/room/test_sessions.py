"""Whole sessions: the waves, CHAOS, the pivot gate and the documents at the end."""

import re

import pytest

from rigs.tools import script, script_json, until

pytestmark = pytest.mark.heavy

BLUEPRINT = "artifacts/SHOP-BLUEPRINT.md"
KILL = "[C-###] CHALLENGE to {ARCH} — it cannot scale — KILLED"


def test_the_software_preset_reaches_a_blueprint_through_a_wound_a_kill_and_a_crash(stage):
    verdicts = (
        f"{KILL}\n[C-###] CHALLENGE to {{PM}} — too wide — WOUNDED\nCOUNTER-PROPOSAL: rent a storefront"
    )
    stage.init(roles="").script({"w1-chaos": verdicts})
    with stage.held_at("w2-dev") as driver:
        driver.kill()
    done = stage.run()

    assert done["state"] == "done"
    assert done["waves"] == [["arch", "pm"], ["dev", "ux", "sec"], ["qa"]]
    assert " ".join(task["id"] for task in done["tasks"]) == (
        "wave-0 w1-arch w1-pm w1-chaos w1-arch-respond w1-pm-respond w1-chaos-2 w2-dev w2-ux w2-sec w2-chaos "
        "w3-qa w3-chaos blueprint blueprint-chaos postmortem"
    )
    assert sorted(stage.calls()) == sorted(task["id"] for task in done["tasks"])

    log = stage.entries()
    assert [line[:6] for line in log] == [f"[D00{number}]" for number in range(1, 8)]
    (void,) = (line for line in log if "VOIDED" in line)
    assert void.endswith("ARCH — the choice of ARCH — it is the simplest **VOIDED** by C-001")
    assert log[2].endswith(f"(replaces {void[1:5]})")
    assert "MITIGATION C-002: contained by PM" in stage.entries("agents/chaos/challenges.md")
    assert "rent a storefront" in stage.read("agents/chaos/counter-proposals.md")
    assert "rent a storefront" in stage.brief("w1-arch-respond")

    sections = dict(re.findall(r"^## (.+)\n((?:(?!## ).*\n)*)", stage.read(BLUEPRINT), re.M))
    assert {"Summary", "Architecture", "Scope", "Not included", "Risks", "Roadmap", "First step"} < set(
        sections
    )
    assert "choice of ARCH" not in stage.read(BLUEPRINT) and "replaces" not in stage.read(BLUEPRINT)
    assert "Risk: too wide. Safeguard: contained by PM." in sections["Decisions in force"]
    assert len(stage.read("TLDR.md").splitlines()) == 10
    postmortem = stage.read("lessons/session-1-postmortem.md")
    for count in ("Tasks: 16", "Decisions: 7", "Voided: 1", "Survived: 5", "Wounded: 1", "Killed: 1"):
        assert f"- {count}\n" in postmortem
    assert "6% (1 of 16" in postmortem and "## Root causes" in postmortem
    assert stage.read("STATUS.md").count("| done |") == 16
    checked = stage.json("check")
    assert (checked["ok"], checked["problems"], checked["warnings"]) == (True, [], [])


def test_a_wave_runs_in_parallel_and_two_commands_share_one_run(stage):
    stage.init("ARCH, PM")
    with stage.held_at("w1-arch", drivers=2):
        until(lambda: (stage.room / "agents/pm/s1-w1-pm.md").exists())
        assert "w1-chaos" not in stage.calls()
    assert len(list(stage.folder.glob("outputs/*"))) == 1
    assert len(stage.calls()) == len(set(stage.calls())) == 7


def test_a_brief_holds_the_role_the_dna_the_project_and_the_earlier_work(stage):
    stage.init("ARCH, DEV")
    stage.append("DNA.md", "\nOur own rule: no cloud.\n")
    stage.run()
    brief = stage.brief("w2-dev")
    for part in ("lead developer", "no cloud", "**E4 ", "used books", "[D001] ARCH — the choice of ARCH"):
        assert part in brief
    assert str(stage.room / "agents/arch/s1-w1-arch.md") in brief
    assert "DEV on w2-dev." in stage.read("agents/dev/s1-w2-dev.md")
    assert "> [D002] DEV" in stage.read("agents/dev/s1-w2-dev.md")


def test_a_kill_goes_back_to_the_roles_that_built_on_the_decision(stage):
    stage.init("ARCH, PM, DEV, UX").script({"w2-chaos": KILL}).run()
    assert [name for name in stage.calls() if "respond" in name] == ["w2-arch-respond", "w2-dev-respond"]
    assert "a better choice from w2-arch-respond" in stage.brief("w2-dev-respond")


def test_the_gate_sends_work_back_twice_and_then_asks(stage):
    stage.init().script(dict.fromkeys(("w1-chaos", "w1-chaos-2", "w1-chaos-3", "w1-chaos-4"), KILL))
    asked = stage.run()
    assert (asked["state"], asked["choices"][0]["key"]) == ("needs_user", "pivot")
    assert sum("respond" in name for name in stage.calls()) == 2

    assert stage.json("answer", "rework", "use the hosted one")["state"] == "needs_user"
    assert "use the hosted one" in stage.brief("w1-arch-respond-3")
    assert stage.json("answer", "1")["state"] == "done"
    assert "nothing replaces it: a better choice from w1-arch-respond-3." in stage.read(BLUEPRINT)


def test_a_wound_with_no_mitigation_stops_the_room_until_it_has_one(stage):
    replies = {"w1-chaos": "[C-1] CHALLENGE to D001 — no backups — WOUNDED", "w1-arch-respond": "Noted."}
    failed = stage.init().script(replies).run()
    assert failed["state"] == "failed" and "blueprint" not in stage.calls()
    assert "MITIGATION C-001:" in failed["tasks"][-1]["note"]
    assert "OPEN" in stage.read("BLOCKERS.md")

    assert stage.script({}).run()["state"] == "done"
    assert stage.calls().count("w1-arch") == 1 and "OPEN" not in stage.read("BLOCKERS.md")


def test_an_owner_may_answer_a_wound_by_replacing_the_decision(stage):
    stage.init().script(
        {
            "w1-chaos": "[C-1] CHALLENGE to D001 — no backups — WOUNDED",
            "w1-arch-respond": "[D###] ARCH — the choice of ARCH — now with backups (replaces D001)",
        }
    )
    assert stage.run()["counts"]["attempts"] == 7
    assert stage.entries()[0].endswith("**VOIDED** by D002")
    assert "not yet tested: D002" in stage.brief("blueprint-chaos")


def test_a_contradiction_in_the_blueprint_is_answered_in_a_second_draft(stage):
    stage.init().script({"blueprint-chaos": "[C-###] CHALLENGE to BLUEPRINT — two dates — WOUNDED"}).run()
    assert stage.calls()[-3:] == ["blueprint-chaos", "blueprint-2", "postmortem"]
    assert "under summary in blueprint-2" in stage.read(BLUEPRINT)
    assert "MITIGATION C-002: contained by LEAD" in stage.entries("agents/chaos/challenges.md")
    assert "C-002" not in stage.read(BLUEPRINT)


def test_drafts_are_bounded_when_chaos_is_never_content(stage):
    names = ("blueprint-chaos", "blueprint-chaos-2", "blueprint-chaos-3")
    stage.init().script({name: f"[C-###] CHALLENGE to BLUEPRINT — {name} says no — KILLED" for name in names})
    assert stage.run()["state"] == "done"
    assert stage.calls()[-4:] == ["blueprint-2", "blueprint-chaos-2", "blueprint-3", "postmortem"]


def test_a_blueprint_needs_every_section_and_may_be_written_in_place(stage):
    titles = ("Overview", "Architecture", "In scope", "Out of scope", "Risks", "Roadmap", "Next steps")
    whole = "".join(f"## {title}\nAbout {title}.\n" for title in titles)
    stage.init().script({"blueprint": "## Summary\nOnly this."})
    assert "## Architecture, ## Scope" in stage.run()["tasks"][-1]["note"]

    stage.script({"blueprint": "It is in place.", "blueprint writes": {str(stage.room / BLUEPRINT): whole}})
    assert stage.run()["state"] == "done"
    assert stage.read(BLUEPRINT).startswith(f"# Blueprint: shop\n\n{whole}")


CHATTY = """Sure! Here is the blueprint, as asked.

## Summary
A shop for used books (C-001).
## Architecture
```text
# one server
```
[D###] LEAD — one database — it is enough
## Scope
Search. Next: a basket.
## Not included
Maps.
## Risks
Fraud.
Mitigation: check each card.
**VERDICT: PASS**
## Roadmap
May.
## First step
Buy a domain.
BLOCKER: no bank account

---
## Notes for the room
```
FROM: LEAD
TO: ALL
TYPE: UPDATE
PRI: LOW
---
Thanks, everyone.
---
FILES: []
```
Let me know if you want changes!
"""
FOR_A_READER = """# Blueprint: shop

## Summary
A shop for used books.
## Architecture
```text
# one server
```
## Scope
Search. Next: a basket.
## Not included
Maps.
## Risks
Fraud.
Mitigation: check each card.
## Roadmap
May.
## First step
Buy a domain.

## Decisions in force

- **D001** the choice of ARCH — it is the simplest.
- **D002** one database — it is enough.

## Open risks

- Needs the owner's attention: no bank account.
"""


def test_the_blueprint_holds_nothing_that_was_meant_for_the_room(stage):
    stage.init().script({"blueprint": CHATTY}).run()
    assert stage.read(BLUEPRINT) == FOR_A_READER
    assert "Thanks, everyone." in stage.read("agents/lead/s1-blueprint.md")


def test_a_reverse_room_gives_the_six_outputs_from_three_roles(stage):
    stage.init().script({"w1-product": ["A persona, but no script.", "{usual}"]})
    done = stage.run("--reverse")
    assert (done["state"], done["mode"]) == ("done", "reverse")
    assert stage.calls() == ["w1-product", "w1-product", "w2-reverse", "w2-chaos"]
    text = stage.read("artifacts/SHOP-REVERSE.md")
    owners = {"PRODUCT": ["day 1 script"], "REVERSE": ["gap map", "critical path", "cut list"]}
    for role, titles in {**owners, "CHAOS": ["the killer", "honest odds"]}.items():
        assert all(f"## {title.capitalize()}\n\nWhat {role} says under {title}" in text for title in titles)
    assert "Honest odds: What CHAOS says" in stage.read("TLDR.md")


def test_a_chinese_brief_gives_a_chinese_room(stage):
    stage.init("- 架构师\n- 客服（依赖 ARCH）：规划客服体系。", "做一个二手书店。")
    assert stage.run()["waves"] == [["arch"], ["客服"]]
    assert "规划客服体系" in stage.brief("w2-客服")
    assert "## 负面清单" in stage.read(BLUEPRINT) and "## 现行决策" in stage.read(BLUEPRINT)
    assert "- 决策数: 2" in stage.read("lessons/session-1-postmortem.md")
    assert stage.run("--reverse")["state"] == "done"
    assert "## 致命杀手" in stage.read("artifacts/SHOP-REVERSE.md")


def test_a_finished_room_runs_again_only_when_told_and_keeps_its_history(stage):
    first = stage.init().run()
    stage.append(BLUEPRINT, "My own remark.\n")
    assert stage.run()["run"] == first["run"] and len(stage.calls()) == 6

    second = stage.script({"w1-arch": "[D001] ARCH — add a cache — reads dominate"}).run("--again")
    assert (second["session"], second["counts"]["decisions"]) == (2, 1)
    assert [line[:6] for line in stage.entries()] == ["[D001]", "[D002]"]
    assert "My own remark." in stage.read("artifacts/SHOP-BLUEPRINT.before-session-2.md")
    assert "session-1-postmortem.md" in stage.brief("w1-arch")
    assert "## Session 1" in stage.read("STATUS.md") and "## Session 2" in stage.read("STATUS.md")


def test_an_open_session_is_not_replaced_and_a_cancelled_one_says_so(stage):
    stage.init()
    with stage.held_at("w1-arch"):
        assert "still open" in stage.run("--reverse")["error"]
        assert "still open" in stage.run("--again")["error"]
        script("orchestrate", "cancel", env=stage.env, cwd=stage.folder)
    assert "| cancelled |" in stage.read("STATUS.md")
    assert stage.run()["session"] == 2


def test_a_room_is_found_by_its_path_from_anywhere_and_after_a_move(stage, tmp_path_factory):
    stage.init().script({"wave-0": ["VERDICT: FAIL"]}).run()
    moved = stage.room.rename(tmp_path_factory.mktemp("elsewhere").resolve() / "shop")
    done = script_json("orchestrate", "room", "answer", moved, "continue", env=stage.env, cwd="/")
    assert (done["state"], done["blueprint"]) == ("done", str(moved / BLUEPRINT))
    assert not stage.room.exists()


def test_a_removed_run_is_not_paid_for_again_unasked(stage):
    stage.init().run()
    (stage.folder / "outputs").rename(stage.folder / "gone")
    assert "--again" in stage.run()["error"]
    assert stage.json("status")["interceptor"] == "WATCH"
