"""Following one message's turn to its end, calling tmux only when something has changed."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import NamedTuple

from baton.base.process.table import is_alive
from baton.base.results import read_result
from baton.replies import markers
from baton.terminal.detect import BETWEEN_STEPS, CATCH_UP
from baton.terminal.note import digest, gist
from baton.terminal.pane import Terminal
from baton.terminal.screen import BUSY, ERROR, EXITED, IDLE, NEEDS_INPUT, UNKNOWN, Screen
from baton.terminal.tmux import Pane, Tmux
from baton.terminal.transcript import Transcript, Turn, changed_at

LISTING_AGE = 3.0  # seconds for which one listing of the panes is reused, once they have stopped changing
BACKGROUND = 60.0  # seconds to wait for a background command that the reply does not speak of
LONGEST_TRUST = 20.0  # seconds after which the screen is read although nothing seems to have changed


class Progress(NamedTuple):
    state: str  # a screen's state; idle means that the turn has ended
    reply: str = ""
    detail: str = ""


class PaneListing:
    """One listing of a server's panes, shared by everything that waits on that server."""

    def __init__(self, tmux: Tmux) -> None:
        self.tmux = tmux
        self._panes: dict[str, Pane] = {}
        self._taken = 0.0

    def outline(self, pane_id: str, age: float) -> tuple[object, ...]:
        """Changes when the pane scrolls, its cursor moves or its title says something new."""
        if time.monotonic() - self._taken > age:
            self._panes, self._taken = {pane.id: pane for pane in self.tmux.panes()}, time.monotonic()
        pane = self._panes.get(pane_id)
        return (pane.dead, pane.command, gist(pane.title), pane.history, pane.cursor_y) if pane else ()


