"""Holding one call of an agent against a policy. Whatever is in doubt goes to the user."""

from __future__ import annotations

import glob
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from baton.policy.commands import PREFIX, Rule
from baton.policy.permissions import ALL, SETTINGS, Policy

LONGEST = 20_000  # characters of a command
MOST_FOLDERS = 8  # that one command line may be running in

_READING, _WRITING = ("read", "search"), ("edit", "delete", "move")
_PATH_KEYS = ("file_path", "filePath", "filepath", "path", "destination")
_FOLDER_KEYS = ("cwd", "workdir", "directory", "dir_path")
_SHELL = re.compile(r"(?:/usr)?(?:/bin/)?(?:ba|z)?sh -l?c")
# The part of a shell's language in which every word is what it seems. Anything else matches the last `.`.
_TOKEN = re.compile(
    r"""(?P<skip> [ \t]+ | \\\n | 2>&1(?![^\s;&|]) | [12&]?>[ ]?/dev/null(?![^\s;&|]) )
      | (?P<separator> && | \|\|? | [;\n] )
      | (?P<text> <<[ ]?'(?P<end>\w+)'\n (?:(?!(?P=end)).*\n)* (?P=end)(?=\n|\Z) )
      | (?P<message> "\$\(cat[ ]<<'EOF'\n (?:(?!EOF).*\n)* EOF\n[ ]*\)"(?![^\s;&|]) )
      | (?P<redirection> [12]?>>? )
      | (?P<word> (?: [\w@%+=:,./*-] | (?<=\w)[~^] | '[^']*' | "(?:[^"$`\\]|\\[^$`\n])*" )+ )
      | . """,
    re.VERBOSE,
)
# Where a path that leads out of the folder may start inside a word: --out=/x, -o/x, html:../x.
_INNER_PATH = re.compile(r"(?:^-\w|[=,; ]|(?<!\b[A-Za-z]):)(?=[/~]|\.\.|[A-Za-z]:[/\\])|^-[\w-]*=")


class _Step(NamedTuple):
    """One command of a line."""

    words: list[str]
    outputs: list[str]  # the files that its output is sent to


def allows(policy: Policy, tool_call: Mapping[str, Any]) -> bool:
    """Whether the `toolCall` of an ACP permission request goes through. Its title is only a label."""
    if policy.level == ALL:
        return True
    try:
        kind, given = tool_call.get("kind"), tool_call.get("rawInput") or {}
        if kind == "execute":
            place = next(filter(None, map(given.get, _FOLDER_KEYS)), "")
            line = _as_line(given["command"])
            # On another machine nothing shows where a command's paths lead.
            return policy.is_local and allows_command(policy, line, resolve(policy.folder, place))
        listed = [*(tool_call.get("locations") or ()), *(tool_call.get("content") or ()), given]
        paths = [resolve(policy.folder, item[key]) for item in listed for key in _PATH_KEYS if item.get(key)]
        may = may_read if kind in _READING else may_write
        return kind in _READING + _WRITING and bool(paths) and all(may(policy, path) for path in paths)
    except (LookupError, TypeError, AttributeError, ValueError, OSError):  # it has another shape
        return False


def resolve(folder: Path, path: str) -> Path:
    return Path(os.path.realpath(folder / os.path.expanduser(path)))


def may_read(policy: Policy, path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in (policy.folder, *policy.reads, *policy.writes))


def may_write(policy: Policy, path: Path) -> bool:
    """The innermost folder decides, as the run's folder may be in the project, or the project in it."""
    writable = {policy.run_folder: False, policy.folder: policy.edits, **dict.fromkeys(policy.writes, True)}
    folder = next((above for above in path.parents if above in writable), None)
    if not folder or path in writable:
        return False
    return writable[folder] and all(part.lower() not in SETTINGS for part in path.relative_to(folder).parts)


