"""The turns that each flow starts with. What follows them is up to `rules`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from baton.core.store.run import Run
from baton.playbooks.project import documents
from baton.playbooks.project.roles import RELAY_ROLES
from baton.playbooks.project.turns import Turn

# The flows in which roles hand work to each other, and the roles that each may come to need.
CASTS = {
    "develop": RELAY_ROLES,
    "bugfix": ("sm", "dev", "qa"),
    "smoke-test": ("qa", "sm", "dev"),
    "iterate": ("pm", "ux-expert", "architect", "sm"),
    "change": ("po", "pm", "architect"),
}

FRONT_END = Turn("ux-expert", "*create-doc front-end-spec", documents="front-end")
ARCHITECTURE = Turn("architect", "*create-doc fullstack-architecture", documents="architecture")
_PLANNING = (
    Turn("analyst", "*create-doc project-brief", documents="brief"),
    Turn("pm", "*create-doc prd", documents="prd"),
    FRONT_END,
    ARCHITECTURE,
    Turn("po", "*execute-checklist po-master-validation"),
    Turn("po", "*shard", documents="shards", continues=True),
)


def planning(with_analyst: bool, frontend: bool) -> list[Turn]:
    wanted = {"analyst": with_analyst, "ux-expert": frontend}
    return [turn for turn in _PLANNING if wanted.get(turn.role, True)]


def still_to_plan(project: Path, turns: list[Turn], earlier: Iterable[Run]) -> list[Turn]:
    """The turns from the first whose documents are missing: those after it build on what it writes."""
    states = {task.prompt: task.state for run in earlier for task in run.tasks.values() if task.attempt}

    def is_settled(turn: Turn) -> bool:
        if turn.command not in states:  # validation leaves no document, but sharding comes after it
            return bool(documents.find(project, turn.documents or "shards"))
        # A turn that did not finish may have left half a document.
        done = states[turn.command] == "done"
        return done and (not turn.documents or bool(documents.find(project, turn.documents, {})))

    first = next((index for index, turn in enumerate(turns) if not is_settled(turn)), len(turns))
    return turns[first:]


def lacks_front_end(project: Path, turns: list[Turn], again: bool) -> bool:
    """Whether these planning turns need a front-end spec added, because the brief has a front end."""
    if ARCHITECTURE not in turns:  # one that is kept would have to be written again after the spec
        return False
    is_kept = not again and turns[0] == ARCHITECTURE and documents.find(project, "front-end")
    return not is_kept and documents.has_front_end(project)


def opening(flow: str, text: str = "") -> Turn:
    """The first turn of any flow but planning."""
    quoted = f' "{text}"' if text else ""
    return {
        "develop": Turn("sm", f"*draft{quoted}", "relay"),
        "continue": Turn("sm", "*draft --continue", "relay"),
        "solo": Turn("dev", f"*solo{quoted}"),
        "quick-fix": Turn("dev", f"*quick-fix{quoted}"),
        "bugfix": Turn("sm", f"*draft-bugfix{quoted}", "bug", "story"),
        "smoke-test": Turn("qa", f"*smoke-test {text}", "smoke"),
        "iterate": Turn("pm", f"*start-iteration{quoted}", "iterate", "next-steps"),
        "change": Turn("po", f"*route-change{quoted}", "route"),
        "document": Turn("architect", "*document-project", documents="survey"),
    }[flow]
