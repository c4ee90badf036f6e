"""Reading sessions from the local gateway. Nothing here sends a message or changes anything.

`http.client` knows no proxies and follows no redirects, so the secret reaches 127.0.0.1 alone. No
error repeats what the gateway said, because a reply could hold the secret.
"""

from __future__ import annotations

import http.client
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import closing
from typing import Any, Callable

from baton.base.dig import dig
from baton.base.errors import BatonError
from baton.base.files import MIB
from baton.openclaw.access.roster import main_session
from baton.openclaw.gateway.endpoint import find_endpoint
from baton.openclaw.gateway.history import History, Row, parse_history, parse_rows, unwrap
from baton.openclaw.setup import Setup

REQUEST_SECONDS, HASTY_SECONDS = 15.0, 3.0
MAX_REPLY = 4 * MIB  # the gateway caps a list at 64 KiB and a history at 80 KB
FIRST_PAGE, PAGE, MAX_PAGES = 40, 200, 200
WHOLE = {"limit": 1000, "maxChars": 500_000}  # the most that chat.history takes


class GatewayError(Exception):
    """A read failed. `passing` says that the gateway is there and may answer the next one."""

    def __init__(self, message: str, passing: bool = False) -> None:
        super().__init__(message)
        self.passing = passing


class Gateway:
    def __init__(self, setup: Setup, requester: str, patient: bool = True) -> None:
        """Each read is made under the access rules of the session `requester`."""
        self._config, self._requester, self._patient = setup.config, requester, patient
        self._endpoint = find_endpoint(setup.config, setup.release)
        if self._endpoint.obstacle:
            raise BatonError(self._endpoint.obstacle)

    def rows(self, enough: Callable[[list[Row]], bool] = lambda rows: True, **filters: Any) -> list[Row]:
        """The sessions, latest first, page by page until they are `enough`."""
        rows: list[Row] = []
        pages = 0
        for page in self._pages("sessions_list", PAGE, **filters):
            rows, pages = rows + _rows_of(page), pages + 1
            if enough(rows):
                return rows
        if pages > 1:  # a session at work jumps to the top, and so can slip between two pages
            rows = _rows_of(next(self._pages("sessions_list", PAGE, **filters))) + rows
        return rows

    def unlisted(self, key: str) -> list[Row]:
        """With session.scope "global" all main sessions have one key, and a plain list shows only one."""
        agent = key.split(":")[1]
        if self._config.get("session", "scope") != "global" or key != main_session(agent):
            return []
        return self.rows(lambda rows: any(row.key == key for row in rows), agentId=agent)

    def history(self, key: str, enough: Callable[[History], bool]) -> History:
        """A session's latest messages, and earlier pages until they are `enough`."""
        history = None
        for page in self._pages("sessions_history", FIRST_PAGE, sessionKey=key):
            if str(dig(page, "error")).startswith("No session found"):
                break
            found = parse_history(page, 1)  # the limit counts tool results, which are then left out
            if found is None:
                refused = dig(page, "status") == "forbidden"
                raise GatewayError(f"it {'forbids reading' if refused else 'gave no history for'} {key}")
            if history:  # pages overlap when the agent writes between two reads
                messages = list(dict.fromkeys([*found.messages, *history.messages]))
                found = History(messages, history.pending, found.partial)
            history = found
            if enough(history):
                break
        return history or History()

    def whole_history(self, key: str, seconds: float) -> History | None:
        """The history with no text cut. Only for a key that `history` served."""
        return parse_history(self.call("chat.history", seconds, sessionKey=key, **WHOLE), WHOLE["limit"])

    def running_task(self, child: Row) -> str | None:
        """The id by which the `subagents` tool cancels a spawned session."""
        owner = child.parent if ":" in child.parent else self._requester
        tasks = dig(self._invoke("subagents", owner, action="list"), "tasks")
        for task in tasks if isinstance(tasks, list) else []:
            if dig(task, "label") == child.label and task.get("status") in ("queued", "running"):
                return str(task.get("taskId"))
        return None

    @property
    def cli(self) -> str | None:
        """OpenClaw's own program, if there is one here and it talks to this gateway."""
        return None if self._config.get("gateway", "mode") == "remote" else shutil.which("openclaw")

    def call(self, method: str, seconds: float, **params: Any) -> Any:
        """A read that no tool offers, through OpenClaw's own CLI. None if it fails."""
        if not self.cli:
            return None
        flags = ["--json", "--timeout", str(round(seconds * 1000)), "--params", json.dumps(params)]
        env = {
            name: value
            for name, value in os.environ.items()
            if name != "OPENCLAW_GATEWAY_URL" and not name.lower().endswith("_proxy")
        }
        try:
            done = subprocess.run(
                [self.cli, "gateway", "call", method, *flags],
                env={**env, "OPENCLAW_CONFIG_PATH": str(self._config.path)},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=seconds,
                check=True,
            )
            return json.loads(done.stdout)
        except (OSError, subprocess.SubprocessError, ValueError, RecursionError):
            return None

    def _pages(self, tool: str, limit: int, **args: Any) -> Iterator[Any]:
        """A release that cannot page ignores `offset`, and gives one page."""
        offset = 0
        for _ in range(MAX_PAGES):
            page = self._invoke(tool, self._requester, limit=limit, offset=offset, **args)
            yield page
            following = dig(page, "nextOffset")
            if type(following) is not int or following <= offset:
                return
            offset, limit = following, PAGE

    def read(self, tool: str, key: str, **args: Any) -> Any:
        """What a tool that only reads says of one of the requester's own sessions.

        A run's route rests on the answer, so a patient reader asks a busy gateway a second time.
        """
        try:
            return self._invoke(tool, key, sessionKey=key, **args)
        except GatewayError as error:
            if not (error.passing and self._patient):
                raise
        return self._invoke(tool, key, sessionKey=key, **args)

    def _invoke(self, tool: str, requester: str, **args: Any) -> Any:
        port, secret = self._endpoint.port, self._endpoint.secret
        body = json.dumps({"tool": tool, "args": args, "sessionKey": requester}).encode()
        headers = {"Content-Type": b"application/json"}
        if secret:
            headers["Authorization"] = b"Bearer " + secret.encode("utf-8", "replace")
        seconds = REQUEST_SECONDS if self._patient else HASTY_SECONDS
        try:
            with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=seconds)) as link:
                link.request("POST", "/tools/invoke", body, headers)
                response = link.getresponse()
                status, data = response.status, response.read(MAX_REPLY)
        except ConnectionRefusedError:
            raise GatewayError(f"nothing listens on port {port}") from None
        except OSError:
            raise GatewayError(f"port {port} does not answer", passing=True) from None
        except http.client.HTTPException:
            raise GatewayError(f"what answers on port {port} is not a gateway") from None
        if status != 200:
            cause = {401: "; check gateway.auth in the config", 404: f"; tool policy may deny {tool}"}
            raise GatewayError(f"HTTP {status}{cause.get(status, '')}", status == 429 or status >= 500)
        try:
            return unwrap(json.loads(data))
        except (ValueError, RecursionError):
            raise GatewayError(f"its answer to {tool} is not JSON") from None


def _rows_of(page: Any) -> list[Row]:
    rows = parse_rows(page)
    if rows is None:
        raise GatewayError("it did not answer sessions_list with sessions")
    # With session.scope "global", an agent's main session is listed under the bare key `global`.
    return [row if ":" in row.key else row._replace(key=main_session(row.agent)) for row in rows]
