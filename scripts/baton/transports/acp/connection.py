"""JSON-RPC with a child process, one object to a line."""

from __future__ import annotations

import json
import queue
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any, cast

from baton.base.process.programs import launchable

RpcMessage = dict[str, Any]
MAX_LINE = 64 * 1024 * 1024


class Gone(Exception):
    """The agent's program has ended or closed its output."""


class Connection:
    def __init__(self, argv: Sequence[str]) -> None:
        self.process = subprocess.Popen(launchable(argv), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._input, self._output = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)
        self._inbox: queue.Queue[RpcMessage | None] = queue.Queue(10_000)
        self._exited = False
        threading.Thread(target=self._read, daemon=True).start()

    def send(self, **message: Any) -> None:
        with suppress(OSError):  # `receive` tells of a program that has gone, after its last words
            self._input.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self._input.flush()

    def receive(self, timeout: float) -> RpcMessage | None:
        try:
            message = self._inbox.get(timeout=timeout)
        except queue.Empty:
            if self._exited:  # a child of it holds the pipe open
                raise Gone from None
            self._exited = self.process.poll() is not None
            return None
        if message is None:
            raise Gone
        return message

    def close(self, seconds: float) -> int | None:
        """End its input, on which an agent exits. Gives its status, or None if it had to be killed."""
        with suppress(OSError):
            self._input.close()
        try:
            return self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return None

    def _read(self) -> None:
        while line := self._output.readline(MAX_LINE):
            try:
                message = json.loads(line)
            except (ValueError, RecursionError):
                message = None
            if isinstance(message, dict):
                self._inbox.put(message)
            else:  # a banner or a log line
                sys.stderr.buffer.write(line[:2000])
                sys.stderr.buffer.flush()
        self._inbox.put(None)
