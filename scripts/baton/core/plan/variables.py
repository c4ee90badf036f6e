"""Filling in a saved plan's `vars`."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

from baton.base.errors import BatonError, suggest

MAX_FILLED = 8_000_000  # characters in all
_PLACE = re.compile(r"\{\{ ?([^\W\d][\w-]{0,63}) ?\}\}")


def filled(plan: Any, assignments: Sequence[str]) -> Any:
    """The plan without its `vars`, and with each {{name}} replaced. A value is never expanded in turn."""
    keys = [key for key in plan if key.strip().lower() == "vars"] if isinstance(plan, dict) else []
    if not keys or plan[keys[0]] is None:
        if assignments:
            raise BatonError('--set needs a plan with "vars", such as "vars": {"topic": null}. Add them.')
        return plan
    values, size = _values(plan[keys[0]], assignments), 0

    def value_of(place: re.Match[str]) -> str:
        nonlocal size
        if place[1].casefold() not in values:
            raise BatonError(
                f"the plan uses {place[0]}, which is not in its vars. {suggest(place[1], values)}"
            )
        size += len(values[place[1].casefold()])
        if size > MAX_FILLED:
            raise BatonError(
                f"the plan's vars fill in over {MAX_FILLED:,} characters. Use inputs for long text."
            )
        return values[place[1].casefold()]

    def fill(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: fill(value) for key, value in item.items()}
        if isinstance(item, list):
            return [fill(value) for value in item]
        return _PLACE.sub(value_of, item) if isinstance(item, str) else item

    return fill({key: item for key, item in plan.items() if key != keys[0]})


def _values(declared: Any, assignments: Sequence[str]) -> Mapping[str, str]:
    if not isinstance(declared, dict) or any(isinstance(value, (dict, list)) for value in declared.values()):
        raise BatonError('vars must give each name a default or null, as in {"topic": null, "days": "7"}.')
    values = {
        "item": "{{item}}",  # the key `each` fills it in
        "date": time.strftime("%Y-%m-%d"),
        **{name.casefold(): value for name, value in declared.items()},
    }
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise BatonError(f"--set {assignment[:80]!r} has no value. Write it as NAME=VALUE.")
        if name.strip().casefold() not in values:
            raise BatonError(
                f"--set names {name[:80]!r}, which is not in the plan's vars. {suggest(name, values)}"
            )
        values[name.strip().casefold()] = value
    missing = [name for name, value in values.items() if value is None]
    if missing:
        needed = " ".join(f"--set {name}=VALUE" for name in missing)
        raise BatonError(f"the plan has no default for {', '.join(missing)}. Pass {needed}.")
    return {name: str(value) for name, value in values.items()}
