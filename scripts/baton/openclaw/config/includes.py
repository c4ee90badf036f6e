"""Reading a config file together with the files that its `$include` keys name."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from baton.base.errors import BatonError
from baton.base.files import MIB, read_text
from baton.openclaw.config import json5

MAX_FILE = 2 * MIB
MAX_TOTAL = 4 * MIB
MAX_LEVELS = 10
MAX_INCLUDES = 256

Keys = tuple[str, ...]


class InvalidConfig(BatonError):
    """OpenClaw itself would refuse to load the config."""


class Loader:
    """Reads one config. The limits count a file each time it is included, which bounds fan-out."""

    def __init__(self, path: Path, extra_roots: list[Path]) -> None:
        self.path = path
        self.roots = [Path(os.path.realpath(root)) for root in (path.parent, *extra_roots)]
        self.included: list[tuple[Keys, Path]] = []
        self.size = 0
        self.values = 0

    def load(self) -> dict[str, Any]:
        value = self._file((self.path,), ())
        if not isinstance(value, dict):
            raise InvalidConfig(f"{self.path} does not hold an object. Put its settings between {{ and }}.")
        return value

    def _file(self, chain: tuple[Path, ...], keys: Keys) -> Any:
        text = read_text(chain[-1], "config", MAX_FILE)
        self.size += len(text)
        if self.size > MAX_TOTAL:
            raise BatonError(f"the config and its includes are over {MAX_TOTAL // MIB} MiB. Shorten them.")
        try:
            value = json5.parse(text)
        except json5.Json5Error as error:
            raise InvalidConfig(f"{chain[-1]} is not JSON5: {error}. Correct it there.") from None
        return self._expand(value, chain, keys)

    def _expand(self, value: Any, chain: tuple[Path, ...], keys: Keys) -> Any:
        self.values += 1
        json5.check_size(len(keys), self.values)
        if isinstance(value, list):
            return [self._expand(item, chain, (*keys, str(index))) for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        own = {k: self._expand(item, chain, (*keys, k)) for k, item in value.items() if k != "$include"}
        if "$include" not in value:
            return own
        names = value["$include"]
        merged: Any = {}
        for name in names if isinstance(names, list) else [names]:
            merged = _merge(merged, self._include(name, chain, keys))
        if own and not isinstance(merged, dict):
            raise InvalidConfig(f"{chain[-1]} has keys beside a $include that is no object. Remove them.")
        return _merge(merged, own) if own else merged

    def _include(self, name: object, chain: tuple[Path, ...], keys: Keys) -> Any:
        if not isinstance(name, str) or not name.isprintable() or len(name) > 4096:
            raise InvalidConfig(f"a $include in {chain[-1]} is not a path. Give a path or a list of paths.")
        path = Path(os.path.realpath(chain[-1].parent / name))
        where = f"$include {name!r} in {chain[-1]}"
        if not any(path.is_relative_to(root) for root in self.roots):
            raise InvalidConfig(f"{where} leaves the config's folder. Move the file into {self.roots[0]}.")
        if not os.path.isfile(path):
            raise InvalidConfig(f"{where} names no file. Create {path} or correct the path.")
        if path in chain:
            raise InvalidConfig(f"{where} makes a loop. Remove it.")
        if len(chain) > MAX_LEVELS:
            raise InvalidConfig(f"{where} is more than {MAX_LEVELS} includes deep. Join some of the files.")
        if len(self.included) >= MAX_INCLUDES:
            raise BatonError(f"the config has more than {MAX_INCLUDES} includes. Join some of the files.")
        self.included.append((keys, path))
        return self._file((*chain, path), keys)


def _merge(base: Any, later: Any) -> Any:
    """Objects merge, arrays are joined, and otherwise the later value wins."""
    if isinstance(base, list) and isinstance(later, list):
        return base + later
    if isinstance(base, dict) and isinstance(later, dict):
        return {**base, **{key: _merge(base.get(key), value) for key, value in later.items()}}
    return later
