"""A turn of a headless coding CLI.

With nobody to ask, a CLI denies a call, carries on and exits 0. So a turn may take several steps, each a
process with a folder of its own: after a step with a denial, the user answers, and the next step goes on with
the same conversation.
"""

from __future__ import annotations

import json
import re
import shlex
import uuid
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from baton.base import environment, words
from baton.base.files import MIB, write_text
from baton.base.process import supervisor
from baton.base.results import fingerprint, tail
from baton.base.stored import State, Stored, record
from baton.base.text import clip, escaped, fenced, one_line
from baton.base.usage import Usage
from baton.clis.headless import Cli, Denial, Reading, find
from baton.core.transport import ENDED, ERROR, NEEDS_PERSON, UNSENT, Job, Seen
from baton.core.work import cost
from baton.policy import permissions
from baton.replies.parts import Said, whole_reply
from baton.terminal.transcript import changed_at, usage_since
from baton.transports.command import conversation, events, remote
from baton.transports.command.words import say
from baton.transports.command.worker import Worker

SHOWN = 2000  # characters of denials in one question; nothing that was not shown whole is granted
_TRUST = Denial("trust", "")


class Step(NamedTuple):
    session: str = ""
    resumes: bool = False
    granted: Sequence[Sequence[str]] = ()
    refused: Sequence[Sequence[str]] = ()  # in this step and all before it, so that the user is asked once
    trusted: bool = False
    before: Sequence[Any] = ()  # the `Usage` that the conversation had reported before this step
    was_granted: bool = False  # an earlier step of the conversation had a grant


class Handle(State):
    steps = Stored[Sequence[dict[str, Any]]]("steps", [])


