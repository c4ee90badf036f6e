"""What a room says to people, in English and Chinese. The wording is in templates/room/words.md."""

from __future__ import annotations

from functools import cache

from baton.core.templates import TEMPLATES
from baton.files import read_text


def say(lang: str, key: str, /, **values: object) -> str:
    return _table()[key][lang == "zh"].format(**values)


@cache
def _table() -> dict[str, list[str]]:
    lines = read_text(TEMPLATES / "room/words.md", "template").split("\n")
    rows = (line[2:-2].split(" | ") for line in lines if line.startswith("| "))
    return {key: [text.replace("\\|", "|") for text in texts] for key, *texts in rows}
