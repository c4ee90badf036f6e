"""A project's stories: where it keeps them, and how each stands by all that speaks of it."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from baton.base.results import read_result
from baton.playbooks.project.story_file import DONE, UNKNOWN, StoryFile, leading_id, read_story, state_of

USUAL_FOLDER = "docs/stories"
_BMAD_FOLDERS = ("_bmad-output/implementation-artifacts", "docs/sprint-artifacts", ".bmad-ephemeral/stories")
_CONFIGS = (
    ".orchestrix-core/core-config.yaml",
    ".bmad-core/core-config.yaml",
    *(f"{folder}/bmm/config.yaml" for folder in ("_bmad", ".bmad", "bmad")),
)
_CONFIGURED = re.compile(
    r"^ {0,8}(?:devStoryLocation|dev_story_location|sprint_artifacts|implementation_artifacts):([^#\n]*)",
    re.M,
)
_TRACKER = "sprint-status.yaml"
_TRACKED = re.compile(r" +[\"']?([^\s:#\"']+)[\"']?:([^#]*)")


class Story(NamedTuple):
    id: str
    title: str
    status: str  # a known state, Unknown, or the file's own words
    path: str
    conflict: str = ""  # what each source says, when they disagree


def story_in(command: str) -> str:
    """The story that a command such as `*review 1.2` is about. A description or an epic is none."""
    verb, _, arguments = " ".join(command.split()).partition(" ")
    described = verb.lower() in ("*draft-bugfix", "*quick-fix", "*solo", "*smoke-test")
    return "" if described else leading_id(arguments)


def story_folders(project: Path) -> list[Path]:
    """The folders that exist, the one that the project's own settings name first."""
    configured = (
        found.strip(" \"'").replace("{project-root}/", "").replace("{output_folder}", "_bmad-output")
        for name in _CONFIGS
        for found in _CONFIGURED.findall(read_result(project / name).text)
    )
    folders = (Path(os.path.normpath(project / name)) for name in (*configured, *_BMAD_FOLDERS, USUAL_FOLDER))
    return [
        folder for folder in dict.fromkeys(folders) if project in folder.parents and os.path.isdir(folder)
    ]


def trackers(project: Path) -> list[Path]:
    """BMAD 6 lists every story's status in one file, in or beside the stories' folder."""
    folders = story_folders(project)
    places = (*folders, *(folder.parent for folder in folders), project / "docs")
    return [place / _TRACKER for place in dict.fromkeys(places) if (place / _TRACKER).is_file()]


def story_paths(project: Path) -> list[Path]:
    """Every file that may be a story. Hidden folders hold archived ones."""
    paths: set[Path] = set()
    for top in story_folders(project):
        for folder, below, names in os.walk(top):
            below[:] = [name for name in below if not name.startswith(".")]
            paths.update(
                Path(folder, name) for name in names if re.fullmatch(r"(?i)[^.].*\.(md|ya?ml)", name)
            )
    return sorted(path for path in paths if path.is_file())


def read_stories(project: Path) -> list[Story]:
    """In natural order, so that 1.10 follows 1.9."""
    files, tracked = defaultdict(list), defaultdict(list)
    for file in filter(None, map(read_story, story_paths(project))):
        files[file.id].append(file)
    for tracker in trackers(project):
        for entry in _entries(tracker):
            tracked[entry.id].append(entry)
    stories: list[Story] = []
    for story_id in sorted({*files, *tracked}, key=_natural):
        own = _likeliest(files[story_id], tracked[story_id])
        conflict = _conflict(project, [*own, *tracked[story_id]])
        stories += (_story(file, tracked[story_id], conflict) for file in own or tracked[story_id][:1])
    return stories


def _likeliest(files: list[StoryFile], tracked: list[StoryFile]) -> list[StoryFile]:
    """Of the files with one id, those that are the story and not notes on it. A tracker gives its name."""
    named = [file for file in files if any(file.name == entry.name for entry in tracked)]
    best = max((file.likelihood for file in files), default=0)
    return named or [file for file in files if file.likelihood == best]


def _natural(story_id: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(8), story_id)


def _entries(tracker: Path) -> Iterator[StoryFile]:
    """The stories under `development_status`, where epics and retrospectives are listed too."""
    is_listed = False
    for line in read_result(tracker).text.split("\n"):
        if line[:1].isalpha():
            is_listed = line.startswith("development_status:")
        entry = _TRACKED.match(line) if is_listed else None
        if entry and entry[2].strip() and not entry[1].lower().startswith("epic") and leading_id(entry[1]):
            title = re.sub(r"^\D*\d+(?:[-.]\d+)?[a-z]?\b", "", entry[1]).replace("-", " ").strip()
            yield StoryFile(leading_id(entry[1]), title, [state_of(entry[2])], tracker, entry[1].lower(), 0)


def _story(file: StoryFile, tracked: list[StoryFile], conflict: str) -> Story:
    """A story is Done only if every source says so."""
    statuses = [status for source in (file, *tracked) for status in source.statuses] or [UNKNOWN]
    status = next((status for status in statuses if status != DONE), DONE)
    return Story(file.id, file.title, status, str(file.path), conflict)


def _conflict(project: Path, sources: list[StoryFile]) -> str:
    said = [(source.path.relative_to(project), status) for source in sources for status in source.statuses]
    disagree = len({status for _, status in said}) > 1
    return "; ".join(f"{path.as_posix()}: {status}" for path, status in said) if disagree else ""
