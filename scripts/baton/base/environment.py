"""The environment of the programs that Baton starts for the user: its own, without the gateway's secrets.

Baton has the gateway's token or password only in order to read the gateway. With it, a worker, a check or a
git hook could act as the user in every chat.
"""

from __future__ import annotations

import os
from collections.abc import Iterable

_GATEWAY_NAMES = ("OPENCLAW_GATEWAY_TOKEN", "OPENCLAW_GATEWAY_PASSWORD")
_SHORTEST = 6  # a shorter secret may equal an unrelated variable by chance

_from_config: set[str] = set()


def withhold(secrets: Iterable[str]) -> None:
    """Note the gateway's secrets as OpenClaw's config gives them, perhaps from variables of any name."""
    _from_config.clear()
    _from_config.update(secrets)


def gateway_secrets() -> set[str]:
    return {*_from_config, *(os.environ.get(name, "").strip() for name in _GATEWAY_NAMES)} - {""}


def withheld() -> list[str]:
    """The names of the variables that no worker may inherit."""
    secrets = [secret for secret in gateway_secrets() if len(secret) >= _SHORTEST]
    holders = (name for name, value in os.environ.items() if value.strip() in secrets)
    return list(dict.fromkeys([*_GATEWAY_NAMES, *holders]))


def inherited() -> dict[str, str]:
    names = withheld()
    return {name: value for name, value in os.environ.items() if name not in names}
