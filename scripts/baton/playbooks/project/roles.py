"""The team's roles: their prompts, and what Orchestrix's own roles need."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from baton.base.errors import BatonError, suggest
from baton.base.files import read_text
from baton.base.templates import TEMPLATES, render
from baton.core.plan.read import read_json

ROLES = ("analyst", "pm", "ux-expert", "architect", "po", "sm", "dev", "qa")
RELAY_ROLES = ("architect", "sm", "dev", "qa")  # in the order of their windows

OVERRIDES = ".baton/roles"
MAX_PROMPT = 64 * 1024


def overrides(project: Path) -> dict[str, str]:
    """The project's own prompts, by role."""
    prompts = {}
    for path in sorted((project / OVERRIDES).glob("[!.]*.[mM][dD]")):
        role = path.stem.lower()
        if role == "readme":
            continue
        if role not in ROLES:
            raise BatonError(f"{path} is not named after a role. {suggest(role, ROLES)}")
        prompts[role] = read_text(path, "role prompt", MAX_PROMPT).strip()
        if not prompts[role]:
            raise BatonError(f"the role prompt {path} is empty. Fill it in, or delete it to use Baton's own.")
    return prompts


def role_prompt(role: str, project: Path, lang: str, own: str | None) -> str:
    prompt = own or read_text(TEMPLATES / f"project/roles/{role}.md", "role prompt").strip()
    return render("project/turn.md", lang, "role", role=role, project=project, prompt=prompt)


def activation(role: str, project: Path, lang: str, own: str | None, orchestrix: bool) -> str:
    """What a window is told after it has been cleared, before any task."""
    if orchestrix:
        return f"/o {role}" + (" --lang=zh" if lang == "zh" else "")
    return f"{role_prompt(role, project, lang, own)}\n\n{render('project/turn.md', lang, 'activate')}"


def _claude_folders(project: Path) -> list[Path]:
    return [project / ".claude", Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")]


def check_orchestrix_installed(project: Path) -> None:
    commands = ("commands/o.md", "skills/o/SKILL.md")
    if not any((folder / name).is_file() for folder in _claude_folders(project) for name in commands):
        raise BatonError(
            f"Claude Code has no /o command for {project}. Run `npx orchestrix install` there (it needs a "
            "licence), or leave out --orchestrix to use Baton's own roles."
        )


def check_no_orchestrix_hook(project: Path) -> None:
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
