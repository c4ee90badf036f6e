"""Keeping a worker's `@path` from attaching a file to the next agent's brief.

Claude Code sends the model any file that its prompt mentions in this way, whatever its permission level. So
a mention that leads out of the agent's folder gets an invisible character, and stays text.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

from baton.base.patterns import pattern

_MENTION = pattern(r"""(?<![\w"'`@])@(?="([^"\n]{1,4096})"|([^\s#]{1,4096}))""", re.ASCII)
_LEADS_OUT = pattern(r"[/\\~]|[A-Za-z]:[/\\]|.*\.\.[/\\]")
_AFTER_A_NAME = pattern(r"(?<=\w)\W{1,20}\Z", re.ASCII)  # the CLI leaves out a final stop or bracket


def defused(brief: str, folder: Path | None, by_user: str) -> str:
    """`folder` is None if the agent's files cannot be seen. A mention that is in `by_user` is meant."""

    def replacement(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        is_meant = f"@{name}" in by_user or f'@"{name}"' in by_user
        return "@\N{WORD JOINER}" if not is_meant and _leads_out(name, folder) else "@"

    return _MENTION.sub(replacement, brief)


def _leads_out(name: str, folder: Path | None) -> bool:
    if _LEADS_OUT.match(name):
        return True
    if not folder or "\0" in name:
        return False
    through_links = os.path.realpath(folder / _AFTER_A_NAME.sub("", name))
    return not Path(through_links).is_relative_to(os.path.realpath(folder))
