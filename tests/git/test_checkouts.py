"""What goes onto a branch, what does not, and what a kill leaves, in real repositories."""

from pathlib import Path

import pytest

from baton import git
from baton.git import commits, integration
from rigs.repos import SUBJECT, sh

pytestmark = pytest.mark.heavy

SUBMODULE = (
    "git init -q ../lib && (cd ../lib && echo old >f && git add . && git commit -qm lib)"
    " && git submodule -q add ../lib lib"
)


def test_an_integration_branch_that_moved_while_the_tests_ran_keeps_its_commit(shop):
    shop = shop()
    tested = shop.task("echo b >b; git add b; git commit -qm Tested").git("rev-parse", "HEAD").strip()
    sh(shop.repo, "git switch -qc all; git commit -q --allow-empty -m Theirs; git switch -q main")
    with pytest.raises(git.GitError, match="all was changed while the tests ran"):
        integration.advance(shop.project, "all", tested)
    assert sh(shop.repo, "git log -1 --format=%s all") == "Theirs"


def test_tests_run_on_what_the_commit_holds_and_an_ignored_source_goes_back(shop):
    shop = shop("printf 'lib/\\nbuild/\\n' >.gitignore", test="sh main.sh")
    task = shop.task(
        "mkdir -p src/lib src/build; echo : | tee src/lib/u.sh src/build/b.sh; echo . src/lib/u.sh >main.sh"
    )

    faults = shop.hand_in(task)
    assert faults["ignored"] == "src/build/b.sh\nsrc/lib/u.sh" and "u.sh" in faults["tests"]
    assert task.remove() == ["src/build/b.sh", "src/lib/u.sh"] and task.folder.exists()
    sh(task.folder, "git add -f src")
    assert shop.hand_in(task) == {} and task.remove() == [] and not task.folder.exists()


def test_what_a_set_up_or_a_build_makes_is_neither_committed_nor_kept(shop):
    setup, test = "mkdir deps; echo 1 >deps/x; echo 1 >lock; echo more >>a", "test -f deps/x && date >report"
    shop = shop("printf 'deps\\nreport\\ndist\\n' >.gitignore; touch Makefile", setup=setup, test=test)
    task = shop.task(f"{test}; mkdir dist __pycache__; touch dist/x.js __pycache__/x.pyc new")

    assert shop.hand_in(task) == {} and task.git("diff", "--name-only", "main", "HEAD") == "new"
    assert task.remove() == []


@pytest.mark.parametrize(
    ("work", "fault", "path"),
    [
        ("echo precious >lib/f", "submodule", "lib/f"),
        ("echo precious >lib/g", "stray", "lib/g"),
        ("cd lib; echo precious >f; git commit -qam Mine; cd ..; git commit -qam Bump", "submodule", "lib"),
        ("git init -q inner; echo precious >inner/f", "nested", "inner"),
        ("git init -q inner; git -C inner commit -qm x --allow-empty; git add inner 2>&1", "nested", "inner"),
    ],
)
def test_work_in_another_repository_goes_back_and_keeps_its_worktree(shop, work, fault, path):
    shop = shop(SUBMODULE, test="test -f lib/f")
    task = shop.task(f"touch new; {work}")

    assert shop.hand_in(task) == {fault: path} and path in task.remove()


def test_a_merge_moves_a_submodule_and_does_not_move_it_back(shop):
    shop = shop(SUBMODULE, test="grep -q new lib/f")
    task = shop.task("touch mine")
    sh(shop.folder / "lib", "echo new >f; git commit -qam New")
    other = shop.task("git -C lib checkout -q origin/main", "bump")

    assert shop.hand_in(other) == {} and shop.hand_in(task, other.branch) == {} and task.remove() == []


def test_a_copied_file_is_there_and_is_never_committed(shop):
    shop = shop("echo .env >.gitignore; echo KEY=1 >.env", copy=[".env"], test="grep -q KEY .env")
    task = shop.task("touch one; git add -f .env one; git commit -qm Leak; touch two")

    assert shop.hand_in(task) == {} and task.git("log", "--all", "--oneline", "--", ".env") == ""
    assert {"one", "two"} < set(shop.files(task))
    sh(task.folder, "echo MORE=2 >>.env")
    assert shop.hand_in(task) == {"ignored": ".env"}


