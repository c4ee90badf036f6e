"""An agent's reply, among the messages of a session's turn."""

from __future__ import annotations

from collections.abc import Sequence

from baton.openclaw.gateway.history import Message
from baton.replies import markers
from baton.replies.parts import Said, parts_of


def last_verdict(turn: Sequence[Message]) -> str:
    """The latest marker that ends a finished message, such as DONE. Empty if there is none."""
    found = (markers.ending(message.text) for message in reversed(_spoken(turn)) if not message.calls_tool)
    return next((marker.kind for marker in found if marker), "")


def parts_of_reply(turn: Sequence[Message], has_file: bool) -> list[Message]:
    """The messages that make up the reply, in order. `has_file` says that the result is in a file."""
    spoken = _spoken(turn)
    parts = parts_of([Said(message.text, message.calls_tool) for message in spoken], has_file)
    return [spoken[index]._replace(text=text) for index, text in parts.items()]


def _spoken(turn: Sequence[Message]) -> list[Message]:
    return [message for message in turn if message.text.strip() and not message.failed]
