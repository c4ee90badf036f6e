"""Answering an agent's permission requests: by the policy where it can, and else by the user's word."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from baton.base.dig import dig
from baton.policy import requests
from baton.policy.permissions import Policy
from baton.transports.acp import mailbox
from baton.transports.acp.connection import Connection, RpcMessage
from baton.transports.acp.mailbox import ALLOW, DENY, Request


class Requests:
    def __init__(self, folder: Path, link: Connection, policy: Policy) -> None:
        self._folder, self._link, self._policy = folder, link, policy
        self.was_denied = False  # whether the latest answer was a denial
        self.unasked: list[str] = []  # what was refused without the user being asked, each time that it was
        self._count = 0  # of the requests that went to the user
        self._waiting: list[tuple[RpcMessage, Request]] = []  # those with no answer yet; the first is shown
        self._denied: set[str] = set()  # the calls that the user has denied

    def take(self, message: RpcMessage, call: dict[str, Any]) -> None:
        """`call` is all that is known of the tool call that the request is for."""
        once, lasting = _option(message, "allow_once"), _option(message, "allow_always")
        if once and requests.allows(self._policy, call):
            self._answer(message, once)
        elif not (once or lasting) or _identity(call) in self._denied:
            self.unasked.append(
                str(dig(call, "rawInput", "command") or call.get("title") or call.get("kind"))
            )
            self._deny(message)
        else:  # Baton itself never grants more than one use, as the agent may store that in its settings
            self._count += 1
            self._waiting.append((message, Request(self._count, call, is_lasting=not once)))
            self._show()

    def pass_on_answer(self) -> None:
        """Give the agent the user's answer, if there is one."""
        answer = mailbox.word(self._folder, f"answer-{self._waiting[0][1].number}") if self._waiting else ""
        if answer not in (ALLOW, DENY):
            return
        message, request = self._waiting.pop(0)
        if answer == ALLOW:
            self._answer(message, _option(message, "allow_always" if request.is_lasting else "allow_once"))
        else:
            self._denied.add(_identity(request.call))
            self._deny(message)
        self._show()

    def cancel(self, message: RpcMessage) -> None:
        self._answer(message, None)

    def cancel_all(self) -> None:
        while self._waiting:
            self.cancel(self._waiting.pop()[0])
        self._show()

    def _deny(self, message: RpcMessage) -> None:
        self._answer(message, _option(message, "reject_once"))
        self.was_denied = True

    def _answer(self, message: RpcMessage, option: object) -> None:
        self.was_denied = False
        outcome = {"outcome": "selected", "optionId": option} if option else {"outcome": "cancelled"}
        self._link.send(id=message["id"], result={"outcome": outcome})

    def _show(self) -> None:
        if self._waiting:
            mailbox.post(self._folder, self._waiting[0][1])
        else:
            (self._folder / "request.json").unlink(missing_ok=True)


def _option(message: RpcMessage, kind: str) -> Any:
    options = message["params"].get("options")
    offered = options if isinstance(options, list) else []
    return next((dig(option, "optionId") for option in offered if dig(option, "kind") == kind), None)


def _identity(call: Any) -> str:
    """The same for a call that is made again."""
    asked = call.get("rawInput") or [call.get(key) for key in ("title", "locations", "content")]
    return json.dumps([call.get("kind"), dig(asked, "command") or asked], sort_keys=True)
