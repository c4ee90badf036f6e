"""What Baton must know to run a coding CLI with no screen. Each clis/NAME/headless.py defines one `CLI`."""

from __future__ import annotations

import io
import json
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from baton.base import plugins
from baton.base.errors import BatonError, suggest
from baton.base.process.programs import launchable
from baton.base.usage import Usage
from baton.policy import permissions
from baton.policy.permissions import Policy
from baton.replies.parts import Said
from baton.terminal.profile import Profile, Record, profile


class Denial(NamedTuple):
    tool: str
    target: str  # a command or a path, or else all that the tool was given


class Reading(NamedTuple):
    """What a CLI printed."""

    finished: bool = False  # it reported the end of its turn
    reply: str = ""
    error: str = ""
    session: str = ""
    usage: Usage = Usage()  # before it has finished: what this process has been seen to spend so far
    denials: Sequence[Denial] = ()  # calls that lacked a permission, which the user can grant
    refusals: Sequence[Denial] = ()  # calls that a hook or a rule of the user's stopped, which no grant lifts
    earlier: Sequence[Said] = ()  # its messages before `reply`
    is_over_price: bool = False  # it stopped at the limit of `price_limit_args`


class Cli:
    name = ""
    package = ""  # on npm
    units: Sequence[str] = ("tokens",)  # with "usd" if it gives a price
    totals: Sequence[str] = ()  # the fields of `Usage` that it counts over the whole conversation
    grant = ""  # the key in transports/command/words.py that says how much `allow` grants
    forgotten = ""  # what it says on stderr when it cannot resume a conversation
    untrusted_status = -1  # its exit status in a folder that the user has not trusted
    trust_args: Sequence[str] = ()
    refusals_need_rules = False  # only Baton's own rules for it tell its refusals from its denials
    shows_tools = False  # whether `tool_calls` finds them in what it prints
    takes_session = False  # whether it is given the id of a new conversation

    @property
    def profile(self) -> Profile:
        """Its permission flags are the same as in a pane."""
        return profile(self.name)

    def check(self, name: str, spec: Mapping[str, Any]) -> None:
        permissions.check(name, spec, list(self.profile.permissions))

    def login_command(self, program: str, folder: Path, env: Mapping[str, str]) -> str:
        """What the user must run if the CLI is surely logged out. Else empty, also when in doubt.

        This is asked before every run, so the CLI itself is started only when no sign of a login is found.
        """
        return ""

    def warnings(self, name: str, folder: Path) -> Sequence[str]:
        if not self.trust_args or self.profile.trusts(folder):
            return ()
        return [f"{name} will ask about {folder} for each task. Run `{self.name}` there once to trust it."]

    def flags(self, policy: Policy, granted: Sequence[Denial]) -> list[str]:
        """The flags that make it print JSON and hold it to the policy, and grant what was just allowed."""
        raise NotImplementedError

    def price_limit_args(self, usd: float) -> list[str]:
        """For a CLI that gives its price only at the end: flags that make it stop there by itself."""
        return []

    def session_args(self, session: str, resumes: bool) -> list[str]:
        """The last arguments."""
        return ["--resume", session] if resumes else []

    def read(self, output: bytes) -> Reading:
        raise NotImplementedError

    def tool_calls(self, event: Record) -> Mapping[str, str]:
        """What each tool call in one of the lines that it prints does, by the call's id."""
        return {}

    def ungrant(self, session: str, env: Mapping[str, str]) -> list[str]:
        """Flags that take back what an earlier turn of this conversation was granted."""
        return []

    def hidden_denials(self, session: str, env: Mapping[str, str]) -> Sequence[Denial]:
        """The denials of the latest turn that it records only in its own files."""
        return ()


def find(name: str) -> Cli:
    wanted, known = name.strip().lower(), plugins.names("clis", "headless")
    if wanted not in known:
        raise BatonError(
            f"Baton cannot run the CLI {name[:80]!r} headless. {suggest(wanted, known)} "
            'For another, use "via": "acp", or give "argv" and no "cli".'
        )
    found: Cli = plugins.load("clis", wanted, "headless").CLI
    return found


def ask_cli(argv: Sequence[str], folder: Path, env: Mapping[str, str]) -> str:
    """All that a CLI prints for a question about itself. Empty if it gives no answer in time."""
    try:
        done = subprocess.run(
            launchable(argv), input=b"", capture_output=True, cwd=folder, env=env, timeout=20
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return (done.stdout + done.stderr).decode("utf-8", "replace")


def records(output: bytes) -> Iterator[Record]:
    """The JSON objects among the lines. A login script or a warning may print others."""
    for line in io.BytesIO(output):
        value: Any = None
        with suppress(ValueError, RecursionError):
            value = json.loads(line) if line[:1] in (b"{", b"[") else None
        yield from (
            item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)
        )


def denial(tool: str, given: Mapping[str, Any]) -> Denial:
    target = next(filter(None, map(given.get, ("command", "file_path", "dir_path", "path", "url"))), None)
    return Denial(tool, target if isinstance(target, str) else json.dumps(given, ensure_ascii=False))
