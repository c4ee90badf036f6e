"""Reading JSON that another program wrote, in which any level may be missing or of another type."""

from typing import Any


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
