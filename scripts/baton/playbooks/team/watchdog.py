"""Noticing stalled and idle agents from files and screens, which costs no tokens."""

from __future__ import annotations

import hashlib

from baton.base.errors import BatonError
from baton.base.text import duration, one_line
from baton.core.control import answers
from baton.core.step import slow
from baton.core.step.engine import Engine
from baton.core.store.model import Attempt, Task
from baton.core.store.run import Run
from baton.git import jobs
from baton.keys.repo import worktrees
from baton.playbooks.kit.windows import progress
from baton.playbooks.team import checkins, roster, windows
from baton.playbooks.team.model import WORK, Pulse, TeamState, notes, rules
from baton.playbooks.team.words import say

ROUND = 120.0
CHECKPOINT = 1800.0
IDLE = 12 * 3600.0


def make_round(engine: Engine) -> None:
    """Look at every agent, if that is due. Time asleep does not count."""
    run, state, now = engine.run, TeamState(engine.run), engine.run.awake()
    state.round_at = state.round_at or now
    if 0 <= now - state.round_at < min(ROUND, rules(run).stall / 2):
        return
    watched = [attempt for attempt in run.open_attempts() if _is_watched(engine, attempt)]
    folders = {attempt.tag: str(worktrees.folder_of(run, run.tasks[attempt.task])) for attempt in watched}
    files = _fingerprints(run, f"round-{state.round_at:.3f}", list(folders.values()))
    if files is None:
        return
    pulses = {attempt.tag: _pulse(run, attempt, files.get(folders[attempt.tag], "")) for attempt in watched}
    with run.change():
        state.round_at, state.pulses = now, pulses
    for attempt in watched:
        still = now - pulses[attempt.tag].changed
        if still >= rules(run).stall:
            note = notes(run, run.tasks[attempt.task])
            note.stalls = sorted({*note.stalls, attempt.number})
            answers.abandon(engine, attempt.task, say(run.lang, "stalled", time=duration(still)))
    _close_idle(run)


def _is_watched(engine: Engine, attempt: Attempt) -> bool:
    run, task = engine.run, engine.run.tasks[attempt.task]
    if engine.transport_of(task).needs_courier and not attempt.taken:  # it may be queued behind other work
        return False
    return bool(notes(run, task).kind) and not (attempt.outcome or task.owner)


def _fingerprints(run: Run, key: str, folders: list[str]) -> dict[str, str] | None:
    try:
        done = slow.call(run, key, jobs.fingerprints, folders, timeout=ROUND) if folders else slow.Done({})
    except BatonError:
        return {}
    return done.value if done else None


def _pulse(run: Run, attempt: Attempt, files: str) -> Pulse:
    task, now = run.tasks[attempt.task], run.awake()
    output = sorted(path.stat().st_size for path in run.attempt_folder(task.id, attempt.number).rglob("std*"))
    mark = hashlib.sha256(repr((files, progress(run, attempt), output)).encode()).hexdigest()[:16]
    last = TeamState(run).pulses.get(attempt.tag, Pulse("", now, now))
    awaits_others = (attempt.question and not attempt.deadline) or attempt.background
    changed = last.changed if mark == last.mark and not awaits_others else now
    if notes(run, task).kind != WORK or now - last.saved < CHECKPOINT:
        return Pulse(mark, changed, last.saved)
    worktrees.save(run, task)
    return Pulse(mark, changed, now)


def _close_idle(run: Run) -> None:
    """The member stays on the team, and its CLI starts again with its next task."""
    attempts = (attempt for task in run.tasks for attempt in run.attempts(task))
    last = {attempt.agent: attempt.ended for attempt in sorted(attempts, key=lambda attempt: attempt.ended)}
    idle = [name for name in last if run.now() - last[name] >= IDLE and not roster.occupation(run, name)]
    for name in set(idle).intersection(windows.seated(run) if idle else ()):
        windows.close(run, name)
        run.log("closed", name=name)


def before_retry(run: Run, task: Task) -> None:
    """After a first stall the brief is a nudge. After a second, it goes to a new agent."""
    attempts, note = run.attempts(task.id), notes(run, task)
    if not attempts or attempts[-1].outcome != "failed" or note.seen == len(attempts):
        return
    last = attempts[-1]
    stalls = sum(attempt.agent == last.agent and attempt.number in note.stalls for attempt in attempts)
    facts = {"name": last.agent, "task": task.id}
    with run.change():
        if last.number in note.stalls and stalls > 1 and last.agent == task.agent:
            _replace(run, task)
        elif last.number in note.stalls:
            run.log("nudged", **facts)
        elif not (last.marker or last.withdrawn):
            run.log("restarted", **facts, cause=one_line(last.detail, 200))
        note.seen = len(attempts)


def _replace(run: Run, task: Task) -> None:
    """A manager keeps its name, and only its CLI is new."""
    note, facts = notes(run, task), {"name": task.agent, "task": task.id, "successor": task.agent}
    windows.close(run, task.agent)
    if note.kind == WORK:
        facts["successor"] = roster.replace(run, roster.member(run, task.agent)).name
        run.save(task._replace(agent=facts["successor"]))
        checkins.post(run, roster.pm_of(note.project), say(run.lang, "replaced", **facts))
    run.log("replaced", **facts)
