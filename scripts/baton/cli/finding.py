"""Which run a command means when it names none, and finding a run by its words.

All of an agent's chats share one folder of runs, and `/new` makes its model forget them. So in a chat,
`--from` takes the place of RUN: it picks among the runs that this chat started.
"""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from baton.base.errors import BatonError
from baton.base.shell import command, in_exec
from baton.base.text import one_line
from baton.core.store.folders import find_run, run_folders
from baton.core.store.run import Run
from baton.core.work import answer
from baton.core.work.results import result_text
from baton.driver.chat.origin import ThisChat, chat_of

RECENT, NAMED = 200, 3  # runs that are looked at for a command with no RUN, and that a note names


def add_sender(parser: argparse.ArgumentParser) -> None:
    about = "in a chat, your session key: only this chat's runs are meant"
    parser.add_argument("--from", dest="sender", metavar="SESSION", help=about)


def chosen_run(args: argparse.Namespace, prefers: Sequence[str] = (), answers: bool = False) -> Run:
    """The run that RUN names, or else the latest.

    In a chat that is the chat's latest in the first of the states `prefers` that any is in. A command that
    `answers` a question does not guess between two runs that wait.
    """
    if args.run or not args.sender:
        run = find_run(args.run, args.out)
        if not args.run and in_exec() and chat_of(run):
            raise BatonError(
                "the latest run may be another chat's. Give RUN, or `--from` with your session key."
            )
        return run
    chat = ThisChat(args.sender)
    runs = [run for run in _recent(args.out) if chat.started(run)]
    if not runs:
        raise BatonError("this chat has started no run. `list --from` shows any that belong to no chat.")
    waiting = [run for run in runs if run.state == "needs_user"]
    if answers and len(waiting) > 1:
        which = "; ".join(map(_about, waiting[:NAMED]))
        raise BatonError(f"{len(waiting)} runs wait for the user, so give RUN. Ask if unsure: {which}")
    preferred = (run for state in prefers for run in runs if run.state == state)
    return Run(next(preferred, runs[0]).folder)


def others_open(args: argparse.Namespace, chosen: Run) -> list[str]:
    """Notes on the runs that a command with no RUN might have meant as well."""
    if args.run:
        return []
    if args.sender:
        chat = ThisChat(args.sender)
        others = [run for run in _recent(args.out) if not run.ended and chat.started(run)]
    else:
        others = [run for run in _recent(args.out) if run.state == "needs_user" and not chat_of(run)]
    return [
        f"Another run {'waits for the user' if run.questions() else 'is going on'}: {_about(run)}. "
        f"To see it: {command('orchestrate', 'wait', run.folder, '--timeout', 0)}"
        for run in [run for run in others if run.folder != chosen.folder][:NAMED]
    ]


def with_words(runs: Sequence[Run], text: str) -> list[Run]:
    """The runs that have every word of the text. Those whose goal has them come first.

    Chinese has no spaces. So if no run has a word such as 出海调研, its halves 出海 and 调研 will do.
    """
    words = text.casefold().split()
    if not words:
        raise BatonError("--find needs a word to look for.")
    halves = re.findall(r"[\u4e00-\u9fff]{2}|[^\s\u4e00-\u9fff]+", text.casefold())
    for wanted in [words] if halves in (words, []) else [words, halves]:
        by_goal = [run for run in runs if _has_all(wanted, run.goal)]
        found = by_goal + [run for run in runs if run not in by_goal and _has_all(wanted, _all_text(run))]
        if found:
            return found
    return []


def _has_all(words: Sequence[str], text: str) -> bool:
    text = text.casefold()
    return all(word in text for word in words)


def _all_text(run: Run) -> str:
    done = (task for task in run.work() if task.state == "done")
    return "\n".join([run.goal, answer.text(run) or "", *(result_text(run, task) for task in done)])


def _recent(out: str | None) -> Iterator[Run]:
    return readable(run_folders(out)[::-1][:RECENT])


def readable(folders: Sequence[Path]) -> Iterator[Run]:
    """The runs that are not damaged. They are closed, and only to be looked at."""
    for folder in folders:
        with suppress(BatonError):
            run = Run(folder)
            run.close()
            yield run


def _about(run: Run) -> str:
    return f"{run.folder.name} ({one_line(run.goal, 120)!r})"
