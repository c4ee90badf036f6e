"""The skill, installed outside the checkout in each of the three ways, with the real installers."""

import json
import shutil
import subprocess
import sys

import pytest

from rigs.bundle import NAME, bundle_files, copy_files, source_files
from rigs.registry import registry
from rigs.tools import TOOLS, as_installed, program

pytestmark = pytest.mark.real


@pytest.fixture
def shell(env, tmp_path):
    def shell(*argv, cwd=tmp_path, status=0):
        options = {"env": {**as_installed(env), **hub.env}, "cwd": cwd, "timeout": 300}
        done = subprocess.run(list(map(str, argv)), capture_output=True, text=True, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    with registry() as hub:
        yield shell


@pytest.fixture
def workspace(tmp_path):
    folder = tmp_path / "home/.openclaw/workspace"
    folder.mkdir(parents=True)
    return folder


def assert_works(shell, skill):
    """The demo runs from anywhere, even the skill's own folder, and leaves that folder as it was."""
    before = sorted(skill.rglob("*"))
    for folder in (skill, skill.parents[1]):
        done = shell(sys.executable, skill / "scripts/orchestrate.py", "demo", "--json", cwd=folder)
        assert json.loads(done.stdout)["state"] == "done"
    refusal = shell(sys.executable, "scripts/orchestrate.py", "demo", "--out", "outputs", cwd=skill, status=2)
    assert "--out" in refusal.stderr
    assert sorted(skill.rglob("*")) == before
    listed = json.loads(shell(program("openclaw"), "skills", "list", "--json").stdout)["skills"]
    assert [(one["eligible"], one["emoji"]) for one in listed if one["name"] == NAME] == [(True, "🎼")]


def test_clawhub_installs_the_bundle_and_a_run_leaves_no_local_changes(shell, workspace):
    clawhub = [program("clawhub"), "--no-input", "--workdir", workspace]
    shell(*clawhub, "install", NAME)
    skill = workspace / "skills" / NAME
    assert_works(shell, skill)
    update = shell(*clawhub, "update", NAME)
    assert "up to date" in update.stdout + update.stderr
    (skill / "stray.txt").write_text("x")
    assert "local changes" in shell(*clawhub, "update", NAME).stdout


def test_openclaw_installs_from_a_git_url(shell, workspace, tmp_path):
    origin = copy_files(source_files(), tmp_path / NAME)
    git = ["git", "-C", origin, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Baton"]):
        shell(*git, *arguments)
    shell(program("openclaw"), "skills", "install", f"git:{origin.as_uri()}")
    assert_works(shell, workspace / "skills" / NAME)


def test_a_plain_copy_works(shell, workspace):
    assert_works(shell, copy_files(source_files(), workspace / "skills" / NAME))


def test_both_validators_and_a_dry_run_of_publishing_pass(shell, tmp_path):
    skill = copy_files(source_files(), tmp_path / NAME)
    shell(
        sys.executable,
        TOOLS / "cli/node_modules/openclaw/skills/skill-creator/scripts/quick_validate.py",
        skill,
    )
    shell(TOOLS / "skills-ref/bin/agentskills", "validate", skill)
    publish = [program("clawhub"), "skill", "publish", skill, "--slug", NAME, "--dry-run", "--json"]
    whole = json.loads(shell(*publish).stdout)
    assert (whole["status"], whole["fileCount"]) == ("would-publish", len(bundle_files()))
    shutil.rmtree(skill / "tests")
    assert json.loads(shell(*publish).stdout)["fingerprint"] == whole["fingerprint"]
