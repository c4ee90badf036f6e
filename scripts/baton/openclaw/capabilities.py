"""What each OpenClaw release can do. Code asks `release.has(name)` and never compares versions.

Where the first release with a behaviour is not known, the table gives the earliest one that it was
found in, so that older releases get the way that works without it.
"""

from __future__ import annotations

from typing import Literal

Capability = Literal[
    "parallel_sends",
    "protected_config",
    "woken_turn_adds_no_job",
    "config_patch_command",
    "reply_skip",
    "triggers",
    "keyed_roster",
    "profile_ports",
    "exec_timeout_seconds",
    "automations_tool",
    "triggers_by_default",
    "script_jobs",
    "agent_visibility_by_default",
    "messaging_spawns",
    "usage_series",
    "light_spawn",
    "quiet_spawn",
    "open_by_default",
    "tool_search",
    "sends_skip_send_policy",
    "final_failures",
    "turn_outlives_job",
]

BEGINS: dict[Capability, tuple[int, int, int]] = {
    "parallel_sends": (2026, 4, 19),  # before it, all the gateway's sends share one lane
    "protected_config": (2026, 4, 23),  # the agent's `gateway` tool may no longer patch `tools.*`
    "woken_turn_adds_no_job": (2026, 4, 27),  # so one timed wake-up cannot arrange the next
    "config_patch_command": (2026, 5, 12),  # `openclaw config patch`
    "reply_skip": (2026, 5, 28),  # a worker's REPLY_SKIP ends the follow-up turns
    "triggers": (2026, 8, 1),  # with cron.triggers.enabled; the scripts of 2026.7 have no `exec` to call
    "keyed_roster": (2026, 8, 1),  # `agents.entries` in place of `agents.list`
    "profile_ports": (2026, 8, 1),  # a named profile has a port of its own
    "exec_timeout_seconds": (2026, 8, 1),  # `exec` takes `timeoutSeconds` and refuses `timeout`
    "automations_tool": (2026, 8, 1),  # the `cron` tool's new name
    "triggers_by_default": (2026, 8, 2),
    "agent_visibility_by_default": (2026, 8, 2),  # tools.sessions.visibility is "agent", not "tree"
    "messaging_spawns": (2026, 8, 2),  # the `messaging` profile has `sessions_spawn`
    "usage_series": (2026, 8, 2),  # `sessions.usage.timeseries` gives each model call
    "light_spawn": (2026, 8, 2),  # `lightContext`
    "quiet_spawn": (2026, 9, 1),  # `expectsCompletionMessage`
    "open_by_default": (2026, 9, 2),  # agents reach each other with no config
    "tool_search": (2026, 9, 6),  # Tool Search is on by default, and hides the session tools
    "script_jobs": (2026, 9, 6),  # on and off with triggers; those of 2026.8.2 cannot remove themselves
    "sends_skip_send_policy": (2026, 9, 6),  # session.sendPolicy no longer refuses `sessions_send`
    "turn_outlives_job": (2026, 9, 6),  # on 2026.8.2, removing a job ends the turn that it woke
    "final_failures": (2026, 9, 6),  # history shows a provider's error only after the gateway's last try
}