def allows_command(policy: Policy, line: str, place: Path) -> bool:
    """Whether a line for a POSIX shell that starts in the folder `place` goes through."""
    if line.strip() in policy.exact:
        return place.is_relative_to(policy.folder)
    # A `cd` may fail or be passed over, so each step must be right in every folder that it might run in.
    steps, places = _steps(line), {place}
    for step in steps:
        if len(places) > MOST_FOLDERS or not all(_allows_step(policy, step, place) for place in places):
            return False
        program, *target = _bare(step.words) or [""]
        if program == "cd":
            if len(target) != 1 or target[0].startswith("-") or "*" in target[0]:
                return False
            places |= {resolve(place, target[0]) for place in places}
    return bool(steps) and all(place.is_relative_to(policy.folder) for place in places)


def allows_powershell(policy: Policy, line: str, place: Path) -> bool:
    """The same for PowerShell, as far as it reads a line as a POSIX shell does."""
    line = re.sub(r"^& |2>\$null", "", line.strip()).replace("\\", "/")
    unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "", line)
    # Its lists and splats, its other quotes, and its drives that hold no files, such as env: and HKCU:.
    differs = re.search(r"[,@<]|--%", unquoted) or re.search(r"""[‘-„]|[ '"]\w\w+:(?!:)""", line)
    return not differs and allows_command(policy, line, place)


def _as_line(command: str | Sequence[str]) -> str:
    if isinstance(command, str):
        return command
    is_script = len(command) == 3 and _SHELL.fullmatch(" ".join(command[:2]))
    return command[2] if is_script else shlex.join(command)


def _steps(line: str) -> list[_Step]:
    """No steps at all if a shell would expand or run anything that cannot be seen here."""
    if len(line) > LONGEST:
        return []
    steps, is_output = [_Step([], [])], False
    for token in _TOKEN.finditer(line):
        if token["word"] or token["message"]:
            word = shlex.split(token["word"])[0] if token["word"] else "message"
            (steps[-1].outputs if is_output else steps[-1].words).append(word)
            is_output = False
        elif token["redirection"]:
            is_output = True
        elif token["separator"] and not is_output:
            steps.append(_Step([], []))
        elif not (token["skip"] or token["text"]):
            return []
    return [step for step in steps if step.words or step.outputs]


def _after(start: str, words: list[str]) -> list[str] | None:
    """The words that follow a start, which is a pattern. None if they do not start that way."""
    found = re.match(start, "".join(word.replace(" ", "\0") + " " for word in words))
    return words[found[0].count(" ") :] if found else None


def _bare(words: list[str]) -> list[str]:
    return _after(PREFIX, words) or words


def _allows_step(policy: Policy, step: _Step, place: Path) -> bool:
    words = _bare(step.words)
    if not all(may_write(policy, path) for output in step.outputs for path in _paths(place, output)):
        return False
    if words[:2] == ["git", "show"] and step.outputs and not policy.in_worktree:
        return False  # `git show HEAD:file > file` is `git restore` by another name
    allowed = [known.words for command in policy.commands for known in _steps(command)]
    if any(form[: len(start)] == start for start in allowed for form in (step.words, words)):
        return True
    if any(known.words in (step.words, words) for command in policy.exact for known in _steps(command)):
        return True
    return any(_fits(policy, rule, words, place) for rule in policy.rules)


def _fits(policy: Policy, rule: Rule, words: list[str], place: Path) -> bool:
    arguments = _after(f"(?:{rule.start}) ", words)
    if arguments is None or (rule.waits and any(re.match(rule.waits, f"{word} ") for word in arguments)):
        return False
    parts = (part for word in arguments for part in _INNER_PATH.split(word) if part)
    paths = (path for part in parts for path in _paths(place, part))
    if rule.access == "write":
        # The project itself may be named, as in `pytest .`, but not removed.
        whole = () if words[0] in ("rm", "rmdir") else (policy.folder,)
        return all(path in whole or may_write(policy, path) for path in paths)
    return rule.access == "none" or all(may_read(policy, path) for path in paths)


def _paths(place: Path, word: str) -> Iterator[Path]:
    yield resolve(place, word)
    if "*" in word:
        yield from (resolve(place, path) for path in glob.iglob(os.path.join(glob.escape(str(place)), word)))
