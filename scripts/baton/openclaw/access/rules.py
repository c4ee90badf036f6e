"""Whether one agent's `sessions_send` reaches another, and why not."""

from __future__ import annotations

from typing import NamedTuple

from baton.base.dig import dig
from baton.openclaw.access.policy import (
    AGENT,
    SEND,
    SPAWN,
    describe,
    find_block,
    glob_match,
    is_sandboxed,
    sandbox_mode,
    setting,
)
from baton.openclaw.access.roster import ADD_AGENT, main_session, normalise_id
from baton.openclaw.setup import Setup

UNCLAMP = ("agents", "defaults", "sandbox", "sessionToolsVisibility")


class Ruling(NamedTuple):
    """What OpenClaw's access rules say to one send or spawn."""

    reason: str  # "ok", or the first rule that refuses
    detail: str  # the cause and the fix

    @property
    def can_send(self) -> bool:
        return self.reason == "ok"


def check_pair(setup: Setup, sender: str, target: str, session: str | None = None) -> Ruling:
    """The ruling for two ids. `session` is the sending session's key; None means the main one."""
    if setup.errors:
        return Ruling("invalid_config", f"OpenClaw rejects the config: {setup.errors[0]}")
    for agent in (sender, target):
        if agent not in setup.roster.agents:
            return _unknown(setup, agent)
    if sender == target:
        return Ruling("self", f"{sender} is the sender, so it does that task itself and sends nothing.")
    return (
        _sender_refusal(setup, sender, session)
        or _switch_refusal(setup)
        or _allow_refusal(setup, sender, target)
        or _send_policy_refusal(setup, target)
        or Ruling("ok", f"{sender} can send to {target}.")
    )


def check_spawn(setup: Setup, sender: str, target: str | None, session: str | None = None) -> Ruling:
    """The ruling on starting a fresh session of `target`. None is a sub-agent of the sender's own."""
    if setup.errors:
        return Ruling("invalid_config", f"OpenClaw rejects the config: {setup.errors[0]}")
    for agent in (sender, target or sender):
        if agent not in setup.roster.agents:
            return _unknown(setup, agent)
    if block := find_block(setup, sender, SPAWN, session):
        fix = "Allow the tool there, or put the roles on resident agents or commands."
        return Ruling("no_tool", f"{describe(block.keys, sender)} takes {SPAWN} away. {fix}")
    named, allowed = spawn_id(setup, sender, target), _spawn_setting(setup, sender, "allowAgents")
    entries = [str(entry).strip() for entry in allowed] if isinstance(allowed, list) else [sender]
    if named and "*" not in entries and named not in map(normalise_id, entries):
        where = f"subagents.allowAgents of agent {sender} (else of agents.defaults)"
        return Ruling("allow", f"{where} lacks {named}. Add it there.")
    return Ruling("ok", f"{sender} can start a session of {target or sender}.")


def spawn_id(setup: Setup, sender: str, target: str | None) -> str | None:
    """The `agentId` that a spawn must give, if any."""
    needed = target not in (None, sender) or _spawn_setting(setup, sender, "requireAgentId") is True
    return (target or sender) if needed else None


def _spawn_setting(setup: Setup, sender: str, key: str) -> object:
    own = setting(setup, sender, (AGENT, "subagents", key))
    return setup.config.get("agents", "defaults", "subagents", key) if own is None else own


def leave_sandbox(setup: Setup, sender: str) -> str:
    """The advice for a sandboxed sender.

    Wider visibility is no cure: the container in which `exec` runs has neither config nor gateway.
    """
    main = "its main session or from " if sandbox_mode(setup, sender) == "non-main" else ""
    return f'Start runs from {main}an agent with no sandbox, or set sandbox.mode of agent {sender} to "off".'


def open_pairs(setup: Setup, sessions: dict[str, str | None]) -> list[tuple[str, str]]:
    """Every (sender, target) that works. No rule ties a sender to one target, so each is judged once."""
    if setup.errors or _switch_refusal(setup):
        return []
    admitted = [agent for agent in setup.roster.ids if is_admitted(setup, agent)]
    senders = [agent for agent in admitted if not _sender_refusal(setup, agent, sessions.get(agent))]
    targets = [agent for agent in admitted if not send_policy_block(setup, agent)]
    return [(sender, target) for sender in senders for target in targets if sender != target]


