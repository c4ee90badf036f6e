"""The ignored files, such as `.env` or `node_modules`, that each checkout gets from the user's own."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from baton import git
from baton.git import Repo


def copied(repo: Repo, patterns: Sequence[str] | None = None) -> list[str]:
    """The files and links that the patterns name in the user's checkout, without those that git tracks."""
    patterns = repo.copy if patterns is None else patterns
    globs = [f":(glob){pattern}{inside}" for pattern in patterns for inside in ("", "/**")]
    names = git.listed(repo.path, "ls-files", "--others", "--", *globs) if globs else []
    return [name for name in names if not name.endswith("/")]  # those are repositories of their own


def copy_into(repo: Repo, folder: Path) -> None:
    """Whatever pointed into the user's checkout points into `folder` afterwards."""
    top = Path(repo.path)
    for name in copied(repo):
        source, target = top / name, folder / name
        if os.path.lexists(target):
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if link := _link_for(source, top):
            os.symlink(link, target, target_is_directory=source.is_dir())
        elif source.is_file():
            shutil.copy2(source, target)
            if source.parent.name == "bin" and (source.parent.parent / "pyvenv.cfg").exists():
                _repoint_script(target, top, folder)


def _link_for(source: Path, top: Path) -> str:
    """Where the copy of a link must lead. Empty if it is no link, or is better copied as a file."""
    if not source.is_symlink():
        return ""
    leads_to = Path(os.path.normpath(source.parent / os.readlink(source)))
    if leads_to.is_relative_to(top):
        return os.path.relpath(leads_to, source.parent)
    # Programs and folders find their own files through the link. Through a link to a plain file, such as a
    # shared .env, an agent's edit would reach the user's original.
    return str(leads_to) if os.access(leads_to, os.X_OK) else ""


def _repoint_script(script: Path, top: Path, folder: Path) -> None:
    """A virtual environment's scripts have its whole path, so a copied `pip` would change the original."""
    content = script.read_bytes()
    if b"\0" not in content:
        script.write_bytes(content.replace(os.fsencode(f"{top}/"), os.fsencode(f"{folder}/")))
