"""The images among a task's artifacts. A document holds them itself, so that it can be forwarded alone."""

from __future__ import annotations

import struct
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from baton.base.files import MIB

MAX_IMAGE = 3 * MIB
_TYPES = {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "gif": "gif", "webp": "webp", "svg": "svg+xml"}
ALL_TYPES = frozenset(_TYPES.values())
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}  # the markers of segments that give the size


class Picture(NamedTuple):
    path: Path
    kind: str  # its media type, after "image/"
    data: bytes


class Pictures:
    """For one document. Each image is shown once, while there is room."""

    def __init__(self, room: int, kinds: Collection[str] = ALL_TYPES) -> None:
        self._room, self._kinds = room, kinds
        self._shown: set[Path] = set()

    def named(self, artifacts: Sequence[Path], address: str) -> Picture | None:
        path = artifact_at(artifacts, address)
        return self._take(path) if path else None

    def rest(self, artifacts: Sequence[Path]) -> list[Picture]:
        """Those that the text did not place."""
        return list(filter(None, map(self._take, artifacts)))

    def _take(self, path: Path) -> Picture | None:
        kind = _TYPES.get(path.suffix[1:].lower(), "")
        if kind not in self._kinds or path in self._shown:
            return None
        self._shown.add(path)
        try:
            if path.stat().st_size > min(MAX_IMAGE, self._room):
                return None
            data = path.read_bytes()
        except OSError:  # it is still named in the list of files
            return None
        self._room -= len(data)
        return Picture(path, kind, data)


def artifact_at(artifacts: Sequence[Path], address: str) -> Path | None:
    """An image's address only picks among the task's artifacts. It is never opened."""
    parts = PurePosixPath(unquote(address).replace("\\", "/")).parts
    same_name = [] if "://" in address else [path for path in artifacts if path.parts[-1:] == parts[-1:]]
    best = [path for path in same_name if path.parts[-2:] == parts[-2:]] or same_name
    return best[0] if best else None


def pixels(picture: Picture) -> tuple[int, int]:
    """The width and height of a PNG, a GIF or a JPEG. Zeros if the file is not what its name says."""
    data = picture.data
    try:
        if picture.kind == "png" and data.startswith(b"\x89PNG"):
            return struct.unpack_from(">II", data, 16)
        if picture.kind == "gif" and data.startswith(b"GIF8"):
            return struct.unpack_from("<HH", data, 6)
        if picture.kind == "jpeg" and data.startswith(b"\xff\xd8"):
            at = 2
            while data[at + 1] not in _JPEG_FRAMES:
                at += 2 + struct.unpack_from(">H", data, at + 2)[0]
            height, width = struct.unpack_from(">HH", data, at + 5)
            return width, height
    except (struct.error, IndexError):  # the file is cut short
        pass
    return 0, 0
