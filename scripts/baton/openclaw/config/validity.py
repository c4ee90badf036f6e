"""Whether a release loads a config, judged by the settings that decide agent-to-agent sends.

OpenClaw's schema is far larger, and only `openclaw config validate` can vouch for the rest.
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from baton.base.dig import dig
from baton.base.errors import BatonError
from baton.openclaw.access.roster import normalise_id, written_agents
from baton.openclaw.config.load import Config
from baton.openclaw.release import Release

MAX_LIST = 1000
DOCTOR = "Run `openclaw doctor --fix`."

# A shape is a type, a tuple of allowed words, [shape] for a list, or {key: shape}, with "*" for any key.
_LISTS = {"allow": [str], "alsoAllow": [str], "deny": [str]}
_POLICY = {"profile": ("minimal", "coding", "messaging", "full"), **_LISTS}
_TOOLS = {**_POLICY, "byProvider": {"*": _POLICY}, "sandbox": {"tools": _LISTS}}
_SANDBOX = {"mode": ("off", "non-main", "all"), "sessionToolsVisibility": ("spawned", "all")}
_AGENT = {"id": str, "name": str, "default": bool, "identity": {"name": str}, "sandbox": _SANDBOX}
_AGENT_WITH_TOOLS = {**_AGENT, "tools": _TOOLS}
_SWITCHES = {
    "agentToAgent": {"enabled": bool, "allow": [str]},
    "sessions": {"visibility": ("self", "tree", "agent", "all")},
}
_SHAPE = {
    "agents": {
        "ownership": ("explicit",),
        "defaults": {"sandbox": _SANDBOX},
        "list": [_AGENT_WITH_TOOLS],
        "entries": {"*": _AGENT_WITH_TOOLS},
    },
    "tools": {**_TOOLS, **_SWITCHES},
    "session": {"sendPolicy": {"default": ("allow", "deny"), "rules": [{"action": ("allow", "deny")}]}},
}
_KINDS = {str: "a string", bool: "true or false, without quotes", list: "a list", dict: "an object"}


class Validity(NamedTuple):
    errors: list[str]  # the gateway does not start
    outdated: list[str]  # the gateway rewrites these at startup, but `config patch` refuses the file


def check_validity(config: Config, release: Release) -> Validity:
    errors = [*_shape_errors(config.data, _SHAPE, ""), *_roster_errors(config, release)]
    if errors:
        return Validity(errors, [])
    mixed = list(_mixed_scopes(config))
    if not release.has("keyed_roster"):
        return Validity([f"{text}. Move the alsoAllow entries into allow." for text in mixed], [])
    outdated = [*mixed, *_outdated(config)]
    if config.included:
        note = "Startup does not repair a config that uses $include."
        return Validity([f"{text}. {note} {DOCTOR}" for text in outdated], [])
    return Validity([], outdated)


def _shape_errors(value: Any, shape: Any, path: str) -> Iterator[str]:
    kind = type(shape) if isinstance(shape, (list, dict)) else shape
    if isinstance(shape, tuple):
        if value not in shape:
            yield f"{path} has a value that OpenClaw rejects. Use one of: {', '.join(shape)}."
    elif not isinstance(value, kind):
        pairs = " It is one list of ids, with no from/to pairs." if "agentToAgent.allow" in path else ""
        yield f"{path} must be {_KINDS[kind]}.{pairs}"
    elif kind is list:
        if len(value) > MAX_LIST:
            raise BatonError(f"{path} has more than {MAX_LIST:,} entries. Shorten it.")
        for index, item in enumerate(value):
            yield from _shape_errors(item, shape[0], f"{path}[{index}]")
    elif kind is dict:
        for key, item in value.items():
            inner = f"{path}.{key[:80]}".lstrip(".")
            if key in shape or "*" in shape:
                yield from _shape_errors(item, shape.get(key, shape.get("*")), inner)
            elif fix := _stray_key(key, shape, path):
                yield f"{inner} is not a setting. {fix}"


def _stray_key(key: str, shape: dict[str, Any], path: str) -> str | None:
    """The fix for a key that is surely wrong. Any other key may belong to the wider schema."""
    if key == "agentToAgent" and path != "session":
        return "Move it to the top-level `tools`."
    known = {name.lower(): name for name in shape}
    near = difflib.get_close_matches(key[:80].lower(), known, n=1, cutoff=0.8)
    if near:
        return f"Did you mean {known[near[0]]!r}?"
    if shape in _SWITCHES.values():
        return f"Only {' and '.join(shape)} can stand there."
    return None


def _roster_errors(config: Config, release: Release) -> Iterator[str]:
    listed, entries = config.get("agents", "list"), config.get("agents", "entries")
    if isinstance(listed, list) and any(dig(item, "id") is None for item in listed):
        yield "an entry of agents.list has no id. Give it one."
    if not release.has("keyed_roster"):
        if entries is not None or config.get("agents", "ownership") is not None:
            yield f"{release} knows no agents.entries or agents.ownership. Use agents.list, or upgrade."
        return
    for name in entries if isinstance(entries, dict) else ():
        if not re.fullmatch("[A-Za-z0-9_][A-Za-z0-9_-]{0,63}", name):
            yield f"{name[:80]!r} is no agent id. Use a-z, 0-9, _ and -, and put a display name in `name`."
    if _markers(config) and config.get("agents", "ownership") == "explicit":
        yield 'agents.ownership is "explicit" and an agent has default: true. Remove one of the two.'


def _markers(config: Config) -> int:
    return sum(settings.get("default") is True for _, settings in written_agents(config.data))


def _mixed_scopes(config: Config) -> Iterator[str]:
    scopes = {f"the tools of {name}": item.get("tools") for name, item in written_agents(config.data)}
    for label, scope in {"tools": config.get("tools"), **scopes}.items():
        for policy in (scope, dig(scope, "sandbox", "tools"), *(dig(scope, "byProvider") or {}).values()):
            if dig(policy, "allow") and dig(policy, "alsoAllow"):
                yield f"allow and alsoAllow are both set in {label}"


def _outdated(config: Config) -> Iterator[str]:
    names = [name for name, _ in written_agents(config.data)]
    if len(names) > 1 and _markers(config) != 1 and not config.get("agents", "ownership"):
        yield 'several agents need agents.ownership: "explicit" or exactly one default: true'
    if config.get("agents", "list") is not None:
        if config.get("agents", "entries") is not None:
            yield "agents.list stands beside agents.entries, and is ignored"
        elif any(name != normalise_id(name) for name in names):
            yield "agents.list has ids that are not in lower-case a-z, 0-9, _ and -"
    if config.get("session", "agentToAgent") is not None:
        yield "session.agentToAgent (maxPingPongTurns) is no longer a setting"
