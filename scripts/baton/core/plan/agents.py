"""The `agents` map of a plan or a playbook, and checking that each agent can be reached."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from baton.base import plugins
from baton.base.errors import BatonError, suggest
from baton.base.words import say
from baton.core.plan.fields import Fields
from baton.core.store.model import Spec, Task
from baton.core.store.run import Run, agent_spec
from baton.core.transport import Transports, transport_for


def parse_agents(value: Any, transports: Transports) -> dict[str, Spec]:
    if not isinstance(value, dict):
        raise BatonError('agents must be an object such as {"dev": {"via": "pane", "target": "shop:dev"}}.')
    return {name: _parse_spec(f"the agent {name[:80]!r}", spec, transports) for name, spec in value.items()}


def _parse_spec(where: str, spec: Any, transports: Transports) -> Spec:
    given = {key.strip().lower(): item for key, item in spec.items()} if isinstance(spec, dict) else {}
    if not given.get("via"):
        raise BatonError(f'{where} needs an object with "via": one of session, pane, command, acp.')
    via = str(given["via"]).strip().lower()
    fields = Fields(spec, {"via", "files", "copies", *transports(via).keys}, where)
    fields.flag("files")
    if "copies" in fields.given:
        fields.given["copies"] = fields.whole("copies", 1, 256, 1)
        if fields.given["copies"] > 1 and not transports(via).expires:
            raise BatonError(
                f'{where} has one conversation, so it cannot have "copies". Those are for programs '
                "and ACP agents. Name several agents on the task instead."
            )
    return {**fields.given, "via": via}


def resolve_agents(names: Iterable[str], agents: dict[str, Spec], transports: Transports) -> dict[str, str]:
    """Each name's canonical form, once its transport has said that the agent can be reached."""
    named = {name.casefold(): name for name in agents}
    resolved = {}
    for name in dict.fromkeys(names):
        key = name if name in agents else named.get(name.casefold(), name)
        if key not in agents and "*" not in agents and (cli := cli_agent(name, transports)):
            key = cli["cli"]
            agents[key] = cli
        spec = agent_spec(agents, key)
        try:
            resolved[name] = transport_for(transports, spec).check(key, spec)
        except BatonError as error:
            own = (
                suggest(name, {*agents, *cli_names()} - {"*", key})
                if key not in agents and "*" not in agents
                else ""
            )
            if own.startswith("Did you mean"):
                raise BatonError(
                    f"the plan has no agent {name!r}. {own} As a resident agent: {error}"
                ) from None
            raise
        if key in agents:
            agents.setdefault(resolved[name], spec)
    return resolved


def cli_names() -> list[str]:
    return sorted({*plugins.names("clis", "headless"), *plugins.names("clis", "acp")})


def cli_agent(name: str, transports: Transports) -> Spec | None:
    """The spec that a coding CLI's name stands for with no entry. A resident of that name comes first."""
    cli = name.strip().lower()
    ways = (("command", "headless"), ("acp", "acp"))
    via = next((via for via, module in ways if cli in plugins.names("clis", module)), None)
    if not via or transport_for(transports, agent_spec({}, name)).is_resident(name):
        return None
    return {"via": via, "cli": cli, "permissions": "ask"}


def names_in(tasks: Iterable[Task]) -> list[str]:
    """The agents and reviewers of these tasks. A check is no agent."""
    pairs = ((task.agent, *task.shared_by, task.review.get("by")) for task in tasks if not task.is_check)
    return list(dict.fromkeys(name for pair in pairs for name in pair if name))


def warnings(run: Run, transports: Transports) -> list[str]:
    """What the user should know of the run's inputs and agents from the start."""
    lines = list(run.input_notes)
    uncounted: list[str] = []
    for name in dict.fromkeys(
        [*names_in(run.tasks.values()), *run.named_agents, *(name for name in run.agents if name != "*")]
    ):
        spec = {"agent": name, **agent_spec(run.agents, name)}
        transport = transport_for(transports, spec)
        lines += transport.warnings(name, spec)
        uncounted += [name] if run.budget and run.budget.keys() - set(transport.units(spec)) else []
    return [*lines, say(run.lang, "uncounted", agents=", ".join(uncounted))] if uncounted else lines
