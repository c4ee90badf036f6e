"""The team's hooks into the engine. Its worktrees, tests and merges are those of the plan key `repo`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from baton.base import words
from baton.base.text import duration
from baton.core.playbook import Outcome, Playbook
from baton.core.step.engine import Engine
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.work.results import result_text
from baton.keys.repo import latecomers
from baton.keys.repo.state import Repos
from baton.playbooks.team import briefs, checkins, morning, pull_request, roster, tree, watchdog, windows
from baton.playbooks.team.model import PLAN, UNASSIGNED, WORK, is_quiet, notes, work
from baton.playbooks.team.words import say


class Team(Playbook):
    reviews = True

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._revision = -1
        self._unstaffed: dict[str, int] = {}  # the revision at which each task found no engineer

    def tick(self, engine: Engine) -> None:
        run = self.run
        watchdog.make_round(engine)
        if engine.is_held():
            return
        checkins.ring(run)
        if self._revision != run.ledger.revision:
            if not latecomers(run):  # a manager should see the branch with their work in it
                checkins.wake_idle(run)
            self._revision = run.ledger.revision

    def prepare(self, task: Task) -> Task | None:
        run, note = self.run, notes(self.run, task)
        if not note.kind:
            return task
        if self._unstaffed.get(task.id) == run.ledger.revision or is_quiet(run):
            return None
        watchdog.before_retry(run, task)
        if note.kind == WORK and not self._is_staffed(run.tasks[task.id]):
            self._unstaffed[task.id] = run.ledger.revision
            return None
        task = run.tasks[task.id]
        return task._replace(options=briefs.options(run, task))

    def _is_staffed(self, task: Task) -> bool:
        run, note = self.run, notes(self.run, task)
        with run.change():
            if not roster.engineers(run, note.project) and not checkins.has_turn(
                run, roster.pm_of(note.project)
            ):
                roster.staff(run, note.project)
            staff = [member.name for member in roster.engineers(run, note.project)]
            if task.agent in staff and (task.attempt or note.is_staffed):
                return True
            wanted = [task.agent] if task.agent in staff else staff
            free = next((name for name in wanted if not roster.occupation(run, name)), "")
            agent = free or (task.agent if task.agent in staff else UNASSIGNED)
            if agent != task.agent:
                run.save(task._replace(agent=agent))
            note.is_staffed = bool(free)
        return bool(free)

    def context(self, task: Task) -> str:
        return briefs.context(self.run, task) if notes(self.run, task).kind else ""

    def review(self, task: Task, outcome: Outcome) -> Outcome | None:
        run, note = self.run, notes(self.run, task)
        if outcome.kind == "failed" and outcome.retry_after:
            run.log("rate_limited", task=task.id, time=duration(outcome.retry_after))
        elif outcome.kind == "blocked":
            self._tell_manager(task._replace(state="blocked"), outcome.detail)
        elif outcome.kind == "done" and note.kind == PLAN and note.project and not work(run, note.project):
            return outcome._replace(kind="rejected", detail=say(run.lang, "no_plan"))
        return outcome

    def finished(self, task: Task, text: str) -> None:
        run, note = self.run, notes(self.run, task)
        said = result_text(run, task) if task.state == "done" else task.note
        if note.kind == WORK:
            self._tell_manager(task, said)
        elif note.project:
            checkins.pass_up(run, task, said)

    def _tell_manager(self, task: Task, text: str) -> None:
        run, note = self.run, notes(self.run, task)
        if note.kind == WORK:
            state = words.say(run.lang, task.state)
            news = say(run.lang, "news", task=task.id, agent=task.agent, state=state, text=text)
            checkins.post(run, roster.pm_of(note.project), news, urgent=True)

    def conclude(self, state: str) -> str | None:
        run, repos = self.run, Repos(self.run)
        if not repos.clearing:
            if repos.saves or latecomers(run) or checkins.wake_idle(run):
                return None
            windows.close_all(run)  # before their folders go
        return state

    def ending(self) -> None:
        windows.close_all(self.run)
        pull_request.write_all(self.run)

    def status(self) -> dict[str, Any]:
        return {"team": tree.members(self.run), "projects": morning.facts(self.run)}

    def sections(self) -> Sequence[tuple[str, Sequence[str]]]:
        return morning.sections(self.run)

    def notices(self) -> Sequence[str]:
        return morning.notices(self.run)


def playbook(run: Run) -> Team:
    return Team(run)
