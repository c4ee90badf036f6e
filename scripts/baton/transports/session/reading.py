"""Deciding from a view of a session how one attempt stands.

The brief is in history, and                      Then
  the session or a child of it works on this turn   WORKING, whatever it has said so far
  the turn is over                                  ENDED with its reply, or ERROR with the provider's text
The brief is not in history, and
  the queue shows that it was dropped               ERROR
  the session is busy                               QUEUED
  the session is idle                               None: the send may have been lost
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

# A session that has given no result must have been still for this long to count as stopped: its row lags
# behind its history, and old releases show a failure between their own tries.
SETTLE, SETTLE_OLD = 4.0, 20.0


def judge(view: View, watch: Watch, sender: str, release: Release, written: bool, lang: str) -> Seen | None:
    """`written` says that the attempt has a result file."""
    history, replies = view.history, view.history.turn(watch.tag)
    answer, settle = last_verdict(replies or ()), SETTLE if release.has("final_failures") else SETTLE_OLD
    for tag in [] if answer else watch.earlier:
        late = history.turn(tag) or ()
        if last_verdict(late) == markers.DONE and (
            history.next_prompt(tag) or not (view.row and view.row.active)
        ):
            return _ended(late, False, lang)
    prompt = history.prompt(watch.tag)
    if prompt is None or replies is None:
        in_lane = not release.has("parallel_sends") and _lane_is_busy(view, sender)
        busy = _is_running(view) or _has_more_coming(view, settle) or in_lane
        return None if written and history.reaches(watch.since) else _not_started(view, watch, busy, lang)
    gave_up = (
        release.has("final_failures") and view.row and view.row.failed and replies and replies[-1].failed
    )
    concluded = (answer or written or gave_up) and view.row and view.row.updated >= prompt.at
    if _has_moved_on(view, watch, replies):
        busy = _has_children_at_work(view) and not (answer or written)
    else:
        busy = _is_running(view) or _has_children_at_work(view)
        busy = busy or (not concluded and _has_more_coming(view, settle))
    if busy:
        return Seen(WORKING, since=prompt.at)
    return _ended(replies, written, lang) if answer else _stopped(view, watch, replies, written, lang)


def _ended(replies: Sequence[Message], written: bool, lang: str) -> Seen:
    said = parts_of_reply(replies, written)
    text = "\n\n".join(reply.text for reply in said)
    if any(reply.cut for reply in said) and not written:
        return Seen(ERROR, text, say(lang, "cut"))
    if not any(reply.may_be_masked for reply in said):
        return Seen(ENDED, text)
    if written:  # the file has the true text, so only the verdict is of use
        marker = markers.ending(text)
        return Seen(ENDED, f"[{marker.kind}]" if marker else "")
    return Seen(ENDED, text, say(lang, "masked"))


def _is_running(view: View) -> bool:
    return bool(view.row and view.row.active)


def _has_children_at_work(view: View) -> bool:
    return any(row.active for row in view.rows if view.row and row.key in view.row.children)


def _has_moved_on(view: View, watch: Watch, replies: Sequence[Message]) -> bool:
    """Whether the session has begun another turn. A prompt alone may be one that steers this turn."""
    if not view.history.next_prompt(watch.tag):
        return False
    last = next((message for message in reversed(view.history.messages) if not message.incoming), None)
    return bool(last and (not any(last is reply for reply in replies) or not last.calls_tool))


def _has_more_coming(view: View, settle: float) -> bool:
    if any(pending.state == "queued" for pending in view.history.pending) or _has_children_at_work(view):
        return True
    family = [row for row in view.rows if view.row and row.key in (view.row.key, *view.row.children)]
    moments = [*(row.updated for row in family), *(message.at for message in view.history.messages[-1:])]
    # History is read after the rows. What it shows from after them is a turn that the rows do not know of.
    return any(view.at - settle < moment < view.history_until + settle for moment in moments)


def _lane_is_busy(view: View, sender: str) -> bool:
    """Old releases run all sends in one lane, and show no queue: a send may wait behind any agent's."""
    others = (row for row in view.rows if not row.key.startswith(f"agent:{sender}:"))
    return any(row.active or view.at - row.updated < SETTLE_OLD for row in others)


def _not_started(view: View, watch: Watch, busy: bool, lang: str) -> Seen | None:
    states = [pending.state for pending in view.history.pending if watch.tag in pending.text]
    if states and "queued" not in states:
        return Seen(ERROR, detail=say(lang, "dropped"))
    if not view.history.reaches(watch.since) and not states:  # a release that cannot page has lost the brief
        return Seen(WORKING, since=watch.since) if busy else Seen(UNKNOWN)
    if busy or (view.row and not view.row.status and not view.history.messages):
        return Seen(QUEUED)
    if view.row and view.row.label and not view.history.messages:  # it was spawned, and never took a turn
        return _stopped(view, watch, [], False, lang)
    recent = [message for message in view.history.messages if message.at > watch.since]
    if recent and all(message.failed for message in recent):  # it failed before the brief was recorded
        return Seen(ERROR, detail=_failure(recent[-1].text, "failed", lang))
    return None


def _stopped(view: View, watch: Watch, replies: Sequence[Message], written: bool, lang: str) -> Seen:
    if not view.row:
        return Seen(UNKNOWN)
    ended = _ended(replies, written, lang)
    is_latest = not view.history.next_prompt(watch.tag)  # else the row's status is another turn's
    status = ("killed" if view.row.aborted else view.row.status) if is_latest and view.row.failed else ""
    if replies and replies[-1].failed:
        return Seen(ERROR, ended.reply, _failure(replies[-1].text, status, lang))
    return Seen(ERROR, ended.reply, _failure("", status, lang)) if status else ended


def _failure(cause: str, status: str, lang: str) -> str:
    """A sentence for the user, and under it OpenClaw's own words, in which the engine looks for the cause."""
    key = {"killed": "run_killed", "timeout": "run_timed_out"}.get(status, "run_failed")
    return f"{say(lang, key)}\n{one_line(cause, 1000)}".strip()
