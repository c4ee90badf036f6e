"""What an agent's updates add up to: its messages, its tool calls and what the turn cost."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from baton.base.dig import dig
from baton.base.results import MAX_RESULT
from baton.clis.acp import UNKNOWN, Agent
from baton.replies import markers
from baton.replies.parts import Said

_ERROR_TEXT = re.compile(r'\s*(?:\{\s*"(?:type"\s*:\s*")?error"|\[?API Error\b)')


class Updates:
    def __init__(self, agent: Agent = UNKNOWN) -> None:
        self.agent = agent
        self.calls: dict[str, dict[str, Any]] = {}  # the open tool calls; a request may give only the id
        self.titles: dict[str, str] = {}  # of all the tool calls, by id
        self.usd: float | None = None
        self.tokens: list[int] | None = None
        self.earlier: list[Said] = []  # the messages before `reply`
        self._parts: list[str] = []
        self._size = 0
        self._message_id: object = None

    @property
    def reply(self) -> str:
        """The message that no tool call has followed yet. Thoughts never count."""
        return "".join(self._parts)

    def take(self, update: Mapping[str, Any]) -> str:
        """Gives the text that the update adds to the agent's messages."""
        kind, text = update.get("sessionUpdate"), dig(update, "content", "text")
        if kind == "agent_message_chunk":
            self.count(dig(update, "_meta", "usage"))
            if isinstance(text, str) and text:
                return self._add(text, update.get("messageId"))
        elif kind in ("tool_call", "tool_call_update"):
            self.describe(update)
            if update.get("status") in ("completed", "failed"):
                del self.calls[str(update.get("toolCallId"))]
        elif kind == "usage_update" and dig(update, "cost", "currency") == "USD":
            amount = dig(update, "cost", "amount")
            self.usd = amount if isinstance(amount, (int, float)) and 0 < amount < 1e9 else self.usd
        if kind in ("tool_call", "user_message_chunk"):
            self.end_message(calls_tool=kind == "tool_call")
        return ""

    def describe(self, call: Mapping[str, Any]) -> dict[str, Any]:
        """All that is known of a tool call, with these latest fields."""
        known = self.calls.setdefault(str(call.get("toolCallId")), {})
        known.update((key, value) for key, value in call.items() if value is not None)
        if known.get("title") or str(call.get("toolCallId")) not in self.titles:
            self.titles[str(call.get("toolCallId"))] = str(known.get("title") or known.get("kind", ""))[:2000]
        return dict(known)

    def end_message(self, calls_tool: bool = False) -> None:
        is_programs_own = self.agent.names_messages and self._message_id is None
        if self._parts and not is_programs_own:
            self.earlier.append(Said(self.reply, calls_tool))
        self._parts, self._size = [], 0

    def count(self, usage: object) -> None:
        def number(key: str) -> int:
            value = dig(usage, f"{key}Tokens")
            return value if type(value) is int and value > 0 else 0

        given, output, cached = number("input"), number("output"), number("cachedRead")
        if given + output + cached:
            # The total shows whether an agent has counted the cached tokens as input too.
            inside = cached <= given and 0 < number("total") < given + output + cached
            # It also shows whether the model's thinking is part of the output, or comes on top.
            thought, beside = number("thought"), number("cachedWrite") + (0 if inside else cached)
            is_apart = self.agent.thinks_apart or not 0 < number("total") < given + output + thought + beside
            output += thought if is_apart else 0
            spent = (given + number("cachedWrite") - (cached if inside else 0), output, cached)
            self.tokens = [sum(pair) for pair in zip(self.tokens or (0, 0, 0), spent)]

    def is_error(self, result: Mapping[str, Any]) -> bool:
        """Whether the last message is a provider's error, which some agents pass on as their own words."""
        reply = self.reply
        if not reply.strip() or markers.ending(reply):
            return False
        no_call_answered = "usage" in result and result["usage"] is None and _is_one_line(reply)
        unnamed = self.agent.names_messages and self._message_id is None
        return unnamed or bool(_ERROR_TEXT.match(reply)) or (no_call_answered and "error" in reply.lower())

    def _add(self, text: str, message_id: object) -> str:
        if message_id != self._message_id:
            self.end_message()
            self._message_id = message_id
        first = not self._parts
        if self._size <= MAX_RESULT:  # a little past the limit is enough for the engine to name it
            self._parts.append(text)
            self._size += len(text)
        return f"\n\n{text}" if first else text


def _is_one_line(text: str) -> bool:
    return "\n" not in text.strip()
