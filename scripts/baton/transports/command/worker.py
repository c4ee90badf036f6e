"""The process that does one turn of a command agent, and what its end means."""

from __future__ import annotations

import re
from pathlib import Path

from baton.base import environment
from baton.base.process import supervisor
from baton.base.results import MAX_OUTPUT, Result, read_result, tail
from baton.base.text import one_line
from baton.base.usage import Usage
from baton.core.transport import ENDED, ERROR, UNSENT, WORKING, Job, Seen, Stopping
from baton.core.work.secrets import hide
from baton.transports.command import remote
from baton.transports.command.words import say

# How the JSON of a coding CLI starts. Its reply is inside, where no marker counts.
_CLI_JSON = (
    r'\s*\[?\{\s*"(?:type": ?"(?:thread\.started|init|system|result)"|(?:session_id|duration_api_ms)":)'
)
_NAME_THE_CLI = (
    'The worker printed the JSON of a coding CLI. Give the agent "cli": "claude", "codex" or "gemini" '
    'in place of "argv", and Baton will read it.'
)


class Worker:
    room = MAX_OUTPUT  # bytes of its output that are kept

    def __init__(self, job: Job) -> None:
        self.job = job

    @property
    def folders(self) -> list[Path]:
        """One for each process of the turn. Only the last can be at work."""
        return [self.job.folder]

    def argv(self, cwd: Path) -> list[str]:
        return list(self.job.spec["argv"])

    def start(self, cwd: Path) -> None:
        from baton.base.process import programs

        if supervisor.state(self.folders[-1]).phase == "unstarted":
            program, *arguments = self.argv(cwd)
            env = {**environment.inherited(), **self.job.spec.get("env", {}), **self.job.environment}
            argv = [programs.find(program, cwd, env.get("PATH")) or program, *arguments]
            supervisor.start(self.folders[-1], argv, cwd, env, self.room)

    def observe(self) -> Seen:
        job, folder = self.job, self.folders[-1]
        phase, status = supervisor.state(folder)
        if phase == "unstarted":
            return Seen(UNSENT)
        if phase == "running":
            is_overdue = 0 < job.attempt.deadline <= job.run.now()
            return Seen(WORKING, self.reply_so_far() if is_overdue else "")
        if self._is_lost():
            return remote.lost(job, self.complaint(), self.reply_so_far())
        if status is None:
            return Seen(ERROR, self.reply_so_far(), say(job.run.lang, "killed"))
        return self.ending(status)

    def reply_so_far(self) -> str:
        reply = self._stdout()
        return "" if reply.problem else reply.text

    def ending(self, status: int) -> Seen:
        reply = self._stdout()
        if status:
            why = self.complaint() or one_line(hide(self.job.run, reply.text), 1000)
            said = f"{reply.problem} {why}".strip()
            detail = say(self.job.run.lang, "exited", status=status, said=said).strip()
            return Seen(ERROR, reply.text, detail, exit_status=status)
        is_cli_json = reply.text[:20].lstrip()[:1] in ("{", "[") and re.match(_CLI_JSON, reply.text[:100])
        return Seen(ENDED, reply.text, _NAME_THE_CLI if is_cli_json else reply.problem, exit_status=0)

    def complaint(self) -> str:
        """The end of stderr, where a program says why it gave up."""
        said = hide(self.job.run, tail(self.folders[-1] / "stderr", 8000))  # before a secret is cut in two
        return one_line(said.encode()[-1000:].decode("utf-8", "ignore"), 1000)

    def answer(self, option: str) -> None:
        remote.answer(self.job)

    def usage(self) -> Usage:
        return Usage()

    def stop(self) -> bool:
        job = self.job
        known_by = f"BATON_RESULT={job.result_path}"
        left = [name for folder in self.folders for name in supervisor.stop(folder, known_by)]
        Stopping(job).unstopped = left + (remote.unstopped(job) if self._is_lost() else [])
        return not Stopping(job).unstopped

    def release(self) -> None:
        """What a worker leaves running is stopped, unless the worker ended well."""
        phase, status = supervisor.state(self.folders[-1])
        if phase == "ended" and status != 0:
            supervisor.stop(self.folders[-1])

    def _stdout(self) -> Result:
        return read_result(self.folders[-1] / "stdout")

    def _is_lost(self) -> bool:
        folder = self.folders[-1]
        if not remote.is_remote(self.job.spec) or not (folder / "stdout").exists():
            return False
        return remote.is_dropped(supervisor.state(folder).status, self.complaint())
