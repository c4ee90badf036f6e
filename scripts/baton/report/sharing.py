"""What leaves a run's folder: the document under a name that says what it is, and the workers' files."""

from __future__ import annotations

import filecmp
import itertools
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from baton.base.errors import BatonError
from baton.base.files import is_device
from baton.base.results import fingerprint
from baton.base.stored import State, StoredRecord
from baton.base.text import one_line, width
from baton.base.words import Words
from baton.core.store.folders import in_installed_skill
from baton.core.store.run import Run
from baton.core.work import answer, results

TITLE_COLUMNS = 60
_CLAUSE_END = re.compile(r"[：，。；！？]|[:,.;!?](?= |$)")

say = Words(
    {
        "saved": ("Saved", "已保存"),
        "and_files": (", with {count} more file(s) beside it", "，同一文件夹里另有 {count} 个文件"),
        "not_saved": ("Not saved", "未能保存"),
        "why_not": (
            "{folder} could not be written to ({why}). Name another folder.",
            "无法写入 {folder}（{why}），请换一个文件夹。",
        ),
    }
).say


class Saving(NamedTuple):
    ended_at: float = 0.0  # which ending of the run was saved
    folder: str = ""
    name: str = ""  # of the document there
    fingerprint: str = ""  # of the same, to tell whether the user has changed it
    others: int = 0
    problem: str = ""
    basis: str = ""  # which results it has: see `answer.basis`


class Saved(State):
    last = StoredRecord("saved", Saving())


def title_of(goal: str) -> str:
    """A short goal whole, and of a long one its first clauses or words."""
    goal = one_line(goal, 2000).rstrip("。.")
    if width(goal) <= TITLE_COLUMNS:
        return goal
    for breaks in (_CLAUSE_END, re.compile(" "), re.compile("")):
        starts = (goal[: found.start()] for found in breaks.finditer(goal[: TITLE_COLUMNS + 1]))
        fitting = [start for start in starts if TITLE_COLUMNS // 5 <= width(start) <= TITLE_COLUMNS]
        if fitting:
            return fitting[-1]
    return goal[:TITLE_COLUMNS]  # it is all marks that take no room


def document_path(run: Run) -> Path:
    """The copy of report.docx that is attached and saved. Its name has only what every system takes."""
    name = " ".join(re.sub(r"[^\w.+-]", " ", title_of(run.goal)).split()).strip(".+- ")
    return run.folder / "document" / f"{'report' if not name or is_device(name) else name}.docx"


def destination(given: str) -> Path:
    """The folder that the user named, once it is known that files can be put there."""
    folder = Path(os.path.abspath(os.path.expanduser(given)))
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path) or path == path.parent)
    if in_installed_skill(folder):
        raise BatonError(
            f"{folder} is inside the installed skill, which an update replaces. Name another folder."
        )
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise BatonError(
            f"cannot save to {folder}: {nearest} is not a folder that you can write to. Name another."
        )
    return folder


def save(run: Run, folder: Path, document: Path | None = None) -> list[Path]:
    """Copy the document and the finished tasks' files. Returns where each now is. Hold the run's lock.

    `document` is what a playbook has made in place of the report.
    """
    saved, document = Saved(run), document or document_path(run)
    files = [(document, Path(document.name)), *_artifacts(run)]
    try:
        _take_back_draft(run, folder)
        paths = [_copy(source, folder / name) for source, name in files]
    except OSError as error:
        saved.last = Saving(run.ended_at, str(folder), problem=str(error.strerror))
        raise BatonError(f"cannot save to {folder}: {error.strerror}. Name another folder.") from None
    name, others = paths[0].name, len(paths) - 1
    saved.last = Saving(
        run.ended_at, str(folder), name, fingerprint(paths[0]), others, basis=answer.basis(run)
    )
    return paths


def _take_back_draft(run: Run, folder: Path) -> None:
    """The answer may be worded just after the last result, when the document is saved without it."""
    last = Saved(run).last
    is_draft = (last.basis, last.folder) == (answer.basis(run), str(folder)) and answer.is_settled(run)
    if is_draft and last.name and fingerprint(folder / last.name) == last.fingerprint:
        (folder / last.name).unlink()


def saved_section(run: Run) -> list[tuple[str, list[str]]]:
    """Where the user finds what was saved of this ending, or why it is not there."""
    last, lang = Saved(run).last, run.lang
    if not last.folder or last.ended_at != run.ended_at:
        return []
    if last.problem:
        return [(say(lang, "not_saved"), [say(lang, "why_not", folder=last.folder, why=last.problem)])]
    others = say(lang, "and_files", count=last.others) if last.others else ""
    return [(say(lang, "saved"), [f"{Path(last.folder, last.name)}{others}"])]


def _artifacts(run: Run) -> Iterator[tuple[Path, Path]]:
    for task in run.tasks.values():
        if task.state == "done" and not task.chore:
            top = run.artifacts_folder(task)
            yield from ((path, path.relative_to(top)) for path in results.all_artifacts(run, task))


def _copy(source: Path, wanted: Path) -> Path:
    """Never over another file. Saving twice makes no second copy."""
    wanted.parent.mkdir(parents=True, exist_ok=True)
    numbered = (wanted.with_name(f"{wanted.stem} ({number}){wanted.suffix}") for number in itertools.count(2))
    for path in itertools.chain([wanted], numbered):
        if path.is_file() and filecmp.cmp(source, path, shallow=False):
            break
        if not os.path.lexists(path):
            with open(source, "rb") as original, open(path, "xb") as copy:
                shutil.copyfileobj(original, copy)
            break
    return path
