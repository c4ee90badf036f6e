"""The call by which a session task is sent."""

from __future__ import annotations

import re
import zlib

from baton.base.templates import render
from baton.core.transport import Job
from baton.openclaw.access.policy import SEND, SPAWN
from baton.openclaw.access.roster import main_session
from baton.openclaw.access.rules import spawn_id
from baton.openclaw.host import Call, Host
from baton.transports.session.state import Handle

POINTER_BYTES, TAG_BYTES = 300, 150  # a brief no longer than a pointer is sent itself; the longest tag


def label(job: Job) -> str:
    """Names a sub-agent's session, uniquely and within OpenClaw's 64 characters."""
    return f"{job.task.id[:24]}-{job.number} {_digest(job)}"


def short_tag(job: Job) -> str:
    """A tag to send where the attempt's own would not fit, or history might mask it as a secret."""
    unfit = len(job.tag.encode()) > TAG_BYTES or re.search("(?i)token|secret|passw|key|auth|[a-z]k-", job.tag)
    return f"[baton:{_digest(job)}]" if unfit else ""


def message(job: Job, whole: bool) -> str:
    """A pointer to the brief, since the model that sends it must write out every byte."""
    brief, path, tag = job.brief, job.folder / "brief.md", Handle(job).tag or job.tag
    if whole or len(brief.encode()) <= POINTER_BYTES:
        return brief.replace(job.tag, tag, 1)
    return render("task_prompt.md", job.run.lang, "pointer", tag=tag, brief=path)


def is_unread(reply: str) -> bool:
    """Whether the agent says, as a pointer asks it to, that it cannot read the file."""
    return len(reply) < 1000 and "NO_BRIEF" in reply


def is_spawned(job: Job) -> bool:
    return bool(job.spec.get("spawn")) or Handle(job).fresh


def session_key(job: Job) -> str:
    """Empty for a session that has yet to be spawned or seen."""
    return Handle(job).key or ("" if is_spawned(job) else main_session(Handle(job).target))


def send_call(job: Job, host: Host, sender: str, text: str) -> Call:
    if key := session_key(job):
        return {"tool": SEND, "args": {"sessionKey": key, "message": text, "timeoutSeconds": 0}}
    args: dict[str, object] = {"task": text, "label": label(job)}
    if agent := spawn_id(host.setup, sender, Handle(job).target):
        args["agentId"] = agent
    if job.spec.get("model"):
        args["model"] = job.spec["model"]
    if job.spec.get("light") and host.release.has("light_spawn"):
        args["lightContext"] = True  # the workspace's AGENTS.md is left out of its prompt
    if host.release.has("quiet_spawn"):
        args["expectsCompletionMessage"] = False  # or each sub-agent's end costs the sender a turn
    return {"tool": SPAWN, "args": args}


def _digest(job: Job) -> str:
    return f"{zlib.crc32(job.tag.encode()):08x}"
