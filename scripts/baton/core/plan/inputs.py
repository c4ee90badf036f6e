"""Files that a plan brings with it: its inputs, and results of earlier runs. Each is copied into the run."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from baton.base.errors import BatonError, suggest
from baton.base.files import MIB, file_name
from baton.base.results import read_result
from baton.base.words import say
from baton.core.store.folders import find_run, run_folders
from baton.core.store.model import OPEN_STATES, Task
from baton.core.store.run import Run
from baton.core.work import results
from baton.core.work.shareable import shareable_files

MAX_INPUT, MAX_INPUTS = 100 * MIB, 500
MAX_TRAVELLING = 256 * 1024  # bytes of a file that must travel inside a brief
LAST_RUNS = 50  # how far back `last:` looks


class Inputs:
    """Checks each file now, and lists the copies to make once the whole plan has been accepted."""

    def __init__(
        self, lang: str, out: str | Path | None = None, run: Run | None = None, conversation: str = ""
    ) -> None:
        self.notes: list[str] = []  # for the user: where the run starts from less than the plan asked for
        self._lang = lang
        self.files: dict[str, Path] = {}  # sources, by their names in the run's folder
        self._out, self._run = out, run
        self._conversation = run.conversation if run else conversation
        self._places: dict[Path, str] = {}  # where each folder's files go, in the run's folder
        self._names: dict[tuple[Path, str], str] = {}  # by a file's source and the name that it asked for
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
                kept.append(self._file(path, f"inputs/{path.name}"))
            else:
                raise BatonError(
                    f"the input {given[:300]!r} is not a file or a folder. Correct the path; "
                    f"relative paths start at {os.getcwd()}."
                )
        return kept

    def _folder(self, top: Path, given: str) -> list[str]:
        if top not in self._places:
            self._places[top] = self._free_name(f"inputs/{top.name or 'root'}")
        kept = self._tree(top, shareable_files(top, is_users=True))
        if not kept:
            raise BatonError(
                f"the input {given[:300]!r} is a folder with no files, apart from any that are hidden or "
                "that git ignores. Correct the path, or name the files."
            )
        return kept

    def _tree(self, top: Path, files: Iterable[Path]) -> list[str]:
        return [self._file(path, f"{self._places[top]}/{path.relative_to(top).as_posix()}") for path in files]

    def _file(self, path: Path, name: str) -> str:
        if not os.access(path, os.R_OK):
            raise BatonError(f"the input {str(path)!r} cannot be read. Check its permissions.")
        if path.stat().st_size > MAX_INPUT:
            raise BatonError(
                f"the input {str(path)!r} is over the limit of 100 MiB. Give its path in the prompt."
            )
        return self._keep(path.resolve(), name)

    def earlier(self, reference: str, own_ids: Container[str]) -> list[str]:
        """The result and the artifacts of RUN:TASK, or of each agent that had that task.

        `own_ids` are the plan's own tasks, in small letters. A plan that has the task itself is run again and
        again, so it does without the earlier result where there is none yet.
        """
        run_name, _, name = reference.rpartition(":")
        if run_name.casefold() == "last":
            run = self._last_with_result(name, is_own=name.casefold() in own_ids)
        else:
            run = self._with_result(run_name, name)
        done = [task for task in _tasks_named(run, name) if task.state == "done"] if run else []
        return [kept for task in done if run for kept in self._delivered(run, task)]

    def _delivered(self, run: Run, task: Task) -> list[str]:
        result, top = run.result_of(task), run.artifacts_folder(task)
        kept = (
            [self._keep(result, f"inputs/{file_name(task.id)}.md")]
            if result.is_file() and not result.is_symlink()
            else []
        )
        if not results.artifacts(run, task):  # it lists only the first, and none of a folder that is a link
            return kept
        if top not in self._places:
            # They get a folder of their own where they would mix with other files of the same names.
            would_mix = task.group or any(
                f"inputs/{name}".casefold() in self._taken for name in os.listdir(top)
            )
            self._places[top] = self._free_name(f"inputs/{file_name(task.id)}") if would_mix else "inputs"
        return kept + self._tree(top, shareable_files(top))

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
        if (source, name) not in self._names:
            if len(self.files) >= MAX_INPUTS:
                raise BatonError(f"the plan has over {MAX_INPUTS} inputs. Give their path in the prompt.")
            kept = self._names[source, name] = self._free_name(*os.path.splitext(name))
            self.files[kept] = source
            self._taken.update(folder.as_posix().casefold() for folder in Path(kept).parents)
        return self._names[source, name]

    def _free_name(self, stem: str, suffix: str = "") -> str:
        """Take a name that no other input has, even on a disk that ignores letter case."""
        name, count = stem + suffix, 1
        while name.casefold() in self._taken:
            count += 1
            name = f"{stem}-{count}{suffix}"
        self._taken.add(name.casefold())
        return name

    def _with_result(self, run_name: str, name: str) -> Run:
        run = find_run(run_name, self._out)
        run.close()
        tasks = _tasks_named(run, name)
        if not tasks:
            raise _not_found(f"the run {run_name} has no", name, list(run.tasks))
        for task in tasks:
            if task.state != "done":
                raise _no_result(run, task)
        return run

    def _last_with_result(self, name: str, is_own: bool) -> Run | None:
        """The latest run that finished the task. One that failed is passed over, and the user is told."""
        seen: list[str] = []
        failed: Run | None = None
        for run in self._latest_runs():
            seen, tasks = seen or list(run.tasks), _tasks_named(run, name)
            # A failure is no reason to take another chat's result, which may be another person's.
            if failed and run.conversation != failed.conversation:
                continue
            unfinished = [task for task in tasks if task.state != "done"]
            for task in unfinished:
                if task.state in OPEN_STATES and run.state == "running" and not is_own:
                    raise _no_result(run, task)
            if len(unfinished) < len(tasks):
                for task in unfinished:
                    self._note("earlier_missing", task=task.id, run=run.folder.name)
                if failed:
                    self._note("earlier_older", task=name, failed=failed.folder.name, run=run.folder.name)
                return run
            failed = failed or (run if tasks else None)
        if is_own:
            self._note("earlier_none", task=name)
            return None
        if failed:
            raise _no_result(failed, _tasks_named(failed, name)[0])
        raise _not_found("no earlier run has a", name, seen)

    def _note(self, key: str, **values: str) -> None:
        self.notes.append(say(self._lang, key, **values))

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


def _not_found(where: str, name: str, known: list[str]) -> BatonError:
    fix = suggest(name, known) or "Take it out of `after`, or pass --out with the folder that holds that run."
    return BatonError(f"{where} task {name[:80]!r}. {fix}")


def _no_result(run: Run, task: Task) -> BatonError:
    return BatonError(
        f"{task.id} of the run {run.folder.name} is {task.state}, so it has no result. "
        "Finish it first, or take it out of `after`."
    )


def _tasks_named(run: Run, name: str) -> list[Task]:
    wanted = name.casefold()
    found = (task for task in run.tasks.values() if wanted in (task.id.casefold(), task.group.casefold()))
    return [task for task in found if not (task.dropped and task.group)] if wanted else []
