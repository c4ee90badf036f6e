"""Removing old runs, but never the only copy of any work."""

from __future__ import annotations

import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Callable

from baton.base.errors import BatonError
from baton.base.files import remove_tree
from baton.core.playbook import Playbook
from baton.core.step import slow
from baton.core.store.run import Run

PlaybookFor = Callable[[Run], Playbook]


def prune(
    folders: Iterable[Path], days: float, playbook_for: PlaybookFor, dry_run: bool
) -> tuple[list[Path], dict[Path, str]]:
    """The runs that were removed, and why each of the other old ones was spared."""
    cutoff, removed, spared = time.time() - days * 86400, [], {}
    for folder in folders:
        try:
            with closing(Run(folder)) as run:
                if folder.is_symlink() or not run.ended or run.ended_at > cutoff:
                    continue
                ended_at = run.ended_at
                reason = _reason_to_keep(run, playbook_for)  # it may ask git, so it holds no lock
                if reason:
                    spared[folder] = reason
                elif dry_run or _remove(run, ended_at):
                    removed.append(folder)
        except BatonError:
            continue  # what cannot be read cannot be judged
    return removed, spared


def _reason_to_keep(run: Run, playbook_for: PlaybookFor) -> str:
    if slow.running(run):
        return "it is still putting its work away."
    try:
        return playbook_for(run).keeps()
    except (BatonError, OSError) as error:
        return f"its work cannot be checked: {error}"


def _remove(run: Run, ended_at: float) -> bool:
    """False if it has come back to life meanwhile."""
    with run.lock():
        if not run.ended or run.ended_at != ended_at:
            return False
        run.pruned = True  # from here on, no command reopens it
    run.close()  # Windows renames no folder that has an open file
    # Renamed first, so that an interruption leaves no half of a run.
    try:
        doomed = run.folder.rename(run.folder.with_name(f".{run.folder.name}.removed"))
    except OSError:
        with closing(Run(run.folder)) as kept, kept.change():
            kept.pruned = False
        raise
    remove_tree(doomed)
    return True
