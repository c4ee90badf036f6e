"""The loop: observe, record, send, report. Any process may take a step at any time."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Callable, cast

from baton.base.process.awake import Awake
from baton.core.control.questions import HOLDS, UNCOUNTED
from baton.core.hooks import Hooks, NoHooks
from baton.core.plan import agents
from baton.core.playbook import Playbook
from baton.core.step import notify, outcomes, scheduler, slow, staffing
from baton.core.step.dependents import Dependents, Effects
from baton.core.step.staffing import Staff
from baton.core.step.watcher import METER_INTERVAL, DryWatcher, Watcher
from baton.core.store.folders import protect
from baton.core.store.model import Attempt, FinalState, Task
from baton.core.store.run import Run
from baton.core.transport import Job, Transport, Transports, transport_for
from baton.core.work import budget, cost, files
from baton.core.work.brief import attempt_tag

# Changes come in bursts, so the pause is short after one and grows while nothing happens.
SHORTEST_PAUSE = 0.002
GLANCE = 0.035  # seconds between looks for the files that show a turn's end

# The report is a layer above the engine, which knows it only by this name: `write_report` and `summarise`.
REPORTER = "baton.report.write"

Reporter = Callable[[Run, Playbook], None]
Stop = Callable[[], bool]


def _write_report(run: Run, playbook: Playbook) -> None:
    with suppress(PermissionError):  # on Windows, an editor that has the report open must not stall the run
        import_module(REPORTER).write_report(run, playbook)


def _may_deliver_late(task: Task) -> bool:
    """Whether it has a failed attempt, which may yet write a good result."""
    is_open = task.state in ("waiting", "running", "blocked", "failed") and not (task.gate or task.owner)
    return is_open and task.attempt > (1 if task.state == "running" else 0)


class Engine:
    def __init__(
        self,
        run: Run,
        transports: Transports,
        playbook: Playbook | None = None,
        write_report: Reporter = _write_report,
        watcher: type[Watcher] = Watcher,
    ) -> None:
        self.run = run
        self.transports = transports
        self.hooks = playbook if isinstance(playbook, Hooks) else Hooks(run, playbook, transports)
        self.write_report = write_report
        self.watcher = watcher(run, transports, self.hooks)
        self.dependents = Dependents(self.watcher)
        self._tidied = -1  # the ledger revision that `tidy` last saw
        self._budgeted = -1  # the ledger revision at which the agents were last held against the budget
        self._metered = -math.inf  # when the turns that are out were last held against it
        self._noted = -1  # the revision for which the next was found
        self._unfinished: set[str] = set()  # tasks with a failed attempt, which may yet deliver
        self._longest_pause = Transport.longest_pause
        self._is_protected = False
        self._watched = -1  # the revision for which the next was found
        self._end_files: set[str] = set()

    def transport_of(self, task: Task) -> Transport:
        return transport_for(self.transports, self.run.spec(task))

    def step(self) -> bool:
        """Advance the run as far as it can go now. True if anything changed."""
        run = self.run
        with run.lock():
            before = run.ledger.revision
            if not run.ended:
                self._set_up()
                self._observe()
                self.hooks.tick(self)
                self._dispatch()
                self._conclude()
            notify.deliver(run)
            return run.ledger.revision != before

    def collect(self) -> None:
        """Take in what the agents did, and start no new attempt."""
        with self.run.lock():
            if not self.run.ended:
                self._observe()
                self._conclude()
            notify.deliver(self.run)

    def drive(
        self, until: Stop | None = None, timeout: float = math.inf, while_busy: Stop | None = None
    ) -> None:
        """Step until the run ends, `until` says so or the time is up.

        `until` is asked only after a step that changed nothing, and `while_busy` after the others.
        """
        stop, pause = time.monotonic() + timeout, SHORTEST_PAUSE
        self.watcher.sleep_watch.last_look = self.run.now()
        awake = Awake(self._has_work)
        try:
            while True:
                changed = self.step()
                left = stop - time.monotonic()
                should_stop = while_busy if changed else until
                if self.run.ended or left <= 0 or (should_stop and should_stop()):
                    break
                awake.update()
                is_stirring = changed or self._wait(min(pause, left))
                pause = SHORTEST_PAUSE if is_stirring else min(pause * 1.3, self._longest_pause)
        finally:
            self.watcher.sleep_watch.last_look = None
            awake.release()
        notify.await_delivery(self.run, patient=timeout == math.inf)

    def _wait(self, seconds: float) -> bool:
        """Sleep, but wake when the end of a turn appears on disk. True if one has."""
        run, stop = self.run, time.monotonic() + seconds
        if self._watched != run.ledger.revision:
            jobs = (Job(run, attempt) for attempt in run.open_attempts())
            paths = (self.watcher.transport(job).end_file(job) for job in jobs)
            self._watched, self._end_files = run.ledger.revision, {str(path) for path in paths if path}
        while (left := stop - time.monotonic()) > 0:
            time.sleep(min(left, GLANCE) if self._end_files else left)
            if found := {path for path in self._end_files if os.access(path, os.F_OK)}:
                self._end_files -= found
                return True
        return False

    def is_stuck(self) -> bool:
        """Whether only a person can move the run on."""
        return self.run.state == "needs_user" and not self._has_work()

    def _has_work(self) -> bool:
        """Whether anything is at work, or will be sent without a word from anybody."""
        is_out = any(not attempt.question for attempt in self.run.open_attempts())
        return is_out or any(self._offers(Staff(self.hooks, math.inf))) or bool(slow.running(self.run))

    def is_held(self) -> bool:
        return any(key in HOLDS for key in self.run.asked)

    def ready(self) -> list[Task]:
        """The tasks that could be sent now, each once for every agent that could take it."""
        return list(self._offers(Staff(self.hooks, self.run.now())))

    def _offers(self, staff: Staff) -> Iterator[Task]:
        run = self.run
        holds = HOLDS.keys() & run.asked.keys()
        for task in () if holds - {"budget"} else scheduler.ready(run.tasks, run.open_attempts(), staff.full):
            # Checks cost nothing, so a spent budget does not hold them.
            if task.is_check or not holds:
                offers = (offer for offer in staff.offers(task) if not budget.holds(run, offer))
                yield from (offer for offer in offers if not self.hooks.holds(offer))

    def foresee(self) -> Engine:
        """An engine on a copy of the run that has taken in what the agents did. Writes and sends nothing.

        The hooks are left out, so it shows no tasks that they would add.
        """
        copy = self.run.copy()
        ahead = Engine(copy, self.transports, NoHooks(copy), watcher=DryWatcher)
        if not ahead.run.ended:
            ahead._observe()
        return ahead

    def job(self, task_id: str) -> Job | None:
        """The task's attempt that is still out, if there is one."""
        jobs = self.watcher.open_jobs(task_id)
        return jobs[-1] if jobs else None

    def call_off(self, chore: Task, why: str) -> list[str]:
        """Stop a plan key's chore, which then has failed. Returns who may still be at work on it."""
        with self.run.change():
            working = self.watcher.withdraw(chore.id, why)
            outcomes.save(self.hooks, self.run.tasks[chore.id]._replace(state="failed", note=why), "")
        return working

    def _set_up(self) -> None:
        if not self._is_protected:  # a run that an earlier release made is not
            protect(self.run.folder)
            self._is_protected = True
        if self.run.warnings is None:
            self.run.warnings = [*agents.warnings(self.run, self.transports), *self.hooks.warnings()]

    def _observe(self) -> None:
        run = self.run
        self.watcher.sleep_watch.look()
        self.tidy()
        for key in list(run.ledger.open):
            attempt = run.ledger.open.get(key)  # a playbook may have ended it meanwhile
            if attempt:
                self._follow(Job(run, attempt))
        if run.budget and abs(run.now() - self._metered) >= METER_INTERVAL:
            self._metered = run.now()
            self.watcher.stop_overspending()
        self._note_unfinished()
        for task_id in sorted(self._unfinished):
            self.watcher.take_late_result(run.tasks[task_id])
        self.tidy()

    def _note_unfinished(self) -> None:
        ledger = self.run.ledger
        for task in ledger.saved_since(self._noted):
            self._unfinished.discard(task.id)
            self._unfinished.update([task.id] if _may_deliver_late(task) else [])
        self._noted = ledger.revision

    def _follow(self, job: Job) -> None:
        self._longest_pause = min(self._longest_pause, self.watcher.transport(job).longest_pause)
        self.watcher.follow(job)
        attempt = self.run.ledger.open.get((job.task.id, job.number))
        if attempt and attempt.tag != job.tag:  # the short question goes out in this step, as a retry would
            self.watcher.follow(Job(self.run, attempt))

    def tidy(self) -> Effects:
        """Let the hooks, and then the tasks after them, take in the tasks that have changed."""
        run, effects = self.run, Effects()
        while self._tidied != run.ledger.revision:
            self._tidied = run.ledger.revision
            self.hooks.changed(self)
            if self._tidied == run.ledger.revision:
                effects = Effects(*([*old, *new] for old, new in zip(effects, self.dependents.follow())))
        return effects

    def _dispatch(self) -> None:
        run, staff, handled = self.run, Staff(self.hooks, self.run.now()), ""
        if self._budgeted != run.ledger.revision:
            budget.ask_about_uncounted(self.hooks, self.transports)
            self._budgeted = run.ledger.revision
        for task in self._offers(staff):
            if len(run.ledger.open) >= run.max_parallel:
                break
            if task.id == handled or not self._may_send(task):
                continue
            handled = task.id
            if task.agent != run.tasks[task.id].agent:
                run.save(task)
            prepared = task if task.owner or task.to_clarify else self.hooks.prepare(task)
            job = self._begin(prepared) if prepared else None
            if job and not job.attempt.parallel:
                staff.occupy(job.agent, job.spec.get("copies", 1))
            elif task.item and not job:  # or a hook would be asked to prepare the whole batch at once
                staff.occupy(task.agent, run.spec(task).get("copies", 1))
            if job:
                self._follow(job)
                staff.limits = run.limits  # it may have met one at once
        staffing.tell_long_waits(self.hooks)

    def _may_send(self, task: Task) -> bool:
        question = "" if task.is_check else cost.overspent(self.run)
        if question and task.owner and not task.serves:  # the run's own work is over, so it is not held up
            self.call_off(task, question)
        elif question:
            self.run.ask("budget", question)
        return not question and self.transport_of(task).can_send(self.run.spec(task))

    def _begin(self, task: Task) -> Job:
        """Record the intent to send. From here on, only this attempt can carry the task."""
        run, now, earlier = self.run, self.run.now(), len(self.run.attempts(task.id))
        clarifies = earlier if task.to_clarify else 0
        task = task._replace(state="running", attempt=earlier + 1, gate="", to_clarify=False)
        task = task._replace(built_on=self.dependents.results_before(task))
        transport, spec = self.transport_of(task), run.spec(task)
        attempt = Attempt(
            task.id, task.attempt, task.agent, attempt_tag(run, task), now, now + task.timeout
        )._replace(
            version=task.version,
            spec=spec,
            clarifies=clarifies,
            folder=str(transport.folder(spec) or ""),
            parallel=transport.in_parallel(spec),
        )
        with run.ledger.transaction():
            run.save(task)
            attempt = attempt if task.owner else files.begin(run, task, attempt)
            run.save_attempt(attempt)
            job = Job(run, attempt)
            self.watcher.write_brief(job)
        return job

    def _conclude(self) -> None:
        """End the run, or bring its report up to date when it has a new question."""
        run = self.run
        state = scheduler.final_state(run.tasks, run.ledger.open.values())
        if state:
            run.unask("budget")  # nothing is left to send
            run.unask(UNCOUNTED)
        if state and not run.asked:
            with run.ledger.transaction():
                concluded = self.hooks.conclude(state)
                if concluded:
                    self.end(cast(FinalState, concluded))
                    return
        questions = [question for question in run.questions() if question.kind != "consent"]
        shown = [[question.key, question.text] for question in questions]
        if shown != run.reported:
            with run.ledger.transaction():
                self.write_report(run, self.hooks)
                self.hooks.reported()
                if any(
                    pair not in run.reported and asked.kind != "paused"
                    for pair, asked in zip(shown, questions)
                ):
                    self._notify()
                run.reported = shown

    def end(self, state: FinalState) -> None:
        """The report is written inside the transaction, so a run that has ended always has one."""
        run = self.run
        with run.ledger.transaction():
            run.ended, run.ended_at, run.reported = state, run.now(), []
            run.log("run", state=state)
            self.hooks.ending()
            self.write_report(run, self.hooks)
            self.hooks.reported()
            self._notify()

    def _notify(self) -> None:
        if self.run.notify:
            notify.post(self.run, import_module(REPORTER).summarise(self.run, self.hooks))
