"""One wording for an agent's tool call, whichever program made it."""

from __future__ import annotations

from baton.base.dig import dig


def describe_call(tool: str, given: object) -> str:
    """A tool call for a person to glance at: the tool, and the command, path or query that it was given."""
    keys = (
        "command",
        "cmd",
        "file_path",
        "dir_path",
        "url",
        "query",
        "pattern",
        "path",
        "description",
        "prompt",
    )
    values = (dig(given, key) for key in keys)
    target = next((value for value in values if value and isinstance(value, str)), "")
    return f"{tool}: {target[:2000]}" if target else tool
