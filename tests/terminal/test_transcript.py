"""A turn's whole reply, from the records of each CLI's transcript."""

import json

import pytest

from baton.terminal.profile import profile
from baton.terminal.transcript import Transcript

ANSWER, LAST = "The cache key leaves out the tenant.\n[DONE]", "Notes stored.\n[DONE]"


def claude(kind, text, stop="end_turn"):
    return {"type": kind, "message": {"content": text, "stop_reason": stop}}


def codex(kind, text):
    item = {"type": kind, "content": [{"text": text}]}
    return {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}


def gemini(kind, text, calls=()):
    return {"type": kind, "content": text, "toolCalls": calls}


CALL = {"type": "response_item", "payload": {"type": "function_call"}}
RECORDS = {
    "claude": [
        claude("user", "Review."),
        claude("assistant", "Let me look.", "tool_use"),
        claude("assistant", ANSWER),
        claude("assistant", "", "tool_use"),
        claude("assistant", LAST),
    ],
    "codex": [
        codex("UserMessage", "Review."),
        *(codex("AgentMessage", "Let me look."), CALL),
        *(codex("AgentMessage", ANSWER), CALL),
        codex("AgentMessage", LAST),
        {"type": "event_msg", "payload": {"type": "task_complete", "last_agent_message": LAST}},
    ],
    "gemini": [
        gemini("user", "Review."),
        *(gemini("gemini", "Let me look."), gemini("gemini", "Let me look.", ["ls"])),
        *(gemini("gemini", ANSWER), gemini("gemini", ANSWER, ["save"])),
        gemini("gemini", LAST),
    ],
}


@pytest.mark.parametrize("cli", RECORDS)
def test_a_later_remark_does_not_replace_the_answer(tmp_path, cli):
    lines = (json.dumps({**record, "timestamp": "2026-01-01T00:00:00Z"}) + "\n" for record in RECORDS[cli])
    (tmp_path / "turns.jsonl").write_text("".join(lines))
    (turn,) = Transcript(tmp_path / "turns.jsonl", profile(cli)).turns()
    assert turn.whole_reply(has_file=False) == f"The cache key leaves out the tenant.\n\n{LAST}"
