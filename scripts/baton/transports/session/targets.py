"""Who sends, which agent a spec means, and whether OpenClaw's rules let the one reach the other."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from baton.base.errors import BatonError
from baton.core.plan.fields import Fields
from baton.core.store.model import Spec
from baton.core.store.settings import Settings
from baton.openclaw.access.policy import SEND, find_block, reads_host_files
from baton.openclaw.access.roster import UnknownAgent
from baton.openclaw.access.rules import check_pair, check_spawn, is_clamped
from baton.openclaw.host import Host
from baton.transports.session.state import Sending


class Targets:
    def __init__(self, settings: Mapping[str, Any], host: Host) -> None:
        self._settings, self._stored, self._host = settings, Sending(settings), host
        self._may_store = isinstance(settings, dict)

    @cached_property
    def _origin(self) -> tuple[str, str | None]:
        stored = self._stored
        if stored.residents or stored.session:
            return stored.sender, stored.session or None
        return self._host.setup.roster.find_sender(stored.sender or None)

    @property
    def sender(self) -> str:
        return self._origin[0]

    @property
    def session(self) -> str | None:
        """None is the sender's main session."""
        return self._origin[1]

    def admit(self, name: str, spec: Spec) -> str:
        """Check a plan's agent and store what was found. Gives its canonical name."""
        _check_keys(name, spec)
        setup, stored, given = self._host.setup, self._stored, spec.get("agent")
        residents, spawned = dict(stored.residents), dict(stored.spawned)
        names = dict(Settings(self._settings).display_names)
        if not spec.get("spawn"):
            asked_as = given or name
            name = residents[asked_as] = setup.roster.resolve(asked_as)
            residents[name] = name
            names.setdefault(name, setup.roster.display_name(name, asked_as))
            self.check(name, False, "`check_config.py --from {} --to {}` gives a patch to show the user.")
        elif given:
            spawned[given] = setup.roster.resolve(given)
            if name == spawned[given]:  # any other name is a role that the plan made up, and stands
                names.setdefault(name, setup.roster.display_name(name))
            self.check(spawned[given], spawn=True)
        else:
            self.check(self.sender, spawn=True)
        if self._may_store:
            stored.config, stored.release = str(setup.config.path), str(setup.release)
            stored.sender, stored.session = self.sender, self.session or ""
            stored.residents, stored.spawned = residents, spawned
            Settings(self._settings).display_names = names
        return name

    def find(self, spec: Spec) -> str:
        """The agent's id. A sub-agent runs as the sender, unless its spec named a resident agent."""
        if spec.get("spawn"):
            return self._stored.spawned.get(spec["agent"]) or self.sender
        return self._stored.residents.get(spec["agent"]) or self._host.setup.roster.resolve(spec["agent"])

    def is_own(self, spec: Spec) -> bool:
        known = self._stored.residents.get(spec["agent"], spec["agent"])
        return not spec.get("spawn") and bool(known == self._stored.sender)

    def check(self, target: str, spawn: bool, advice: str = "") -> None:
        """Raises BatonError if the config, as it was last read, refuses the send."""
        setup, (sender, session) = self._host.setup, self._origin
        ruling = (check_spawn if spawn else check_pair)(setup, sender, target, session)
        if ruling.can_send or ruling.reason == "self":
            return
        if spawn:
            what = "sub-agents" if target == sender else f"a session of {target}"
            raise BatonError(f"{sender} cannot start {what}: {ruling.detail}")
        cause = f"{sender} cannot send to {target}, so nothing was sent: {ruling.detail}"
        raise BatonError(f"{cause} {advice.format(sender, target)}".strip())

    def may_spawn(self, target: str | None = None) -> bool:
        """Whether the sender may start a fresh session of `target`. None is a sub-agent of its own."""
        try:
            return check_spawn(self._host.setup, self.sender, target, self.session).can_send
        except BatonError:
            return False

    def exists(self, name: str) -> bool:
        try:
            roster = self._host.setup.roster
        except BatonError:  # no OpenClaw here
            return False
        try:
            return bool(roster.resolve(name))
        except BatonError as error:  # or several agents have the name
            return not isinstance(error, UnknownAgent)

    def reachable(self) -> list[str]:
        setup, (sender, session) = self._host.setup, self._origin
        return [agent for agent in setup.roster.ids if check_pair(setup, sender, agent, session).can_send]

    def reads_files(self, spec: Spec) -> bool:
        if spec["agent"] in self._stored.no_files:
            return False
        try:
            session = "subagent" if spec.get("spawn") else None
            return self.is_own(spec) or reads_host_files(self._host.setup, self.find(spec), session)
        except (BatonError, KeyError):  # the config has changed; the check before the send says how
            return True

    def workspace(self, spec: Spec) -> Path | None:
        try:
            return self._host.setup.roster.workspace(self.find(spec))
        except (BatonError, KeyError):
            return None

    def reaches_children(self, spec: Spec) -> bool:
        """Whether any of the sender's sessions can send to a session that one of them has spawned."""
        try:
            may_send = not find_block(self._host.setup, self.sender, SEND, self.session)
            return may_send and self.lists_all_children(self.find(spec))
        except (BatonError, KeyError):
            return False

    def lists_all_children(self, target: str) -> bool:
        """Whether the gateway shows the sender every session of `target` that it may have spawned.

        A job or a woken turn spawns from a session of its own. Under a narrow tools.sessions.visibility,
        its sub-agents are left out of the list with no error.
        """
        setup, (sender, session) = self._host.setup, self._origin
        if target != sender:
            return check_pair(setup, sender, target, session).can_send
        return setup.visibility in ("all", "agent") and not is_clamped(setup, sender, session)


def _check_keys(name: str, spec: Spec) -> None:
    fields = Fields(dict(spec), spec.keys(), f"the agent {name!r}")
    fields.text("agent", "")
    model, is_light = fields.text("model", ""), fields.flag("light")
    if fields.flag("spawn"):
        return
    if model:
        raise BatonError(f'{name!r} is a resident agent and keeps its own model. Remove "model".')
    if is_light:
        raise BatonError(f'{name!r} is a resident agent and keeps its own context. Remove "light".')
