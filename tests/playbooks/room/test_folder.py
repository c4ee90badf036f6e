"""`room init`, `room check` and `room open`, none of which runs a role."""

import json
import os
import re

import pytest

from baton.base.templates import render
from baton.playbooks.room import roles
from rigs.tools import script_json, until


def test_init_makes_the_room_and_never_overwrites_it(stage):
    assert stage.json("init")["roles"] == ["ARCH", "PM", "DEV", "UX", "SEC", "QA", "CHAOS"]
    names = "BLOCKERS.md BRIEF.md DECISIONS.md DNA.md STATUS.md TLDR.md agents artifacts comms lessons roles"
    assert sorted(os.listdir(stage.room)) == [*names.split(), "room.json"]
    stage.write("BRIEF.md", "Mine.")
    assert "never overwritten" in stage.json("init")["error"]
    assert stage.read("BRIEF.md") == "Mine." and os.listdir(stage.room.parent) == ["shop"]


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_starter_has_all_19_protocols_and_is_refused_until_filled_in(stage, lang):
    stage.json("init", "--lang", lang, "--preset", "Hardware/IoT")
    codes = re.findall(r"^- \*\*([SHAE]\d) ", stage.read("DNA.md"), re.M)
    assert codes == [f"{pillar}{n + 1}" for pillar, size in zip("SHAE", (4, 6, 5, 4)) for n in range(size)]
    assert stage.json("check")["ok"]
    assert "not filled in" in stage.run()["error"] and not (stage.folder / "outputs").exists()
    stage.append("BRIEF.md", "A soil sensor.\n")
    stage.script({"wave-0": "VERDICT: FAIL"})
    assert stage.run()["waves"] == [["arch"], ["dev", "sec"], ["ops", "qa"]]


def test_every_role_and_preset_is_described_in_both_languages():
    for name, parts in (("roles", roles.built_in()), ("presets", roles.PRESETS)):
        texts = {render(f"room/{name}.md", lang, part) for lang in ("en", "zh") for part in parts}
        assert len(texts) == 2 * len(parts)


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["init", "../up"], "cannot name a room"),
        (["init", "NUL"], "cannot name a room"),
        (["init", "x", "--preset", "sofware"], "Did you mean 'software'"),
        (["run", "shpo"], "Did you mean 'shop'"),
        (["answer", "shop", "1"], "has no run"),
        (["launch", "shop"], "no room command"),
        (["run"], "required"),
    ],
)
def test_a_mistake_gets_one_message(stage, args, said):
    stage.init()
    done = stage.call("room", *args)
    assert done.returncode == 2 and said in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("card", "said"), [({"format": 2}, "newer Baton"), ({"format": 1, "sessions": 3}, "damaged")]
)
def test_a_room_has_a_format_version(stage, card, said):
    assert json.loads(stage.init().read("room.json"))["format"] == 1
    stage.write("room.json", json.dumps(card))
    assert said in stage.json("status")["error"]


def test_without_openclaw_the_default_roles_are_refused_and_no_run_is_made(stage):
    assert "--agents" in stage.init().json("run")["error"]
    assert not (stage.folder / "outputs").exists()


def test_a_room_is_found_by_name_from_inside_its_workspace(stage):
    stage.init()
    found = script_json("orchestrate", "room", "status", "shop", env=stage.env, cwd=stage.room / "agents")
    assert found["room"] == str(stage.room)


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_check_gives_the_file_and_line_of_each_broken_rule(stage, saved):
    header = "from: arch\nto: pm\ntype: finding\npri: low\n---\n"
    files = {
        "DECISIONS.md": "[D001] ARCH — a — b\n\n- **[d2]** PM - c - d\n"
        "[D001] PM — e — f\n[D003] PM — g — h **VOIDED**",
        "agents/chaos/challenges.md": "[C-001] CHALLENGE to D002 — x — KILLED\n"
        "[C-002] CHALLENGE to D009 — y — SURVIVE\n"
        "[C-002] CHALLENGE to D003 — z — KILLED\n[C-004] CHALLENGE to D001 — w — WOUNDED",
        "comms/fits.md": header + "word " * 200,
        "comms/long.md": f"# Notes\n\n{header}{'字' * 201}\n---",
        "comms/note.md": "Hello PM.",
    }
    stage.init()
    for name, text in files.items():
        stage.write(name, saved(text))
    found = stage.json("check")
    assert [
        (os.path.relpath(one["file"], stage.room), one["line"], one["rule"]) for one in found["problems"]
    ] == [
        ("DECISIONS.md", 3, "killed_in_force"),
        ("DECISIONS.md", 4, "repeated_decision"),
        ("agents/chaos/challenges.md", 2, "unknown_decision"),
        ("agents/chaos/challenges.md", 3, "repeated_challenge"),
        ("comms/long.md", 3, "message_too_long"),
        ("comms/note.md", 1, "message_format"),
    ]
    assert found["warnings"] == ["agents/chaos/challenges.md:4: D001 is WOUNDED, and has no mitigation yet."]
    plain = stage.plain("check")
    assert plain.returncode == 2 and f"{stage.room}/DECISIONS.md:4: The id D001 is repeated" in plain.stdout


@pytest.fixture
def viewer(stage):
    """A stand-in for the system's viewer, which notes its arguments."""
    folder = stage.folder / "bin"
    folder.mkdir()
    for name in ("xdg-open", "open"):
        (folder / name).write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > "{folder}/seen"\nexit ${{STATUS:-0}}\n')
        (folder / name).chmod(0o755)
    stage.init().env["PATH"] = str(folder)
    for name in ("SHOP-BLUEPRINT.md", "-a $(map).png", "setup.command"):
        stage.write(f"artifacts/{name}", "x")
    return folder / "seen"


@pytest.mark.parametrize(
    ("args", "name"), [([], "SHOP-BLUEPRINT.md"), (["./-a $(map).png"], "-a $(map).png")]
)
def test_open_hands_the_viewer_one_whole_path(stage, viewer, args, name):
    assert stage.plain("open", *args).returncode == 0
    assert until(lambda: viewer.exists() and viewer.read_text()) == f"{stage.room}/artifacts/{name}\n"


def test_open_shows_only_documents_inside_the_room(stage, viewer):
    (stage.room / "artifacts/link.json").symlink_to(stage.agents)
    for name in ("../../agents.json", stage.agents, "link.json"):
        assert "outside the room" in stage.json("open", name)["error"]
    assert "might run it" in stage.json("open", "setup.command")["error"]
    assert "Did you mean 'SHOP-BLUEPRINT.md'" in stage.json("open", "blueprint.md")["error"]
    assert not viewer.exists()


def test_open_names_the_file_when_there_is_no_working_viewer(stage, viewer):
    stage.env["STATUS"] = "3"
    assert "exited with status 3" in stage.json("open")["error"]
    stage.env["PATH"] = str(stage.folder)
    assert f"Read or attach {stage.room}/artifacts/SHOP-BLUEPRINT.md" in stage.json("open")["error"]
