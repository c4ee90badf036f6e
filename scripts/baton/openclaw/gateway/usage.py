"""What the model calls of one turn cost, from the gateway's record of each call.

The quicker sources mislead. `sessions_list` gives the last context's size, `sessions.usage` gives zeros
while its cache refreshes, and history leaves out the call that answered REPLY_SKIP.
"""

from __future__ import annotations

from typing import Any

from baton.base.dig import dig
from baton.base.usage import Usage
from baton.openclaw.gateway.client import Gateway

MERGED_ABOVE = 100  # a series this long may be one in which the gateway has merged neighbouring calls
LOG_LINES = 1000  # the most that sessions.usage.logs gives


def read_usage(gateway: Gateway, key: str, start: float, end: float, seconds: float) -> Usage:
    """The session's calls between two moments. Each read may take `seconds`."""
    points = _items(gateway.call("sessions.usage.timeseries", seconds, key=key), "points")
    inside = [point for point in points if start <= _at(point) < end]
    if len(points) <= MERGED_ABOVE:
        return _split(_sum(inside, "totalTokens"), _sum(inside, "cost"), like=inside)
    # A merged point may hold calls of two turns. The log has each call's total, but not its parts, and a
    # budget needs those: it leaves out the cached tokens, which are most of a long conversation's.
    lines = _items(gateway.call("sessions.usage.logs", seconds, key=key, limit=LOG_LINES), "logs")
    if not lines or (len(lines) == LOG_LINES and _at(lines[0]) > start):
        return Usage()
    calls = [line for line in lines if start <= _at(line) < end]
    touching = inside + [point for point in points if _at(point) >= end][:1]
    return _split(_sum(calls, "tokens"), _sum(calls, "cost"), like=touching)


def _split(total: float, usd: float, like: list[Any]) -> Usage:
    """`total` tokens, in the proportions that the points `like` have.

    What is not input is output, since some providers have the model's thinking in the total alone.
    """
    whole = _sum(like, "totalTokens")
    if not total or not whole:
        return Usage()  # a provider that reports no usage leaves zeros
    fresh = round((_sum(like, "input") + _sum(like, "cacheWrite")) * total / whole)
    cached = round(_sum(like, "cacheRead") * total / whole)
    output = max(round(total) - fresh - cached, round(_sum(like, "output") * total / whole))
    return Usage(fresh, output, cached, usd or None)  # a model with no prices costs 0


def _items(answer: Any, name: str) -> list[Any]:
    items = dig(answer, name)
    return items if isinstance(items, list) else []


def _at(item: Any) -> float:
    return _sum([item], "timestamp") / 1000


def _sum(items: list[Any], name: str) -> float:
    values = (dig(item, name) for item in items)
    return float(sum(value for value in values if type(value) in (int, float) and 0 < value < 1e15))
