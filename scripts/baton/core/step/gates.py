"""Gates: a check, a review or an approval between an agent's [DONE] and its task being done.

The author's attempt is closed first, so it holds no slot. A check or a review is then a chore task of its
own, named TASK.GATE, which makes it work with every transport and survive a kill.

| The gate                  | The task                                                           |
|---------------------------|--------------------------------------------------------------------|
| passes                    | goes to the next gate, or is done                                  |
| is a check, and fails     | goes back to its author, at the cost of an attempt                 |
| fails beside other work   | has that check run again when its folder is quiet, at no cost      |
| is a review, and fails    | goes back to its author; after the last round, to the user         |
| is an approval            | waits for the user                                                 |
| can give no verdict       | waits for the user                                                 |
| cannot see the work       | waits for the user: a local check of work on another machine       |
"""

from __future__ import annotations

from pathlib import Path

from baton.base.results import MAX_OUTPUT, tail
from baton.base.text import clip
from baton.base.words import say
from baton.core.hooks import Hooks
from baton.core.playbook import Outcome
from baton.core.step import scheduler
from baton.core.store.model import Gate, QuestionKind, Task, Verdict
from baton.core.store.run import Run
from baton.core.transport import ENDED, ERROR, Job, Seen
from baton.core.work import checks
from baton.core.work.results import result_text
from baton.core.work.secrets import hide
from baton.replies import markers, verdicts

REASON_BYTES = 4000


def at_gate(hooks: Hooks, task: Task, name: str | None = None, past: bool = False) -> Task:
    """The task at its first gate, at the gate `name` or `past` it; done if there is none. Starts the gate."""
    run, gates = hooks.run, hooks.gates(task)
    names = [gate.name for gate in gates]
    index = 0 if name is None else names.index(name) + past if name in names else len(names)
    if index >= len(gates):
        attempt = run.attempt_of(task)
        return task._replace(state="done", gate="", note=attempt.detail if attempt else "")
    gate = gates[index]
    if gate.kind == "approve":
        return _ask(task._replace(gate=gate.name), "approve", gate.prompt or say(run.lang, "approve"))
    if gate.kind == "check" and not checks.sees_the_work(gate.argv, run.spec(task), Path(run.cwd)):
        return _ask(task._replace(gate=gate.name), "gate", say(run.lang, "check_is_local", agent=task.agent))
    run.save(_chore(run, task, gate))
    return task._replace(state="running", gate=gate.name, note=say(run.lang, f"at_{gate.kind}", by=gate.by))


def _ask(task: Task, kind: QuestionKind, text: str) -> Task:
    return task._replace(state="blocked", asks=kind, note=text)


def gate_of(hooks: Hooks, task: Task) -> Gate | None:
    return next((gate for gate in hooks.gates(task) if gate.name == task.gate), None)


def chores_of(run: Run, task: Task) -> list[Task]:
    return [chore for chore in run.tasks.values() if chore.is_gate and chore.serves == task.id]


def _chore(run: Run, task: Task, gate: Gate) -> Task:
    name = f"{task.id}.{gate.name}"
    while name in run.tasks and not run.tasks[name].chore:  # a task of the plan has that id
        name += "_"
    attempt, before = run.attempt_of(task), run.tasks.get(name)
    folder = gate.cwd or (attempt.folder if attempt else "") or run.cwd
    return Task(
        name,
        gate.by or name,
        gate.prompt,
        timeout=gate.timeout or task.timeout,
        title=say(run.lang, f"{gate.kind}_of", task=task.id),
        options={"via": "command", "argv": list(gate.argv), "cwd": folder}
        if gate.kind == "check"
        else gate.options,
        data=before.data if before else {},
        attempt=before.attempt if before else 0,
        chore=True,
        version=task.version,
        serves=task.id,
        owner=gate.kind,
    )


def weigh_check(job: Job, seen: Seen) -> Outcome | None:
    """Only the exit status counts. A check that has none was killed, and is run again."""
    if seen.status not in (ENDED, ERROR):
        return None
    if seen.exit_status is None:
        return Outcome("failed", detail=seen.detail)
    return check_outcome(
        job, say(job.run.lang, "exit_status", status=seen.exit_status), seen.exit_status == 0
    )


