"""The `pane` transport: an interactive CLI in tmux, either one that runs already or one that Baton starts."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from baton.core.ledger import Ledger
from baton.core.model import Spec
from baton.core.run import LEDGER
from baton.core.transport import ENDED, ERROR, NEEDS_PERSON, REFUSED, UNKNOWN, UNSENT, WORKING, Job, Seen
from baton.errors import BatonError
from baton.terminal import launch, roles, screen, send
from baton.terminal.follow import Follower, Progress, Survey
from baton.terminal.pane import Terminal
from baton.terminal.profile import profile
from baton.terminal.send import Delivery
from baton.terminal.tmux import NoPane, Tmux, TmuxError, set_option
from baton.terminal.transcript import Transcript

BRIEF, SENT = "brief", "sent"  # the stages that follow roles.CLEAR and roles.ACTIVATE
LINGER = 0.5  # seconds that one call may spend seeing a paste through
ABANDONED = 30.0  # seconds that a pane may rest, its turn over, before another run's claim on it lapses
STARTUP = 120.0  # seconds without a recognisable screen after which a person is asked to look
RATE_LIMIT_PAUSE = 60.0

_TYPES = {"args": list, "argv": list, "env": dict, "clear": bool, "reload": bool}
_LAUNCH_KEYS = ("session", "window", "cwd", "args", "argv", "env")
_RATE_LIMIT = re.compile(
    r"(?i)\b(?:429|529)\b|rate.?limit|(?:usage|your).{0,20} limit|quota|overloaded|high demand"
)


class PaneTransport:
    keys = frozenset({"target", "cli", "socket", "clear", "activate", "reload", *_LAUNCH_KEYS})
    lingers = True
    expires = False

    def __init__(self, settings: Mapping[str, Any], may_send: bool = True) -> None:
        self._settings, self._may_send = settings, may_send
        self._servers: dict[str, Survey] = {}
        # Each by the attempt's tag. They only save work: another process can do without them.
        self._terminals: dict[str, Terminal] = {}
        self._followers: dict[str, Follower] = {}
        self._waits: dict[str, tuple[float, float, Seen]] = {}  # since when, until when and why

    def check(self, name: str, spec: Spec) -> str:
        _check_fields(name, spec)
        tmux = self._server(spec).tmux
        if "target" in spec:
            Terminal(tmux, tmux.find(spec["target"]), spec.get("cli"))
        else:
            self._window(name, spec, "baton").check()
        return name

    def can_send(self, spec: Spec) -> bool:
        return self._may_send

    def closing(self, spec: Spec) -> str:
        return "answer-reply"

    def send(self, job: Job) -> Seen:
        if job.handle.get("stage") == SENT:
            return self.observe(job)
        now = time.monotonic()
        since, until, seen = self._waits.get(job.tag, (now, now, Seen(UNSENT)))
        if now < until:
            return seen
        stage = job.handle.get("stage")
        try:
            seen = self._advance(job)
        except TmuxError as error:
            return Seen(ERROR, detail=_sentence(str(error)))
        except BatonError as error:
            return Seen(REFUSED, detail=_sentence(str(error)))
        since = since if stage == job.handle.get("stage") else now
        self._waits[job.tag] = since, time.monotonic() + min((now - since) / 10, 3), seen
        return seen

    def observe(self, job: Job) -> Seen:
        try:
            if job.handle.get("stage") != SENT and not self._went_out(job):
                question = job.attempt.question
                return Seen(NEEDS_PERSON, detail=question, sent=False) if question else Seen(UNSENT)
            return _as_seen(self._follow(job))
        except NoPane as error:
            return self._after_the_pane(job, error)
        except BatonError as error:
            return Seen(UNKNOWN, detail=str(error))

    def stop(self, job: Job) -> bool:
        """A user's own pane is never interrupted."""
        if "pane" not in job.handle:
            return True
        try:
            terminal = self._terminal(job)
            with send.turn_at(terminal, 2) as mine:
                if not self._went_out(job):
                    send.withdraw(terminal, send.message(job.brief, key=job.tag))
                    return True
                if mine and "target" not in job.spec and _claimant(terminal)[1] == job.tag:
                    return send.interrupt(terminal)
            return terminal.look().state in (screen.IDLE, screen.ERROR, screen.EXITED)
        except TmuxError as error:
            return isinstance(error, NoPane)

    def release(self, job: Job) -> None:
        with suppress(BatonError):
            terminal = self._terminal(job) if "pane" in job.handle else None
            if terminal and terminal.look() and _claimant(terminal)[1] == job.tag:
                terminal.tmux.run(set_option(terminal.pane, "claim", ""))
                # After a question or a failure, somebody may want to read the conversation.
                if job.spec.get("reload") and job.attempt.outcome == "done":
                    roles.reload_later(terminal, job.tag, *_role(job.spec))
        for cache in (self._terminals, self._followers, self._waits):
            cache.pop(job.tag, None)

    def _server(self, spec: Spec) -> Survey:
        socket = spec.get("socket") or self._settings.get("socket") or ""
        if socket not in self._servers:
            self._servers[socket] = Survey(Tmux(socket and self._path(socket)))
        return self._servers[socket]

    def _path(self, path: str) -> str:
        return os.path.join(self._settings["cwd"], os.path.expanduser(path))

    def _window(self, agent: str, spec: Spec, session: str) -> launch.Window:
        place = spec.get("session", session), spec.get("window", agent), self._path(spec.get("cwd", ""))
        window = launch.cli_window(spec["cli"], *place, spec.get("args", ()), spec.get("argv", ()))
        return window._replace(env=spec.get("env", {}))

    def _wanted(self, job: Job) -> launch.Window:
        window = self._window(job.agent, job.spec, f"baton-{job.run.get('token')}")
        return window._replace(env={**window.env, "BATON_AGENT": job.agent, "BATON_RUN": str(job.run.folder)})

    def _terminal(self, job: Job) -> Terminal:
        """The attempt's pane. Ids start again with each tmux server, so the process must be the same too."""
        if job.tag not in self._terminals:
            tmux = self._server({"socket": job.handle["socket"]}).tmux
            wanted = job.handle["pane"], job.handle["pid"]
            pane = next((pane for pane in tmux.panes() if (pane.id, pane.pid) == wanted), None)
            if not pane:
                raise NoPane(f"the pane {job.handle['name']} is gone")
            self._terminals[job.tag] = Terminal(tmux, pane, job.spec.get("cli"))
        return self._terminals[job.tag]

    def _went_out(self, job: Job) -> bool:
        if "pane" not in job.handle:
            return False
        terminal = self._terminal(job)
        terminal.look()
        return job.handle["stage"] == SENT or terminal.note.has_entered(job.tag)

    def _advance(self, job: Job) -> Seen:
        if "pane" not in job.handle and (waiting := self._claim(job)):
            return waiting
        terminal = self._terminal(job)
        with send.turn_at(terminal, 0) as mine:
            result = self._take_steps(job, terminal) if mine else Delivery(screen.BUSY, "")
        if result.sent:
            job.remember(stage=SENT, sent_at=terminal.note.at)
            return self.observe(job)
        lost = result.state == screen.UNKNOWN and terminal.quiet > (STARTUP if terminal.profile else 5)
        if result.passing and not lost:
            return Seen(UNSENT, detail=result.reason)
        if result.state in (screen.EXITED, send.STUCK):
            return Seen(ERROR, detail=_sentence(result.reason))
        status = REFUSED if result.state == send.REJECTED else NEEDS_PERSON
        return Seen(status, detail=_sentence(result.reason), sent=False)

    def _claim(self, job: Job) -> Seen | None:
        """Find or start the pane and make it this attempt's, or say what is being waited for."""
        _check_fields(job.agent, job.spec)
        tmux = self._server(job.spec).tmux
        window = None if "target" in job.spec else self._wanted(job)
        before = (
            launch.find_window(tmux, window.session, window.name) if window else tmux.find(job.spec["target"])
        )
        pane = launch.start(tmux, window) if window and (not before or before.dead) else before
        terminal = self._terminals.get(job.tag)
        if pane and (not terminal or (terminal.pane.id, terminal.pane.pid) != (pane.id, pane.pid)):
            terminal = self._terminals[job.tag] = Terminal(tmux, pane, job.spec.get("cli"))
        assert terminal
        with send.turn_at(terminal, 0) as mine:
            state = terminal.look().state
            if not mine or is_taken(terminal, state, job.tag):
                return Seen(UNSENT, detail=f"{terminal.pane.name} is in use by another task")
            fresh = pane is not before
            if window and not fresh and (state == screen.EXITED or terminal.pane.launched != window.mark):
                if state == screen.BUSY:
                    return Seen(UNSENT, detail=f"{terminal.pane.name} is busy")
                terminal = self._terminals[job.tag] = Terminal(tmux, launch.start(tmux, window, restart=True))
                fresh = True
            pane = terminal.pane
            tmux.run(set_option(pane, "claim", json.dumps([str(job.run.folder), job.tag])))
            loaded = roles.is_loaded(terminal, *_role(job.spec))
            stage = (
                roles.ACTIVATE if fresh else roles.CLEAR
            )  # a CLI that has just started has nothing to clear
            job.remember(
                pane=pane.id, pid=pane.pid, name=pane.name, socket=pane.socket, stage=stage, loaded=loaded
            )
        return None

    def _take_steps(self, job: Job, terminal: Terminal) -> Delivery:
        if (
            not terminal.profile
            and (blocked := send.obstacle(terminal, terminal.look()))
            and not terminal.profile
        ):
            return blocked
        steps = roles.steps(terminal, job.tag, *_role(job.spec))
        stages = [roles.CLEAR, roles.ACTIVATE, BRIEF]
        for stage, following in list(zip(stages, stages[1:]))[stages.index(job.handle["stage"]) :]:
            ahead = job.handle["loaded"]
            if stage in steps and (not ahead or stage == list(steps)[-1]):
                result = Delivery(send.SENT, "") if ahead else send.deliver(terminal, steps[stage], 0, LINGER)
                if result.sent:
                    result = roles.finish(terminal, stage, steps[stage])
                if not result.sent:
                    return result
            job.remember(stage=following)
        return send.deliver(terminal, send.message(job.brief, key=job.tag), 0, LINGER)

    def _follow(self, job: Job) -> Progress:
        follower, handle = self._followers.get(job.tag), job.handle
        if not follower:
            terminal, survey = self._terminal(job), self._server({"socket": handle["socket"]})
            sent_at = handle.get("sent_at", job.attempt.created)
            follower = self._followers[job.tag] = Follower(
                terminal, survey, job.tag, sent_at, job.result_path
            )
            follower.transcript, follower.offset = _transcript(job), handle.get("offset", 0)
        progress = follower.poll()
        if follower.transcript and "transcript" not in handle:
            found = follower.transcript
            job.remember(transcript=str(found.path), offset=follower.offset, cli=found.profile.name)
        return progress

    def _after_the_pane(self, job: Job, error: NoPane) -> Seen:
        """A reply that was finished before the pane went is still in its transcript."""
        transcript = _transcript(job)
        turns = transcript.turns() if transcript else []
        if turns and turns[0].reply:
            return Seen(ENDED, turns[0].reply)
        return Seen(ERROR, detail=_sentence(str(error)))


