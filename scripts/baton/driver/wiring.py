"""Joining a run to its transports and its playbook. Each is found by name, and imported only when needed."""

from __future__ import annotations

import os
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, cast

from baton.base.errors import BatonError, suggest
from baton.base.files import SCRIPTS
from baton.core.hooks import Hooks, NoHooks
from baton.core.playbook import Playbook
from baton.core.store.run import Run

if TYPE_CHECKING:
    from baton.core.step.engine import Engine
    from baton.core.transport import Transport
    from baton.transports.session.transport import SessionTransport


def names_in(package: str) -> list[str]:
    """The modules and packages in one of Baton's packages."""
    names = (name.removesuffix(".py") for name in os.listdir(SCRIPTS / "baton" / package))
    return sorted(name for name in names if name.isidentifier() and not name.startswith("_"))


def _find(package: str, name: str, what: str, within: str = "") -> ModuleType:
    if name not in names_in(package):
        raise BatonError(f"{what} cannot be {name[:80]!r}. {suggest(name, names_in(package))}")
    return import_module(f"baton.{package}.{name}{within}")


class Wiring:
    """The transports of one process. With `hand_out`, a model or a job is there to make their sends."""

    def __init__(self, settings: Mapping[str, Any], hand_out: bool = False) -> None:
        self.settings = settings
        self.hand_out = hand_out
        self.built: dict[str, Transport] = {}

    def __call__(self, via: str) -> Transport:
        if via not in self.built:
            self.built[via] = _find("transports", via, "via").build(self.settings, self.hand_out)
        return self.built[via]


def hooks_for(run: Run) -> Hooks:
    return Hooks(run, playbook_for(run))


def playbook_names() -> list[str]:
    """Every package in playbooks/ but kit/, which holds what they share."""
    return [name for name in names_in("playbooks") if name != "kit"]


def playbook_for(run: Run) -> Playbook:
    if run.playbook_name not in playbook_names():
        return Playbook(run)
    module = _find("playbooks", run.playbook_name, "the playbook", ".playbook")
    return cast(Playbook, module.playbook(run))


def sessions_of(engine: Engine) -> SessionTransport:
    return cast("SessionTransport", engine.transports("session"))


def engine_for(run: Run, hand_out: bool = False, playbook: Playbook | None = None) -> Engine:
    from baton.core.step.engine import Engine
    from baton.openclaw.gateway.endpoint import withhold_secrets
    from baton.openclaw.host import Where

    withhold_secrets(Where(run.settings).config)
    return Engine(run, Wiring(run.settings, hand_out), playbook or playbook_for(run))


def engine_to_cancel(run: Run) -> Engine:
    """A playbook that cannot be built, as when its folder is gone, must not keep the workers running."""
    try:
        return engine_for(run)
    except Exception:
        return engine_for(run, playbook=NoHooks(run))
