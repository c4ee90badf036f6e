"""Following a headless CLI's events while it works, to see its tool calls as they are made."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from baton.base.stored import Stored
from baton.clis.headless import Cli, records
from baton.core.transport import Doing, Job
from baton.core.work import activity

REREAD = 8192  # bytes without a tool call that are read again at each look, rather than noted in the ledger
REMEMBERED = 50  # ids of calls, as a CLI may report one when it starts and again when it ends


class Handle(Doing):
    events_read = Stored[Sequence[int]]("events_read", [0, 0])  # the step's index, and how far in its output
    recent_calls = Stored[Sequence[str]]("recent_calls", [])


def follow(job: Job, cli: Cli, step: int, output: Path) -> None:
    """Take in what has been printed since the last look, by whichever process."""
    handle = Handle(job)
    offset, recent = (
        (handle.events_read[1], handle.recent_calls) if handle.events_read[0] == step else (0, [])
    )
    calls, end = _read(cli, output, offset)
    new = [call for call in calls if call not in recent]
    if new or end - offset > REREAD or handle.tool_calls is None:
        with job.run.ledger.transaction():
            handle.events_read, handle.recent_calls = [step, end], [*recent, *new][-REMEMBERED:]
            activity.note(job, (handle.tool_calls or 0) + len(new), calls[new[-1]] if new else "")


def _read(cli: Cli, output: Path, offset: int) -> tuple[dict[str, str], int]:
    """The tool calls in the whole lines from `offset` on, and where those lines end."""
    calls: dict[str, str] = {}
    with suppress(OSError), open(output, "rb") as file:
        file.seek(offset)
        for line in (line for line in file if line.endswith(b"\n")):
            offset += len(line)
            for event in records(line):
                with suppress(LookupError, TypeError, AttributeError):  # an event of another kind
                    calls.update(cli.tool_calls(event))
    return calls, offset
