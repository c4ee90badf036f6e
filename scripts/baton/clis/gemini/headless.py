"""Gemini CLI, which prints a line for each event when its input is no terminal."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from baton.base.results import read_result
from baton.base.tool_calls import describe_call
from baton.base.usage import Usage
from baton.clis.gemini.rules import NOBODY_TO_ASK, SHELL
from baton.clis.gemini.screen import PROFILE
from baton.clis.headless import Cli, Denial, Reading, denial, records
from baton.policy.permissions import Policy
from baton.replies.parts import Said
from baton.terminal.processes import settings_folder
from baton.terminal.profile import Record

_LOGIN_VARIABLE = re.compile("GEMINI_(?:API_KEY|CLI_SYSTEM|CLI_USE)|GOOGLE_|CLOUD_SHELL")
_SYSTEM_FOLDERS = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli", "C:/ProgramData/gemini-cli")
_ASKING = (SHELL, "write_file", "replace", "web_fetch")  # with nobody to ask, it takes these tools away
_NO_PERMISSION = ("Path not in workspace", "requires user confirmation", NOBODY_TO_ASK)


class GeminiHeadless(Cli):
    name = "gemini"
    package = "@google/gemini-cli"
    grant = "grant_tools"
    shows_tools = True
    forgotten = "Error resuming session"
    untrusted_status = 55
    refusals_need_rules = True  # with none, it says "denied by policy" of all that it has nobody to ask about
    trust_args = ["--skip-trust"]

    def login_command(self, program: str, folder: Path, env: Mapping[str, str]) -> str:
        """It has no command that tells. Any place from which it could take a login counts as one."""
        places = [settings_folder(env, "GEMINI_CLI_HOME", ""), folder.resolve(), *folder.resolve().parents]
        others = [
            *_SYSTEM_FOLDERS,
            *(str(place / name) for place in places for name in (".env", ".gemini/.env")),
        ]
        if any(map(_LOGIN_VARIABLE.match, env)) or any(map(os.path.exists, others)):
            return ""
        texts = (read_result((place / ".gemini/settings.json").resolve()).text for place in places)
        return "" if any(re.search("selected(?:Auth)?Type", text) for text in texts) else "gemini"

    def flags(self, policy: Policy, granted: Sequence[Denial]) -> list[str]:
        grants = [flag for denied in granted if denied.tool != SHELL for flag in _grants(denied, policy)]
        commands = [denied.target for denied in granted if denied.tool == SHELL]
        return ["--output-format", "stream-json", *PROFILE.policy_args(policy, commands), *grants]

    def tool_calls(self, event: Record) -> Mapping[str, str]:
        if event["type"] != "tool_use":
            return {}
        return {event["tool_id"]: describe_call(event["tool_name"], event["parameters"])}

    def read(self, output: bytes) -> Reading:
        found, calls, denials, refusals = Reading(), {}, [], []
        earlier: list[Said] = []
        pieces: list[str] = []  # of the message that is coming in
        for event in records(output):
            kind, error = event.get("type"), event.get("error") or {}
            if kind == "init":
                found = found._replace(session=event["session_id"])
            elif kind == "message" and event["role"] == "assistant":
                pieces.append(event["content"])
            elif kind == "tool_use":
                earlier += [Said("".join(pieces), calls_tool=True)] if pieces else []
                pieces, calls[event["tool_id"]] = [], denial(event["tool_name"], event["parameters"])
            elif kind == "tool_result" and _was_denied(calls[event["tool_id"]], error):
                denials.append(calls[event["tool_id"]])
            elif kind == "tool_result" and error.get("type") == "policy_violation":
                refusals.append(calls[event["tool_id"]])
            elif kind == "error" and event.get("severity") == "error":
                found = found._replace(error=event["message"])
            elif kind == "result":
                cause = error.get("message") or found.error or event["status"]
                cause = "" if event["status"] == "success" else cause
                found = found._replace(finished=True, error=cause, usage=_usage(event["stats"]))
        return found._replace(reply="".join(pieces), denials=denials, refusals=refusals, earlier=earlier)


def _usage(stats: Record) -> Usage:
    """Only the total has the model's thinking, which is paid for as output."""
    sent, cached = stats["input_tokens"], stats.get("cached", 0)
    return Usage(sent - cached, max(stats["output_tokens"], stats.get("total_tokens", 0) - sent), cached)


def _was_denied(call: Denial, error: Record) -> bool:
    if error.get("type") == "tool_not_registered":
        return call.tool in _ASKING
    message = error.get("message", "")
    # The project's own .gitignore may hide the results of a run that lies in it.
    hides_result = "ignored by configured" in message and "results" in re.split(r"[/\\]", call.target)
    return hides_result or any(words in message for words in _NO_PERMISSION)


def _grants(denied: Denial, policy: Policy) -> Iterator[str]:
    """It splits each of these flags at commas, so what has one cannot be granted."""
    tool, target = denied
    if tool.isidentifier():
        yield f"--allowed-tools={tool}"
    path = policy.folder / target
    folder = path if os.path.isdir(path) else path.parent
    if os.path.isabs(target) and "," not in target and not folder.is_relative_to(policy.folder):
        yield f"--include-directories={folder}"


CLI = GeminiHeadless()
