"""Deciding from a view of a session how one attempt stands.

The brief is in history, and                      Then
  the session or a child of it works on this turn   WORKING, whatever it has said so far
  the turn is over                                  ENDED with its reply, or ERROR with the cause
The brief is not in history, and
  the queue shows that it was dropped               ERROR
  a run failed before it could be recorded          ERROR
  the session is busy                               QUEUED
  the session is idle                               None: the send may have been lost
The view is not enough to tell                      UNKNOWN
"""

from __future__ import annotations

from collections.abc import Sequence

from baton.base.text import one_line
from baton.core.transport import ENDED, ERROR, QUEUED, UNKNOWN, WORKING, Seen
from baton.openclaw.gateway.history import Message
from baton.openclaw.gateway.monitor import View, Watch
from baton.openclaw.release import Release
from baton.replies import markers
from baton.transports.session.reply import last_verdict, parts_of_reply
from baton.transports.session.words import say

# A session that has given no result must have been still for this many seconds to count as stopped: its row
# lags behind its history, and old releases show a failure between their own tries.
SETTLE, SETTLE_OLD = 4.0, 20.0
SHUT_OUT = 600.0  # seconds for which OpenClaw uses no key that its provider has turned down


class Reading:
    """`has_file` says that the attempt has a result file."""

    def __init__(
        self, view: View, watch: Watch, sender: str, release: Release, has_file: bool, lang: str
    ) -> None:
        self._view, self._row, self._history = view, view.row, view.history
        self._watch, self._sender, self._release = watch, sender, release
        self._has_file, self._lang = has_file, lang

    def judge(self) -> Seen | None:
        tag = self._watch.tag
        prompt, turn = self._history.prompt(tag), self._history.turn(tag) or []
        has_verdict = bool(last_verdict(turn))
        if not has_verdict and (late := self._late_answer()):
            return self._ended(late, has_file=False)
        if not prompt:
            return self._not_started()
        if self._is_at_work(prompt, turn, has_result=has_verdict or self._has_file):
            return Seen(WORKING, since=prompt.at)
        return self._ended(turn, self._has_file) if has_verdict else self._stopped(turn)

    def _late_answer(self) -> Sequence[Message]:
        """The turn in which the agent has, after all, finished an attempt that was given up."""
        for tag in self._watch.earlier:
            turn = self._history.turn(tag) or []
            is_over = self._history.next_prompt(tag) or not self._is_running()
            if is_over and last_verdict(turn) == markers.DONE:
                return turn
        return []

    def _is_at_work(self, prompt: Message, turn: Sequence[Message], has_result: bool) -> bool:
        if self._has_moved_on(turn):
            return self._has_children_at_work() and not has_result
        if self._is_running() or self._has_children_at_work():
            return True
        row = self._row
        has_given_up = self._release.has("final_failures") and row and row.failed and turn and turn[-1].failed
        # A row that is older than the brief still shows how the turn before it ended.
        is_surely_over = (has_result or has_given_up) and row and row.updated >= prompt.at
        return not is_surely_over and self._may_go_on()

    def _is_running(self) -> bool:
        return bool(self._row and self._row.active)

    def _has_children_at_work(self) -> bool:
        return any(row.active for row in self._view.rows if self._row and row.key in self._row.children)

    def _has_moved_on(self, turn: Sequence[Message]) -> bool:
        """Whether the session has begun another turn. A later prompt alone may only be steering this one."""
        if not self._history.next_prompt(self._watch.tag):
            return False
        last = next((message for message in reversed(self._history.messages) if not message.incoming), None)
        if not last:
            return False
        is_in_this_turn = any(last is message for message in turn)
        return not (is_in_this_turn and last.calls_tool)

    def _may_go_on(self) -> bool:
        """Whether a session that is not running has more to do, or has only just fallen still."""
        view, own = self._view, self._row
        if any(send.state == "queued" for send in self._history.pending) or self._has_children_at_work():
            return True
        family = [row for row in view.rows if own and row.key in (own.key, *own.children)]
        moments = [*(row.updated for row in family), *(message.at for message in self._history.messages[-1:])]
        settle = SETTLE if self._release.has("final_failures") else SETTLE_OLD
        # History is read after the rows, so it may show a turn that began when the rows were already read.
        return any(view.at - settle < moment < view.history_until + settle for moment in moments)

    def _waits_for_another_agent(self) -> bool:
        """Old releases run all sends one at a time, and show no queue: a send may wait behind any agent's."""
        if self._release.has("parallel_sends"):
            return False
        others = (row for row in self._view.rows if not row.key.startswith(f"agent:{self._sender}:"))
        return any(row.active or self._view.at - row.updated < SETTLE_OLD for row in others)

    def _not_started(self) -> Seen | None:
        row, history, since = self._row, self._history, self._watch.since
        if self._has_file and history.reaches(since):  # the session was reset, and the file must decide
            return None
        states = [send.state for send in history.pending if self._watch.tag in send.text]
        if states and "queued" not in states:
            # A run that fails for a key that is shut out may leave no message, only the one before it.
            last = [one for one in history.messages[-1:] if one.failed and since - one.at < SHUT_OUT]
            cause = self._failure(last[0].text, "failed") if last else say(self._lang, "dropped")
            return Seen(ERROR, detail=cause)
        is_busy = self._is_running() or self._may_go_on() or self._waits_for_another_agent()
        if not history.reaches(since) and not states:  # on a release that cannot page, the brief is too old
            return Seen(WORKING, since=since) if is_busy else Seen(UNKNOWN)
        if is_busy or (row and not row.status and not history.messages):
            return Seen(QUEUED)
        if row and row.label and not history.messages:  # it was spawned, and never took a turn
            return self._stopped([])
        recent = [message for message in history.messages if message.at > since]
        if recent and all(message.failed for message in recent):
            return Seen(ERROR, detail=self._failure(recent[-1].text, "failed"))
        return None

    def _stopped(self, turn: Sequence[Message]) -> Seen:
        """The turn is over, and no message of it ends with a marker."""
        row = self._row
        if not row:
            return Seen(UNKNOWN)
        ended, status = self._ended(turn, self._has_file), ""
        if row.failed and not self._history.next_prompt(self._watch.tag):  # else a later turn has failed
            status = "killed" if row.aborted else row.status
        if turn and turn[-1].failed:
            return Seen(ERROR, ended.reply, self._failure(turn[-1].text, status))
        return Seen(ERROR, ended.reply, self._failure("", status)) if status else ended

    def _ended(self, turn: Sequence[Message], has_file: bool) -> Seen:
        parts = parts_of_reply(turn, has_file)
        text = "\n\n".join(part.text for part in parts)
        if any(part.cut for part in parts) and not has_file:
            return Seen(ERROR, text, say(self._lang, "cut"))
        if not any(part.may_be_masked for part in parts):
            return Seen(ENDED, text)
        if has_file:  # the file has the true text, so only the verdict is of use
            marker = markers.ending(text)
            return Seen(ENDED, f"[{marker.kind}]" if marker else "")
        return Seen(ENDED, text, say(self._lang, "masked"))

    def _failure(self, cause: str, status: str) -> str:
        """A sentence for the user, and under it OpenClaw's words, in which the engine looks for the cause."""
        key = {"killed": "run_killed", "timeout": "run_timed_out"}.get(status, "run_failed")
        return f"{say(self._lang, key)}\n{one_line(cause, 1000)}".strip()
