"""The documents that a step must leave behind, and whether it has."""

from __future__ import annotations

import hashlib
import re
import shutil
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from baton.base.errors import BatonError
from baton.base.files import read_text
from baton.base.markdown import outline, plain_spaces, without_comments
from baton.base.results import read_result
from baton.base.templates import render
from baton.base.text import printable
from baton.playbooks.project import stories

Stamps = Mapping[str, str]  # by path within the project: a value that changes whenever the file is written

COPIES = "earlier"  # in the run's folder

_FOLDERS = ("docs", ".orchestrix-core/context")


class Wanted(NamedTuple):
    """Any one match will do. Patterns are in lower case, and `*` crosses folders."""

    shown: str  # where Baton's own roles put it
    existing: tuple[str, ...] = ()
    written: tuple[str, ...] = ()  # these count only if the step itself wrote them


_PRD = ("docs/prd*.md",)
_ARCHITECTURE = ("docs/architecture*.md", "docs/*-architecture.md")

_FRONT_END = re.compile(
    r"(?<![a-z])(?:front[- ]?end|(?<!command.line )(?:user interface|ui)|gui|web ?(?:app|site|shop)|dashboard"
    r"|(?:mobile|ios|android|desktop) app|screens"
    r"|(?:landing|home|log-?in|admin|settings|product) (?:page|screen)"
    r"|(?-i:React|Vue|Svelte|Angular|Flutter|Electron)|next\.js|swiftui|tailwind)s?(?![a-z])"
    r"|前端|(?<!命令行)界面|网站|网页[版端]|页面|小程序|看板|管理后台|(?:手机|移动|桌面)(?:端|应用| ?app)",
    re.I,
)
_LEFT_OUT = re.compile(
    r"out[- ]of[- ]scope|non-?goals|not included|later|future|暂不|不做|负面清单|非目标|范围之?外", re.I
)
_DENIED = re.compile(
    r"\b(?:no|not|without|never|scrap\w+|crawl\w*|out of scope)\b|n't\b"
    r"|不[做要需含带用]|无(?![法线障缝])|没有|暂不|[抓爬]取",
    re.I,
)
_LATER = re.compile(
    r"\W*(?:none|no\b|(?:is |comes )?(?:later|not |out of scope)|无|暂不|不[做需]|以后)", re.I
)

WANTED = {
    "brief": Wanted("docs/project-brief.md", written=("docs/project-brief.md",)),
    "prd": Wanted("docs/prd/prd.md", _PRD),
    "front-end": Wanted("docs/front-end-spec.md", ("docs/front-end-spec*.md",)),
    "architecture": Wanted("docs/architecture.md", _ARCHITECTURE),
    # Orchestrix shards into docs/prd/ and docs/architecture/, where a PRD may be lying already.
    "shards": Wanted("docs/shards/", ("docs/shards/*", ".orchestrix-core/context/*"), ("docs/*/*.md",)),
    "survey": Wanted("docs/architecture.md", written=_ARCHITECTURE),
    "next-steps": Wanted("docs/prd/next-steps.md", written=("docs/*next-steps.md",)),
    "story": Wanted("docs/stories/", written=("*",)),
}


def stamps(project: Path, kind: str = "") -> dict[str, str]:
    """Every document that may be of this kind, and is not empty."""
    paths = stories.story_paths(project) if kind == "story" else _plans(project)
    found = ((path.relative_to(project).as_posix(), path.stat()) for path in paths)
    return {name: f"{info.st_mtime_ns}:{info.st_size}" for name, info in found if info.st_size}


def _plans(project: Path) -> list[Path]:
    paths = (path for top in _FOLDERS for path in (project / top).rglob("[!.]*"))
    return [path for path in paths if path.suffix.lower() in (".md", ".yaml", ".yml") and path.is_file()]


def snapshot(project: Path, kind: str) -> dict[str, str]:
    """What `find` needs to know of the time before a step."""
    return {
        name: stamp for name, stamp in stamps(project, kind).items() if _matches(name, WANTED[kind].written)
    }


