"""Watching for the model: whether it has something new to do.

`check_status.py RUN --trigger` only looks, once. Its first line is QUIET, or WAKE with a digest of
what there is to do, and the job fires when that line changes. The rest is all that the woken turn knows, so
it gives the calls in full. `wait --background` keeps looking, and wakes the model by ending.
"""

from __future__ import annotations

import shlex
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from baton.base import locks
from baton.base.console import Output, output
from baton.core.step import scheduler
from baton.core.store.model import Attempt, Task
from baton.core.store.run import Run
from baton.driver.chat import needs, to_user, wakeups
from baton.driver.chat.state import WAITER_LOCK, Chat
from baton.driver.wiring import engine_for, sessions_of

if TYPE_CHECKING:
    from baton.core.step.engine import Engine

PATIENCE, WHOLE_SECONDS = 22.0, 16.0  # OpenClaw gives a trigger 30 s
LOOK_SECONDS = 1.0
REPEATS, REPEAT_SECONDS = 2, 30.0
BATCH_SECONDS = 120.0  # a playbook's result may wait this long for the rest of its wave

END, TIDY = "end", "tidy"  # deliver the ending; only remove the job, as the user has had it


def task_marks(tasks: Iterable[Task]) -> list[str]:
    return [f"{task.id}:{task.attempt}" for task in tasks]


def check(run: Run, as_json: bool) -> Output:
    engine = engine_for(run)
    poller = sessions_of(engine).poller
    poller.patience, poller.whole_seconds = PATIENCE, WHOLE_SECONDS
    if Chat(run).wake_offers:
        wakeups.note_job(run)
    things = things_to_do(engine)
    message = "\n".join([f"WAKE {needs.digest(things)}", *_orders(engine, things)]) if things else "QUIET"
    return output(as_json, {"run": str(run.folder), "fire": bool(things), "message": message}, message)


def is_awaited(run: Run) -> bool:
    return locks.is_held(run.folder / WAITER_LOCK)


def await_news(run: Run) -> Output:
    """For `wait --background`. Where it prints nothing, OpenClaw wakes nobody."""
    lock = locks.acquire(run.folder / WAITER_LOCK, wait=False)
    try:
        if lock is None or not _found_news(engine_for(run)):
            return Output("")
    finally:
        locks.release(lock)
    # The woken turn sees only the last 180 characters, and is told to relay them.
    start = "Baton: do not relay this. Run orchestrate.py wait"
    whole = f"{start} {shlex.quote(str(run.folder))} --woken exit"
    return Output(whole if len(whole) <= 175 else f"{start} {run.folder.name} --woken exit")


def _found_news(engine: Engine) -> bool:
    """Watch until the model has something to do. False if it never will.

    A woken model may ignore its orders. The same orders wake it REPEATS more times, and then no longer.
    """
    run, chat = engine.run, Chat(engine.run)
    known, again = chat.last_wake, run.now() + REPEAT_SECONDS
    while True:
        run.ledger.refresh()
        things = things_to_do(engine)
        if things == [TIDY] or (not things and needs.is_idle(engine)):
            return False
        mark = needs.digest([*things, *task_marks(run.tasks.values())])
        is_repeat = mark == known
        if things and (not is_repeat or (chat.repeats < REPEATS and run.now() >= again)):
            with run.lock():
                chat.last_wake, chat.repeats = mark, chat.repeats + 1 if is_repeat else 0
            return True
        known = mark
        # Only the first look waits for the gateway. Later ones use its last answer while the next is read.
        sessions_of(engine).poller.polling = True
        time.sleep(LOOK_SECONDS)


def things_to_do(engine: Engine) -> list[str]:
    """A short name for each thing that needs the model. It looks ahead on a copy, and changes nothing."""
    run, chat = engine.run, Chat(engine.run)
    driven = run.has_driver()
    if run.ended:
        return [TIDY if to_user.has_had_ending(run) else END]
    ahead = engine if driven else engine.foresee()  # a driver keeps the ledger up to date
    later = ahead.run
    over = scheduler.final_state(later.tasks, later.open_attempts()) and not later.asked
    if over and not driven:
        return ["conclude" if run.playbook_name else END]
    ended = [item for item in run.open_attempts() if (item.task, item.number) not in later.ledger.open]
    things = [needs.question_mark(later, question) for question in needs.new_questions(later)]
    things += ["outcome"] if to_user.has_outcome(later) else []
    things += needs.untold_news(run)
    driven = driven or needs.awaits_driver(run)
    things += _to_send(ahead, driven, bool(ended) or not later.ledger.open)
    things += (job.tag for job in sessions_of(engine).own_jobs(later))
    if run.playbook_name and ended and _wave_is_due(later, ended):
        things += (attempt.tag for attempt in ended)
    if chat.handed_over and not driven and not ahead.is_stuck():
        things.append("driver")
    return things


def _to_send(engine: Engine, driven: bool, room_was_made: bool) -> list[str]:
    """Tasks and unsent attempts that wait for the model.

    A ready task that the last `wait` could not send counts again only once another has freed its slot.
    """
    run = engine.run

    def needs_model(task: Task) -> bool:
        return not driven or engine.transport_of(task).needs_courier

    ready = task_marks(filter(needs_model, engine.ready()))
    held, out = Chat(run).held, task_marks(map(run.task, _open_tasks(run)))
    if not room_was_made and set(held["open"]) <= set(out):
        ready = [mark for mark in ready if mark not in held["tasks"]]
    unsent = (item for item in run.open_attempts() if item.phase == "sending" and not item.question)
    return ready + [attempt.tag for attempt in unsent if needs_model(run.tasks[attempt.task])]


def note_held(engine: Engine) -> None:
    """Record the ready tasks that a step left unsent, for want of a slot or by a playbook's choice."""
    run = engine.run
    held = {"tasks": task_marks(engine.ready()), "open": task_marks(map(run.task, _open_tasks(run)))}
    if held["tasks"] or Chat(run).held["tasks"]:
        Chat(run).held = held


def _open_tasks(run: Run) -> list[str]:
    return [attempt.task for attempt in run.open_attempts()]


def _wave_is_due(later: Run, ended: list[Attempt]) -> bool:
    """Only the playbook knows what follows a result, so results wake the model, but in batches."""
    paths = [later.result_path(attempt.task, attempt.number) for attempt in ended]
    old = (not path.exists() or later.now() - path.stat().st_mtime > BATCH_SECONDS for path in paths)
    return not later.ledger.open or any(old)


def _orders(engine: Engine, things: list[str]) -> list[str]:
    run, host = engine.run, sessions_of(engine).host
    remove, which = wakeups.remove_call(host), wakeups.where_the_id_is(run)
    if things == [TIDY]:
        step, calls = (
            f"The user has the result. Next: remove this job, then reply NO_REPLY. {which}",
            [remove],
        )
    elif things == [END] and host.release.has("turn_outlives_job"):
        step = f"Next: make these calls in one message, then do as `wait` says. {which}"
        calls = [wakeups.wait_call(run, "removed"), remove]
    else:
        step, calls = "Next: make this call, then do as it says.", [wakeups.wait_call(run, "kept")]
    return [step, *host.spell(calls, Chat(run).code_mode)]
