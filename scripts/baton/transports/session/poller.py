"""Watching the sessions of a run's attempts through the gateway, or doing without it."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from baton.base.errors import BatonError
from baton.base.text import duration
from baton.base.usage import Usage
from baton.core.store.run import Run
from baton.core.transport import ENDED, ERROR, QUEUED, UNKNOWN, UNSENT, WORKING, Doing, Job, Seen
from baton.core.work import activity
from baton.openclaw.access.roster import main_session
from baton.openclaw.host import Host
from baton.transports.session.calls import is_spawned, label, session_key
from baton.transports.session.state import Handle
from baton.transports.session.targets import Targets
from baton.transports.session.words import say

if TYPE_CHECKING:  # a run with no session to watch does not pay for importing an HTTP client
    from baton.openclaw.gateway.monitor import Monitor, View, Watch
    from baton.transports.session.meter import Meter

GRACE = 60.0  # seconds for a send to show up in history before it is offered once more
SILENCE = 5.0  # seconds that a first read may take before the user hears that the gateway is silent
CLOSING = 20.0  # seconds in which an agent that has written its result file is expected to stop
WINDING_DOWN = 120.0  # a sub-agent may hold its slot for this long after its attempt has ended
COUNTING = 15.0  # seconds for which the end of a turn waits for its usage
MAX_CHILDREN = 5  # OpenClaw's default for the active sub-agents of one session


class Poller:
    def __init__(self, host: Host, targets: Targets) -> None:
        # The command that owns this poller sets the first three, by how long it may take.
        self.patience = 8.0  # seconds that it may spend in all on waiting for reads to come back
        self.polling = False  # it will look again soon, so it need not wait unless a deadline has passed
        self.whole_seconds = 45.0  # for OpenClaw's CLI to give a reply that history has cut
        self.unread = ""  # why the gateway could not be read, the last time
        self._host, self._targets = host, targets
        self._monitor: Monitor | None = None
        self._meter: Meter | None = None
        self._counting: dict[str, float] = {}  # when this process began to read each turn's usage
        self._began = 0.0  # when the monitor was made
        self._watches: dict[str, Watch] = {}
        self._as_of: tuple[Run, int] | None = None
        self._awaiting: set[str] = set()  # the attempts whose last look lacked a read that is under way

    @property
    def is_reading(self) -> bool:
        """Whether an attempt may have ended, and the gateway's word on it is still to come."""
        return not self._awaiting.isdisjoint(self._watches)

    def look(self, job: Job) -> Seen:
        """How an attempt that has been handed out stands. UNSENT means that it may be offered again."""
        from baton.transports.session.reading import Reading

        monitor = self._watching(job.run)
        if not monitor:
            return _out_of_sight(job)
        watch, now, written = self._watches.get(job.tag) or _watch(job), job.run.now(), _written_at(job)
        # A plan key's sub-agent writes no file to show that it is ending, and the whole run waits for it.
        if now - written < CLOSING or (job.task.owner and not job.task.serves and job.spec.get("spawn")):
            monitor.hurry()
        began = time.monotonic()
        view = monitor.view(watch.tag, 0.0 if self.polling and now < job.attempt.deadline else self.patience)
        self.patience = max(0.0, self.patience - (time.monotonic() - began))
        error = monitor.error
        silent = not monitor.listed and time.monotonic() - self._began > SILENCE
        self.unread = str(error or ("it has not answered" if silent else ""))
        self._awaiting.discard(job.tag)
        if not self.unread and (not view or view.at < written <= now):
            self._awaiting.add(job.tag)
        if written and (not view or view.at < written <= now):
            # Only a later view can show that the agent has stopped. With none to come, the file decides.
            coming = not error and (now - written < CLOSING or (self.polling and not silent))
            return Seen(WORKING) if coming else self._without_view(job)
        if not view:  # a hiccup is no evidence that an agent seen at work has stopped
            is_hiccup = job.attempt.taken and (not error or error.passing)
            return Seen(WORKING) if is_hiccup else self._without_view(job)
        if view.row and watch.label:
            Handle(job).key = view.row.key
        _note_activity(job, view, watch)
        seen = Reading(
            view, watch, self._targets.sender, self._host.release, bool(written), job.run.lang
        ).judge()
        if seen and seen.status in (ENDED, ERROR) and not self._has_counted(job, view, monitor):
            self._awaiting.add(job.tag)
            return Seen(WORKING)
        if not seen:
            return self._not_arrived(job, view, bool(written))
        if seen.status == UNKNOWN:
            return _out_of_sight(job)
        return Seen(WORKING) if seen.status == QUEUED and job.attempt.taken else seen

    def _without_view(self, job: Job) -> Seen:
        """A read that is merely under way is waited for. One that has failed is put to the user."""
        return _out_of_sight(job) if self.unread else Seen(UNKNOWN, blind=True)

    def _not_arrived(self, job: Job, view: View, written: bool) -> Seen:
        """The gateway was read, and shows neither the brief nor any work on it."""
        known, attempt, now = Handle(job), job.attempt, job.run.now()
        if not (view.row or self._is_visible(job)):
            return _out_of_sight(job)
        if view.at < attempt.deadline <= now:  # the agent may have begun since this view
            self._awaiting.add(job.tag)
            return self._without_view(job)
        is_lost = view.at - (known.awaited or known.offered) > GRACE and not (written or attempt.taken)
        return Seen(UNSENT if is_lost and known.offers == 1 and now < attempt.deadline else UNKNOWN)

    def has_slot(self, run: Run) -> bool:
        """OpenClaw refuses a spawn while the session has too many active children."""
        limit = self._host.setting("agents", "defaults", "subagents", "maxChildrenPerAgent")
        limit = limit if type(limit) is int and limit > 0 else MAX_CHILDREN
        jobs = list(_recent_spawns(run))
        taken = (job.attempt.phase != "closed" or self._winds_down(job) for job in jobs)
        return len(jobs) < limit or sum(taken) < limit

    def tasks_to_stop(self, run: Run) -> list[str]:
        """The gateway's ids for the spawned sessions that the engine wanted stopped and that still run."""
        watches = [_watch(job) for job in _recent_spawns(run) if Handle(job).stopping]
        monitor = self._watching(run) if watches else None
        if not monitor:
            return []
        from baton.openclaw.gateway.client import GatewayError

        try:
            rows = monitor.gateway.rows(lambda rows: all(watch.find(rows) for watch in watches))
            children = (row for watch in watches if (row := watch.find(rows)) and row.active)
            return list(filter(None, map(monitor.gateway.running_task, children)))
        except GatewayError:
            return []

    def count_unfinished(self, job: Job) -> None:
        """Store what a turn has cost so far, although it was stopped or its end was not seen."""
        monitor = self._watching(job.run)
        watch = self._watches.get(job.tag)
        view = monitor.view(watch.tag, COUNTING) if monitor and watch else None
        if monitor and view:
            self._count(job, view, monitor, COUNTING)

    def _has_counted(self, job: Job, view: View, monitor: Monitor) -> bool:
        """Store what a finished turn cost. False while that is still being read."""
        if job.run.is_copy or job.attempt.background or not self._host.release.has("usage_series"):
            return True
        known, began = Handle(job), time.monotonic()
        is_whole = self._count(job, view, monitor, 0.01 if self.polling else self.patience)
        self.patience = max(0.0, self.patience - (time.monotonic() - began))
        if not is_whole:
            known.counting = known.counting or job.run.now()
        # A read ends with its process, as when that has calls to hand out. One that can stay begins anew.
        now = job.run.now()
        here = self._counting.setdefault(job.tag, now) if self.polling else known.counting
        return is_whole or now - here > COUNTING or now - known.counting > 4 * COUNTING

    def _count(self, job: Job, view: View, monitor: Monitor, patience: float) -> bool:
        from baton.transports.session.meter import Meter

        self._meter = self._meter or Meter(monitor.gateway)
        known = Handle(job)
        known.is_counted, usage = self._meter.read(known.tag or job.tag, view, patience)
        if usage != Usage():
            known.usage = usage
        return known.is_counted

    def _winds_down(self, job: Job) -> bool:
        """Whether the sub-agent of an attempt that has ended is still running, and so holds its slot."""
        monitor = self._watching(job.run)
        if not monitor:
            return False
        monitor.await_rows(0.0 if self.polling else self.patience)
        if monitor.error or not monitor.listed:
            return not monitor.error
        row = _watch(job).find(monitor.rows)
        return bool(row and row.active)

    def _is_visible(self, job: Job) -> bool:
        """Whether the sender would be shown the attempt's session, if there is one."""
        try:
            return bool(session_key(job)) or self._targets.lists_all_children(Handle(job).target)
        except BatonError:
            return False

    def _watching(self, run: Run) -> Monitor | None:
        """The monitor, set to the attempts that are out now. None if the config gives no way to read."""
        if not self._monitor:
            from baton.openclaw.gateway.client import Gateway
            from baton.openclaw.gateway.monitor import Monitor

            try:
                gateway = Gateway(
                    self._host.setup, self._targets.session or main_session(self._targets.sender)
                )
            except BatonError as error:
                self.unread = str(error)
                return None
            self._monitor = Monitor(gateway, run.now, self.whole_seconds)
            self._began = time.monotonic()
        if self._as_of != (run, run.ledger.revision):
            self._as_of = (run, run.ledger.revision)
            jobs = (Job(run, attempt) for attempt in run.open_attempts())
            self._watches = {
                job.tag: _watch(job) for job in jobs if Handle(job).offers and not Handle(job).own
            }
            self._monitor.watches = list(self._watches.values())
        return self._monitor


