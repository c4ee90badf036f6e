"""The smallest patch that opens some pairs, what else it would change, and how the user applies it."""

from __future__ import annotations

import copy
import os
from typing import Any, NamedTuple

from baton.base.dig import dig
from baton.openclaw.access import rules
from baton.openclaw.access.policy import (
    AGENT,
    SEND,
    WATCH_TOOLS,
    Block,
    covers,
    find_block,
    is_sandboxed,
    setting,
)
from baton.openclaw.access.roster import written_agents
from baton.openclaw.config.includes import Keys
from baton.openclaw.config.load import Config, config_candidates
from baton.openclaw.setup import Setup

Pair = tuple[str, str]

PATCH_COMMAND = ["openclaw", "config", "patch", "--stdin"]
_ALLOW = ("tools", "agentToAgent", "allow")
_FIXABLE = ("no_tool", "sandbox", "visibility", "disabled", "allow", "send_policy")
# What else "group:sessions" denies. A release that lacks one of these names ignores it.
_REST_OF_GROUP = (
    *("sessions", "sessions_search", "sessions_spawn", "sessions_yield", "session_status", "subagents"),
    *("conversations_list", "conversations_send", "conversations_turn", "suggest_task", "dismiss_task"),
)


class Proposal(NamedTuple):
    patch: dict[str, Any]
    gained: list[Pair]
    lost: list[Pair]
    effects: list[str]  # what the user agrees to, beyond the pairs
    touched: list[Keys]  # the places in today's file that change


def propose(setup: Setup, pairs: list[Pair], session: str | None = None) -> Proposal | None:
    """A patch for those of `pairs` that a setting blocks, or None if no patch would open one."""
    blocked = [pair for pair in pairs if rules.check_pair(setup, *pair, session).reason in _FIXABLE]
    blocked = [pair for pair in blocked if rules.send_policy_block(setup, pair[1]) != "rules"]
    if not blocked or rules.is_subagent(session):
        return None
    draft = _Draft(setup)
    senders = {sender: session for sender, _ in blocked}
    for sender in senders:
        _equip(draft, sender, session)
    _open_switches(draft, list(dict.fromkeys(agent for pair in blocked for agent in pair)))
    _open_send_policy(draft, list(dict.fromkeys(target for _, target in blocked)))
    before, after = (set(rules.open_pairs(state, senders)) for state in (setup, draft.setup))
    effects = list(dict.fromkeys(draft.effects))
    return Proposal(draft.patch, sorted(after - before), sorted(before - after), effects, draft.touched)


