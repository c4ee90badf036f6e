"""The variables under which the set-up, the tests and an agent run in one of Baton's checkouts.

The user's environment often points at their own checkout: after `pip install -e .` or `npm link`, or through
PYTHONPATH. Tests would then pass on the user's code, whatever the branch holds. And a set-up that installs
the project would point that environment at a checkout which is soon deleted. So each checkout has a folder of
tools beside it, which comes first on PATH and takes whatever is installed.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from baton import git
from baton.git import Repo

_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB", "CLASSPATH", "LD_LIBRARY_PATH")
_PYTHON_PROJECT = ("pyproject.toml", "setup.py", "requirements*.txt", "Pipfile")
_PYTHON_INSTALLER = re.compile(r"\b(?:pip3?|uv|poetry|pdm|pipenv)\b")
_GLOBAL_NPM = re.compile(r"\bnpm\b.* (?:link|-g|--global)\b")
_BIN = "Scripts" if os.name == "nt" else "bin"

# Run by the user's Python. The new environment sees all of that Python's packages, and has none of its own.
_MAKE_ENVIRONMENT = """
import glob, json, os, site, sys, sysconfig, venv
venv.create(sys.argv[1], symlinks=os.name != "nt")
theirs = site.getsitepackages() + ([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])
own = glob.glob(glob.escape(sys.argv[1]) + ("/Lib" if os.name == "nt" else "/lib/*") + "/site-packages")[0]
with open(os.path.join(own, "~users-packages.pth"), "w") as file:  # the name sorts after any install's own
    file.writelines("import site; site.addsitedir(%a)\\n" % folder for folder in theirs)
print(json.dumps(sysconfig.get_path("scripts")))
"""


def folder_of(checkout: Path) -> Path:
    return checkout.with_name(f".{checkout.name}.tools")


def make(repo: Repo, checkout: Path) -> None:
    tools = folder_of(checkout)
    shutil.rmtree(tools, ignore_errors=True)
    (tools / _BIN).mkdir(parents=True)
    names = [f":(glob)**/{name}" for name in _PYTHON_PROJECT]
    if _PYTHON_INSTALLER.search(f"{repo.setup}\n{repo.test}") or git.run(checkout, "ls-files", "--", *names):
        _make_python_environment(repo, tools)
    for program, target in _linked_programs(repo, checkout):
        with suppress(OSError):  # an earlier folder of PATH has the name, or Windows allows no links
            (tools / _BIN / program).symlink_to(target)


def variables(repo: Repo, checkout: Path, given: Mapping[str, str] | None = None) -> dict[str, str]:
    """To lay over Baton's own environment, and over the variables that an agent's spec has `given`."""
    tools, env = folder_of(checkout), {**os.environ, **(given or {})}
    paths = {name: _search_path(env.get(name, ""), repo, checkout) for name in _SEARCH_PATHS}
    paths["PATH"].insert(0, str(tools / _BIN))
    paths["PYTHONPATH"].insert(0, str(Path(__file__).with_name("python_site")))
    found = {name: os.pathsep.join(folders) for name, folders in paths.items() if folders}
    found["BATON_USERS_CHECKOUT"], found["BATON_CHECKOUT"] = repo.path, str(checkout)
    found["BATON_CHECKOUT_TOOLS"] = str(tools)
    if (tools / "pyvenv.cfg").exists():
        found["VIRTUAL_ENV"] = str(tools)
    if os.path.isabs(env.get("UV_PROJECT_ENVIRONMENT", "")):
        found["UV_PROJECT_ENVIRONMENT"] = str(tools / "uv")
    if _GLOBAL_NPM.search(f"{repo.setup}\n{repo.test}"):  # only then, as nvm will not start with this set
        found["npm_config_prefix"] = str(tools)
    return found


def _search_path(value: str, repo: Repo, checkout: Path) -> list[str]:
    folders = []
    for folder in filter(None, value.split(os.pathsep)):
        moved = _moved(folder, repo, checkout) if os.path.isabs(folder) else None
        if moved:
            folders.append(str(moved))
        if not moved or git.ask(repo.path, "check-ignore", "-q", folder) is not None:  # a folder of tools
            folders.append(folder)
    return folders


def _moved(path: str, repo: Repo, checkout: Path) -> Path | None:
    """The same path in `checkout`, if it is in the user's checkout and is no installed package's."""
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(repo.path) or real.is_relative_to(checkout):
        return None
    inner = real.relative_to(repo.path)
    if "node_modules" in inner.parts or any((folder / "pyvenv.cfg").exists() for folder in real.parents):
        return None
    return checkout / inner


def _linked_programs(repo: Repo, checkout: Path) -> Iterator[tuple[str, Path]]:
    """The programs on PATH that are links into the user's checkout, and where they must lead instead."""
    for folder in dict.fromkeys(os.get_exec_path()):
        if folder in ("/bin", "/sbin", "/usr/sbin"):  # many links, and no installer adds any there
            continue
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_symlink() and (moved := _moved(entry.path, repo, checkout)):
                    yield entry.name, moved


def _make_python_environment(repo: Repo, tools: Path) -> None:
    """If this fails, sitecustomize.py still keeps pip out of the user's environment."""
    python = shutil.which("python") or shutil.which("python3")
    if not python:
        return
    # In the user's checkout, so that pyenv and the like choose the version that the project asks for.
    argv = [python, "-B", "-c", "import sys; del sys.path[0]\n" + _MAKE_ENVIRONMENT, str(tools)]
    made = subprocess.run(argv, cwd=repo.path, stdin=subprocess.DEVNULL, capture_output=True)
    if made.returncode or os.name == "nt":
        return
    # `pip` and `pytest` name the user's Python in their first line, so each gets a twin that uses ours.
    scripts = Path(json.loads(made.stdout))
    for script in scripts.iterdir() if scripts.is_dir() else ():
        twin = tools / _BIN / script.name
        if not os.path.lexists(twin) and _is_python_script(script):
            command = shlex.join([str(tools / _BIN / "python"), str(script)])
            twin.write_bytes(os.fsencode(f'#!/bin/sh\nexec {command} "$@"\n'))
            twin.chmod(0o755)


def _is_python_script(path: Path) -> bool:
    try:
        with open(path, "rb") as file:
            start = file.read(1000)
    except OSError:
        return False
    # The second form is pip's, for a Python whose path is long or has a space.
    return not path.is_symlink() and bool(re.match(rb"#!(?:/bin/sh\n'''exec' )?.*python", start))
