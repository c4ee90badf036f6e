"""Holding an ACP agent's permission request against a policy. Whatever is in doubt goes to the user."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from baton.policy.permissions import ALL, Policy

_READING, _WRITING = ("read", "search"), ("edit", "delete", "move")
_PATH_KEYS = ("file_path", "filePath", "filepath", "path", "destination")
_FOLDER_KEYS = ("cwd", "workdir", "directory", "dir_path")
_SHELL = re.compile(r"(?:/usr)?(?:/bin/)?(?:ba|z)?sh -l?c")
# A write to one of these could make a later command run anything, or raise the agent's own permissions.
_SETTINGS = re.compile(r"(?i)\.(?:git|claude|codex|gemini|qwen|opencode|mcp\.json|husky)|opencode\.jsonc?")
_HARMLESS = ("cat", "head", "tail", "grep", "wc", "ls", "pwd", "echo", "true")
_HARMLESS_VARIABLE = re.compile(r"(?:CI|NO_COLOR|NODE_ENV|PYTHON(?:PATH|DONTWRITEBYTECODE|UNBUFFERED))=.*")
# How models quote a commit message.
_MESSAGE = re.compile(r"\"\$\(cat <<'EOF'\n(?:(?!EOF)[^\n]*\n)*EOF\n *\)\"")
_TOKEN = re.compile(
    r"(?P<skip>[ \t]+|2>&1(?!\S)|[12&]?> ?/dev/null(?!\S))|(?P<separator>&&|\|\|?|[;\n])"
    r"|(?P<word>(?:[\w@%+=:,./-]|(?<=\w)[~^]|'[^']*'|\"[^\"$`\\]*\")+)|."
)


def allows(policy: Policy, tool_call: Mapping[str, Any]) -> bool:
    """Whether the `toolCall` of a session/request_permission goes through. Its title is only a label."""
    if policy.level == ALL:
        return True
    try:
        kind, given = tool_call.get("kind"), tool_call.get("rawInput") or {}
        if kind == "execute":
            place = next(filter(None, map(given.get, _FOLDER_KEYS)), "")
            return _allows_command(policy, given["command"], _resolve(policy.folder, place))
        listed = [*(tool_call.get("locations") or ()), *(tool_call.get("content") or ()), given]
        paths = [_resolve(policy.folder, item[key]) for item in listed for key in _PATH_KEYS if item.get(key)]
        may = _may_read if kind in _READING else _may_write
        return kind in _READING + _WRITING and bool(paths) and all(may(policy, path) for path in paths)
    except (LookupError, TypeError, AttributeError, ValueError, OSError):  # it has another shape
        return False


def _resolve(folder: Path, path: str) -> Path:
    return Path(os.path.realpath(folder / os.path.expanduser(path)))


def _may_read(policy: Policy, path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in (policy.folder, *policy.reads, *policy.writes))


def _may_write(policy: Policy, path: Path) -> bool:
    folders = [*policy.writes, *([policy.folder] if policy.edits else [])]
    inside = [path.relative_to(folder).parts for folder in folders if path.is_relative_to(folder)]
    return any(parts and not any(map(_SETTINGS.fullmatch, parts)) for parts in inside)


def _allows_command(policy: Policy, command: str | Sequence[str], place: Path) -> bool:
    if not isinstance(command, str):
        is_script = len(command) == 3 and _SHELL.fullmatch(" ".join(command[:2]))
        command = command[2] if is_script else shlex.join(command)
    steps = _steps(command)
    for words in steps:
        if words[0] == "cd" and len(words) == 2 and not words[1].startswith("-"):
            place = _resolve(place, words[1])
            if not place.is_dir():  # the steps after it might then run somewhere else
                return False
        elif not _allows_step(policy, words, place):
            return False
    return bool(steps) and place.is_relative_to(policy.folder)


def _steps(command: str) -> list[list[str]]:
    """The words of each command in a line. None at all if a shell would expand or redirect anything."""
    steps: list[list[str]] = [[]]
    for token in _TOKEN.finditer(_MESSAGE.sub("message", command) if len(command) < 20_000 else "$"):
        if token["word"]:
            steps[-1] += shlex.split(token["word"])
        elif token["separator"]:
            steps.append([])
        elif not token["skip"]:
            return []
    return list(filter(None, steps))


def _allows_step(policy: Policy, words: list[str], place: Path) -> bool:
    bare = words
    while bare[1:] and _HARMLESS_VARIABLE.fullmatch(bare[0]):
        bare = bare[1:]
    starts = [start for command in (*policy.commands, *_HARMLESS) for start in _steps(command)]
    rests = [form[len(start) :] for start in starts for form in (words, bare) if form[: len(start)] == start]
    if not place.is_relative_to(policy.folder) or not (rests or " ".join(bare) in policy.exact):
        return False
    # Any argument may be a path, also inside an option: --output=/etc/x, -o/etc/x.
    paths = [_resolve(place, re.sub(r"^-[\w-]*=|^-\w", "", word)) for word in min(rests, key=len, default=[])]
    if bare[0] in _HARMLESS:
        return all(_may_read(policy, path) for path in paths)
    return all(path == policy.folder or _may_write(policy._replace(level=ALL), path) for path in paths)
