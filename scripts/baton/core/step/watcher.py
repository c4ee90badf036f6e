"""Following attempts to their end: looking at them, recording how they ended, and stopping them."""

from __future__ import annotations

from baton.base.files import write_text
from baton.base.results import fingerprint, read_result
from baton.base.stored import record
from baton.base.text import duration
from baton.base.usage import Usage
from baton.base.words import say
from baton.core.hooks import Hooks
from baton.core.playbook import Outcome
from baton.core.step import evidence, gates, outcomes
from baton.core.step.evidence import Evidence, GoesOn
from baton.core.step.sleep import SleepWatch
from baton.core.store.model import Attempt, Ending, Phase, Task
from baton.core.store.run import Run
from baton.core.transport import (
    BUSY,
    ENDED,
    NEEDS_PERSON,
    REFUSED,
    UNKNOWN,
    UNSENT,
    WORKING,
    Job,
    Seen,
    Stopping,
    Transport,
    Transports,
    transport_for,
)
from baton.core.work import brief, cost, outbound, results
from baton.core.work.results import kept_text
from baton.core.work.secrets import hide, hide_gateway
from baton.replies import markers

# A good result that such an attempt writes afterwards still counts.
_MAY_YET_DELIVER: tuple[Ending, ...] = ("failed", "cancelled", "unclear", "limited")
METER_INTERVAL = 15.0  # seconds between counts of what the turns that are out have spent


