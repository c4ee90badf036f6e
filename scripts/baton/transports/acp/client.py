"""The program that holds one turn with an ACP agent. It runs under a supervisor, so it outlives a driver.

Its argument is the turn's folder (see mailbox.py). All of the agent's messages go to stdout, as a record.
"""

from __future__ import annotations

import math
import os
import re
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[3])

from baton.base.dig import dig
from baton.base.files import write_text
from baton.base.process import supervisor
from baton.base.templates import render
from baton.base.text import escaped, one_line
from baton.clis.acp import agent_of
from baton.policy import permissions
from baton.replies import markers
from baton.transports.acp import mailbox
from baton.transports.acp.asking import Requests
from baton.transports.acp.connection import Connection, Gone, RpcMessage
from baton.transports.acp.mailbox import Ending, Orders, Spent, Tools
from baton.transports.acp.updates import Updates
from baton.transports.acp.words import say

VERSION = 1
GREETING_SECONDS = 120.0  # for the answer to `initialize`
EXIT_SECONDS = 10.0  # for an agent to store its conversation and exit
TICK = 0.1  # seconds between looks for the user's answer or a cancel
REPLAY_QUIET = 0.3  # an agent may go on replaying a conversation after it has said that it is loaded
LATE_QUIET, LATE_LONGEST = 1.0, 30.0  # an agent's last chunks may come after it has ended the turn
MOST_REFUSALS = 3  # of requests that the user cannot be asked about, before the turn counts as failed
NO_METHOD, NEEDS_LOGIN = -32601, -32000


class Failure(Exception):
    """The turn cannot go on. The text is for the user."""


class NeedsLogin(Failure):
    """The agent has no credentials, or wants `authenticate` before it uses those that it has."""


