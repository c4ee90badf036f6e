"""What a user can do to a run that waits for them: answer, retry, accept, pause and cancel."""

from __future__ import annotations

from collections.abc import Sequence

from baton.base.errors import BatonError, suggest
from baton.base.results import read_result
from baton.base.words import say
from baton.core.control.cancelling import cancel as cancel
from baton.core.control.questions import RUN_PREFIX, UNCOUNTED, Question
from baton.core.control.steering import drop as drop
from baton.core.control.steering import members
from baton.core.step import gates, outcomes, staffing
from baton.core.step.engine import Engine
from baton.core.store.model import Task, TaskState, Verdict
from baton.core.store.run import Run
from baton.core.transport import Job
from baton.core.work import budget, cost, outbound, results

_STOPPED: tuple[TaskState, ...] = ("failed", "blocked", "cancelled", "skipped")
_TAKEN_AS_TEXT = ("playbook", "permission", "items")  # a hook or a transport acts on the option


def pause(run: Run) -> None:
    """Send nothing more. Work that is out goes on."""
    with run.change():
        run.ask("paused", say(run.lang, "paused"))


def resume(run: Run) -> None:
    with run.change():
        run.unask("paused")


def confirm(run: Run) -> None:
    with run.change():
        run.unask("consent")
        for task in list(run.tasks.values()):
            if task.needs_consent:
                state = "waiting" if task.state == "blocked" else task.state
                run.save(task._replace(state=state, needs_consent=False))


def pick(engine: Engine, question: Question, option: str) -> None:
    """Act on one of the question's own options."""
    if option not in question.option_keys:
        raise BatonError(
            f"{option[:80]!r} is no option for {question.key}. {suggest(option, question.option_keys)}"
        )
    if question.kind in _TAKEN_AS_TEXT:
        retry(engine, [question.key], option)
    elif option == "confirm":
        confirm(engine.run)
    elif option == "cancel":
        cancel(engine)
    elif option == "drop":
        drop(engine, engine.run.tasks[question.task].serves or question.task)
    elif option == "accept":
        accept(engine, question.task)
    else:
        retry(engine, [question.key], force=option == "restart")


def retry(
    engine: Engine, names: Sequence[str] = (), answer: str = "", force: bool = False, renew: bool = True
) -> None:
    """Give tasks fresh attempts, answer questions, or give an overdue attempt more time.

    With no names it covers everything that has stopped. `force` gives up on an attempt that is still out.
    Without `renew`, as when an agent answers in the user's place, the attempts used stay used.
    """
    run = engine.run
    with run.change():
        if "consent" in run.asked:
            raise _awaits_consent()
        for name in _named(run, names) or _stopped(run, answer):
            question = next((question for question in run.questions() if question.key == name), None)
            option = answer.strip().casefold()
            if question and question.kind == "consent":
                raise _awaits_consent()
            if question and option in question.option_keys and question.kind not in _TAKEN_AS_TEXT:
                pick(engine, question, option)
            elif question and not question.task:
                _answer_run(engine, name.removeprefix(RUN_PREFIX), answer)
            elif name in run.asked and name not in run.tasks:  # asked of a run that has ended
                _answer_run(engine, name, answer)
            else:
                _retry_task(engine, _one(run, name), answer, force, renew)
        engine.tidy()


def _one(run: Run, name: str) -> Task:
    """For a group of which none has stopped: one that waits out a limit, or any, to say why not."""
    group = [task for task in run.work() if task.group == name]
    return next(filter(run.retry_at, group), None) or (group[0] if group else run.task(name))


def _awaits_consent() -> BatonError:
    return BatonError("this plan awaits the user's consent. Once they agree, start it with --confirmed.")


def _named(run: Run, names: Sequence[str]) -> list[str]:
    """A group's id stands for those of it that have stopped; for dropped ones only if no others have."""
    found = []
    for name in names:
        group = [task for task in run.work() if name in (task.id, task.group)]
        stopped = [task for task in group if task.state in _STOPPED and task.state != "skipped"]
        found += [task.id for task in stopped if not task.dropped] or [task.id for task in stopped] or [name]
    return found


