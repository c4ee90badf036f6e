"""detect_done.py on live panes."""

import pytest

from rigs.cli_model import HttpError, Write
from rigs.terminals import CLIS
from rigs.tools import until

pytestmark = pytest.mark.real
COMMAND = "*quick-fix src/*.py and __init__.py " + "登录页面白屏" * 12
HANDOFF = f"Ready.\n\n🎯 HANDOFF TO dev: {COMMAND}"


def turn(rig, pane, answer, *args):
    rig.model.answer = answer if callable(answer) else lambda heard: answer
    assert rig.send(pane, f"Turn {len(rig.model.heard)}. End with\n[DONE]")["sent"]
    return rig.detect(pane, "--wait", 60, *args)


@pytest.mark.parametrize("cli", CLIS)
def test_only_the_current_turn_counts_and_it_is_read_raw(rig, cli):
    pane = rig.open(cli, width=80)
    seen = rig.detect(pane, "--wait", 60)
    assert (seen["state"], seen["done"]) == ("idle", False)

    seen = turn(rig, pane, HANDOFF)
    assert seen["done"]
    assert (seen["handoff"], seen["evidence"]) == ({"to": "dev", "command": COMMAND}, "handoff in transcript")

    long = "\n".join(f"- Finding {number}" for number in range(300)) + "\n\n[DONE]"
    assert turn(rig, pane, long)["reply"] == long

    rig.model.answer = lambda heard: rig.held("Nothing to report.")
    assert rig.send(pane, "Print 🎯 HANDOFF TO qa: *review 9.9 and end with\n[DONE]")["sent"]
    assert (rig.detect(pane)["state"], rig.detect(pane)["done"]) == ("busy", False)
    rig.gate.set()
    seen = rig.detect(pane, "--wait", 60)
    assert (seen["state"], seen["done"], seen["handoff"]) == ("idle", False, None)

    seen = turn(rig, pane, lambda heard: HttpError(400, "Out of cheese"))
    assert (seen["state"], seen["done"]) == ("error", False)
    assert "Out of cheese" in seen["detail"]


@pytest.mark.parametrize("cli", ["codex", "gemini"])
def test_two_panes_in_one_folder_are_told_apart(rig, cli):
    panes = {role: rig.open(cli, role) for role in ("qa", "sm")}
    for role, pane in panes.items():
        turn(rig, pane, f"🎯 HANDOFF TO {role}: *go __x__")
    for role, pane in panes.items():
        assert rig.detect(pane)["handoff"] == {"to": role, "command": "*go __x__"}


def test_an_expected_file_counts_once_the_turn_that_wrote_it_has_ended(rig):
    pane, expect = rig.tmux.open("claude", "--permission-mode", "acceptEdits", cwd=rig.project), "docs/*.md"
    prd = rig.project / "docs/prd.md"
    rig.model.answer = lambda heard: rig.held("Written.") if heard.tool_result else Write(prd, "A plan.")
    assert rig.send(pane, "Write the PRD")["sent"]
    until(prd.exists)
    assert not rig.detect(pane, "--expect", expect)["done"]
    rig.gate.set()
    seen = rig.detect(pane, "--expect", expect, "--wait", 60)
    assert (seen["done"], seen["evidence"]) == (True, "expected file")

    assert not turn(rig, pane, "I wrote nothing.", "--expect", expect)["done"]

    failure = Write(rig.project / "docs/result.md", "It broke.\n[FAILED]")
    seen = turn(rig, pane, lambda heard: "[DONE]" if heard.tool_result else failure, "--expect", expect)
    assert (seen["done"], seen["marker"], seen["evidence"]) == (False, "FAILED", "marker in result file")


def test_without_its_files_a_cli_is_read_from_the_screen(rig):
    # As behind ssh or in a container, no process shows what runs in the pane.
    pane = rig.tmux.open("script", "-qc", "claude", "/dev/null", cwd=rig.project)
    rig.tmux.shows(pane, "for shortcuts")
    assert rig.detect(pane)["state"] == "unknown"
    for reply, done, evidence in (
        ("Fine.\n\n[DONE]", True, "marker in screen"),
        ("Hm.", False, "duration line"),
    ):
        rig.model.answer = lambda heard, reply=reply: reply
        assert rig.send(pane, "Go", "--cli", "claude")["sent"]
        seen = rig.detect(pane, "--cli", "claude", "--wait", 60)
        assert (seen["done"], seen["evidence"]) == (done, evidence)


def test_a_line_reader_is_not_done_by_its_echo_or_by_an_earlier_turn(rig):
    pane, generic = rig.open("generic"), ["--cli", "generic"]
    rig.model.answer = lambda heard: rig.held("Hm.") if heard.earlier else "Fine.\n[DONE]"
    assert rig.send(pane, "First", *generic)["sent"]
    assert rig.detect(pane, *generic, "--wait", 60)["done"]
    assert rig.send(pane, "End with\n[DONE]", *generic)["sent"]
    assert not rig.detect(pane, *generic, "--wait", 1)["done"]
    rig.gate.set()
    seen = rig.detect(pane, *generic, "--wait", 60)
    assert (seen["state"], seen["done"], seen["evidence"]) == ("idle", False, "stable screen")
