"""The hooks that join the project flows to the engine."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from baton.base.stored import record
from baton.base.templates import render
from baton.base.text import clip, fenced, one_line
from baton.core.playbook import Outcome, Playbook
from baton.core.step.evidence import DETAIL_BYTES
from baton.core.store.model import Gate, Task, Verdict
from baton.core.store.run import Run
from baton.core.work.results import result_text
from baton.playbooks.kit import windows
from baton.playbooks.kit.casting import has_window, is_ours
from baton.playbooks.project import (
    commit,
    documents,
    gates,
    handoffs,
    history,
    progress,
    rules,
    stories,
    turns,
)
from baton.playbooks.project.roles import RELAY_ROLES, role_prompt
from baton.playbooks.project.state import ProjectState
from baton.playbooks.project.turns import Turn, notes, turn_of, with_notes
from baton.playbooks.project.words import say
from baton.replies import markers

QUOTED_BYTES = 8000


class Project(Playbook):
    reviews = True

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.state = ProjectState(run)

    def prepare(self, task: Task) -> Task | None:
        if turn_of(task).kind == "relay" and not commit.is_settled(self.run):
            return None
        project, kind = self.state.project, turn_of(task).documents
        history.relist(project, self.run)
        if kind:
            task = task._replace(output=str(documents.shown(project, kind)))
        if kind and notes(task).before is None:  # a retry is credited with what an earlier attempt wrote
            if kind == "prd":
                self.state.planned_from = documents.brief_digest(project)
            documents.keep_copies(project, kind, self.run.folder / documents.COPIES)
            task = with_notes(task, notes(task)._replace(before=documents.snapshot(project, kind)))
        tests = {"tests": self.state.test} if self.state.test else {}  # a role may run these unasked
        # With `after`, the brief would send the role to the last result's file. That is outside the project,
        # so a CLI would stop to ask permission. `context` quotes the result instead.
        return task._replace(after=(), options={**self._pane_options(task), **tests})

    def _pane_options(self, task: Task) -> dict[str, Any]:
        """In the relay each role has a window. Any other flow has one, named after the flow."""
        turn, spec = turn_of(task), self.run.agents[task.agent]
        if not has_window(spec):
            return {}
        if turn.kind == "relay":
            return {} if "reload" in spec else {"reload": True}
        options: dict[str, Any] = {} if "target" in spec or "window" in spec else {"window": self.state.flow}
        last = turns.previous(self.run, task) if turn.continues else None
        if last and windows.remembers(self.run, self.run.attempts(last.id)[-1]):
            options.update(clear=False, activate="")
        return options

    def context(self, task: Task) -> str:
        return "\n\n".join(self._parts(task))

    def _parts(self, task: Task) -> Iterator[str]:
        run, state, turn, last = self.run, self.state, turn_of(task), turns.previous(self.run, task)
        part, spec = partial(render, "project/turn.md", run.lang), run.spec(task)
        yield part("project", project=state.project)
        for folder in stories.story_folders(state.project)[:1]:
            if folder != state.project / stories.USUAL_FOLDER:
                yield part("story-folder", folder=folder)
        yield from (part("tracker", path=path) for path in stories.trackers(state.project))
        if state.flow in ("change", "iterate", "bugfix") and state.request and last:
            yield part("request", request=fenced(state.request))
        if last and last.agent == turn.sender:
            yield part("sender", role=last.agent, reply=fenced(clip(result_text(run, last), QUOTED_BYTES)))
        if state.test:
            yield part("tests", command=fenced(state.test))
        tested = gates.test_result(last) if last else None
        if tested and not tested.passed:
            yield part("tests-failed", output=fenced(tested.reason))
        if is_ours(spec):  # it would have to ask before writing a result file outside the project
            yield part("reply")
        if not has_window(spec):
            yield role_prompt(task.agent, state.project, run.lang, state.prompts.get(task.agent))
        others = ", ".join(role for role in RELAY_ROLES if role != task.agent)
        yield part("relay", roles=others) if turn.kind == "relay" else part("step")
        if turn.kind in ("smoke", "review"):
            yield part(turn.kind, story=turn.story)
        if gates.gives_verdict(turn):
            yield part("verdict")

    def review(self, task: Task, outcome: Outcome) -> Outcome:
        answered = handoffs.in_answer(outcome.answer)
        reply = outcome.text
        if outcome.answer:  # it may give what the first text lacked
            reply = "\n".join([reply, *(answered or ()), f"[{outcome.marker}]" * bool(outcome.marker)])
        if outcome.kind == "failed" and self._is_finished(task, outcome._replace(text=reply)):
            outcome = outcome._replace(kind="done", detail="", unclear=False)
        elif outcome.stopped and not (outcome.marker or outcome.asked) and _asks(reply):
            return Outcome("blocked", reply, clip(reply.strip(), DETAIL_BYTES), stopped=True)
        doubt = handoffs.unreadable(turn_of(task), reply) if answered is None else ""
        if doubt and (outcome.kind == "done" or outcome.unclear) and not _is_accepted(task):
            told = say(self.run.lang, "unread_handoff", role=task.agent, line=one_line(doubt))
            question = say(self.run.lang, "ask_handoff", line=fenced(one_line(doubt)))
            return outcome._replace(question=question, detail=told if outcome.asked else outcome.detail)
        if outcome.kind != "done":
            return outcome
        try:
            following = rules.following(self.run, task, reply)
        except rules.Rejected as reason:
            if not _is_accepted(task):
                return outcome._replace(kind="rejected", detail=str(reason))
            following = []
        return self._follow(task, outcome, following)

    def _follow(self, task: Task, outcome: Outcome, following: Sequence[Turn]) -> Outcome:
        """Store the turns that come next. A judging role's words must bear out a handoff that passes work."""
        turn = turn_of(task)
        is_checked = gates.gives_verdict(turn) and gates.lets_through(turn, following)
        passed = gates.passes(outcome.text, outcome.answer) if is_checked and not _is_accepted(task) else True
        if passed is None:
            told = say(self.run.lang, "unclear_verdict", role=task.agent) if outcome.asked else outcome.detail
            return outcome._replace(question=say(self.run.lang, "ask_verdict"), detail=told)
        self._leads_to(task, following if passed else gates.sent_back(turn, outcome.text), failed=not passed)
        return outcome

    def gates(self, task: Task) -> Sequence[Gate]:
        if task.agent == "po" and notes(task).failed:
            return [Gate(gates.VALIDATION, "approve", prompt=say(self.run.lang, "plans_failed"))]
        if not (self.state.test and gates.tests_are_due(self.run, task)):
            return ()
        from baton.base.process import script

        return [
            Gate(gates.TESTS, "check", gates.TESTS, argv=script.argv(self.state.test), cwd=self.state.path)
        ]

    def judge(self, task: Task, gate: Gate, outcome: Outcome) -> Outcome:
        """Only dev mends code, so another role's turn is over even if the tests fail."""
        if outcome.kind == "done" or task.agent == "dev":
            return outcome
        self._leads_to(task, [gates.repair(turn_of(task))])
        return outcome._replace(kind="done", marker=markers.FAILED)

    def _leads_to(self, task: Task, following: Sequence[Turn], failed: bool = False) -> None:
        task = self.run.tasks[task.id]
        if task.output and not os.path.exists(task.output):  # the role chose another of the accepted places
            task = task._replace(output=str(next(iter(rules.written(self.run, task)), task.output)))
        self.run.save(with_notes(task, notes(task)._replace(following=following, failed=failed)))

    def _is_finished(self, task: Task, outcome: Outcome) -> bool:
        """Whether a turn that does not end in [DONE] has done its job all the same."""
        turn, handoff = turn_of(task), markers.handoff(outcome.text)
        if outcome.marker:  # a judging role tends to say [FAILED] of the work that it has looked at
            if gates.gives_verdict(turn) and gates.passes(outcome.text, outcome.answer) is False:
                return True
            sent_back = handoff is not None and handoff.to != "sm"
            return task.agent == "qa" and (turn.kind == "smoke" or (sent_back and turn.kind != "finalize"))
        if not outcome.stopped or markers.mentions(outcome.text):
            return False
        # Orchestrix's roles may give no marker, and then their documents decide.
        return bool(handoff or (self.state.orchestrix and turn.documents and not _asks(outcome.text)))

    def finished(self, task: Task, text: str) -> None:
        for fields in notes(task).following if task.state == "done" else ():
            turns.append(self.run, Turn(*fields))

    def conclude(self, state: str) -> str | None:
        if state == "done" and not commit.is_settled(self.run):
            return None
        if state == "done" and self.state.session:
            windows.close_session(self.run.socket, self.state.session, self.state.flow)
        return state

    def status(self) -> dict[str, Any]:
        return progress.status(self.run)

    def sections(self) -> Sequence[tuple[str, Sequence[str]]]:
        return progress.sections(self.run)

    def notices(self) -> Sequence[str]:
        return progress.smoke_offers(self.run)


def _is_accepted(task: Task) -> bool:
    """Whether the user has said to take this attempt as it is."""
    verdicts = (record(Verdict, fields) for fields in task.verdicts)
    return any(verdict.overruled and verdict.attempt == task.attempt for verdict in verdicts)


def _asks(reply: str) -> bool:
    """Whether the reply ends in a question for the user. "[DONE] Anything else?" does not."""
    return reply.rstrip(" \n*_").endswith(("?", "？")) and not markers.mentions(reply)


playbook = Project
