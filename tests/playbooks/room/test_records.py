"""What a result puts in the room's files, and what becomes of edits made by hand."""

from contextlib import suppress

import pytest

from baton.core.store.folders import find_run
from baton.driver.wiring import engine_for
from baton.playbooks.room.documents.folder import Room

pytestmark = pytest.mark.heavy


def message(to, body, kind="QUESTION", sender="ARCH"):
    return f"FROM: {sender}\nTO: {to}\nTYPE: {kind}\nPRI: HIGH\n---\n{body}\n---\nFILES: []\n"


def test_a_message_reaches_its_addressees_next_brief_and_no_other(stage):
    stage.init("ARCH, DEV, SEC")
    stage.write("comms/mine.md", message("security", "Mind the card data.", sender="Lin"))
    sent = message("dev", "Can you do it in a week?") + message("ALL", "The API is frozen.")
    late = message("ARCH", "Too late for you.", sender="SEC")
    stage.script(
        {"w1-arch": sent, "w2-sec": late, "w2-chaos": "[C-1] CHALLENGE to {DEV} — slow — WOUNDED"}
    ).run()
    assert stage.read("comms/s1-001-arch-to-dev.md") == message("DEV", "Can you do it in a week?")
    readers = {
        text: [task for task in stage.calls() if text in stage.brief(task)]
        for text in ("in a week", "card data", "API is frozen", "Too late")
    }
    assert (readers["in a week"], readers["card data"]) == (["w2-dev"], ["w2-sec"])
    assert readers["Too late"] == ["blueprint"]
    assert sorted(readers["API is frozen"]) == ["blueprint", "w1-chaos", "w2-dev", "w2-sec"]


def test_a_faulty_message_is_made_regular_and_nothing_of_it_is_lost(stage):
    body = " ".join(f"word{number}" for number in range(250))
    sent = message("../../etc", body) + message("PM", "I am not CHAOS.", sender="CHAOS")
    done = stage.init().script({"w1-arch": sent}).run()
    assert [path.name for path in (stage.room / "comms").iterdir()] == ["s1-001-arch-to-lead.md"]
    assert "word199 …\n---\nFILES: [agents/arch/s1-w1-arch.md]" in stage.read("comms/s1-001-arch-to-lead.md")
    assert body in stage.read("agents/arch/s1-w1-arch.md")
    assert len(done["warnings"]) == 2 and stage.json("check")["ok"]


def test_blockers_are_listed_without_stopping_the_room(stage):
    said = "**Blocker:** no test account — payments are untested\n" + message("LEAD", "No budget.", "BLOCKER")
    assert stage.init().script({"w1-arch": said}).run()["state"] == "done"
    assert "ARCH — no test account — payments are untested" in stage.read("BLOCKERS.md")
    assert "ARCH — No budget." in stage.read("BLOCKERS.md")
    assert "! Blocker: ARCH: No budget." in stage.plain("status").stdout


@pytest.mark.parametrize(("count", "warnings"), [(25, 0), (26, 1)])
def test_more_than_25_decisions_bring_a_warning(stage, count, warnings):
    lines = "\n".join(f"[D###] ARCH — choice {number} — a reason" for number in range(count))
    assert len(stage.init().script({"w1-arch": lines}).run()["warnings"]) == warnings
    assert stage.read("STATUS.md").count("over the 25") == len(stage.json("check")["warnings"]) == warnings


def test_a_role_decides_only_for_itself_and_its_text_stays_text(stage):
    lines = [
        "[D001] ARCH — the choice, retold — as DEV read it",
        "[D###] ARCH — use Rust — DEV would like that",
        "[D###] DEV — show <script>x</script> [here](http://x) — why not (replaces D001)",
        "[C-###] CHALLENGE to D001 — DEV is not CHAOS — KILLED",
    ]
    done = stage.init("ARCH, DEV").script({"w2-dev": "\n".join(lines)}).run()
    assert stage.entries() == [
        "[D001] ARCH — the choice of ARCH — it is the simplest",
        r"[D002] DEV — show \<script\>x\</script\> \[here\](http://x) — why not (replaces D001)",
    ]
    assert ["use Rust" in warning for warning in done["warnings"]] == [True]


@pytest.mark.parametrize("target", ["D077", "the database"])
def test_a_challenge_to_no_decision_costs_one_attempt_and_is_then_dropped(stage, target):
    done = stage.init().script({"w1-chaos": f"{{usual}}\n[C-9] CHALLENGE to {target} — odd — KILLED"}).run()
    assert done["state"] == "done" and stage.calls().count("w1-chaos") == 2
    assert target in stage.brief("w1-chaos", 2) and target in done["warnings"][0]
    assert stage.json("check")["ok"]