def check_outcome(job: Job, heading: str, passed: bool = False) -> Outcome:
    """The author must fix what failed, so a long log gives its failing lines and says where the rest is."""
    logs = checks.logs(job.folder)
    whole = hide(job.run, "\n".join(tail(path, MAX_OUTPUT).strip() for path in logs))
    where = say(job.run.lang, "whole_log", paths=" ".join(map(str, logs))) if logs and not passed else ""
    shown = checks.excerpt(whole, REASON_BYTES - len(f"{heading}\n\n{where}".encode()))
    text = "\n".join(filter(None, [heading, shown, where]))
    return Outcome("done", text, marker=markers.DONE if passed else markers.FAILED, stopped=True)


def read_verdict(run: Run, chore: Task, outcome: Outcome) -> Outcome:
    """A chore is done when it has a verdict, which its marker then holds: DONE passes and FAILED does not."""
    if chore.is_check or outcome.kind == "blocked":
        return outcome
    passed = verdicts.passed(outcome.text, outcome.answer)
    # Reviewers often say [FAILED] of the work that they have looked at.
    if (passed is False and (outcome.marker or outcome.stopped)) or (passed and outcome.kind == "done"):
        return outcome._replace(kind="done", detail="", marker=markers.DONE if passed else markers.FAILED)
    if passed is None and (outcome.kind == "done" or outcome.unclear):
        return outcome._replace(question=say(run.lang, "ask_verdict"))
    return outcome


def after_verdict(hooks: Hooks, chore: Task, ending: Outcome) -> Task | None:
    """The judged task once its gate's chore has ended. None if it no longer waits for that."""
    run = hooks.run
    task = run.tasks[chore.serves]
    gate = gate_of(hooks, task)
    if not gate or task.state != "running":
        return None
    if chore.state != "done":
        return _ask(task, "gate", say(run.lang, "no_verdict", gate=chore.id, why=chore.note))
    if chore.is_check and ending.marker != markers.DONE and hooks.turns.repeats(chore):
        return at_gate(hooks, run.tasks[task.id], gate.name)
    reason, passed = (
        clip(verdicts.reasons(result_text(run, chore)), REASON_BYTES),
        ending.marker == markers.DONE,
    )
    outcome = Outcome(
        "done" if passed else "rejected", ending.text, reason, costs_attempt=gate.kind == "check"
    )
    outcome = hooks.judge(task, gate, outcome)
    task = run.tasks[task.id]  # the playbook may have noted something on it
    if outcome.kind == "blocked":
        return _ask(task, "gate", outcome.detail)
    passed = outcome.kind == "done" and outcome.marker != markers.FAILED
    by = gate.by if gate.kind == "review" else ""
    task = with_verdict(run, task, Verdict(task.attempt, gate.name, by, passed, outcome.detail))
    if outcome.kind == "done":
        return at_gate(hooks, task, gate.name, past=True)
    return _sent_back(run, task, gate, outcome)


def _sent_back(run: Run, task: Task, gate: Gate, outcome: Outcome) -> Task:
    reason = f"{say(run.lang, f'{gate.kind}_failed', by=gate.by)}\n{outcome.detail}"
    if gate.kind == "check" and not outcome.costs_attempt:  # nothing failed, as with a merge conflict
        reason = outcome.detail
    reject(run, task, reason)
    if outcome.costs_attempt:
        return scheduler.after_failure(task, reason, run.retry_max)
    task = task._replace(state="waiting", note=reason, rounds=task.rounds + (gate.kind == "review"))
    if gate.kind == "review" and task.rounds >= gate.rounds:
        return _ask(task, "review", f"{say(run.lang, 'last_round', rounds=task.rounds)} {reason}")
    return task


def reject(run: Run, task: Task, reason: str) -> None:
    """The author's next brief takes the reason from its attempt."""
    attempt = run.attempt_of(task)
    if attempt:
        run.save_attempt(attempt._replace(outcome="rejected", detail=reason))


def with_verdict(run: Run, task: Task, verdict: Verdict) -> Task:
    run.log("verdict", task=task.id, **verdict._replace(reason=clip(verdict.reason, 300))._asdict())
    return task._replace(verdicts=[*task.verdicts, verdict._asdict()])
