"""The team's hooks into the engine."""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from baton.base import words
from baton.base.errors import BatonError
from baton.base.text import duration
from baton.core.playbook import Outcome, Playbook
from baton.core.step import slow
from baton.core.step.engine import Engine
from baton.core.store.model import Gate, Task
from baton.core.store.run import Run
from baton.core.work.results import result_text
from baton.driver.wiring import engine_for
from baton.playbooks.team import (
    acceptance,
    briefs,
    checkins,
    morning,
    roster,
    tree,
    upgrade,
    watchdog,
    windows,
    worktrees,
)
from baton.playbooks.team.model import PLAN, TESTS, UNASSIGNED, WORK, TeamState, is_quiet, notes, work
from baton.playbooks.team.words import say

LAST_COMMITS = 120.0  # seconds that the hooks get, once the team has been stopped


class Team(Playbook):
    reviews = True

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._revision = -1
        self._latecomers: list[Task] = []
        self._unstaffed: dict[str, int] = {}  # the revision at which each task found no engineer
        self._is_cleared = False

    def tick(self, engine: Engine) -> None:
        run = self.run
        watchdog.make_round(engine)
        worktrees.follow_saves(run)
        is_held = engine.is_held()
        if not is_held:
            checkins.ring(run)
        if self._revision != run.ledger.revision:
            upgrade.mark_dropped(run)
            self._latecomers = acceptance.latecomers(run)
            if not (is_held or self._latecomers):
                checkins.wake_idle(run)
            self._revision = run.ledger.revision
        if self._latecomers and worktrees.is_cleared(run) and not TeamState(run).saves:
            acceptance.merge_latecomer(run, self._latecomers[0])

    def prepare(self, task: Task) -> Task | None:
        run, note = self.run, notes(self.run, task)
        if not note.kind:
            return task
        if note.kind == TESTS:
            upgrade.cancel_tests(run, task)
            return None
        if self._latecomers or self._unstaffed.get(task.id) == run.ledger.revision or is_quiet(run):
            return None
        watchdog.before_retry(run, task)
        if note.kind == WORK and not self._is_staffed(run.tasks[task.id]):
            self._unstaffed[task.id] = run.ledger.revision
            return None
        try:
            if not worktrees.is_open(run, run.tasks[task.id]):
                return None
        except BatonError as error:
            run.hold(task.id, say(run.lang, "unopened", error=error))
        note.is_opening = False
        task = run.tasks[task.id]
        return task._replace(options=briefs.options(run, task)) if task.state == "waiting" else None

    def _is_staffed(self, task: Task) -> bool:
        run, note = self.run, notes(self.run, task)
        with run.change():
            if not roster.engineers(run, note.project) and not checkins.has_turn(
                run, roster.pm_of(note.project)
            ):
                roster.staff(run, note.project)
            staff = [member.name for member in roster.engineers(run, note.project)]
            if task.agent in staff and (task.attempt or note.is_opening):
                return True
            wanted = [task.agent] if task.agent in staff else staff
            free = next((name for name in wanted if not roster.occupation(run, name)), "")
            agent = free or (task.agent if task.agent in staff else UNASSIGNED)
            if agent != task.agent:
                run.save(task._replace(agent=agent))
            note.is_opening = bool(free)
        return bool(free)

    def context(self, task: Task) -> str:
        return "" if notes(self.run, task).kind in ("", TESTS) else briefs.context(self.run, task)

    def review(self, task: Task, outcome: Outcome) -> Outcome | None:
        run, note = self.run, notes(self.run, task)
        if upgrade.is_being_tested(run, task):
            return None
        if outcome.kind == "failed" and outcome.retry_after:
            run.log("rate_limited", task=task.id, time=duration(outcome.retry_after))
        elif outcome.kind == "blocked":
            self._tell_manager(task._replace(state="blocked"), outcome.detail)
        elif outcome.kind == "done" and note.kind == PLAN and note.project and not work(run, note.project):
            return outcome._replace(kind="rejected", detail=say(run.lang, "no_plan"))
        return outcome

    def gates(self, task: Task) -> Sequence[Gate]:
        is_work = notes(self.run, task).kind == WORK
        return [acceptance.gate(self.run, task)] if is_work else super().gates(task)

    def judge(self, task: Task, gate: Gate, outcome: Outcome) -> Outcome:
        return acceptance.judge(self.run, task, outcome) if gate.name == TESTS else outcome

    def finished(self, task: Task, text: str) -> None:
        run, note = self.run, notes(self.run, task)
        said = result_text(run, task) if task.state == "done" else task.note
        if note.kind == WORK:
            worktrees.save(run, task)
            self._tell_manager(task, said)
        elif note.project and note.kind != TESTS:
            checkins.pass_up(run, task, said)

    def _tell_manager(self, task: Task, text: str) -> None:
        run, note = self.run, notes(self.run, task)
        if note.kind == WORK:
            state = words.say(run.lang, task.state)
            news = say(run.lang, "news", task=task.id, agent=task.agent, state=state, text=text)
            checkins.post(run, roster.pm_of(note.project), news, urgent=True)

    def conclude(self, state: str) -> str | None:
        run, team = self.run, TeamState(self.run)
        if not team.clearing:
            if team.saves or acceptance.latecomers(run) or checkins.wake_idle(run):
                return None
            windows.close_all(run)
            team.clearing = True
        self._is_cleared = worktrees.is_cleared(run)
        return state if self._is_cleared else None

    def ending(self) -> None:
        run, team = self.run, TeamState(self.run)
        if not self._is_cleared:
            windows.close_all(run)
            team.clearing = True
            slow.call(run, f"stop-{team.clearings}-{run.ended_at:.0f}", finish_clearing, str(run.folder))
        self._is_cleared = False

    def keeps(self) -> str:
        kept = worktrees.only_copies(self.run)
        return f"{kept[0]} has work that no commit holds" if kept else ""

    def status(self) -> dict[str, Any]:
        return {"team": tree.members(self.run), "projects": morning.facts(self.run)}

    def sections(self) -> Sequence[tuple[str, Sequence[str]]]:
        return morning.sections(self.run)


def playbook(run: Run) -> Team:
    return Team(run)


def finish_clearing(folder: str, patience: float = 2 * LAST_COMMITS) -> bool:
    """A stopped team has no driver, so this sees its last commits made, and then renews its report."""
    run, deadline = Run(Path(folder)), time.monotonic() + patience
    while True:
        with run.lock():
            if not run.ended or not TeamState(run).clearing:
                return True
            if worktrees.is_cleared(run, LAST_COMMITS):
                engine = engine_for(run)
                engine.write_report(run, engine.hooks)
                return True
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
