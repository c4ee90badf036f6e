"""The calls by which a model waits for a run: `wait`, a driver, and what wakes it later."""

from __future__ import annotations

import math
import time
from contextlib import suppress
from typing import Any

from baton.base.shell import command
from baton.core.store.run import Run
from baton.driver.chat import scripts
from baton.driver.chat.state import JOB_SEEN, Chat
from baton.openclaw.host import Call, Host

YIELD_MS = 120_000  # the longest that OpenClaw lets an `exec` call stay in the foreground
FIRST_DELAY, LONGEST_DELAY, ONLY_DELAY = 120, 1800, 900  # seconds until a timed wake-up

_TRIGGERED = "Baton: do as the lines below say. If they show an error, tell the user and remove this job."


def wait_line(run: Run, woken: str = "", no_job: bool = False) -> str:
    flags = [*(["--woken", woken] if woken else []), *(["--no-job"] if no_job else [])]
    return command("orchestrate", "wait", run.folder, *flags)


def wait_call(run: Run, woken: str = "", no_job: bool = False) -> Call:
    return {"tool": "exec", "args": {"command": wait_line(run, woken, no_job), "yieldMs": YIELD_MS}}


def drive_call(run: Run, host: Host) -> Call:
    # A background command that prints nothing and exits 0 costs the model no turn.
    return _in_background(host, command("orchestrate", "drive", run.folder, "--quiet"))


def background_wait_call(run: Run, host: Host) -> Call:
    return _in_background(host, command("orchestrate", "wait", run.folder, "--background"))


def _in_background(host: Host, line: str) -> Call:
    unlimited = {"timeoutSeconds": 0} if host.release.has("exec_timeout_seconds") else {"timeout": 7 * 86400}
    return {"tool": "exec", "args": {"command": line, "background": True, **unlimited}}


def job_name(run: Run) -> str:
    return f"baton-{run.token}"


def note_job(run: Run) -> None:
    """A job has just run, or been asked for. The ledger is left alone, as a write wakes all its readers."""
    with suppress(OSError):
        (run.folder / JOB_SEEN).touch()


def since_job_ran(run: Run) -> float:
    try:
        return run.now() - (run.folder / JOB_SEEN).stat().st_mtime
    except OSError:
        return math.inf


def remove_call(host: Host) -> Call:
    """Only the model knows the job's id."""
    return scheduler_call(host, action="remove", jobId="JOB_ID")


def where_the_id_is(run: Run) -> str:
    return f"JOB_ID is in [cron:JOB_ID {job_name(run)}] above. Remove no other job."


def trigger_call(run: Run, host: Host, spawns: bool) -> Call:
    check = command("check_status", run.folder, "--trigger")
    # Without bestEffort, the job stalls until every sub-agent of a woken turn has ended.
    delivery = {"delivery": {"mode": "announce", "bestEffort": True}} if spawns else {}
    job = {
        "name": job_name(run),
        "declarationKey": job_name(run),  # adding it twice leaves one job
        "schedule": {"kind": "every", "everyMs": 30_000},
        "trigger": {"script": scripts.shortened(scripts.TRIGGER, COMMAND=check)},
        "sessionTarget": "current",
        "payload": {"kind": "agentTurn", "message": _TRIGGERED, "lightContext": True, "timeoutSeconds": 0},
        **delivery,
    }
    return scheduler_call(host, action="add", job=job)


def timed_call(run: Run, host: Host, woken: bool, only_one: bool) -> Call:
    """Asking again before the job is due gives the same job."""
    chat = Chat(run)
    count, due = chat.timer
    if woken or due <= run.now():
        delay = ONLY_DELAY if only_one else min(FIRST_DELAY * 2**count, LONGEST_DELAY)
        due = run.now() + delay
        chat.timer = [min(count + 1, 10), due]
    (wait,) = host.spell([wait_call(run, "removed")], chat.code_mode)
    job = {
        "name": job_name(run),
        "schedule": {"kind": "at", "at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(due))},
        "deleteAfterRun": True,
        "sessionTarget": "current",
        "payload": {"kind": "agentTurn", "message": f"Baton: make this call, then do as it says.\n{wait}"},
    }
    return scheduler_call(host, action="add", job=job)


def scheduler_call(host: Host, **args: Any) -> Call:
    return {"tool": "automations" if host.release.has("automations_tool") else "cron", "args": args}
