"""LEARNINGS.md: what one agent found out, for all the others."""

from __future__ import annotations

import time
from pathlib import Path

from baton.base.errors import BatonError
from baton.base.files import MIB, read_text, write_text
from baton.base.results import read_result
from baton.base.templates import render
from baton.base.text import one_line
from baton.core.store.run import Run

NAME = "LEARNINGS.md"


def path_of(run: Run) -> Path:
    return run.folder / NAME


def start(run: Run, earlier: list[Path]) -> None:
    """Begin with what the earlier teams of these projects learnt."""
    texts = [read_result(folder / NAME).text for folder in earlier]  # a damaged one gives none
    entries = dict.fromkeys(entry.strip() for text in texts for entry in text.split("\n## ")[1:])
    _write(run, "\n\n## ".join([render("team/learnings.md", run.lang, "heading"), *entries]))


def add(run: Run, by: str, title: str, problem: str, solution: str, applies: str) -> None:
    """Under the run's lock, so that many agents can add at once. A repeated entry is kept once."""
    given = {"problem": problem, "solution": solution, "applies": applies}
    heading = f"## [{time.strftime('%Y-%m-%d', time.localtime(run.now()))}] {one_line(title, 2000)} ({by})"
    lines = [
        render("team/learnings.md", run.lang, key, text=one_line(text, 4000))
        for key, text in given.items()
        if text.strip()
    ]
    entry = "\n".join([heading, *lines])
    with run.change():
        if not path_of(run).exists():
            start(run, [])
        text = read_text(path_of(run), "learnings file", 2 * MIB).rstrip()
        if len(text.encode()) > MIB:
            raise BatonError(
                f"{path_of(run)} is over the limit of 1 MiB. Remove entries that are out of date."
            )
        if f"\n{entry}\n\n" not in f"{text}\n\n":
            _write(run, f"{text}\n\n{entry}")
            run.log("learned", by=by, title=one_line(title))


def _write(run: Run, text: str) -> None:
    write_text(path_of(run), text + "\n")