class Watcher:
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

    # Looking.

    def follow(self, job: Job) -> None:
        """Take one look at an open attempt, sending it first if it has not gone out."""
        is_over = job.attempt.accepted and job.attempt.ended  # its agent may have other work by now
        is_due = job.attempt.phase == "sending" and not job.attempt.outcome
        seen = Seen(ENDED) if is_over else (is_due and outbound.question(job)) or self._look(job)
        if job.attempt.outcome:
            self._await_release(job, seen)
        elif job.attempt.accepted:
            self._take_as_done(job, seen)
        elif seen.status == REFUSED:
            self.refuse(job, seen.detail)
        elif not self.settle(job, seen):
            self._track(job, seen)

    def _look(self, job: Job) -> Seen:
        transport, attempt = self.transport(job), job.attempt
        if attempt.phase == "sending" and not attempt.outcome and transport.can_send(job.spec):
            outbound.mask_if_told(job)
            return transport.send(job)
        return transport.observe(job)

    def settle(self, job: Job, seen: Seen) -> bool:
        """Act on the turn's end if the evidence shows one. False if it does not."""
        if seen.status in BUSY:
            return False
        found = self._weigh(job, seen)
        if isinstance(found, GoesOn):
            self.wait_for_background(job, found.text)
        elif found:
            self.decide(job, found)
        return found is not None

    def _weigh(self, job: Job, seen: Seen) -> Outcome | GoesOn | None:
        run, work, prompt = self.run, job.asks_about, job.task.prompt
        if job.task.is_check:
            return gates.weigh_check(job, seen)
        seen = seen._replace(reply=hide_gateway(seen.reply), detail=hide(run, seen.detail))
        if job.attempt.background:
            said = seen.reply if seen.status == ENDED else ""
            return self._written_since(work or job) or evidence.weigh_later(said, prompt)
        # The file is read after the look, so an agent seen to have stopped has finished writing it.
        facts = Evidence(read_result(job.result_path), seen, prompt, run.lang, self.transport(job).expires)
        if not work:
            return evidence.weigh(facts)
        found = evidence.weigh_answer(facts, kept_text(work), work.attempt.marker)
        rewritten = self._written_since(work)  # it may have answered by finishing its result file
        if rewritten and not (isinstance(found, Outcome) and found.marker not in ("", rewritten.marker)):
            return rewritten._replace(asked=True, answer=facts.text)
        if isinstance(found, Outcome) and found.kind == "done" and not job.is_question:
            return _with_second_run(found)
        return found

    def _written_since(self, work: Job) -> Outcome | None:
        if fingerprint(work.result_path) == work.attempt.judged:
            return None
        return evidence.weigh_later(read_result(work.result_path).text, work.task.prompt)

    def _track(self, job: Job, seen: Seen) -> None:
        """Note how an unfinished attempt stands, and hold it to its deadline."""
        self.sleep_watch.look()
        attempt, now = job.attempt, self.run.now()
        is_unsent = (seen.status == UNSENT or not seen.sent) and not attempt.background
        phase: Phase = "sending" if is_unsent else "sent"
        if seen.status == NEEDS_PERSON:
            question = hide(self.run, seen.detail) or say(self.run.lang, "needs_user")
            job.save(
                attempt._replace(phase=phase, question=question, options=list(seen.options), deadline=0.0)
            )
            return
        began = max(seen.since, job.began) if seen.since and attempt.deadline else now
        taken = attempt.taken or (began if seen.status == WORKING else 0.0)
        # The time allowed starts again when the brief goes out, is taken up, or a person has answered.
        moved_on = taken != attempt.taken or (phase, attempt.phase) == ("sent", "sending")
        deadline = began + job.task.timeout if moved_on or not attempt.deadline else attempt.deadline
        attempt = attempt._replace(phase=phase, taken=taken, deadline=deadline, options=attempt.options[:0])
        job.save(attempt._replace(question="") if now < deadline else attempt)
        if now >= deadline and not (attempt.question and self.transport(job).expires):
            self._overdue(job, seen)

    def _overdue(self, job: Job, seen: Seen) -> None:
        lang, time = self.run.lang, duration(job.task.timeout)
        is_at_work = seen.status == WORKING or job.attempt.background
        if is_at_work and self.transport(job).expires:
            self._expire(job, seen, say(lang, "expired", time=time))
        elif seen.status == UNKNOWN and not is_at_work:
            self._never_seen(job, seen, say(lang, "silent", time=time))
        else:  # a retry would queue behind this attempt and do the work twice
            question = say(lang, "overdue" if is_at_work else "untaken", agent=job.agent, time=time)
            job.save(job.attempt._replace(question=question))

    def _never_seen(self, job: Job, seen: Seen, why: str) -> None:
        """A file with no clear ending may still hold the whole work, so it is asked about, not done again."""
        if seen.blind and not seen.detail:
            return
        file = read_result(job.result_path)
        if file.text.strip() and not file.problem and not job.asks_about:
            self.decide(job, evidence.unclear(file.text, say(self.run.lang, "no_marker")))
        elif seen.blind:
            job.save(job.attempt._replace(question=job.attempt.question or seen.detail))
        else:
            job.save(job.attempt._replace(may_go_on=True))
            self.give_up(job, file.problem or why)

    def _expire(self, job: Job, seen: Seen, why: str) -> None:
        """Stop a process at its deadline. If it gave its whole answer and then hung, that answer stands."""
        facts = Evidence(read_result(job.result_path), seen._replace(status=ENDED), job.task.prompt, "en")
        is_work = not (job.asks_about or job.attempt.background or job.task.is_check)
        marker = evidence.verdict(facts.file.text, facts.prompt) or evidence.verdict(
            facts.reply, facts.prompt
        )
        text = hide_gateway(facts.text)
        if is_work and marker and marker.kind == markers.DONE and marker.own_line:
            # Stored before the stop, after which the process would look like any that was killed.
            job.save(job.attempt._replace(accepted=True, result=self.keep(job, text, True), detail=why))
        elif not self.stop(job):
            job.save(job.attempt._replace(question=self.unstopped_note(job)))
        elif job.task.is_check:
            self.decide(job, gates.check_outcome(job, why))
        elif is_work and marker and marker.kind == markers.DONE:
            self.decide(job, evidence.unclear(text, why)._replace(asked=True))
        elif is_work and marker and marker.own_line:
            self.decide(job, evidence.from_marker(marker, text))
        else:
            self.give_up(job, why, text)

    def _take_as_done(self, job: Job, seen: Seen) -> None:
        attempt = job.attempt
        if seen.status in BUSY and self.transport(job).expires and (attempt.question or not self.stop(job)):
            job.save(attempt._replace(question=attempt.question or self.unstopped_note(job)))
        else:
            done = Outcome("done", kept_text(job), attempt.detail, markers.DONE, stopped=True)
            self.decide(job, done._replace(asked=True))

    def _await_release(self, job: Job, seen: Seen) -> None:
        """The outcome is known, but the agent may still be busy with the attempt."""
        self.sleep_watch.look()
        if seen.status not in BUSY:
            job.save(job.attempt._replace(may_go_on=seen.status == UNKNOWN))
            self.close(job)
        elif not self.transport(job).expires or not 0 < job.attempt.deadline <= self.run.now():
            self._track(job, seen)
        elif not job.attempt.question and self.stop(job):
            self.close(job)
        else:
            job.save(job.attempt._replace(question=self.unstopped_note(job)))

    def take_late_result(self, task: Task) -> None:
        """End a task with a good result that one of its failed attempts wrote after all."""
        for attempt in self.run.attempts(task.id):
            found = self._late_result(task, attempt)
            # A gate could send it back while an agent that cannot be stopped is still on the next attempt.
            if found and self.hooks.gates(task) and not all(map(self._can_end, self.open_jobs(task.id))):
                return
            outcome = outcomes.weighed(self.hooks, task, found) if found else None
            if not outcome:
                continue
            job = Job(self.run, attempt, first_turn=True)
            if outcome.kind == "done" and not outcome.question:
                with self.run.ledger.transaction():
                    self._supersede(task, attempt)
                    others = [name for name in task.instead_of if name != attempt.agent]
                    self.run.save(task._replace(agent=attempt.agent, instead_of=others))
                    self.record(job, outcome._replace(detail=say(self.run.lang, "late", number=job.number)))
                return
            job.save(attempt._replace(outcome="rejected", detail=outcome.detail or outcome.question))

    def _can_end(self, job: Job) -> bool:
        """Whether it can be stopped, or its brief has yet to go out."""
        return self.transport(job).expires or (job.attempt.phase == "sending" and not job.asks_about)

    def _late_result(self, task: Task, attempt: Attempt) -> Outcome | None:
        if attempt.outcome not in _MAY_YET_DELIVER or attempt.phase != "closed" or attempt.withdrawn:
            return None
        path = self.run.result_path(task.id, attempt.number)
        if fingerprint(path) == attempt.judged:
            return None
        # Work that began before another version was sent back knows nothing of the reasons.
        sent_back = (other for other in self.run.attempts(task.id) if other.outcome == "rejected")
        if any(other.marker and other.number > attempt.number for other in sent_back):
            return None
        read = evidence.weigh_later if task.state == "running" else evidence.marked
        found = read(read_result(path).text, task.prompt)
        return found._replace(asked=True) if found and found.kind == "done" else None

    def _supersede(self, task: Task, winner: Attempt) -> None:
        for other in self.run.attempts(task.id):
            self.run.save_attempt(other._replace(withdrawn=other.number != winner.number))
        for job in self.open_jobs(task.id):
            transport = self.transport(job)
            stopped = (transport.expires or transport.needs_courier) and self.stop(job)
            job.save(job.attempt._replace(outcome="superseded", ended=self.run.now(), may_go_on=not stopped))
            if stopped or transport.needs_courier:
                self.close(job)

    # Recording.

    def decide(self, job: Job, outcome: Outcome) -> None:
        """The turn has ended. Record that, unless a hook needs more time or the agent must be asked."""
        transport = self.transport(job)
        converses = transport.converses(job.spec)
        outcome = outcomes.with_providers_cause(self.run, job.task, outcome, transport.is_model(job.spec))
        if not (converses or outcome.asked or outcome.text.strip()):
            outcome = outcome._replace(unclear=False)  # a program that said nothing has simply failed
        has_attempts = job.task.failures + 1 < self.run.retry_max
        follow_up = outcomes.how_to_ask(outcome, converses, has_attempts, was_asked=bool(job.asks_about))
        # A task that fails goes to its fallback, who would do again what may well be finished.
        asked = follow_up == "user" or (follow_up == "nobody" and bool(self.hooks.successors(job.task)))
        weighed = outcomes.weighed(self.hooks, job.task, outcome._replace(asked=asked))
        if weighed and outcomes.needs_question(weighed) and follow_up == "same_conversation":
            self._ask(job, weighed)
        elif weighed:
            self.record(job, weighed._replace(asked=asked))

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

    # Stopping.

    def stop_overspending(self) -> None:
        """Stop the turns that have taken the run well past its budget. They go on if the user renews it."""
        run = self.run
        jobs = [Job(run, attempt) for attempt in run.open_attempts() if self._is_metered(attempt)]
        spending = [(job, usage) for job in jobs if (usage := self.measure(job)) != Usage()]
        if not spending or min(cost.room(run, (usage for _, usage in spending)).values()) > 0:
            return
        for job, _ in spending:
            if self._look(job).status != WORKING or not self.stop(job):
                continue
            why, text = say(run.lang, "over_budget"), hide_gateway(read_result(job.result_path).text)
            marker = evidence.verdict(text, job.task.prompt)
            if marker and marker.kind == markers.DONE:  # it may have finished, or marked a first step
                self.decide(job, evidence.unclear(text, why)._replace(asked=True))
            else:
                self.record(job, Outcome("failed", detail=why, costs_attempt=False))

    def _is_metered(self, attempt: Attempt) -> bool:
        """Whether it has been at work for a while, where Baton can both count it and stop it."""
        job = Job(self.run, attempt)
        is_work = attempt.phase == "sent" and not (attempt.outcome or attempt.accepted or job.asks_about)
        if not is_work or job.task.is_check or self.run.now() - attempt.created < METER_INTERVAL:
            return False
        transport = self.transport(job)
        return transport.reads_files(job.spec) and not transport.needs_courier

    def withdraw(
        self, task_id: str, why: str, ending: Ending = "withdrawn", waits: bool = False
    ) -> list[str]:
        """Stop the task's work and its gates, and let no result so far count. Returns who may still work.

        With `waits`, the task's next attempt waits for any agent that could not be stopped.
        """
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
                if stopped or not (waits or self.transport(job).expires):
                    self.close(job)
                elif waits:
                    job.update(deadline=run.now() + task.timeout, question="")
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

    # The rest is all that touches agents and files. `DryWatcher` replaces it.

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


class DryWatcher(Watcher):
    """Takes in what agents did on a copy of the ledger, and touches no agent and no file."""

    def _look(self, job: Job) -> Seen:
        return self.transport(job).observe(job)

    def measure(self, job: Job) -> Usage:
        return Usage()

    def keep(self, job: Job, text: str, counts: bool) -> str:
        return ""

    def write_brief(self, job: Job) -> None:
        pass

    def stop(self, job: Job) -> bool:
        return True

    def release(self, job: Job) -> None:
        pass


def _with_second_run(outcome: Outcome) -> Outcome:
    """A script may ignore the question and do its work again. What it then printed must not be lost."""
    marker = markers.ending(outcome.answer)
    more = marker.body if marker else ""
    if not more or more in outcome.text or outcome.text == outcome.answer:
        return outcome
    return outcome._replace(text=f"{outcome.text.rstrip()}\n\n{outcome.answer}")
