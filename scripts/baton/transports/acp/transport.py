"""Starting, watching and stopping the client that holds each turn (client.py)."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from baton.base import environment
from baton.base.errors import BatonError
from baton.base.files import write_text
from baton.base.process import supervisor
from baton.base.stored import Stored
from baton.base.templates import render
from baton.base.text import clip, escaped
from baton.base.usage import Usage
from baton.clis.acp import UNKNOWN, agent_of
from baton.core.plan.fields import spec_fields
from baton.core.store.model import Spec
from baton.core.transport import ENDED, ERROR, NEEDS_PERSON, UNSENT, WORKING, Job, Seen, Stopping, Transport
from baton.core.work import activity
from baton.policy import permissions
from baton.replies.parts import Said, whole_reply
from baton.terminal.profile import profile
from baton.terminal.transcript import changed_at, usage_since
from baton.transports import command
from baton.transports.acp import mailbox
from baton.transports.acp.mailbox import OPTIONS, Ending, Orders, Request, Tools
from baton.transports.acp.words import say
from baton.transports.command import conversation, remote
from baton.transports.command.worker import Worker

CANCEL_SECONDS = 1.0  # for an agent to end its turn by itself, before its processes are stopped
SHOWN_BYTES = 1000  # of a permission request; the whole of it is in a file
_ASKED = ("kind", "title", "rawInput", "locations", "content")
_FOR_CLIENT = ("cli", "argv", "model", "files", "permissions", "allow", "tests", "reads", "sandbox")


class Handle(Stopping):
    shown = Stored("shown", 0)  # the permission request that the user was asked about


class AcpTransport(Transport):
    keys = frozenset({"cli", "argv", "cwd", "remote_cwd", "env", "model", *permissions.KEYS})
    expires = True
    longest_pause = 0.05

    def __init__(self, settings: Mapping[str, Any], hand_out: bool) -> None:
        self._commands = command.build(settings, hand_out)  # which checks programs and folders

    def check(self, name: str, spec: Spec) -> str:
        agent = agent_of(spec)
        if not spec.get("argv") and agent is UNKNOWN:
            raise BatonError(f'the agent {name!r} needs "cli", such as "opencode", or "argv".')
        spec_fields(name, spec, texts=("model", "remote_cwd"))
        if spec.get("remote_cwd") and self.reads_files(spec):
            raise BatonError(f'{name!r} has a "remote_cwd", so it also needs "files": false.')
        permissions.check(name, spec, agent.levels)
        if not spec.get("argv") and not self._program(spec):
            raise BatonError(
                f"the agent {name!r} runs {agent.argv[0]!r}, which was not found. "
                f"Install it with `npm install -g {agent.package}`."
            )
        plain = {key: spec[key] for key in ("cwd", "env") if key in spec}
        return self._commands.check(name, {**plain, "argv": spec.get("argv") or list(agent.argv)})

    def warnings(self, name: str, spec: Spec) -> Sequence[str]:
        agent = agent_of(spec)
        if permissions.level_of(spec) == permissions.ALL or agent.modes:
            return ()
        if agent is UNKNOWN:
            doubt = f"Baton can hold {name} to its level only in what it asks. If it asks nothing, "
            return [f"{doubt}its own settings decide."] if permissions.level_of(spec) else ()
        # OpenCode is made to ask by a variable, which does not reach another machine.
        return () if permissions.level_of(spec) and self.reads_files(spec) else [permissions.unheld(name)]

    def can_send(self, spec: Spec) -> bool:
        return self._commands.can_send(spec)

    def converses(self, spec: Spec) -> bool:
        return True

    def folder(self, spec: Spec) -> Path | None:
        return self._cwd(spec) if self.reads_files(spec) else None

    def may_write(self, spec: Spec) -> bool:
        is_held = agent_of(spec) is not UNKNOWN  # any other may write without asking
        return self.reads_files(spec) and not (is_held and permissions.only_reads(spec))

    def counts_usage(self, spec: Spec) -> bool:
        return agent_of(spec).counts_tokens

    def units(self, spec: Spec) -> Sequence[str]:
        agent = agent_of(spec)
        return ["tokens"] * agent.counts_tokens + ["usd"] * agent.counts_usd

    def send(self, job: Job) -> Seen:
        if supervisor.state(job.folder).phase == "unstarted":
            try:
                self._start(job)
            except OSError as error:
                return Seen(ERROR, detail=say(job.run.lang, "unstarted", error=error))
        return self.observe(job)

    def observe(self, job: Job) -> Seen:
        phase = supervisor.state(job.folder).phase  # first, since a client that has ended has written all
        request = mailbox.read(job.folder, Request) if phase == "running" else None
        if request and not mailbox.word(job.folder, f"answer-{request.number}"):
            Handle(job).shown = request.number
            return Seen(NEEDS_PERSON, detail=_question(job, request), options=OPTIONS)
        ending = mailbox.read(job.folder, Ending)
        if phase != "unstarted":
            activity.note(job, *(mailbox.read(job.folder, Tools) or Tools()))
        if ending and not ending.error:
            said = [*(Said(*message) for message in ending.earlier), Said(ending.reply)]
            return Seen(ENDED, whole_reply(said, job.result_path.exists()), ending.note)
        if not ending and phase != "ended":
            return Seen(WORKING if phase == "running" else UNSENT)
        complaint = Worker(job).complaint() if not ending or ending.dropped else ""
        if _is_lost(job):
            return remote.lost(job, complaint)
        cause = ending.error if ending else say(job.run.lang, "killed")
        return Seen(ERROR, detail=f"{cause} {complaint}".strip())

    def answer(self, job: Job, option: str) -> None:
        if option in OPTIONS:
            write_text(job.folder / f"answer-{Handle(job).shown}", option)
        else:
            remote.answer(job)

    def usage(self, job: Job) -> Usage:
        agent, spent = agent_of(job.spec), mailbox.spent(job.folder)
        if spent.tokens or not agent.profile or not self.reads_files(job.spec):
            return spent.usage
        # Most agents give their tokens only at the end of a turn, so one that was stopped has given none.
        session, began = mailbox.word(job.folder, "session"), changed_at(job.folder / "session") / 1e9
        env = {**environment.inherited(), **job.spec.get("env", {})}
        return usage_since(profile(agent.profile), session, env, began)._replace(usd=spent.usd)

    def stop(self, job: Job) -> bool:
        """The agent is asked first, which also reaches one on another machine."""
        _let_go(job)
        stop = time.monotonic() + CANCEL_SECONDS * (5 if remote.is_remote(job.spec) else 1)
        while supervisor.state(job.folder).phase == "running" and time.monotonic() < stop:
            if not (job.folder / "session").exists() or (job.folder / "ending.json").exists():
                break
            time.sleep(0.01)
        left = supervisor.stop(job.folder)
        Handle(job).unstopped = left + (remote.unstopped(job) if _is_lost(job) else [])
        return not Handle(job).unstopped

    def release(self, job: Job) -> None:
        """After a good turn the agent exits by itself, and a daemon that it started is left alone."""
        _let_go(job)
        ending = mailbox.read(job.folder, Ending)
        if supervisor.state(job.folder).phase != "unstarted" and (not ending or ending.error):
            supervisor.stop(job.folder)

    def _cwd(self, spec: Spec) -> Path:
        return self._commands.folder(spec)

    def _program(self, spec: Spec) -> str | None:
        from baton.base.process import programs

        env = spec.get("env")
        path = env.get("PATH") if isinstance(env, dict) else None
        return programs.find(
            (spec.get("argv") or agent_of(spec).argv)[0], self._cwd(spec), path and str(path)
        )

    def _start(self, job: Job) -> None:
        spec, agent, cwd = job.spec, agent_of(job.spec), self._cwd(job.spec)
        program, *arguments = spec.get("argv") or agent.argv
        env = {**environment.inherited(), **spec.get("env", {}), **job.environment}
        if self.reads_files(spec):
            policy = permissions.policy(spec, cwd, job.run.folder)
            arguments.extend(agent.flags(policy, spec.get("model", "")))
            env.update(agent.env(policy))
        orders = Orders(
            argv=[self._program(spec) or program, *arguments],
            cwd=spec.get("remote_cwd") or str(cwd.resolve()),
            spec={key: spec[key] for key in _FOR_CLIENT if key in spec},
            run=str(job.run.folder),
            lang=job.run.lang,
            earlier=_conversation_to_load(job),
            is_question=job.is_question,
        )
        mailbox.post(job.folder, orders)
        client = [sys.executable, "-BES", str(Path(__file__).with_name("client.py")), str(job.folder)]
        supervisor.start(job.folder, client, cwd, env)


def _conversation_to_load(job: Job) -> str:
    """The folder of the turn whose conversation this one goes on with."""
    if not job.resumes:
        return ""
    folder = job.resumes.folder
    ending, orders = mailbox.read(folder, Ending) or Ending(), mailbox.read(folder, Orders)
    error = ending.error if ending.is_rejection else ""
    return "" if conversation.is_rejected(job, error, bool(orders and orders.earlier)) else str(folder)


def _is_lost(job: Job) -> bool:
    """Whether the link to another machine broke in mid-turn, so that the agent there may go on."""
    if not remote.is_remote(job.spec) or not (job.folder / "session").exists():
        return False
    ending = mailbox.read(job.folder, Ending)
    return not ending or (ending.dropped and remote.is_dropped(ending.status, Worker(job).complaint()))


def _let_go(job: Job) -> None:
    with suppress(OSError):  # a full disk must not keep it from being stopped
        (job.folder / "cancel").touch()


def _question(job: Job, request: Request) -> str:
    """As JSON, in which no control character can hide a part of a command."""
    call = {key: request.call[key] for key in _ASKED if request.call.get(key)}
    if "rawInput" in call:  # the other fields repeat it
        call.pop("content", None)
    text = escaped(json.dumps(call, ensure_ascii=False)[:20_000])
    shown = clip(text, SHOWN_BYTES)
    part = "request" if shown == text else "long-request"
    fields = {"request": shown, "file": job.folder / "request.json"}
    scope = render("acp.md", job.run.lang, "lasting" if request.is_lasting else "once", agent=job.agent)
    return render("acp.md", job.run.lang, part, scope=scope.strip(), **fields)
