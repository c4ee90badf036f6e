"""Putting an agent's reply together from the messages of its turn.

An agent may answer in several messages, or answer and then add a remark, as when a hook or a sub-agent of its
own speaks up late. All of that is its reply. What it says beside a tool call is mostly thinking aloud.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from baton.replies import markers

REMARK_BYTES = 300  # words beside a tool call that are longer than this may be the answer itself


class Said(NamedTuple):
    text: str
    calls_tool: bool = False  # a tool call came next, so the agent had not stopped


def note_tool_call(turn: list[Said]) -> None:
    """For a reader of events: a tool call has followed the latest message."""
    turn[-1:] = [message._replace(calls_tool=True) for message in turn[-1:]]


def whole_reply(turn: Sequence[Said], has_file: bool) -> str:
    spoken = [message for message in turn if message.text.strip()]
    return "\n\n".join(parts_of(spoken, has_file).values())


def parts_of(spoken: Sequence[Said], has_file: bool) -> dict[int, str]:
    """What each message adds to the reply, by its index. `has_file` says that the result is in a file."""
    finished = [index for index, message in enumerate(spoken) if not message.calls_tool]
    marked = [index for index in finished if markers.ending(spoken[index].text)]
    if marked:  # words after the marker may take it back, so they stay as they are
        last = [index for index in finished if index >= marked[-1]]
    elif not spoken or (has_file and spoken[-1].calls_tool):
        last = []
    else:
        last = [len(spoken) - 1]
    ending, parts = [spoken[index] for index in last], {index: spoken[index].text for index in last}
    for index in reversed(range(last[0] if last else len(spoken))):
        text = _kept_text(spoken[index], ending, has_file)
        if text.strip() and not any(text.strip() in part for part in parts.values()):
            parts[index] = text
    return dict(sorted(parts.items()))


def _kept_text(message: Said, ending: Sequence[Said], has_file: bool) -> str:
    """What an earlier message adds to the reply."""
    last_words = "\n\n".join(part.text for part in ending)
    marker, final = markers.ending(message.text), markers.ending(last_words)
    if final and final.kind != markers.DONE:
        # The reason for a failure comes first. But if the agent had said that it was done, it must be asked.
        was_done = marker and marker.kind == markers.DONE and marker.own_line
        return message.text if was_done else ""
    if marker and (marker.own_line or not message.calls_tool):
        return marker.body
    if has_file:
        return ""
    if not message.calls_tool or (final and not final.body):
        return message.text
    is_long = len(message.text.encode()) > max(REMARK_BYTES, len(last_words.encode()) / 2)
    return message.text if is_long else ""
