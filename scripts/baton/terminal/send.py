"""Sending a message exactly once: wait until ready, paste, see it arrive, press Enter, see it taken."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from baton.base import locks
from baton.base.errors import BatonError
from baton.base.files import MIB
from baton.base.text import one_line, printable
from baton.terminal.box import as_typed, holds, refusal
from baton.terminal.lines import is_listening, read_tty
from baton.terminal.note import Note, digest, gist
from baton.terminal.pane import Terminal
from baton.terminal.profile import Profile
from baton.terminal.screen import BUSY, ERROR, EXITED, IDLE, NEEDS_INPUT, UNKNOWN, Screen

SENT, DRAFT, REJECTED, STUCK, PENDING = "sent", "draft", "rejected", "stuck", "pending"
PATIENCE = 30.0  # seconds that a CLI gets to show a paste, and again to take it
ECHO = 2.0  # seconds after which a line reader that has read a text is taken not to echo it


class Paste(NamedTuple):
    """A message, made fit to be pasted into a pane."""

    text: str
    key: str  # a message is entered once for each key, however often it is delivered
    slash: bool = False  # meant as a slash command
    loaded: str = ""  # see Note


class Delivery(NamedTuple):
    state: str  # SENT, DRAFT, REJECTED, STUCK or PENDING, or the state of a screen that is in the way
    reason: str

    @property
    def sent(self) -> bool:
        return self.state == SENT

    @property
    def passing(self) -> bool:
        """Whether waiting may help."""
        return self.state in (BUSY, UNKNOWN, PENDING)


def message(text: str, slash: bool = False, key: str = "", loaded: str = "") -> Paste:
    """Control codes are dropped: one could end the paste early, and submit the rest as a second message."""
    if len(text.encode("utf-8", "replace")) > MIB:
        raise BatonError(
            "the text is over the limit of 1,024 KiB. Put it in a file, and send the file's path."
        )
    text = printable(text.replace("\r\n", "\n").replace("\r", "\n")).strip("\n").rstrip()
    if not text:
        raise BatonError("the text is empty. Give some text to send.")
    if slash and not text.startswith("/"):
        raise BatonError(
            f"{one_line(text, 40)!r} is no slash command. Start it with a slash, or send it as text."
        )
    return Paste(text, key or os.urandom(8).hex(), slash, loaded)


def pauses(seconds: float) -> Iterator[None]:
    """Yields at once, then after pauses that grow, and a last time when the seconds are up."""
    start = time.monotonic()
    yield
    while (spent := time.monotonic() - start) < seconds:
        time.sleep(min(max(0.005, spent / 10), 0.2, seconds - spent))
        yield


@contextmanager
def exclusive(terminal: Terminal, wait: float) -> Iterator[bool]:
    """Keep other senders out of the pane. False if one was still there after `wait` seconds."""
    path, held = f"{terminal.pane.socket}.{terminal.pane.id[1:]}.baton-lock", None
    for _ in pauses(wait):
        if (held := locks.acquire(path, wait=False)) is not None:
            break
    try:
        yield held is not None
    finally:
        locks.release(held)


def obstacle(terminal: Terminal, screen: Screen) -> Delivery | None:
    """What keeps a new message out of the pane now."""
    pane = terminal.pane
    if screen.state == EXITED:
        return Delivery(EXITED, screen.detail if terminal.evidence == "process" else terminal.say("at_shell"))
    if screen.state == NEEDS_INPUT:
        return Delivery(NEEDS_INPUT, terminal.say("dialog", shown=screen.detail))
    if pane.input_off or pane.synchronized:
        return Delivery(NEEDS_INPUT, terminal.say("input_off" if pane.input_off else "synchronized"))
    if screen.state == BUSY:
        return Delivery(BUSY, terminal.say("busy"))
    if screen.draft:
        return Delivery(DRAFT, terminal.say("draft", draft=one_line(screen.draft, 80)))
    if not terminal.profile:
        return Delivery(UNKNOWN, screen.detail)
    if terminal.is_starting(screen) or terminal.is_clearing():
        return Delivery(BUSY, terminal.say("starting"))
    listening = terminal.reads_lines and is_listening(screen, terminal.quiet)
    if screen.state not in (IDLE, ERROR) and not listening:
        return Delivery(UNKNOWN, terminal.say("no_prompt", shown=screen.detail))
    return None


def deliver(terminal: Terminal, sending: Paste, wait: float, linger: float = 2 * PATIENCE) -> Delivery:
    """Wait up to `wait` seconds for the pane, then up to `linger` to see the message through.

    Call it inside `exclusive`. After `pending`, or a crash, call it again with the same message.
    """
    for _ in pauses(wait):
        result = _step(terminal, sending)
        if result.state not in (BUSY, UNKNOWN):
            break
    for _ in pauses(linger):
        if result.state != PENDING or (result := _step(terminal, sending)).state != PENDING:
            break
    return result


def _step(terminal: Terminal, sending: Paste) -> Delivery:
    screen = terminal.look()
    note, cli = terminal.note, terminal.profile
    if cli and note.key == digest(sending.key):
        return (_confirm if note.entered else _enter)(terminal, cli, screen, sending)
    if note.has_entered(sending.key):
        return Delivery(SENT, terminal.say("taken_earlier"))
    blocked = obstacle(terminal, screen)
    if blocked and blocked.state == DRAFT and note.key and not note.entered and time.time() - note.at < 5:
        return Delivery(BUSY, terminal.say("other_sender"))
    if blocked or not cli:
        return blocked or Delivery(UNKNOWN, screen.detail)
    return _paste(terminal, cli, sending)


def _paste(terminal: Terminal, cli: Profile, sending: Paste) -> Delivery:
    line_limit = read_tty(terminal.pane.tty).line_limit if cli.reads_lines else 0
    if reason := refusal(sending.text, sending.slash, cli, line_limit):
        return Delivery(REJECTED, terminal.say(reason, text=sending.text.strip(), limit=line_limit))
    pane, words = terminal.pane, gist(sending.text)
    note = Note(
        key=digest(sending.key),
        entered=bool(line_limit),
        at=time.time(),
        slash=sending.slash,
        head=words[:40],
        tail=words[-60:],
        row=pane.history + pane.cursor_y,
        loaded=sending.loaded,
        earlier=terminal.note.entered_keys(),
    )
    # Loaded in a call of its own, since a sender killed while writing would leave half a text.
    buffer = f"baton-{pane.id[1:]}"
    terminal.tmux.run(["load-buffer", "-b", buffer, "-"], stdin=as_typed(sending.text, sending.slash, cli))
    paste = ["paste-buffer", "-p", "-d", "-b", buffer, "-t", pane.id]
    # Where the terminal collects whole lines for the program, Enter can go with the text and is never missed.
    # A program that reads single keys gets it only once the text has been seen to arrive.
    enter = [terminal.keys("Enter")] if line_limit else []
    terminal.type(paste, *enter, note.write(pane))
    return Delivery(PENDING, terminal.say("unseen"))


def _enter(terminal: Terminal, cli: Profile, screen: Screen, sending: Paste) -> Delivery:
    note = terminal.note
    if not screen.draft and _was_submitted(terminal, note):  # a person found it in the box, and sent it
        terminal.tmux.run(note._replace(entered=True).write(terminal.pane))
        return Delivery(SENT, terminal.say("others_enter"))
    if screen.state in (EXITED, NEEDS_INPUT, BUSY) and (blocked := obstacle(terminal, screen)):
        return blocked._replace(state=PENDING) if screen.state == BUSY else blocked
    if holds(screen, sending.text, cli) or (cli.reads_lines and time.time() - note.at > ECHO):
        return _press_enter(terminal, cli, screen)
    if time.time() - note.at < PATIENCE:
        return Delivery(PENDING, terminal.say("unseen"))
    if screen.draft:
        return Delivery(DRAFT, terminal.say("mixed_draft"))
    return Delivery(STUCK, terminal.say("vanished"))


def _press_enter(terminal: Terminal, cli: Profile, screen: Screen) -> Delivery:
    if cli.enter_delay:
        time.sleep(cli.enter_delay)
        screen = terminal.look()
    if (screen.draft or cli.reads_lines) and screen.state not in (BUSY, EXITED, NEEDS_INPUT):
        note = terminal.note._replace(entered=True, at=time.time(), breaks=_breaks(screen))
        note = note._replace(conversation=_conversation(screen), enters=note.enters + 1)
        terminal.type(terminal.keys("Enter"), note.write(terminal.pane))
    return Delivery(PENDING, terminal.say("untaken"))


def _breaks(screen: Screen) -> int:
    """The empty lines at the end of the box."""
    draft = screen.draft or ""
    return len(draft) - len(draft.rstrip("\n"))


def _conversation(screen: Screen) -> str:
    return digest(gist(screen.conversation)[-200:])


def _was_submitted(terminal: Terminal, note: Note) -> bool:
    """Whether the transcript has the text. It is slow to read, so the screen gets a moment first."""
    if note.slash or time.time() - note.at < 0.2:
        return False
    turns = [turn for transcript in terminal.transcripts(note.at) for turn in transcript.turns()]
    return any(turn.started >= note.at and note.head in gist(turn.prompt[:2000]) for turn in turns)


def _is_taken(terminal: Terminal, cli: Profile, screen: Screen, sending: Paste) -> bool:
    """An empty box is not enough: a CLI may drop a text, or look idle for seconds while it digests one."""
    note = terminal.note
    if cli.reads_lines:
        left = holds(screen, sending.text, cli) and _conversation(screen) == note.conversation
        return not left and not read_tty(terminal.pane.tty).unread
    if holds(screen, sending.text, cli):
        return False
    if re.search(cli.queued, terminal.text, re.M):
        return False
    if screen.state in (BUSY, NEEDS_INPUT) or (
        sending.slash and (screen.state != UNKNOWN or screen.draft == "")
    ):
        return True
    if (screen.reply or screen.ending) and _conversation(screen) != note.conversation:
        return True
    # A quick turn may leave the screen just as the one before did.
    unrecorded = not terminal.process and screen.state == IDLE
    return _was_submitted(terminal, note) or (unrecorded and time.time() - note.at > 5)


def _confirm(terminal: Terminal, cli: Profile, screen: Screen, sending: Paste) -> Delivery:
    note, held = terminal.note, holds(screen, sending.text, cli)
    if sending.slash and screen.ending == "rejected" and sending.text.split()[0] in screen.detail:
        if held:
            erase(terminal)
        return Delivery(REJECTED, terminal.say("command_refused", shown=screen.detail))
    if _is_taken(terminal, cli, screen, sending):
        return Delivery(SENT, terminal.say("taken"))
    if screen.state == EXITED:
        return Delivery(EXITED, terminal.say("exited_at_enter", cause=screen.detail))
    if held and _missed_enter(terminal, cli, screen):
        return _press_enter(terminal, cli, screen)
    # A queued message will be taken in the end, so giving it up would invite a second copy.
    hope = time.time() - note.at < PATIENCE or re.search(cli.queued, terminal.text, re.M)
    return Delivery(PENDING if hope else STUCK, terminal.say("untaken"))


def _missed_enter(terminal: Terminal, cli: Profile, screen: Screen) -> bool:
    """Whether the CLI is seen to have missed Enter. Pressed again on a guess, it could answer a dialog."""
    note = terminal.note
    if cli.reads_lines:
        return note.enters == 1 and time.time() - note.at > 1 and read_tty(terminal.pane.tty).reading
    return bool(cli.enter_delay) and _breaks(screen) > note.breaks  # it was taken for a line break


def erase(terminal: Terminal) -> None:
    """Empty the box of text that is not a person's. Ctrl-C would do it, but makes an empty Codex quit."""
    for _ in pauses(10):
        screen = terminal.look()
        if not (draft := screen.draft):
            return
        if terminal.profile and re.search(terminal.profile.vim_normal, screen.footer):
            terminal.type(terminal.keys("A"))
        # Claude Code takes a longer burst of keys for a paste.
        terminal.type(terminal.keys(*["C-k", "C-u", "BSpace"] * 10))
        any(terminal.look().draft != draft for _ in pauses(1))
