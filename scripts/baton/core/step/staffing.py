"""Who takes a task: which agents have room, which are at a limit, and who takes over from whom."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator

from baton.base.text import one_line
from baton.base.words import Words
from baton.core.hooks import Hooks
from baton.core.store.model import Limit, Task
from baton.core.store.run import Run, free_at

LONG_WAIT = 600.0  # seconds. The user hears of a longer one, and a fallback takes over.
LONGEST_BACKOFF = 1800.0  # seconds, when a limit does not say when it ends

say = Words(
    {
        "long_wait": (
            "{agent} has met a usage limit or an outage. Its work goes on by itself at {until}.",
            "{agent} 遇到用量上限或服务中断，它的任务会在 {until} 自动继续。",
        ),
        "unsure": (
            "{agent} gave no result, but may still be at work, so {next} has not taken over. "
            "Once {agent} has stopped, it can be handed on.",
            "{agent} 没有给出结果，但可能仍在工作，所以还没有交给 {next}。确认 {agent} 已停下后即可转交。",
        ),
        "taken_over": ("{agent} takes over from {last}.", "{agent} 接替 {last}。"),
    }
).say


class Staff:
    """The agents as they stand at one moment."""

    def __init__(self, hooks: Hooks, now: float) -> None:
        run = hooks.run
        self.hooks, self.now, self.limits = hooks, now, run.limits
        self.full: set[str] = set()  # those that can take no more
        self._load: Counter[str] = Counter()
        # Until the user has dealt with a refusal, it would only be repeated for every item of a batch.
        self._refusing = {
            run.tasks[name].agent for name in run.ledger.blocked if run.tasks[name].asks == "refused"
        }
        for attempt in run.open_attempts():
            if not attempt.parallel:
                self.occupy(attempt.agent, attempt.spec.get("copies", 1))

    def occupy(self, agent: str, copies: int) -> None:
        self._load[agent] += 1
        if self._load[agent] >= copies:
            self.full.add(agent)

    def offers(self, task: Task) -> Iterator[Task]:
        """The task as it would be for each agent that could take it now."""
        for agent in self.takers(task):
            if agent in self.full:
                continue
            if agent == task.agent:
                yield task
            elif agent in task.shared_by:
                yield task._replace(agent=agent, not_before=0.0, free_retries=0, note="")
            else:
                yield taken_over(self.hooks.run, task, agent)

    def takers(self, task: Task) -> list[str]:
        """Those who may have the task now, busy or not."""
        own = dict.fromkeys([task.agent] if task.to_clarify else [task.agent, *task.shared_by])
        own = {agent: None for agent in own if not (task.item and agent in self._refusing)}
        ends = {agent: free_at(task, agent, self.limits) for agent in own}
        unlimited = [agent for agent, end in ends.items() if end <= self.now]
        if task.built_on is not None and task.agent in unlimited:
            return [task.agent]  # it has begun on the task, so it has the conversation
        if unlimited or task.to_clarify or any(end - self.now <= LONG_WAIT for end in ends.values()):
            return unlimited
        able = (agent for agent in self.hooks.successors(task) if agent not in self._refusing)
        return [agent for agent in able if free_at(task, agent, self.limits) <= self.now][:1]


def taken_over(run: Run, task: Task, agent: str) -> Task:
    """The task with a new agent, who has attempts and review rounds of its own."""
    earlier = [name for name in (*task.instead_of, task.agent) if name != agent]
    note = say(run.lang, "taken_over", agent=agent, last=task.agent)
    task = task._replace(
        state="waiting", failures=0, rounds=0, free_retries=0, not_before=0.0, to_clarify=False
    )
    task = task._replace(agent=agent, note=note, instead_of=list(dict.fromkeys(earlier)), dropped=False)
    return task._replace(shared_by=[agent] if task.shared_by else ())


def with_successor(hooks: Hooks, task: Task) -> Task:
    """A task that its agent cannot finish goes to the next, unless that could mean two at work on it."""
    run, is_over = hooks.run, task.state == "failed" or (task.state, task.asks) == ("blocked", "refused")
    successors, attempt = hooks.successors(task) if is_over else (), run.attempt_of(task)
    if not successors:
        return task
    if attempt and attempt.may_go_on and attempt.agent == task.agent:
        note = say(run.lang, "unsure", agent=task.agent, next=successors[0])
        return task._replace(state="blocked", asks="held", note=note)
    return taken_over(run, task, successors[0])


def meet_limit(run: Run, agent: str, until: float) -> None:
    """An outage is tried again and again, and is news only the first time. A new reset time is news again."""
    known = run.limits.get(agent, Limit())
    is_same = until - run.now() <= LONGEST_BACKOFF or abs(until - known.until) < LONG_WAIT
    run.limits = {**run.limits, agent: Limit(max(until, known.until), known.is_told and is_same)}


def lift_limit(run: Run, agent: str) -> None:
    run.limits = {name: limit for name, limit in run.limits.items() if name != agent}


def tell_long_waits(hooks: Hooks) -> None:
    """Once for each limit, and only if it holds up work that no other agent can take."""
    run, now = hooks.run, hooks.run.now()
    for agent, limit in run.limits.items():
        if limit.is_told or limit.until - now <= LONG_WAIT:
            continue
        staff = Staff(hooks, now)
        waiting = (task for task in run.tasks.values() if task.state == "waiting" and not task.is_check)
        if any(agent in (task.agent, *task.shared_by) and not staff.takers(task) for task in waiting):
            until = time.strftime("%m-%d %H:%M %Z", time.localtime(limit.until))
            text = say(run.lang, "long_wait", agent=one_line(run.name_of(agent)), until=until)
            with run.ledger.transaction():
                run.limits, run.news = {**run.limits, agent: limit._replace(is_told=True)}, [*run.news, text]
                run.log("news", detail=text)