class _Draft:
    """A patch in the making, with the setup that it would give."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.raw = copy.deepcopy(setup.config.raw)
        self.patch: dict[str, Any] = {}
        self.effects: list[str] = []
        self.touched: list[Keys] = []

    def written(self, keys: Keys, agent: str = "") -> list[Any]:
        """A list as the file has it. A patch replaces lists whole, and must not expand their ${VAR}s."""
        return list((dig(self._entry(agent), *keys[1:]) if keys[0] == AGENT else dig(self.raw, *keys)) or [])

    def put(self, keys: Keys, value: object, agent: str = "") -> None:
        if keys[0] == AGENT:
            _put(self._entry(agent), keys[1:], value)
            _put(self._patch_entry(agent), keys[1:], value)
        else:
            _put(self.raw, keys, value)
            _put(self.patch, keys, value)
        self.touched.append(("agents",) if keys[0] == AGENT else keys)
        old = self.setup.config
        self.setup = Setup(Config(old.path, self.raw, old.env, old.included), self.setup.release)

    def _entry(self, agent: str) -> dict[str, Any]:
        names = [name for name, _ in written_agents(self.setup.config.data)]
        return written_agents(self.raw)[names.index(self.setup.roster.agents[agent].written)][1]

    def _patch_entry(self, agent: str) -> Any:
        written, agents = self.setup.roster.agents[agent].written, self.patch.setdefault("agents", {})
        if self.setup.release.has("keyed_roster"):  # it takes entries even where the file has a list
            key = written if dig(self.raw, "agents", "entries") else agent
            return agents.setdefault("entries", {}).setdefault(key, {})
        listed = agents.setdefault("list", [])  # config.patch merges this list by id
        if not any(entry["id"] == written for entry in listed):
            listed.append({"id": written})
        return next(entry for entry in listed if entry["id"] == written)


def _put(tree: dict[str, Any], keys: Keys, value: object) -> None:
    for key in keys[:-1]:
        tree = tree.setdefault(key, {})
    tree[keys[-1]] = value


def _equip(draft: _Draft, sender: str, session: str | None) -> None:
    """Let a sender run Baton on the host, send, and use the two tools with which Baton watches the work."""
    if is_sandboxed(draft.setup, sender, session):
        scope = (AGENT,) if written_agents(draft.raw) else ("agents", "defaults")
        draft.put((*scope, "sandbox", "mode"), "off", sender)
        draft.effects.append(
            f"{sender} then leaves its sandbox: its commands and file tools act on the host."
        )
    if find_block(draft.setup, sender, SEND, session):
        for tool in (SEND, *WATCH_TOOLS):
            while block := find_block(draft.setup, sender, tool, session):
                _lift(draft, sender, tool, block)


def _lift(draft: _Draft, agent: str, tool: str, block: Block) -> None:
    if block.keys[-1] == "profile":
        _add_to_profile(draft, agent, tool, block)
        return
    entries = draft.written(block.keys, agent)
    if block.keys[-1] == "allow":
        draft.put(block.keys, [*entries, tool], agent)
        return
    kept = []
    for entry, meaning in zip(entries, setting(draft.setup, agent, block.keys)):
        name = meaning.strip().lower()
        if not covers([name], tool):
            kept.append(entry)
        elif name == "group:sessions":
            kept += _REST_OF_GROUP
        elif name != tool:
            draft.effects.append(f"Dropping the deny entry {entry!r} also frees every other tool it covers.")
    draft.put(block.keys, list(dict.fromkeys(kept)), agent)


def _add_to_profile(draft: _Draft, agent: str, tool: str, block: Block) -> None:
    """Extend the alsoAllow that is in force, or start one where the profile is set."""

    def value(scope: Keys, key: str) -> Any:
        return setting(draft.setup, agent, (*scope, key))

    in_force = next((scope for scope in block.scopes if value(scope, "alsoAllow") is not None), None)
    inherited = draft.written((*in_force, "alsoAllow"), agent) if in_force else []
    nearest, home = block.scopes[0], block.keys[:-1]
    if nearest in (in_force, home):
        choices = [nearest]
    else:
        choices = [home, nearest] if written_agents(draft.raw) else [home]
    # OpenClaw rejects allow and alsoAllow in one scope; where allow is set, it alone can do the narrowing.
    scope = next((scope for scope in choices if not value(scope, "allow")), None)
    if scope:
        draft.put((*scope, "alsoAllow"), [*inherited, tool], agent)
    else:
        draft.put((*choices[-1], "profile"), "full", agent)
        draft.effects.append('Profile "full" also frees the other tools that the allow list beside it names.')


def _open_switches(draft: _Draft, agents: list[str]) -> None:
    setup = draft.setup
    was_closed = setup.visibility != "all" or not setup.enabled
    if setup.visibility != "all":
        draft.put(("tools", "sessions", "visibility"), "all")
    if not setup.enabled:
        draft.put(("tools", "agentToAgent", "enabled"), True)
    if was_closed:
        draft.effects.append("Agents that can send to each other can also read each other's transcripts.")
    missing = [agent for agent in agents if not rules.is_admitted(setup, agent)]
    if missing:
        draft.put(_ALLOW, [*draft.written(_ALLOW), *missing])
    elif was_closed and not setup.allow and len(agents) < len(setup.roster.ids):
        # With no list every pair would open. A new list cuts nobody off, since nothing was open.
        draft.put(_ALLOW, agents)


def _open_send_policy(draft: _Draft, targets: list[str]) -> None:
    denied = [target for target in targets if rules.send_policy_block(draft.setup, target)]
    if denied:
        keys = ("session", "sendPolicy", "rules")
        allowed = [{"action": "allow", "match": {"rawKeyPrefix": f"agent:{name}:main"}} for name in denied]
        draft.put(keys, [*draft.written(keys), *allowed])
        draft.effects.append("The new sendPolicy rules also let those sessions deliver messages to chats.")


class Method(NamedTuple):
    """How a patch is applied on this release, once the user agrees."""

    kind: str  # cli, gateway_tool, gateway_call or edit
    detail: str
    argv: list[str] | None = None  # for cli: the command that takes the patch on stdin


def how_to_apply(setup: Setup, proposal: Proposal) -> Method:
    if files := _included_files(setup, proposal):
        return Method(
            "edit",
            f"make these changes by hand in {setup.config.path} and {', '.join(files)}. OpenClaw may refuse "
            "to patch through $include, and it joins lists across files, so write each entry once.",
        )
    if not setup.release.has("protected_config"):
        return Method(
            "gateway_tool",
            "call the `gateway` tool with action config.get, then with action config.patch, "
            "`raw` set to the patch and `baseHash` to the hash from config.get.",
        )
    # The CLI would replace agents.list whole, where the gateway merges it by id.
    if not setup.release.has("config_patch_command") or "list" in proposal.patch.get("agents", {}):
        return Method(
            "gateway_call",
            "have the user run `openclaw gateway call config.get`, then `openclaw gateway call config.patch "
            "--params` with `raw` set to the patch as a string and `baseHash` to the hash from config.get.",
        )
    return Method("cli", _cli_steps(setup), PATCH_COMMAND)


def _included_files(setup: Setup, proposal: Proposal) -> list[str]:
    files = [
        str(path)
        for place, path in setup.config.included
        if any(keys[: len(place)] == place[: len(keys)] for keys in proposal.touched)
    ]
    return list(dict.fromkeys(files))


def _cli_steps(setup: Setup) -> str:
    steps = f"pass the patch on stdin to `{' '.join(PATCH_COMMAND)}`"
    if setup.outdated:
        steps = f"run `openclaw doctor --fix`, then {steps}"
    default = next(filter(os.path.isfile, config_candidates(os.environ)), None)
    if default != setup.config.path:
        steps += f", with OPENCLAW_CONFIG_PATH set to {setup.config.path}"
    return f"{steps}. It keeps a .bak, drops comments and needs no restart."
