"""Acting on what was seen of an attempt: recording its end, asking the short question, stopping it."""

from __future__ import annotations

from baton.base.files import write_text
from baton.base.results import fingerprint
from baton.base.stored import record
from baton.base.usage import Usage
from baton.base.words import say
from baton.core.hooks import Hooks
from baton.core.playbook import Outcome
from baton.core.step import evidence, gates, outcomes
from baton.core.step.sleep import SleepWatch
from baton.core.store.model import Ending, Task
from baton.core.store.run import Run
from baton.core.transport import Job, Stopping, Transport, Transports, transport_for
from baton.core.work import brief, cost, results
from baton.core.work.secrets import hide


class Recorder:
    def __init__(self, run: Run, transports: Transports, hooks: Hooks) -> None:
        self.run = run
        self.transports = transports
        self.hooks = hooks
        self.sleep_watch = SleepWatch(run)

    def transport(self, job: Job) -> Transport:
        return transport_for(self.transports, job.spec)

    def open_jobs(self, task_id: str) -> list[Job]:
        attempts = self.run.attempts(task_id)
        return [Job(self.run, attempt) for attempt in attempts if attempt.phase != "closed"]

    def decide(self, job: Job, outcome: Outcome) -> None:
        """The turn has ended. Record that, unless the playbook needs more time or the agent must be asked."""
        converses = self.transport(job).converses(job.spec)
        is_model = self.transport(job).is_model(job.spec)
        outcome = outcomes.with_providers_cause(self.run, job.task, outcome, is_model)
        if outcome.unclear and not converses and not outcome.asked:
            # Starting it again would tell nothing if it was killed, and there is nothing to ask of silence.
            outcome = outcome._replace(asked=not outcome.stopped, unclear=bool(outcome.text.strip()))
        can_ask = not job.asks_about and (converses or job.task.failures + 1 < self.run.retry_max)
        if not can_ask and (job.asks_about or not outcome.unclear):
            outcome = outcome._replace(asked=True)
        reviewed = outcomes.reviewed(self.hooks, job.task, outcome)
        if not reviewed:
            return
        if outcomes.needs_question(reviewed) and converses and not outcome.asked:
            self._ask(job, reviewed)
        else:
            self.record(job, reviewed._replace(asked=outcome.asked))

    def _ask(self, job: Job, outcome: Outcome) -> None:
        """Give the attempt its second turn."""
        attempt, now = job.attempt, self.run.now()
        attempt = attempt._replace(
            result=self.keep(job, outcome.text, counts=False),
            judged=fingerprint(job.result_path),
            usage=self._usage(job),
            asked=outcome.question,
            marker=outcome.marker,
            first_turn={"tag": job.tag, "handle": job.handle, "deadline": attempt.deadline, "ended": now},
            tag=brief.question_tag(job.tag),
            handle={},
            phase="sending",
            taken=0.0,
            deadline=now + job.task.timeout,
            question="",
        )
        self.release(job)
        with self.run.ledger.transaction():
            job.save(attempt)
            self.write_brief(Job(self.run, attempt))

    def wait_for_background(self, job: Job, text: str) -> None:
        attempt, work = job.attempt, job.asks_about or job
        with self.run.ledger.transaction():
            if work is job:
                job.save(
                    attempt._replace(result=self.keep(job, text, False), judged=fingerprint(job.result_path))
                )
            deadline = attempt.first_turn.get("deadline") or attempt.deadline
            taken = attempt.taken or self.run.now()
            job.save(job.attempt._replace(background=True, phase="sent", taken=taken, deadline=deadline))

    def fail(self, job: Job, detail: str) -> None:
        self.record(job, Outcome("failed", detail=detail))

    def give_up(self, job: Job, why: str, text: str = "") -> None:
        """Nothing more will come of this turn. If it was only the question, the work may still be good."""
        work = job.asks_about
        if work and not job.attempt.background:
            self.decide(job, evidence.unclear(results.kept_text(work), why)._replace(asked=True))
        else:
            self.record(job, Outcome("failed", text, why))

    def record(self, job: Job, outcome: Outcome) -> None:
        """One transaction for the attempt, its task and whatever the playbook makes of it."""
        run, attempt, ending = self.run, job.attempt, outcomes.ending_of(outcome)
        outcome = outcome._replace(detail=hide(run, outcome.detail))
        counts = ending != "unclear" and bool(outcome.marker or ending == "done")
        attempt = attempt._replace(
            outcome=ending,
            detail=outcome.detail,
            ended=attempt.ended if attempt.accepted and attempt.ended else run.now(),
            result=self.keep(job, outcome.text, counts) if outcome.text else attempt.result,
            judged=fingerprint(run.result_path(job.task.id, job.number)),
            asked=attempt.asked or outcome.question,
            marker=outcome.marker,
        )
        was_open = attempt.phase != "closed"
        usage = (
            self._usage(job) if was_open and not (attempt.accepted and job.attempt.ended) else attempt.usage
        )
        with run.ledger.transaction():
            job.save(attempt._replace(phase="closed", question="", options=(), usage=usage, accepted=False))
            outcomes.apply(self.hooks, run.tasks[job.task.id]._replace(attempt=job.number), outcome)
        if was_open:
            self.release(job)

    def refuse(self, job: Job, detail: str) -> None:
        """Nothing went out, so the attempt is struck off."""
        if job.asks_about:
            self.give_up(job, detail)
            return
        self.release(job)
        with self.run.ledger.transaction():
            self.run.ledger.drop_attempt(job.attempt)
            task = self.run.tasks[job.task.id]
            task = task._replace(attempt=job.number - 1, note=detail)
            outcomes.save(self.hooks, outcomes.blocked(task, "refused"), "")
            self.run.log("refused", task=task.id, detail=detail)

    def withdraw(self, task_id: str, why: str, ending: Ending = "withdrawn") -> list[str]:
        """Stop the task's work and its gates, and let no result so far count. Returns who may still work."""
        run, task = self.run, self.run.tasks[task_id]
        unstopped = [task.agent] if task_id in run.unstopped else []
        with run.ledger.transaction():
            run.unstopped = [name for name in run.unstopped if name != task_id]
            unstopped += self.stop_gates(task)
            for job in self.open_jobs(task_id):
                stopped, attempt = self.stop(job), job.attempt
                if not attempt.outcome:
                    job.save(attempt._replace(outcome=ending, detail=why, ended=self.run.now(), question=""))
                job.update(may_go_on=not stopped)
                # A process that lives on keeps its attempt open, so that no second one starts beside it.
                if stopped or not self.transport(job).expires:
                    self.close(job)
                unstopped += [] if stopped else [job.agent]
            for attempt in self.run.attempts(task_id):
                self.run.save_attempt(attempt._replace(withdrawn=True))
        return unstopped

    def stop_gates(self, task: Task) -> list[str]:
        """Call off the task's checks and reviews. Returns the agents that may still be at work on them."""
        run, working = self.run, []
        for chore in gates.chores_of(run, task) if task.gate else ():
            if chore.state in ("waiting", "running", "blocked"):
                working += self.withdraw(chore.id, say(run.lang, "superseded"))
                run.save(chore._replace(state="cancelled", note=""))
        return working

    def close(self, job: Job) -> None:
        usage = self._usage(job) if job.attempt.phase != "closed" else job.attempt.usage
        job.save(job.attempt._replace(phase="closed", question="", options=(), usage=usage))
        self.release(job)

    def unstopped_note(self, job: Job) -> str:
        note = say(self.run.lang, "unstopped", agent=job.agent)
        left = Stopping(job).unstopped
        return f"{note} ({', '.join(left)})" if left else note

    def _usage(self, job: Job) -> dict[str, object]:
        """The attempt's cost so far, with this turn's."""
        return cost.total([record(Usage, job.attempt.usage), self.measure(job)])._asdict()

    # The rest is all that touches agents and files. core/step/preview.py replaces it.

    def measure(self, job: Job) -> Usage:
        return self.transport(job).usage(job)

    def keep(self, job: Job, text: str, counts: bool) -> str:
        return results.keep(job, text, counts)

    def write_brief(self, job: Job) -> None:
        write_text(job.folder / "brief.md", brief.compose(job, self.transport(job), self.hooks))

    def stop(self, job: Job) -> bool:
        transport, work = self.transport(job), job.asks_about
        # A job in the background belongs to the turn that did the work, which may not have spoken of it yet.
        left_behind = work and transport.expires and not transport.stop(work)
        return transport.stop(job) and not left_behind

    def release(self, job: Job) -> None:
        self.transport(job).release(job)
