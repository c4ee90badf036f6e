"""Which of a folder's files may leave it: those that are neither hidden nor ignored by git.

Such files, as .env and prod.env, often hold secrets. They travel only when the user names them.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from pathlib import Path

_LIST_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
_JUNCTION = 0xA0000003  # the tag of Windows's other kind of link to a folder


def shareable_files(top: Path, is_users: bool = False) -> Iterator[Path]:
    """The plain files under a folder, in order of name. Links are passed over, so that none leads out of it.

    The .gitignore files in it always count, and in a folder of the user's so do the rules of its repository.
    A repository that a worker made is not opened, since its config could name programs for git to run.
    """
    ignored: set[Path] = set()

    def may_leave(path: Path) -> bool:
        return not (path.name.startswith(".") or path in ignored or _is_link(path))

    for folder, folders, names in os.walk(top):
        here = Path(folder)
        if {".gitignore", ".git"} & {*names, *folders} or (is_users and here == top):
            ignored.update(_ignored_in(here, is_users))
        folders[:] = sorted(name for name in folders if may_leave(here / name))
        yield from (path for path in map(here.joinpath, sorted(names)) if may_leave(path) and path.is_file())


def _is_link(path: Path) -> bool:
    """Also true for what cannot be looked at, such as a path that is too long for this Windows."""
    try:
        found = path.lstat()
    except OSError:
        return True
    return stat.S_ISLNK(found.st_mode) or getattr(found, "st_reparse_tag", 0) == _JUNCTION


def _ignored_in(folder: Path, is_users: bool) -> list[Path]:
    import tempfile  # these two are slow to import, and most folders have no rules

    from baton import git

    # A folder that is ignored as a whole has been named, so only its own rules count.
    in_repository = is_users and git.ask(folder, "check-ignore", "-q", ".") is None
    listing = git.ask(folder, *_LIST_IGNORED) if in_repository else None
    if listing is None and (folder / ".gitignore").exists():
        with tempfile.TemporaryDirectory() as empty:
            git.ask(empty, "init", "-q", "--bare", "--template=")
            listing = git.ask(folder, f"--git-dir={empty}", "--work-tree=.", *_LIST_IGNORED)
    return [folder / name for name in (listing or "").split("\0") if name]