def is_admitted(setup: Setup, agent: str) -> bool:
    """An empty allow list admits everyone. Letter case is ignored in patterns only."""
    entries = (entry.strip() for entry in setup.allow)
    return not setup.allow or any(glob_match(e.lower() if "*" in e else e, agent) for e in entries)


def is_subagent(session: str | None) -> bool:
    return ":subagent:" in (session or "").lower()


def is_clamped(setup: Setup, agent: str, session: str | None) -> bool:
    """Whether a sandbox keeps the agent from every session but those that it spawned."""
    return is_sandboxed(setup, agent, session) and setup.config.get(*UNCLAMP) != "all"


def send_policy_block(setup: Setup, target: str) -> str | None:
    """What in session.sendPolicy refuses the target's main session: "rules", "default" or None."""
    policy = setup.config.get("session", "sendPolicy")
    if not policy or setup.release.has("sends_skip_send_policy"):
        return None
    key = main_session(target)
    actions = {
        rule.get("action") for rule in policy.get("rules", []) if _rule_matches(rule.get("match"), key)
    }
    if "deny" in actions:
        return "rules"
    return "default" if not actions and policy.get("default") == "deny" else None


def _rule_matches(match: object, key: str) -> bool:
    # A session's channel and chat type are not in the config, so rules on those are left to the gateway.
    if dig(match, "channel") or dig(match, "chatType"):
        return False
    raw, short = (str(dig(match, name) or "").strip().lower() for name in ("rawKeyPrefix", "keyPrefix"))
    return key.startswith(raw) and (key.startswith(short) or "main".startswith(short))


def _unknown(setup: Setup, agent: str) -> Ruling:
    detail = f"{agent[:80]!r} is not in the roster. Correct the name, or add it with {ADD_AGENT}."
    if setup.release.has("keyed_roster") or _switch_refusal(setup) or not is_admitted(setup, agent):
        return Ruling("unknown_agent", detail)
    return Ruling("phantom_target", f"{detail} {phantom_warning(setup)}")


def phantom_warning(setup: Setup) -> str:
    return f"OpenClaw {setup.release} may accept such a send and run a blank agent."


def _sender_refusal(setup: Setup, sender: str, session: str | None) -> Ruling | None:
    if is_subagent(session):
        return Ruling("no_tool", f"sub-agents never get {SEND}. Send from {sender}'s own session.")
    if block := find_block(setup, sender, SEND, session):
        where = describe(block.keys, sender)
        return Ruling("no_tool", f"{where} takes {SEND} away from {sender}. {block.fix()}.")
    if is_clamped(setup, sender, session):
        cause = f"{sender} is sandboxed and reaches only the sessions that it spawned."
        return Ruling("sandbox", f"{cause} {leave_sandbox(setup, sender)}")
    return None


def _switch_refusal(setup: Setup) -> Ruling | None:
    def origin(*keys: str) -> str:
        return f" (the default on {setup.release})" if setup.config.get("tools", *keys) is None else ""

    if setup.visibility != "all":
        cause = f'tools.sessions.visibility is "{setup.visibility}"{origin("sessions", "visibility")}'
        return Ruling("visibility", f'{cause}, which hides other agents. Set it to "all".')
    if not setup.enabled:
        cause = f"tools.agentToAgent.enabled is false{origin('agentToAgent', 'enabled')}"
        return Ruling("disabled", f"{cause}. Set it to true.")
    return None


def _allow_refusal(setup: Setup, sender: str, target: str) -> Ruling | None:
    missing = [agent for agent in (sender, target) if not is_admitted(setup, agent)]
    if not missing:
        return None
    detail = f"tools.agentToAgent.allow must hold both ends. Add {' and '.join(missing)} to it."
    written = {entry.strip().casefold() for entry in setup.allow}
    agents = [setup.roster.agents[agent] for agent in missing]
    if any(name.casefold() in written for agent in agents for name in (agent.written, *agent.names)):
        detail += " Only lower-case ids count there, not display names or other spellings."
    return Ruling("allow", detail)


def _send_policy_refusal(setup: Setup, target: str) -> Ruling | None:
    block = send_policy_block(setup, target)
    if not block:
        return None
    fix = "Narrow the rule that denies it" if block == "rules" else "Add a rule that allows it"
    return Ruling("send_policy", f"session.sendPolicy.{block} denies agent:{target}:main. {fix}.")
