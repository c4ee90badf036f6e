"""What an agent may do unasked: one policy for panes, headless CLIs and ACP agents.

A CLI's profile turns a `Policy` into flags, and `requests.allows` holds an ACP request against it.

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
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from baton.base.errors import BatonError, suggest

ASK, EDITS, AUTO, ALL = LEVELS = ("ask", "edits", "auto", "all")
KEYS = frozenset({"permissions", "allow"})  # of an agent's spec
OUTPUT_FOLDERS = ("results", "artifacts")  # the parts of a run's folder that its agents write

_PYTHONS = ("python", "python3", "py", ".venv/bin/python", "uv run python", "poetry run python")
_TESTS = (
    *(f"{python} -m {runner}" for python in _PYTHONS for runner in ("pytest", "unittest")),
    *(f"{prefix}pytest" for prefix in ("", ".venv/bin/", "uv run ", "poetry run ")),
    *(f"{tool} {verb}" for tool in ("npm", "pnpm", "yarn", "bun") for verb in ("test", "run test")),
    *(f"{tool} test" for tool in ("cargo", "go", "make", "mvn", "./mvnw", "gradle", "./gradlew", "dotnet")),
    *("npx jest", "npx vitest", "node --test", "tox", "ctest", "swift test", "bundle exec rspec"),
)
_GIT = ("status", "log", "diff", "show", "add", "commit", "mv")
# Every worktree shares the user's stash, so `stash drop` and `stash clear` are not here.
_DISCARDING = ("restore", "checkout --", "checkout HEAD --", "checkout .", "reset", "clean", "merge")
_STASHING = ("stash push", "stash -u", "stash pop", "stash apply", "stash list")
# A command up to the word that names its job: `./test.sh`, `sh ci.sh`, `python -m nose`, `npm run check`.
_STEM = re.compile(r"(?:[^\s-]\S* +)*?(?:-m \S+|(?!-)[^\s=]*(?:test|check|spec|\.sh|\.py|\.js)[^\s=]*)(?!\S)")


class Policy(NamedTuple):
    level: str  # "" leaves it to the CLI's own settings
    folder: Path  # the project, where the agent works
    run_folder: Path
    commands: Sequence[str] = ()  # each goes through with any further arguments
    exact: Sequence[str] = ()  # each goes through only as it stands
    reads: Sequence[Path] = ()  # folders outside the project
    writes: Sequence[Path] = ()
    sandbox: Sequence[Path] = ()  # folders that its commands write to, which matters only inside a sandbox

    @property
    def edits(self) -> bool:
        return self.level in (EDITS, AUTO, ALL)


def policy(spec: Mapping[str, Any], folder: str | Path, run_folder: Path) -> Policy:
    """The policy of an agent that works in `folder`. Makes the folders that it may write, as CLIs require.

    A playbook may add to the spec what no user can: `tests` (the project's test command), and the lists of
    folders `reads` and `sandbox`.
    """
    folder, run_folder = Path(folder).resolve(), run_folder.resolve()
    level, commands, exact = level_of(spec), list(map(_command, _listed(spec))), []
    if level in (EDITS, AUTO):
        commands += [*_spellings(spec.get("tests", "")), *_TESTS, *(f"git {verb}" for verb in _GIT)]
        if folder.is_relative_to(run_folder) and (folder / ".git").is_file():  # a worktree that Baton made
            commands += [f"git {verb}" for verb in (*_DISCARDING, *_STASHING)]
            exact = ["git stash"]
    writes = [run_folder / name for name in OUTPUT_FOLDERS]
    for path in writes:
        path.mkdir(exist_ok=True)
    reads, sandbox = ([Path(path).resolve() for path in spec.get(key, ())] for key in ("reads", "sandbox"))
    commands = list(dict.fromkeys(commands))
    return Policy(level, folder, run_folder, commands, exact, [run_folder, *reads], writes, sandbox)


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
    commands = list(dict.fromkeys([*_listed(spec), *allow]))
    return {**chosen, **spec, **({"allow": commands} if commands else {})}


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


def _spellings(tests: str) -> Iterator[str]:
    """Each step of a test command, and the same without its options."""
    commands = re.sub(r"(?m)(?:^|\s)#.*|\d?>+ ?&?[^\s;&|]+", "", tests)  # without comments and redirections
    for step in map(str.strip, re.split(r"&&|[;|\n]", commands)):
        stem = _STEM.match(step)
        if not step.startswith("cd "):
            yield from filter(_is_simple, [step, stem[0] if stem else ""])
