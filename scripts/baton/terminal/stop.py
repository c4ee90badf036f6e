"""Calling work off: a message that is still in the box, or a turn that runs."""

from __future__ import annotations

import os
import re
import sys
import time

from baton.base.process import table
from baton.terminal import processes
from baton.terminal.box import holds
from baton.terminal.note import digest
from baton.terminal.pane import Terminal
from baton.terminal.screen import BUSY, ERROR, EXITED, IDLE, UNKNOWN
from baton.terminal.send import Paste, erase, pauses


def erase_paste(terminal: Terminal, sending: Paste) -> None:
    """Take a message that was pasted, and never entered, out of the box."""
    screen, note = terminal.look(), terminal.note
    pasted = note.key == digest(sending.key) and not note.entered
    if pasted and terminal.profile and holds(screen, sending.text, terminal.profile):
        erase(terminal)


def interrupt(terminal: Terminal) -> bool:
    """Stop the running turn, and say whether none runs now. A dialog or a draft is left alone."""
    screen, cli, reads_lines = terminal.look(), terminal.profile, terminal.reads_lines
    working = screen.state == BUSY or (reads_lines and screen.state == UNKNOWN)
    if not cli or not working or (screen.draft and not reads_lines) or terminal.pane.synchronized:
        return screen.state in (IDLE, ERROR, EXITED)
    inserting = _shows(terminal, cli.vim_insert)
    key = "Escape"
    if reads_lines or (cli.vim_takes_escape and (inserting or _shows(terminal, cli.vim_normal))):
        key = "C-c"
        any(terminal.look() and "Ctrl+C again" not in terminal.text for _ in pauses(5))  # or it would quit
    elif inserting:  # the first Escape only leaves that mode
        terminal.type(terminal.keys("Escape"))
        any(not _shows(terminal, cli.vim_insert) for _ in pauses(10))
    if terminal.look().state in (BUSY, UNKNOWN):  # at a prompt, a second Escape would open a menu
        terminal.type(terminal.keys(key))
    stopped = any(terminal.look().state != BUSY for _ in pauses(10))
    # A turn stopped before its first word puts its prompt back in the box, a moment later.
    if stopped and not reads_lines and any(terminal.look().draft for _ in pauses(1.5)):
        erase(terminal)
    if inserting and terminal.look().draft == "" and not _shows(terminal, cli.vim_insert):
        terminal.type(terminal.keys("A"))
        any(_shows(terminal, cli.vim_insert) for _ in pauses(5))
    return stopped


def end_commands(terminal: Terminal, since: float) -> list[str]:
    """End what the pane's CLI has started since a time, also in the background. Returns what is left.

    Commands get process groups of their own, while the CLI's helpers stay in its group or are older.
    """
    if sys.platform == "win32":  # which has no tmux
        return []
    from baton.base.process import posix

    pane, since = terminal.pane, max(since, terminal.note.at if terminal.note.entered else 0)
    within = time.time() - since + 1
    listed, strays = table.everything(), posix.strays_of(pane.pid, within)
    environments = table.environments([entry.pid for entry in listed])
    cli = {process.pid for process in processes.foreground(pane)}
    started, spared = set(), {os.getpgrp()}
    for entry in listed:
        variables = environments[entry.pid]
        socket = variables.get("TMUX", "").rsplit(",", 2)[0]
        if entry.age > within or entry.pid in (pane.pid, *cli) or posix.MARK in variables:
            spared.add(entry.group)
        elif (socket, variables.get("TMUX_PANE")) == (pane.socket, pane.id) or entry.parent in cli:
            started.add(entry.group)
    left = [entry for group in started - spared for entry in posix.end_group(group)]
    return posix.names([*left, *strays])


def _shows(terminal: Terminal, mode: str) -> bool:
    return bool(re.search(mode, terminal.look().footer))
