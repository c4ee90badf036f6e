"""Agents that work in the user's own checkout: a copy of the uncommitted work, and taking turns."""

import shlex

import pytest

from baton.core.store.folders import find_run
from baton.git import uncommitted
from rigs.repos import sh

pytestmark = pytest.mark.heavy

DRAFTS = """echo mine >>a; mkdir notes; echo idea >notes/新.md; ln -s a link
echo stashed >s; git add s; git stash -q -- s; echo staged >b; git add b; rm b"""


@pytest.mark.parametrize("harm", ["git reset -q --hard; git clean -qfd", "git stash -qu; git stash drop -q"])
def test_the_report_says_how_to_get_back_what_an_agent_threw_away(user, harm):
    sh(user.repo, DRAFTS)
    stash = sh(user.repo, "git stash list --format=%H; git for-each-ref")
    run = user.run(user.task("fix", harm, cwd=user.repo))

    (said,) = user.notices(run)
    assert "a, b, link, notes/新.md" in said and said.rpartition(": ")[2] in user.report(run)
    sh(user.folder, said.rpartition(": ")[2])
    assert sh(user.repo, "cat a b notes/*; readlink link") == "a\nmine\nstaged\nidea\na"
    assert sh(user.repo, "git stash list --format=%H; git for-each-ref") == stash


def test_an_agent_that_keeps_the_users_changes_loses_nothing_and_the_index_is_not_touched(user):
    sh(user.repo, DRAFTS)
    index = (user.repo / ".git/index").read_bytes()
    run = user.run(user.task("fix", "echo more >>a; touch new", cwd=user.repo))

    assert user.notices(run) == [] and (user.repo / ".git/index").read_bytes() == index
    kept = [path.name for path in (user.repo / ".git/baton").rglob("*") if path.is_file()]
    assert sorted(kept) == ["a", "b"]  # the one that was changed, and its staged neighbour


def test_work_in_a_nested_repository_is_kept_and_a_file_past_the_limit_is_named(shop, monkeypatch):
    repo = shop().repo
    sh(repo, "git init -q inner; echo 1 >inner/f; seq 1000 >large")
    monkeypatch.setattr(uncommitted, "MAX_BYTES", 100)
    copy = uncommitted.keep(str(repo), "one")
    sh(repo, "git clean -qffd")
    assert uncommitted.collect_lost(copy) == (["inner/f"], ["large"])


def test_a_checkout_that_cannot_be_copied_is_a_question_once(user):
    (user.repo / ".git/index").write_text("damaged")
    run = user.run(user.task("fix", "true", cwd=user.repo))
    assert "could not keep a copy" in run["questions"][0]["text"] and run["tasks"][0]["attempt"] == 0
    user.call("retry", run["run"])
    assert user.finish(run)["state"] == "done"


def coder(user, name):
    """A program with a coding CLI's name is taken for one."""
    program = user.folder / name
    program.write_text('#!/bin/sh\nexec sh "$@"\n')
    program.chmod(0o755)
    task = user.task(name, "true", cwd=user.repo, check=["true"])
    user.agents[name]["argv"][0] = str(program)
    return task


def test_coding_agents_take_turns_in_one_checkout_until_their_checks_are_over(user):
    run = find_run(user.run(coder(user, "claude"), coder(user, "codex"))["run"])
    assert run.attempts("claude.check")[0].ended <= run.attempts("codex")[0].created


def test_they_work_side_by_side_in_an_openclaw_workspace(user):
    (user.repo / "SOUL.md").touch()
    run = find_run(user.run(coder(user, "claude"), coder(user, "codex"))["run"])
    assert run.attempts("codex")[0].created < run.attempts("claude")[0].ended


@pytest.mark.parametrize(("check", "attempts"), [("test ! -e half || test -e whole", 1), ("false", 3)])
def test_a_check_that_failed_beside_other_work_is_run_again_when_that_is_over(user, check, attempts):
    checked = shlex.quote(str(user.folder / "checked"))
    right = user.task("right", "until test -e half; do sleep 0.05; done", cwd=user.repo)
    right["check"] = ["sh", "-c", f"{check}; status=$?; touch {checked}; exit $status"]
    slow = user.task(
        "slow", f"touch half; until test -e {checked}; do sleep 0.05; done; touch whole", cwd=user.repo
    )
    run = find_run(user.run(right, slow)["run"])

    assert (len(run.attempts("right")), len(run.attempts("right.check"))) == (attempts, attempts + 1)
    assert run.attempts("slow")[0].ended <= run.attempts("right.check")[1].created