def _note_activity(job: Job, view: View, watch: Watch) -> None:
    turn = view.history.turn(watch.tag)
    calls = [call for message in turn or () for call in message.calls]
    # Another process may have had a later view.
    if turn is not None and len(calls) >= (Doing(job).tool_calls or 0):
        activity.note(job, len(calls), calls[-1] if calls else "")


def _out_of_sight(job: Job) -> Seen:
    """The result file can still end the attempt. The deadline cannot: it becomes a question."""
    run = job.run
    question = say(run.lang, "unreadable", agent=run.name_of(job.agent), time=duration(job.task.timeout))
    return Seen(UNKNOWN, detail=question, blind=True)


def _recent_spawns(run: Run) -> Iterator[Job]:
    for attempts in run.ledger.attempts.values():
        for attempt in attempts.values():
            if attempt.phase != "closed" or run.now() - attempt.ended < WINDING_DOWN:
                job = Job(run, attempt)
                if is_spawned(job) and Handle(job).offers:
                    yield job


def _watch(job: Job) -> Watch:
    """What the monitor needs in order to find the turn, and a late answer to an attempt before it."""
    from baton.openclaw.gateway.monitor import Watch

    known, key = Handle(job), session_key(job)
    attempts = [] if job.is_question else job.earlier
    failed = (
        Job(job.run, item, first_turn=True)
        for item in attempts
        if item.outcome == "failed" and not item.withdrawn
    )
    earlier = [Handle(other).tag or other.tag for other in failed]
    return Watch(known.tag or job.tag, known.offered, key, "" if key else label(job), earlier)


def _written_at(job: Job) -> float:
    try:
        return job.result_path.lstat().st_mtime
    except OSError:
        return 0.0
