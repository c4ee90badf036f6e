"""How a long run reaches the user: one table, from what the set-up allows to the best route."""

from __future__ import annotations

from typing import Literal, NamedTuple

from baton.base.errors import BatonError
from baton.driver.chat import channels
from baton.driver.chat.state import Origin
from baton.openclaw.access.policy import AGENT, find_block, setting
from baton.openclaw.host import Host

Route = Literal["stay", "script", "trigger", "timed", "background", "once", "none"]

ABOUT: dict[Route, str] = {
    "stay": "the agent waits in its own turn until the run ends",
    "script": "a script job makes the sends and delivers the report, with no model calls",
    "trigger": "a trigger job wakes the agent for each send and for the report",
    "timed": "timed jobs wake the agent, 2 to 30 minutes apart",
    "background": "a background command wakes the agent, unless the gateway restarts meanwhile",
    "once": "the agent checks once, after 15 minutes; after that the user must ask",
    "none": "nothing can wake the agent, so the user must ask",
}


class Facts(NamedTuple):
    """The defaults are those of an owner's Telegram chat on the latest release."""

    unattended: bool = False  # the turn is a scheduled job's or a sub-agent's, which nothing can wake
    no_jobs: str = ""  # why the agent cannot add a job
    triggers: bool = True
    script_jobs: bool = True
    jobs_add_jobs: bool = False  # whether a woken turn may add the next timed job
    on_channel: bool = True  # as against OpenClaw's own chat
    has_destination: bool = True
    named_bot_dm: bool = False  # OpenClaw fails every script there: "Scheduled account is unavailable"
    exit_wakes: bool = True  # tools.exec.notifyOnExit


def choose(facts: Facts) -> Route:
    jobs = not facts.no_jobs
    scripts = jobs and facts.triggers and not facts.named_bot_dm
    table: tuple[tuple[Route, bool], ...] = (
        ("stay", facts.unattended),
        ("script", scripts and facts.script_jobs and facts.has_destination),
        ("trigger", scripts),
        ("timed", jobs and facts.jobs_add_jobs),
        ("background", facts.on_channel and facts.exit_wakes),
        ("once", jobs),
    )
    return next((route for route, possible in table if possible), "none")


def obstacle(facts: Facts) -> str:
    """Why the route is `once` or `none`, in words for the user."""
    if facts.no_jobs:
        return facts.no_jobs
    if facts.named_bot_dm:
        return "OpenClaw runs no triggers for a private chat with this bot"
    return "triggers are off (cron.triggers.enabled) or newer than this OpenClaw"


def facts_of(host: Host, agent: str, session: str | None, origin: Origin) -> Facts:
    release, parts = host.release, (session or "").split(":")[2:]
    triggers = host.setting("cron", "triggers", "enabled")
    triggers = release.has("triggers_by_default") if triggers is None else triggers
    account = origin.destination.get("accountId", "default")
    is_named = account != "default" or channels.named(origin.channel).names_accounts
    return Facts(
        unattended=parts[:1] in (["cron"], ["subagent"]),
        no_jobs=_why_no_jobs(host, agent, session, origin),
        triggers=release.has("triggers") and bool(triggers),
        script_jobs=release.has("script_jobs"),
        jobs_add_jobs=not release.has("woken_turn_adds_no_job"),
        on_channel=bool(origin.channel),
        has_destination="to" in origin.destination,
        named_bot_dm=is_named and not {"group", "channel"} & set(parts),
        exit_wakes=tool_setting(host, agent, "exec", "notifyOnExit") is not False,
    )


def tool_setting(host: Host, agent: str, *keys: str) -> object:
    """A value under `tools`: the agent's own, or else the global one."""
    try:
        own = setting(host.setup, agent, (AGENT, "tools", *keys))
    except (BatonError, KeyError):
        own = None
    return host.setting("tools", *keys) if own is None else own


def _why_no_jobs(host: Host, agent: str, session: str | None, origin: Origin) -> str:
    if host.setting("cron", "enabled") is False:
        return "scheduled jobs are off (cron.enabled)"
    if not origin.is_owner:
        return "only an owner (commands.ownerAllowFrom) may schedule a job"
    try:
        blocked = find_block(host.setup, agent, "automations", session)
    except (BatonError, KeyError):  # the config has gone or changed; OpenClaw's own answer will tell
        blocked = None
    return "the tool policy takes the scheduler away" if blocked else ""
