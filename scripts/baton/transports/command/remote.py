"""A worker on another machine, behind a client such as `ssh` or `docker exec`.

When the client dies, the worker may go on where Baton can neither see nor stop it. A retry would then do the
work twice at once, so it waits for the user's word that the worker has stopped.
"""

from __future__ import annotations

import re
from pathlib import Path

from baton.base.stored import State, Stored
from baton.core.store.model import Spec
from baton.core.transport import ENDED, ERROR, NEEDS_PERSON, Job, Seen
from baton.replies import markers
from baton.transports.command.words import say

# What ssh, docker and kubectl print when no connection was made, and when one broke.
_NEVER_CONNECTED = (
    r"ssh: (?:connect to host|Could not resolve)|Permission denied \((?:publickey|password|keyboard)"
    r"|Host key verification failed|kex_exchange_identification|during banner exchange"
)
_CUT_OFF = (
    r"(?i)error during connect|unexpected EOF|lost connection|websocket: close|use of closed network"
    r"|error reading from error stream|read (?:unix|tcp) .{0,200}connection reset"
)


class Handle(State):
    has_stopped = Stored("remote_stopped", False)  # the user has said that the worker there has stopped


def is_remote(spec: Spec) -> bool:
    return bool(spec.get("argv")) and (spec.get("files") is False or is_ssh(spec))


def is_ssh(spec: Spec) -> bool:
    return bool(spec.get("argv")) and Path(spec["argv"][0]).stem.lower() == "ssh"


def is_dropped(status: int | None, said: str) -> bool:
    """Whether the connection broke, so that the worker may go on. Else `status` is the worker's own."""
    if status is None or 128 < status < 160:  # the client was stopped or killed
        return True
    if status == 255:  # the status that ssh gives for its own failures
        return not re.search(_NEVER_CONNECTED, said)
    return status != 0 and bool(re.search(_CUT_OFF, said))


def lost(job: Job, said: str, reply: str = "") -> Seen:
    """The question for the user, and after their answer the end of the turn."""
    if not Handle(job).has_stopped:
        question = say(job.run.lang, "lost", agent=job.agent, said=said).strip()
        return Seen(NEEDS_PERSON, detail=question, options=["stopped"])
    marker, cause = markers.ending(reply), say(job.run.lang, "dropped", said=said).strip()
    return Seen(ENDED if marker and marker.own_line else ERROR, reply, cause)


def answer(job: Job) -> None:
    Handle(job).has_stopped = True


def unstopped(job: Job) -> list[str]:
    client = Path(job.spec["argv"][0]).name
    return [] if Handle(job).has_stopped else [say(job.run.lang, "behind", client=client)]
