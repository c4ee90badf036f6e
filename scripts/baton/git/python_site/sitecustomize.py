"""Every Python in one of Baton's checkouts imports this first, as tools.py puts it on PYTHONPATH.

It does two things. Imports that would come from the user's checkout, as after `pip install -e .`, come from
this checkout instead. And pip refuses to change an environment that was there before this checkout.

It runs in the project's own Python, so it imports nothing of Baton's and keeps to the syntax of 3.6.
"""

import os
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import spec_from_file_location

USERS, CHECKOUT = os.environ.get("BATON_USERS_CHECKOUT", ""), os.environ.get("BATON_CHECKOUT", "")
OWN_ENVIRONMENT = os.environ.get("BATON_CHECKOUT_TOOLS", "")
PIP_COMMANDS = ("pip._internal.commands.install", "pip._internal.commands.uninstall")


def is_inside(path: str, folder: str) -> bool:
    return os.path.join(os.path.normcase(path), "").startswith(os.path.join(os.path.normcase(folder), ""))


def moved(path: str) -> str:
    """The same path in this checkout, if it is one of the project's own in the user's."""
    real = os.path.realpath(path)
    if not is_inside(real, USERS) or "site-packages" in real:
        return path
    for folder in (CHECKOUT, sys.prefix, sys.base_prefix):  # each of them may lie in the user's checkout
        if is_inside(real, os.path.realpath(folder)) and is_inside(os.path.realpath(folder), USERS):
            return path
    return CHECKOUT + real[len(USERS) :]


def refuse_to_change_users_environment() -> None:
    if {"-t", "--target", "--prefix", "--dry-run"}.intersection(word.split("=")[0] for word in sys.argv):
        return
    prefix, made = os.path.realpath(sys.prefix), os.path.join(sys.prefix, "pyvenv.cfg")
    if is_inside(prefix, CHECKOUT) or is_inside(prefix, OWN_ENVIRONMENT):
        return
    if os.path.exists(made) and os.path.getmtime(made) > os.path.getmtime(OWN_ENVIRONMENT):
        return  # the set-up or a test has just made it
    sys.exit(
        f"Baton does not let pip change your environment {sys.prefix} from a temporary checkout. "
        "Use a plain `pip`, or `python -m venv .venv` and then `.venv/bin/pip`."
    )


class Finder:
    """Some editable installs add a finder, not a folder on sys.path. This corrects its answers."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> object:
        if name in PIP_COMMANDS:
            refuse_to_change_users_environment()
        for finder in EDITABLE:
            spec = finder.find_spec(name, path)  # type: ignore[arg-type]
            if not (spec and spec.origin) or moved(spec.origin) == spec.origin:
                continue
            if not os.path.exists(moved(spec.origin)):
                raise ModuleNotFoundError(f"No module named {name!r} in {CHECKOUT}", name=name)
            return spec_from_file_location(name, moved(spec.origin))
        return None


def run_hidden_sitecustomize() -> None:
    """This file hides the one that Debian, Homebrew or the project may have."""
    here = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != here]
    if PathFinder.find_spec("sitecustomize"):
        this = sys.modules.pop("sitecustomize")
        try:
            import_module("sitecustomize")
        finally:
            sys.modules.setdefault("sitecustomize", this)


EDITABLE = [finder for finder in sys.meta_path if "editable" in repr(finder).lower()]

if __name__ == "sitecustomize":
    if USERS and os.path.isdir(OWN_ENVIRONMENT):
        sys.path[:] = [moved(folder) for folder in sys.path]
        sys.meta_path.insert(0, Finder)  # type: ignore[arg-type]
    run_hidden_sitecustomize()
