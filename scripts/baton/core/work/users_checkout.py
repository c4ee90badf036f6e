"""The hook that keeps a copy of the user's uncommitted work before an agent may write beside it."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from baton.base.errors import BatonError
from baton.base.shell import line
from baton.base.stored import State, Stored
from baton.base.text import one_line
from baton.base.words import Words
from baton.core.playbook import Hook, Outcome
from baton.core.store.model import Task
from baton.core.store.run import Run

if TYPE_CHECKING:
    from baton.core.transport import Transports
    from baton.git.uncommitted import Copy

say = Words(
    {
        "title": ("Your uncommitted work", "你未提交的改动"),
        "no_copy": (
            "Baton could not keep a copy of the uncommitted work in {checkout}: {error} "
            "Commit that work, then retry. The task then starts without a copy.",
            "无法为 {checkout} 里未提交的改动留副本：{error} "
            "请先提交这些改动再重试，届时任务将在没有副本的情况下开始。",
        ),
        "gone": (
            "Uncommitted work of yours in {checkout} has been undone or deleted during this run: {files}. "
            "This puts those files back as they were: {command}",
            "运行期间，你在 {checkout} 里未提交的改动被撤销或删除了：{files}。"
            "用这条命令可以把这些文件恢复原样：{command}",
        ),
        "too_large": (
            "These uncommitted files in {checkout} have changed, and were too large to copy: {files}",
            "{checkout} 里这些未提交的文件被改动或删除了，它们太大，没有留副本：{files}",
        ),
    }
).say


class Copies(State):
    live = Stored["Mapping[str, Copy]"]("uncommitted", {})  # by checkout, until the run ends
    made = Stored("uncommitted_copies", 0)
    refused = Stored[Sequence[str]]("uncommitted_refused", [])  # the checkouts that could not be copied
    losses = Stored[Mapping[str, Sequence[str]]]("uncommitted_losses", {})  # lines for the user, by copy


def checkout_around(folder: str | Path) -> str:
    """The top of the git checkout that a folder is in. Empty if there is none."""
    real = Path(folder).resolve()
    return next((str(top) for top in (real, *real.parents) if _is_checkout(top)), "")


def _is_checkout(top: Path) -> bool:
    """In a worktree `.git` is a file. An empty folder of that name is no repository."""
    return os.path.isfile(top / ".git") or os.path.isfile(top / ".git/HEAD")


def written_folder(run: Run, transports: Transports, task: Task) -> Path | None:
    """The folder of the user's in which the task's agent may write. A resident agent has its own."""
    spec = run.spec(task)
    transport = transports(spec["via"])
    if not (transport.starts_agent(spec) or transport.has_window(spec)) or not transport.may_write(spec):
        return None
    folder = transport.folder(spec)
    return None if not folder or folder.resolve().is_relative_to(run.folder.resolve()) else folder


class UsersCheckout(Hook):
    def __init__(self, run: Run, transports: Transports | None) -> None:
        super().__init__(run)
        self.transports, self.copies = transports, Copies(run)

    def prepare(self, task: Task) -> Task | None:
        """The copy is made under the run's lock, as it takes one `git status` and is limited in size."""
        run, copies = self.run, self.copies
        folder = written_folder(run, self.transports, task) if self.transports else None
        checkout = checkout_around(folder) if folder else ""
        if not checkout or checkout in copies.live or checkout in copies.refused:
            return task
        from baton.git import uncommitted

        try:
            copy = uncommitted.keep(checkout, f"{run.token}-{copies.made + 1}")
        except (BatonError, OSError) as error:
            with run.change():
                copies.refused = [*copies.refused, checkout]
                run.hold(task.id, say(run.lang, "no_copy", checkout=checkout, error=error))
            return None
        with run.change():
            copies.live, copies.made = {**copies.live, checkout: copy}, copies.made + 1
        return task

    def review(self, task: Task, outcome: Outcome) -> Outcome | None:
        self._find_losses()
        return outcome

    def ending(self) -> None:
        if self.copies.live:
            from baton.git import uncommitted

            self._find_losses()
            for copy in self.copies.live.values():
                with suppress(OSError):
                    uncommitted.discard_unchanged(copy)
            self.copies.live = {}

    def _find_losses(self) -> None:
        for copy in self.copies.live.values():
            from baton.git import uncommitted

            with suppress(BatonError, OSError):  # as when the checkout itself has gone
                said = self._said(copy, *uncommitted.collect_lost(copy))
                self.copies.losses = {**self.copies.losses, copy["folder"]: said}

    def _said(self, copy: Copy, kept: Sequence[str], too_large: Sequence[str]) -> list[str]:
        lost, checkout = os.path.join(copy["folder"], "lost"), copy["checkout"]
        words = (
            ["robocopy", lost, checkout, "/E"]
            if sys.platform == "win32"
            else ["cp", "-RP", f"{lost}/.", checkout]
        )
        return [
            say(
                self.run.lang,
                key,
                checkout=checkout,
                files=one_line(", ".join(paths), 600),
                command=line(words),
            )
            for key, paths in (("gone", kept), ("too_large", too_large))
            if paths
        ]

    def notices(self) -> Sequence[str]:
        return [said for lines in self.copies.losses.values() for said in lines]

    def sections(self) -> Sequence[tuple[str, Sequence[str]]]:
        return [(say(self.run.lang, "title"), self.notices())] if self.notices() else []
