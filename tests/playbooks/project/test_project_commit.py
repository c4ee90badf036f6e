"""A project's planning documents reach its repository, and nothing else does."""

import subprocess

import pytest

from playbooks.project.shop import PLANNING

PLANS = ["docs/architecture.md", "docs/prd/prd.md", "docs/project-brief.md", "docs/shards/epic-1.md"]


@pytest.fixture
def git(shop):
    for who in ("AUTHOR", "COMMITTER"):
        shop.env.update({f"GIT_{who}_NAME": "T", f"GIT_{who}_EMAIL": "t@example.invalid"})

    def run(*args):
        return subprocess.check_output(["git", *args], cwd=shop.project, env=shop.env, text=True).split()

    return run


def test_a_new_project_gets_a_repository_with_its_plans(shop, git):
    (shop.folder / ".git").mkdir()  # an empty one is no repository
    run = shop.flow("plan")
    assert [run["plans_commit"]] == git("rev-list", "HEAD")
    assert git("ls-files") == PLANS


def test_the_users_own_changes_stay_out_of_the_commit(shop, git):
    git("init", "-q")
    shop.write({"staged.py": "1", "docs/diary.md": "Mine", ".gitignore": "docs/shards/\n"})
    git("add", "staged.py")
    shop.flow("plan")
    assert git("ls-tree", "-r", "--name-only", "HEAD") == PLANS[:3]
    assert git("diff", "--cached", "--name-only") == ["staged.py"]

    shop.write({"docs/prd/prd.md": "# PRD, half edited"})
    shop.flow("document")
    assert git("show", "--name-only", "--format=", "HEAD") == ["docs/architecture.md"]


def test_a_commit_that_a_hook_refuses_is_reported_and_stops_nothing(shop, git):
    git("init", "-q")
    shop.write({".git/hooks/pre-commit": "#!/bin/sh\necho no docs on Fridays >&2; exit 1\n"})
    (shop.project / ".git/hooks/pre-commit").chmod(0o755)
    shop.script({"sm *draft": [{"say": "Nothing to draft.\n[DONE]"}]})
    said = shop.call(*shop.line("plan", "--develop")).stdout
    assert "NOT committed" in said and "no docs on Fridays" in said
    assert shop.turns() == [*PLANNING, "sm *draft"] and git("ls-files") == []
