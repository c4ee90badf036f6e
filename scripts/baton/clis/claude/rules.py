"""Holding Claude Code to a policy, the same in a pane and headless."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from pathlib import Path
from urllib.parse import urlsplit

from baton.base.files import write_text
from baton.clis.claude import hook
from baton.policy.commands import USUAL_TESTS
from baton.policy.permissions import Policy
from baton.terminal.note import digest
from baton.terminal.processes import settings_folder
from baton.terminal.profile import read_object

_SHELLS = ("Bash", "PowerShell")  # on Windows it has both tools, or only the second
_FILE_RULES = {"Write": "Edit", "Edit": "Edit", "Read": "Read", "Glob": "Read", "Grep": "Read"}


def flags(policy: Policy) -> list[str]:
    rules = [f"{shell}({command}:*)" for command in policy.commands for shell in _SHELLS]
    rules += [f"Read({_pattern(folder.as_posix())}/**)" for folder in policy.reads]
    rules += [f"Edit({_pattern(folder.as_posix())}/**)" for folder in policy.writes]
    has_hook = policy.is_limited and policy.is_local and not _hooks_are_off(policy.folder)
    if policy.is_limited and policy.edits and not has_hook:
        rules += _without_hook(policy)
    plugin = [f"--plugin-dir={_plugin(policy)}"] if has_hook else []
    return [*plugin, *(f"--allowedTools={rule}" for rule in rules)]


def rule_for(tool: str, target: str) -> str:
    """The rule that allows one call which was denied."""
    if tool in _SHELLS:
        return "{}({})".format(tool, re.sub(r"[\\()*]", r"\\\g<0>", target))
    if tool in _FILE_RULES:
        return "{}({})".format(_FILE_RULES[tool], _pattern(target.replace("\\", "/")))
    return f"WebFetch(domain:{urlsplit(target).hostname})" if tool == "WebFetch" else tool


def _pattern(path: str) -> str:
    """In a rule an absolute path starts with two slashes, and a drive is written /c."""
    path = re.sub(r"^([A-Za-z]):", lambda drive: f"/{drive[1].lower()}", path)
    return re.sub("^/", "//", re.sub(r"[][*?]", r"\\\g<0>", path))


def _plugin(policy: Policy) -> Path:
    """A plugin that holds only the hook. Given with --settings, it would clash with a user's own."""
    script = [sys.executable, "-ES", hook.__file__, hook.pack(policy)]
    # On Windows the shell may be bash or PowerShell, which quote differently, so there it runs with none.
    run = {"command": script[0], "args": script[1:]} if os.name == "nt" else {"command": shlex.join(script)}
    hooks = json.dumps(
        {"hooks": {"PreToolUse": [{"matcher": hook.TOOLS, "hooks": [{"type": "command", **run}]}]}}
    )
    folder = policy.run_folder / "policies" / digest(hooks)
    write_text(folder / ".claude-plugin" / "plugin.json", json.dumps({"name": "baton-permissions"}))
    write_text(folder / "hooks" / "hooks.json", hooks)
    return folder


def _hooks_are_off(project: Path) -> bool:
    folders = (settings_folder(os.environ, "CLAUDE_CONFIG_DIR", ".claude"), project / ".claude")
    files = (folder / name for folder in folders for name in ("settings.json", "settings.local.json"))
    return any(read_object(file).get("disableAllHooks") for file in files)


def _without_hook(policy: Policy) -> list[str]:
    """The part of `edits` that its own rules can say: edits, commits, and tests with no further words."""
    tests = [test for test in (*USUAL_TESTS, *policy.exact) if "," not in test]  # it splits rules at commas
    commands = [rule_for("Bash", test) for test in tests] + ["Bash(git add:*)", "Bash(git commit -m:*)"]
    return ["Edit(./**)", *commands]
