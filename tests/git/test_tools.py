"""Tests run on the branch's code, and a set-up changes nothing of the user's, on any machine."""

import os
import sys

import pytest

from baton.git.checkout import SetupError
from rigs.repos import BACKEND, INSTALL, sh

pytestmark = pytest.mark.heavy

PACKAGE = "mkdir src; echo 'TOTAL = 1' >src/shop.py; touch pyproject.toml; echo __pycache__ >.gitignore"
TEST = "python -c 'import shop; assert shop.TOTAL == 1'"
FINDER = """import sys
from importlib.util import spec_from_file_location
class _EditableFinder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return spec_from_file_location(name, {path!r}) if name == "shop" else None
sys.meta_path.append(_EditableFinder)
"""


def activate(folder, monkeypatch, *options):
    sh(folder, f"'{sys.executable}' -m venv {' '.join(options)} venv")
    monkeypatch.setenv("PATH", f"{folder}/venv/bin:{os.environ['PATH']}")
    monkeypatch.setenv("VIRTUAL_ENV", str(folder / "venv"))
    return next(folder.glob("venv/lib/*/site-packages"))


def breaks_and_mends(shop, edit="echo 'TOTAL = 22' >src/shop.py", undo="git checkout -q main src"):
    task = shop.task(edit)
    assert "tests" in shop.hand_in(task)
    sh(task.folder, f"{undo}; touch new")
    assert shop.hand_in(task) == {}


@pytest.mark.parametrize("how", ["path file", "finder", "PYTHONPATH", "whole path"])
def test_an_editable_install_does_not_stand_in_for_the_branch(shop, monkeypatch, how):
    shop = shop(PACKAGE, test=TEST)
    packages = activate(shop.folder, monkeypatch, "--without-pip")
    if how == "finder":
        (packages / "finder.py").write_text(FINDER.format(path=str(shop.repo / "src/shop.py")), "utf-8")
        (packages / "shop.pth").write_text("import finder\n")
    elif how == "PYTHONPATH":
        monkeypatch.setenv("PYTHONPATH", str(shop.repo / "src"))
    else:
        (packages / "shop.pth").write_text(f"import sys; sys.path.append({str(shop.repo / 'src')!a})\n")
    if how == "whole path":
        shop.project = shop.project._replace(test=f"'{shop.folder}'/venv/bin/{TEST}")
    breaks_and_mends(shop, "git rm -q src/shop.py" if how == "finder" else "echo 'TOTAL = 22' >src/shop.py")


def test_pip_installs_beside_the_checkout_and_never_into_the_users_environment(shop, monkeypatch):
    shop = shop(PACKAGE, setup=INSTALL, test=TEST)
    for name, text in BACKEND.items():
        (shop.repo / name).write_text(text)
    shop.project = shop.project._replace(
        base=sh(shop.repo, "git add .; git commit -qm B; git rev-parse HEAD")
    )
    packages = activate(shop.folder, monkeypatch)
    before = sorted(packages.iterdir())

    assert shop.hand_in(shop.task("touch new")) == {}
    shop.project = shop.project._replace(setup=f"'{shop.folder}'/venv/bin/{INSTALL}")
    with pytest.raises(SetupError, match="does not let pip change your environment"):
        shop.task("true", "other")
    assert sorted(packages.iterdir()) == before


@pytest.mark.parametrize("how", ["link", "folder"])
def test_a_program_on_the_path_is_the_branchs(shop, monkeypatch, how):
    shop = shop("mkdir src; printf '#!/bin/sh\\n' >src/tool; chmod +x src/tool", test="tool")
    sh(shop.folder, "mkdir bin; ln -s ../shop/src/tool bin/tool")
    monkeypatch.setenv(
        "PATH", f"{shop.folder / 'bin' if how == 'link' else shop.repo / 'src'}:{os.environ['PATH']}"
    )
    breaks_and_mends(shop, "echo exit 1 >>src/tool")


@pytest.mark.parametrize("link", ["../src", '"$PWD/src"'])
def test_a_copied_link_leads_to_the_branchs_code(shop, link):
    prepare = (
        f"mkdir src node_modules; echo : >src/x; ln -s {link} node_modules/own; echo node_modules >.gitignore"
    )
    breaks_and_mends(shop(prepare, copy=["node_modules"], test="sh node_modules/own/x"), "echo false >src/x")


def test_a_copied_file_that_was_a_link_does_not_lead_to_the_original(shop):
    shop = shop("echo .env >.gitignore; echo KEY=1 >../env; ln -s ../env .env", copy=[".env"])
    assert sh(shop.task("echo MORE=2 >>.env").folder, "head -1 .env") == "KEY=1"
    assert (shop.folder / "env").read_text() == "KEY=1\n"


def test_a_copied_virtual_environment_is_its_own(shop):
    make = f"'{sys.executable}' -m venv --without-pip .venv; echo .venv >.gitignore"
    task = shop(make, copy=[".venv"]).task("true")
    assert sh(task.folder, ". .venv/bin/activate; python -c 'import sys; print(sys.prefix)'") == str(
        task.folder / ".venv"
    )


@pytest.mark.parametrize("setting", ["git sparse-checkout set docs", "git config core.ignoreStat true"])
def test_the_whole_commit_is_tested_whatever_the_users_checkout_hides(shop, setting):
    shop = shop("mkdir src docs; echo : >src/x; touch docs/y", test='for t in src/*; do sh "$t"; done')
    sh(shop.repo, setting)
    breaks_and_mends(shop, "echo false >src/x", "echo : >src/x")
