"""Reading what users type and replacing files whole."""

from __future__ import annotations

import os
import re
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Callable

from baton.base.errors import BatonError

MIB = 1024 * 1024
SCRIPTS = Path(__file__).resolve().parents[2]
SKILL = SCRIPTS.parent


def is_device(name: str) -> bool:
    """Whether Windows takes the name for a device, as it does `aux` and `nul.md`, and so gives it no file."""
    return bool(re.fullmatch(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d) *", name.partition(".")[0]))


def file_name(name: str) -> str:
    """A name that a file can have on this system. No task id has a `+`, so no two get the same."""
    return f"+{name}" if sys.platform == "win32" and is_device(name) else name


def read_bytes(source: str | Path, what: str, limit: int = MIB) -> bytes:
    """A file's bytes, or stdin's for "-". `what` names it in messages."""
    try:
        if source == "-":
            data = sys.stdin.buffer.read(limit + 1)
        else:
            with open(source, "rb") as file:
                data = file.read(limit + 1)
    except OSError as error:
        raise BatonError(f"cannot read the {what} {source}: {error.strerror}. Check the path.") from None
    if len(data) > limit:
        raise BatonError(f"the {what} {source} is over the limit of {limit // 1024:,} KiB. Shorten it.")
    return data


def read_text(source: str | Path, what: str, limit: int = MIB) -> str:
    """A UTF-8 file's text, without a BOM and with LF line ends."""
    try:
        text = read_bytes(source, what, limit).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BatonError(f"the {what} {source} is not UTF-8 text. Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8", "replace"))


def write_bytes(path: Path, data: bytes) -> None:
    """Replace a file in one step, so that no reader sees half of it and a link there is not followed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "xb") as file:
            file.write(data)
        _replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _replace(draft: Path, path: Path) -> None:
    """Windows replaces no file that is open. A reader soon closes it, and a viewer lets it be rewritten."""
    if sys.platform != "win32":
        os.replace(draft, path)
        return
    for _ in range(10):
        with suppress(PermissionError):
            os.replace(draft, path)
            return
        time.sleep(0.03)
    if path.is_symlink():
        os.replace(draft, path)
    elif path.read_bytes() != draft.read_bytes():
        path.write_bytes(draft.read_bytes())


def remove_tree(folder: Path) -> None:
    """Remove a folder that agents have worked in. Raises OSError if some of it has to stay."""
    import shutil

    if sys.platform != "win32":
        shutil.rmtree(folder)
        return

    def remove_read_only(remove: Callable[[str], object], path: str, _: object) -> None:
        os.chmod(path, 0o600)  # git's objects are read-only, and Windows removes no such file
        remove(path)

    # With this prefix a path may be longer than 260 characters, as those in node_modules are.
    path = os.path.abspath(folder)
    long = "\\\\?\\" + ("UNC" + path[1:] if path.startswith("\\\\") else path)
    shutil.rmtree(long, onerror=remove_read_only)
