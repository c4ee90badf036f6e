"""What a script job posts while a plan's run goes on: who has finished, and who is still at it.

A job cannot edit a message, so each post makes the user's phone ring. The pauses between them double.
"""

from __future__ import annotations

from collections.abc import Sequence

from baton.base.stored import State, Stored
from baton.core.store.model import Task
from baton.core.store.run import Run
from baton.core.work import answer
from baton.driver.chat import channels, quoting, roll_call, to_user
from baton.driver.chat.state import Chat
from baton.driver.chat.words import say
from baton.keys.progress import is_on

MARK = "⏳"
AFTER_A_RESULT, WITH_NO_RESULT = 180.0, 900.0  # seconds of silence before the first post
SETTLE = 20.0  # seconds that a result waits, as the others and the answer may be just behind it
MAX_NAMED = 8


class _Posted(State):
    count = Stored("progress_posts", 0)
    until = Stored("progress_until", 0.0)  # results that ended before this have been told


def is_due(run: Run) -> bool:
    """Called several times a second, so the clock is asked first."""
    silence, factor = run.now() - Chat(run).last_word, 2 ** min(_Posted(run).count, 10)
    if silence < AFTER_A_RESULT * factor or run.playbook_name or not is_on(run) or not _at_work(run):
        return False
    if channels.of_run(run).quota:  # the answer and its files need every message that is left
        return False
    ends = [_ended(run, task) for task in _finished(run)]
    return run.now() - min(ends) >= SETTLE if ends else silence >= WITH_NO_RESULT * factor


def post(run: Run) -> str:
    """The message, which is then taken as told."""
    lang, work, posted = run.lang, answer.work(run), _Posted(run)
    done, minutes = sum(task.state == "done" for task in work), int((run.now() - run.created) / 60)
    head = to_user.headline(run, say(lang, "under_way", done=done, total=len(work), minutes=minutes))
    agents = list(dict.fromkeys(task.agent for task in _at_work(run)))
    who = answer.names(run, agents) if len(agents) <= MAX_NAMED else say(lang, "agents", count=len(agents))
    lines = [*roll_call.results(run, _finished(run), None), say(lang, "still_at_it", who=quoting.phrase(who))]
    hint = [] if posted.count else ["", say(lang, "can_mute")]
    posted.count, posted.until = posted.count + 1, run.now()
    return quoting.inert("\n".join([f"{MARK} {head}", "", *lines, *hint]))


def _finished(run: Run) -> Sequence[Task]:
    since = _Posted(run).until
    return [task for task in to_user.untold(run) if _ended(run, task) > since]


def _ended(run: Run, task: Task) -> float:
    """When it was done, which for a task with gates is when the last of them had judged it."""
    parts = [task, *(other for other in run.tasks.values() if task.verdicts and other.serves == task.id)]
    return max((attempt.ended for part in parts for attempt in run.attempts(part.id)), default=0.0)


def _at_work(run: Run) -> list[Task]:
    """Not the summary, which the answer follows at once, and not a check, which is nobody."""
    tasks = (run.tasks[attempt.task] for attempt in run.open_attempts() if not attempt.question)
    return [task for task in tasks if not task.is_check and (task.serves or not task.owner)]
