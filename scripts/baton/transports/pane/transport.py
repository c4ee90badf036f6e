"""The `pane` transport: an interactive CLI in tmux, either one that runs already or one that Baton starts."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from baton.base.errors import BatonError
from baton.base.results import read_result
from baton.base.usage import Usage
from baton.core.store.model import Spec
from baton.core.store.run import Run
from baton.core.transport import (
    ENDED,
    ERROR,
    NEEDS_PERSON,
    REFUSED,
    UNKNOWN,
    UNSENT,
    WORKING,
    Job,
    Seen,
    Status,
    Transport,
)
from baton.core.work import activity, secrets
from baton.policy import permissions
from baton.terminal import roles, screen, send, stop
from baton.terminal.follow import Follower, own_turns
from baton.terminal.note import digest
from baton.terminal.pane import Terminal
from baton.terminal.tmux import NoPane, TmuxError
from baton.transports.pane import claims, sending, windows
from baton.transports.pane import spec as pane_spec
from baton.transports.pane.panes import Handle, Panes

LONGEST_WAIT = 5.0  # seconds between looks at a pane that has long kept a brief waiting
LIMIT_PAUSE = 60.0  # seconds, for a limit that does not say when it ends

_STATUSES: Mapping[str, Status] = {
    screen.IDLE: ENDED,
    screen.BUSY: WORKING,
    screen.NEEDS_INPUT: NEEDS_PERSON,
    screen.ERROR: ERROR,
    screen.EXITED: ERROR,
}


class _Wait(NamedTuple):
    """A brief that cannot go out yet. It is tried again at `until`, or once the CLI's status file changes."""

    since: float
    until: float
    stamp: int
    seen: Seen


