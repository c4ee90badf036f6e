"""The script job: the gateway makes a run's sends and delivers its end, with no model.

Its script (scripts.py) only runs `orchestrate.py courier` and makes the calls that come back. All that the
job decides is decided here, one round at a time.
"""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

from baton.base import locks
from baton.base.console import Output
from baton.base.dig import dig
from baton.base.errors import BatonError
from baton.base.shell import command
from baton.base.stored import record
from baton.base.text import one_line
from baton.core.control import answers
from baton.core.control.questions import Question
from baton.core.step.engine import Engine
from baton.core.store.run import Run
from baton.driver.chat import buttons, needs, progress, quoting, scripts, to_user, wakeups
from baton.driver.chat.state import Chat, Message
from baton.driver.chat.words import say
from baton.driver.wiring import engine_for, sessions_of
from baton.keys import summary
from baton.openclaw.host import Call, Host

# By default OpenClaw gives each run of a script 300 s and 50 tool calls.
SHIFT_SECONDS, SHIFT_CALLS = 100.0, 20  # after either, the script returns and is run afresh
BETWEEN_ROUNDS = 15.0  # seconds, on a busy gateway
REMINDER_SECONDS = 1800.0
POST_PAUSES = (5.0, 30.0, 300.0, 1800.0)  # seconds before each new try at a message that did not go out
SEND_BYTES = 4_000  # of one round's sends, which keeps them under 20

# After such an error the send may have gone out. If it has not, the transport finds it lost.
_UNCERTAIN = re.compile(r"time(d )?out|closed|abort|drain|restart", re.I)


class Shift(NamedTuple):
    """One run of the script, which has many rounds. It hands this back to the courier in each."""

    until: float  # when it should return, to stay within OpenClaw's limit
    calls: int = 0  # the tool calls that it has made
    sent: Sequence[Sequence[Any]] = ()  # the task and the attempt of each of the last round's sends
    stopped: bool = False  # whether it has tried to stop the sessions that the run gave up


class Receipt(NamedTuple):
    """What OpenClaw kept of the script's last run."""

    number: object  # of the last message that the script lived to return
    has_failed: bool  # the channel did not take it


def job_call(run: Run, host: Host) -> Call:
    chat = Chat(run)
    name = f"{wakeups.job_name(run)}-{chat.job_number}"
    line = command("orchestrate", "courier", run.folder, chat.job_number)
    script = scripts.shortened(scripts.COURIER, COMMAND=line, FAILED=say(run.lang, "job_failed"), NAME=name)
    job = {
        "name": name,
        "declarationKey": name,  # adding it twice leaves one job
        "schedule": {"kind": "every", "everyMs": 1000},
        "payload": {"kind": "script", "script": script},
        "delivery": {"mode": "announce", **chat.origin.destination},
    }
    return wakeups.scheduler_call(host, action="add", job=job)


def is_at_work(run: Run) -> bool:
    """Whether the job is in a round, or between two."""
    chat = Chat(run)
    is_between = chat.job_heard == chat.job_number and wakeups.since_job_ran(run) < BETWEEN_ROUNDS
    return is_between or locks.is_held(run.folder / chat.job_lock)


def serve(run: Run, number: int) -> Output:
    """One round of the job with this number."""
    shift, results, receipt = _handed_back(run)
    with ExitStack() as stack:
        if number == Chat(run).job_number:
            stack.callback(locks.release, locks.acquire(run.folder / Chat(run).job_lock, wait=False))
        answer = _Round(engine_for(run, hand_out=True), number, shift).play(results, receipt)
        wakeups.note_job(run)
    return Output(json.dumps({"calls": [], **answer}))


def _handed_back(run: Run) -> tuple[Shift, list[Any], Receipt]:
    try:
        state, more, results, *status = json.loads(os.environ["BATON_JOB"])  # an older script gives no status
    except (KeyError, ValueError, TypeError):
        raise BatonError("only Baton's scheduled job runs `courier`. Use `wait`.") from None
    shift = record(Shift, more) if isinstance(more, dict) else Shift(run.now() + SHIFT_SECONDS)
    return shift, results or [], Receipt(state, status == ["not-delivered"])


