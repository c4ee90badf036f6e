"""Codex CLI: `codex exec`, which prints a line for each event."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from baton.base.dig import dig
from baton.base.results import read_result
from baton.base.tool_calls import describe_call
from baton.base.usage import Usage
from baton.clis.codex.screen import PROFILE
from baton.clis.headless import Cli, Denial, Reading, ask_cli, records
from baton.policy.permissions import ALL, Policy
from baton.replies.parts import Said, note_tool_call
from baton.terminal.processes import settings_folder
from baton.terminal.profile import Record

_SANDBOXES = ("read-only", "workspace-write", "danger-full-access")
_TOOLS = {  # the kinds of item that are tool calls, with a name for each
    "command_execution": "shell",
    "file_change": "edit",
    "web_search": "search",
    "mcp_tool_call": "tool",
    "collab_tool_call": "sub-agent",
}
_FAILED = re.compile(r"(?i)(?:exited with code|exit.code\W{1,4}) ?[1-9]|\bfailed\b|\brejected\b")
# The system's own error, as a program passes it on. A test that only speaks of one has it in a sentence.
_BY_SANDBOX = re.compile(
    r"(?im)(?:: |\] |\()(?:read-only file system|operation not permitted)(?:\.?$|[:,)]| \(os error|\\n)"
    r"|approval request failed|patch rejected|rejected by user approval|sandbox\(denied"
)


class CodexHeadless(Cli):
    name = "codex"
    package = "@openai/codex"
    totals = ["input", "output", "cached"]
    grant = "grant_sandbox"
    shows_tools = True
    forgotten = "no rollout found"

    def login_command(self, program: str, folder: Path, env: Mapping[str, str]) -> str:
        home = settings_folder(env, "CODEX_HOME", ".codex")
        # Another provider needs no login, and Codex says "Not logged in" all the same.
        has_provider = "model_provider" in read_result((home / "config.toml").resolve()).text
        if has_provider or (home / "auth.json").exists() or env.keys() & {"CODEX_API_KEY", "OPENAI_API_KEY"}:
            return ""
        return "codex login" if "Not logged in" in ask_cli([program, "login", "status"], folder, env) else ""

    def flags(self, policy: Policy, granted: Sequence[Denial]) -> list[str]:
        held = self.profile.policy_args(policy._replace(level=ALL) if granted else policy)
        held = [flag for flag in held if flag not in ("--ask-for-approval", "on-request")]  # `exec` has none
        return ["exec", "--json", "--skip-git-repo-check", *held]

    def ungrant(self, session: str, env: Mapping[str, str]) -> list[str]:
        """A thread keeps the sandbox of its last turn, so it is put back in that of its first."""
        turns = (record for record in records(_rollout(session, env)) if record.get("type") == "turn_context")
        first = dig(next(turns, None), "payload", "sandbox_policy", "type")
        return ["-c", f"sandbox_mode={first if first in _SANDBOXES else 'read-only'}"]

    def session_args(self, session: str, resumes: bool) -> list[str]:
        return ["resume", session, "-"] if resumes else ["-"]

    def tool_calls(self, event: Record) -> Mapping[str, str]:
        item = event["item"]
        if item["type"] not in _TOOLS:
            return {}
        given = item["changes"][0] if item["type"] == "file_change" else item
        call = describe_call(item.get("tool") or _TOOLS[item["type"]], given)
        return {item["id"]: re.sub(r"""(?s)\S+sh -l?c (['"]?)(.*)\1\Z""", r"\2", call)}  # without its shell

    def read(self, output: bytes) -> Reading:
        found, denials = Reading(), []
        said: list[Said] = []
        for event in records(output):
            kind = event.get("type")
            item = event["item"] if kind == "item.completed" else {"type": ""}
            if item["type"] in _TOOLS:
                note_tool_call(said)
            if kind == "thread.started":
                found = found._replace(session=event["thread_id"])
            elif kind == "turn.failed":
                found = found._replace(finished=True, error=event["error"]["message"])
            elif kind == "turn.completed":
                used = event["usage"]
                cached = used.get("cached_input_tokens", 0)
                usage = Usage(used["input_tokens"] - cached, used["output_tokens"], cached)
                found = found._replace(finished=True, usage=usage)
            elif item["type"] == "agent_message":
                said.append(Said(item["text"]))
            elif item["type"] == "command_execution" and item["exit_code"] is None:
                if item["status"] in ("failed", "declined"):  # it asked to leave the sandbox, and never ran
                    denials.append(Denial("shell", item["command"]))
            elif item["type"] == "file_change" and item["status"] == "declined":
                denials += [Denial("write", change["path"]) for change in item["changes"]]
        reply = said.pop().text if said and not said[-1].calls_tool else ""
        return found._replace(reply=reply, denials=denials, earlier=said)

    def hidden_denials(self, session: str, env: Mapping[str, str]) -> Sequence[Denial]:
        """A command that its sandbox stopped is missing from its events."""
        rollout = _rollout(session, env)
        calls, denials = {}, []
        for record in records(rollout[max(rollout.rfind(b'"task_started"'), 0) :]):
            if dig(record, "payload", "sandbox_policy", "type") == "danger-full-access":
                return ()  # there was no sandbox, so the system itself refused whatever failed
            item = record["payload"] if record.get("type") == "response_item" else {"type": ""}
            if item["type"].endswith("_call"):
                calls[item.get("call_id")] = item.get("arguments") or item.get("input") or ""
            elif item["type"].endswith("_call_output") and _was_stopped(str(item["output"])):
                denials.append(Denial("shell", _command(calls.get(item["call_id"], ""))))
        return denials


def _rollout(session: str, env: Mapping[str, str]) -> bytes:
    with suppress(OSError):
        if path := PROFILE.transcript_of(session, env):
            return path.read_bytes()
    return b""


def _was_stopped(output: str) -> bool:
    return bool(_FAILED.search(output[:300]) and _BY_SANDBOX.search(output))


def _command(arguments: str) -> str:
    with suppress(ValueError, KeyError, TypeError):
        return str(json.loads(arguments)["cmd"])
    return arguments


CLI = CodexHeadless()
