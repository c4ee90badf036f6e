"""What to tell the model next. `decide` is pure: it reads nothing but its argument."""

from __future__ import annotations

from typing import Literal, NamedTuple, Optional

from baton.driver.chat.routes import Route

# How this turn began. Empty: the user wrote. "kept" and "removed": a job of Baton's woke it, and is still
# there or is not. "exit": a background `wait` ended.
Woken = Literal["", "kept", "removed", "exit"]
WOKEN = ("kept", "removed", "exit")

Action = Literal["wait", "script_job", "trigger_job", "timed_job", "background_wait", "remove_job"]
Ending = Literal[
    "continue",  # the last call's output says what is next
    "progress",  # end the turn, saying who has what
    "silent",
    "ask",
    "deliver",
    "delivered",  # the user has the result from someone else
]

_ARRANGEMENTS: dict[Route, Action] = {
    "script": "script_job",
    "trigger": "trigger_job",
    "timed": "timed_job",
    "once": "timed_job",
    "background": "background_wait",
}


class Situation(NamedTuple):
    route: Route = "trigger"
    woken: Woken = ""
    arranged: bool = False  # the route's job or background command is there already
    may_block: bool = True  # whether the model may sit in a `wait`: see Reader.may_block
    waited: bool = False  # this command has just waited its time out
    spare_wait: bool = False  # nothing will wake the model, and it may wait once more
    ended: bool = False
    told: bool = False  # the ending has been delivered
    removal_ends_turn: bool = False  # an old release, where the job can go only after the delivery
    new_question: bool = False  # or results to give, in a run that only waits to hear of a retry
    news: bool = False  # something that the user should hear at once, although it asks nothing
    stuck: bool = False  # only a person can move the run on
    idle: bool = False  # and no agent is left whose work could end meanwhile
    calls: bool = False  # this output has sends, or starts a driver
    backlog: bool = False  # more sends are ready than fit in one output
    own_task: bool = False  # the plan gives the main agent itself a task, which is still to do
    spawns: bool = False  # the run has sub-agents


class Orders(NamedTuple):
    action: Optional[Action]  # the call that follows any sends
    ending: Ending


def decide(now: Situation) -> Orders:
    if now.ended:
        # Only a turn that Baton's job woke knows that job's id. Any other id may be of the user's own job.
        removes = now.woken == "kept" and (now.told or not now.removal_ends_turn)
        action: Action | None = "remove_job" if removes else None
        return Orders(action, "deliver" if not now.told else "silent" if now.woken else "delivered")
    if not now.calls and (now.idle or (now.stuck and now.route == "stay")):
        return Orders(None, "silent" if now.woken and not (now.new_question or now.news) else "ask")
    if _must_wait(now):
        return Orders("wait", "continue")
    return Orders(None if now.arranged else _ARRANGEMENTS.get(now.route), _parting(now))


def _must_wait(now: Situation) -> bool:
    if now.route == "stay" or now.backlog:
        return True
    if now.new_question or now.news or (now.stuck and not now.calls):
        return False
    return now.own_task or (now.may_block and (now.calls or not now.waited or now.spare_wait))


def _parting(now: Situation) -> Ending:
    if now.new_question:
        return "ask"
    if now.news or not now.woken or now.route == "none":
        return "progress"
    # After a silent turn of a job that spawned, OpenClaw holds the job and posts the children's raw replies.
    return "progress" if now.spawns and now.woken != "exit" else "silent"
