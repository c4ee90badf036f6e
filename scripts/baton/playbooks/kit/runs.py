"""Finding a playbook's runs again, and going on with one.

Each playbook lists its runs where its user will look for them: a project in `.baton/local/runs`, a team in
the repository's `.git/baton/`, a room in `room.json`, and reminders in a folder of their own.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from baton.base.errors import BatonError
from baton.core.store.folders import is_run
from baton.core.store.run import Run
from baton.driver.arguments import budget_of


def readable(folders: Iterable[Path]) -> Iterator[Run]:
    """The runs in these folders. One that is gone or damaged must not keep the user from starting anew."""
    for folder in filter(is_run, folders):
        try:
            run = Run(folder)
        except BatonError:
            continue
        yield run


@contextmanager
def continuing(run: Run, args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """Apply the options of a command that goes on with a run: they are often the cure for its failure.

    The block gets a copy of the run's settings. What it changes there is stored, unless it raises.
    """
    with run.change():
        settings = dict(run.settings)
        yield settings
        for key, value in settings.items():
            if value != run.settings.get(key):
                run.put(key, value)
    renew_cost_options(run, args)


def renew_cost_options(run: Run, args: argparse.Namespace) -> None:
    """Take a new --notify or budget."""
    with run.change():
        run.notify = args.notify or run.notify
        if budget_of(args):
            run.budget = {**run.budget, **budget_of(args)}
            run.unask("budget")  # it is asked again if the new one is spent too
