"""Where a batch's items come from, and where they may go."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Sequence
from itertools import islice, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from baton.base.errors import BatonError
from baton.base.patterns import pattern
from baton.core.store.model import Task
from baton.core.store.run import MAX_TASKS
from baton.core.work.shareable import shareable_files

if TYPE_CHECKING:
    from baton.core.plan.fields import Fields

PLACE = pattern(r"\{\{ ?item ?\}\}", re.I)
MAX_ITEM = 2000  # characters

_FORMS = 'a list of texts, {"files": "reports/*.csv"} or {"from": "TASK"}'


class Source(NamedTuple):
    """One of `items`, `files` and `task` says it."""

    items: Sequence[str] = ()
    files: str = ""  # a pattern
    folder: str = ""  # where a relative pattern starts
    task: str = ""  # in small letters


def read(fields: Fields) -> Source:
    from baton.core.plan.fields import Fields

    value, where = fields.given["each"], f"each in {fields.where}"
    if isinstance(value, list):
        fields.given["each"] = [str(item) if type(item) in (int, float) else item for item in value]
        items = fields.texts("each", "texts")
        if len(items) >= MAX_TASKS or any(len(item) > MAX_ITEM or "\0" in item for item in items):
            raise BatonError(
                f"{where} takes under {MAX_TASKS:,} items of up to {MAX_ITEM:,} characters each."
            )
        return Source(items)
    given = Fields(value, ("files", "from"), where) if isinstance(value, dict) else None
    if not given or len(given.given) != 1:
        raise BatonError(f"{where} must be {_FORMS}.")
    if "from" in given.given:
        return Source(task=given.text("from").casefold())
    given.text("files")
    return Source(files=given.path("files"), folder=os.getcwd())


def check_places(task: Task, source: Source) -> None:
    """A worker's words, and the names of files, must never pick a path or reach a shell."""
    where = f"the task {task.id!r}"
    if source.task and any(
        map(PLACE.search, (task.expect, task.output, *task.check, task.review.get("prompt", "")))
    ):
        raise BatonError(
            f"{where} gets its items from a worker, so {{{{item}}}} can stand only in `prompt` and `title`. "
            "Each item gets an `output` of its own anyway, and a check has the item in BATON_ITEM."
        )
    if source.files and any(PLACE.search(word) and " " in PLACE.sub("", word) for word in task.check):
        raise BatonError(
            f'{where} would put a file\'s name into a script. Write "$BATON_ITEM" there instead.'
        )
    if source.files and not task.after and not os.path.isdir(top_of(source)):
        raise BatonError(
            f"{where} looks for files in {str(top_of(source))[:300]!r}, which is no folder. Correct the path."
        )


def fill(text: str, item: str) -> str:
    return PLACE.sub(lambda _: item, text)


def path_of(source: Source, item: str) -> Path:
    return Path(source.folder, item)


def files(source: Source, runs: Path) -> list[str]:
    """The matching files, named as the pattern names them. Those of Baton's own `runs` are left out."""
    given, top = os.path.expanduser(source.files), top_of(source)
    whole = os.path.join(glob.escape(source.folder), given)
    whole = os.path.join(whole, "*") if os.path.isdir(whole) else whole
    found = (path for path in map(Path, glob.iglob(whole, recursive=True)) if path.is_file())
    if not top.is_relative_to(runs):
        found = (path for path in found if not (path.is_relative_to(runs) and path.parent != runs))
    # An ignored file, such as prod.env, goes to an agent only if the pattern names its folder and its kind.
    if "**" in whole or whole.endswith("*"):
        shareable = set(shareable_files(top, is_users=True))
        found = (path for path in found if path in shareable)
    paths = islice(found, MAX_TASKS + 1)
    names = (path if os.path.isabs(given) else path.relative_to(source.folder) for path in paths)
    return sorted((name.as_posix() for name in names), key=in_natural_order)


def top_of(source: Source) -> Path:
    """The folder under which the pattern can match."""
    parts = Path(os.path.expanduser(source.files)).parts
    top = Path(source.folder, *takewhile(lambda part: not re.search(r"[*?[]", part), parts))
    return top.parent if top.is_file() else top


def in_natural_order(name: str) -> list[str]:
    """So that store-2 comes before store-10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
