"""Arguments that several commands share, and the run settings they lead to."""

from __future__ import annotations

import argparse
import os
from typing import Any

from baton.base.console import add_json, amount
from baton.base.errors import BatonError
from baton.base.process import service
from baton.base.text import language
from baton.core.store.model import RETRY_MAX


def add_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", help="the folder that holds runs (default: ./outputs)")
    add_json(parser)


def add_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="a run's folder or id (default: the latest)")
    add_run_options(parser)


def add_run_options(parser: argparse.ArgumentParser) -> None:
    """For every command that acts on an existing run."""
    parser.add_argument("--socket", metavar="PATH", help=argparse.SUPPRESS)  # a run remembers its own
    add_out(parser)


def add_language(parser: argparse.ArgumentParser, default: str = "that of your text") -> None:
    parser.add_argument("--lang", choices=("en", "zh"), type=str.lower, help=f"default: {default}")


def starter_language(given: str | None, name: str) -> str:
    """The language of a file to fill in, when the user has written nothing yet but its name."""
    return given or ("zh" if os.environ.get("LANG", "").startswith("zh") else language(name))


def add_start_options(parser: argparse.ArgumentParser) -> None:
    """For every command that creates a run."""
    parser.add_argument("--config", metavar="PATH", help="openclaw.json (default: where OpenClaw finds it)")
    parser.add_argument("--from", dest="sender", metavar="AGENT", help="your own agent id or session key")
    parser.add_argument("--openclaw-version", metavar="V", help="default: ask `openclaw --version`")
    parser.add_argument("--socket", metavar="PATH", help="the tmux server's socket")
    add_out(parser)


def add_plan_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--confirmed", action="store_true", help="the user has agreed to this split")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="one of its vars")


def add_cost_options(parser: argparse.ArgumentParser) -> None:
    """For a playbook: what a plan's `notify` and `budget` do. `start_settings` reads them."""
    about = "run this, with the summary on stdin, when the run ends or needs you"
    parser.add_argument("--notify", type=command_line, metavar="COMMAND", help=about)
    parser.add_argument("--budget-tokens", type=_above_zero, metavar="N", help="then ask before sending more")
    parser.add_argument("--budget-usd", type=_above_zero, metavar="N", help="the same, in US dollars")


def command_line(text: str) -> list[str]:
    """A command line, or a JSON list. No shell reads it."""
    import json
    import shlex
    import shutil

    try:
        words = json.loads(text) if text.startswith("[") else shlex.split(text.replace(os.sep, "/"))
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{text!r} cannot be read as a command: {error}") from None
    if not words or not all(isinstance(word, str) for word in words) or not shutil.which(words[0]):
        raise argparse.ArgumentTypeError(f"{text!r} does not start with a program that is installed")
    return list(words)


def _above_zero(text: str) -> float:
    if not amount(text):
        raise argparse.ArgumentTypeError("a budget must be above 0")
    return amount(text)


def budget_of(args: argparse.Namespace) -> dict[str, float]:
    limits = {unit: getattr(args, f"budget_{unit}", None) for unit in ("tokens", "usd")}
    return {unit: limit for unit, limit in limits.items() if limit}


def start_settings(args: argparse.Namespace) -> dict[str, Any]:
    """What a run remembers of how it was started. A transport's `check` may add to it."""
    return {
        "budget": budget_of(args),
        "notify": getattr(args, "notify", None) or [],
        "cwd": os.getcwd(),
        "config": _absolute(args.config),
        "sender": args.sender,
        "openclaw_version": args.openclaw_version,
        "socket": _absolute(args.socket) or _own_socket(),
        "retry_max": _retry_max(),
    }


def _own_socket() -> str | None:
    if not service.dies_with_gateway():  # so that other starts need not import the terminal's modules
        return None
    from baton.terminal.launch import socket_for_new_run

    return socket_for_new_run()


def _absolute(path: str | None) -> str | None:
    return os.path.abspath(os.path.expanduser(path)) if path else None


def _retry_max() -> int:
    text = os.environ.get("RETRY_MAX", "").strip() or str(RETRY_MAX)
    if not text.isdecimal() or not 1 <= int(text) <= 100:
        raise BatonError(f"RETRY_MAX is {text!r}. Set it to a whole number from 1 to 100, or unset it.")
    return int(text)
