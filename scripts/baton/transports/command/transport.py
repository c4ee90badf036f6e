"""Checking an agent's spec, and following its worker.

What only a CLI or a start needs is imported there, so that check_status.py starts fast.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from baton.base import environment, plugins
from baton.base.errors import BatonError
from baton.base.usage import Usage
from baton.core.store.model import Spec
from baton.core.store.settings import Settings
from baton.core.transport import ERROR, Job, Seen, Transport
from baton.transports.command import remote
from baton.transports.command.words import say
from baton.transports.command.worker import Worker

if TYPE_CHECKING:
    from baton.clis.headless import Cli


class CommandTransport(Transport):
    keys = frozenset({"argv", "cwd", "env", "cli", "args", "model", "permissions", "allow"})
    expires = True

    def __init__(self, settings: Mapping[str, Any], may_send: bool = True) -> None:
        self._cwd = Path(Settings(settings).cwd)
        self._may_send = may_send

    def check(self, name: str, spec: Spec) -> str:
        from baton.base.process import programs

        _check_fields(name, spec)
        if not os.path.isdir(self.folder(spec)):
            raise BatonError(f"cwd of the agent {name!r} is not a folder: {spec['cwd']!r}. Correct the path.")
        wanted, *arguments = spec.get("argv") or [_cli(spec).name]
        program = programs.find(wanted, self.folder(spec), spec.get("env", {}).get("PATH"))
        if not program:
            package = "" if spec.get("argv") else _cli(spec).package
            fix = (
                f"Install it with `npm install -g {package}`." if package else "Install it or give its path."
            )
            raise BatonError(f"the agent {name!r} runs {wanted!r}, which was not found. {fix}")
        programs.launchable([program, *arguments, *spec.get("args", ())])
        # A command line or flags of the user's may bring a login with them.
        if "cli" in spec and not (spec.get("argv") or spec.get("args")):
            env = {**environment.inherited(), **spec.get("env", {})}
            if login := _cli(spec).login_command(program, self.folder(spec), env):
                raise BatonError(f"the agent {name!r} runs {wanted}, which is not logged in. Run `{login}`.")
        return name

    def warnings(self, name: str, spec: Spec) -> Sequence[str]:
        if "cli" in spec:
            is_here = not remote.is_remote(spec)
            return _cli(spec).warnings(name, self.folder(spec)) if is_here else ()
        program = Path(spec["argv"][0]).stem.lower()
        if program in plugins.names("clis", "headless"):
            return [
                f"{name} runs {program} as a plain program, so Baton cannot see what it is denied. "
                f'Give it "cli": "{program}" and "permissions" in place of "argv".'
            ]
        if "permissions" not in spec:
            return ()
        from baton.policy import permissions

        return () if permissions.level_of(spec) == permissions.ALL else [permissions.unheld(name)]

    def can_send(self, spec: Spec) -> bool:
        return self._may_send

    def converses(self, spec: Spec) -> bool:
        return "cli" in spec

    def may_write(self, spec: Spec) -> bool:
        from baton.policy import permissions

        return self.reads_files(spec) and not ("cli" in spec and permissions.only_reads(spec))

    def is_model(self, spec: Spec) -> bool:
        """A coding CLI that is run as a plain program is a model too, and one that nothing counts."""
        return "cli" in spec or Path(spec["argv"][0]).stem.lower() in plugins.names("clis", "headless")

    def counts_usage(self, spec: Spec) -> bool:
        return "cli" in spec

    def units(self, spec: Spec) -> Sequence[str]:
        return _cli(spec).units if "cli" in spec else ()

    def folder(self, spec: Spec) -> Path:
        return self._cwd / os.path.expanduser(str(spec.get("cwd", "")))

    def send(self, job: Job) -> Seen:
        worker = self._worker(job)
        try:
            worker.start(self.folder(job.spec))
        except OSError as error:
            return Seen(ERROR, detail=say(job.run.lang, "unstarted", error=error))
        return worker.observe()

    def observe(self, job: Job) -> Seen:
        return self._worker(job).observe()

    def end_file(self, job: Job) -> Path:
        return self._worker(job).folders[-1] / "exit"

    def answer(self, job: Job, option: str) -> None:
        self._worker(job).answer(option)

    def usage(self, job: Job) -> Usage:
        return self._worker(job).usage()

    def stop(self, job: Job) -> bool:
        return self._worker(job).stop()

    def release(self, job: Job) -> None:
        self._worker(job).release()

    def _worker(self, job: Job) -> Worker:
        if "cli" not in job.spec:
            return Worker(job)
        from baton.transports.command.headless import HeadlessWorker

        return HeadlessWorker(job)


def _cli(spec: Spec) -> Cli:
    from baton.clis.headless import find

    return find(spec["cli"])


def _check_fields(name: str, spec: Spec) -> None:
    from baton.core.plan.fields import spec_fields

    fields = spec_fields(name, spec, texts=("cli", "cwd", "model"))
    if not fields.argv("argv") and "cli" not in spec:
        raise BatonError(
            f'the agent {name!r} needs "argv" as a list of strings, such as ["python3", "work.py"], '
            'or a "cli", such as "claude".'
        )
    fields.variables("env")
    fields.words("args")
    if "cli" in spec:
        _cli(spec).check(name, spec)
    elif spec.get("args") or spec.get("model"):
        raise BatonError(f'the agent {name!r} has no "cli", so its "args" and "model" belong in "argv".')
    elif "permissions" in spec or "allow" in spec:
        from baton.policy import permissions

        permissions.check(name, spec)
