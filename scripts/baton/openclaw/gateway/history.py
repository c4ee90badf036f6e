"""What `sessions_list` and `sessions_history` return, in one shape for every release."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from baton.base.dig import dig
from baton.base.tool_calls import describe_call

_CUT = re.compile(r"\n(?:…|\.\.\.)\(truncated\)(?:…|\.\.\.)\s*$|^\[[\w.]+ omitted: message too large\]")
# History shows a short secret as ***, and a long one by its two ends. No flag says that it did.
_MASK = re.compile(r"""(?:[:=]|Bearer|--[a-z-]{3,20}) ?["']?\*{3}(?![*\w])|[!-~]{6}…[!-~]{4}""")
_FAILED = ("failed", "killed", "timeout", "error")


class Message(NamedTuple):
    incoming: bool  # a prompt; 2026.9.6 shows those from other agents with the role "assistant"
    text: str
    at: float = 0.0
    run: str = ""  # the agent run that it belongs to, on releases that say
    cut: bool = False
    stop: str = ""  # stop, toolUse, error, aborted...
    resumes: bool = False  # a prompt by which OpenClaw itself lets the turn before it go on
    calls: tuple[str, ...] = ()  # what each of its tool calls does, in a line

    @property
    def failed(self) -> bool:
        return self.stop in ("error", "aborted")

    @property
    def calls_tool(self) -> bool:
        return self.stop == "toolUse"

    @property
    def may_be_masked(self) -> bool:
        return bool(_MASK.search(self.text))


class Row(NamedTuple):
    key: str
    kind: str = ""
    label: str = ""
    status: str = ""  # empty while a first run is queued
    updated: float = 0.0
    aborted: bool = False
    children: Sequence[str] = ()
    messages: Sequence[Message] = ()
    preview: str = ""
    agent: str = ""
    parent: str = ""  # the session that spawned it

    @property
    def active(self) -> bool:
        return self.status in ("running", "queued")

    @property
    def failed(self) -> bool:
        return not self.active and (self.aborted or self.status in _FAILED)


class Pending(NamedTuple):
    state: str  # queued, or cancelled or interrupted, which never run
    text: str


class History(NamedTuple):
    messages: Sequence[Message] = ()
    pending: Sequence[Pending] = ()  # accepted but not started; old releases do not show these
    partial: bool = False  # older messages were left out

    def reaches(self, moment: float) -> bool:
        """Whether every message since then is here."""
        return not self.partial or any(0 < message.at < moment for message in self.messages)

    def prompt(self, tag: str) -> Message | None:
        return next((message for message in self.messages if message.incoming and tag in message.text), None)

    def next_prompt(self, tag: str) -> Message | None:
        """The prompt that began another turn after the one with this tag."""
        prompts = [message for message in self.messages if message.incoming and not message.resumes]
        ours = [index for index, prompt in enumerate(prompts) if tag in prompt.text]
        return next(iter(prompts[ours[-1] + 1 :]), None) if ours else None

    def turn(self, tag: str) -> list[Message] | None:
        """The agent's own messages in answer to the prompt with this tag. None if there is no such prompt."""
        replies: list[Message] | None = None
        inside, run = False, ""
        for message in self.messages:
            if message.incoming and tag in message.text:
                replies, inside, run = replies or [], True, message.run
            elif message.incoming:
                inside = inside and message.resumes
            elif replies is not None and (inside or (run and message.run == run)):
                replies.append(message)
        return replies


def unwrap(value: Any) -> Any:
    """A tool's own result, out of the envelopes of /tools/invoke, `tool_call` and a tool's text."""
    for _ in range(8):
        if isinstance(value, str):
            value = json.loads(value)
        elif inner := dig(value, "result") or dig(value, "details") or _text(dig(value, "content")):
            value = inner
        else:
            break
    return value


def parse_rows(value: Any) -> list[Row] | None:
    items = dig(value, "sessions") if isinstance(value, dict) else value
    if not isinstance(items, list) or not all(_string(item, "key") for item in items):
        return None
    return [
        Row(
            key=item["key"],
            kind=_string(item, "kind"),
            label=_string(item, "label"),
            status=_string(item, "status").lower(),
            updated=_seconds(item.get("updatedAt")),
            aborted=item.get("abortedLastRun") is True,
            children=[key for key in _list(item.get("childSessions")) if isinstance(key, str)],
            messages=_messages(item.get("messages")),
            preview=_string(item, "lastMessagePreview"),
            agent=_string(item, "agentId"),
            parent=_string(item, "parentSessionKey"),
        )
        for item in items
    ]


def parse_history(value: Any, limit: int) -> History | None:
    """Where the gateway does not say if there are more, `limit` messages are taken to mean so."""
    if not isinstance(dig(value, "messages"), list):
        return None
    items = _list(dig(value, "pendingInputs", "items"))
    pending = [Pending(_string(item, "state"), _text(dig(item, "message", "content"))) for item in items]
    if dig(value, "pendingInputs", "nextBefore"):
        pending.append(Pending("queued", ""))  # there are more, and any of them may be waiting
    partial = value.get("hasMore", len(value["messages"]) >= limit) or value.get("droppedMessages")
    return History(_messages(value["messages"]), pending, bool(partial))


def _messages(items: Any) -> list[Message]:
    spoken = (
        item for item in _list(items) if _string(item, "role") in ("user", "assistant") or _is_failure(item)
    )
    return list(map(_message, spoken))


def _is_failure(item: Any) -> bool:
    """OpenClaw's own note that a run failed before the model answered, as with a key it has shut out."""
    return _string(item, "customType") == "run-failed-before-reply"


def _message(item: dict[str, Any]) -> Message:
    text, origin = _text(item.get("content")), _string(item, "provenance", "kind")
    incoming = item["role"] == "user" or bool(origin)
    stop = "error" if _is_failure(item) else _string(item, "stopReason")
    return Message(
        incoming=incoming,
        text=text or _string(item, "errorMessage"),
        at=_seconds(dig(item, "__openclaw", "recordTimestampMs") or item.get("timestamp")),
        run=_string(item, "__openclaw", "runId") or _string(item, "idempotencyKey").partition(":")[0],
        cut=dig(item, "__openclaw", "truncated") is True or bool(_CUT.search(text)),
        stop=stop,
        resumes=origin == "internal_system" or "subagent" in _string(item, "provenance", "sourceTool"),
        calls=tuple(_call(part) for part in _list(item.get("content")) if dig(part, "type") == "toolCall"),
    )


def _call(part: Any) -> str:
    """Under Tool Search, most tools are called through one named `tool_call`."""
    name, given = _string(part, "name"), dig(part, "arguments")
    if name == "tool_call" and _string(given, "id"):
        name, given = _string(given, "id").rpartition(":")[2], dig(given, "args")
    return describe_call(name, given)


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(_string(part, "text") for part in _list(content) if dig(part, "type") == "text")


def _string(value: Any, *keys: str) -> str:
    found = dig(value, *keys)
    return found.encode("utf-8", "replace").decode() if isinstance(found, str) else ""


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _seconds(milliseconds: Any) -> float:
    usable = type(milliseconds) in (int, float) and 0 < milliseconds < 1e15
    return milliseconds / 1000 if usable else 0.0
