"""The local gateway's port and secret."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from baton.base import environment
from baton.base.dig import dig
from baton.base.errors import BatonError
from baton.openclaw.config.load import Config, load_config
from baton.openclaw.release import Release

DEFAULT_PORT = 18789


@dataclass(frozen=True)
class Endpoint:
    """`secret` is the bearer value for the loopback gateway, or None when there is none to be had."""

    port: int
    mode: str  # token, password, trusted-proxy or none
    secret: str | None = field(repr=False)
    obstacle: str = field(default="", compare=False)  # a setting that keeps Baton from reading the gateway


def find_endpoint(config: Config, release: Release) -> Endpoint:
    secrets = {kind: _secret(config, kind) for kind in ("token", "password")}
    mode = str(config.get("gateway", "auth", "mode") or ("password" if secrets["password"] else "token"))
    kind = "password" if mode == "trusted-proxy" else mode  # a local caller does not pass the proxy
    return Endpoint(
        _port(config, release), mode, secrets.get(kind), _obstacle(config, mode, secrets.get(kind))
    )


def withhold_secrets(config_path: str | None) -> None:
    """Keep the gateway's secrets from workers, whichever variables the config takes them from."""
    try:
        config = load_config(config_path)
    except BatonError:  # with no config, only the usual variables can hold them
        environment.withhold([])
    else:
        environment.withhold(filter(None, (_secret(config, "token"), _secret(config, "password"))))


def _obstacle(config: Config, mode: str, secret: str | None) -> str:
    if config.get("gateway", "tls", "enabled") is True:
        return "gateway.tls is on, and Baton reads plain HTTP on loopback; end TLS at a proxy instead"
    if secret:
        return ""
    if mode == "trusted-proxy":
        return "trusted-proxy admits a local caller only by password; set gateway.auth.password"
    if mode in ("token", "password") and config.get("gateway", "auth", mode):
        fix = f"put OPENCLAW_GATEWAY_{mode.upper()} in the state folder's .env"
        return f"gateway.auth.{mode} refers to a secret that Baton does not fetch; {fix}"
    return ""


def _port(config: Config, release: Release) -> int:
    # The variable may also be HOST:PORT. Only the port counts: Baton talks to loopback alone.
    text = config.env.get("OPENCLAW_GATEWAY_PORT", "").strip().rpartition(":")[2]
    for port in (int(text) if re.fullmatch("[0-9]{1,5}", text) else None, config.get("gateway", "port")):
        if type(port) is int and 0 < port < 65536:
            return port
    profile = config.env.get("OPENCLAW_PROFILE", "").strip()
    if not release.has("profile_ports") or profile.lower() in ("", "default"):
        return DEFAULT_PORT
    digest = 2166136261  # FNV-1a, by which OpenClaw gives each profile a port
    for byte in profile.encode("utf-8", "replace"):
        digest = (digest ^ byte) * 16777619 % 2**32
    return 20000 + digest % 40000


def _secret(config: Config, kind: str) -> str | None:
    value = config.get("gateway", "auth", kind)
    if isinstance(value, dict):  # a SecretRef; those that read a file or run a program are not followed
        value = config.env.get(str(dig(value, "id"))) if value.get("source") == "env" else None
    if not isinstance(value, str) or not value.strip() or re.fullmatch(r"\$\{[A-Z_][A-Z0-9_]*\}", value):
        value = config.env.get(f"OPENCLAW_GATEWAY_{kind.upper()}", "")
    # A line break would make the HTTP library raise an error that quotes the secret.
    return value.strip() if value.strip() and value.strip().isprintable() else None
