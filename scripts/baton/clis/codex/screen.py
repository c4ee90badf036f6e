"""Codex CLI in a pane: its screen, its transcript and its flags."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from baton.base.tool_calls import describe_call
from baton.policy.permissions import Policy
from baton.terminal.processes import Process, settings_folder
from baton.terminal.profile import Call, Event, Profile, Record, joined_text

_PROJECT = re.compile(r"""^\[projects\.["'](.+)["']\]\s*\n(?:(?!\[).*\n)*?\s*trust_level\s*=""", re.M)


class CodexScreen(Profile):
    name = "codex"
    program = r"(?:^|/)codex(?:\.js)?$"
    argv = ["codex", "--no-daemon"]  # the shared daemon would outlive the window, and go on working
    newer_flags = ["--no-daemon"]
    permissions = {
        "ask": ["--sandbox", "read-only", "--ask-for-approval", "on-request"],
        "edits": ["--sandbox", "workspace-write", "--ask-for-approval", "on-request"],
        "auto": ["--approve-for-me"],
        "all": ["--dangerously-bypass-approvals-and-sandbox"],
    }

    bare_box = True
    box_prompt = "›(?: |$)"
    placeholder = "Ask Codex to do anything"
    folded_paste = r"\[Pasted Content \d+ chars\].*"

    echo = "› "
    bullet = "• "
    duration = r"[ ▸] Worked for <?\d+[hms]"
    error = "■ "
    interrupted = "■ Conversation interrupted"
    rejected = "• Unrecognized command"
    chrome = r" {20}|› /\S+  "
    spinner = r"[•◦] .*(?:esc to interrupt|\(\d+[hms][^)]*…$)"
    busy_footer = "esc to interrupt|tab to queue"
    idle_footer = r"\? for shortcuts"
    vim_insert, vim_normal = r"  INSERT(?: ·|$)", r"  NORMAL(?: ·|$)"
    dialog = r"(?i)enter (?:to )?(?:confirm|select|continue|submit answer)|^ *› \d+\. "
    farewell = "^To (?:continue this session|reconnect), run"
    busy_title = "[⠀-⣿]"
    waiting_title = r"\[ . \] Action Required"

    starts_slowly = shows_tools = True

    def policy_args(self, policy: Policy) -> list[str]:
        """Its sandbox reads anything and runs any command, but writes only to its folders, never to .git."""
        folders = [*policy.writes, *policy.sandbox] if policy.level in ("edits", "auto") else []
        return [*super().policy_args(policy), *(f"--add-dir={folder}" for folder in folders)]

    def transcripts(self, process: Process, cwd: str) -> list[Path]:
        # With --no-daemon the process holds its own file open.
        with suppress(OSError):
            held = [os.path.realpath(link) for link in Path(f"/proc/{process.pid}/fd").iterdir()]
            own = [Path(path) for path in held if re.search(r"/rollout-[^/]*\.jsonl$", path)]
            if own:
                return own
        days = sorted((process.folder("CODEX_HOME", ".codex") / "sessions").glob("*/*/*"))[-14:]
        return [file for day in days for file in day.glob("rollout-*.jsonl")]

    def transcript_of(self, session: str, env: Mapping[str, str]) -> Path | None:
        sessions = settings_folder(env, "CODEX_HOME", ".codex") / "sessions"
        return next(sessions.glob(f"*/*/*/rollout-*-{session}.jsonl"), None)

    def event(self, record: Record) -> Event | None:
        payload = record["payload"] if record["type"] == "event_msg" else {"type": ""}
        if payload["type"] == "item_completed" and payload["item"]["type"] == "UserMessage":
            return Event("prompt", joined_text(payload["item"]["content"]))
        if payload["type"] == "item_completed" and payload["item"]["type"] == "AgentMessage":
            return Event("remark", joined_text(payload["item"]["content"]))
        if record["type"] == "response_item" and record["payload"]["type"].endswith("_call"):
            return Event("work")
        if payload["type"] == "task_complete" and payload.get("error"):
            return Event("error", payload["error"]["message"])
        if payload["type"] == "task_complete":
            return Event("end", payload["last_agent_message"] or "")
        return Event("interrupted") if payload["type"] == "turn_aborted" else None

    def call(self, record: Record) -> Call | None:
        info = record["payload"]["info"]
        used, so_far = info["last_token_usage"], info["total_token_usage"]["total_tokens"]
        cached = used["cached_input_tokens"]
        return Call(str(so_far), used["input_tokens"] - cached, used["output_tokens"], cached)

    def tool_calls(self, record: Record) -> Mapping[str, str]:
        item = record["payload"]
        if record["type"] != "response_item" or not item["type"].endswith("_call"):
            return {}
        given = json.loads(item["arguments"]) if "arguments" in item else item.get("action")
        return {
            item.get("call_id") or record["timestamp"]: describe_call(item.get("name", item["type"]), given)
        }

    def trusts(self, folder: Path) -> bool:
        try:
            settings = (settings_folder(os.environ, "CODEX_HOME", ".codex") / "config.toml").read_bytes()
        except OSError:
            settings = b""
        folder = folder.resolve()
        repository = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)
        if not repository and not (folder / ".codex").exists():
            return True  # it asks only about a project
        return not {str(folder), str(repository)}.isdisjoint(_PROJECT.findall(os.fsdecode(settings)))


PROFILE = CodexScreen()