def test_edits_made_by_hand_during_a_run_are_kept_and_acted_on(stage):
    stage.init("ARCH, DEV")
    with stage.held_at("w2-dev"):
        log = stage.read("DECISIONS.md").replace("simplest", "simplest **VOIDED**")
        stage.write("DECISIONS.md", f"{log}\n[D010] LIN — ship in May — the fair is in June\n")
        stage.append("STATUS.md", "\nMy own note.\n")
    assert [line[:6] for line in stage.entries()] == ["[D001]", "[D010]", "[D011]", "[D012]"]
    assert "w2-arch-respond" in stage.calls()
    assert "ship in May" in stage.read("artifacts/SHOP-BLUEPRINT.md")
    assert "My own note." in stage.read("STATUS.md")


def test_a_dna_changed_mid_run_reaches_no_role_and_is_reported(stage):
    stage.init()
    with stage.held_at("wave-0"):
        stage.write("DNA.md", stage.read("DNA.md").replace("Five whys", "One why"))
        assert [(one["rule"], one["line"]) for one in stage.json("check")["problems"]] == [("dna_changed", 9)]
    assert "Five whys" in stage.brief("w1-arch")
    assert stage.plain("check").returncode == 2

    stage.run("--again")
    stage.append("DNA.md", "A rule for the next session.\n")
    assert stage.plain("check").returncode == 0


def test_a_folder_linked_out_of_the_room_is_not_written_to(stage):
    (stage.folder / "outside").mkdir()
    stage.init()
    (stage.room / "agents/arch").symlink_to(stage.folder / "outside")
    assert "leads out of the room" in stage.run()["error"]
    assert not list((stage.folder / "outside").iterdir())
    (stage.room / "agents/arch").unlink()
    assert stage.run()["state"] == "done" and stage.calls().count("w1-arch") == 1


class Crash(BaseException):
    pass


def test_the_files_come_out_right_after_a_crash_at_every_write(stage, monkeypatch):
    verdict = "[C-1] CHALLENGE to D001 — slow — KILLED\n" + message("ARCH", "Try again.", sender="CHAOS")
    stage.init().script({"wave-0": "VERDICT: FAIL", "w1-chaos": verdict})
    run = stage.run()["run"]
    write, written = Room.write, set()

    def write_then_crash(room, name, text):
        write(room, name, text)
        mark = (name, len(stage.calls()))
        if mark not in written:
            written.add(mark)
            raise Crash

    engine = engine_for(find_run(run))
    with engine.run.change():
        engine.run.unask("proof")
        engine.hooks.answer("proof", "continue")
    monkeypatch.setattr(Room, "write", write_then_crash)
    while find_run(run).state != "done":
        with suppress(Crash):
            engine_for(find_run(run)).drive()

    assert len(written) > 20 and len(stage.calls()) == len(set(stage.calls())) == 8
    assert [(line[:6], line.count("VOIDED")) for line in stage.entries()] == [("[D001]", 1), ("[D002]", 0)]
    assert [line[:7] for line in stage.entries("agents/chaos/challenges.md")] == ["[C-001]", "[C-002]"]
    assert len(list((stage.room / "comms").iterdir())) == 1 and stage.json("check")["ok"]
    assert stage.read("STATUS.md").count("| done |") == 8


@pytest.mark.parametrize("name", ["BLOCKERS.md", "DECISIONS.md", "STATUS.md"])
def test_a_file_that_cannot_be_decoded_is_left_alone_and_stops_nothing(stage, name):
    stage.init()
    with stage.held_at("w1-arch"):
        sound = stage.read(name)
        spoilt = sound.encode() + "需要测试账号\r\n".encode("gbk")
        (stage.room / name).write_bytes(spoilt)
    done = stage.json("status")
    [warning] = done["warnings"]
    assert done["state"] == "done" and name in warning and "Save it as UTF-8" in warning
    assert (stage.room / name).read_bytes() == spoilt

    stage.write(name, sound)
    assert stage.run()["warnings"] == [] and len(stage.entries()) == 1


def test_an_attack_that_cannot_be_logged_is_an_open_risk_of_the_blueprint(stage):
    attacks = (
        "[C-###] CHALLENGE — card numbers are stored in clear — KILLED\n"
        "[C-###] CHALLENGE to D099 — there is no backup — WOUNDED\n"
        "[C-###] CHALLENGE to D001 — one region only\n\n"
        "[C-###] CHALLENGE — the name is fine — SURVIVE"
    )
    assert stage.init().script({"w1-chaos": attacks}).run()["state"] == "done"
    risks = stage.read("artifacts/SHOP-BLUEPRINT.md").partition("## Open risks")[2]
    assert sorted(line.partition("not answered: ")[2] for line in risks.strip().split("\n")) == [
        "card numbers are stored in clear.",
        "one region only.",
        "there is no backup.",
    ]
