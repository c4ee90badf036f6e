"""The findings of check_config.py: one line for each thing that decides whether a run will work."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from baton.base.errors import BatonError
from baton.base.findings import FAIL, OK, WARN, Check
from baton.openclaw.access import rules
from baton.openclaw.access.policy import SEND, WATCH_TOOLS, covers, sandbox_mode, session_tools
from baton.openclaw.access.roster import ADD_AGENT, main_session, normalise_id, written_agents
from baton.openclaw.doctor.patch import Pair
from baton.openclaw.gateway.client import Gateway, GatewayError
from baton.openclaw.release import parse_release
from baton.openclaw.setup import Setup

# One release from each span with rules of its own.
_ERAS = ("2026.4.15", "2026.8.2", "2026.9.2", "2026.9.6")


def some(names: list[str], most: int = 8) -> str:
    """A list short enough to read."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def run_checks(
    setup: Setup, rulings: dict[Pair, rules.Ruling], asked: bool, session: str | None
) -> list[Check]:
    """`asked` says that the user named the targets, so that each one that is out of reach is a failure."""
    if setup.errors:
        rejected = [
            Check("config", FAIL, f"OpenClaw rejects the config: {text}") for text in setup.errors[:5]
        ]
        return [_release(setup, {}, session), *rejected]
    senders = list(dict.fromkeys(sender for sender, _ in rulings))
    return [
        _release(setup, rulings, session),
        _config(setup),
        _agents(setup),
        *_allow_list(setup),
        *(check for sender in senders for check in _sender(setup, sender, session)),
        *_pairs(rulings, asked),
    ]


def _release(setup: Setup, rulings: dict[Pair, rules.Ruling], session: str | None) -> Check:
    detail = f"OpenClaw {setup.release} ({setup.release.source})."
    if setup.release.guessed:
        others = (Setup(setup.config, parse_release(version)) for version in _ERAS)
        for other in (other for other in others if not other.errors):
            if setup.errors or any(
                rules.check_pair(other, *pair, session).can_send != ruling.can_send
                for pair, ruling in rulings.items()
            ):
                doubt = f"On {other.release} the answer differs: pass --openclaw-version."
                return Check("release", WARN, f"{detail} {doubt}")
    return Check("release", OK, detail)


def _config(setup: Setup) -> Check:
    if not setup.outdated:
        return Check("config", OK, "The settings that decide sends are valid.")
    advice = "The gateway repairs the file at startup; until then it cannot be patched."
    return Check("config", WARN, f"{some(setup.outdated, 3)}. {advice} Run `openclaw doctor --fix`.")


def _agents(setup: Setup) -> Check:
    ids = setup.roster.ids
    written = [name for name, _ in written_agents(setup.config.data)]
    counts = Counter(map(normalise_id, written))
    odd = [name for name in written if counts[normalise_id(name)] > 1 or normalise_id(name) != name.lower()]
    if odd:
        changes = some([f"{name[:80]!r} as {normalise_id(name)}" for name in odd])
        fix = "Give each agent its own id of a-z, 0-9, _ and -, and put a display name in `name`."
        return Check("agents", WARN, f"OpenClaw reads the ids {changes}. {fix}")
    if len(ids) == 1:
        return Check("agents", WARN, _alone(setup, ids[0]))
    return Check("agents", OK, f"{len(ids)} agents: {some(ids)}.")


def _alone(setup: Setup, agent: str) -> str:
    helpers = ['coding CLIs on this machine, such as {"via": "command", "cli": "claude"}']
    if rules.check_spawn(setup, agent, None).can_send:
        helpers.insert(0, 'sub-agents of its own, {"via": "session", "spawn": true}')
    return (
        f"Only one agent, {agent}, is configured. Add more with {ADD_AGENT}. "
        f"A plan's `agents` can still give work to {', and to '.join(helpers)}."
    )


def _allow_list(setup: Setup) -> Iterator[Check]:
    # Shown as written, since a variable's value may be a secret.
    written = setup.config.raw["tools"]["agentToAgent"]["allow"] if setup.allow else []
    idle = [
        repr(text[:80])
        for text, entry in zip(written, setup.allow)
        if "*" not in entry and entry.strip() not in setup.roster.agents
    ]
    if idle:
        fix = "Each entry is one lower-case id or a pattern with *."
        yield Check("allow", WARN, f"In tools.agentToAgent.allow, no agent matches {some(idle)}. {fix}")


def _sender(setup: Setup, sender: str, session: str | None) -> Iterator[Check]:
    tools = session_tools(setup, sender, session)
    missing = [tool for tool in WATCH_TOOLS if tool not in tools]
    if SEND in tools and missing:
        effect = "so Baton can watch result files only. Allow the missing tools in its tool policy."
        yield Check("tools", WARN, f"{sender} lacks {' and '.join(missing)}, {effect}")
    if not session and sandbox_mode(setup, sender) == "non-main":
        advice = "so Baton cannot run from a group chat. Check such a session with --from-session KEY."
        yield Check("sandbox", WARN, f"{sender} is sandboxed outside its main session, {advice}")


def _pairs(rulings: dict[Pair, rules.Ruling], asked: bool) -> Iterator[Check]:
    refused = [ruling for ruling in rulings.values() if not ruling.can_send]
    broken = [ruling for ruling in refused if ruling.reason != "self"]
    if rulings:
        failed = broken and (asked or len(refused) == len(rulings))
        status = FAIL if failed else WARN if refused else OK
        yield Check("pairs", status, f"{len(rulings) - len(refused)} of {len(rulings)} pairs can send.")


def can_read_gateway(setup: Setup, sender: str, session: str | None, probe: bool) -> Check:
    denied = setup.config.get("gateway", "tools", "deny")
    try:
        gateway = Gateway(setup, session or main_session(sender))
        if isinstance(denied, list) and any(covers(list(map(str, denied)), tool) for tool in WATCH_TOOLS):
            raise BatonError(f"gateway.tools.deny holds {' or '.join(WATCH_TOOLS)}; take it out")
        if probe:
            gateway.rows()
    except (BatonError, GatewayError) as error:
        effect = "Until then it goes by result files alone, and sees no reply and no failed run."
        return Check("gateway", WARN, f"Baton cannot read the gateway: {error}. {effect}")
    found = (
        "Baton can read the gateway."
        if probe
        else "No setting keeps Baton from the gateway; --probe tries it."
    )
    return Check("gateway", OK, found)
