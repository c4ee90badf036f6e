"""Deciding whether work is done, from a reply, a captured screen or a live pane."""

from __future__ import annotations

import glob
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from baton.base.results import read_result
from baton.replies import markers
from baton.terminal.lines import Tty, read_lines
from baton.terminal.note import Note
from baton.terminal.pane import Terminal
from baton.terminal.profile import Profile
from baton.terminal.screen import BUSY, ERROR, IDLE, UNKNOWN, Screen, plain, read_screen
from baton.terminal.send import pauses

CATCH_UP = 2.0  # seconds for which a transcript may lag behind the screen
STABLE = 1.0  # seconds without change, for a screen on which no line ends the turn
BETWEEN_STEPS = 0.3  # seconds for which a CLI may look idle between a message and its tool call


class Detection(NamedTuple):
    evidence: str
    done: bool = False
    marker: str | None = None
    handoff: markers.Handoff | None = None
    state: str | None = None  # only for screens and panes
    detail: str = ""  # the question, or the error
    reply: str = ""


def judge_reply(reply: str, source: str = "reply") -> Detection:
    marker, handoff = markers.ending(reply), markers.handoff(reply)
    if marker:
        done = marker.kind == markers.DONE
        return Detection(f"marker in {source}", done, marker.kind, handoff if done else None, reply=reply)
    if handoff:
        return Detection(f"handoff in {source}", True, handoff=handoff, reply=reply)
    return Detection("no marker or handoff", reply=reply)


def judge_capture(capture: str, cli: Profile) -> Detection:
    if cli.reads_lines:
        lines = plain(capture)
        screen = read_lines(lines, lines[-1], Note(), Tty(), STABLE)
    else:
        screen = read_screen(capture, cli)
    if screen.state != IDLE:
        return Detection("screen", state=screen.state, detail=screen.detail)
    return _judge_idle(
        screen, screen.reply, "screen", "duration line" if screen.ending == "duration" else "screen"
    )


def _judge_idle(screen: Screen, reply: str, source: str, ended_by: str) -> Detection:
    detection = judge_reply(reply, source)._replace(state=IDLE)
    if detection.done or detection.marker:
        return detection
    return detection._replace(
        evidence=ended_by, detail="interrupted" if screen.ending == "interrupted" else ""
    )


def judge_pane(terminal: Terminal, expect: str = "", wait: float = 0.0) -> Detection:
    """Wait up to `wait` seconds for the turn to end. `expect` is a glob for a file that it should write."""
    began = time.time()
    for _ in pauses(wait + CATCH_UP + 1):
        detection, settled = _judge_now(terminal, expect, began)
        if settled and (detection.state not in (BUSY, UNKNOWN) or time.time() - began >= wait):
            break
    return detection


def _judge_now(terminal: Terminal, expect: str, began: float) -> tuple[Detection, bool]:
    """The detection, and whether it is too late for better evidence to turn up."""
    screen = terminal.look()
    if screen.state not in (IDLE, ERROR):
        return Detection(terminal.evidence, state=screen.state, detail=screen.detail), True
    turn = terminal.last_turn(screen)
    if screen.state == ERROR or (turn and turn.ending == "error"):
        said = turn.error if turn else ""
        return Detection("transcript" if said else "screen", state=ERROR, detail=said or screen.detail), True
    cli, note = terminal.profile, terminal.note
    # The screen may be a turn ahead of the transcript, whose last reply is then an old one.
    if turn and note.entered and not note.slash and turn.started < note.at - 0.05:
        turn = None
    if turn and (turn.ending or turn.reply):
        detection = _judge_idle(screen, turn.reply, "transcript", "transcript")
        patience = 0 if turn.ending else CATCH_UP if cli and cli.ends_turns else BETWEEN_STEPS
    else:
        timed = screen.ending == "duration"
        detection = _judge_idle(screen, screen.reply, "screen", "duration line" if timed else "stable screen")
        recorded = terminal.process and (screen.reply or timed)
        patience = STABLE if recorded or not (timed or detection.done) else 0
    if expect and screen.ending != "interrupted":
        sent_at = note.at if terminal.shows_last_send(screen) else began
        detection = _with_file(detection, expect, (turn and turn.started) or sent_at)
    return detection, terminal.quiet >= patience


def _with_file(detection: Detection, expect: str, since: float) -> Detection:
    """A marker in a file that the turn wrote outranks the reply's; the bare file is only a fallback."""
    written = []
    for path in {expect, *glob.iglob(expect, recursive=True)}:
        with suppress(OSError):
            # A file's clock ticks more coarsely than the one that dated the turn.
            if os.path.isfile(path) and os.path.getsize(path) and os.path.getmtime(path) >= since - 0.01:
                written.append((os.path.getmtime(path), path))
    if not written:
        return detection
    found = judge_reply(read_result(Path(os.path.realpath(max(written)[1]))).text, "result file")
    if found.marker:
        handoff = (found.handoff or detection.handoff) if found.done else None
        return found._replace(state=IDLE, handoff=handoff, reply=detection.reply)
    return (
        detection
        if detection.done or detection.marker
        else detection._replace(done=True, evidence="expected file")
    )
