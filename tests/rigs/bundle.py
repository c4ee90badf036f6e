"""Which of the project's files an installer copies."""

import shutil
import subprocess

from rigs.tools import REPO

NAME = "baton-orchestrator"


def source_files(*options):
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *options]
    names = subprocess.check_output(listing, cwd=REPO, encoding="utf-8").split("\0")
    return [name for name in names if (REPO / name).is_file()]


def bundle_files():
    """What ClawHub publishes: no dot-path, and nothing that .clawhubignore names."""
    ignored = set(source_files("--ignored", "--exclude-from=.clawhubignore"))
    return [name for name in source_files() if name not in ignored and "/." not in f"/{name}"]


def copy_files(names, folder):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPO / name, folder / name)
    return folder
