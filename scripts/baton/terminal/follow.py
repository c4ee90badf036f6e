"""Following one message's turn to its end, calling tmux only when something has changed."""

from __future__ import annotations

import os
import re
import time
from pathlib import Path
from typing import NamedTuple

from baton.core import markers
from baton.core.results import read_result
from baton.terminal.detect import CATCH_UP
from baton.terminal.note import digest, gist
from baton.terminal.pane import Terminal
from baton.terminal.processes import is_alive
from baton.terminal.screen import BUSY, ERROR, EXITED, IDLE, NEEDS_INPUT, UNKNOWN, Screen
from baton.terminal.tmux import Pane, Tmux
from baton.terminal.transcript import Transcript, Turn

LONGEST_TRUST = 20.0  # seconds after which the screen is read although nothing seems to have changed


class Progress(NamedTuple):
    state: str  # a screen's state; idle means that the turn has ended
    reply: str = ""
    detail: str = ""


class Survey:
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

    def __init__(self, terminal: Terminal, survey: Survey, tag: str, sent_at: float, result: Path) -> None:
        self.terminal, self._survey, self._tag, self._sent_at = terminal, survey, tag, sent_at
        self._result = str(result)
        self.transcript: Transcript | None = None
        self.offset = 0  # of the message in its transcript
        self._signs: object = None
        self._last = Progress(UNKNOWN)
        self._due = self._idle_since = 0.0
        self._stirred = time.monotonic()

    def poll(self) -> Progress:
        now, signs = time.monotonic(), self._cheap_signs()
        if signs != self._signs:
            self._stirred = now
        elif now < self._due:
            return self._last
        self._signs, self._last = signs, self._look()
        # The screen follows the files by a moment, so looks come thick after a change and thin out.
        self._due = now + min(
            max(0.02, (now - self._stirred) * (0.2 if self._expecting() else 3)), LONGEST_TRUST
        )
        return self._last

    def _expecting(self) -> bool:
        """Whether the screen may be about to show the end: the files say so, or cannot say."""
        turn = self._turn()
        return time.monotonic() - self._stirred < 5 and bool(
            self._idle_since or not turn or self._has_ended(turn)
        )

    def _has_ended(self, turn: Turn) -> bool:
        cli = self.terminal.profile
        return turn.ending in ("end", "error") or bool(turn.reply and cli and not cli.ends_turns)

    def _cheap_signs(self) -> tuple[object, ...]:
        terminal, turn = self.terminal, self._turn()
        alive = is_alive(terminal.process.pid if terminal.process else terminal.pane.pid)
        if terminal.status:
            changes: object = _changed(str(terminal.status_file))
        else:
            age = min(2.5, max(0.2, (time.monotonic() - self._stirred) / 4)) if not turn else 2.5
            outline = self._survey.outline(terminal.pane.id, age)
            changes = outline[:3] if turn else outline
        return alive, changes, turn and (turn.ending, self._has_ended(turn)), _changed(self._result)

    def _turn(self) -> Turn | None:
        """The message's turn or, if a person stopped it, the one in which they carried it on."""
        turns = self.transcript.turns() if self.transcript else []
        turns = [turn for turn in turns if turn.offset >= self.offset]
        for turn in turns[:-1]:
            if (
                turn.ending == "error"
                or _is_answer(turn.reply)
                or (turn.ending == "end" and self._is_mine(turn))
            ):
                return turn
        return turns[-1] if turns else None

    def _is_mine(self, turn: Turn) -> bool:
        return self._tag in turn.prompt[: len(self._tag) + 100]

    def _find_transcript(self) -> None:
        for transcript in self.terminal.transcripts(self._sent_at - 2):
            for turn in filter(self._is_mine, transcript.turns()):
                self.transcript, self.offset = transcript, turn.offset

    def _look(self) -> Progress:
        screen = self.terminal.look()
        if not self.transcript:
            self._find_transcript()
        turn = self._turn()
        resting = screen.state in (IDLE, ERROR)
        self._idle_since = (self._idle_since or time.monotonic()) if resting else 0.0
        if turn and self._is_over(turn, screen):
            if turn.ending == "error":
                return Progress(ERROR, detail=turn.error)
            waits = self.terminal.status and self.terminal.status.background and not _is_answer(turn.reply)
            return Progress(BUSY if waits and resting and not self._has_result() else IDLE, turn.reply)
        if not resting:
            return self._unfinished(screen)
        return self._from_screen(screen, turn)

    def _is_over(self, turn: Turn, screen: Screen) -> bool:
        overtaken = self.transcript and self.transcript.turns()[-1] != turn
        return self._has_ended(turn) and (screen.state in (IDLE, ERROR, EXITED) or bool(overtaken))

    def _has_result(self) -> bool:
        return bool(markers.ending(read_result(Path(self._result)).text))

    def _unfinished(self, screen: Screen) -> Progress:
        if screen.state == UNKNOWN and self._reads_lines() and self._has_result():
            return Progress(IDLE, screen.reply)
        return Progress(screen.state, detail=screen.detail)

    def _reads_lines(self) -> bool:
        return bool(self.terminal.profile and self.terminal.profile.reads_lines)

    def _from_screen(self, screen: Screen, turn: Turn | None) -> Progress:
        """The pane rests, and no transcript says that the turn has ended."""
        rested = time.monotonic() - self._idle_since
        if self.terminal.note.key != digest(self._tag) and not turn:
            return Progress(UNKNOWN)  # the screen shows the answer to a later message
        if self._reads_lines():
            if _is_answer(screen.reply) or self._has_result() or (screen.reply and rested > CATCH_UP):
                return Progress(IDLE, screen.reply)
            return Progress(BUSY if rested <= CATCH_UP else UNKNOWN)
        stopped = screen.ending == "interrupted" or bool(turn and turn.ending == "interrupted")
        if rested < CATCH_UP and (self.terminal.process or rested < 0.3):
            return Progress(BUSY)
        if stopped or (screen.draft and not (turn or screen).reply):
            name = self.terminal.pane.name
            return Progress(
                NEEDS_INPUT, detail=f"The turn was interrupted. Tell the agent in {name} how to go on."
            )
        if screen.state == ERROR:
            return Progress(ERROR, detail=screen.detail)
        shown = not screen.prompt or re.match(r"\[Pasted|" + re.escape(self._tag[:20]), screen.prompt)
        return (
            Progress(IDLE, screen.reply)
            if (turn or shown) and (screen.reply or screen.ending)
            else Progress(UNKNOWN)
        )


def _is_answer(reply: str) -> bool:
    return bool(markers.ending(reply) or markers.handoff(reply))


def _changed(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0
