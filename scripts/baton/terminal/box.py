"""Putting text into a CLI's input box so that it stays text, and telling whether it is there."""

from __future__ import annotations

import re

from baton.terminal.note import gist
from baton.terminal.profile import Profile
from baton.terminal.screen import Screen


def as_typed(text: str, slash: bool, cli: Profile) -> str:
    """The text with a space or the like at an end that the CLI would take for a command or a completion."""
    if cli.reads_lines:
        return text
    if not slash and re.match(r"\s*/[^\s/]*(?:\s|$)", text):
        text = cli.slash_guard + text
    elif not slash and text.lstrip()[0] in "!/#&?":
        text = " " + text
    return text + " " if re.search(r"(?:\\|[@$]\S*)\Z", text[-500:]) else text


def refusal(text: str, slash: bool, cli: Profile, line_limit: int) -> str:
    """Why the text cannot arrive as it is meant, as a key of words.py. Empty if it can."""
    if text.strip().lower() in cli.quit_words:
        return "would_quit"
    if slash and not cli.runs_command(text):
        return "long_command"
    if line_limit and max(map(len, text.encode("utf-8", "replace").split(b"\n"))) > line_limit:
        return "long_line"
    return ""


def holds(screen: Screen, text: str, cli: Profile) -> bool:
    """Whether the box holds the text and nothing else. A tall one shows only its end."""
    if cli.reads_lines:
        shown, last = screen.cursor_line.rstrip(" │"), text.rpartition("\n")[2].strip()[-20:]
        return bool(shown) and (shown.endswith(last) or last.endswith(shown))
    if not screen.draft:
        return False
    if re.fullmatch(cli.folded_paste, screen.draft.strip()):
        return True
    shown, words = gist(screen.draft), gist(text[-20_000:])
    return words.endswith(shown) and len(shown) >= min(len(words), 8)
