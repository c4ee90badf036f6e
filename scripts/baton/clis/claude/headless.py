"""Claude Code: `claude -p`, which prints one object when it ends."""

from __future__ import annotations

import json
from collections.abc import Sequence

from baton.base.usage import Usage
from baton.clis.claude.rules import rule_for
from baton.clis.headless import Cli, Denial, Reading, denial, records
from baton.policy.permissions import Policy


class ClaudeHeadless(Cli):
    name = "claude"
    units = ["tokens", "usd"]
    totals = ["usd"]
    grant = "grant_calls"
    forgotten = "No conversation found"
    takes_session = True  # so that one that was stopped before it printed anything can be resumed

    def flags(self, policy: Policy, granted: Sequence[Denial]) -> list[str]:
        flags = ["-p", "--output-format", "json", *self.profile.policy_args(policy)]
        if not granted:
            return flags
        # Unlike --allowedTools, JSON carries any command whole, also past cmd.exe.
        settings = json.dumps({"permissions": {"allow": [rule_for(*denied) for denied in granted]}})
        return [*flags, "--settings", settings.replace("%", r"\u0025")]

    def session_args(self, session: str, resumes: bool) -> list[str]:
        return ["--resume" if resumes else "--session-id", session]

    def read(self, output: bytes) -> Reading:
        results = [record for record in records(output) if record.get("type") == "result"]
        if not results:
            return Reading()
        result = results[-1]
        text, used = result.get("result") or "", result["usage"]
        failed = result["is_error"] or result["subtype"] != "success"
        sent = used["input_tokens"] + used.get("cache_creation_input_tokens", 0)
        denials = [denied for turn in results for denied in turn.get("permission_denials", ())]
        return Reading(
            finished=True,
            reply="" if failed else text,
            error=(text or " ".join([result["subtype"], *result.get("errors", ())])) if failed else "",
            session=result["session_id"],
            usage=Usage(
                sent, used["output_tokens"], used.get("cache_read_input_tokens"), result.get("total_cost_usd")
            ),
            denials=[denial(denied["tool_name"], denied["tool_input"]) for denied in denials],
        )


CLI = ClaudeHeadless()
