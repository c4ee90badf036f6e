"""Getting a brief into a pane: find or start it, claim it, clear it, activate the role, paste."""

from __future__ import annotations

import re

from baton.base.errors import BatonError
from baton.core.transport import ERROR, NEEDS_PERSON, REFUSED, UNSENT, Job, Seen
from baton.replies import limits
from baton.terminal import launch, roles, screen, send
from baton.terminal.pane import Terminal
from baton.terminal.send import Delivery
from baton.transports.pane import claims
from baton.transports.pane import spec as pane_spec
from baton.transports.pane.panes import Handle, Panes, Stage

LINGER = 0.5  # seconds that one call may spend seeing a paste through
STARTUP = 60.0  # seconds without a recognisable screen after which a person is asked to look
SETTLING = 10.0  # seconds before a draft in a pane that Baton launched is put to a person


def advance(job: Job, panes: Panes) -> Seen | None:
    """Take the steps that need no waiting. None once the brief has gone out."""
    handle = Handle(job)
    if not handle.stage:
        work = job.asks_about if job.is_question else None
        waiting = _claim_again(job, work, panes) if work else _claim(job, panes)
        if waiting:
            return Seen(UNSENT, detail=waiting.say("in_use"))
    terminal = panes.of(job)
    with send.exclusive(terminal, 0) as mine:
        result = _take_steps(job, terminal) if mine else Delivery(screen.BUSY, "")
    if result.sent:
        handle.stage = "sent"
        return None
    is_lost = result.state == screen.UNKNOWN and terminal.quiet > (STARTUP if terminal.profile else 5)
    # A CLI that is starting may print a warning across its box, where it looks like a draft.
    is_settling = result.state == send.DRAFT and job.run.now() < handle.launched + SETTLING
    if is_settling or (result.passing and not is_lost):
        return Seen(UNSENT, detail=result.reason)
    if result.state in (screen.EXITED, send.STUCK):
        return Seen(ERROR, detail=result.reason)
    return Seen(REFUSED if result.state == send.REJECTED else NEEDS_PERSON, detail=result.reason, sent=False)


def _claim(job: Job, panes: Panes) -> Terminal | None:
    """Find or start the pane and make it this attempt's. Returns it if it has to be waited for."""
    pane_spec.check_fields(job.agent, job.spec)  # a playbook may have added keys since the plan's check
    tmux = panes.tmux(job.spec)
    window = None if "target" in job.spec else pane_spec.window_for(job.run, job.agent, job.spec, panes.base)
    pane = launch.find_window(tmux, window.session, window.name) if window else tmux.find(job.spec["target"])
    is_fresh = not pane or bool(window and pane.dead)
    if not pane or is_fresh:
        assert window
        pane = launch.start(tmux, window)
    terminal = panes.keep(job, tmux, pane)
    with send.exclusive(terminal, 0) as mine:
        shown = terminal.look()
        is_spent = shown.state == screen.EXITED or is_at_limit(terminal, shown.state, shown.detail)
        is_spent = is_spent or _is_rejected(job, shown)
        is_unfit = window and not is_fresh and (is_spent or pane.launched != window.mark)
        if (
            not mine
            or claims.is_taken(terminal, shown.state, job.tag)
            or (is_unfit and shown.state == screen.BUSY)
        ):
            return terminal
        if window and is_unfit:
            terminal, is_fresh = panes.keep(job, tmux, launch.start(tmux, window, restart=True)), True
        role = pane_spec.role(job.spec)
        is_loaded = any(role) and roles.is_loaded(terminal, *role)
        _hold(job, terminal, "activate" if is_fresh else "clear", is_loaded)  # a new CLI has nothing to clear
    return None


def _is_rejected(job: Job, shown: screen.Screen) -> bool:
    """Whether the provider keeps turning down the pane's conversation, so that only a new one can help."""
    failed_twice = [attempt.outcome for attempt in job.earlier[-2:]] == ["failed", "failed"]
    return shown.state == screen.ERROR and (failed_twice or limits.is_too_long(shown.detail))


def _claim_again(job: Job, work: Job, panes: Panes) -> Terminal | None:
    """The short question goes to the conversation that did the work, or nowhere."""
    terminal = panes.of(work)
    with send.exclusive(terminal, 0) as mine:
        if not mine:
            return terminal
        terminal.look()
        if claims.holder(terminal) not in (work.tag, job.tag):
            raise BatonError(terminal.say("moved_on"))
        _hold(job, terminal, "brief", False)
    return None


def _hold(job: Job, terminal: Terminal, stage: Stage, is_loaded: bool) -> None:
    claims.claim(terminal, job)
    pane, handle = terminal.pane, Handle(job)
    with job.run.ledger.transaction():
        handle.socket, handle.pane, handle.pid, handle.name = pane.socket, pane.id, pane.pid, pane.name
        handle.launched = 0.0 if "target" in job.spec else job.run.now()
        handle.stage, handle.loaded = stage, is_loaded


def is_at_limit(terminal: Terminal, state: str, detail: str) -> bool:
    """Whether the CLI asks what to do about a usage limit. Baton answers no dialog, but can start it anew."""
    cli = terminal.profile
    return state == screen.NEEDS_INPUT and bool(cli and re.search(cli.limit_dialog, detail))


def _take_steps(job: Job, terminal: Terminal) -> Delivery:
    if not terminal.profile:
        blocked = send.obstacle(terminal, terminal.look())
        if blocked and not terminal.profile:
            return blocked
    handle, steps = Handle(job), roles.steps(terminal, job.tag, *pane_spec.role(job.spec))
    while (stage := handle.stage) in ("clear", "activate"):
        result = Delivery(send.SENT, "")
        if stage in steps and not handle.loaded:
            result = roles.advance(terminal, stage, steps[stage], LINGER)
        elif stage in steps and stage == list(steps)[-1]:  # taken ahead of time, but perhaps not over yet
            result = roles.finish(terminal, stage, steps[stage])
        if not result.sent:
            return result
        handle.stage = "activate" if stage == "clear" else "brief"
    return send.deliver(terminal, send.message(pasted(job, terminal), key=job.tag), 0, LINGER)


def pasted(job: Job, terminal: Terminal) -> str:
    return terminal.profile.literal(job.brief) if terminal.profile else job.brief
