"""Where runs live: making, finding and listing their folders."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from baton.base import locks
from baton.base.errors import BatonError, suggest
from baton.base.files import SKILL
from baton.core.store.ledger import Ledger
from baton.core.store.model import MAX_PARALLEL, RETRY_MAX, Task
from baton.core.store.run import LEDGER, Clock, Run

# Git ignores everything here, as it takes the second line for a name that starts with a space. Gemini CLI and
# Qwen Code read no ignored file, which would hide their own briefs; they trim that line, and so ignore none.
_IGNORE_ALL = b"*\n !*\n"

# Hold this from looking for a run to creating one, so that two commands do not each start theirs.
starting = locks.holding


def outputs(out: str | Path | None) -> Path:
    return Path(out or "outputs").expanduser().resolve()


def in_installed_skill(path: Path) -> bool:
    """Installers leave `.git` out; a clone put straight into a skills folder counts as installed too."""
    is_checkout = (SKILL / ".git").exists() and SKILL.parent.name != "skills"
    return not is_checkout and path.resolve().is_relative_to(SKILL)


def protect(folder: Path) -> None:
    """Hide the run from the `git add -A`, `git stash -u` and `git clean -fd` that agents run."""
    if not os.path.exists(folder / ".gitignore"):
        (folder / ".gitignore").write_bytes(_IGNORE_ALL)
        folder.chmod(0o700)  # the ledger holds each agent's `env`


def copy_in(folder: Path, files: Mapping[str, Path]) -> None:
    """Keep a copy of each file with the run, under its name there."""
    import shutil  # slow to import, and seldom needed

    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)


def create_run(
    out: str | Path | None,
    settings: Mapping[str, Any],
    tasks: Iterable[Task] = (),
    clock: Clock = time.time,
    files: Mapping[str, Path] | None = None,
) -> Run:
    """Make a run. `settings` needs `goal` and `lang`. The folder appears whole or not at all."""
    parent = outputs(out)
    if in_installed_skill(parent):
        raise BatonError(
            f"{parent} is inside the installed skill, where an update would delete it. "
            "Pass --out with another folder."
        )
    token, created = os.urandom(3).hex(), time.time()
    # UTC and milliseconds, so that names sort by age.
    name = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(created))}-{int(created % 1 * 1000):03d}{token[:3]}"
    draft = parent / f".{name}"
    defaults = {"retry_max": RETRY_MAX, "max_parallel": MAX_PARALLEL, "agents": {}, "cwd": os.getcwd()}
    try:
        _fill(draft, {**defaults, **settings, "token": token, "created": clock()}, tasks)
        if files:
            copy_in(draft, files)
    except BaseException:
        import shutil

        shutil.rmtree(draft, ignore_errors=True)
        raise
    draft.rename(parent / name)
    return Run(parent / name, clock)


def _fill(folder: Path, settings: Mapping[str, Any], tasks: Iterable[Task]) -> None:
    folder.mkdir(0o700, parents=True)
    protect(folder)
    (folder / "results").mkdir()
    (folder / "step.lock").touch()
    ledger = Ledger.create(folder / LEDGER)
    with ledger.transaction():
        for key, value in settings.items():
            ledger.put(key, value)
        for task in tasks:
            ledger.save_task(task)
    ledger.close()


def is_run(folder: Path) -> bool:
    return os.path.isfile(folder / LEDGER) or os.path.isfile(folder / "step.lock")


def run_folders(out: str | Path | None) -> list[Path]:
    """The runs under `out`, oldest first."""
    return sorted(folder for folder in outputs(out).glob("[0-9]*") if is_run(folder))


def find_run(name: str | None, out: str | Path | None = None) -> Run:
    """The run with this folder or id, or else the latest."""
    if name:
        for folder in (Path(name).expanduser(), outputs(out) / name):
            if is_run(folder):
                return Run(folder.resolve())
    folders = run_folders(out)
    if folders and not name:
        return Run(folders[-1])
    nearest = suggest(Path(name).name, (folder.name for folder in folders)) if name else ""
    raise BatonError(
        f"there is no run {repr(name) + ' ' if name else ''}in {outputs(out)}. "
        + (nearest or "Name the run's folder, or pass --out with the folder that holds it.")
    )