class Follower:
    """`tag` starts the message, and `result` is a file in which the agent may answer."""

    def __init__(
        self, terminal: Terminal, listing: PaneListing, tag: str, sent_at: float, result: Path
    ) -> None:
        self.terminal, self._listing, self._tag, self._sent_at = terminal, listing, tag, sent_at
        self._result = str(result)
        self.transcript: Transcript | None = None
        self.offset = 0  # of the message in its transcript
        self._signs: object = None
        self._last = Progress(UNKNOWN)
        self._due = self._idle_since = 0.0
        self._stirred = time.monotonic()

    @property
    def error(self) -> str:
        turn = self._turn()
        return turn.error if turn else ""

    @property
    def tool_calls(self) -> list[str] | None:
        """What each of the turn's tool calls does. None if they cannot be seen."""
        if not self.transcript or not self.transcript.profile.shows_tools:
            return None
        return [call for turn in self._turns() for call in turn.tools.values()]

    def poll(self) -> Progress:
        now, signs = time.monotonic(), self._cheap_signs()
        if signs != self._signs:
            self._stirred = now
        elif now < self._due:
            return self._last
        self._signs, self._last = signs, self._look()
        # The screen changes a moment after the CLI's files do, so look often after a change, then less so.
        calm, turn = now - self._stirred, self._turn()
        ending = calm < 5 and (self._idle_since or not turn or self._has_ended(turn))
        self._due = now + min(max(0.02, calm / 5 if ending else calm * 3), LONGEST_TRUST)
        return self._last

    def _has_ended(self, turn: Turn) -> bool:
        cli = self.terminal.profile
        return turn.ending in ("end", "error") or bool(turn.reply and cli and not cli.ends_turns)

    def _cheap_signs(self) -> tuple[object, ...]:
        terminal, turn = self.terminal, self._turn()
        alive = is_alive(terminal.process.pid if terminal.process else terminal.pane.pid)
        if terminal.status:
            changes: object = terminal.status_stamp()
        elif turn:
            changes = self._listing.outline(terminal.pane.id, LISTING_AGE)[:3]
        else:
            age = min(max(0.2, (time.monotonic() - self._stirred) / 4), LISTING_AGE)
            changes = self._listing.outline(terminal.pane.id, age)
        return alive, changes, turn and (turn.ending, self._has_ended(turn)), changed_at(self._result)

    def _turns(self) -> list[Turn]:
        turns = self.transcript.turns() if self.transcript else []
        return own_turns([turn for turn in turns if turn.offset >= self.offset], self._tag)

    def _turn(self) -> Turn | None:
        return next(reversed(self._turns()), None)

    def _find_transcript(self) -> None:
        for transcript in self.terminal.transcripts(self._sent_at):
            for turn in transcript.turns():
                if _starts_with(turn, self._tag):
                    self.transcript, self.offset = transcript, turn.offset

    def _look(self) -> Progress:
        screen = self.terminal.look()
        if not self.transcript:
            self._find_transcript()
        turn = self._turn()
        resting = screen.state in (IDLE, ERROR)
        self._idle_since = (self._idle_since or time.monotonic()) if resting else 0.0
        rested = time.monotonic() - self._idle_since if resting else 0.0
        if self.terminal.reads_lines:
            return self._from_lines(screen, rested)
        if turn and self._is_over(turn, screen, rested):
            return self._from_transcript(turn)
        return (
            self._from_screen(screen, turn, rested)
            if resting
            else Progress(screen.state, detail=screen.detail)
        )

    def _is_over(self, turn: Turn, screen: Screen, rested: float) -> bool:
        if screen.state == EXITED:
            return bool(turn.ending in ("end", "error") or _is_answer(turn.reply))
        if self.transcript and any(later.offset > turn.offset for later in self.transcript.turns()):
            return True  # a later turn has begun
        if turn.ending or not turn.reply:
            return turn.ending in ("end", "error") and screen.state in (IDLE, ERROR)
        return rested > (BETWEEN_STEPS if self._has_ended(turn) and _is_answer(turn.reply) else CATCH_UP)

    def _from_transcript(self, turn: Turn) -> Progress:
        if turn.ending == "error":
            return Progress(ERROR, detail=turn.error)
        status, reply = self.terminal.status, turn.whole_reply(os.path.exists(self._result))
        if not (status and status.background and self._idle_since) or self._has_answered(turn.reply):
            return Progress(IDLE, reply)
        # The turn has ended with a command still running in the background. The CLI takes a further turn when
        # that ends, so it is waited for, though not for long: it may be a server that never ends.
        silence = time.time() - changed_at(status.transcript or "") / 1e9
        return Progress(BUSY if silence < BACKGROUND or markers.goes_on(turn.reply) else IDLE, reply)

    def _has_answered(self, reply: str) -> bool:
        written = markers.ending(read_result(Path(self._result)).text)
        return _is_answer(reply) or bool(written and written.own_line)

    def _is_latest(self) -> bool:
        """False when the screen shows the answer to a later message."""
        return self.terminal.note.key == digest(self._tag)

    def _from_lines(self, screen: Screen, rested: float) -> Progress:
        if screen.state not in (IDLE, UNKNOWN):
            return Progress(screen.state, detail=screen.detail)
        reply = screen.reply if self._is_latest() else ""
        if self._has_answered(reply) or (reply and rested > (0 if markers.ending(reply) else CATCH_UP)):
            return Progress(IDLE, reply)
        return Progress(BUSY if screen.state == IDLE and rested <= CATCH_UP else UNKNOWN)

    def _from_screen(self, screen: Screen, turn: Turn | None, rested: float) -> Progress:
        """The pane rests, and no transcript says that the turn has ended."""
        if rested < (CATCH_UP if self.terminal.process else BETWEEN_STEPS):
            return Progress(BUSY)
        # Claude Code records nothing of a turn stopped before its first word, and puts the prompt back.
        if "interrupted" in (screen.ending, turn and turn.ending) or (screen.draft and not screen.reply):
            question = self.terminal.say("interrupted")
            return Progress(NEEDS_INPUT, detail=question)
        if not turn and not (self._is_latest() and self.terminal.shows_last_send(screen)):
            return Progress(IDLE if self._has_answered("") else UNKNOWN)
        if screen.state == ERROR:
            return Progress(ERROR, detail=screen.detail)
        return Progress(IDLE, screen.reply) if screen.reply or screen.ending else Progress(UNKNOWN)


def own_turns(turns: list[Turn], tag: str) -> list[Turn]:
    """The turns that belong to the message with this tag, of `turns`, which start with that message's.

    That is one turn, unless a person interrupted it and then told the agent how to go on.
    """
    for count, turn in enumerate(turns, 1):
        is_over = turn.ending == "end" or (turn.reply and not turn.ending)
        if turn.ending == "error" or _is_answer(turn.reply) or (is_over and _starts_with(turn, tag)):
            return turns[:count]
    return turns


def _starts_with(turn: Turn, tag: str) -> bool:
    return tag in turn.prompt[: len(tag) + 100]  # a CLI may wrap a paste in tags of its own


def _is_answer(reply: str) -> bool:
    marker = markers.answer(reply)
    return bool((marker and marker.own_line) or markers.handoff(reply))
