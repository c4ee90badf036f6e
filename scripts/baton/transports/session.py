"""The `session` transport: resident OpenClaw agents, and sub-agents.

OpenClaw wants the agent itself to make each send. So "sending" here is handing a call to the model
that reads the command's output, and the gateway is only read.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from baton.core.evidence import marked
from baton.core.model import Attempt, Spec
from baton.core.results import read_result
from baton.core.run import Run
from baton.core.transport import QUEUED, REFUSED, UNKNOWN, UNSENT, WORKING, Job, Seen
from baton.errors import BatonError
from baton.openclaw.access import is_clamped
from baton.openclaw.host import Call, Host
from baton.transports import session_calls as calls

if TYPE_CHECKING:
    from baton.openclaw.monitor import Monitor

GRACE = 60.0  # seconds for a send to show up in history before it is offered once more
CALL_BYTES = 4_600  # for the calls of one output; tasks that do not fit go in the next
LONG_BRIEF = 4_000  # bytes
WINDING_DOWN = 120.0  # a sub-agent may hold its slot for this long after writing its result


class SessionTransport:
    keys = frozenset({"spawn", "agent", "model"})
    lingers = False
    expires = False

    def __init__(self, settings: Mapping[str, Any], hand_out: bool = False) -> None:
        self.host = Host(settings)
        self.room: float = CALL_BYTES
        self.patience = 8.0  # seconds that this process may spend waiting for its first view of a session
        self.polling = False  # it will look again, so it need not wait at all unless a deadline has passed
        self.whole_seconds = 45.0  # for reading a long reply whole
        self._settings, self._hand_out = settings, hand_out
        self._offered: dict[str, Job] = {}  # by this process
        self._used = 0  # bytes of `room`
        self._run: Run | None = None
        self._monitor: Monitor | None = None
        self._unread = ""  # why the latest look saw nothing

    def check(self, name: str, spec: Spec) -> str:
        calls.check_spec(name, spec)
        setup, settings, (sender, session) = self.host.setup, self._settings, self._sender
        residents = dict(settings.get("residents", {}))
        if spec.get("spawn"):
            calls.check_spawn(setup, sender, session)
        else:
            given = spec.get("agent") or name
            name = residents[given] = calls.check_resident(setup, sender, session, given)
            residents[name] = name
        if isinstance(settings, dict):  # so that later commands need no flags
            settings.update(config=str(setup.config.path), openclaw_version=str(setup.release))
            settings.update(sender=sender, sender_session=session, residents=residents)
        return name

    def can_send(self, spec: Spec) -> bool:
        return self._hand_out and self._used < self.room and (not spec.get("spawn") or self._has_slot(spec))

    def closing(self, spec: Spec) -> str:
        if self._is_own(spec):
            return "answer-file"
        # On old releases REPLY_SKIP makes the gateway forward an unrelated message.
        return "answer-skip" if self.host.is_current and not spec.get("spawn") else "answer-line"

    def send(self, job: Job) -> Seen:
        seen = self.observe(job)
        if seen.status != UNSENT:
            return seen
        try:
            target = self._target(job.spec)
        except BatonError as error:
            return Seen(REFUSED, detail=str(error))
        now = job.run.now()
        first = job.handle.get("offered", now)
        job.remember(offers=job.handle.get("offers", 0) + 1, offered=first, target=target)
        if not self._is_own(job.spec):
            self._offered[job.tag] = job
            self._used += self._size(self._call(job, short=True))
        return Seen(UNKNOWN)

    def observe(self, job: Job) -> Seen:
        self._run = job.run
        if not job.handle.get("offers"):
            return Seen(UNSENT)
        if job.tag in self._offered or self._is_own(job.spec):
            return Seen(UNKNOWN)
        if self._hand_out and "awaited" not in job.handle:
            job.remember(awaited=job.run.now())  # a model may take minutes to write its calls out
        return self._look(job)

    def stop(self, job: Job) -> bool:
        """Scripts cannot stop an agent's turn."""
        return not job.handle.get("offers") or self._is_own(job.spec)

    def release(self, job: Job) -> None:
        self._run = job.run
        self._offered.pop(job.tag, None)

    @property
    def has_calls(self) -> bool:
        return bool(self._offered)

    def calls(self, room: float) -> list[Call]:
        """What the model must send now. As many as fit in `room` bytes carry their whole brief."""
        jobs = list(self._offered.values())
        chosen = {job.tag: self._call(job, short=True) for job in jobs}
        room -= sum(map(self._size, chosen.values()))
        for job in sorted(jobs, key=lambda job: len(job.brief)):
            whole = self._call(job, short=False)
            extra = self._size(whole) - self._size(chosen[job.tag])
            if extra <= room and len(job.brief.encode()) <= LONG_BRIEF:
                chosen[job.tag], room = whole, room - extra
        return list(chosen.values())

    def own_jobs(self, run: Run) -> list[Job]:
        """The open tasks that the sender must do itself."""
        jobs = (Job(run, attempt) for attempt in run.open_attempts())
        return [job for job in jobs if job.spec["via"] == "session" and self._is_own(job.spec)]

    def notes(self) -> list[str]:
        """What the model should know of how far the run can be seen."""
        notes = []
        if self._unread:
            notes.append(
                f"Note: the gateway cannot be read ({self._unread}). Baton goes on with the result files "
                "alone, so it cannot see a reply or a failed run."
            )
        sends = [job for job in self._offered.values() if not job.spec.get("spawn")]
        if sends and not self.host.is_current:
            verb = "may run" if self.host.release.since("2026.4.16") else "runs"
            notes.append(
                f"Tell the user: OpenClaw {self.host.release} {verb} sends one at a time, so parallel "
                "tasks take turns. 2026.9.6 runs them together."
            )
        return notes

    def _target(self, spec: Spec) -> str:
        """The agent's id. A sub-agent runs as the sender."""
        if spec.get("spawn"):
            return self._sender[0]
        known: str | None = self._settings.get("residents", {}).get(spec["agent"])
        return known or calls.check_resident(self.host.setup, *self._sender, spec["agent"])

    @cached_property
    def _sender(self) -> tuple[str, str | None]:
        """The sender's id and session, as `check` stored them."""
        if "residents" in self._settings:
            return self._settings["sender"], self._settings["sender_session"]
        return calls.find_sender(self.host.setup, self._settings)

    def _is_own(self, spec: Spec) -> bool:
        known = self._settings.get("residents", {}).get(spec["agent"], spec["agent"])
        return not spec.get("spawn") and bool(known == self._settings.get("sender"))

    def _call(self, job: Job, short: bool) -> Call:
        target = job.handle["target"]
        pointer = calls.pointer(job, self.host, target) if short else None
        return calls.send_call(job, self.host, target, pointer or job.brief)

    def _size(self, call: Call) -> int:
        return len(self.host.spell(call).encode()) + 1

    def _look(self, job: Job) -> Seen:
        from baton.openclaw.monitor import Watch
        from baton.transports.session_turn import judge

        monitor, handle = self._watching(job.run), job.handle
        if not monitor:
            return Seen(UNKNOWN)
        earlier = [one.tag for one in job.run.attempts(job.task.id) if one.outcome == "failed"]
        watch = Watch(job.tag, handle["offered"], f"agent:{handle['target']}:main", "", earlier)
        if job.spec.get("spawn"):
            watch = watch._replace(key="", label=calls.label(job))
        began = time.monotonic()
        view = monitor.view(watch, self.patience if self._must_know(job) else 0.0)
        self.patience = max(0.0, self.patience - (time.monotonic() - began))
        error = monitor.error
        self._unread = str(error or ("" if monitor.listed else "it has not answered"))
        if not view:  # a hiccup is no evidence that an agent seen at work has stopped
            return Seen(WORKING if job.attempt.taken and (not error or error.passing) else UNKNOWN)
        seen = judge(view, watch, self._sender[0], self.host.is_current)
        if seen:
            return Seen(WORKING) if seen.status == QUEUED and job.attempt.taken else seen
        overdue = view.at - handle.get("awaited", handle["offered"]) > GRACE
        return Seen(UNSENT if overdue and self._may_offer_again(job) else UNKNOWN)

    def _must_know(self, job: Job) -> bool:
        if self.polling and job.run.now() < job.attempt.deadline:
            return False
        return not marked(read_result(job.result_path).text, job.task.prompt)

    def _may_offer_again(self, job: Job) -> bool:
        attempt, setup = job.attempt, self.host.setup
        if job.handle["offers"] > 1 or attempt.taken or job.run.now() >= attempt.deadline:
            return False
        # With narrower sight, a sub-agent of another of the sender's sessions is simply not listed.
        clamped = is_clamped(setup, *self._sender)
        return not job.spec.get("spawn") or (setup.visibility in ("all", "agent") and not clamped)

    def _watching(self, run: Run) -> Monitor | None:
        if not self._monitor:
            from baton.openclaw.gateway import Gateway
            from baton.openclaw.monitor import Monitor

            requester = self._sender[1] or f"agent:{self._sender[0]}:main"
            try:
                self._monitor = Monitor(Gateway(self.host.setup, requester), run.now, self.whole_seconds)
            except BatonError as error:
                self._unread = str(error)
        return self._monitor

    def _has_slot(self, spec: Spec) -> bool:
        """OpenClaw refuses a spawn while the session has too many active children."""
        run = self._run
        if not run:
            return True
        recent = (
            one for tries in run.ledger.attempts.values() for one in tries.values() if _is_recent(run, one)
        )
        jobs = [
            job for one in recent if (job := Job(run, one)).spec.get("spawn") and job.handle.get("offers")
        ]
        limit = calls.max_children(self.host)
        if len(jobs) < limit:
            return True
        return sum(not job.attempt.ended or self._winds_down(job) for job in jobs) < limit

    def _winds_down(self, job: Job) -> bool:
        monitor = self._watching(job.run)
        if not monitor:
            return False
        monitor.refresh()
        if monitor.error or not monitor.listed:
            return not monitor.error
        return any(row.active for row in monitor.rows if row.label == calls.label(job))


def _is_recent(run: Run, attempt: Attempt) -> bool:
    return attempt.phase != "closed" or run.now() - attempt.ended < WINDING_DOWN
