"""Picking a command, or a playbook's verb, by the first argument."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from typing import Any, Callable

from baton.base.console import FAILURE, GOOD, Output, Parser
from baton.base.errors import BatonError, suggest

# By name: "module.function", and one line of help. A command with no help works, but is not listed.
Commands = Mapping[str, tuple[str, str]]


def dispatch(
    prog: str,
    argv: list[str],
    package: str,
    commands: Commands,
    usage: str = "COMMAND",
    before: Callable[[str, Parser], None] | None = None,
    **given: Any,
) -> Output:
    """Run the command that `argv` starts with, or list the commands. Only its own module is imported.

    The function gets a parser to fill in, the remaining arguments, and `given`. First `before` gets the
    command's name and that parser: it may add the arguments that all the commands share, or refuse.
    """
    listed = {name: about for name, (_, about) in commands.items() if about}
    if not argv or argv[0] in ("-h", "--help"):
        width = max(map(len, listed))
        lines = (f"  {name:{width}}  {about}" for name, about in listed.items())
        return Output(
            "\n".join([f"usage: {prog} {usage} [--help] ...", "", *lines]), GOOD if argv else FAILURE
        )
    name, *arguments = [*argv[1:], "--json"] if argv[0] == "--json" else argv
    if name not in commands:
        kind = " ".join([*prog.split()[1:], "command"])
        raise BatonError(f"there is no {kind} {name[:80]!r}. {suggest(name, listed)}")
    path, about = commands[name]
    parser = Parser(prog=f"{prog} {name}", description=about)
    if before:
        before(name, parser)
    module, function = path.rsplit(".", 1)
    said: Output = getattr(import_module(f"{package}.{module}"), function)(parser, arguments, **given)
    return said
