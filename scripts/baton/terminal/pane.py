"""A live pane: which CLI it runs, and what that CLI is doing."""

from __future__ import annotations

import re
import time
from pathlib import Path

from baton.base.process import table
from baton.terminal import processes, words
from baton.terminal.lines import read_lines, read_tty
from baton.terminal.note import Note, digest, gist, read_note
from baton.terminal.processes import Process
from baton.terminal.profile import NEVER, Profile, Status, profile, profiles
from baton.terminal.screen import (
    BUSY,
    EXITED,
    IDLE,
    NEEDS_INPUT,
    UNKNOWN,
    Screen,
    last_words,
    plain,
    read_screen,
)
from baton.terminal.tmux import Command, NoPane, Pane, Tmux
from baton.terminal.transcript import Transcript, Turn, changed_at, newest

DAY = 86400
CLEARING = 10.0  # seconds after which a clear command is taken to have had its effect
DRAWING = 2.0  # seconds that a CLI which says that it is asking gets to draw its question


class Terminal:
    """One pane, followed over time. Each `look` reads it, and updates `pane`, `profile` and `status`."""

    def __init__(self, tmux: Tmux, pane: Pane, cli: str | None = None, lang: str = "en") -> None:
        self.tmux, self.pane, self.lang = tmux, pane, lang
        cli = cli or pane.launched.partition(" ")[0]
        self._asked = profile(cli) if cli else None
        self.profile: Profile | None = self._asked
        self.process: Process | None = None
        self.status: Status | None = None
        self.status_file: Path | None = None
        self.evidence = (
            "screen"  # where the last look got its state from: "screen", "status file" or "process"
        )
        self.text = ""  # the screen at the last look
        self._foreground: list[Process] = []
        self._changed = min(time.time(), pane.activity + 1)
        self._looked = False
        self._asking_since = self._box_since = 0.0
        self._transcripts: dict[Path, Transcript] = {}

    @classmethod
    def find(cls, target: str, socket: str | None = None, cli: str | None = None) -> Terminal:
        tmux = Tmux(socket)
        return cls(tmux, tmux.find(target), cli)

    @property
    def note(self) -> Note:
        return read_note(self.pane)

    @property
    def quiet(self) -> float:
        """Seconds since the screen was last seen to change."""
        return time.time() - self._changed

    @property
    def reads_lines(self) -> bool:
        return bool(self.profile and self.profile.reads_lines)

    def say(self, key: str, **values: object) -> str:
        """A wording of words.py, about this pane and its CLI."""
        cli = self.profile.name if self.profile else self.pane.command
        return words.say(self.lang, key, pane=self.pane.name, cli=cli, **values)

    def keys(self, *names: str) -> Command:
        return ["send-keys", "-t", self.pane.id, *names]

    def type(self, *commands: Command) -> None:
        """Run tmux commands that type. Copy mode is left first: it would swallow keys and split a paste."""
        self.tmux.run(["copy-mode", "-q", "-t", self.pane.id], *commands)

    def variables(self) -> dict[str, str]:
        """The environment of the CLI, or else of the pane's first program."""
        return (self.process or Process(self.pane.pid, [self.pane.command])).variables

    def status_stamp(self) -> int:
        """Changes with the CLI's own status, at the cost of one stat."""
        return changed_at(self.status_file) if self.status_file else 0

    def look(self) -> Screen:
        before = self.pane
        self.evidence = "process"
        try:
            pane, capture = self.tmux.capture(before.id, "-e")
        except NoPane:
            pane, capture = before._replace(pid=0), ""
        if pane.pid != before.pid:
            self.pane = before._replace(dead=True, claim="")
            return Screen(EXITED, self.say("closed"))
        lines = plain(capture)
        text = "\n".join(lines)
        # For a CLI only letters and digits count as a change, or its animations would never let it be quiet.
        # A plain program may show its progress as a row of dots, so there any change counts.
        news = (
            text != self.text
            if self.reads_lines
            else gist(text + pane.title) != gist(self.text + before.title)
        )
        if news and self._looked:
            self._changed = time.time()
        self._looked = True
        self.pane, self.text = pane, text
        if pane.dead:
            return Screen(EXITED, self.say("dead", shown=last_words(lines)))
        if not self.process or pane.command != before.command or not table.is_alive(self.process.pid):
            self._recognise()
        if not self.process and any(process.is_shell for process in self._foreground):
            return Screen(EXITED, self.say("left_at_shell", shown=last_words(lines)))
        if not self.profile:
            known = ", ".join(profiles())
            return Screen(UNKNOWN, self.say("unrecognised", known=known))
        self.evidence = "screen"
        if self.reads_lines:
            return self._read_lines(lines)
        return self._weigh(read_screen(capture, self.profile, pane.width), self.profile)

    def is_starting(self, screen: Screen) -> bool:
        """For a CLI that shows its box before it is ready. The only sign is that its screen comes to rest."""
        if (
            not self.profile
            or not self.profile.starts_slowly
            or self.note.key
            or screen.prompt
            or screen.reply
        ):
            return False
        self._box_since = self._box_since or (time.time() if screen.draft is not None else 0.0)
        rest = 0.7 if self.profile.trusts(Path(self.pane.cwd)) else 4.0
        return bool(self._box_since) and self.quiet < rest and time.time() - self._box_since < 3 * rest

    def is_clearing(self) -> bool:
        """Whether a paste would still be wiped by the clear command that was sent last."""
        cli, note = self.profile, self.note
        if (
            not cli
            or not cli.clears_late
            or not (note.entered and note.slash and note.head == gist(cli.clear))
        ):
            return False
        waited = time.time() - note.at
        if waited > CLEARING:
            return False
        new = any(
            changed_at(file.path) / 1e9 > note.at and not file.turns() for file in self.transcripts(note.at)
        )
        return min(waited, self.quiet) < (0.5 if new else 3)

    def _recognise(self) -> None:
        self._foreground = processes.foreground(self.pane)
        candidates = [self._asked] if self._asked else list(profiles().values())
        self.profile, self.process, self.status_file = self._asked, None, None
        for process in self._foreground:
            for candidate in candidates:
                if re.search(candidate.program, process.program):
                    self.profile, self.process = candidate, process
                    self.status_file = candidate.status_file(process)
                    return

    def _weigh(self, screen: Screen, cli: Profile) -> Screen:
        """Combine the screen, the title and the CLI's status file.

        Each of them lags at times. So if any one shows a question or work, that outranks the rest.
        """
        self.status = cli.status(self.status_file) if self.status_file else None
        said = self.status.state if self.status else ""
        if screen.state == EXITED and self.process:  # it is alive, whatever its screen resembles
            screen = Screen(UNKNOWN, screen.detail)
        if said:
            self.evidence = "status file"
        asking = said == NEEDS_INPUT or re.match(cli.waiting_title, self.pane.title)
        self._asking_since = (self._asking_since or self._changed) if asking else 0.0
        if screen.state == NEEDS_INPUT:
            return screen
        if asking and (screen.draft is None or time.time() - self._asking_since > DRAWING):
            return Screen(NEEDS_INPUT, last_words(plain(self.text), 12))
        if asking or said == BUSY or re.match(cli.busy_title, self.pane.title):
            return screen._replace(state=BUSY)
        if (
            screen.state == UNKNOWN
            and screen.draft is not None
            and (said or self.process and not self.status_file)
        ):
            return screen._replace(state=IDLE)  # its status file or its title would have shown work
        return screen

    def _read_lines(self, visible: list[str]) -> Screen:
        pane, note = self.pane, self.note
        occupied = bool(self._foreground) and all(process.is_occupied for process in self._foreground)
        tty = read_tty(pane.tty)._replace(occupied=occupied)
        if any(process.threads != 1 for process in self._foreground):
            tty = tty._replace(reading=False)  # one thread may read while another works
        try:
            lines = plain(self.tmux.capture(pane.id, "-J", "-S", str(note.row - pane.history))[1])
        except NoPane:
            lines = visible
        cursor_line = visible[pane.cursor_y] if pane.cursor_y < len(visible) else ""
        screen = read_lines(lines, cursor_line, note, tty, min(self.quiet, time.time() - note.at))
        return screen._replace(conversation=f"{cursor_line} {pane.history + pane.cursor_y}")

    def transcripts(self, since: float = 0.0) -> list[Transcript]:
        """The transcripts that may be this pane's, newest first. Only a status file says which one is."""
        if not self.profile or not self.process:
            return []
        if self.status and self.status.transcript:
            paths = [self.status.transcript]
        else:
            paths = newest(self.profile.transcripts(self.process, self.pane.cwd), since)
        known = self._transcripts
        self._transcripts = {path: known.get(path) or Transcript(path, self.profile) for path in paths}
        return list(self._transcripts.values())

    def last_turn(self, screen: Screen) -> Turn | None:
        """The transcript's record of the turn on the screen. Of several transcripts, the text picks one."""
        since = self.note.at if self.note.entered else time.time() - DAY
        turns = [turns[-1] for transcript in self.transcripts(since) if (turns := transcript.turns())]
        if self.status:
            return turns[0] if turns else None
        shown = gist(screen.reply)[-200:]
        prompt = gist(screen.prompt)[:20]
        fitting = [
            turn
            for turn in turns
            if shown and gist(turn.reply)[-200:] == shown and prompt in gist(turn.prompt)
        ]
        # The CLI renders Markdown, which may hide words of the reply. Then the prompt alone must do.
        if not fitting and shown and prompt and self.shows_last_send(screen):
            note = self.note
            fitting = [
                turn for turn in turns if turn.started >= note.at and gist(turn.prompt).endswith(note.tail)
            ]
        return fitting[0] if len({turn.reply for turn in fitting}) == 1 else None

    def shows_last_send(self, screen: Screen) -> bool:
        """False when a person has been seen to send something after Baton did."""
        folded = self.profile and re.match(self.profile.folded_paste, screen.prompt)
        return self.note.entered and bool(folded or self.note.head.startswith(gist(screen.prompt)[:20]))

    def fingerprint(self) -> str:
        """Changes when the agent gets on with its work, and not when a spinner turns or a timer ticks."""
        self.look()
        spinner = self.profile.spinner if self.profile else NEVER
        lines = [line for line in self.text.split("\n") if not re.match(spinner, line)]
        shown = gist(re.sub(r"\b\d+[hms]\b", "", "\n".join(lines)))
        own = self.status and self.status.transcript
        return digest(f"{shown} {changed_at(own) if own else self.pane.history}")
