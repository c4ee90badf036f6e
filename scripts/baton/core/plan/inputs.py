"""Files that a plan brings with it: its inputs, and results of earlier runs. Each is copied into the run."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from baton.base.errors import BatonError, suggest
from baton.base.files import MIB, plain_files
from baton.base.results import read_result
from baton.core.store.folders import find_run, run_folders
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.work import results

MAX_INPUT, MAX_INPUTS = 100 * MIB, 500
MAX_TRAVELLING = 256 * 1024  # bytes of a file that must travel inside a brief
LAST_RUNS = 50  # how far back `last:` looks


class Inputs:
    """Checks each file now, and lists the copies to make once the whole plan has been accepted."""

    def __init__(self, out: str | Path | None = None, run: Run | None = None, conversation: str = "") -> None:
        self.files: dict[str, Path] = {}  # sources, by their names in the run's folder
        self._out, self._run = out, run
        self._conversation = run.conversation if run else conversation
        self._names: dict[Path, str] = {}
        copies = run.folder.glob("inputs/**/*") if run else ()
        self._taken = {path.relative_to(run.folder).as_posix().casefold() for path in copies if run}

    def named(self, paths: Iterable[str]) -> list[str]:
        """The names in the run of these files, and of the files in these folders."""
        kept = []
        for given in paths:
            path = Path(os.path.expanduser(given))
            if os.path.isdir(path):
                kept += self._folder(path.resolve(), given)
            elif os.path.isfile(path):
                kept.append(self._file(path, path.name))
            else:
                raise BatonError(
                    f"the input {given[:300]!r} is not a file or a folder. Correct the path; "
                    f"relative paths start at {os.getcwd()}."
                )
        return kept

    def _folder(self, top: Path, given: str) -> list[str]:
        """Hidden files stay behind, since one such as .env may hold secrets."""
        files = (path for path in plain_files(top) if not path.name.startswith("."))
        kept = [self._file(path, path.relative_to(top.parent).as_posix()) for path in files]
        if not kept:
            raise BatonError(f"the input {given[:300]!r} is a folder with no files. Correct the path.")
        return kept

    def _file(self, path: Path, name: str) -> str:
        if not os.access(path, os.R_OK):
            raise BatonError(f"the input {str(path)!r} cannot be read. Check its permissions.")
        if path.stat().st_size > MAX_INPUT:
            raise BatonError(
                f"the input {str(path)!r} is over the limit of 100 MiB. Give its path in the prompt."
            )
        return self._keep(path.resolve(), name)

    def earlier(self, reference: str) -> list[str]:
        """The result and the artifacts of RUN:TASK, or of each agent that had that task."""
        run_name, _, name = reference.rpartition(":")
        run, kept = self._earlier_run(run_name, name), []
        for task in _tasks_named(run, name):
            if task.state != "done":
                raise BatonError(
                    f"{task.id} of the run {run.folder.name} is {task.state}, so it has no result. "
                    "Finish it first, or take it out of `after`."
                )
            if run.result_of(task).is_file() and not run.result_of(task).is_symlink():
                kept.append(self._keep(run.result_of(task), f"{task.id}.md"))
            kept += (self._keep(path, path.name) for path in results.artifacts(run, task))
        return kept

    def check_travels(self, name: str, agent: str) -> None:
        """An agent that cannot read files gets their text in its brief."""
        path = self.files.get(name) or (self._run.folder / name if self._run else Path(name))
        file = read_result(path)
        if file.problem or "\0" in file.text or path.stat().st_size > MAX_TRAVELLING:
            raise BatonError(
                f"{agent} cannot read files, so {path.name} must travel in its brief, which takes only UTF-8 "
                "text of up to 256 KiB. Copy the file to that machine, and give its path in the prompt."
            )

    def _keep(self, source: Path, name: str) -> str:
        if source not in self._names:
            if len(self.files) >= MAX_INPUTS:
                raise BatonError(f"the plan has over {MAX_INPUTS} inputs. Give their path in the prompt.")
            name = f"inputs/{name}"
            stem, suffix, count = *os.path.splitext(name), 1
            while name.casefold() in self._taken:
                count += 1
                name = f"{stem}-{count}{suffix}"
            self._taken.add(name.casefold())
            self._names[source] = name
            self.files[name] = source
        return self._names[source]

    def _earlier_run(self, run_name: str, name: str) -> Run:
        is_last = run_name.casefold() == "last"
        seen: list[str] = []
        for run in self._latest_runs() if is_last else [find_run(run_name, self._out)]:
            run.close()
            if _tasks_named(run, name):
                return run
            seen = seen or list(run.tasks)
        where = "no earlier run has a" if is_last else f"the run {run_name} has no"
        fix = (
            suggest(name, seen)
            or "Take it out of `after`, or pass --out with the folder that holds that run."
        )
        raise BatonError(f"{where} task {name[:80]!r}. {fix}")

    def _latest_runs(self) -> Iterator[Run]:
        """This conversation's own come first, since all of an agent's chats share one folder."""
        others = []
        for folder in run_folders(self._out)[: -LAST_RUNS - 1 : -1]:
            try:
                run = Run(folder)
            except BatonError:
                continue  # a damaged run must not block new work
            run.close()
            if not self._conversation or run.conversation == self._conversation:
                yield run
            else:
                others.append(run)
        yield from others


def _tasks_named(run: Run, name: str) -> list[Task]:
    wanted = name.casefold()
    found = (task for task in run.tasks.values() if wanted in (task.id.casefold(), task.group.casefold()))
    return [task for task in found if not (task.dropped and task.group)] if wanted else []
