"""The summary where the sender's own model delivers the end: it words the answer in its own turn.

It is given the brief, writes the answer to a file and calls `wait` again. Baton stores that answer, accounts
for the flags, and hands back the whole message. The run does not wait for any of this.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path

from baton.base.files import write_text
from baton.base.results import read_result
from baton.base.stored import State, Stored
from baton.core.step.engine import Engine
from baton.core.store.run import Run
from baton.core.work import answer
from baton.keys import summary
from baton.openclaw.host import Call

PLACEHOLDER = "YOUR_ANSWER"
REQUESTS = 2  # then the user gets the flags and the first lines, rather than nothing
GRACE = 3.0  # seconds for the file to appear, as the calls of one message may run side by side


class _Asked(State):
    request = Stored[Sequence[str]]("summary_requests", [])  # the `answer.basis` of each one so far


def is_senders_turn(run: Run) -> bool:
    return summary.is_due(run) and not summary.author(run)


def request(run: Run) -> tuple[str, Call] | None:
    """What the model reads, and the call by which it answers. None once it has been asked often enough."""
    basis, asked = answer.basis(run), _Asked(run)
    if asked.request.count(basis) >= REQUESTS:
        summary.Summing(run).tried = basis
        return None
    asked.request = [*asked.request[-REQUESTS:], basis]
    brief, path = summary.brief(run), _answer_path(run)
    write_text(path.with_name("brief.md"), brief)
    if len(brief) > summary.IN_MESSAGE:
        brief = f"Read all of this brief first: {path.with_name('brief.md')}"
    return brief, {"tool": "write", "args": {"path": str(path), "content": PLACEHOLDER}}


def collect(engine: Engine) -> None:
    """Store the answer, if the model was asked for one and has written it."""
    run = engine.run
    if not _Asked(run).request or not is_senders_turn(run) or answer.basis(run) not in _Asked(run).request:
        return
    path, stop = _answer_path(run), time.monotonic() + GRACE
    while not (text := read_result(path).text.strip()) and time.monotonic() < stop:
        time.sleep(0.05)
    with run.change():
        if text not in ("", PLACEHOLDER) and path == _answer_path(run):
            summary.store(run, text)
            engine.write_report(run, engine.hooks)
            engine.hooks.reported()


def _answer_path(run: Run) -> Path:
    """Named after the results, so that an answer to earlier ones is never taken for new."""
    return run.folder / "summary" / f"{answer.basis(run)}.md"
