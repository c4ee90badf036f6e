"""Deciding from a result file and an observation whether an attempt has ended, and how. No I/O."""

from __future__ import annotations

from typing import Literal, NamedTuple

from baton.base.results import MAX_RESULT, Result
from baton.base.text import clip
from baton.base.words import say
from baton.core.playbook import Outcome
from baton.core.transport import ENDED, ERROR, Seen
from baton.replies import markers
from baton.replies.markers import BLOCKED, DONE, Marker

DETAIL_BYTES = 1500


class Evidence(NamedTuple):
    file: Result
    seen: Seen  # never of an agent that can be seen to work
    prompt: str
    lang: str
    is_process: bool = False

    @property
    def reply(self) -> str:
        is_silence = len(self.seen.reply) < 40 and self.seen.reply.strip() == "REPLY_SKIP"
        return "" if is_silence or len(self.seen.reply) > MAX_RESULT else self.seen.reply

    @property
    def problem(self) -> str:
        """Why some of what the agent wrote could not be read."""
        too_long = "the reply is over the limit of 8 MiB" if len(self.seen.reply) > MAX_RESULT else ""
        return self.file.problem or too_long

    @property
    def text(self) -> str:
        """The file and the reply together."""
        written, reply = self.file.text, self.reply
        if not written.strip() or written.strip() in reply:
            return reply
        return f"{written.rstrip()}\n\n{reply}" if reply.strip() else written


class GoesOn(NamedTuple):
    """The agent has stopped, but says that its job goes on."""

    text: str


def verdict(text: str, prompt: str) -> Marker | None:
    """The clear marker that ends the text. The prompt said back is no answer."""
    marker = markers.ending(text) if text else None
    return None if marker and marker.body and text.strip() == prompt.strip() else marker


def marked(text: str, prompt: str) -> Outcome | None:
    """The outcome that the text's own marker gives."""
    marker = verdict(text, prompt)
    return from_marker(marker, text) if marker else None


def from_marker(marker: Marker, text: str, note: str = "") -> Outcome:
    if marker.kind == DONE:
        return Outcome("done", text, note, DONE)
    kind: Literal["blocked", "failed"] = "blocked" if marker.kind == BLOCKED else "failed"
    return Outcome(kind, text, clip(marker.body, DETAIL_BYTES) or f"[{marker.kind}]", marker.kind)


def unclear(text: str, cause: str) -> Outcome:
    return Outcome("failed", text, clip(f"{cause}\n{text.strip()}".strip(), DETAIL_BYTES), unclear=True)


def weigh(evidence: Evidence) -> Outcome | GoesOn | None:
    """How a turn of work ended, or None if nothing shows that it has."""
    written = verdict(evidence.file.text, evidence.prompt)
    if evidence.seen.status == ERROR:
        return _after_error(evidence, written)
    if evidence.seen.status != ENDED:  # nothing can be seen, so the file alone decides
        return from_marker(written, evidence.text, evidence.problem) if written else None
    found = _after_stop(evidence, written)
    return found._replace(stopped=True) if isinstance(found, Outcome) else found


def _after_stop(evidence: Evidence, written: Marker | None) -> Outcome | GoesOn:
    text, reply, lang = evidence.text, evidence.reply, evidence.lang
    said, note = verdict(reply, evidence.prompt), evidence.problem or evidence.seen.detail
    if written and said and written.kind != said.kind:
        return unclear(text, say(lang, "disagree"))
    if written and (written.own_line or said):
        return from_marker(written, text, note)
    if said:
        return from_marker(said, text, note)
    if markers.goes_on(reply) or (not written and markers.goes_on(evidence.file.text)):
        return GoesOn(text)
    if written and not markers.mentions(reply):  # the tag of a log line, and nothing speaks against it
        return from_marker(written, text, note)
    if evidence.problem or (note and not text.strip()):
        return Outcome("failed", text, clip(note, DETAIL_BYTES))
    return unclear(text, note or say(lang, "no_marker" if text.strip() else "no_result"))


def _after_error(evidence: Evidence, written: Marker | None) -> Outcome:
    seen, text = evidence.seen, evidence.text
    failure = Outcome("failed", text, clip(seen.detail, DETAIL_BYTES), retry_after=seen.retry_after)
    failure = failure._replace(costs_attempt=seen.costs_attempt)
    if evidence.is_process and seen.exit_status is None:
        written = written or verdict(evidence.reply, evidence.prompt)
    if not written or (written.kind == DONE and seen.exit_status is not None):
        return failure
    # A conversation can fail after the work is handed in. A process with no exit status has not succeeded.
    if written.kind != DONE or (written.own_line and not evidence.is_process):
        return from_marker(written, text, evidence.problem)
    return unclear(text, seen.detail)


def weigh_answer(evidence: Evidence, first: str, first_marker: str) -> Outcome | GoesOn | None:
    """What the answer to the short question makes of `first`, the text that it was about."""
    seen, answer, lang = evidence.seen, evidence.text, evidence.lang
    readable = evidence.file.text if seen.status != ENDED else answer
    marker = markers.answer(readable) or verdict(readable, evidence.prompt)
    if not marker and seen.status not in (ENDED, ERROR):
        return None
    if (marker and marker.kind == markers.WORKING) or (not marker and markers.goes_on(answer)):
        return GoesOn(first)
    if not marker and first_marker:  # the ending was clear, and the question was about something else
        marker = verdict(first, "")
    if not marker or (seen.status == ERROR and evidence.is_process and not first_marker):
        outcome = unclear(first, say(lang, "still_unclear", answer=clip(seen.detail or answer.strip(), 400)))
    elif first.strip() or marker.body or marker.kind != DONE:
        outcome = from_marker(marker, first if first.strip() else answer)
    else:
        outcome = Outcome("failed", detail=say(lang, "no_result"))
    return outcome._replace(stopped=True, asked=True, answer=answer)


def weigh_later(text: str, prompt: str) -> Outcome | None:
    """For text that came while a job may still run: a tag on a log line may be only one step of it."""
    marker = verdict(text, prompt)
    return from_marker(marker, text)._replace(stopped=True) if marker and marker.own_line else None
