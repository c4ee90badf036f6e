"""The configured agents, and the names by which people call them."""

from __future__ import annotations

import os
import re
import unicodedata
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from baton.base.dig import dig
from baton.base.errors import BatonError, suggest
from baton.base.text import one_line
from baton.openclaw.access.identity import MAX_ROLE, Identity, read_identity
from baton.openclaw.config.load import Config, expand_path, state_folder
from baton.openclaw.release import Release

MAX_AGENTS = 500
ADD_AGENT = "`openclaw agents add NAME --workspace DIR`"


class UnknownAgent(BatonError):
    """No agent has this id or display name."""


class Agent(NamedTuple):
    id: str  # as OpenClaw normalises it
    written: str  # as the config spells it
    names: tuple[str, ...]  # `name` and `identity.name`
    settings: dict[str, Any]


def normalise_id(text: str) -> str:
    text = text.strip().lower()
    if re.fullmatch("[a-z0-9][a-z0-9_-]{0,63}", text):
        return text
    return re.sub("[^a-z0-9_-]+", "-", text).strip("-")[:64] or "main"


def written_agents(data: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """Each agent's id as written, with its settings. `agents.entries` wins over `agents.list`."""
    entries, listed = dig(data, "agents", "entries"), dig(data, "agents", "list")
    if isinstance(entries, dict):
        pairs = list(entries.items())
    else:
        pairs = [(dig(item, "id"), item) for item in listed] if isinstance(listed, list) else []
    if len(pairs) > MAX_AGENTS:
        raise BatonError(f"the config has more than {MAX_AGENTS} agents. Remove some.")
    return [(name, item) for name, item in pairs if isinstance(name, str) and isinstance(item, dict)]


class Roster:
    def __init__(self, config: Config, release: Release) -> None:
        self._config = config
        self._release = release
        self.agents: dict[str, Agent] = {}
        for written, settings in written_agents(config.data) or [("main", {})]:
            given = (settings.get("name"), dig(settings, "identity", "name"))
            names = dict.fromkeys(name.strip() for name in given if isinstance(name, str) and name.strip())
            agent = Agent(normalise_id(written), written, tuple(names), settings)
            self.agents.setdefault(agent.id, agent)

    @property
    def ids(self) -> list[str]:
        return list(self.agents)

    def resolve(self, name: str) -> str:
        """The id for an id or a display name, in any letter case. An id wins over a display name."""
        wanted = _fold(name)
        if wanted in self.agents:
            return wanted
        known = {agent.id: (agent.written, *agent.names) for agent in self.agents.values()}
        found = [agent for agent, names in known.items() if wanted in map(_fold, names)]
        if not found:  # only now, so that no agent can take another's tasks by editing its IDENTITY.md
            known = {agent: (*self.names(agent), self.display_name(agent)) for agent in known}
            found = [agent for agent, names in known.items() if wanted in map(_fold, names)]
        if len(found) > 1:
            raise BatonError(f"{name[:80]!r} is the name of {' and '.join(found)}. Use one of these ids.")
        if not found:
            hint = suggest(name, [text for agent, names in known.items() for text in (*names, agent)])
            if len(self.agents) == 1:
                hint += (
                    f" Only one agent is configured; add more with {ADD_AGENT}. Or make it a sub-agent, "
                    'with {"via": "session", "spawn": true} in the plan\'s `agents`.'
                )
            raise UnknownAgent(f"no agent is called {name[:80]!r}. {hint}")
        return found[0]

    def names(self, agent: str) -> list[str]:
        """What the agent is called besides its id: by `identity.name`, `name` and its IDENTITY.md."""
        given = (*reversed(self.agents[agent].names), self._identities[agent].name)
        return [name for name in dict.fromkeys(map(one_line, given)) if name and name != agent]

    def display_name(self, agent: str, asked_as: str = "") -> str:
        """The name to show a person: the one that they asked for it by, else its first, else its id.

        A name that another agent has too is followed by the id.
        """
        names = self.names(agent) or [agent]
        name = next((name for name in names if _fold(name) == _fold(asked_as)), names[0])
        is_shared = name != agent and self._called[_fold(name)] != {agent}
        return f"{name} ({agent})" if is_shared else name

    def role(self, agent: str) -> str:
        """What the agent is for, in the user's words or its own. Empty if nobody has said."""
        settings = self.agents[agent].settings
        given = (
            settings.get("description"),
            dig(settings, "identity", "theme"),
            self._identities[agent].role,
        )
        return next(
            (one_line(text, MAX_ROLE) for text in given if isinstance(text, str) and text.strip()), ""
        )

    @cached_property
    def _identities(self) -> dict[str, Identity]:
        return {agent: read_identity(self.workspace(agent)) for agent in self.agents}

    @cached_property
    def _called(self) -> dict[str, set[str]]:
        """The agents that answer to each name or id."""
        called: dict[str, set[str]] = {}
        for agent in self.agents:
            for name in (agent, *self.names(agent)):
                called.setdefault(_fold(name), set()).add(agent)
        return called

    def find_sender(self, given: str | None = None) -> tuple[str, str | None]:
        """The agent and the session that --from names. It is an id, a name or a session key."""
        name, session = (given, None) if given in self.agents else split_sender(given)
        sender = self.default_sender() if name is None else self.resolve(name)
        if not sender:
            raise BatonError(f"the config has no default agent. Pass --from ID. {suggest('', self.agents)}")
        return sender, session

    def default_sender(self) -> str | None:
        """The agent whose workspace we are in (where `exec` starts), else the default agent."""
        here = Path.cwd()
        at_home = [agent for agent in self.agents if here.is_relative_to(self.workspace(agent))]
        if len(at_home) == 1:
            return at_home[0]
        if first := self._first_agent():
            return first
        owner = _fold(str(self._config.get("agents", "defaults", "systemAgent", "agentId") or ""))
        return next((name for name in ("main", owner) if name in self.agents), None)

    def workspace(self, agent: str) -> Path:
        config = self._config
        state = state_folder(config.path, config.env)
        own, shared = (
            self.agents[agent].settings.get("workspace"),
            config.get("agents", "defaults", "workspace"),
        )
        if _is_path(own):
            path = own
        elif agent == self._first_agent():
            path = (
                shared
                if _is_path(shared)
                else config.env.get("OPENCLAW_WORKSPACE_DIR") or state / "workspace"
            )
        else:
            path = Path(shared.strip(), agent) if _is_path(shared) else state / f"workspace-{agent}"
        return Path(os.path.realpath(expand_path(str(path).strip(), config.env)))

    def _first_agent(self) -> str | None:
        """The agent that kept the default workspace from the time when there was only one."""
        marked = [agent.id for agent in self.agents.values() if agent.settings.get("default") is True]
        if marked or len(self.agents) == 1 or not self._release.has("keyed_roster"):
            return (marked or self.ids)[0]
        return None


def main_session(agent: str) -> str:
    """With session.scope "global", OpenClaw takes this key for the agent's own global session."""
    return f"agent:{agent}:main"


def split_sender(given: str | None) -> tuple[str | None, str | None]:
    """The agent's name and the session's key in --from. The key `global` names no agent."""
    text = (given or "").strip().removeprefix("session=")
    if text.lower().startswith("agent:"):
        return text.split(":")[1], text if text.count(":") > 1 else None
    return None if text.lower() == "global" else given, None


def _is_path(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and value.isprintable()


def _fold(name: str) -> str:
    """Chat habits that do not change who is meant: letter case, full-width letters, spaces, an @."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removeprefix("@")
