"""Gemini CLI in a pane: its screen, its transcript and its flags."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from baton.base.tool_calls import describe_call
from baton.clis.gemini import rules
from baton.policy.permissions import ASK, Policy
from baton.terminal.processes import Process, settings_folder
from baton.terminal.profile import Call, Event, Profile, Record, joined_text, read_object
from baton.terminal.transcript import newest

_ESCAPED = "(A backslash has been put before each at sign in this message. Read and write them without it.)"


class GeminiScreen(Profile):
    name = "gemini"
    program = r"(?:^|/)gemini(?:\.js)?$|/gemini-cli/dist/index\.js$"
    argv = ["gemini"]
    folder_flag = "--include-directories="
    reads_only_added = True
    permissions = {
        "ask": ["--approval-mode", "default"],
        "edits": ["--approval-mode", "auto_edit"],
        "all": ["--approval-mode", "yolo"],
    }

    box_top, box_bottom = "▄{3}", "▀{3}"
    box_prompt = " [>*](?: |$)"
    placeholder = "Type your message or @path/to/file|Press '\\w+' for [A-Z]+ mode\\."
    folded_paste = r"\[Pasted Text: [^\]]*\]"

    echo = " > "
    bullet = "✦ "
    error = "✕ "
    interrupted = "ℹ Request cancelled"
    chrome = r" {20}|─{3}| Press Ctrl\+[OC]|▄{3}| +[▝▗]"
    mode_line = "─{3}"
    queued = r"^  Queued \(press"
    spinner = r" [⠀-⣿] |  Queued \(press|\S.*\(esc to c|.*Retrying in \d+s \(Attempt"
    vim_insert, vim_normal = r"\[INSERT\]", r"\[NORMAL\]"
    dialog = r"│ +● +\d+\.|(?i:esc to (?:close|cancel)\)? +│)"
    limit_dialog = r"(?s)(?:limit reached|high demand).*/model to switch models\..*\d\. Stop\Z"
    farewell = "Agent powering down"
    busy_title = "✦"
    waiting_title = "✋"

    slash_guard = "\N{WORD JOINER}"  # it trims any white space before it looks for the slash
    vim_takes_escape = True
    enter_delay = 0.1
    starts_slowly = clears_late = shows_tools = True
    ends_turns = False

    def literal(self, brief: str) -> str:
        """It takes any @word, even the @@ of a patch, for part of a file name, and puts in that file."""
        escaped = re.sub(r"(?<!\\)@", r"\\@", brief)
        return brief if escaped == brief else f"{escaped}\n\n{_ESCAPED}"

    def policy_args(self, policy: Policy, granted: Sequence[str] = ()) -> list[str]:
        folders = [f"{self.folder_flag}{folder}" for folder in policy.reads if "," not in str(folder)]
        # Its own mode for edits would pass over Baton's rules for files, so it is only for another machine.
        mode = super().policy_args(
            policy._replace(level=ASK) if policy.is_limited and policy.is_local else policy
        )
        return [*mode, *folders, *rules.flags(policy, granted)]

    def transcripts(self, process: Process, cwd: str) -> list[Path]:
        home = process.folder("GEMINI_CLI_HOME", "") / ".gemini"
        project = read_object(home / "projects.json").get("projects", {}).get(cwd)
        return list((home / "tmp" / project / "chats").glob("*.jsonl")) if project else []

    def transcript_of(self, session: str, env: Mapping[str, str]) -> Path | None:
        projects = settings_folder(env, "GEMINI_CLI_HOME", "") / ".gemini" / "tmp"
        return next(iter(newest(projects.glob(f"*/chats/session-*-{session[:8]}.jsonl"))), None)

    def event(self, record: Record) -> Event | None:
        kind, text = record["type"], joined_text(record["content"])
        if kind == "user" and not text.startswith("<session_context>"):
            return Event("prompt" if text else "work", text)
        if kind == "gemini":
            return Event("work" if record.get("toolCalls") else "reply", text)
        if kind == "info" and text.startswith("Request cancelled"):
            return Event("interrupted")
        return Event("error", text) if kind == "error" else None

    def call(self, record: Record) -> Call | None:
        used = record["tokens"]
        output = used["output"] + used.get("thoughts", 0)
        return Call(record["id"], used["input"] - used["cached"], output, used["cached"])

    def tool_calls(self, record: Record) -> Mapping[str, str]:
        return {call["id"]: describe_call(call["name"], call["args"]) for call in record["toolCalls"]}

    def trusts(self, folder: Path) -> bool:
        security = read_object(rules.home() / "settings.json").get("security", {})
        if security.get("folderTrust", {}).get("enabled") is False:
            return True
        listed = read_object(rules.home() / "trustedFolders.json")
        decided = [
            Path(path).parent if rule == "TRUST_PARENT" else Path(path) for path, rule in listed.items()
        ]
        return any(folder.resolve().is_relative_to(above) for above in decided)


PROFILE = GeminiScreen()
