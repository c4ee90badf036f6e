"""Who is calling, and which team they mean."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple, Optional

from baton import git
from baton.base.errors import BatonError
from baton.base.results import read_result
from baton.core.store.folders import find_run, is_run, outputs, run_folders
from baton.core.store.run import Run
from baton.playbooks.kit.runs import readable
from baton.playbooks.team import learnings, roster
from baton.playbooks.team.model import USER, Member, TeamState


class Caller(NamedTuple):
    """A member and its run, or neither for the user."""

    member: Optional[Member] = None
    run: Optional[Run] = None

    @property
    def name(self) -> str:
        return self.member.name if self.member else USER

    def team(self, named: str | None, out: str | None) -> Run:
        return self.run or find_team(named, out)


def split_caller(argv: list[str]) -> tuple[Caller, list[str]]:
    """`as NAME RUN VERB ...`. A member that leaves that out is still known by its environment."""
    name, folder = os.environ.get("BATON_AGENT", ""), os.environ.get("BATON_RUN", "")
    if argv[:1] == ["as"] and len(argv) >= 3:
        run, name, argv = find_team(argv[2], None), argv[1], argv[3:]
    elif folder and is_run(Path(folder)) and name in TeamState(Run(Path(folder))).members:
        run = find_team(folder, None)
    else:
        return Caller(), argv
    return Caller(roster.member(run, name), run), argv


def find_team(name: str | None, out: str | None) -> Run:
    """The named run; else the latest team in the outputs folder; else that of the repository here."""
    if name:
        run = find_run(name, out)
        if run.playbook_name != "team":
            raise BatonError(f"{run.folder} is not a team's run. `orchestrate.py list` shows the runs.")
        return run
    teams = [folder for folder in run_folders(out) if _looks_like_team(folder)]
    found = teams[-1] if teams else None if out else last_team(".")
    if not found:
        raise BatonError(
            f"there is no team in {outputs(out)}. Name its run, pass --out, or start one with `team up SPEC`."
        )
    return find_team(str(found), None)


def _looks_like_team(folder: Path) -> bool:
    """Few ledgers are opened for this. A plan with `repo` has worktrees too."""
    if (folder / learnings.NAME).exists():
        return True
    return (folder / ".worktrees").exists() and any(run.playbook_name == "team" for run in readable([folder]))


def bookmarks(repo: str) -> Path | None:
    """Where a repository records its teams' runs, so that they are found from any folder."""
    shared = git.ask(repo, "rev-parse", "--git-common-dir")
    return Path(repo, shared, "baton") if shared else None


def last_team(repo: str, project_name: str = "*") -> Path | None:
    folder = bookmarks(repo)
    marks = folder.glob(f"{project_name}.run") if folder else ()
    runs = [Path(read_result(mark).text) for mark in marks]
    return max(filter(is_run, runs), key=lambda run: run.name, default=None)