class PaneTransport(Transport):
    keys = pane_spec.KEYS

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._panes = Panes(settings)
        self._followers: dict[str, Follower] = {}  # each by the turn's tag
        self._waits: dict[str, _Wait] = {}

    def check(self, name: str, spec: Spec) -> str:
        pane_spec.check_fields(name, spec)
        tmux = self._panes.tmux(spec)
        if "target" in spec:
            Terminal(tmux, tmux.find(spec["target"]), spec.get("cli"))
        else:
            pane_spec.window(name, spec, "baton", self._panes.base).check()
        return name

    def warnings(self, name: str, spec: Spec) -> Sequence[str]:
        is_limited = permissions.level_of(spec) not in ("", permissions.ALL)
        return [permissions.unheld(name)] if is_limited and pane_spec.reads_lines(spec) else []

    def converses(self, spec: Spec) -> bool:
        return True

    def starts_agent(self, spec: Spec) -> bool:
        return "target" not in spec

    def may_write(self, spec: Spec) -> bool:
        return self.reads_files(spec) and (pane_spec.reads_lines(spec) or not permissions.only_reads(spec))

    def is_model(self, spec: Spec) -> bool:
        return not pane_spec.reads_lines(spec)

    def counts_usage(self, spec: Spec) -> bool:
        return self.reads_files(spec) and not pane_spec.reads_lines(spec)

    def units(self, spec: Spec) -> Sequence[str]:
        return ("tokens",) if self.counts_usage(spec) else ()  # no transcript has a price

    def has_window(self, spec: Spec) -> bool:
        return True

    def warm(self, run: Run, agents: Mapping[str, Spec]) -> None:
        with suppress(BatonError):
            windows.warm(self._panes, run, agents)

    def close(self, run: Run, agents: Mapping[str, Spec]) -> None:
        with suppress(BatonError):  # without tmux there is nothing to close
            windows.close(self._panes, run, agents)

    def remembers(self, job: Job) -> bool:
        with suppress(BatonError):
            terminal = self._panes.find(job)
            return terminal.look().state != screen.EXITED and terminal.note.key == digest(job.attempt.tag)
        return False

    def progress(self, job: Job) -> str:
        with suppress(BatonError):  # `observe` reports a pane that has gone
            return self._panes.find(job).fingerprint()
        return ""

    def folder(self, spec: Spec) -> Path | None:
        if "target" not in spec:
            return Path(pane_spec.folder(spec, self._panes.base))
        with suppress(BatonError):
            return Path(self._panes.tmux(spec).find(spec["target"]).cwd)
        return None

    def asks_to_read(self, job: Job) -> bool:
        return pane_spec.lacks_run_folder(job)

    def send(self, job: Job) -> Seen:
        now, stage, stamp = time.monotonic(), Handle(job).stage, self._stamp(job)
        wait = self._waits.get(job.tag)
        if wait and now < wait.until and wait.stamp == stamp:
            return wait.seen
        try:
            seen = None if stage == "sent" else sending.advance(job, self._panes)
        except BatonError as error:
            seen = Seen(ERROR if isinstance(error, TmuxError) else REFUSED, detail=str(error))
        if not seen:
            return self.observe(job)
        since = wait.since if wait and stage == Handle(job).stage and stamp == wait.stamp else now
        until = time.monotonic() + min((now - since) / 5, LONGEST_WAIT)
        self._waits[job.tag] = _Wait(since, until, stamp, _worded(seen))
        return _worded(seen)

    def observe(self, job: Job) -> Seen:
        try:
            if Handle(job).stage == "sent" or self._went_out(job):
                return _worded(self._follow(job))
        except NoPane as error:  # a reply that was finished before the pane went is still in its transcript
            transcript = Handle(job).transcript()
            turns = own_turns(transcript.turns(), job.tag) if transcript else []
            reply = turns[-1].whole_reply(job.result_path.exists()) if turns else ""
            return Seen(ENDED, reply) if reply else _worded(Seen(ERROR, detail=str(error)))
        except BatonError as error:
            return Seen(UNKNOWN, detail=str(error))
        question = job.attempt.question
        return Seen(NEEDS_PERSON, detail=question, sent=False) if question else Seen(UNSENT)

    def usage(self, job: Job) -> Usage:
        transcript = Handle(job).transcript()
        return transcript.usage(len(own_turns(transcript.turns(), job.tag))) if transcript else Usage()

    def stop(self, job: Job) -> bool:
        """A user's own pane is never interrupted."""
        try:
            if not Handle(job).stage:
                return True
            terminal = self._panes.of(job)
            with send.exclusive(terminal, 2) as mine:
                if not self._went_out(job):
                    stop.erase_paste(terminal, send.Paste(sending.pasted(job, terminal), job.tag))
                    return True
                if mine and "target" not in job.spec and claims.holder(terminal) == job.tag:
                    stopped, left = stop.interrupt(terminal), stop.end_commands(terminal, job.attempt.created)
                    Handle(job).unstopped = left
                    return stopped and not left
            rests = terminal.look().state in (screen.IDLE, screen.ERROR, screen.EXITED)
            return rests and not (job.attempt.background or (terminal.status and terminal.status.background))
        except BatonError as error:
            return isinstance(error, NoPane)

    def release(self, job: Job) -> None:
        # An attempt that is still open keeps its pane for the short question.
        if Handle(job).stage and (job.attempt.outcome or Handle(job).stage != "sent"):
            with suppress(BatonError):
                _let_go(job, self._panes.of(job))
        for cache in (self._panes.by_tag, self._followers, self._waits):
            cache.pop(job.tag, None)

    def _stamp(self, job: Job) -> int:
        terminal = self._panes.by_tag.get(job.tag)
        return terminal.status_stamp() if terminal else 0

    def _went_out(self, job: Job) -> bool:
        stage = Handle(job).stage
        if not stage:
            return False
        terminal = self._panes.of(job)
        terminal.look()
        return stage == "sent" or terminal.note.has_entered(job.tag)

    def _follow(self, job: Job) -> Seen:
        follower, handle = self._followers.get(job.tag), Handle(job)
        if not follower:
            listing = self._panes.listing(handle.socket)
            follower = Follower(self._panes.of(job), listing, job.tag, job.began, job.result_path)
            follower.transcript, follower.offset = handle.transcript(), handle.offset
            self._followers[job.tag] = follower
        state, reply, detail = follower.poll()
        if follower.transcript and not handle.transcript_path:
            with job.run.ledger.transaction():
                handle.transcript_path, handle.offset = str(follower.transcript.path), follower.offset
                handle.cli = follower.transcript.profile.name
        if (calls := follower.tool_calls) is not None:
            activity.note(job, len(calls), calls[-1] if calls else "")
        if state in (screen.IDLE, screen.ERROR):
            said = "\n".join([reply, detail, read_result(job.result_path).text])
            secrets.remember(job.run, said, follower.terminal.variables())
        if "target" not in job.spec and sending.is_at_limit(follower.terminal, state, detail):
            return Seen(ERROR, detail=follower.error or detail, retry_after=LIMIT_PAUSE)
        return Seen(_STATUSES.get(state, UNKNOWN), reply, "" if state == screen.IDLE else detail)


def _let_go(job: Job, terminal: Terminal) -> None:
    with send.exclusive(terminal, 0.2):
        terminal.look()
        if claims.holder(terminal) != job.tag:
            return
        claims.claim(terminal, None)
    # After a question or a failure, somebody may want to read the conversation.
    if job.spec.get("reload") and job.attempt.outcome == "done":
        roles.reload_later(terminal, job.tag, *pane_spec.role(job.spec))


def _worded(seen: Seen) -> Seen:
    """The reasons of terminal/ are parts of a sentence. A pane's name keeps its case."""
    text = seen.detail
    return seen._replace(detail=text[0].upper() + text[1:]) if text.startswith(("the ", "another ")) else seen