def _check_fields(name: str, spec: Spec) -> None:
    for key in PaneTransport.keys.intersection(spec):
        value, kind = spec[key], _TYPES.get(key, str)
        words = [*value, *value.values()] if isinstance(value, dict) else value if kind is list else [value]
        if not isinstance(value, kind) or (kind is not bool and not all(map(_is_text, words))):
            shape = {
                list: "a list of strings",
                dict: "an object of strings",
                bool: "true or false",
                str: "text",
            }
            raise BatonError(f"{key} of the agent {name!r} must be {shape[kind]}.")
    extra = [key for key in _LAUNCH_KEYS if key in spec]
    if "target" in spec and extra:
        raise BatonError(
            f"the agent {name!r} has a target, so {extra[0]} would not apply. Remove one of the two."
        )
    if "target" not in spec and "cli" not in spec:
        raise BatonError(f'the agent {name!r} needs a "target", such as "shop:dev", or a "cli" to start.')


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def _role(spec: Spec) -> tuple[bool, str]:
    return bool(spec.get("clear", spec.get("reload"))), spec.get("activate", "")


def _transcript(job: Job) -> Transcript | None:
    handle = job.handle
    if "transcript" not in handle:
        return None
    return Transcript(Path(handle["transcript"]), profile(handle["cli"]), handle["offset"])


