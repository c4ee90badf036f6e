"""Finding the packages that extend Baton by the modules that they hold, with no list to keep up."""

from __future__ import annotations

import functools
import os
from importlib import import_module
from types import ModuleType

from baton.base.files import SCRIPTS


@functools.cache
def names(family: str, module: str) -> tuple[str, ...]:
    """Each NAME for which there is a `baton/FAMILY/NAME/MODULE.py`. Nothing is imported."""
    folder = SCRIPTS / "baton" / family
    return tuple(
        sorted(name for name in os.listdir(folder) if os.path.isfile(f"{folder}/{name}/{module}.py"))
    )


def load(family: str, name: str, module: str) -> ModuleType:
    return import_module(f"baton.{family}.{name}.{module}")
