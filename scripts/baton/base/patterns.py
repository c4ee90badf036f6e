"""Regular expressions that are compiled when first used.

Those that read workers' text take about 50 ms to compile, which is longer than Python takes to start, and
most commands use few of them.
"""

from __future__ import annotations

import re
from typing import Any, cast


class _Deferred:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, value)
        return value


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Use it through its own methods: `re.match(found, text)` would not take it."""
    return cast("re.Pattern[str]", _Deferred(source, flags))