def _claimant(terminal: Terminal) -> tuple[str, str]:
    """The run folder and the tag of the attempt that holds the pane."""
    try:
        folder, tag = json.loads(terminal.pane.claim)
    except (ValueError, TypeError):
        return "", ""
    return folder, tag


def is_taken(terminal: Terminal, state: str, tag: str) -> bool:
    """A claim holds while its attempt is open, unless the turn is long over and no driver has come."""
    folder, holder = _claimant(terminal)
    if holder in ("", tag):
        return False
    if (
        terminal.note.has_entered(holder)
        and state in (screen.IDLE, screen.ERROR)
        and terminal.quiet > ABANDONED
    ):
        return False
    try:
        ledger = Ledger.load(Path(folder, LEDGER))
    except BatonError:
        return False
    ledger.close()
    return any(attempt.tag == holder for attempt in ledger.open.values())


def _as_seen(progress: Progress) -> Seen:
    if progress.state in (screen.ERROR, screen.EXITED):
        limited = progress.state == screen.ERROR and _RATE_LIMIT.search(progress.detail)
        return Seen(ERROR, detail=_sentence(progress.detail), retry_after=RATE_LIMIT_PAUSE if limited else 0)
    status = {screen.IDLE: ENDED, screen.BUSY: WORKING, screen.NEEDS_INPUT: NEEDS_PERSON}.get(
        progress.state, UNKNOWN
    )
    return Seen(status, progress.reply, progress.detail)


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] if text.startswith(("the", "another")) else text
