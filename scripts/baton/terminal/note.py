"""The note that Baton keeps on a pane about its last send.

It is written in the same tmux call as the paste and as the Enter, so whoever comes after a killed
sender knows exactly how far that one got.
"""

from __future__ import annotations

import json
import unicodedata
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from baton.terminal.tmux import Command, Pane, set_option

REMEMBERED = 20


class Note(NamedTuple):
    key: str = ""  # a digest of the sender's name for this message
    entered: bool = False
    at: float = 0.0
    slash: bool = False
    head: str = ""  # the `gist` of the text's start and of its end, by which it is found on the screen
    tail: str = ""
    row: int = 0  # where the cursor was, counted from the top of the history
    loaded: str = ""  # names the role, if the text activated one ahead of its next task (see roles.py)
    conversation: str = ""  # a digest of how the conversation ended when Enter was pressed
    breaks: int = 0  # how many empty lines ended the box then; one more shows that Enter became a line break
    earlier: Sequence[str] = ()  # the keys of messages entered before it
    enters: int = 0  # how often Enter has been pressed for it

    def write(self, pane: Pane) -> Command:
        return set_option(pane, "note", json.dumps(self))

    def has_entered(self, key: str) -> bool:
        return digest(key) in self.entered_keys()

    def entered_keys(self) -> list[str]:
        return [*self.earlier, *([self.key] if self.entered else [])][-REMEMBERED:]


def read_note(pane: Pane) -> Note:
    try:
        return Note(*json.loads(pane.note))
    except (ValueError, TypeError):
        return Note()


def digest(text: str) -> str:
    data = text.encode("utf-8", "replace")
    return f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}"


def gist(text: str) -> str:
    """The letters and digits: what is left of a text after wrapping, Markdown and a terminal's fonts."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", text)))
