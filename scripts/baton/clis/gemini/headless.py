"""Gemini CLI, which prints a line for each event when its input is no terminal."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from baton.base.usage import Usage
from baton.clis.gemini.rules import SHELL
from baton.clis.gemini.screen import PROFILE
from baton.clis.headless import Cli, Denial, Reading, denial, records
from baton.policy.permissions import Policy
from baton.terminal.profile import Record

_ASKING = (SHELL, "write_file", "replace", "web_fetch")  # with nobody to ask, it takes these tools away
_REFUSALS = ("Path not in workspace", "requires user confirmation", "denied by policy")


class GeminiHeadless(Cli):
    name = "gemini"
    grant = "grant_tools"
    forgotten = "Error resuming session"
    untrusted_status = 55
    trust_args = ["--skip-trust"]

    def flags(self, policy: Policy, granted: Sequence[Denial]) -> list[str]:
        grants = [flag for denied in granted if denied.tool != SHELL for flag in _grants(denied, policy)]
        commands = [denied.target for denied in granted if denied.tool == SHELL]
        return ["--output-format", "stream-json", *PROFILE.policy_args(policy, commands), *grants]

    def read(self, output: bytes) -> Reading:
        found, said, calls, denials = Reading(), [], {}, []
        for event in records(output):
            kind = event.get("type")
            if kind == "init":
                found = found._replace(session=event["session_id"])
            elif kind == "message" and event["role"] == "assistant":
                said.append(event["content"])
            elif kind == "tool_use":
                said, calls[event["tool_id"]] = [], denial(event["tool_name"], event["parameters"])
            elif kind == "tool_result" and _was_denied(calls[event["tool_id"]], event.get("error") or {}):
                denials.append(calls[event["tool_id"]])
            elif kind == "error" and event.get("severity") == "error":
                found = found._replace(error=event["message"])
            elif kind == "result":
                used = event["stats"]
                cached = used.get("cached", 0)
                error = event.get("error", {}).get("message") or found.error or event["status"]
                found = found._replace(
                    finished=True,
                    error="" if event["status"] == "success" else error,
                    usage=Usage(used["input_tokens"] - cached, used["output_tokens"], cached),
                )
        return found._replace(reply="".join(said), denials=denials)


def _was_denied(call: Denial, error: Record) -> bool:
    if error.get("type") == "tool_not_registered":
        return call.tool in _ASKING
    message = error.get("message", "")
    # The project's own .gitignore may hide the results of a run that lies in it.
    hides_result = "ignored by configured" in message and "results" in call.target.replace("\\", "/").split(
        "/"
    )
    return (
        error.get("type") == "policy_violation" or hides_result or any(map(message.__contains__, _REFUSALS))
    )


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