def _stopped(run: Run, answer: str) -> list[str]:
    questions = [question for question in run.questions() if question.kind != "paused"]
    # A bare retry must not pass for the user's word.
    passed_over = ("consent",) if answer else ("consent", "approve", "permission", "items")
    asked = [question.key for question in questions if question.kind not in passed_over]
    ended = [
        task.id
        for task in run.tasks.values()
        if task.state in ("failed", "cancelled") and not (task.dropped or task.owner or task.set_aside)
    ]
    targets = list(dict.fromkeys(asked if answer and asked else asked + ended)) or [
        question.key for question in questions
    ]
    if not targets:
        raise BatonError(f"nothing in this run has failed or waits for an answer: it is {run.state}.")
    if answer and len(targets) > 1:
        raise BatonError(f"the answer could be for any of {', '.join(targets[:12])}. Name one with --task.")
    return targets


def _answer_run(engine: Engine, key: str, answer: str) -> None:
    run = engine.run
    run.unask(key)
    if key == "budget" and run.budget:
        run.spent_before = cost.spent(run)
    elif key == UNCOUNTED:
        budget.allow(run)
    else:
        engine.hooks.answer(key, answer)
    run.reopen()


def _retry_task(engine: Engine, task: Task, answer: str, force: bool, renew: bool) -> None:
    run, job = engine.run, engine.job(task.id)
    if job and task.state not in _STOPPED and (not force or task.state == "done"):
        _answer_attempt(engine, job, answer)
        return
    is_forced = force and (task.state == "running" or bool(job))
    if not is_forced:
        _check_retry(run, task, answer)
    run.log("retried", task=task.id, detail=answer)
    if is_forced or answer:  # what it wrote, or may yet write, is no answer to what the user now wants
        _give_up(engine, task, answer)
    task = run.tasks[task.id]
    asked = say(run.lang, "forced") if is_forced else task.note
    task = task._replace(answers=[*task.answers, [asked, answer]]) if answer else task
    task = task._replace(failures=0, rounds=0) if renew else task
    staffing.lift_limit(run, task.agent)
    outcomes.save(engine.hooks, _revived(engine, task))
    run.reopen()


def _check_retry(run: Run, task: Task, answer: str) -> None:
    if task.asks == "consent":
        raise _awaits_consent()
    if task.asks == "approve" and not answer:
        raise BatonError(f"{task.id} awaits approval. Use `accept`, or say what must change with --answer.")
    if task.asks == "items" and answer.strip().casefold() not in ("all", "first"):
        raise BatonError(
            f"{task.id} waits for the user. Once they decide, pass --answer all or --answer first."
        )
    if task.is_passed_over:
        raise BatonError(
            f"{task.id} is on a branch that was not taken. To have it done, `add` it. {task.note}"
        )
    if task.is_gate and task.state != "blocked":
        raise BatonError(f"{task.id} is a gate of {task.serves}. Retry or accept that task.")
    if task.owner and not task.is_gate and task.state != "waiting":
        raise BatonError(
            f"{task.id} is Baton's own work for the plan's `{task.owner}`. Name a task of the plan."
        )
    if task.state == "skipped" or task.dropped_with:
        raise BatonError(f"{task.id} was skipped: retry the task it depends on. {task.note}")
    if task.state not in _STOPPED and not run.retry_at(task):
        others = [other.id for other in run.tasks.values() if other.state in _STOPPED and not other.owner]
        raise BatonError(
            f"{task.id} is {task.state}, so there is nothing to retry. {suggest('', others)}".strip()
        )


def _give_up(engine: Engine, task: Task, answer: str, waits: bool = False) -> None:
    run, attempt = engine.run, engine.run.attempt_of(task)
    engine.watcher.withdraw(task.id, say(run.lang, "forced"), "failed", waits)
    if task.gate and attempt and attempt.outcome == "done":
        gates.reject(run, task, say(run.lang, "sent_back"))
        run.save(gates.with_verdict(run, task, Verdict(task.attempt, task.gate, "user", False, answer)))