class Client:
    def __init__(self, folder: Path, orders: Orders) -> None:
        self.folder, self.orders, self.agent = folder, orders, agent_of(orders.spec)
        self.policy = permissions.policy(orders.spec, orders.cwd, Path(orders.run))
        self.link = Connection(orders.argv)
        self.updates = Updates(self.agent)
        self.session = ""
        self._calls = 0  # Baton's own requests so far
        self.requests = Requests(folder, self.link, self.policy)
        self._usd_before = 0.0  # what the conversation had cost when it was loaded
        self._spent, self._tools = Spent(), Tools()  # as they were last posted
        self._cancelled = self._prompting = False

    def hold_turn(self) -> Ending:
        try:
            if not self._open():
                return Ending(note=say(self.orders.lang, "not_asked"))
            result = self._prompt((self.folder / "brief.md").read_text(encoding="utf-8"))
            # Some agents drop the whole turn at a denial. They are told of it, so that they can go on.
            while self.requests.was_denied and not self.updates.reply.strip() and not self._cancelled:
                result = self._prompt(render("acp.md", self.orders.lang, "denied"))
        except NeedsLogin as failure:
            return self._ending(say(self.orders.lang, "log_in", failure=failure))
        except Failure as failure:
            return self._ending(str(failure))._replace(is_rejection=not self._cancelled)
        except Gone:
            status = self.link.close(1.0)
            ending = self._ending(say(self.orders.lang, "ended_early", status=status))
            return ending._replace(dropped=True, status=None if status is None or status < 0 else status)
        if result.get("stopReason") != "end_turn":
            return self._ending(
                say(self.orders.lang, "cut_short", reason=one_line(str(result.get("stopReason"))))
            )
        if self.updates.is_error(result):
            return self._ending(one_line(self.updates.reply, 1500))._replace(is_rejection=True)
        return self._ending("")

    def stay_for_background_job(self) -> None:
        """Keep an agent alive whose job runs in the background, until it gives a marker or is cancelled."""
        self.updates.end_message()
        self.updates.earlier = []  # the first ending had them
        try:
            while not self._cancelled and self.folder.exists():
                if not self._serve() and markers.ending(self.updates.reply[-4000:]):
                    mailbox.post(self.folder, self._ending(""))
                    return
        except (Gone, Failure):
            pass

    def _ending(self, error: str) -> Ending:
        self._post_progress()
        refused = escaped(one_line("; ".join(dict.fromkeys(self.requests.unasked)), 500))
        note = render("acp.md", self.orders.lang, "refused", requests=refused).strip() if refused else ""
        if error:  # the words of a turn that failed are no result
            return Ending(error=f"{error} {note}".strip())
        return Ending(self.updates.reply, note=note, earlier=self.updates.earlier)

    def _post_progress(self) -> None:
        known = self.updates
        tokens = known.tokens if self.agent.counts_tokens or not self.agent.argv else None
        # The cost is a running total, which most agents keep when they load a conversation.
        before = self._usd_before if known.usd and known.usd >= self._usd_before else 0.0
        spent = Spent(tokens, known.usd and round(known.usd - before, 9), known.usd or self._usd_before)
        if spent != self._spent:
            self._spent = spent
            mailbox.post(self.folder, spent)
        tools = Tools(len(known.titles), next(reversed(known.titles.values()), ""))
        if tools != self._tools:
            self._tools = tools
            mailbox.post(self.folder, tools)

    def _open(self) -> bool:
        """Begin or load the conversation. False if a question has none to go to."""
        about = {"name": "baton", "version": "1"}
        greeting = self._call("initialize", GREETING_SECONDS, protocolVersion=VERSION, clientInfo=about)
        if greeting.get("protocolVersion") != VERSION:
            raise Failure(say(self.orders.lang, "other_version", version=VERSION))
        place: dict[str, Any] = {"cwd": self.orders.cwd, "mcpServers": []}
        takes_folders = dig(greeting, "agentCapabilities", "sessionCapabilities", "additionalDirectories")
        if self.policy.is_local and takes_folders is not None:
            place["additionalDirectories"] = list(map(str, (*self.policy.writes, *self.policy.sandbox)))
        try:
            return self._begin(greeting, place)
        except NeedsLogin:
            method = _unattended_login(greeting) if self.agent.authenticates else None
            if not method:
                raise
        try:
            self._call("authenticate", GREETING_SECONDS, methodId=method)
        except Failure as failure:
            raise NeedsLogin(str(failure)) from None
        return self._begin(greeting, place)

    def _begin(self, greeting: RpcMessage, place: Mapping[str, Any]) -> bool:
        opened = self._load(place) if dig(greeting, "agentCapabilities", "loadSession") else None
        if opened is None:
            if self.orders.is_question:
                return False
            opened = self._call("session/new", **place)
            self.session = str(opened.get("sessionId"))
        write_text(self.folder / "session", self.session)
        self._configure(opened)
        return True

    def _load(self, place: Mapping[str, Any]) -> RpcMessage | None:
        session = mailbox.word(Path(self.orders.earlier), "session") if self.orders.earlier else ""
        if not session:
            return None
        stop = time.monotonic() + EXIT_SECONDS + 1
        while supervisor.state(self.orders.earlier).phase == "running" and time.monotonic() < stop:
            time.sleep(0.02)  # the last turn's agent is still storing the conversation
        try:
            opened = self._call("session/load", sessionId=session, **place)
        except NeedsLogin:
            raise
        except Failure:
            return None
        self.session = session
        self._usd_before = mailbox.spent(Path(self.orders.earlier)).usd_so_far
        while self._serve(REPLAY_QUIET):
            pass
        return opened

    def _configure(self, opened: RpcMessage) -> None:
        """A failure here ends the turn: an agent must not work above its level, or on another model."""
        mode, model = self.agent.modes.get(self.policy.level), self.orders.spec.get("model")
        if mode and mode != dig(opened, "modes", "currentModeId"):
            self._call("session/set_mode", sessionId=self.session, modeId=mode)
        if model and self.agent.model_option:
            options = (
                option for option in opened.get("configOptions") or () if dig(option, "category") == "model"
            )
            name = dig(next(options, None), "id")
            if not name:
                raise Failure('The agent offers no choice of model. Remove "model", or put it in "argv".')
            self._call("session/set_config_option", sessionId=self.session, configId=name, value=model)

    def _prompt(self, text: str) -> RpcMessage:
        self.requests.was_denied, self._prompting, before = False, True, self.updates.tokens
        self.updates.end_message()
        result = self._call("session/prompt", sessionId=self.session, prompt=[{"type": "text", "text": text}])
        self.requests.cancel_all()
        if result.get("stopReason") == "end_turn":
            self._await_last_chunks()
        if result.get("usage"):  # the turn's total, in place of what its chunks have said
            self.updates.tokens = before
            self.updates.count(result["usage"])
        return result

    def _await_last_chunks(self) -> None:
        """A reply that has no marker yet may only be unfinished."""
        stop = time.monotonic() + LATE_LONGEST
        with suppress(Gone):
            while not (self._cancelled or markers.ending(self.updates.reply[-4000:])):
                if not self._serve(LATE_QUIET) or time.monotonic() > stop:
                    break

    def _call(self, method: str, seconds: float = math.inf, /, **params: Any) -> RpcMessage:
        """Make a request, and serve the agent until it answers."""
        if self._cancelled:
            raise Failure(say(self.orders.lang, "cancelled"))
        self._calls += 1
        self.link.send(id=self._calls, method=method, params=params)
        stop = time.monotonic() + seconds
        while time.monotonic() < stop:
            message = self._serve() or {}
            if "method" not in message and message.get("id") == self._calls:
                if message.get("error") is not None:
                    raise _failure(message["error"])
                return message["result"] if isinstance(message.get("result"), dict) else {}
        raise Failure(say(self.orders.lang, "silent", seconds=seconds))

    def _serve(self, timeout: float = TICK) -> RpcMessage | None:
        """Act on a cancel or the user's answer, then on the agent's next message. Gives that message."""
        if not self._cancelled and (self.folder / "cancel").exists():
            self._cancelled = True
            if self.session:
                self.link.send(method="session/cancel", params={"sessionId": self.session})
            self.requests.cancel_all()
        self.requests.pass_on_answer()
        message = self.link.receive(timeout)
        method, params = dig(message, "method"), dig(message, "params")
        if method == "session/update" and self._prompting and dig(params, "sessionId") == self.session:
            if isinstance(params.get("update"), dict):
                sys.stdout.buffer.write(self.updates.take(params["update"]).encode("utf-8", "replace"))
                sys.stdout.buffer.flush()
                self._post_progress()
        elif message and method and "id" in message:
            if method == "session/request_permission" and isinstance(dig(params, "toolCall"), dict):
                self._take_request(message)
            else:
                error = {"code": NO_METHOD, "message": f"Baton does not serve {method}"}
                self.link.send(id=message["id"], error=error)
        return message

    def _take_request(self, message: RpcMessage) -> None:
        call = self.updates.describe(message["params"]["toolCall"])
        self.updates.end_message(calls_tool=True)
        if self._cancelled:
            self.requests.cancel(message)
            return
        self.requests.take(message, call)
        if len(self.requests.unasked) > MOST_REFUSALS:
            raise Failure(say(self.orders.lang, "insists"))


