"""What must hold before Orchestrix's own roles can be used."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from baton.base.errors import BatonError
from baton.core.plan.read import read_json


def _claude_folders(project: Path) -> list[Path]:
    return [project / ".claude", Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")]


def check_installed(project: Path) -> None:
    commands = ("commands/o.md", "skills/o/SKILL.md")
    if not any((folder / name).is_file() for folder in _claude_folders(project) for name in commands):
        raise BatonError(
            f"Claude Code has no /o command for {project}. Run `npx orchestrix install` there (it needs a "
            "licence), or leave out --orchestrix to use Baton's own roles."
        )


def check_no_hook(project: Path) -> None:
    for folder in _claude_folders(project):
        for path in (folder / "settings.json", folder / "settings.local.json"):
            theirs = read_json(path, "Claude Code settings file") if path.is_file() else None
            hooks = theirs.get("hooks") if isinstance(theirs, dict) else None
            on_stop = json.dumps(hooks.get("Stop")) if isinstance(hooks, dict) else ""
            if re.search(r"handoff-detector|orchestrix[^\"]*handoff", on_stop, re.I):
                raise BatonError(
                    f"{path} has Orchestrix's own Stop hook, which relays handoffs too, so each would be "
                    "sent twice. Remove that hook, or let Orchestrix relay and do not use Baton for this."
                )
