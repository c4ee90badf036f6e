"""Finding a turn's pane again, from any process."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Optional

from baton.base.stored import Stored
from baton.core.store.model import Spec
from baton.core.store.settings import Settings
from baton.core.transport import Job, Stopping
from baton.terminal import words
from baton.terminal.follow import PaneListing
from baton.terminal.pane import Terminal
from baton.terminal.profile import profile
from baton.terminal.tmux import NoPane, Pane, Tmux
from baton.terminal.transcript import Transcript

Stage = Literal["clear", "activate", "brief", "sent"]  # the message that is next, in order


class Handle(Stopping):
    """What is stored about one turn in a pane."""

    stage = Stored[Optional[Stage]]("stage", None)  # None until the turn has its pane
    socket = Stored("socket", "")
    pane = Stored("pane", "")
    pid = Stored("pid", 0)  # pane ids start again with each tmux server, so the process must be the same too
    name = Stored("name", "")
    launched = Stored("launched", 0.0)  # when the pane was claimed, if Baton started it
    loaded = Stored("loaded", False)  # its role was activated ahead of time
    transcript_path = Stored("transcript", "")
    offset = Stored("offset", 0)  # of the brief in that file
    cli = Stored("cli", "")

    def transcript(self) -> Transcript | None:
        """From the brief on."""
        path = self.transcript_path
        return Transcript(Path(path), profile(self.cli), self.offset) if path else None


class Panes:
    """The tmux servers and panes that this process has met. It is only a cache: the handle has the facts."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = Settings(settings)
        self._listings: dict[str, PaneListing] = {}  # by socket
        self.by_tag: dict[str, Terminal] = {}

    @property
    def base(self) -> str:
        """The folder that relative paths start from."""
        return self._settings.cwd

    def listing(self, socket: str) -> PaneListing:
        if socket not in self._listings:
            path = socket and os.path.join(self.base, os.path.expanduser(socket))
            self._listings[socket] = PaneListing(Tmux(path))
        return self._listings[socket]

    def tmux(self, spec: Spec) -> Tmux:
        return self.listing(spec.get("socket") or self._settings.socket or "").tmux

    def keep(self, job: Job, tmux: Tmux, pane: Pane) -> Terminal:
        known = self.by_tag.get(job.tag)
        if not known or known.pane.pid != pane.pid:
            self.by_tag[job.tag] = Terminal(tmux, pane, job.spec.get("cli"), job.run.lang)
        return self.by_tag[job.tag]

    def of(self, job: Job) -> Terminal:
        """The pane that the turn has claimed, kept until the turn is released."""
        if job.tag not in self.by_tag:
            self.by_tag[job.tag] = self.find(job)
        return self.by_tag[job.tag]

    def find(self, job: Job) -> Terminal:
        """The same pane, looked up afresh."""
        handle = Handle(job)
        tmux = self.listing(handle.socket).tmux
        for pane in tmux.panes() if handle.pane else ():
            if (pane.id, pane.pid) == (handle.pane, handle.pid):
                return Terminal(tmux, pane, job.spec.get("cli"), job.run.lang)
        raise NoPane(words.say(job.run.lang, "gone", pane=handle.name))