def _unattended_login(greeting: RpcMessage) -> Any:
    """The id of a method that takes a key from the environment. Any other may open a browser and wait."""
    methods = greeting.get("authMethods")
    for method in methods if isinstance(methods, list) else ():
        label = f"{dig(method, 'id')} {dig(method, 'name')}"
        uses_key = dig(method, "type") == "env_var" or re.search(r"(?i)api.?key", label)
        if uses_key and dig(method, "type") != "terminal":
            return dig(method, "id")
    return None


def _failure(error: object) -> Failure:
    data = dig(error, "data")
    more = data if isinstance(data, str) else dig(data, "details") or dig(data, "message") or ""
    text = one_line(f"{dig(error, 'message') or error} {more}".strip(), 1500)
    needs_login = dig(error, "code") == NEEDS_LOGIN and "auth" in text.lower()
    return NeedsLogin(text) if needs_login else Failure(text)


def main(folder: Path) -> None:
    orders = mailbox.read(folder, Orders)
    assert orders, "the transport writes the orders before it starts the client"
    try:
        client = Client(folder, orders)
    except OSError as error:
        mailbox.post(folder, Ending(error=say(orders.lang, "unstarted", error=error)))
        return
    ending = client.hold_turn()
    mailbox.post(folder, ending)
    if markers.goes_on(ending.reply):
        client.stay_for_background_job()
    client.link.close(EXIT_SECONDS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    os._exit(0)  # the reading thread may hold a pipe that a daemon keeps open