class HeadlessWorker(Worker):
    room = 1024 * MIB  # the events hold each command's output, and the answer comes after all of them

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.cli = find(job.spec["cli"])

    @property
    def steps(self) -> list[Step]:
        return [record(Step, fields) for fields in Handle(self.job).steps]

    @property
    def folders(self) -> list[Path]:
        later = range(2, len(Handle(self.job).steps) + 1)
        return [self.job.folder, *(self.job.folder / f"step-{number}" for number in later)]

    def argv(self, cwd: Path) -> list[str]:
        job, spec, cli = self.job, self.job.spec, self.cli
        if not self.steps:
            self._add(self._first_step())
        step, policy = self.steps[-1], permissions.policy(spec, cwd, job.run.folder)
        if remote.is_remote(spec):
            policy = policy._replace(is_local=False)
        takes_back = step.resumes and step.was_granted and not step.granted
        usd = cost.room(job.run).get("usd", 0)
        flags = [
            *(cli.price_limit_args(usd) if usd >= 1e-6 else ()),
            *cli.flags(policy, [Denial(*denied) for denied in step.granted]),
            *(cli.ungrant(step.session, self._env()) if takes_back else ()),
            *(cli.trust_args if step.trusted else ()),
            *cli.profile.model_args(spec.get("model", "")),
            *spec.get("args", ()),
            *cli.session_args(step.session, step.resumes),
        ]
        # ssh hands its arguments to a shell.
        return [
            *(spec.get("argv") or [cli.name]),
            *(map(shlex.quote, flags) if remote.is_ssh(spec) else flags),
        ]

    def start(self, cwd: Path) -> None:
        path = self.folders[-1] / "brief.md"
        brief = path.read_text(encoding="utf-8")
        if (literal := self.cli.profile.literal(brief)) != brief:
            write_text(path, literal)
        super().start(cwd)

    def observe(self) -> Seen:
        step, folder = len(self.folders) - 1, self.folders[-1]
        seen = super().observe()  # first, so that a CLI which is seen to have ended has printed everything
        if self.cli.shows_tools and seen.status != UNSENT:
            events.follow(self.job, self.cli, step, folder / "stdout")
        return seen

    def reply_so_far(self) -> str:
        reading = self._reading()
        return self._reply() if reading.finished and not (reading.error or self._denials()) else ""

    def ending(self, status: int) -> Seen:
        job, reading, denials = self.job, self._reading(), self._denials()
        if denials:
            return Seen(NEEDS_PERSON, detail=self._question(denials), options=["allow", "deny"])
        if reading.finished and not reading.error and not status:
            return Seen(ENDED, self._reply(), self._note_on_refusals(), exit_status=0)
        if reading.is_over_price and cost.overspent(job.run, [self.usage()]):
            return Seen(ERROR, detail=words.say(job.run.lang, "over_budget"), costs_attempt=False)
        said = self.complaint()
        if self.steps[-1].resumes and self.cli.forgotten in said and not job.is_question:
            if not job.run.is_copy:  # the brief is whole, so a new conversation will do
                self._add(self._fresh(self.steps[-1]), job.brief)
            return Seen(UNSENT)
        cause = reading.error or said or self._unread()
        detail = say(
            job.run.lang, "cli_failed", cli=self.cli.name, status=status, cause=one_line(cause, 1000)
        )
        return Seen(ERROR, detail=detail, exit_status=status)

    def answer(self, option: str) -> None:
        if option not in ("allow", "deny"):
            super().answer(option)
            return
        job, step, denials = self.job, self._next_step(), self._denials()
        shown = _shown(denials)
        if option == "deny":
            step = step._replace(refused=[*step.refused, *denials])
        elif denials == [_TRUST]:
            step = step._replace(trusted=True)
        else:
            step = step._replace(granted=shown)
        listed, closing = fenced(_listed(shown or denials)[:SHOWN]), say(job.run.lang, "closing")
        brief = say(job.run.lang, option, tag=job.tag, denials=listed, closing=closing)
        self._add(step, job.brief if denials == [_TRUST] else brief)

    def usage(self) -> Usage:
        spent = []
        for step, folder in zip(self.steps, self.folders):
            used, before = self._reading(folder).usage._asdict(), Usage(*step.before)._asdict()
            for name in self.cli.totals:
                if used[name] is not None and used[name] >= (before[name] or 0):
                    used[name] = round(used[name] - (before[name] or 0), 9)
            spent.append(Usage(**used))
        if self.steps and not self._has_reported():
            spent[-1] = self._unreported()
        return cost.total(spent)

    def _has_reported(self) -> bool:
        """False when the last step was stopped, or failed, before the CLI said what it had spent."""
        reading = self._reading()
        return reading.finished and reading.usage != Usage()

    def _unreported(self) -> Usage:
        """What such a step spent, by the CLI's own files or else by its events."""
        reading, began = self._reading(), changed_at(self.folders[-1] / "claim") / 1e9
        if not began or remote.is_remote(self.job.spec):
            return reading.usage
        stored = usage_since(self.cli.profile, reading.session or self.steps[-1].session, self._env(), began)
        return reading.usage if stored == Usage() else stored

    def _reply(self) -> str:
        reading = self._reading()
        return whole_reply([*reading.earlier, Said(reading.reply)], self.job.result_path.exists())

    def _add(self, step: Step, brief: str = "") -> None:
        steps = Handle(self.job).steps
        if brief:
            write_text(self.job.folder / f"step-{len(steps) + 1}" / "brief.md", brief)
        Handle(self.job).steps = [*steps, step._asdict()]

    def _first_step(self) -> Step:
        earlier = self.job.resumes
        if not earlier or not Handle(earlier).steps:
            return self._fresh(Step())
        before = HeadlessWorker(earlier)
        if conversation.is_rejected(self.job, before._reading().error, before.steps[-1].resumes):
            return self._fresh(before.steps[-1]._replace(refused=[]))
        step = before._next_step()
        return step if self.job.is_question else step._replace(refused=[])

    def _fresh(self, step: Step) -> Step:
        session = str(uuid.uuid4()) if self.cli.takes_session else ""
        return Step(session, refused=step.refused, trusted=step.trusted)

    def _next_step(self) -> Step:
        """A step that goes on with this conversation, or begins one if the CLI never named any."""
        step, reading = self.steps[-1], self._reading()
        session = reading.session or step.session
        if not session:
            return self._fresh(step)
        totals = [old if new is None else new for old, new in zip(Usage(*step.before), reading.usage)]
        if not self._has_reported():  # the CLI's next total will include it, and it has been counted
            totals = list(cost.total([Usage(*step.before), self._unreported()]))
        was_granted = step.was_granted or bool(step.granted)
        return step._replace(
            session=session, resumes=True, granted=(), before=totals, was_granted=was_granted
        )

    def _env(self) -> dict[str, str]:
        """The CLI's environment, which says where it keeps its own files."""
        return {**environment.inherited(), **self.job.spec.get("env", {})}

    def _reading(self, folder: Path | None = None) -> Reading:
        path = (folder or self.folders[-1]) / "stdout"
        return _read(self.cli, path, fingerprint(path))

    def _denials(self) -> list[Denial]:
        """Those of the last step that the user has not ruled on, and that a grant could lift."""
        ruled_on = {Denial(*denied) for step in self.steps[-1:] for denied in step.refused}
        ruled_on.update(self._refusals())
        return [denied for denied in self._stopped_calls() if denied not in ruled_on]

    def _stopped_calls(self) -> list[Denial]:
        job, folder, reading = self.job, self.folders[-1], self._reading()
        if supervisor.state(folder).status == self.cli.untrusted_status:
            return [_TRUST]
        if reading.error or not reading.finished:
            return []
        env = tuple(self._env().items())
        hidden = () if remote.is_remote(job.spec) else _hidden(self.cli, reading.session, folder, env)
        return list(dict.fromkeys(hidden or [*reading.denials, *reading.refusals]))

    def _refusals(self) -> list[Denial]:
        """The calls that a grant cannot lift: the CLI says so, or a grant has been tried."""
        spec = self.job.spec
        has_rules = permissions.level_of(spec) != "" and not remote.is_remote(spec)
        known = self._reading().refusals if has_rules or not self.cli.refusals_need_rules else ()
        granted = {Denial(*denied) for step in self.steps[-1:] for denied in step.granted}
        return [call for call in self._stopped_calls() if call in known or call in granted]

    def _note_on_refusals(self) -> str:
        listed = clip(_listed(self._refusals()), SHOWN // 2)
        return say(self.job.run.lang, "refused", agent=self.job.agent, denials=listed) if listed else ""

    def _question(self, denials: list[Denial]) -> str:
        lang, agent, shown = self.job.run.lang, self.job.agent, _shown(denials)
        if denials == [_TRUST]:
            return say(lang, "untrusted", agent=agent)
        more = "" if shown == denials else f"\n{_listed([denials[len(shown)]])[:200]}… {say(lang, 'more')}"
        return say(
            lang, "denied", agent=agent, grant=say(lang, self.cli.grant), denials=_listed(shown) + more
        )

    def _unread(self) -> str:
        return say(self.job.run.lang, "unread", output=tail(self.folders[-1] / "stdout", 500))


# Cached, as the engine looks at a step several times a second for as long as its question is open.
@lru_cache(maxsize=32)
def _read(cli: Cli, path: Path, version: str) -> Reading:
    try:
        with open(path, "rb") as file:
            reading = cli.read(file.read())
        # The session's id will go on a command line, so anything but a plain id is refused.
        return reading if re.fullmatch(r"(?:\w[\w-]{0,99})?", reading.session) else Reading()
    except (OSError, LookupError, TypeError, AttributeError):  # no output yet, or JSON of another shape
        return Reading()


@lru_cache(maxsize=32)
def _hidden(cli: Cli, session: str, folder: Path, env: tuple[tuple[str, str], ...]) -> Sequence[Denial]:
    try:
        return cli.hidden_denials(session, dict(env))
    except (LookupError, TypeError, AttributeError):
        return ()


def _shown(denials: list[Denial]) -> list[Denial]:
    shown, room = [], SHOWN
    for denied in denials:
        room -= len(_listed([denied]))
        if room < 0:
            break
        shown.append(denied)
    return shown


def _listed(denials: Sequence[Denial]) -> str:
    """As JSON, with nothing unprintable that could hide a part of a command."""
    lines = (f"- {tool}: {json.dumps(target, ensure_ascii=False)}" for tool, target in denials)
    return "\n".join(map(escaped, lines))
