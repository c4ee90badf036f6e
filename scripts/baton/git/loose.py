"""The files of a checkout that its commit does not hold, without those that any build makes again."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from baton import git
from baton.base.results import fingerprint

# A commit can take only a change. "stray" is a new file in a submodule; "submodule" is an edit or a commit.
# "output" is an ignored file in a folder such as build/, which is probably but not surely a build's.
Kind = Literal["change", "ignored", "output", "stray", "submodule", "nested"]

# Never anyone's work, even in a repository that forgets to ignore them.
_LITTER = re.compile(r"__pycache__|node_modules|\.DS_Store|\.coverage|\.(?:pytest|mypy|ruff)_cache|.+\.pyc")
_IGNORED_LITTER = re.compile(
    r"\.(?:cache|next|nuxt|turbo|svelte-kit|parcel-cache|nyc_output|gradle|tox|nox|hypothesis|dart_tool|build)"
    r"|\.eslintcache|\.coverage\..+|coverage\.xml|htmlcov|Thumbs\.db|settings\.local\.json"
    r"|.+\.(?:egg-info|tsbuildinfo|log|pid|swp|o|obj|a|so|dylib|dll|exe|class|pyo|pyd)"
)
# A build's output, if a build file is beside it. Elsewhere a stock .gitignore has caught source.
_OUTPUT = ("build", "_build", "dist", "out", "target", "coverage", "obj")
_BUILD_FILES: tuple[str, ...] = (
    "package.json",
    "pyproject.toml",
    "pom.xml",
    "build.gradle*",
    "Makefile",
    "CMakeLists.txt",
)
_BUILD_FILES += ("setup.py", "go.mod", "*.csproj", "pubspec.yaml", "mix.exs", "conf.py", "meson.build")


class Loose(NamedTuple):
    kind: Kind
    stamp: str  # changes when the file is written
    is_staged: bool  # the index has it as it is


def files(folder: Path, pins: Mapping[str, str]) -> dict[str, Loose]:
    """By path. `pins` has the commit at which each submodule was checked out."""
    return {
        path: Loose(kind, fingerprint(folder / path), is_staged)
        for path, kind, is_staged in _find(folder, "", pins)
    }


def is_cache(path: str) -> bool:
    return any(map(_LITTER.fullmatch, path.split("/")))


def submodules(folder: Path) -> list[str]:
    entries = git.listed(folder, "ls-files", "--stage")
    return list(dict.fromkeys(entry.partition("\t")[2] for entry in entries if entry.startswith("160000")))


def pins(top: Path, prefix: str = "") -> dict[str, str]:
    found: dict[str, str] = {}
    for name in submodules(top / prefix):
        if (top / prefix / name / ".git").exists():
            found |= {prefix + name: git.head(top / prefix / name), **pins(top, f"{prefix}{name}/")}
    return found


def _find(top: Path, prefix: str, pins: Mapping[str, str]) -> Iterator[tuple[str, Kind, bool]]:
    options = ("--porcelain", "--no-renames", "-uall", "--ignored=matching", "--ignore-submodules=dirty")
    for entry in git.listed(top / prefix, "status", *options):
        code, path = entry[:2], prefix + entry[3:]
        if code in ("??", "!!") and _is_litter(top, path, ignored=code == "!!"):
            continue
        if code == "!!":
            kind: Kind = "output" if _is_output(top / path) else "ignored"
            yield from ((name, kind, False) for name in _under(top, path))
        elif path.endswith("/"):  # git lists the files of every other folder
            yield path.rstrip("/"), "nested", False
        else:
            yield path, "change" if not prefix else "stray" if code == "??" else "submodule", code[1] == " "
    for name in submodules(top / prefix):
        yield from _in_submodule(top, prefix + name, pins)


def _in_submodule(top: Path, path: str, pins: Mapping[str, str]) -> Iterator[tuple[str, Kind, bool]]:
    folder = top / path
    if not (folder / ".git").exists():  # git does not look into one that is not checked out
        yield from ((name, "stray", False) for name in _under(top, f"{path}/"))
        return
    known = [pins[path]] if path in pins else []
    declared = git.ask(top, "config", "-f", ".gitmodules", "--get-regexp", r"\.path$") or ""
    if not known and f" {path}\n" not in f"{declared}\n":
        yield path, "nested", False
    elif git.ask(folder, "rev-list", "-1", "HEAD", "--not", "--remotes", "--tags", *known):
        yield path, "submodule", False  # a commit that no clone could fetch
    yield from _find(top, f"{path}/", pins)


def _under(top: Path, path: str) -> Iterator[str]:
    if not path.endswith("/"):
        yield path
    for parent, folders, names in os.walk(top / path) if path.endswith("/") else ():
        here = Path(parent).relative_to(top).as_posix()
        folders[:] = [name for name in folders if not _is_litter(top, f"{here}/{name}/", ignored=True)]
        yield from (f"{here}/{name}" for name in names if not _is_litter(top, f"{here}/{name}", ignored=True))


def _is_output(folder: Path) -> bool:
    return folder.name in _OUTPUT and any(any(folder.parent.glob(name)) for name in _BUILD_FILES)


def _is_litter(top: Path, path: str, ignored: bool) -> bool:
    file = top / path
    if is_cache(path) or (ignored and _IGNORED_LITTER.fullmatch(file.name)):
        return True
    folders = (file, top / path.partition("/")[0])
    return any(os.path.exists(folder / sign) for folder in folders for sign in ("CACHEDIR.TAG", "pyvenv.cfg"))
