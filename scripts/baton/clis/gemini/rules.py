"""Holding Gemini CLI to a policy, the same in a pane, headless and over ACP.

Gemini takes a hook only from the user's own settings or from a file that root owns, so Baton's policy is
written out as a file of Gemini's rules. They all have the lowest priority, so that the user's own outrank
them, and of those that match a call the first in the file decides. Here they are made in the opposite order:
a later one overrules an earlier one. Gemini holds a whole line against them, and then each command in it.

A pattern is matched against the call's arguments as JSON, with a NUL on both sides of each argument. It may
have 2,048 characters, no lookahead, and no quantifier after a group. So each kind of command is allowed by
how it starts, and later rules pick out what must wait all the same.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from baton.base.files import write_text
from baton.policy.commands import PREFIX, Access, commands_in, literal
from baton.policy.permissions import ALL, SETTINGS, Policy
from baton.terminal.note import digest
from baton.terminal.processes import settings_folder
from baton.terminal.profile import read_object

SHELL = "run_shell_command"
_FILE_TOOLS = ("write_file", "replace")
ALLOW, ASK = "allow", "ask_user"
NOBODY_TO_ASK = "The user has not allowed it yet."  # what a headless Gemini says in place of asking
LONGEST_PATTERN = 2048

_COMMAND, _FILE, _FOLDER = (rf'\x00"{name}":"' for name in ("command", "file_path", "dir_path"))
_ANY = r"[^\x00]*"
# The rest of one command. A separator may stand in quotes, so after a quote it is the rest of the line.
_REST = rf"""(?:[^&|;>\x00]*|[^&|;>\x00]*['"]{_ANY})"""
_QUOTES = r"""['"\\]*"""
_END = r"""[ '"\\;&|]"""
_STEP_END = r""" *(?:["&|;]|[12]?>|\\n)"""
_REDIRECTION = r"[^-=\x00]>>? *"  # but no arrow in a commit message
_SETTINGS = re.sub(
    "[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", "|".join(map(literal, SETTINGS))
)


class _Rule(NamedTuple):
    decision: str
    pattern: str
    tools: Sequence[str] = (SHELL,)
    only_headless: bool = False
    redirects: bool = True  # if not, Gemini asks about any command with a redirection


# With no screen, Gemini denies a command that no rule allows in the same words as one that the user forbids.
_UNASKED = _Rule(ASK, ".", (SHELL, *_FILE_TOOLS, "web_fetch", "activate_skill"), only_headless=True)


def home() -> Path:
    return settings_folder(os.environ, "GEMINI_CLI_HOME", "") / ".gemini"


def flags(policy: Policy, granted: Sequence[str] = ()) -> list[str]:
    """`granted` are command lines that the user has just allowed."""
    steps = [step for line in granted for step in commands_in(line)]
    if policy.level == ALL or not (policy.is_limited or policy.commands or granted):
        return []
    if not policy.is_local:  # the file would not be there
        starts = [start for start in (*policy.commands, *steps) if set(start).isdisjoint(",()%")]
        return [f"--allowed-tools={SHELL}({start})" for start in starts]
    allowed = [_Rule(ALLOW, f"{_COMMAND}{PREFIX}{_text(start)}{_END}") for start in policy.commands]
    if policy.is_limited:
        rules = [_UNASKED, *_for_files(policy), *_for_commands(policy), *allowed, *_for_redirections(policy)]
    else:
        rules = [rule._replace(redirects=False) for rule in allowed]
    # Gemini finds a granted line's commands as well, and each needs a rule of its own.
    rules += [_Rule(ALLOW, _granted(step), redirects=False) for step in steps]
    rules += [_Rule(ALLOW, _granted(line)) for line in granted]
    text = "".join(_toml(rule) for rule in reversed(rules))
    path = policy.run_folder / "policies" / f"{digest(text)}.toml"
    write_text(path, text)
    # --policy replaces the user's own rules, so those are named too.
    own = read_object(home() / "settings.json").get("policyPaths") or [home() / "policies"]
    return [f"--policy={file}" for file in (*own, path)]


def _for_files(policy: Policy) -> Iterator[_Rule]:
    if policy.edits:
        yield _Rule(ALLOW, rf"{_FILE}[^/\\~][^:]", _FILE_TOOLS)  # a path that starts in the project
    decisions = dict.fromkeys([*policy.writes, *([policy.folder] if policy.edits else [])], ALLOW)
    decisions.setdefault(policy.run_folder, ASK)
    for folder in sorted(decisions, key=lambda folder: len(folder.parts)):  # the innermost decides
        is_inside = policy.folder in folder.parents
        for spelling in [folder, *([folder.relative_to(policy.folder)] if is_inside else [])]:
            yield _Rule(decisions[folder], _FILE + _text(f"{spelling}{os.sep}"), _FILE_TOOLS)
    yield _Rule(ASK, rf'{_FILE}(?:{_ANY}[/\\]|)(?:\.\.|{_SETTINGS})[/\\"]', _FILE_TOOLS)


def _for_commands(policy: Policy) -> Iterator[_Rule]:
    """From the commands that write to their arguments to those that take no path, with their exceptions."""
    places: dict[Access, list[Path]] = {
        "write": [policy.folder, *policy.writes],
        "read": [policy.folder, *policy.reads],
        "none": [],
    }
    for access, folders in places.items():
        rules = [rule for rule in policy.rules if rule.access == access]
        yield from (_Rule(ALLOW, f"{_COMMAND}{PREFIX}(?:{rule.start}){_END}") for rule in rules)
        for rule in rules:
            if rule.waits:
                start = f"{_COMMAND}{PREFIX}(?:{rule.start})"
                yield _Rule(ASK, f"{start}(?: {_REST}|) {_QUOTES}(?:{rule.waits})")
        word = rf"""{_COMMAND}{_REST}(?:[ =:,'"\\]| -\w)"""
        if folders:
            yield _Rule(ASK, _leaving(word, folders))
        if access == "write":
            yield _Rule(ASK, rf"""{_COMMAND}{_REST}[ =/'"](?:{_SETTINGS})(?:/|{_END})""")
    yield _Rule(ASK, _leaving(f"{_COMMAND}cd {_QUOTES}", [policy.folder]))
    yield _Rule(ASK, f"{_COMMAND}cd(?: -|{_STEP_END})")
    # What a shell would turn into other words: variables, braces, tabs, and quotes inside an option's name.
    yield _Rule(
        ASK, rf"""{_COMMAND}{_ANY}(?:\$[\w{{']|\{{[^ \x00]*,|[^\\]\\t| -[\w-]*(?:'|\\["\\])[\w'"\\-]{{2}})"""
    )
    short = (step for step in policy.exact if len(step) < LONGEST_PATTERN // 4)
    yield from (_Rule(ALLOW, f"{_COMMAND}{PREFIX}{_text(step)}{_STEP_END}") for step in short)


def _for_redirections(policy: Policy) -> Iterator[_Rule]:
    """Gemini hides these when it splits a line, so they are looked for in the whole of it."""
    target = f"{_COMMAND}{_ANY}{_REDIRECTION}{_QUOTES}"
    folders = [Path("/dev/null"), *policy.writes, *([policy.folder] if policy.edits else [])]
    yield _Rule(ASK, _leaving(target, folders))
    yield _Rule(ASK, rf"{target}(?:[^ \x00]*/|)(?:{_SETTINGS})(?:/|{_END})")
    yield _Rule(
        ASK, rf"""{target}[^ >&|;\x00][^ &|;\x00]* +[^ &|;2>"\x00]"""
    )  # a further word after the file
    yield _Rule(ASK, rf"""{_COMMAND}{_ANY}(?:>&\d +[^ &|;>"\x00]|>[|&][^\d]| <[^<])""")
    if not policy.edits:
        yield _Rule(ASK, rf"""{target}[^ /&>'"\\]""")
    if not policy.in_worktree:
        yield _Rule(ASK, rf"{_COMMAND}(?:{_ANY} |)git show [^&|;\x00]*[^2]>")
    yield _Rule(ASK, _leaving(_FOLDER, [policy.folder]))


def _leaving(before: str, folders: Sequence[Path]) -> str:
    """Matches a path, right after `before`, that is not in one of the folders. It cannot see links."""
    relative = r"""~|[A-Za-z]:[/\\]|(?:[^ \x00]*[/\\]|)\.\.[/\\ '";&|]"""
    paths = (_json(folder.as_posix()) for folder in folders)
    # Past this length the pattern would not fit, and every absolute path is then asked about.
    names = [path[1:] for path in paths if path.startswith("/") and len(path) < LONGEST_PATTERN // 10]
    pattern = f"{before}(?:{relative}|/{_none_of(names)})" if names else ""
    return pattern if pattern and _fits(pattern) else f"{before}(?:{relative}|/)"


def _none_of(names: Sequence[str]) -> str:
    """Matches a text that does not start with one of these folders: for "ab", ([^a]|a([^b]|b[^/]))."""
    if "" in names:
        return r"""[^/ '"\\;&|]"""
    firsts = sorted({name[0] for name in names})
    others = "".join(re.sub(r"[][\\^-]", r"\\\g<0>", first) for first in firsts)
    branches = (
        literal(first) + _none_of([name[1:] for name in names if name[0] == first]) for first in firsts
    )
    return f"([^{others}]|{'|'.join(branches)})"


def _granted(command: str) -> str:
    """A pattern for just this command, or for how it starts if it is too long for one."""
    whole = f'{_COMMAND}{_text(command)}"'
    return whole if _fits(whole) else _COMMAND + _text(command[: LONGEST_PATTERN // 8])


def _json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _text(text: str) -> str:
    """A pattern for this text as it stands in JSON. Brackets go by number, lest they be taken for a group."""
    return literal(_json(text)).replace(r"\(", r"\x28").replace(r"\)", r"\x29")


def _fits(pattern: str) -> bool:
    return len(pattern) <= LONGEST_PATTERN


def _toml(rule: _Rule) -> str:
    fields = {
        "toolName": rule.tools,
        "argsPattern": rule.pattern,
        "decision": rule.decision,
        "allowRedirection": rule.redirects,
        "denyMessage": NOBODY_TO_ASK,
        "priority": 0,
        "modes": ["default", "autoEdit"],  # a person at the pane may switch to another, and it then holds
        **({"interactive": False} if rule.only_headless else {}),
    }
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())
    return f"[[rule]]\n{''.join(lines)}\n"
