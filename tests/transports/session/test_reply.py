"""An answer arrives whole: no later remark replaces it, and no part of it is lost."""

from pathlib import Path

import pytest

from rigs.stand_in import prompt, sends, text_of

REVIEW = "The cache key leaves out the tenant. " * 10 + "Fix it."
CHILD_REPORTS = {
    "role": "user",
    "content": "A sub-agent has ended.",
    "provenance": {"kind": "internal_system"},
}


def beside_a_call(text):
    return {"role": "assistant", "content": text, "stopReason": "toolUse"}


def answered(office, *messages):
    office.gateway.show("pm", "done", prompt(office.brief("pm")), *messages)
    return office.wait()


@pytest.mark.parametrize(
    ("messages", "parts"),
    [
        (
            ["Use a cache.\n[DONE]", CHILD_REPORTS, "Nothing to add.\n[DONE]"],
            ["Use a cache.", "Nothing to add."],
        ),
        (["Part one.", "Part two.", "Part three.\n[DONE]"], ["Part one.", "Part two.", "Part three."]),
        (["Use a cache.", "[DONE]"], ["Use a cache."]),
        (["Use a cache.", "Use a cache. Key it by tenant.\n[DONE]"], ["Use a cache. Key it by tenant."]),
        ([beside_a_call("Use a cache.\n[DONE]"), "Notes saved.\n[DONE]"], ["Use a cache.", "Notes saved."]),
        ([beside_a_call("Let me look."), beside_a_call(REVIEW), "Saved.\n[DONE]"], [REVIEW, "Saved."]),
        ([beside_a_call("Use a cache."), "[DONE]"], ["Use a cache."]),
        ([beside_a_call("Let me look."), "Use a cache.\n[DONE]"], ["Use a cache."]),
        ([beside_a_call(REVIEW), "Better: " + "x" * 2000 + "\n[DONE]"], ["Better: " + "x" * 2000]),
    ],
)
def test_the_result_has_every_part_once_and_no_thinking_aloud(office, messages, parts):
    office.start("pm")
    (task,) = answered(office, *messages)["tasks"]
    result = Path(task["result_path"]).read_text(encoding="utf-8").replace("[DONE]", "").strip()
    assert (task["state"], result.split("\n\n")) == ("done", parts)


def test_with_a_result_file_earlier_remarks_are_left_out(office):
    office.start("pm")
    office.write("pm", "Use a cache.\n[DONE]")
    assert answered(office, "On it.", beside_a_call(REVIEW), "[DONE]")["state"] == "done"
    assert "On it." not in office.report() and "tenant" not in office.report()


@pytest.mark.parametrize(
    "messages",
    [
        ["Use a cache.\n[DONE]", "[FAILED] I could not store my notes."],
        [beside_a_call("Use a cache.\n[DONE]"), "Notes saved."],
        ["Use a cache.", "Best wishes!"],
    ],
)
def test_an_answer_with_an_unclear_remark_after_it_is_asked_about_and_kept(office, messages):
    office.start("pm")
    (question,) = sends(answered(office, *messages))
    assert "A question from Baton" in text_of(question)
    run = answered(office, *messages, prompt(question["message"]), "[DONE]")
    assert (run["state"], run["tasks"][0]["attempt"]) == ("done", 1) and "Use a cache." in office.report()


def test_a_failure_is_not_explained_by_what_the_agent_said_on_the_way(office):
    office.start("pm", retry_max=1)
    assert answered(office, "On it.", "[FAILED] No access.")["tasks"][0]["note"] == "No access."
