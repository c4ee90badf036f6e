"""What every command shares: argument errors, JSON output and exit statuses."""

from __future__ import annotations

import argparse
import io
import json
import math
import sqlite3
import sys
from collections.abc import Mapping
from functools import partial
from typing import Any, Callable, NamedTuple, NoReturn

from baton.base.errors import BatonError

GOOD, NOT_YET, FAILURE = 0, 1, 2


class Output(NamedTuple):
    """What a command has to say. Only `cli/` prints it."""

    text: str
    status: int = GOOD


class Parser(argparse.ArgumentParser):
    """Reports a bad argument as any other bad input is reported."""

    def __init__(self, **options: Any) -> None:
        # A fixed width spares every command argparse's import of shutil.
        super().__init__(**{"formatter_class": partial(argparse.HelpFormatter, width=100), **options})

    def error(self, message: str) -> NoReturn:
        raise BatonError(f"{message}. See `{self.prog} --help`.")

    def parse_with_text(self, argv: list[str]) -> argparse.Namespace:
        """Lets free text stand after options, and after `--`, which argparse alone does not."""
        split = argv.index("--") if "--" in argv else len(argv)
        held = {f"\0{index}": word for index, word in enumerate(argv[split + 1 :])}
        found = vars(self.parse_intermixed_args([*argv[:split], *held]))
        texts = {name: held[word] for name, word in found.items() if isinstance(word, str) and word in held}
        return argparse.Namespace(**{**found, **texts})


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def amount(text: str) -> float:
    """An argument type for seconds, minutes and days."""
    try:
        value = float(text)
    except ValueError:
        value = -1
    if not math.isfinite(value) or value < 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of 0 or more")
    return value


def json_output(fields: Mapping[str, Any], status: int = GOOD) -> Output:
    return Output(json.dumps(fields, ensure_ascii=False), status)


def output(as_json: bool, fields: Mapping[str, Any], *lines: str, status: int = GOOD) -> Output:
    """The fields for a program, or the lines for a person."""
    return json_output(fields, status) if as_json else Output("\n".join(lines), status)


def emit(said: Output) -> int:
    """Print what a command has to say, and give its exit status."""
    if said.text:
        print(said.text)
    return said.status


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False))


def run_command(main: Callable[[list[str]], int]) -> int:
    """Run a command on the process's arguments, turning failures into one message."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        return main(sys.argv[1:])
    except BatonError as error:
        return _fail(str(error))
    except BrokenPipeError:
        return NOT_YET
    except (OSError, sqlite3.Error) as error:
        return _fail(f"{error}. Check the disk's free space and permissions, then run the command again.")
    except UnicodeEncodeError as error:
        return _fail(f"this locale ({error.encoding}) cannot carry the text. Set PYTHONUTF8=1 and try again.")
    except KeyboardInterrupt:
        print("Interrupted. Nothing is lost: work already sent goes on.", file=sys.stderr)
        return NOT_YET


def _fail(message: str) -> int:
    if "--json" in sys.argv:
        print_json({"error": message})
    print(f"error: {message}", file=sys.stderr)
    return FAILURE