def keep_copies(project: Path, kind: str, folder: Path) -> None:
    """Copy the documents that a step may write over. They may be the user's own, and in no commit."""
    wanted = WANTED[kind]
    patterns = () if kind in ("story", "shards") else (*wanted.existing, *wanted.written)
    for name in stamps(project):
        if _matches(name, patterns) and not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(project / name, folder / name)


def replaced(project: Path, folder: Path) -> list[Path]:
    """Those of the copies in `folder` whose document has changed since."""
    copies = sorted(path for path in folder.rglob("*") if path.is_file())
    pairs = ((copy, project / copy.relative_to(folder)) for copy in copies)
    return [copy for copy, path in pairs if not (path.is_file() and path.read_bytes() == copy.read_bytes())]


def find(project: Path, kind: str, before: Stamps | None = None) -> list[Path]:
    """The documents of this kind. Without `before`, nothing counts as newly written."""
    wanted = WANTED[kind]
    return [
        project / name
        for name, stamp in sorted(stamps(project, kind).items())
        if _matches(name, wanted.existing)
        or (before is not None and before.get(name) != stamp and _matches(name, wanted.written))
    ]


def of_planning(project: Path, before: Stamps | None, all_of_them: bool) -> list[str]:
    """The documents that have changed since `before`, stories apart. `all_of_them` adds those kept."""
    now, story_files = stamps(project), stamps(project, "story")
    names = {name for name in now if before is not None and before.get(name) != now[name]}
    if all_of_them:
        patterns = (
            WANTED["brief"].shown,
            *(found for wanted in WANTED.values() for found in wanted.existing),
        )
        names.update(name for name in now if _matches(name, patterns))
    return sorted(names.difference(story_files))


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name.lower(), pattern) for pattern in patterns)


def brief_path(project: Path) -> Path:
    usual = WANTED["brief"].shown
    return project / next((name for name in stamps(project) if name.lower() == usual), usual)


def brief_digest(project: Path) -> str:
    return hashlib.sha256(read_result(brief_path(project)).text.encode()).hexdigest()


def starter(project: Path, lang: str) -> str:
    return render("project/project-brief.md", lang, "brief", name=project.name) + "\n"


def shown(project: Path, kind: str) -> Path:
    """Where a step should put this kind of document."""
    folders = stories.story_folders(project) if kind == "story" else []
    return folders[0] if folders else project / WANTED[kind].shown


def own_words(project: Path) -> str:
    """The brief or, in a project that has none, the PRD: they show which language the user writes."""
    paths = [path for path in (brief_path(project), *find(project, "prd")) if path.is_file()]
    return read_text(paths[0], "document") if paths else ""


def check_brief(project: Path) -> None:
    """Refuse a brief that is missing, or that says nothing beyond the starter."""
    path = brief_path(project)
    if not path.exists():
        raise BatonError(f"{path} does not exist. Write it, or start one with `project init`.")
    if not is_filled_in(project):
        raise BatonError(f"the project brief {path} has not been filled in. Say there what to build.")


def is_filled_in(project: Path) -> bool:
    path, given = brief_path(project), _lines(starter(project, "en")) | _lines(starter(project, "zh"))
    return path.exists() and bool(_lines(read_text(path, "project brief")) - given)


def has_front_end(project: Path) -> bool:
    """Whether the brief asks for screens. What it rules out does not count."""
    text = read_text(brief_path(project), "project brief")
    left_out = 0  # under a heading such as "Out of scope": that heading's level
    for line in outline(without_comments(plain_spaces(printable(text)))):
        if line.level and not 0 < left_out < line.level:
            left_out = line.level if _LEFT_OUT.search(line.text) else 0
        if left_out or line.level or line.code is not None:
            continue
        for clause in re.split(r"[.;!?](?:\s|$)|[。；！？，]|\bbut\b", line.text):
            named = _FRONT_END.search(clause)
            if (
                named
                and not _DENIED.search(clause[: named.start()])
                and not _LATER.match(clause[named.end() :])
            ):
                return True
    return False


def _lines(text: str) -> set[str]:
    return {"".join(line.split()).casefold() for line in text.split("\n")}
