"""What a project's run keeps, beside what every run does."""

from __future__ import annotations

import re
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, Optional

from baton.base.stored import Stored
from baton.core.store.model import TIMEOUT
from baton.core.store.settings import Settings

MAX_HOPS = 200

Flow = Literal[
    "plan", "develop", "solo", "quick-fix", "bugfix", "smoke-test", "iterate", "change", "document"
]
PLANNING_FLOWS = ("plan", "iterate", "change", "document")  # these write documents, and no code


class ProjectState(Settings):
    path = Stored("project", "")
    flow = Stored[Flow]("flow", "plan")
    request = Stored("request", "")  # the user's text; for planning, the flags that choose its steps
    then_develop = Stored("then_develop", False)
    kept = Stored[Sequence[str]]("kept", [])  # planning steps whose documents were there already
    plans_before = Stored[Optional[Mapping[str, str]]](
        "plans_before", None
    )  # the documents' stamps at the start
    plans_commit = Stored[Optional[str]](
        "plans_commit", None
    )  # None until it is tried; empty if none was made
    planned_from = Stored("planned_from", "")  # a digest of the brief that the PRD was written from
    plans_error = Stored("plans_error", "")  # why that commit failed
    test = Stored("test", "")  # the command that must pass
    max_hops = Stored("max_hops", MAX_HOPS)
    timeout = Stored("timeout", TIMEOUT)
    prompts = Stored[Mapping[str, str]]("prompts", {})  # the project's own, by role
    orchestrix = Stored("orchestrix", False)
    session = Stored[Optional[str]]("session", None)  # in tmux, if Baton may have windows there
    detached = Stored("detached", False)

    @property
    def project(self) -> Path:
        return Path(self.path)


def session_name(project: Path) -> str:
    """The project's tmux session. Two projects may have one name, so the path counts too."""
    name = re.sub(r"\W+", "-", project.name).strip("-")[:30]
    return f"baton-{name}-{zlib.crc32(bytes(project)) & 0xFFFFFF:06x}"
