"""A turn's usage, from the gateway's series of model calls."""

from types import SimpleNamespace

import pytest

from baton.base.usage import Usage
from baton.openclaw.gateway.usage import read_usage


def spent(points, logs, start, end):
    answers = {"sessions.usage.timeseries": {"points": points}, "sessions.usage.logs": {"logs": logs}}
    return read_usage(SimpleNamespace(call=lambda method, *_, **__: answers[method]), "key", start, end, 1)


def point(second, calls=1):
    sizes = {"input": 30, "output": 10, "cacheRead": 60, "totalTokens": 100, "cost": 0.5}
    return {"timestamp": second * 1000, **{name: size * calls for name, size in sizes.items()}}


MERGED = [point(second, 4) for second in range(4, 601, 4)]
LOG = [{"timestamp": second * 1000, "tokens": 100, "cost": 0.5} for second in range(1, 601)]


@pytest.mark.parametrize(("start", "end", "calls"), [(598, 700, 3), (10, 11, 1), (3, 103, 100)])
def test_a_turn_is_exact_where_the_gateway_has_merged_it_with_others(start, end, calls):
    assert spent(MERGED, LOG, start, end) == Usage(30 * calls, 10 * calls, 60 * calls, 0.5 * calls)


@pytest.mark.parametrize(
    ("points", "logs"),
    [
        (None, None),
        ([7, {"timestamp": "x"}], None),
        ([point(5, 0)], None),
        (MERGED, None),
        (MERGED, LOG[-1:] * 1000),
    ],
)
def test_what_is_not_known_is_not_zero(points, logs):
    assert spent(points, logs, 1, 700) == Usage()


def test_thinking_that_is_only_in_the_total_counts_as_output():
    assert spent([{**point(5), "totalTokens": 400}], None, 1, 700) == Usage(30, 310, 60, 0.5)
