"""What the model calls of one turn cost, from the gateway's record of each call.

The quicker sources mislead. `sessions_list` gives the last context's size, `sessions.usage` gives zeros
while its cache refreshes, and history leaves out the call that answered REPLY_SKIP.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from baton.base.dig import dig
from baton.openclaw.gateway.client import Gateway

MERGED_ABOVE = 100  # a series this long may be one in which the gateway has merged neighbouring calls
LOG_LINES = 1000  # the most that sessions.usage.logs gives


class Spent(NamedTuple):
    input: int
    output: int
    cached: int
    usd: float  # 0 for a model with no prices


def read_spent(gateway: Gateway, key: str, start: float, end: float, seconds: float) -> Spent | None:
    """The session's calls between two moments. None if they are not known."""
    points = _items(gateway.call("sessions.usage.timeseries", seconds, key=key), "points")
    inside = [point for point in points if start <= _at(point) < end]
    if len(points) <= MERGED_ABOVE:
        return _scaled(inside, _sum(inside, "totalTokens"), _sum(inside, "cost"))
    # A merged point may hold calls of two turns. The log has each call's total, but not its parts.
    lines = _items(gateway.call("sessions.usage.logs", seconds, key=key, limit=LOG_LINES), "logs")
    if not lines or (len(lines) == LOG_LINES and _at(lines[0]) > start):
        return None
    calls = [line for line in lines if start <= _at(line) < end]
    touching = inside + [point for point in points if _at(point) >= end][:1]
    return _scaled(touching, _sum(calls, "tokens"), _sum(calls, "cost"))


def _scaled(points: list[Any], total: float, usd: float) -> Spent | None:
    """`total` tokens, in the proportions that the points have."""
    parts = _sum(points, "totalTokens")
    if not total or not parts:
        return None  # a provider that reports no usage leaves zeros
    output, cached = (round(_sum(points, name) * total / parts) for name in ("output", "cacheRead"))
    return Spent(round(total) - output - cached, output, cached, usd)


def _items(answer: Any, name: str) -> list[Any]:
    items = dig(answer, name)
    return items if isinstance(items, list) else []


def _at(item: Any) -> float:
    return _sum([item], "timestamp") / 1000


def _sum(items: list[Any], name: str) -> float:
    values = (dig(item, name) for item in items)
    return float(sum(value for value in values if type(value) in (int, float) and 0 < value < 1e15))
