"""Claude Code: `claude -p`, which prints a line for each message and a last one with the result."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from baton.base.usage import Usage
from baton.clis.claude.rules import rule_for
from baton.clis.claude.screen import PROFILE
from baton.clis.headless import Cli, Denial, Reading, ask_cli, denial, records
from baton.policy.permissions import Policy
from baton.replies.parts import Said, note_tool_call
from baton.terminal.processes import settings_folder
from baton.terminal.profile import Call, Record, read_object
from baton.terminal.transcript import usage_of

_LOGIN_VARIABLE = re.compile("ANTHROPIC_(?:API_KEY|AUTH_TOKEN)|CLAUDE_CODE_(?:USE_|OAUTH_TOKEN)")
# What a tool answers when a hook or a deny rule has stopped it.
_REFUSED = re.compile(
    r"(?s)(?:<tool_use_error>)?(?:PreToolUse:\S+ hook|Hook PreToolUse"
    r"|Permission to use .* has been denied\.\Z|File is .* denied by your permission settings)"
)


class ClaudeHeadless(Cli):
    name = "claude"
    package = "@anthropic-ai/claude-code"
    units = ["tokens", "usd"]
    totals = ["input", "output", "cached", "usd"]
    grant = "grant_calls"
    shows_tools = True
    forgotten = "No conversation found"
    takes_session = True  # so that one that was stopped before it printed anything can be resumed

    def login_command(self, program: str, folder: Path, env: Mapping[str, str]) -> str:
        chosen = read_object(settings_folder(env, "CLAUDE_CONFIG_DIR", ".claude") / "settings.json")
        state = read_object(settings_folder(env, "CLAUDE_CONFIG_DIR", "") / ".claude.json")
        has_variable = any(map(_LOGIN_VARIABLE.match, [*env, *chosen.get("env", ())]))
        if (
            has_variable
            or "apiKeyHelper" in chosen
            or state.get("oauthAccount")
            or state.get("primaryApiKey")
        ):
            return ""
        status = ask_cli([program, "auth", "status"], folder, env)
        return "claude auth login" if re.search(r'"loggedIn": ?false', status) else ""

    def flags(self, policy: Policy, granted: Sequence[Denial]) -> list[str]:
        flags = ["-p", "--output-format", "stream-json", "--verbose", *PROFILE.policy_args(policy)]
        if not granted:
            return flags
        # Unlike --allowedTools, JSON carries any command whole, also past cmd.exe.
        settings = json.dumps({"permissions": {"allow": [rule_for(*denied) for denied in granted]}})
        return [*flags, "--settings", settings.replace("%", r"\u0025")]

    def price_limit_args(self, usd: float) -> list[str]:
        return ["--max-budget-usd", f"{usd:.6f}"]

    def session_args(self, session: str, resumes: bool) -> list[str]:
        return ["--resume" if resumes else "--session-id", session]

    def tool_calls(self, event: Record) -> Mapping[str, str]:
        return PROFILE.tool_calls(event)

    def read(self, output: bytes) -> Reading:
        results, turn = [], _Messages()
        for record in records(output):
            if record.get("type") == "result":
                results.append(record)
            with suppress(LookupError, TypeError, AttributeError):  # an odd message must not cost the result
                turn.take(record)
        if not results:
            return Reading(usage=usage_of(turn.calls.values()))
        said, refused = turn.said, turn.refused
        result, stopped = (
            results[-1],
            [call for turn in results for call in turn.get("permission_denials", ())],
        )
        text, failed = result.get("result") or "", result["is_error"] or result["subtype"] != "success"
        return Reading(
            finished=True,
            reply="" if failed else text,
            error=(text or " ".join([result["subtype"], *result.get("errors", ())])) if failed else "",
            session=result["session_id"],
            usage=_usage(result),
            denials=[_denial(call) for call in stopped if call.get("tool_use_id") not in refused],
            refusals=[_denial(call) for call in stopped if call.get("tool_use_id") in refused],
            earlier=said[:-1] if said and said[-1].text.strip() == text.strip() else said,
            is_over_price=result["subtype"] == "error_max_budget_usd",
        )


class _Messages:
    """What the records before the result add to it."""

    def __init__(self) -> None:
        self.said: list[Said] = []
        self.calls: dict[str, Call] = {}  # to the model
        self.refused: set[str] = set()  # the ids of tool calls
        self._speaker = ""  # the id of the last message with text. Each of its blocks is a record.

    def take(self, record: Record) -> None:
        message = record["message"]
        if record["type"] == "user":
            failed = (block for block in message["content"] if block.get("is_error"))
            self.refused.update(block["tool_use_id"] for block in failed if _REFUSED.match(block["content"]))
            return
        if message.get("model") == "<synthetic>":  # the text of an error
            return
        for block in () if record.get("parent_tool_use_id") else message["content"]:  # not a sub-agent's
            if block["type"] == "text":
                self.said.append(Said(block["text"]))
                self._speaker = message["id"]
            elif block["type"] == "tool_use" and self._speaker == message["id"]:
                note_tool_call(self.said)
        if call := PROFILE.call(record):
            self.calls[call.id] = call


def _denial(call: Record) -> Denial:
    return denial(call["tool_name"], call["tool_input"])


def _usage(result: Record) -> Usage:
    """From `modelUsage`, as `usage` leaves out the sub-agents."""
    models = result.get("modelUsage", {}).values()

    def total(*keys: str) -> int | None:
        return sum(model.get(key, 0) for model in models for key in keys) if models else None

    fresh = total("inputTokens", "cacheCreationInputTokens")
    return Usage(fresh, total("outputTokens"), total("cacheReadInputTokens"), result.get("total_cost_usd"))


CLI = ClaudeHeadless()
