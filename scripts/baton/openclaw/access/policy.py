"""Which tools an agent keeps. Policy comes in layers, each layer only narrows, and deny wins."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from baton.base.dig import dig
from baton.openclaw.config.includes import Keys
from baton.openclaw.setup import Setup

SEND, SPAWN = "sessions_send", "sessions_spawn"
WATCH_TOOLS = ("sessions_list", "sessions_history")
SESSION_TOOLS = (SEND, *WATCH_TOOLS, SPAWN)
# The names under which a policy list can hold a tool, besides its own.
_OTHER_NAMES = {
    "exec": ("group:runtime", "bash"),
    "process": ("group:runtime",),
    "read": ("group:fs",),
    "automations": ("group:automation", "group:openclaw", "cron"),
}
AGENT = "<agent>"  # first in a path of keys, it stands for the agent's own entry in the roster


class Block(NamedTuple):
    """The setting that takes a tool away, and for a profile the scopes that may add it back."""

    keys: Keys
    scopes: tuple[Keys, ...] = ()

    def fix(self, tools: str = "it") -> str:
        """What the user must do to that setting."""
        fixes = {"profile": "Add {} to alsoAllow", "allow": "Add {} there", "deny": "Stop denying {} there"}
        return fixes[self.keys[-1]].format(tools)


def glob_match(pattern: str, name: str) -> bool:
    """Whole-name match in which only `*` is special. No regex, so that no pattern can be slow."""
    if "*" not in pattern:
        return pattern == name
    first, *middle, last = pattern.split("*")
    at = len(first)
    for part in middle:
        at = name.find(part, at)
        if at < 0:
            return False
        at += len(part)
    return name.startswith(first) and name.endswith(last) and at <= len(name) - len(last)


def covers(entries: list[str] | None, tool: str) -> bool:
    """Whether a policy list names the tool. One that `_OTHER_NAMES` lacks is a session tool."""
    others = _OTHER_NAMES.get(tool, ("group:sessions", "group:openclaw"))
    names = (entry.strip().lower() for entry in entries or ())
    return any(name in others or glob_match(name, tool) for name in names)


def setting(setup: Setup, agent: str, keys: Keys) -> Any:
    if keys[0] == AGENT:
        return dig(setup.roster.agents[agent].settings, *keys[1:])
    return setup.config.get(*keys)


def describe(keys: Keys, agent: str) -> str:
    return f"{'.'.join(keys[1:])} of agent {agent}" if keys[0] == AGENT else ".".join(keys)


def sandbox_mode(setup: Setup, agent: str) -> str:
    own = setting(setup, agent, (AGENT, "sandbox", "mode"))
    return str(own or setup.config.get("agents", "defaults", "sandbox", "mode") or "off")


def is_sandboxed(setup: Setup, agent: str, session: str | None) -> bool:
    """`session` is the sender's session key; None means its main session."""
    main_keys = {"main", str(setup.config.get("session", "mainKey") or "main").lower()}
    in_main = session is None or session.lower().removeprefix(f"agent:{agent}:") in main_keys
    mode = sandbox_mode(setup, agent)
    return mode == "all" or (mode == "non-main" and not in_main)


def reads_host_files(setup: Setup, agent: str, session: str | None) -> bool:
    """Whether the agent can read a file outside its workspace."""
    kept_in = setting(setup, agent, (AGENT, "tools", "fs", "workspaceOnly"))
    kept_in = setup.config.get("tools", "fs", "workspaceOnly") if kept_in is None else kept_in
    return not (kept_in or is_sandboxed(setup, agent, session) or find_block(setup, agent, "read", session))


def session_tools(setup: Setup, agent: str, session: str | None = None) -> list[str]:
    """Those of SESSION_TOOLS that the agent has. None with a config that does not load."""
    if setup.errors:
        return []
    return [tool for tool in SESSION_TOOLS if not find_block(setup, agent, tool, session)]


def find_block(setup: Setup, agent: str, tool: str, session: str | None = None) -> Block | None:
    layers = _Layers(setup, agent, tool)
    return next(layers.blocks(is_sandboxed(setup, agent, session)), None)


class _Layers:
    def __init__(self, setup: Setup, agent: str, tool: str) -> None:
        self.setup, self.agent, self.tool = setup, agent, tool

    def get(self, keys: Keys | None) -> Any:
        return setting(self.setup, self.agent, keys) if keys else None

    def nearest(self, scopes: tuple[Keys, ...], key: str) -> Keys | None:
        """The agent's own setting replaces the global one."""
        return next(((*scope, key) for scope in scopes if self.get((*scope, key)) is not None), None)

    def blocks(self, sandboxed: bool) -> Iterator[Block]:
        plain: tuple[Keys, ...] = ((AGENT, "tools"), ("tools",))
        by_provider = tuple(keys for scope in plain if (keys := self.provider_scope(scope)))
        for scopes in (plain, by_provider):
            profile = self.nearest(scopes, "profile")
            added = covers(self.get(self.nearest(scopes, "alsoAllow")), self.tool)
            if profile and self.lacks(self.get(profile)) and not added:
                yield Block(profile, scopes)
        for scope in (*plain, *by_provider):
            yield from self.list_blocks((scope,))
        if sandboxed:
            yield from self.list_blocks(tuple((*scope, "sandbox", "tools") for scope in plain))

    def lacks(self, profile: str) -> bool:
        if profile == "messaging":
            return self.tool in _OTHER_NAMES or (
                self.tool == SPAWN and not self.setup.release.has("messaging_spawns")
            )
        return profile == "minimal"

    def list_blocks(self, scopes: tuple[Keys, ...]) -> Iterator[Block]:
        deny, allow, also = (self.nearest(scopes, key) for key in ("deny", "allow", "alsoAllow"))
        if deny and covers(self.get(deny), self.tool):
            yield Block(deny)
        if allow and self.get(allow) and not covers(self.get(allow) + (self.get(also) or []), self.tool):
            yield Block(allow)

    def provider_scope(self, scope: Keys) -> Keys | None:
        """The byProvider entry for the agent's primary model: "provider/model", else "provider"."""
        model = self.get((AGENT, "model")) or self.get(("agents", "defaults", "model"))
        name = str(dig(model, "primary") or model).strip().lower()
        for full, options in _objects(self.get(("agents", "defaults", "models"))):
            if str(options.get("alias")).lower() == name:
                name = full.lower()
        keys = {key.strip().lower(): key for key, _ in _objects(self.get((*scope, "byProvider")))}
        key = keys.get(name) or keys.get(name.partition("/")[0])
        return (*scope, "byProvider", key) if key else None


def _objects(value: Any) -> list[tuple[str, dict[str, Any]]]:
    return [pair for pair in value.items() if isinstance(pair[1], dict)] if isinstance(value, dict) else []
