"""Reading the fields of a JSON object that a model or a person wrote, with a message for each mistake."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from baton.base.errors import BatonError, suggest
from baton.core.plan.read import BACKSLASH_FIX

# What other tools call our keys. The nearest spelling would mislead: `message` is nearest to `agent`.
_ELSEWHERE = {
    "prompt": ("message", "task", "instruction", "instructions", "text", "description", "content"),
    "after": ("depends_on", "dependson", "depends", "deps", "dependencies", "requires"),
    "agent": ("agents", "to", "assignee", "owner", "role", "agentid", "agent_id"),
    "tasks": ("steps", "jobs"),
    "inputs": ("files", "attachments"),
    "choices": ("options", "vote"),
    "review": ("reviewer",),
    "each": ("for_each", "foreach", "items", "map"),
    "when": ("if", "condition"),
    "fallback": ("fallbacks", "backup"),
    "by": ("agent", "reviewer"),
}


class Fields:
    """An object's fields, by lower-case key. A null counts as left out. `where` names it in messages."""

    def __init__(self, value: Any, keys: Collection[str], where: str) -> None:
        if not isinstance(value, dict):
            raise BatonError(f"{where} must be a JSON object with keys from: {', '.join(keys)}.")
        given = {key.strip().lower(): item for key, item in value.items()}
        if len(given) < len(value):
            raise BatonError(f"{where} has one key twice, in different letter case. Remove one.")
        for key in given:
            if key not in keys:
                ours = [name for name, others in _ELSEWHERE.items() if key in others and name in keys]
                fix = f"Baton calls that {ours[0]!r}." if ours else suggest(key, keys)
                raise BatonError(f"{where} has an unknown key {key[:80]!r}. {fix}")
        self.where = where
        self.given = {key: item for key, item in given.items() if item is not None}

    def text(self, key: str, default: str | None = None) -> str:
        value = self.given.get(key, default)
        if not isinstance(value, str) or (default is None and not value.strip()):
            raise BatonError(f'{self.where} needs "{key}" as text in quotes.')
        return value.strip()

    def path(self, key: str) -> str:
        """JSON reads the \\t and \\n of a Windows path as a tab and a line break, which no path has."""
        value = self.text(key, "")
        if re.search(r"[\b\f\t\n\r]", value):
            raise BatonError(
                f"{key} in {self.where} has a control character: {value[:80]!r}. {BACKSLASH_FIX}"
            )
        return value

    def texts(self, key: str, what: str) -> list[str]:
        """A list of texts, or one by itself."""
        value = self.given.get(key, [])
        value = [value] if isinstance(value, str) else value
        if not isinstance(value, list) or not all(isinstance(item, str) and item.strip() for item in value):
            raise BatonError(f"{key} in {self.where} must be a list of {what}.")
        return list(dict.fromkeys(item.strip() for item in value))

    def argv(self, key: str) -> list[str]:
        value = self.given.get(key, [])
        if not _is_words(value) or (value and not value[0].strip()):
            raise BatonError(
                f"{key} in {self.where} must be a program and its arguments as a list, such as "
                '["pytest", "-q"]. No shell reads it; for one, use ["sh", "-c", "..."].'
            )
        return list(value)

    def words(self, key: str) -> list[str]:
        """Arguments for a program, each kept as it is."""
        value = self.given.get(key, [])
        if not _is_words(value):
            raise BatonError(f"{key} in {self.where} must be a list of strings.")
        return list(value)

    def variables(self, key: str) -> dict[str, str]:
        value = self.given.get(key, {})
        has_names = isinstance(value, dict) and all(map(str.isidentifier, value))
        if not has_names or not _is_words(list(value.values())):
            raise BatonError(f"{key} in {self.where} must map variable names to strings.")
        return dict(value)

    def flag(self, key: str) -> bool:
        value = self.given.get(key, False)
        if not isinstance(value, bool):
            raise BatonError(f"{key} in {self.where} must be true or false.")
        return value

    def choice(self, key: str, choices: Sequence[str], default: str) -> str:
        return one_of(key, self.given.get(key, default), choices)

    def whole(self, key: str, least: int, most: int, default: int) -> int:
        value = self._numeric(key, default)
        if type(value) is not int or not least <= value <= most:
            raise BatonError(f"{key} must be a whole number from {least} to {most}.")
        return value

    def number(self, key: str, most: float, default: float, what: str) -> float:
        value = self._numeric(key, default)
        if type(value) not in (int, float) or not 0 < value <= most:
            raise BatonError(f"{key} in {self.where} must be {what}.")
        return float(value)

    def _numeric(self, key: str, default: float) -> Any:
        """A number may stand in quotes, as it must where a saved plan's vars fill it in."""
        value = self.given.get(key, default)
        if isinstance(value, str) and re.fullmatch(r"[0-9]{1,16}(\.[0-9]{1,16})?", value):
            return float(value) if "." in value else int(value)
        return value


def spec_fields(name: str, spec: Mapping[str, Any], texts: Sequence[str]) -> Fields:
    """For a transport to check an agent's values with. The keys in `texts` are checked here."""
    fields = Fields(dict(spec), spec, f"the agent {name!r}")
    for key in texts:
        if "\0" in fields.text(key, ""):
            raise BatonError(f"{key} in {fields.where} has a NUL character. Remove it.")
    return fields


def _is_words(value: object) -> bool:
    """No program can be given a text with a NUL in it."""
    return isinstance(value, list) and all(isinstance(word, str) and "\0" not in word for word in value)


def one_of(key: str, given: object, choices: Sequence[str]) -> str:
    value = str(given).strip().lower()
    if value not in choices:
        raise BatonError(f"{key} cannot be {value[:80]!r}. {suggest(value, choices)}")
    return value
