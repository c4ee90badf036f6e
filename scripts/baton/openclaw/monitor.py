"""Recent views of the sessions that a run waits on.

Reads happen in a background thread and at a slow pace, so that a slow or silent gateway never holds
up the watch on the result files.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from typing import Callable, NamedTuple

from baton.openclaw.gateway import Gateway, GatewayError
from baton.openclaw.history import History, Row

FASTEST, SLOWEST, AFTER_ERROR = 0.5, 4.0, 10.0  # seconds between rounds of reads
WHILE_RUNNING = 30.0  # a running session's row says enough, so its history is read this seldom


class Watch(NamedTuple):
    tag: str
    since: float  # when the brief was first handed out
    key: str = ""  # a resident agent's session
    label: str = ""  # or the label of a spawned one, whose key only the gateway knows
    earlier: Sequence[str] = ()  # tags of failed attempts, which may still get a good reply


class View(NamedTuple):
    at: float  # just before the reads began
    row: Row | None
    rows: Sequence[Row]
    history: History


class Monitor:
    def __init__(self, gateway: Gateway, clock: Callable[[], float], whole_seconds: float) -> None:
        self.watches: Sequence[Watch] = ()  # what each round reads; replace it, do not change it
        self.error: GatewayError | None = None  # from the latest round
        self.rows: Sequence[Row] = ()
        self.listed = 0.0  # when `rows` were read
        self._gateway, self._now, self._whole_seconds = gateway, clock, whole_seconds
        self._views: dict[str, View] = {}
        self._tried: set[str] = set()
        self._whole: dict[str, tuple[History, History]] = {}  # by tag: as it was cut, and whole
        self._thread: threading.Thread | None = None
        self._due, self._pause = 0.0, FASTEST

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

    def _refresh(self, at_once: bool = False) -> None:
        """Start a round of reads, if one is due."""
        if (at_once or self._now() >= self._due) and not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._round, args=[self.watches], daemon=True)
            self._thread.start()

    def _round(self, watches: Sequence[Watch]) -> None:
        at, error, views = self._now(), None, {}
        try:
            self.rows, self.listed = self._gateway.rows(), at
        except GatewayError as failure:
            error = failure
        for watch in [] if error else watches:
            try:
                views[watch.tag] = self._views[watch.tag] = self._read(watch, at)
            except GatewayError as failure:
                error = failure
        self.error, self._views = error, views
        self._tried.update(watch.tag for watch in watches)
        self._due = self._now() + (AFTER_ERROR if error and not views else self._pause)
        self._pause = min(self._pause * 1.3, SLOWEST)

    def _read(self, watch: Watch, at: float) -> View:
        found = (row for row in self.rows if row.key == watch.key or row.label == watch.label != "")
        row, last = next(found, None), self._views.get(watch.tag)
        key = row.key if row else watch.key
        if not key:
            return View(at, None, self.rows, History())
        running = bool(row and row.active)
        unchanged = last and last.row == row and at - last.at < WHILE_RUNNING
        if last and unchanged and running and last.history.turn(watch.tag) is not None:
            return last
        history = self._gateway.history(key)
        if _lacks_something(history, watch, running):
            history = self._read_whole(key, watch.tag, history)
        return View(at, row, self.rows, history)

    def _read_whole(self, key: str, tag: str, cut: History) -> History:
        if tag not in self._whole or self._whole[tag][0].messages != cut.messages:
            whole = self._gateway.whole_history(key, self._whole_seconds)
            self._whole[tag] = (cut, whole or cut)
        return self._whole[tag][1]._replace(pending=cut.pending)


def _lacks_something(history: History, watch: Watch, running: bool) -> bool:
    """Whether a reply that matters was cut short, or the brief may be further back than the history goes."""
    replies = [reply for tag in (watch.tag, *watch.earlier) for reply in history.turn(tag) or ()]
    if any(reply.cut and not (running and reply.stop == "toolUse") for reply in replies):
        return True
    return not running and history.turn(watch.tag) is None and not history.reaches(watch.since)
