"""One command whose output a model reads: take stock, let `decide` choose, and word its choice."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from baton.base.console import Output, json_output
from baton.base.shell import command, in_exec
from baton.core.step.engine import Engine
from baton.driver import advice
from baton.driver.advice import run_fields, show
from baton.driver.chat import needs, script_job, summing_up, to_model, to_user, trigger, wakeups
from baton.driver.chat.decide import Action, Situation, Woken, decide
from baton.driver.chat.reader import Reader
from baton.driver.chat.routes import Route
from baton.driver.chat.state import Chat
from baton.driver.wiring import sessions_of
from baton.keys import summary
from baton.openclaw.host import Call
from baton.report.status import OUTPUT_BYTES, exit_status, whereabouts

OWN_GRACE = 3.0  # the model may be writing its own result in the same message as this `wait`
GLIMPSE = 4.0  # seconds for a `wait` that must not block: a Code Mode cell has 10
LAST_READ = 20.0  # seconds for which a woken turn waits for a read of the gateway to end
FIRST_LOOK = 3.0  # seconds that even the shortest `wait` gives the gateway to answer
MARGIN = 2_000  # bytes of an output kept for the last send, the call after it and its advice
JOB_SILENCE = 60.0  # seconds without a sign of a job, after which it is taken to be gone
SPARE_WAITS = 5  # how often a model that cannot add the job may wait again instead


class Step(NamedTuple):
    """The calls to make, and the lines around them."""

    before: Sequence[str] = ()
    calls: Sequence[Call] = ()
    after: Sequence[str] = ()
    results: bool = True  # whether the output has room for them
    head: str = ""  # what stands in place of the run's status: a message for the user, or a brief


class Conversation:
    def __init__(self, engine: Engine, as_json: bool, woken: Woken = "", no_job: bool = False) -> None:
        self.engine, self.run, self.chat = engine, engine.run, Chat(engine.run)
        self.reader = Reader(engine, as_json, woken, no_job)
        self.sessions = sessions_of(engine)
        self.host = self.sessions.host
        self.began = time.monotonic()
        self._revision, self._asks, self._is_stuck = -1, False, False
        self.only_looks = False  # the user has asked how it is going, and awaits the reply
        self.has_cancelled = False

    def wait(self, timeout: float) -> None:
        """Advance the run until the reader has something to do or the time is up."""
        if self.run.ended:
            return
        if self.reader.is_model and not self.reader.as_json:
            summary.offer(self.run, "sub_agent" if self.reader.delegates else "own_turn")
        if self.reader.is_model and not self.reader.may_block and self.reader.route != "stay":
            timeout = min(timeout, 0.0 if self.reader.delegates else GLIMPSE)
        poller = self.sessions.poller
        poller.polling, poller.patience = timeout > GLIMPSE, min(max(timeout, FIRST_LOOK), 8.0)
        self.sessions.room = 0 if self.reader.delegates else self._room()
        self.engine.drive(self._has_news, timeout)
        if self.reader.woken and poller.is_reading:  # it was woken for what that read will show
            self.engine.drive(lambda: not poller.is_reading, LAST_READ)
        if self.sessions.resends(self.run):
            self.engine.step()

    def _room(self) -> float:
        """The bytes that the rest of the output leaves for the sends."""
        if self.reader.as_json:
            return math.inf  # a program reads it
        status = show(self.run, self.engine.hooks, False, [""], results=False)
        return max(MARGIN, OUTPUT_BYTES - len(status.text.encode()) - MARGIN)

    def _has_news(self) -> bool:
        """Called several times a second."""
        run = self.run
        if run.ledger.revision != self._revision:
            self._revision = run.ledger.revision
            asks = bool(needs.new_questions(run)) and not (
                self.reader.is_model and self.reader.route == "stay"
            )
            self._asks, self._is_stuck = asks or bool(self._news()), self.engine.is_stuck()
        if self._asks or (self._is_stuck and not self.sessions.poller.is_reading):
            return True
        if self.sessions.has_calls or (self._lacks_driver() and needs.may_ask_for_driver(run)):
            return True
        return time.monotonic() - self.began > OWN_GRACE and bool(self.sessions.own_jobs(run))

    def _news(self) -> Sequence[str]:
        """On the script route the job posts it."""
        news = needs.untold_news(self.run)
        return [] if news and self.reader.is_model and self.reader.route == "script" else news

    def _lacks_driver(self) -> bool:
        return in_exec() and not self.reader.delegates and needs.lacks_driver(self.engine)

    def speak(self, waited: bool, notes: Sequence[str] = ()) -> Output:
        """The run with what to do next. Records what the reader has now been told."""
        run, reader, playbook = self.run, self.reader, self.engine.hooks
        route = reader.route if reader.is_model and not run.ended else None
        stops = self.sessions.stop_calls(run) if reader.is_model else []
        summing_up.collect(self.engine)
        with run.change():
            if in_exec() and not reader.woken:  # the user is here, so a job need not hold its next try back
                self.chat.post_again_at = 0.0
            step = self._finish(stops) if run.ended else self._go_on(route, waited, stops)
        lines = [*notes, *([] if run.ended else self.sessions.notes()), *step.before]
        if reader.as_json:
            fields = run_fields(run, playbook, [*lines, *step.after])
            return json_output({**fields, "calls": list(step.calls)}, exit_status(run))
        spelt = self.host.spell(step.calls, self.chat.code_mode)
        if step.head:
            return Output(
                "\n".join([step.head, *whereabouts(run), *lines, *spelt, *step.after]), exit_status(run)
            )
        return show(run, playbook, False, [*lines, *spelt, *step.after], None if step.results else False)

    def _go_on(self, route: Route | None, waited: bool, stops: list[Call]) -> Step:
        run, reader, has_sends = self.run, self.reader, self.sessions.has_calls
        if not route:  # a person at a terminal
            needs.note_questions(run, shown=True)
            news = self._news()
            needs.note_news_told(run)
            return Step(news, after=[advice.next_step(run)])
        if reader.job_at_work and route != "script":
            self.chat.job_number += 1  # the job sees this and removes itself
        if not reader.delegates:
            trigger.note_held(self.engine)
        if has_sends:
            self.chat.timer = [0, self.chat.timer[1]]  # with new work out, timed wake-ups come soon again
        driver, trouble = self._ask_for_driver()
        calls = [*stops, *self.sessions.calls(), *driver]
        own = [advice.own_task(job) for job in self.sessions.own_jobs(run)]
        has_outcome = to_user.has_outcome(run) and not (route == "script" and self._job_delivers())
        if has_outcome and (request := self._request_summary(stops)):
            return request
        news = self._news()
        action, ending = decide(
            self._situation(waited, bool(calls), bool(own), has_outcome)._replace(news=bool(news))
        )
        asks = ending == "ask"
        message = self._message(has_outcome) if asks else None
        about, last = to_model.about(reader, action), to_model.ending(reader, ending, message)
        head = to_model.shown(message) if message else ""
        needs.note_questions(run, shown=asks)
        if news and (ending != "continue" or route == "stay"):  # what stands beside a call is not delivered
            last = [*last, f"Tell the user too: {' '.join(news)}"]
            needs.note_news_told(run)
        calls += [self._call(action, waited)] if action else []
        if not calls:
            return Step(
                [*own, *trouble, *([] if asks else [to_model.NO_CALL])], [], [*about, *last], head=head
            )
        after = [*([to_model.IF_REFUSED] if has_sends else []), *about, *map(to_model.afterwards, last)]
        return Step([*own, *trouble, to_model.MAKE_CALLS], calls, after, results=asks, head=head)

    def _message(self, is_outcome: bool) -> to_user.Message | None:
        """What the user is to be given now. A split that awaits their consent is the model's to show."""
        if is_outcome:
            message = to_user.outcome(self.engine, self.host, is_reply=not self.reader.woken)
            to_user.note_told(self.run)
            return message
        questions = needs.new_questions(self.run)
        if not questions or any(question.kind in ("consent", "paused") for question in questions):
            return None
        return to_user.asking(self.engine, questions, self.host, is_reply=not self.reader.woken)

    def _request_summary(self, stops: list[Call]) -> Step | None:
        """The step that has the model word the answer, if that is still to be done."""
        run, reader = self.run, self.reader
        request = summing_up.request(run) if not reader.as_json and summing_up.is_senders_turn(run) else None
        if not request:
            return None
        brief, write = request
        return Step([to_model.SUM_UP], [*stops, write, wakeups.wait_call(run, reader.woken)], head=brief)

    def _finish(self, stops: list[Call]) -> Step:
        run, chat, reader = self.run, self.chat, self.reader
        by_job = self._job_delivers()
        if self.has_cancelled:
            chat.stopping = False
        told = reader.is_model and (by_job or to_user.has_had_ending(run))
        delivers = reader.is_model and not told
        if delivers and (request := self._request_summary(stops)):
            return request
        # Only then does it matter, and finding the release may start OpenClaw's CLI.
        ends_turn = reader.woken == "kept" and not self.host.release.has("turn_outlives_job")
        action, ending = decide(
            Situation(woken=reader.woken, ended=True, told=told, removal_ends_turn=ends_turn)
        )
        message = self._message(is_outcome=True) if delivers else None
        last, head = to_model.ending(reader, ending, message), to_model.shown(message) if message else ""
        if not (by_job or told):
            chat.told_end = run.ended_at
            chat.start_afresh()
        if not (action or stops):
            return Step(after=last, head=head)
        which = [wakeups.where_the_id_is(run)] if action else []
        calls = [*stops, *([wakeups.remove_call(self.host)] if action else [])]
        after = list(map(to_model.afterwards, last))
        return Step([" ".join([to_model.MAKE_CALLS, *which])], calls, after, head=head)

    def _job_delivers(self) -> bool:
        """A model that has just cancelled the run tells the user itself. A terminal reaches no chat."""
        if in_exec() and self.chat.failed_posts:  # the job's messages do not arrive, and this reply may
            return False
        if in_exec():
            return self.reader.job_at_work and not (self.has_cancelled and self.run.state == "cancelled")
        return self.chat.job_heard == self.chat.job_number

    def _situation(self, waited: bool, calls: bool, own_task: bool, has_outcome: bool) -> Situation:
        run, engine, route = self.run, self.engine, self.reader.route
        unsent = (engine.transport_of(task).needs_courier for task in engine.ready())
        return Situation(
            route=route,
            woken=self.reader.woken,
            arranged=self._is_arranged(route),
            may_block=self.reader.may_block and not self.only_looks,
            waited=waited,
            spare_wait=self.reader.no_job and route == "none" and self.chat.spare_waits < SPARE_WAITS - 1,
            new_question=has_outcome or bool(needs.new_questions(run)),
            stuck=engine.is_stuck(),
            idle=needs.is_idle(engine),
            calls=calls,
            backlog=self.sessions.has_calls and not self.reader.delegates and any(unsent),
            own_task=own_task,
            spawns=needs.has_spawns(run),
        )

    def _is_arranged(self, route: Route) -> bool:
        """Whether what carries the run on this route is there already."""
        run, chat, reader = self.run, self.chat, self.reader
        if route == "background":
            return trigger.is_awaited(run)
        if (route == "script" and reader.job_at_work) or reader.woken == "kept":
            return True
        if not self.only_looks or reader.no_job:
            return False
        if route in ("timed", "once"):
            return chat.timer[1] > run.now()
        was_added = chat.job_offers if route == "script" else chat.wake_offers
        return bool(was_added) and wakeups.since_job_ran(run) < JOB_SILENCE

    def _ask_for_driver(self) -> tuple[list[Call], list[str]]:
        run = self.run
        if not self._lacks_driver():
            return [], []
        if not needs.may_ask_for_driver(run):
            line = command("orchestrate", "drive", run.folder)
            return [], [f"Tell the user: no driver would start, so the run needs this in a terminal: {line}"]
        needs.note_driver_asked(run)
        return [wakeups.drive_call(run, self.host)], []

    def _call(self, action: Action, waited: bool) -> Call:
        run, chat, host = self.run, self.chat, self.host
        if action == "wait":
            chat.spare_waits += self.reader.no_job and waited and not self.sessions.has_calls
            return wakeups.wait_call(run, self.reader.woken, self.reader.no_job)
        if action == "background_wait":
            return wakeups.background_wait_call(run, host)
        wakeups.note_job(run)
        if action == "script_job":
            chat.job_offers += 1
            return script_job.job_call(run, host)
        chat.wake_offers += 1
        if action == "trigger_job":
            return wakeups.trigger_call(run, host, needs.has_spawns(run))
        return wakeups.timed_call(run, host, bool(self.reader.woken), only_one=self.reader.route == "once")
