"""Keeping the secrets in an agent's `env` out of all that Baton shows."""

from __future__ import annotations

import re
from collections.abc import Sequence

from baton.core.store.run import Run

_SECRET_NAME = r"KEY|TOKEN|SECRET|PASS|PWD|CREDENTIAL|AUTH|COOKIE|PRIVATE|DSN|WEBHOOK"
_TOKEN = r"(?=.*\d)[\w+=-]{24,}"
_URL_PASSWORD = r"://[^/:@\s]*:([^/@\s]+)@"
SHORTEST = 6  # a shorter value would match ordinary words


_known: tuple[object, Sequence[str]] = (None, ())  # the secrets of the agents map that was last looked at


def hide(run: Run, text: str) -> str:
    """Other values, such as a PATH or a model's name, are left, or results would be full of gaps."""
    global _known
    if text and _known[0] is not run.agents:
        _known = run.agents, sorted(_secrets(run), key=len, reverse=True)
    for secret in _known[1] if text else ():
        text = text.replace(secret, "***")
    return text


def _secrets(run: Run) -> set[str]:
    found = set()
    for spec in run.agents.values():
        for name, value in spec.get("env", {}).items():
            if re.search(_SECRET_NAME, name.upper()) or re.fullmatch(_TOKEN, value):
                found.add(value)
            found.update(re.findall(_URL_PASSWORD, value))
    return {secret for secret in found if len(secret) >= SHORTEST}
