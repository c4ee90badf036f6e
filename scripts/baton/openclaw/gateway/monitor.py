"""Recent views of the sessions that a run waits on.

Reads happen in a background thread, so that a slow or silent gateway never holds up the run's lock.
"""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Sequence
from typing import Callable, NamedTuple

from baton.openclaw.gateway.client import Gateway, GatewayError
from baton.openclaw.gateway.history import History, Row

FASTEST, SLOWEST, AFTER_ERROR = 0.4, 2.0, 10.0  # seconds between rounds of reads
WHILE_RUNNING = 30.0  # a running session's row says enough, so its history is read this seldom


class Watch(NamedTuple):
    tag: str
    since: float  # when the brief was first handed out
    key: str = ""  # the session
    label: str = ""  # or the label of a spawned one, whose key only the gateway knows
    earlier: Sequence[str] = ()  # tags of failed attempts, which may still get a good reply

    def find(self, rows: Sequence[Row]) -> Row | None:
        return next((row for row in rows if row.key == self.key or row.label == self.label != ""), None)


class View(NamedTuple):
    at: float  # just before the rows were read
    row: Row | None
    rows: Sequence[Row]
    history: History
    history_at: float = 0.0  # `at` of the round that read the history
    history_until: float = 0.0  # when that read came back

    def descendants(self) -> list[Row]:
        """The sessions that this one has spawned, and those that they have."""
        family = [self.row] if self.row else []
        for parent in family:  # the list grows as it is walked
            children = (row for row in self.rows if row.parent == parent.key or row.key in parent.children)
            family += [row for row in children if row not in family]
        return family[1:]


class Monitor:
    def __init__(self, gateway: Gateway, clock: Callable[[], float], whole_seconds: float) -> None:
        self.gateway = gateway
        self.watches: Sequence[Watch] = ()  # what each round reads; replace it, do not change it
        self.error: GatewayError | None = None  # from the latest round
        self.rows: Sequence[Row] = ()
        self.listed = 0.0  # when `rows` were read
        self._now, self._whole_seconds = clock, whole_seconds
        self._views: dict[str, View] = {}
        self._tried: set[str] = set()
        self._whole: dict[str, tuple[History, History]] = {}  # by tag: as it was cut, and whole
        self._thread: threading.Thread | None = None
        self._round_ended, self._pause = -math.inf, FASTEST
        self._cli_failed = -math.inf

    def view(self, tag: str, patience: float = 0.0) -> View | None:
        """The latest view of a watch. Before its first read, wait up to `patience` seconds for that."""
        stop = time.monotonic() + patience
        while True:
            new = tag not in self._tried
            self._refresh(at_once=new)
            if not new or not self._thread or time.monotonic() >= stop:
                return self._views.get(tag)
            self._thread.join(max(0.0, stop - time.monotonic()))

    def await_rows(self, patience: float) -> None:
        """Keep `rows` fresh. Before their first read, wait up to `patience` seconds for that."""
        self._refresh()
        if self._thread and not self.listed and not self.error:
            self._thread.join(patience)

    def hurry(self) -> None:
        """Read at the fastest pace again, since an agent is about to stop."""
        self._pause = FASTEST

    def _refresh(self, at_once: bool = False) -> None:
        """Start a round of reads, if one is due."""
        pause = AFTER_ERROR if self.error and not self._views else self._pause
        due = at_once or not 0 <= self._now() - self._round_ended < pause  # the clock may be set back
        if due and not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._round, args=[self.watches], daemon=True)
            self._thread.start()

    def _round(self, watches: Sequence[Watch]) -> None:
        at, error, views = self._now(), None, {}
        try:
            rows = self.gateway.rows(lambda rows: _covers(rows, watches))
            for key in {watch.key for watch in watches if watch.key and not watch.find(rows)}:
                rows += self.gateway.unlisted(key)
            self.rows, self.listed = rows, at
        except GatewayError as failure:
            error = failure
        for watch in [] if error else watches:
            try:
                views[watch.tag] = self._views[watch.tag] = self._read(watch, at)
            except GatewayError as failure:
                error = failure
        self.error, self._views = error, views
        self._tried.update(watch.tag for watch in watches)
        self._round_ended, self._pause = self._now(), min(self._pause * 1.3, SLOWEST)

    def _read(self, watch: Watch, at: float) -> View:
        row, last = watch.find(self.rows), self._views.get(watch.tag)
        key = row.key if row else watch.key
        if not key:
            return View(at, None, self.rows, History(), at, at)
        running = bool(row and row.active)
        unchanged = last and last.row == row and at - last.history_at < WHILE_RUNNING
        if last and unchanged and running and last.history.prompt(watch.tag):
            return last._replace(at=at, rows=self.rows)
        history = self.gateway.history(key, lambda found: _goes_back(found, watch))
        if _has_cut_reply(history, watch, running) or not (running or _goes_back(history, watch)):
            history = self._read_whole(key, watch.tag, history)
        return View(at, row, self.rows, history, at, self._now())

    def _read_whole(self, key: str, tag: str, cut: History) -> History:
        if tag not in self._whole or self._whole[tag][0].messages != cut.messages:
            whole = self._ask_cli(key) if self.gateway.cli else cut
            if whole.messages and not whole.prompt(tag):  # the turn is longer than the CLI goes back
                older = [message for message in cut.messages if message.at < whole.messages[0].at]
                whole = whole._replace(messages=[*older, *whole.messages])
            self._whole[tag] = (cut, whole)
        return self._whole[tag][1]._replace(pending=cut.pending)

    def _ask_cli(self, key: str) -> History:
        """Each try costs seconds of CPU, so one that failed is not made again at once."""
        if not 0 <= self._now() - self._cli_failed < AFTER_ERROR:
            if whole := self.gateway.whole_history(key, self._whole_seconds):
                return whole
            self._cli_failed = self._now()
        raise GatewayError(f"`openclaw gateway call` gave no history for {key}", passing=True)


def _covers(rows: Sequence[Row], watches: Sequence[Watch]) -> bool:
    """Whether the list has each watched session, and any that such a session may have spawned since."""
    return all(watch.find(rows) and rows[-1].updated < watch.since for watch in watches)


def _goes_back(history: History, watch: Watch) -> bool:
    """Whether the history has the brief, or goes back far enough to show that it never arrived."""
    return bool(history.prompt(watch.tag)) or history.reaches(watch.since)


def _has_cut_reply(history: History, watch: Watch, running: bool) -> bool:
    replies = (reply for tag in (watch.tag, *watch.earlier) for reply in history.turn(tag) or ())
    return any(reply.cut and not (running and reply.calls_tool) for reply in replies)
