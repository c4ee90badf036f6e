"""Finding out who is asking, and from which chat. OpenClaw tells an `exec` call neither."""

from __future__ import annotations

from typing import Any

from baton.base.dig import dig
from baton.base.errors import BatonError
from baton.core.store.run import Run
from baton.driver.chat.state import Chat, Origin
from baton.openclaw.access.roster import main_session, split_sender
from baton.openclaw.host import Host
from baton.transports.session.state import Sending

RECENT_MESSAGES = 60
_DESTINATION = ("channel", "to", "accountId", "threadId")


def sender_of(run: Run, host: Host) -> tuple[str, str | None]:
    """The agent that started the run, and its session. Only a run with resident agents has checked them."""
    stored = Sending(run)
    try:
        agent, session = host.setup.roster.find_sender(stored.sender or None)
    except BatonError:
        agent, session = "", split_sender(stored.sender)[1]
    return agent, stored.session or session


def chat_of(run: Run) -> str:
    """The session of the chat that started the run. Empty for a terminal, a scheduled job or a sub-agent."""
    key = _session_key(run.conversation or Sending(run).session or run.sender or "")
    return "" if key.split(":")[2:3] in (["cron"], ["subagent"]) else key


def _session_key(given: str) -> str:
    agent, session = split_sender(given.casefold())
    return session or (main_session(agent) if agent else given.casefold())


class ThisChat:
    """The chat in which a command is run, from its `--from`."""

    def __init__(self, given: str) -> None:
        self._key = _session_key(given)
        self._user: str | None = None

    def started(self, run: Run) -> bool:
        """By default all private chats share one session, so there it also takes the same user."""
        if chat_of(run) != self._key:
            return False
        theirs = Chat(run).origin.user
        if _is_one_chat(self._key) or not theirs:
            return True
        if self._user is None:
            host = Host(run.settings)
            origin = read_origin(host, *sender_of(run, host), patient=True)
            if origin is None:
                raise BatonError(
                    "the gateway does not say who is asking, and chats share this session. Give RUN."
                )
            self._user = origin.user
        return self._user in ("", theirs)  # OpenClaw's own chat names no user: it is the operator's


def read_origin(host: Host, agent: str, session: str | None, patient: bool) -> Origin | None:
    """None if the gateway could not be read."""
    from baton.openclaw.gateway.client import (
        Gateway,
        GatewayError,  # an HTTP client is slow to import
    )

    key = session or main_session(agent)
    try:
        gateway = Gateway(host.setup, key, patient)
        asker = _last_asker(gateway.read("sessions_history", key, limit=RECENT_MESSAGES))
        if not dig(asker, "transport", "channel") and not _is_one_chat(key):
            return Origin()
        return _origin(key, asker, dig(gateway.read("session_status", key), "deliveryContext"))
    except (BatonError, GatewayError):
        return None


def _last_asker(history: Any) -> Any:
    """OpenClaw's notes on the last message that a person wrote."""
    messages = dig(history, "messages")
    for message in reversed(messages if isinstance(messages, list) else []):
        if dig(message, "role") == "user" and not dig(message, "provenance"):
            return dig(message, "__openclaw")
    return None


def _is_one_chat(key: str) -> bool:
    return bool({"direct", "group", "channel"} & set(key.split(":")[2:]))


def _origin(key: str, asker: Any, last_route: Any) -> Origin:
    destination = {name: str(dig(last_route, name)) for name in _DESTINATION if dig(last_route, name)}
    channel = str(dig(asker, "transport", "channel") or destination.get("channel", ""))
    if channel in ("", "webchat"):
        return Origin()
    # Private chats share one session by default, and its route is that of whoever wrote last.
    is_theirs = _is_one_chat(key) or str(dig(asker, "senderId")) in destination.get("to", "").split(":")
    if not is_theirs or destination.get("channel") != channel:
        # WeChat's messages name neither the sender nor the account.
        routed = destination.get("accountId") if destination.get("channel") == channel else None
        destination = {"accountId": str(dig(asker, "senderIdentity", "accountId") or routed or "default")}
    user = f"{channel}:{dig(asker, 'senderId')}" if dig(asker, "senderId") else ""
    return Origin(channel, destination, dig(asker, "senderIsOwner") is not False, user)