def test_a_conflict_is_left_in_the_files_and_is_mended_without_git(shop):
    shop = shop(setup="echo $$ >lock")
    first, second = shop.task("echo one >a; echo mine >lock", "one"), shop.task("echo two >a", "two")
    assert shop.hand_in(first) == {} and shop.hand_in(second, first.branch) == {"conflict": "a"}
    assert ">>>>>>> feature/one" in (second.folder / "a").read_text()
    assert shop.hand_in(second, first.branch) == {"marked": "a"}

    (second.folder / "a").write_text("both")
    assert shop.hand_in(second, first.branch) == {} and git.contains(second.folder, "HEAD", first.branch)
    assert len(git.own_commits(shop.repo, second.branch, shop.project.base)) == 1


@pytest.mark.parametrize(
    ("pattern", "form", "message"),
    [
        (".", "", "[Task] api: Add the API."),
        ("^(feat|fix): [a-z].*[^.]$", "", "feat: add the API"),
        (r"^feat\(.+\): ", "", "feat(api): add the API"),
        ("^[A-Z][a-z]+ ", "", "Add the API"),
        ("^SHOP-[0-9]+ ", "SHOP-7", "SHOP-7 Add the API."),
    ],
)
def test_messages_suit_the_hook(shop, pattern, form, message):
    task = shop(hooks={"commit-msg": f"grep -Eq '{pattern}' \"$1\""}, commit=form).task("touch new")
    assert commits.commit(task, SUBJECT) and task.git("log", "-1", "--format=%s") == message


@pytest.mark.parametrize(
    ("title", "subject"),
    [
        ("Add key(name, separate=True): 'Message' gives 'message_id'", "Add key(name, separate=True)"),
        ("Add `sort`. It prints the versions in order.", "Add `sort`"),
        ("Make the parser take a unit after every number", "Make the parser take a unit after every"),
    ],
)
def test_a_long_title_is_cut_after_a_sentence_or_a_clause(title, subject):
    assert commits.shortened(title, 42) == subject


@pytest.mark.parametrize("status", [0, 1])
def test_what_a_hook_reformats_is_committed(shop, status):
    task = shop(hooks={"pre-commit": f"grep -q tidy new || {{ echo tidy >new; exit {status}; }}"}).task(
        "touch new"
    )
    assert commits.commit(task, SUBJECT) and task.git("show", "HEAD:new") == "tidy"


def test_what_a_kill_leaves_is_undone_and_the_users_locks_stay(shop):
    shop = shop()
    other, task = shop.task("touch theirs", "other"), shop.task("touch mine")
    assert shop.hand_in(other) == shop.hand_in(task) == {}
    task.notes.merging = other.branch
    (task.folder / "theirs").write_text("half written")
    ours = ["worktrees/api/index.lock", "refs/heads/feature/api.lock"]
    for name in [*ours, "index.lock", "refs/heads/main.lock"]:
        (shop.repo / ".git" / name).touch()

    assert shop.hand_in(task, other.branch) == {} and task.git("show", "HEAD:theirs") == ""
    assert sorted(path.name for path in shop.repo.glob(".git/**/*.lock")) == ["index.lock", "main.lock"]


def test_a_folder_that_lost_its_link_is_left_alone(shop):
    task = shop().task("rm .git")
    with pytest.raises(git.GitError, match="no longer a worktree"), task.held():
        pass


def test_the_integration_branch_stays_while_the_user_has_it_checked_out(shop):
    shop = shop()
    task = shop.task("touch new; git add new; git commit -qm New")
    integration.tip(shop.project, "baton/shop")
    sh(shop.repo, "git switch -q baton/shop")
    with pytest.raises(git.GitError):
        integration.advance(shop.project, "baton/shop", git.head(task.folder))
    assert git.head(shop.repo) == shop.project.base and not Path(shop.repo, "new").exists()


@pytest.mark.parametrize(
    ("fields", "found", "words"),
    [
        ({"test": "test -f local.cfg", "copy": ["*.cfg"]}, {}, ""),
        ({"test": "test -f local.cfg"}, {"tests": "WARN"}, "COPY: you have local.cfg"),
        ({"test": "./not-written-yet.sh"}, {"tests": "WARN"}, "before any work"),
        ({"test": "cd . && no-such-runner"}, {"tests": "FAIL"}, "no-such-runner"),
        ({"setup": "echo no network; false"}, {"setup": "FAIL"}, "no network"),
        ({"test": "touch lint", "hooks": {"pre-commit": "cat lint"}}, {"commit": "FAIL"}, "in SETUP"),
        ({"setup": "touch lint", "hooks": {"pre-commit": "cat lint"}}, {}, ""),
    ],
)
def test_the_trial_finds_what_would_fail_at_night_and_leaves_nothing(shop, fields, found, words):
    checks = shop("echo '*.cfg' >.gitignore; touch local.cfg", **fields).trial()

    assert {name: check.status for name, check in checks.items() if check.status != "OK"} == found
    assert words in " ".join(check.detail for check in checks.values())
