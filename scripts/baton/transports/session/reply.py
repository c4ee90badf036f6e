"""Putting an agent's reply together from the messages of its turn.

An agent may answer in several messages, or answer and then add a remark, as when a sub-agent of its own
reports back late. All of that is its reply. What it says beside a tool call is mostly thinking aloud.
"""

from __future__ import annotations

from collections.abc import Sequence

from baton.openclaw.gateway.history import Message
from baton.replies import markers

REMARK_BYTES = 300  # words beside a tool call that are longer than this may be the answer itself


def last_verdict(turn: Sequence[Message]) -> str:
    """The latest marker that ends a finished message, such as DONE. Empty if there is none."""
    found = (markers.ending(message.text) for message in reversed(_spoken(turn)) if not message.calls_tool)
    return next((marker.kind for marker in found if marker), "")


def parts_of_reply(turn: Sequence[Message], has_file: bool) -> list[Message]:
    """The messages that make up the reply, in order. `has_file` says that the result is in a file."""
    spoken = _spoken(turn)
    finished = [index for index, message in enumerate(spoken) if not message.calls_tool]
    marked = [index for index in finished if markers.ending(spoken[index].text)]
    if marked:  # words after the marker may take it back, so they stay as they are
        earlier, ending = spoken[: marked[-1]], [spoken[index] for index in finished if index >= marked[-1]]
    elif has_file and spoken and spoken[-1].calls_tool:
        earlier, ending = spoken, []
    else:
        earlier, ending = spoken[:-1], spoken[-1:]
    parts = ending
    for message in reversed(earlier):
        text = _kept_text(message, ending, has_file)
        if text.strip() and not any(text.strip() in part.text for part in parts):
            parts = [message._replace(text=text), *parts]
    return parts


def _spoken(turn: Sequence[Message]) -> list[Message]:
    return [message for message in turn if message.text.strip() and not message.failed]


def _kept_text(message: Message, ending: Sequence[Message], has_file: bool) -> str:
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