def hand_over(
    engine: Engine, names: Sequence[str], agent: str, answer: str = "", force: bool = False
) -> None:
    """Give tasks to another agent. With no names: those that have stopped, or else wait out a limit."""
    run = engine.run
    with run.change():
        for task in to_hand_over(run, names):
            _check_hand_over(engine, task, agent, force)
            run.log("retried", task=task.id, detail=answer)
            _give_up(engine, task, answer, waits=True)
            task = run.tasks[task.id]
            task = task._replace(answers=[*task.answers, [task.note, answer]]) if answer else task
            run.save(staffing.taken_over(run, task, agent)._replace(gate="", set_aside=False))
            if task.is_gate:  # its later rounds go to the new reviewer too
                judged = run.tasks[task.serves]
                run.save(judged._replace(review={**judged.review, "by": agent}))
        run.reopen()
        engine.tidy()


def to_hand_over(run: Run, names: Sequence[str]) -> list[Task]:
    found = []
    for tasks in [members(run, name) for name in names] or [
        [task for task in run.work() if not task.dropped]
    ]:
        asking = {
            question.task for question in run.questions() if question.takeovers or question.kind == "refused"
        }
        unfinished = [task for task in tasks if task.state != "done" and not task.dropped]
        stopped = [
            task for task in unfinished if task.state == "failed" or task.id in asking or run.retry_at(task)
        ]
        refusing = {task.agent for task in stopped if task.asks == "refused"}
        # The rest of a batch would only meet the same refusal.
        rest = [
            task for task in unfinished if task.item and task.state == "waiting" and not run.retry_at(task)
        ]
        stopped += [task for task in rest if refusing.issuperset(task.shared_by)]
        found += stopped or ((unfinished or tasks[:1]) if names else [])
    if not found:
        raise BatonError("no task of this run has failed or waits out a limit. Name the task with --task.")
    return found


def _check_hand_over(engine: Engine, task: Task, agent: str, force: bool) -> None:
    run, attempt = engine.run, engine.run.attempt_of(task)
    if "consent" in run.asked or task.asks == "consent":
        raise _awaits_consent()
    if task.state == "done":
        raise BatonError(f"{task.id} is done. For a second go by {agent}, `add` a task.")
    if task.agent == agent and len(task.shared_by) < 2:
        raise BatonError(f"{agent} has {task.id} already. For another try, leave out --agent.")
    if (
        task.state == "skipped"
        or task.dropped_with
        or task.asks == "items"
        or task.owner not in ("", "review")
    ):
        raise BatonError(
            f"{task.id} is not waiting for an agent, so none can take it over. {task.note}".strip()
        )
    if task.is_gate and not (task.state in ("waiting", "blocked") and run.tasks[task.serves].review):
        raise BatonError(f"{task.id} is a gate of {task.serves}. Retry or accept that task.")
    if (
        attempt
        and not force
        and (attempt.phase != "closed" or (attempt.may_go_on and attempt.agent != agent))
    ):
        raise BatonError(
            f"{attempt.agent} may still be at work on {task.id}, so {agent} would do it twice. "
            "Pass --force to give up on that attempt."
        )


def _revived(engine: Engine, task: Task) -> Task:
    """The task set going again, from the point at which it stopped."""
    run, attempt = engine.run, engine.run.attempt_of(task)
    task = task._replace(state="waiting", not_before=0.0, dropped=False, to_clarify=False, free_retries=0)
    if _follow_again(run, task):
        return task._replace(state="running", note="")
    if not (attempt and attempt.outcome == "done" and task.gate):
        return task
    for chore in gates.chores_of(run, task):
        if _follow_again(run, chore):
            run.save(chore._replace(state="running", note=""))
            return task._replace(state="running", note="")
    return gates.at_gate(engine.hooks, task, task.gate)


def _follow_again(run: Run, task: Task) -> bool:
    """Take up an attempt that `cancel` could not stop, since a new one would do the work twice."""
    attempt, was_unstopped = run.attempt_of(task), task.id in run.unstopped
    run.unstopped = [name for name in run.unstopped if name != task.id]
    if not (attempt and was_unstopped and attempt.outcome == "cancelled") or attempt.withdrawn:
        return False
    run.save_attempt(attempt._replace(phase="sent", outcome="", ended=0.0, deadline=run.now() + task.timeout))
    return True


