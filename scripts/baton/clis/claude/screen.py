"""Claude Code in a pane: its screen, its transcript and its flags."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

from baton.base.tool_calls import describe_call
from baton.policy.permissions import Policy
from baton.terminal.processes import Process, settings_folder
from baton.terminal.profile import (
    Call,
    Event,
    Profile,
    Record,
    Status,
    joined_text,
    read_object,
)

_STATES = {"idle": "idle", "shell": "idle", "busy": "busy", "waiting": "needs_input"}


class ClaudeScreen(Profile):
    name = "claude"
    program = r"(?:^|/)claude(?:\.exe)?$|/claude/versions/[^/]+$|/claude-code/cli\.js$"
    argv = ["claude"]
    folder_flag = "--add-dir="
    permissions = {
        "ask": ["--permission-mode", "default"],
        "edits": ["--permission-mode", "default"],  # acceptEdits would also remove folders; see rules.py
        "auto": ["--permission-mode", "auto"],
        "all": ["--dangerously-skip-permissions"],
    }

    box_prompt = "❯(?: |$)"
    placeholder = r'Send a message to try again|Press up to edit queued messages|Try ".*"'
    folded_paste = r"\[Pasted text #\d+[^\]]*\]"

    echo = "❯ "
    bullet = "[●⏺] "
    duration = r"✻ \w+ for \d+[hms]"
    error = (
        r"(?:∷|  ⎿) +(?:API Error|You.ve hit your .{0,30}limit|You.re out of .{0,20}usage"
        r"|Prompt is too long|.{0,40}limit reached|.*(?:/login|balance is too low))"
    )
    interrupted = "(?:∷|  ⎿) +Interrupted"
    rejected = r"(?:[∷●⏺]|  ⎿) +Unknown (?:command|skill|slash command)"
    chrome = r" {30}| +tmux (?:focus|detected)"
    spinner = r"[·✢✳✶✻✽*] (?:.*…|.*[Rr]etrying)"
    busy_footer = "esc to interrupt"
    idle_footer = r"\? for shortcuts"
    vim_insert = "-- INSERT --"
    dialog = r"(?i)esc to (?:cancel|decline|close|exit)|enter to (?:confirm|select|continue)|^ +❯ \d+\. "
    limit_dialog = r"(?m)^What do you want to do\?\n\W*1\. Stop and wait for limit to reset"
    farewell = "^Resume this session with|Unable to connect to Anthropic"

    slash_guard = "\n" * 4  # a paste of this many lines is never run; a space saves only unknown commands
    shows_tools = True
    quit_words = ["exit", "quit", ":q", ":q!", ":wq", ":wq!"]

    def policy_args(self, policy: Policy) -> list[str]:
        from baton.clis.claude import rules  # here, as a pane is read far more often than it is started

        folders = [f"{self.folder_flag}{folder}" for folder in policy.writes]  # for `cp` and the like
        return [*super().policy_args(policy), *folders, *rules.flags(policy)]

    def status_file(self, process: Process) -> Path:
        return process.folder("CLAUDE_CONFIG_DIR", ".claude") / "sessions" / f"{process.pid}.json"

    def status(self, file: Path) -> Status | None:
        said = read_object(file)
        if said.get("status") not in _STATES:
            return None
        projects, name = file.parent.parent / "projects", f"{said.get('sessionId')}.jsonl"
        folder = re.sub("[^A-Za-z0-9]", "-", str(said.get("cwd")))
        transcript = projects / folder / name
        if not os.path.isdir(transcript.parent):  # a long or unusual path is shortened in its own way
            transcript = next(projects.glob(f"*/{name}"), transcript)
        return Status(_STATES[said["status"]], transcript, said["status"] == "shell")

    def transcript_of(self, session: str, env: Mapping[str, str]) -> Path | None:
        projects = settings_folder(env, "CLAUDE_CONFIG_DIR", ".claude") / "projects"
        return next(projects.glob(f"*/{session}.jsonl"), None)

    def event(self, record: Record) -> Event | None:
        kind = record["type"]
        if record.get("isSidechain") or record.get("isMeta") or record.get("isCompactSummary"):
            return None
        if kind == "system" and record["subtype"] == "turn_duration":
            return Event("end")
        if kind not in ("user", "assistant"):
            return None
        text = joined_text(record["message"]["content"])
        if record.get("isApiErrorMessage"):
            return Event("error", text)
        if kind == "assistant":
            return Event("work" if record["message"].get("stop_reason") == "tool_use" else "reply", text)
        if text.startswith("[Request interrupted by user"):
            return Event("interrupted")
        if record.get("rowSource") == "local" or text.startswith("<local-command-"):
            return None
        # A tool's result has no text, and a finished background command carries the turn on.
        typed = text and record.get("origin", {}).get("kind", "human") == "human"
        return Event("prompt", text) if typed else Event("work")

    def call(self, record: Record) -> Call | None:
        message = record["message"]
        used = message["usage"]
        fresh = used["input_tokens"] + (used.get("cache_creation_input_tokens") or 0)
        return Call(message["id"], fresh, used["output_tokens"], used.get("cache_read_input_tokens") or 0)

    def tool_calls(self, record: Record) -> Mapping[str, str]:
        blocks = record["message"]["content"] if record["type"] == "assistant" else ()
        calls = (block for block in blocks if block["type"] == "tool_use")
        return {call["id"]: describe_call(call["name"], call["input"]) for call in calls}

    def subagent_transcripts(self, transcript: Path) -> list[Path]:
        return list(transcript.with_suffix("").glob("subagents/**/*.jsonl"))

    def runs_command(self, text: str) -> bool:
        return len(text) <= 800 and text.count("\n") < 3

    def trusts(self, folder: Path) -> bool:
        settings = settings_folder(os.environ, "CLAUDE_CONFIG_DIR", "") / ".claude.json"
        projects, folder = read_object(settings).get("projects", {}), folder.resolve()
        for above in (folder, *folder.parents):
            if projects.get(str(above), {}).get("hasTrustDialogAccepted"):
                return True
            if (above / ".git").exists():
                break
        return False


PROFILE = ClaudeScreen()
