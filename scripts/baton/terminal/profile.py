"""What Baton must know to drive a CLI in a pane. Each clis/NAME/screen.py defines one `PROFILE`."""

from __future__ import annotations

import functools
import json
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from baton.base import plugins
from baton.base.errors import BatonError, suggest
from baton.policy.permissions import Policy
from baton.terminal.processes import Process

NEVER = r"(?!)"
Record = dict[str, Any]


class Status(NamedTuple):
    """What a CLI says about itself."""

    state: str  # idle, busy or needs_input
    transcript: Path | None
    background: bool  # a command that it started still runs, and will wake it


class Event(NamedTuple):
    """What one record of a transcript means."""

    # prompt, work (a tool call or its result), remark (a message that may not be the turn's last), reply,
    # end, error or interrupted
    kind: str
    text: str = ""


class Call(NamedTuple):
    """The tokens of one call to the model."""

    id: str  # a transcript may record one call several times
    input: int  # without the cached ones
    output: int
    cached: int


class Profile:
    """Patterns are regular expressions, matched from the start of a screen line unless they say otherwise."""

    name = ""
    program = NEVER  # searched for in the path of the running program
    argv: Sequence[str] = ()
    newer_flags: Sequence[str] = ()  # of `argv`: left out for a release whose --help does not list them
    permissions: Mapping[str, Sequence[str]] = {}  # the flags for each level that it has
    folder_flag = ""  # adds a folder, about which it shows its trust dialog too
    reads_only_added = False  # no rule lets it read a folder that has not been added
    reads_lines = False  # it has no input box, so none of the screen patterns apply

    box_top = box_bottom = "─{3}"
    bare_box = False  # some releases draw no edges
    box_prompt = NEVER  # starts the box's first line
    mode_line = ""  # stands just above the box; needed where a sent message is drawn like the box
    placeholder = NEVER  # the whole text of an empty box
    folded_paste = NEVER  # the whole text of a box that holds a long paste

    echo = NEVER  # starts a message that was sent
    bullet = NEVER  # starts a reply
    duration = NEVER  # ends a turn
    error = interrupted = rejected = NEVER  # `rejected` is for a slash command
    chrome = NEVER  # a hint or a decoration, which belongs to no message
    spinner = NEVER
    queued = NEVER  # searched for: a message waits for its turn
    busy_footer = idle_footer = NEVER  # searched for below the box
    vim_insert = vim_normal = NEVER  # searched for below the box
    dialog = farewell = NEVER  # searched for near the end of a screen
    limit_dialog = NEVER  # searched for in a dialog: it asks what to do about a usage limit
    busy_title = waiting_title = NEVER

    vim_takes_escape = False  # with vim keys on, only Ctrl-C stops a turn
    clear = "/clear"
    slash_guard = " "  # put before a text that starts like a slash command, it keeps that from being run
    quit_words: Sequence[str] = ()
    enter_delay = 0.0  # how long after a paste it takes Enter for a line break
    starts_slowly = False  # it shows its box before it is ready, and before its trust dialog
    clears_late = False  # a moment after the command, it starts a new transcript and empties its box again
    shows_tools = False  # whether `tool_calls` finds them in its transcript
    ends_turns = True  # whether its transcript records the end of a turn

    def status_file(self, process: Process) -> Path | None:
        return None

    def status(self, file: Path) -> Status | None:
        return None

    def transcripts(self, process: Process, cwd: str) -> list[Path]:
        """The files that may hold this process's conversation."""
        return []

    def transcript_of(self, session: str, env: Mapping[str, str]) -> Path | None:
        """The file of a conversation whose id is known, as that of a headless or an ACP turn is."""
        return None

    def event(self, record: Record) -> Event | None:
        return None

    def call(self, record: Record) -> Call | None:
        return None

    def tool_calls(self, record: Record) -> Mapping[str, str]:
        """What each tool call in a record does, by its id."""
        return {}

    def subagent_transcripts(self, transcript: Path) -> list[Path]:
        return []

    def literal(self, brief: str) -> str:
        """The brief in a form that the CLI hands to its model with nothing added or replaced."""
        return brief

    def runs_command(self, text: str) -> bool:
        """Whether pasting this slash command would run it."""
        return True

    def trusts(self, folder: Path) -> bool:
        """Whether it would start in the folder with no trust dialog. Reads its settings, and changes none."""
        return True

    def for_this_release(self, argv: Sequence[str], path: str | None = None) -> list[str]:
        """A command line without the flags that the installed release would refuse."""
        doubtful = set(self.newer_flags).intersection(argv) if argv[:1] == self.argv[:1] else set()
        if doubtful and (program := shutil.which(argv[0], path=path)):
            with suppress(OSError, subprocess.SubprocessError):
                known = subprocess.check_output([program, "--help"], stderr=subprocess.DEVNULL, timeout=30)
                return [word for word in argv if word not in doubtful or word.encode() in known]
        return list(argv)

    def model_args(self, model: str) -> list[str]:
        return ["--model", model] if model and self.argv else []

    def permission_args(self, level: str) -> list[str]:
        if level not in self.permissions:
            raise BatonError(f"{level!r} is no permission level. {suggest(level, self.permissions)}")
        return list(self.permissions[level])

    def policy_args(self, policy: Policy) -> list[str]:
        """The flags that hold it to a policy. Write them `--flag=value`: a list would take in more words."""
        return self.permission_args(policy.level) if policy.level else []

    def without_untrusted(self, flags: Sequence[str]) -> list[str]:
        """The flags, less those that add a folder about which the CLI would show its trust dialog."""
        added = {flag: flag.removeprefix(self.folder_flag) for flag in flags}
        return [flag for flag in flags if added[flag] == flag or self.trusts(Path(added[flag]))]


@functools.cache
def profiles() -> dict[str, Profile]:
    found = [plugins.load("clis", name, "screen").PROFILE for name in plugins.names("clis", "screen")]
    return {cli.name: cli for cli in found}


def profile(name: str) -> Profile:
    found = profiles().get(name.strip().lower())
    if not found:
        raise BatonError(f"there is no profile for the CLI {name!r}. {suggest(name, profiles())}")
    return found


def read_object(path: Path) -> Record:
    """One of a CLI's own JSON files. It may be missing or half written, and then says nothing."""
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def joined_text(content: Any) -> str:
    """A message's text, whether it is a string or a list of parts."""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