def _answer_attempt(engine: Engine, job: Job, answer: str) -> None:
    attempt, option = job.attempt, answer.strip().casefold()
    if attempt.options and option not in attempt.options:
        choices = " or ".join(f"--answer {option}" for option in attempt.options)
        raise BatonError(f"{job.agent} waits for the user. Once they decide, pass {choices}.")
    if attempt.options:
        (outbound.answer if option in outbound.OPTIONS else engine.watcher.transport(job).answer)(job, option)
        engine.run.log("permission", task=job.task.id, state=option, detail=attempt.question)
    elif answer or not attempt.question:
        raise BatonError(
            f"{job.agent} still has {job.task.id}, so a retry would do it twice. Wait for it (a prompt is "
            "answered in the agent's own terminal), or pass --force to give up on that attempt."
        )
    job.save(job.attempt._replace(deadline=job.run.now() + job.task.timeout, question="", options=()))


def accept(engine: Engine, task_id: str) -> None:
    """The user takes the result as it is: an approval, or overruling a gate or an unclear ending."""
    run = engine.run
    with run.change():
        task = run.tasks.get(_one(run, task_id).serves) or _one(run, task_id)
        attempt, job = run.attempt_of(task), engine.job(task.id)
        _check_accept(run, task, job)
        assert attempt
        run.log("accepted", task=task.id)
        run.reopen()
        if task.gate:
            run.save_attempt(attempt._replace(outcome="done", detail=""))
            outcomes.save(engine.hooks, _passed_by_user(engine, task))
            return
        if job:
            engine.watcher.stop(job)
        task = gates.with_verdict(run, task, Verdict(task.attempt, "ending", "user", True, overruled=True))
        run.save(task._replace(state="running", to_clarify=False, note=""))
        # It goes through the playbook and the gates as any finished attempt does.
        reopened = run.attempts(task.id)[task.attempt - 1]._replace(phase="sent", outcome="", detail="")
        run.save_attempt(reopened._replace(accepted=True, question="", options=()))


def accept_all(engine: Engine, names: Sequence[str]) -> None:
    """With no names, it is the one task that waits for that."""
    run = engine.run
    with run.change():
        names = _named(run, names)
        waiting = [question.task for question in run.questions() if "accept" in question.option_keys]
        if not names and len(waiting) != 1:
            raise BatonError(
                f"name the task whose result to accept with --task. {suggest('', waiting or run.tasks)}"
            )
        for name in names or waiting:
            accept(engine, name)


def _check_accept(run: Run, task: Task, job: Job | None) -> None:
    if task.state == "done":
        raise BatonError(f"{task.id} is done already, so there is nothing to accept.")
    if job and not job.attempt.question:
        raise BatonError(f"{job.agent} is still at work on {task.id}. Wait for its result, then accept it.")
    if task.asks == "blocked":
        raise BatonError(f"{task.id} asks a question. Answer it with `retry --task {task.id} --answer TEXT`.")
    attempt = run.attempt_of(task)
    has_text = results.has_result(run, task) and any(read_result(run.result_of(task)))
    if not attempt or attempt.withdrawn or task.dropped or not (has_text or task.gate):
        raise BatonError(f"{task.id} has no result to accept: it is {task.state}. Retry it, or drop it.")


def _passed_by_user(engine: Engine, task: Task) -> Task:
    run, hooks = engine.run, engine.hooks
    engine.watcher.stop_gates(task)
    verdict = Verdict(task.attempt, task.gate, "user", True, overruled=task.asks != "approve")
    task = gates.at_gate(hooks, gates.with_verdict(run, task, verdict), task.gate, past=True)
    # They have just seen this result and taken it, so an approval that comes next has its answer.
    is_next = task.state == "blocked" and task.gate != verdict.gate
    return _passed_by_user(engine, task) if is_next else task


def abandon(engine: Engine, task_id: str, reason: str) -> None:
    """Stop the task's attempt and count it as failed."""
    with engine.run.lock():
        job = engine.job(task_id)
        if job:
            engine.watcher.stop(job)
            if job.attempt.outcome:
                engine.watcher.close(job)
            else:
                engine.watcher.fail(job, reason)


def refused(engine: Engine, task_id: str, reason: str) -> None:
    """The model reports that OpenClaw refused a send."""
    with engine.run.lock():
        task, job = engine.run.task(task_id), engine.job(task_id)
        if job and not job.attempt.outcome and not job.attempt.taken:
            engine.watcher.refuse(job, reason)
        elif task.state != "blocked":
            raise BatonError(f"{task.id} has no send that could have been refused: it is {task.state}.")
