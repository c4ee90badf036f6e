"""What an agent is called and what it is for, as the IDENTITY.md in its workspace says.

The agent fills that file in itself, so its words are a worker's text: they are kept to one short line.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from baton.base.errors import BatonError
from baton.base.files import read_text
from baton.base.text import one_line

MAX_NAME, MAX_ROLE = 40, 300  # characters; bytes

# OpenClaw's own labels, and those that an agent gives them when it fills the form in Chinese.
_NAME_LABELS = ("name", "名字", "名称", "姓名")
_ROLE_LABELS = ("role", "角色", "职责", "身份", "theme", "creature")  # the most telling first
_FIELD = re.compile(r"([^:：]*)[:：](.*)")
_EMPHASIS = "*_` \t"


class Identity(NamedTuple):
    name: str = ""
    role: str = ""


def read_identity(workspace: Path) -> Identity:
    """Empty where the file is missing, cannot be read, or is still the blank form."""
    path = workspace / "IDENTITY.md"
    try:
        text = read_text(path, "identity file") if path.is_file() else ""
    except (BatonError, OSError):
        return Identity()
    fields: dict[str, str] = {}
    for line in text.split("\n"):
        if field := _FIELD.match(line):
            label, value = field[1].strip("-" + _EMPHASIS).lower(), field[2].strip(_EMPHASIS)
            if value and not _is_placeholder(value):
                fields.setdefault(label, one_line(value, MAX_ROLE))
    name = next((fields[label] for label in _NAME_LABELS if label in fields), "")
    role = next((fields[label] for label in _ROLE_LABELS if label in fields), "")
    return Identity(name if len(name) <= MAX_NAME else "", role)


def _is_placeholder(value: str) -> bool:
    """The blank form has hints in brackets, such as "(pick something you like)"."""
    return (value[0] in "(（" and value[-1] in ")）") or value.lower() == "not set yet"
