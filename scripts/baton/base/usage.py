"""What a model's work cost."""

from typing import NamedTuple, Optional


class Usage(NamedTuple):
    """What is unknown is None."""

    input: Optional[int] = None  # without the cached tokens
    output: Optional[int] = None
    cached: Optional[int] = None
    usd: Optional[float] = None
