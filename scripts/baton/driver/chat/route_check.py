"""What check_config.py says of how a long run will reach the user, and what would give a better way."""

from __future__ import annotations

from collections.abc import Iterator

from baton.base.dig import dig
from baton.base.findings import OK, WARN, Check
from baton.base.text import one_line
from baton.driver.chat import channels, routes
from baton.driver.chat.origin import read_origin
from baton.driver.chat.state import Origin
from baton.openclaw.access.policy import describe, find_block
from baton.openclaw.host import Host
from baton.openclaw.setup import Setup

_NOT_CHANNELS = ("defaults", "modelByChannel")


def delivery_check(setup: Setup, sender: str, session: str | None, probe: bool) -> Check:
    """With `probe`, for the chat that last wrote to this session. Else for each channel in the config."""
    host = Host({"config": str(setup.config.path), "openclaw_version": str(setup.release)})
    origin = read_origin(host, sender, session, patient=False) if probe else None
    if origin and origin.channel:
        chats = {f"this chat ({one_line(origin.channel, 40)})": origin}
    else:
        chats = dict(_configured_chats(setup, sender, session))
    places: dict[str, list[str]] = {}  # by what there is to say of them
    status = OK
    for place, origin in chats.items():
        facts = routes.facts_of(host, sender, session, origin)
        route = routes.choose(facts)
        status = WARN if route in ("once", "none") else status
        advice = _advice(setup, sender, session, origin, facts)
        places.setdefault(f"{routes.ABOUT[route]} (route `{route}`).{advice}", []).append(place)
    lines = (f"Long runs in {' and '.join(names)}: {text}" for text, names in places.items())
    return Check("delivery", status, " ".join(lines))


def _configured_chats(setup: Setup, sender: str, session: str | None) -> Iterator[tuple[str, Origin]]:
    """The chats from which the config lets a user write: the owner's, if there is an owner."""
    configured, owners = setup.config.get("channels"), setup.config.get("commands", "ownerAllowFrom")
    names = [
        name
        for name in (configured if isinstance(configured, dict) else ())
        if name not in _NOT_CHANNELS and dig(configured, name, "enabled") is not False
    ]
    for name in [name for name in names if f":{name}:" in (session or "")] or names:
        entries = [str(entry) for entry in owners] if isinstance(owners, list) else []
        has_owner = any(":" not in entry or entry.startswith(f"{name}:") for entry in entries)
        destination = {"to": "chat", "accountId": _account(setup, sender, name)}
        yield one_line(name, 40), Origin(name, destination, has_owner)
    if not names:
        yield "OpenClaw's own chat", Origin()


def _account(setup: Setup, sender: str, channel: str) -> str:
    """The account of the sender's bot: the one that is bound to it, else the channel's default one."""
    bindings, accounts = setup.config.get("bindings"), setup.config.get("channels", channel, "accounts")
    bound = [
        str(dig(binding, "match", "accountId"))
        for binding in (bindings if isinstance(bindings, list) else ())
        if dig(binding, "agentId") == sender and dig(binding, "match", "channel") == channel
        if dig(binding, "match", "accountId") not in (None, "*")
    ]
    names = bound or (list(accounts) if isinstance(accounts, dict) else [])
    return "default" if not names or "default" in names else names[0]


def _advice(setup: Setup, sender: str, session: str | None, origin: Origin, facts: routes.Facts) -> str:
    """What the user could change for a better route. Empty if there is none to be had."""
    cannot_rename = facts.named_bot_dm and channels.named(origin.channel).names_accounts
    has_triggers = setup.release.has("triggers")
    best = routes.choose(facts._replace(no_jobs="", triggers=has_triggers, named_bot_dm=cannot_rename))
    if best == routes.choose(facts):
        is_mute = facts.on_channel and not facts.exit_wakes and best in ("once", "none")
        return " For a better one, set tools.exec.notifyOnExit to true." if is_mute else ""
    changes = "; and ".join(_changes(setup, sender, session, origin, facts))
    return f" For `{best}`, where {routes.ABOUT[best]}: {changes}." if changes else ""


def _changes(
    setup: Setup, sender: str, session: str | None, origin: Origin, facts: routes.Facts
) -> Iterator[str]:
    channel = one_line(origin.channel, 40)
    if setup.config.get("cron", "enabled") is False:
        yield "set cron.enabled to true"
    if not origin.is_owner:
        yield f'for the owner, add "{channel}:ID" to commands.ownerAllowFrom (/whoami gives the ID)'
    if block := find_block(setup, sender, "automations", session):
        yield f"let {describe(block.keys, sender)} keep the automations tool"
    if setup.release.has("triggers") and not facts.triggers:
        yield "set cron.triggers.enabled to true"
    if facts.named_bot_dm and not channels.named(origin.channel).names_accounts:
        yield f'ask in a group, or rename this bot to "default" in channels.{channel}.accounts and bindings'
