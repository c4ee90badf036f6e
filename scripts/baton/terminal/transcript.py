"""Following a CLI's transcript, which has each reply as the model wrote it."""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from baton.base.usage import Usage
from baton.replies import parts
from baton.replies.parts import Said
from baton.terminal.profile import Call, Event, Profile, Record

LOOK_BACK = 16 * 1024 * 1024  # how much of a long transcript's end is read at first
# The format is the CLI's own business: a record that is not understood says nothing.
_NOT_UNDERSTOOD = (ValueError, LookupError, TypeError, AttributeError)


class Turn(NamedTuple):
    prompt: str = ""
    started: float = 0.0
    offset: int = 0  # of its prompt in the file
    reply: str = ""  # the last message, once no tool call follows it
    ending: str = ""  # end, error or interrupted
    error: str = ""
    earlier: Sequence[Said] = ()  # its messages before `reply`
    tools: Mapping[str, str] = {}  # what each of its tool calls does, by id

    def whole_reply(self, has_file: bool) -> str:
        return parts.whole_reply([*self.earlier, Said(self.reply)], has_file) if self.reply else ""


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

    def usage(self, count: int) -> Usage:
        """What the first `count` turns cost."""
        turns = self.turns()
        if not turns:
            return Usage()
        end = turns[count].started if turns[count:] else math.inf
        return _usage(self.profile, self.path, turns[0].offset, turns[0].started, end)

    def _read(self, offset: int) -> None:
        for line in _lines(self.path, offset):
            with suppress(*_NOT_UNDERSTOOD):
                record = json.loads(line)
                if event := self.profile.event(record):
                    self._add(event, record, offset)
                if self._turns and (tools := self.profile.tool_calls(record)):
                    self._turns[-1] = self._turns[-1]._replace(tools={**self._turns[-1].tools, **tools})
            self._offset = offset = offset + len(line)

    def _add(self, event: Event, record: Record, offset: int) -> None:
        if event.kind == "prompt":
            self._turns.append(Turn(event.text, _time(record), offset))
            return
        turn = self._turns.pop() if self._turns else Turn()
        if event.kind == "work":
            spoken = filter(None, dict.fromkeys([turn.reply, event.text]))  # Gemini records a message twice
            earlier = [*turn.earlier, *map(Said, spoken)]
            parts.note_tool_call(earlier)
            turn = turn._replace(reply="", ending="", error="", earlier=earlier)
        elif event.kind == "remark":
            turn = turn._replace(earlier=[*turn.earlier, Said(event.text)])
        elif event.kind == "reply":  # one message may come as several records, or as the same one again
            again = turn.ending or event.text == turn.reply
            reply = event.text if again else f"{turn.reply}\n{event.text}".lstrip("\n")
            earlier = [*turn.earlier, *([Said(turn.reply)] if turn.ending and turn.reply != reply else [])]
            turn = turn._replace(reply=reply, ending="", error="", earlier=earlier)
        elif event.kind == "end":
            earlier = [message for message in turn.earlier if message.text != event.text]
            turn = turn._replace(reply=event.text or turn.reply, ending=turn.ending or "end", earlier=earlier)
        else:
            turn = turn._replace(reply="", ending=event.kind, error=event.text)
        self._turns.append(turn)


def usage_since(profile: Profile, session: str, env: Mapping[str, str], start: float) -> Usage:
    """What a conversation has cost since a time, by the CLI's own files: for a turn that reported nothing."""
    path = profile.transcript_of(session, env) if re.fullmatch(r"[\w-]{1,100}", session) else None
    return _usage(profile, path, 0, start, math.inf) if path else Usage()


def _usage(profile: Profile, transcript: Path, offset: int, start: float, end: float) -> Usage:
    """The calls to the model between two times, those of sub-agents included."""
    calls, others = {}, newest(profile.subagent_transcripts(transcript), start, count=1000)
    for path, first in [(transcript, offset), *((path, 0) for path in others)]:
        for line in _lines(path, first):
            with suppress(*_NOT_UNDERSTOOD):
                record = json.loads(line)
                if (call := profile.call(record)) and start <= _time(record) < end:
                    calls[call.id] = call
    return usage_of(calls.values())


def usage_of(calls: Iterable[Call]) -> Usage:
    return Usage(*map(sum, zip(*((call.input, call.output, call.cached) for call in calls))))


def _lines(path: Path, offset: int) -> Iterator[bytes]:
    """Those that are whole."""
    with suppress(OSError), open(path, "rb") as file:
        file.seek(offset)
        yield from (line for line in file if line.endswith(b"\n"))


def _time(record: Record) -> float:
    return datetime.fromisoformat(record["timestamp"].replace("Z", "+00:00")).timestamp()


def changed_at(path: str | Path) -> int:
    """In nanoseconds; 0 for a file that is not there."""
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def newest(paths: Iterable[Path], since: float = 0.0, count: int = 40) -> list[Path]:
    dated = sorted(((changed_at(path) / 1e9, path) for path in paths), reverse=True)
    return [path for changed, path in dated[:count] if changed >= since - 1]
