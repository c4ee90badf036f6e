"""Reading what turns have cost, in the background: each read starts OpenClaw's CLI and takes seconds."""

from __future__ import annotations

import os
import threading
import time

from baton.base.usage import Usage
from baton.core.work import cost
from baton.openclaw.gateway.client import Gateway
from baton.openclaw.gateway.monitor import View
from baton.openclaw.gateway.usage import read_usage

READ_SECONDS = 30.0
_CLI_SLOTS = threading.Semaphore(os.cpu_count() or 2)  # too many at once would starve the gateway


class Meter:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._readers: dict[str, list[threading.Thread]] = {}  # by tag: one for each session of the turn
        self._found: dict[str, list[Usage]] = {}

    def read(self, tag: str, view: View, patience: float) -> tuple[bool, Usage]:
        """Whether all of a turn's usage has been read, and what is known of it, its sub-agents' included."""
        if tag not in self._readers:
            self._start(tag, view)
        stop = time.monotonic() + patience
        for reader in self._readers[tag]:
            reader.join(max(0.0, stop - time.monotonic()))
        is_whole = not any(reader.is_alive() for reader in self._readers[tag])
        return is_whole, cost.total(list(self._found[tag]))

    def _start(self, tag: str, view: View) -> None:
        self._readers[tag], self._found[tag] = [], []
        prompt, following = view.history.prompt(tag), view.history.next_prompt(tag)
        if not prompt or not view.row:
            return
        family = [view.row, *(row for row in view.descendants() if row.updated >= prompt.at)]
        # A view bears the time at which its reads began, and the turn may have ended during them.
        end = following.at if following else max(view.at, *(row.updated + 0.001 for row in family))
        for row in family:
            reader = threading.Thread(target=self._read, args=[tag, row.key, prompt.at, end], daemon=True)
            self._readers[tag].append(reader)
            reader.start()

    def _read(self, tag: str, key: str, start: float, end: float) -> None:
        with _CLI_SLOTS:
            self._found[tag].append(read_usage(self._gateway, key, start, end, READ_SECONDS))
