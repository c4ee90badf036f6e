"""What the bundle may hold."""

import re
import subprocess
import sys

import pytest

from rigs.bundle import bundle_files
from rigs.tools import REPO, SCRIPTS

# What ClawHub's static scan flags, by the ending of the file's name.
FLAGGED = {
    r"\beval\(": "",
    r"loader\.exec_module\(": "",
    r"(\\x[0-9a-fA-F]{2}){6}": "",
    r"rm -rf": "",
    r"https?://\d+\.\d+\.\d+\.\d+": ".json",
    r"(?i)ignore (all )?previous instructions": ".md",
    r"--token[ =]\"?\$": ".md",
}


def texts(ending):
    names = (name for name in bundle_files() if name.endswith(ending) and not name.endswith(".png"))
    return {name: (REPO / name).read_text(encoding="utf-8") for name in names}


@pytest.mark.parametrize("pattern", FLAGGED)
def test_the_bundle_avoids_what_the_scan_flags(pattern):
    assert [name for name, text in texts(FLAGGED[pattern]).items() if re.search(pattern, text)] == []


def test_every_module_imports_with_the_standard_library_alone():
    names = (name[8:-3].replace("/", ".") for name in texts(".py") if name.startswith("scripts/baton/"))
    modules = [name.removesuffix(".__init__") for name in names]
    modules.remove("baton.base.process.windows")  # imported under wine, in tests/base/test_windows.py
    done = subprocess.run([sys.executable, "-BS", "-c", f"import {', '.join(modules)}"], cwd=SCRIPTS)
    assert done.returncode == 0


def test_links_in_the_manual_lead_somewhere():
    for name, text in texts(".md").items():
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
            assert (REPO / name).parent.joinpath(target).exists(), f"{name}: {target}"
