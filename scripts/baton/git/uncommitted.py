"""The work in the user's own checkout that no commit holds: keeping a copy, and seeing what became of it.

Nothing here touches the user's files, index, stash or branches.
"""

from __future__ import annotations

import filecmp
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from baton import git
from baton.base.files import MIB
from baton.base.results import fingerprint
from baton.git import loose, losses

MAX_BYTES = 256 * MIB  # of one checkout's copies. Small files come first, as they are typed by hand.
MAX_COMPARED = 4 * MIB  # bytes of a file that is compared line by line


class Copy(TypedDict):
    checkout: str
    folder: str  # has `files/`, and `staged/` for the files of which the index held yet another version
    head: str
    too_large: dict[str, str]  # the stamps of the files that were left out


def stamps(checkout: str) -> dict[str, str]:
    """Each changed or untracked file, with a text that changes when it is written."""
    return {path: fingerprint(Path(checkout, path)) for path in _status(checkout)}


def changed_since(checkout: str, before: Mapping[str, str]) -> list[str]:
    """The files that have been written since `stamps` gave `before`, and are not committed."""
    paths = {*stamps(checkout), *before}
    return sorted(path for path in paths if fingerprint(Path(checkout, path)) != before.get(path))


def _status(checkout: str | Path, prefix: str = "") -> dict[str, str]:
    """Git's two letters for each path, those in submodules and nested repositories too."""
    found = {}
    for entry in git.listed(Path(checkout, prefix), "status", "--porcelain", "--no-renames", "-uall"):
        code, path = entry[:2], prefix + entry[3:].rstrip("/")
        if Path(checkout, path, ".git").exists() and not Path(checkout, path).is_symlink():
            with suppress(git.GitError):
                found.update(_status(checkout, f"{path}/"))
        elif not (code == "??" and loose.is_cache(path)):
            found[path] = code
    return found


def keep(checkout: str, name: str) -> Copy:
    """The copy lies in the .git folder, where `git clean` does not reach."""
    top, folder = Path(checkout), git.shared_folder(checkout) / "baton" / "uncommitted" / name
    status, room, too_large = _status(checkout), MAX_BYTES, {}
    files = [path for path in status if (top / path).is_file() or (top / path).is_symlink()]
    for size, path in sorted(((top / path).lstat().st_size, path) for path in files):
        room -= size
        if room < 0:
            too_large[path] = fingerprint(top / path)
            continue
        _copy(top / path, folder / "files" / path)
    for path, code in status.items():
        if code[0] in "AM" and code[1] != " ":
            git.ask(top, "checkout-index", "--force", f"--prefix={folder}/staged/", "--", path)
    return {"checkout": checkout, "folder": str(folder), "head": git.head(top), "too_large": too_large}


def collect_lost(copy: Copy) -> tuple[list[str], list[str]]:
    """Gather in `lost/` the files that have lost uncommitted work. Returns them, and those with no copy."""
    top, folder = Path(copy["checkout"]), Path(copy["folder"], "lost")
    lost = {
        path: kept
        for path, kept in _copies(copy, "staged").items()
        if _has_lost(copy, path, kept) and _text(kept).rstrip("\n") != git.content(top, "", path)
    }
    lost.update({path: kept for path, kept in _copies(copy, "files").items() if _has_lost(copy, path, kept)})
    shutil.rmtree(folder, ignore_errors=True)
    for path, kept in lost.items():
        _copy(kept, folder / path)
    return sorted(lost), [
        path for path, stamp in copy["too_large"].items() if fingerprint(top / path) != stamp
    ]


def discard_unchanged(copy: Copy) -> None:
    """Delete the copies of the files that are as they were. Call it after `collect_lost`."""
    kept = _copies(copy, "files")
    same = [path for path in kept if _is_same(kept[path], Path(copy["checkout"], path))]
    for path in same:
        kept[path].unlink()
    if len(same) == len(kept) and not _copies(copy, "lost"):
        shutil.rmtree(copy["folder"], ignore_errors=True)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    shutil.copy2(source, target, follow_symlinks=False)


def _copies(copy: Copy, kind: str) -> dict[str, Path]:
    folder = Path(copy["folder"], kind)
    files = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in files}


def _is_same(kept: Path, now: Path) -> bool:
    if kept.is_symlink():
        return now.is_symlink() and os.readlink(now) == os.readlink(kept)
    return now.is_file() and filecmp.cmp(kept, now)


def _has_lost(copy: Copy, path: str, kept: Path) -> bool:
    """An agent that adds to a file, and leaves the user's own changes in it, has lost nothing."""
    now = Path(copy["checkout"], path)
    if _is_same(kept, now):
        return False
    if kept.is_symlink() or not now.is_file() or max(kept.stat().st_size, now.stat().st_size) > MAX_COMPARED:
        return True
    committed, text = _committed(copy, path), _text(now)
    return text.rstrip("\n") == committed or bool(losses.undone(committed, _text(kept), text))


def _committed(copy: Copy, path: str) -> str:
    return git.content(copy["checkout"], copy["head"], path) if copy["head"] else ""


def _text(path: Path) -> str:
    return path.read_bytes().decode(errors="replace")
