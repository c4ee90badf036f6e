"""The permission levels, and the `Policy` that an agent's spec comes to.

A CLI's profile turns a policy into flags, and `requests.py` holds a single call against it.

| Level   | Goes through, beside `allow` and the run's own files                                       |
|---------|--------------------------------------------------------------------------------------------|
| (none)  | what the CLI's own settings say                                                            |
| `ask`   | reading the project                                                                        |
| `edits` | edits in the project, its tests, commits; in Baton's own worktrees also discarding changes |
| `auto`  | the same, and what the CLI's own automatic review passes                                   |
| `all`   | anything                                                                                   |
"""

from __future__ import annotations

import argparse
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from baton.base.errors import BatonError, suggest
from baton.policy import commands
from baton.policy.commands import Rule

ASK, EDITS, AUTO, ALL = LEVELS = ("ask", "edits", "auto", "all")
KEYS = frozenset({"permissions", "allow"})  # of an agent's spec
OUTPUT_FOLDERS = ("results", "artifacts")  # the parts of a run's folder that its agents write
# A write to one of these could make a later command run anything, or raise the agent's own permissions.
SETTINGS = (
    *(".git", ".husky", ".claude", ".codex", ".gemini", ".qwen", ".opencode"),
    *(".mcp.json", "opencode.json", "opencode.jsonc"),
)


class Policy(NamedTuple):
    level: str  # "" leaves it to the CLI's own settings
    folder: Path  # the project, where the agent works
    run_folder: Path
    commands: Sequence[str] = ()  # the user's `allow`: each goes through with any further arguments
    exact: Sequence[str] = ()  # the steps of the project's own test command
    reads: Sequence[Path] = ()  # folders outside the project
    writes: Sequence[Path] = ()
    sandbox: Sequence[Path] = ()  # folders that its commands write to, which matters only inside a sandbox
    in_worktree: bool = False  # `folder` is in a worktree that Baton made
    is_local: bool = True  # False behind ssh or in a container, where no path of this machine is

    @property
    def edits(self) -> bool:
        return self.level in (EDITS, AUTO, ALL)

    @property
    def is_limited(self) -> bool:
        """Whether Baton has rules to hold the agent to."""
        return self.level not in ("", ALL)

    @property
    def rules(self) -> list[Rule]:
        if not self.edits:
            return list(commands.READING)
        own = [rule for step in self.exact for rule in commands.variants_of(step)]
        place = commands.IN_WORKTREE if self.in_worktree else commands.IN_USERS_CHECKOUT
        return [*commands.READING, *commands.TESTING, *commands.EDITING, *place, *own]

    def elsewhere(self) -> Policy:
        return self._replace(reads=(), writes=(), sandbox=(), is_local=False)


def policy(spec: Mapping[str, Any], folder: str | Path, run_folder: Path) -> Policy:
    """The policy of an agent that works in `folder`. Makes the folders that it may write, as CLIs require.

    A playbook may add to the spec what no user can: `tests` (the project's test command), and the lists of
    folders `reads` and `sandbox`.
    """
    folder, run_folder, level = Path(folder).resolve(), run_folder.resolve(), level_of(spec)
    writes = [run_folder / name for name in OUTPUT_FOLDERS]
    for path in writes:
        path.mkdir(exist_ok=True)
    reads, sandbox = ([Path(path).resolve() for path in spec.get(key, ())] for key in ("reads", "sandbox"))
    in_run = [above for above in (folder, *folder.parents) if above.is_relative_to(run_folder)]
    found = Policy(
        level,
        folder,
        run_folder,
        commands=list(dict.fromkeys(map(_command, _listed(spec)))),
        exact=commands.steps_of(spec.get("tests", "")) if level in (EDITS, AUTO) else [],
        reads=[run_folder, *reads],
        writes=writes,
        sandbox=sandbox,
        in_worktree=any((above / ".git").is_file() for above in in_run),
    )
    return found.elsewhere() if spec.get("files") is False else found


def level_of(spec: Mapping[str, Any]) -> str:
    return str(spec.get("permissions", "")).strip().lower()


def only_reads(spec: Mapping[str, Any]) -> bool:
    """Whether every change to the project would be put to the user first."""
    return level_of(spec) == ASK and not _listed(spec) and not spec.get("args")


def check(name: str, spec: Mapping[str, Any], levels: Sequence[str] = LEVELS) -> None:
    """Refuse a bad `permissions` or `allow`. `levels` are those that the agent's CLI has."""
    level, allowed = level_of(spec), _listed(spec)
    if level and level not in LEVELS:
        raise BatonError(f"{level[:80]!r} is no permission level. {suggest(level, LEVELS)}")
    if level and level not in levels:
        raise BatonError(f"the CLI of {name!r} has no {level} mode. Use one of: {', '.join(levels)}.")
    if not isinstance(allowed, list) or not all(isinstance(command, str) for command in allowed):
        raise BatonError(f'allow of the agent {name!r} must be a list of commands, such as ["npm run lint"].')
    for command in allowed:
        if not _is_simple(_command(command)):
            raise BatonError(
                f'cannot allow {command[:80]!r}. Give the start of one command, such as "npm run lint", '
                "with none of , ; & | ( ) *."
            )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "what agents may do unasked; the user's choice"
    parser.add_argument("--permissions", choices=LEVELS, type=str.lower, help=about)
    about = "another command that needs no prompt, with any arguments; may be repeated"
    parser.add_argument("--allow", action="append", default=[], metavar="COMMAND", help=about)


def granted(spec: Mapping[str, Any], level: str | None, allow: Sequence[str] = ()) -> dict[str, Any]:
    """A spec with the user's --permissions and --allow. A level of its own stands."""
    chosen: dict[str, Any] = {"permissions": level} if level else {}
    allowed = list(dict.fromkeys([*_listed(spec), *allow]))
    return {**chosen, **spec, **({"allow": allowed} if allowed else {})}


def unheld(name: str) -> str:
    """What to tell the user of an agent that has been given a level and will not keep to it."""
    return f"{name} asks Baton nothing, so it cannot be held to a permission level. Its own settings decide."


def _listed(spec: Mapping[str, Any]) -> Any:
    allowed = spec.get("allow", [])
    return [allowed] if isinstance(allowed, str) else allowed


def _command(text: str) -> str:
    """People add the wildcard that their CLI's own rules need."""
    return re.sub(r"[ :]\*$", "", text.strip())


def _is_simple(command: str) -> bool:
    """Whether every CLI's rules can hold it, and read it as one command."""
    return bool(command) and command.isprintable() and set(command).isdisjoint(",;&|()*")
