"""The `session` transport: resident OpenClaw agents, and sub-agents.

OpenClaw wants the agent itself to make each send. So "sending" here is handing a call to the model or
the script job that reads the command's output, and the gateway is only read.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from baton.base.errors import BatonError
from baton.base.usage import Usage
from baton.core.store.model import Spec
from baton.core.store.run import Run
from baton.core.transport import ENDED, ERROR, REFUSED, UNKNOWN, UNSENT, Job, Seen, Transport
from baton.openclaw.host import Call, Host
from baton.transports.session import calls
from baton.transports.session.poller import Poller
from baton.transports.session.state import Handle, Sending
from baton.transports.session.targets import Targets
from baton.transports.session.words import say

WRAPPING = 80  # bytes that the longest printed form adds to a call
# How OpenClaw words a failure that lies in what the conversation holds, such as too much or a broken picture.
_REJECTED = re.compile(
    r"context (overflow|limit)|too long for|rejected the request|format rejected|reset this session"
    r"|session expired|HTTP 4(00|13|22)\b|^4(00|13|22) ",
    re.I | re.M,
)


class SessionTransport(Transport):
    keys = frozenset({"spawn", "agent", "model", "light"})
    needs_courier = True

    def __init__(self, settings: Mapping[str, Any], hand_out: bool = False) -> None:
        self.host = Host(settings)
        self.room = math.inf  # bytes for the calls of this output; tasks that do not fit go in the next
        self._stored = Sending(settings)
        self._targets = Targets(settings, self.host)
        self.poller = Poller(self.host, self._targets)
        self._hand_out = hand_out  # a model or a script job reads this process's output, and can make calls
        self._offered: dict[str, Call] = {}  # the calls that this process hands out, by tag
        self._run: Run | None = None

    def check(self, name: str, spec: Spec) -> str:
        return self._targets.admit(name, spec)

    def may_spawn(self) -> bool:
        """Whether the config lets the sender start a sub-agent of its own. It reads no gateway."""
        return self._targets.may_spawn()

    def is_resident(self, name: str) -> bool:
        return self._targets.exists(name)

    def residents(self) -> list[str]:
        return self._targets.reachable()

    def reads_files(self, spec: Spec) -> bool:
        return super().reads_files(spec) and self._targets.reads_files(spec)

    def folder(self, spec: Spec) -> Path | None:
        return self._targets.workspace(spec)

    def in_parallel(self, spec: Spec) -> bool:
        """Only fresh sessions of a named resident agent work side by side. Plain sub-agents take turns."""
        return bool(spec.get("spawn")) and spec["agent"] in self._stored.spawned

    def converses(self, spec: Spec) -> bool:
        return not spec.get("spawn") or self._targets.reaches_children(spec)

    def counts_usage(self, spec: Spec) -> bool:
        return self.host.release.has("usage_series") and not self._targets.is_own(spec)

    def usage(self, job: Job) -> Usage:
        # The read holds up the command that stopped the turn, which only a budget makes worth it.
        if job.run.budget and self.counts_usage(job.spec) and not Handle(job).is_counted:
            self.poller.count_unfinished(job)
        return Handle(job).usage

    def can_send(self, spec: Spec) -> bool:
        used = (len(json.dumps(call, ensure_ascii=False).encode()) + WRAPPING for call in self.calls())
        if not self._hand_out or sum(used) >= self.room:
            return False
        return not spec.get("spawn") or not self._run or self.poller.has_slot(self._run)

    def closing(self, spec: Spec) -> str:
        if self._targets.is_own(spec):
            return "answer-file"
        # On old releases REPLY_SKIP makes the gateway forward an unrelated message.
        return (
            "answer-skip" if self.host.release.has("reply_skip") and not spec.get("spawn") else "answer-line"
        )

    def send(self, job: Job) -> Seen:
        seen = self.observe(job)
        if seen.status != UNSENT:
            return seen
        if job.is_question and job.resumes and not calls.session_key(job.resumes):
            # A spawn would put the question to a second sub-agent, which knows nothing of the work.
            return Seen(REFUSED, detail=say(job.run.lang, "unseen_session"))
        self.host.reload()  # OpenClaw holds a script job to the rules that it started with, not to today's
        try:
            target = self._targets.find(job.spec)
            self._targets.check(target, spawn=bool(job.spec.get("spawn")))
        except BatonError as error:
            cause = say(job.run.lang, "not_allowed", agent=job.run.name_of(job.agent))
            return Seen(REFUSED, detail=f"{cause}\n{error}")
        known, dead_end = Handle(job), _dead_end(job)
        if dead_end and not self._targets.may_spawn(target):
            dead_end.advised = True  # so that the user's `retry`, after /new, goes out
            advice = say(job.run.lang, "start_anew", agent=job.run.name_of(job.agent))
            return Seen(REFUSED, detail=f"{advice}\n{dead_end.rejected}")
        with job.run.ledger.transaction():
            known.fresh = bool(dead_end)
            known.offers, known.offered = known.offers + 1, known.offered or job.run.now()
            known.target, known.own, known.tag = target, self._targets.is_own(job.spec), calls.short_tag(job)
            if job.is_question and job.resumes:
                known.key = Handle(job.resumes).key
        if not known.own:
            text = calls.message(job, whole=not self.reads_files(job.spec))
            self._offered[job.tag] = calls.send_call(job, self.host, self._targets.sender, text)
        return Seen(UNKNOWN)

    def observe(self, job: Job) -> Seen:
        self._run, known = job.run, Handle(job)
        if not known.offers:
            return Seen(UNSENT)
        if job.tag in self._offered or known.own:
            return Seen(UNKNOWN)
        if self._hand_out and not known.awaited:
            known.awaited = job.run.now()  # a model may take minutes to write its calls out
        seen = self.poller.look(job)
        if seen.status == ERROR and _REJECTED.search(seen.detail):
            known.rejected = seen.detail.rpartition("\n")[2]
        if seen.status == ENDED and calls.is_unread(seen.reply) and self.reads_files(job.spec):
            stored = Sending(job.run)
            stored.no_files = [*stored.no_files, job.spec["agent"]]
            return Seen(ERROR, detail=say(job.run.lang, "brief_unread"), costs_attempt=False)
        return seen

    def stop(self, job: Job) -> bool:
        """Scripts cannot stop an agent's turn. For a spawned session, `stop_calls` can."""
        known = Handle(job)
        known.stopping = calls.is_spawned(job) and bool(known.offers)
        return not known.offers or known.own

    def release(self, job: Job) -> None:
        self._run = job.run
        self._offered.pop(job.tag, None)

    @property
    def has_calls(self) -> bool:
        return bool(self._offered)

    def calls(self) -> list[Call]:
        """What must be sent now."""
        return list(self._offered.values())

    def offered(self, run: Run) -> list[Job]:
        """The job of each of `calls`."""
        jobs = {job.tag: job for job in (Job(run, attempt) for attempt in run.open_attempts())}
        return [jobs[tag] for tag in self._offered]

    def is_own(self, spec: Spec) -> bool:
        return self._targets.is_own(spec)

    def stop_calls(self, run: Run) -> list[Call]:
        """The calls that stop spawned sessions which are still at work on what was given up."""
        tasks = self.poller.tasks_to_stop(run)
        return [{"tool": "subagents", "args": {"action": "cancel", "taskId": task}} for task in tasks]

    def resends(self, run: Run) -> bool:
        """Whether a send was found to be lost, which the next step offers again."""
        jobs = (Job(run, attempt) for attempt in run.open_attempts() if attempt.phase == "sending")
        return any(Handle(job).offers for job in jobs)

    def own_jobs(self, run: Run) -> list[Job]:
        """The open tasks that the sender must do itself."""
        jobs = (Job(run, attempt) for attempt in run.open_attempts())
        return [job for job in jobs if Handle(job).own]

    def notes(self) -> list[str]:
        """What the model should know of how far the run can be seen."""
        notes = []
        if self.poller.unread:
            notes.append(
                f"The gateway cannot be read ({self.poller.unread}). Baton goes on with the result files "
                "alone, so it cannot see a reply or a failed run."
            )
        sends = any("sessionKey" in call["args"] for call in self.calls())
        if sends and not self.host.release.has("parallel_sends"):
            notes.append(
                f"Tell the user: OpenClaw {self.host.release} runs sends one at a time, so parallel "
                "tasks take turns. Newer releases run them together."
            )
        return notes


def _dead_end(job: Job) -> Handle | None:
    """The last attempt, if a resident agent's own conversation is of no more use for this task.

    That is so once the provider has turned it down twice in a row. A sub-agent is new at each attempt anyway.
    """
    if job.spec.get("spawn") or job.is_question:
        return None
    attempts = [attempt for attempt in job.earlier[-2:] if attempt.agent == job.agent]
    handles = [Handle(Job(job.run, attempt, first_turn=True)) for attempt in attempts]
    if handles and handles[-1].fresh:
        return handles[-1]
    is_stuck = len(handles) == 2 and all(handle.rejected and not handle.advised for handle in handles)
    return handles[-1] if is_stuck else None
