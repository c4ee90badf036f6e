"""What the engine stores about a whole run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Optional

from baton.base.stored import State, Stored, StoredRecords
from baton.core.store.model import MAX_PARALLEL, RETRY_MAX, FinalState, Limit, Spec


class Settings(State):
    goal = Stored("goal", "")
    lang = Stored("lang", "en")
    token = Stored("token", "")  # tells this run's tags and jobs from another's
    created = Stored("created", 0.0)
    cwd = Stored("cwd", "")
    socket = Stored[Optional[str]]("socket", None)
    sender = Stored[Optional[str]]("sender", None)
    conversation = Stored("conversation", "")  # --from as typed: tells one chat's runs from another's
    playbook_name = Stored("playbook", "")
    agents = Stored[Mapping[str, Spec]]("agents", {})
    display_names = Stored[Mapping[str, str]](
        "display_names", {}
    )  # by agent; a transport's `check` adds them
    retry_max = Stored("retry_max", RETRY_MAX)
    max_parallel = Stored("max_parallel", MAX_PARALLEL)
    inputs = Stored[Sequence[str]]("plan_inputs", [])  # files in the run's folder, for every task
    given = Stored[Mapping[str, Any]]("plan_keys", {})  # the keys in use, each with the plan's value or None
    named_agents = Stored[Sequence[str]]("named_agents", [])  # all in the plan, also those with no task

    ended = Stored[Optional[FinalState]]("ended", None)
    ended_at = Stored("ended_at", 0.0)
    pruned = Stored("pruned", False)
    unstopped = Stored[Sequence[str]]("unstopped", [])  # cancelled tasks whose agents may still work
    asked = Stored[Mapping[str, str]]("questions", {})  # the run's own questions, by key
    offered = Stored[Mapping[str, Mapping[str, str]]]("question_options", {})  # their options' labels
    reported = Stored[Sequence[Sequence[str]]]("reported", [])  # the questions that the report shows
    limits = StoredRecords[Limit]("limits", Limit)  # by agent
    news = Stored[Sequence[str]]("news", [])  # what the user should hear at once, although it asks nothing

    budget = Stored[Mapping[str, float]]("budget", {})  # tokens, usd or both
    spent_before = Stored[Mapping[str, float]]("spent_before", {})  # when the user last renewed the budget
    uncounted = Stored[Sequence[str]]("uncounted", [])  # agents held, as the budget cannot count them
    allowed_uncounted = Stored[Sequence[str]]("allowed_uncounted", [])  # those that the user has let start
    warnings = Stored[Optional[Sequence[str]]]("agent_warnings", None)  # None until they are worked out
    input_notes = Stored[Sequence[str]]("input_notes", [])  # what the user should know of its inputs
    printed_secrets = Stored[Sequence[str]]("printed_secrets", [])  # those that its stored results hold
    keys_for = Stored[Mapping[str, str]]("keys_for", {})  # by remote agent: the user's "mask" or "reveal"
    notify = Stored[Sequence[str]]("notify", [])
    notices = Stored("notices", 0)  # how many there have been for `notify`
    notices_ended = Stored("notices_ended", 0)

    booted = Stored[Optional[float]]("booted", None)  # the time less the uptime, which a sleep changes
    woke = Stored("woke", 0.0)
    slept = Stored("slept", 0.0)  # seconds in all