class _Round:
    def __init__(self, engine: Engine, number: int, shift: Shift) -> None:
        self.engine, self.run, self.chat = engine, engine.run, Chat(engine.run)
        self.number, self.shift = number, shift
        self.sessions = sessions_of(engine)

    def play(self, results: list[Any], receipt: Receipt) -> dict[str, Any]:
        self._take_refusals(results)
        summary.offer(self.run, "sub_agent")
        with self.run.change():
            leftover = self._leftover(receipt)
            if leftover:
                return leftover
            self.chat.job_heard, self.chat.job_offers = self.number, 0
            self.chat.last_word = self.chat.last_word or self.run.now()
            # Buttons follow their question, once that has arrived.
            presses = [] if self.shift.calls or self.chat.failed_posts else buttons.calls(self.run)
        if presses:
            return {"calls": presses, "more": self.shift._replace(calls=len(presses) + 1)._asdict()}
        seconds = self.shift.until - self.run.now()
        if self.shift.calls and (seconds <= 0 or self.shift.calls >= SHIFT_CALLS):
            return {}
        self.sessions.room, self.sessions.poller.polling = SEND_BYTES, True
        self.engine.drive(self._has_news, max(seconds, 0.0))
        if self.run.ended:  # then `drive` returns at once, and a pause would be spent in starting rounds
            time.sleep(max(0.0, min(self.chat.post_again_at, self.shift.until) - self.run.now()))
        if self.sessions.resends(self.run):
            self.engine.step()
        stops = [] if self.shift.stopped else self.sessions.stop_calls(self.run)
        with self.run.change():
            return self._calls(stops) or self._word()

    def _leftover(self, receipt: Receipt) -> dict[str, Any] | None:
        """What an earlier round decided, if the gateway went down before the script could do it."""
        message, retired = self.chat.message, self.number != self.chat.job_number
        text = message.text if message.job == self.number and receipt.number != message.number else ""
        if retired:
            return {"end": True, "notify": text}
        if text:
            return {"notify": text, "state": message.number}
        if message.job == self.number and message.text:
            self.chat.message = message._replace(text="")
            return self._take_receipt(receipt)
        return None

    def _take_receipt(self, receipt: Receipt) -> dict[str, Any] | None:
        """A question or an answer that did not arrive is untold again, for the job or the chat to give."""
        chat = self.chat
        if not receipt.has_failed:
            chat.failed_posts = 0
        elif chat.told != chat.told_before:  # progress is not worth another try
            chat.told_end, chat.told_results, chat.shown_questions = chat.told_before
            self.run.log("not_delivered")
            if chat.failed_posts >= len(POST_PAUSES):
                return self._say("", end=True)
            chat.post_again_at = self.run.now() + POST_PAUSES[chat.failed_posts]
            chat.failed_posts += 1
        return None

    def _take_refusals(self, results: list[Any]) -> None:
        for index, (task_id, number) in enumerate(self.shift.sent):
            reason = _refusal(results[index]) if index < len(results) else say(self.run.lang, "no_tool")
            if reason and self.run.tasks[task_id].attempt == number:
                with suppress(BatonError):  # the attempt has ended meanwhile
                    answers.refused(self.engine, task_id, say(self.run.lang, "refused", reason=reason))

    def _has_news(self) -> bool:
        if self.sessions.has_calls or self.number != self.chat.job_number:
            return True
        if needs.lacks_driver(self.engine):
            return True
        if self._is_pausing():
            return False
        has_aside = needs.untold_news(self.run) or self._is_reminder_due() or progress.is_due(self.run)
        return bool(has_aside or self._questions()) or self._can_rest()

    def _questions(self) -> list[Question]:
        """Those to post. Consent and a pause are left out: the command that caused them has told the user."""
        if summary.is_under_way(self.run):
            return []  # they follow the answer, in the same message
        return [item for item in needs.new_questions(self.run) if item.kind not in ("consent", "paused")]

    def _calls(self, stops: list[Call]) -> dict[str, Any] | None:
        calls, sent = [*self.sessions.calls(), *stops], self.sessions.offered(self.run)
        if needs.lacks_driver(self.engine) and needs.may_ask_for_driver(self.run):
            needs.note_driver_asked(self.run)
            calls.append(wakeups.drive_call(self.run, self.sessions.host))
        if not calls:
            return None
        shift = self.shift._replace(
            calls=self.shift.calls + len(calls) + 1,
            sent=[[job.task.id, job.number] for job in sent],
            stopped=self.shift.stopped or bool(stops),
        )
        return {"calls": calls, "more": shift._asdict()}

    def _word(self) -> dict[str, Any]:
        """What the user should hear now. The job ends only once its last message has gone out."""
        run, chat = self.run, self.chat
        if self.number != chat.job_number:
            return {"end": True}
        if needs.lacks_driver(self.engine):
            line = command("orchestrate", "drive", run.folder)
            return self._say(say(run.lang, "no_driver", command=line), end=True)
        if self._is_pausing():
            return {}
        chat.told_before = chat.told
        text = self._news()
        if run.ended:
            chat.start_afresh()
        return self._say(text, end=not text and bool(run.ended or self._can_rest()))

    def _news(self) -> str:
        """The next message, which is then taken as told."""
        run, chat, host = self.run, self.chat, self.sessions.host
        if run.ended and to_user.has_had_ending(run):
            return ""
        questions = self._questions()
        if run.ended or to_user.has_outcome(run):
            message = to_user.outcome(self.engine, host)
            to_user.note_told(run)
            chat.told_end, chat.remind_at = run.ended_at if run.ended else chat.told_end, 0.0
        elif questions:
            message = to_user.asking(self.engine, questions, host)
            # What OpenClaw or a provider refused is not mended by a word from the user, so it is told once.
            if any(question.kind != "refused" for question in questions):
                chat.remind_at = run.now() + REMINDER_SECONDS
        else:
            needs.note_questions(run, shown=False)
            return self._aside()
        needs.note_questions(run, shown=True)
        return message.with_media()

    def _aside(self) -> str:
        """A message that neither asks anything new nor ends the run."""
        run, chat = self.run, self.chat
        if news := needs.untold_news(run):
            needs.note_news_told(run)
            return quoting.inert("\n".join(news))
        if self._is_reminder_due():
            chat.remind_at = 0.0
            return to_user.asking(self.engine, self._unanswered(), self.sessions.host, again=True).text
        return progress.post(run) if progress.is_due(run) else ""

    def _unanswered(self) -> list[Question]:
        return [item for item in self.run.questions() if item.kind not in ("consent", "paused", "refused")]

    def _is_reminder_due(self) -> bool:
        return 0 < self.chat.remind_at <= self.run.now() and bool(self._unanswered())

    def _can_rest(self) -> bool:
        """Whether the job has nothing to do until the user answers, which brings a new job."""
        return needs.is_idle(self.engine) and not (self.chat.remind_at and self._unanswered())

    def _is_pausing(self) -> bool:
        return self.run.now() < self.chat.post_again_at

    def _say(self, text: str, end: bool) -> dict[str, Any]:
        chat = self.chat
        if end:
            chat.job_number, chat.failed_posts, chat.post_again_at = chat.job_number + 1, 0, 0.0
        if not text:
            return {"end": end}
        chat.message, chat.last_word = Message(self.number, chat.message.number + 1, text), self.run.now()
        return {"end": end, "notify": text, "state": chat.message.number}


def _refusal(result: Any) -> str:
    """Why a send did not go out. The script passes on a thrown error as text."""
    if not isinstance(result, str) and dig(result, "status") not in ("forbidden", "error"):
        return ""
    reason = one_line(result if isinstance(result, str) else str(dig(result, "error") or result["status"]))
    return "" if dig(result, "status") != "forbidden" and _UNCERTAIN.search(reason) else reason
