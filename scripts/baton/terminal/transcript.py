"""Following a CLI's transcript, which has each reply as the model wrote it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from baton.terminal.profile import Event, Profile

LOOK_BACK = 16 * 1024 * 1024  # how much of a long transcript's end is read at first


class Turn(NamedTuple):
    prompt: str = ""
    started: float = 0.0
    offset: int = 0  # of its prompt in the file
    reply: str = ""  # the last message, once no tool call follows it
    ending: str = ""  # end, error or interrupted
    error: str = ""


class Transcript:
    def __init__(self, path: Path, profile: Profile, offset: int | None = None) -> None:
        self.path, self.profile, self._offset = path, profile, offset
        self._turns: list[Turn] = []

    def turns(self) -> list[Turn]:
        """Reads only what has been added since the last call."""
        with suppress(OSError):
            size = os.stat(self.path).st_size
            if self._offset is None or size < self._offset:
                self._offset, self._turns = max(0, size - LOOK_BACK), []
            if size > self._offset:
                self._read(self._offset)
        return self._turns

    def _read(self, offset: int) -> None:
        with open(self.path, "rb") as file:
            file.seek(offset)
            for line in file:
                if not line.endswith(b"\n"):
                    break
                # The format is the CLI's own business: a record that is not understood says nothing.
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    record = json.loads(line)
                    event = self.profile.event(record)
                    if event:
                        self._add(event, record.get("timestamp"), offset)
                self._offset = offset = offset + len(line)

    def _add(self, event: Event, stamp: str, offset: int) -> None:
        if event.kind == "prompt":
            started = datetime.fromisoformat(stamp.replace("Z", "+00:00")).timestamp()
            self._turns.append(Turn(event.text, started, offset))
            return
        turn = self._turns.pop() if self._turns else Turn()
        if event.kind == "work":
            turn = turn._replace(reply="", ending="", error="")
        elif event.kind == "reply":  # one message may come as several records, or as the same one again
            again = turn.ending or event.text == turn.reply
            reply = event.text if again else f"{turn.reply}\n{event.text}".lstrip("\n")
            turn = turn._replace(reply=reply, ending="", error="")
        elif event.kind == "end":
            turn = turn._replace(reply=event.text or turn.reply, ending=turn.ending or "end")
        else:
            turn = turn._replace(reply="", ending=event.kind, error=event.text)
        self._turns.append(turn)


def changed_at(path: str | Path) -> int:
    """In nanoseconds; 0 for a file that is not there."""
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def newest(paths: Iterable[Path], since: float = 0.0, count: int = 40) -> list[Path]:
    dated = sorted(((changed_at(path) / 1e9, path) for path in paths), reverse=True)
    return [path for changed, path in dated[:count] if changed >= since - 1]
