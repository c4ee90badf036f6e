"""Finding a project's runs from any folder. The project lists where they are, and nothing else of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from baton.base.files import write_text
from baton.base.results import read_result
from baton.core.store.folders import starting
from baton.core.store.run import Run
from baton.playbooks.kit.runs import readable
from baton.playbooks.project.state import ProjectState

PLANS_KEPT = 5  # planning goes on from the steps that earlier runs have finished

_LIST = ".baton/local/runs"


def local_folder(project: Path) -> Path:
    return (project / _LIST).parent


def exclusive(project: Path) -> AbstractContextManager[None]:
    """Be the only command that is choosing or starting a run of this project."""
    local = local_folder(project)
    if not (local / ".gitignore").exists():
        write_text(local / ".gitignore", "*\n")
    return starting(local / "lock")


def runs_of(project: Path) -> list[Run]:
    """The runs that still matter, oldest first: those that are unfinished, and the latest of each flow.

    Left out are those that are gone or cannot be opened, and those of a project that this is a copy of.
    """
    runs, seen = [], Counter[str]()
    for run in readable(map(Path, reversed(_listed(project)))):
        state = ProjectState(run)
        is_recent = seen[state.flow] < (PLANS_KEPT if state.flow == "plan" else 1)
        if state.project == project and (is_recent or not run.ended):
            runs.append(run)
            seen[state.flow] += 1
        else:
            run.close()
    return runs[::-1]


def remember(project: Path, runs: Sequence[Run]) -> None:
    """List just these runs, so that no later command opens the others."""
    write_text(project / _LIST, "".join(f"{run.folder}\n" for run in runs))


def relist(project: Path, run: Run) -> None:
    """List an old run again, once `retry` has set it going."""
    if str(run.folder) not in _listed(project):
        with suppress(OSError), open(project / _LIST, "a", encoding="utf-8") as file:
            file.write(f"{run.folder}\n")


def _listed(project: Path) -> list[str]:
    return list(filter(None, read_result(project / _LIST).text.split("\n")))
