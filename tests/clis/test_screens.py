"""Captured screens of the real CLIs, with model-labelled states."""

import json
import re
from pathlib import Path

import pytest

from baton.terminal.detect import judge_capture
from baton.terminal.profile import profile
from baton.terminal.screen import read_screen

SCREENS = Path(__file__).parents[1] / "data" / "screens"
LABELS = json.loads((SCREENS / "labels.json").read_text(encoding="utf-8"))
COLOURED = [{**label, "file": label["file"][:-3] + "ansi"} for label in LABELS]
CASES = LABELS + [label for label in COLOURED if (SCREENS / label["file"]).exists()]


def capture(name, suffix="txt"):
    return (SCREENS / f"{name}_w80.{suffix}").read_text(encoding="utf-8")


def judge(name, old, new):
    text = capture(name)
    assert old in text
    return judge_capture(text.replace(old, new), profile(name.split("/")[0]))


@pytest.mark.parametrize("label", CASES, ids=lambda label: label["file"])
def test_each_screen_is_read_as_labelled(label):
    verdict = judge_capture((SCREENS / label["file"]).read_text(encoding="utf-8"), profile(label["cli"]))
    assert (verdict.state, verdict.done) == (label["state"], label["finished_with_done"])
    if "markdown" not in label["file"]:  # there the CLI has drawn the stars as emphasis
        assert (verdict.handoff and verdict.handoff._asdict()) == label["handoff"]


@pytest.mark.parametrize("suffix", ["txt", "ansi"])
@pytest.mark.parametrize("cli", ["claude", "codex", "gemini"])
def test_a_draft_is_told_from_a_hint(cli, suffix):
    assert read_screen(capture(f"{cli}/idle_draft_in_box", suffix), profile(cli)).draft == "half typed text"
    assert read_screen(capture(f"{cli}/idle_fresh", suffix), profile(cli)).draft == ""


def test_a_dim_suggestion_is_no_draft():
    text = capture("claude/error_overloaded", "ansi").replace("end a message to try again", "how the diff")
    assert read_screen(text, profile("claude")).draft == ""


def test_a_streaming_reply_whose_footer_is_hidden_is_not_idle():
    assert judge("claude/busy_streaming", " · esc to interrupt", "").state == "unknown"


@pytest.mark.parametrize("cli", ["claude", "codex", "gemini"])
def test_a_box_that_a_killed_cli_left_above_a_shell_is_an_exit(cli):
    verdict = judge_capture(capture(f"{cli}/done_short_handoff").rstrip() + "\nme@host:~$ ", profile(cli))
    assert (verdict.state, verdict.done) == ("exited", False)


@pytest.mark.parametrize(("cli", "bullet"), [("claude", "●"), ("codex", "•"), ("gemini", "✦")])
def test_an_echoed_marker_with_no_reply_is_not_done(cli, bullet):
    assert not judge(f"{cli}/done_after_prompt_echo", f"{bullet} I thought it over.\n\n  [DONE]\n", "").done


@pytest.mark.parametrize("prose", ["API Error: 500 is handled", "Press esc to interrupt", "Working… (3s)"])
def test_prose_that_quotes_a_cli_changes_nothing(prose):
    verdict = judge("claude/done_long_turn", "That took a while.", f"Note:\n  {prose}")
    assert (verdict.state, verdict.done) == ("idle", True)


@pytest.mark.parametrize("text", ["", "Loading", "● Finished.\n\n  [DONE]"])
def test_a_screen_that_is_not_understood_is_unknown(text):
    verdict = judge_capture(text, profile("claude"))
    assert (verdict.state, verdict.done) == ("unknown", False)


def test_a_duration_line_shows_only_that_the_turn_ended():
    verdict = judge_capture(capture("claude/finished_no_marker_leftovers"), profile("claude"))
    assert (verdict.evidence, verdict.done) == ("duration line", False)


def test_scenario_screen_scraping_an_old_duration_line_above_a_live_spinner_is_not_done():
    text = re.sub(r"✻ \S+ for \d+s", "✻ Worked for 3s", capture("claude/busy_thinking_leftovers"))
    assert "Worked for 3s" in text
    verdict = judge_capture(text, profile("claude"))
    assert (verdict.state, verdict.done) == ("busy", False)
