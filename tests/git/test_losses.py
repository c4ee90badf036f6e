"""No work leaves a branch unseen, and no conflict marker enters one."""

import pytest

from rigs.repos import sh

pytestmark = pytest.mark.heavy

COMMIT = "git add .; git commit -qm Work"
LINES = "seq -f 'line %g' 20 >list"


@pytest.mark.parametrize("leave", ["git switch -q --detach", "git switch -qc mine"])
def test_commits_that_only_go_on_from_the_branch_are_taken(shop, leave):
    shop = shop()
    task = shop.task(f"touch one; {COMMIT}; {leave}; touch two; {COMMIT}; touch three")
    assert shop.hand_in(task) == {} and sh(shop.repo, f"git ls-tree --name-only {task.branch}").split() == [
        *("a", "one", "three", "two")
    ]


def test_a_branch_of_the_users_is_not_taken_for_the_agents_work(shop):
    shop = shop()
    sh(shop.repo, f"git switch -qc draft; touch theirs; {COMMIT}; git switch -q main")
    task = shop.task("git switch -q draft; touch mine")
    assert "is not on the branch" in shop.hand_in(task)["uncommitted"]


def test_commits_that_the_agent_left_are_named_once_and_kept(shop):
    shop = shop()
    task = shop.task(f"git switch -q --detach; touch left; {COMMIT}; git switch -q -; touch new")
    branch = shop.hand_in(task)["astray"]
    assert shop.hand_in(task) == {} and task.notes.astray == [branch]
    sh(task.folder, f"git cherry-pick {branch}")
    assert shop.hand_in(task) == {} and task.notes.astray == []


def in_conflict(shop, first="1s/.*/top one/; 10s/.*/only one/; 15d"):
    shop = shop(LINES)
    accepted = shop.task(f"sed -i.bak '{first}' list; rm list.bak; echo extra >other", "one")
    task = shop.task("sed -i.bak '1s/.*/top two/; 20s/.*/only two/' list; rm list.bak", "two")
    assert shop.hand_in(accepted) == {} and shop.hand_in(task, accepted.branch) == {"conflict": "list"}
    return shop, accepted, task


SETTLE = "grep -v '^[<=>]' list >kept; mv kept list"


@pytest.mark.parametrize(
    ("settle", "lost"),
    [
        ("git checkout -q --ours list", ["+ only one", "- line 15"]),
        ("git checkout -q --theirs list", ["+ only two"]),
        (f"{SETTLE}; git rm -qf other", ["+ extra"]),
        ("git merge --abort; git merge -q -s ours feature/one", ["+ only one", "+ extra"]),
    ],
)
def test_a_change_that_is_gone_after_a_conflict_is_a_fault(shop, settle, lost):
    shop, accepted, task = in_conflict(shop)
    sh(task.folder, settle)
    assert set(lost) <= set(shop.hand_in(task, accepted.branch)["dropped"].split("\n"))


def test_a_dropped_change_that_is_put_back_passes(shop):
    shop, accepted, task = in_conflict(shop, first="1s/.*/top one/")
    sh(task.folder, "git checkout -q --ours list")
    assert "+ top one" in shop.hand_in(task, accepted.branch)["dropped"]
    sh(task.folder, "echo top one >>list")
    assert shop.hand_in(task, accepted.branch) == {}


@pytest.mark.parametrize(
    "more",
    [
        "true",
        "sed 's/only one/only one, too/' list >kept; mv kept list",
        "grep 'only one' list >moved; grep -v 'only one' list >kept; mv kept list",
    ],
)
def test_lines_that_are_kept_adapted_or_moved_are_not_lost(shop, more):
    shop, accepted, task = in_conflict(shop)
    sh(task.folder, f"{SETTLE}; {more}")
    assert shop.hand_in(task, accepted.branch) == {}


def test_a_lone_marker_and_markers_from_the_agents_own_merge_are_found(shop):
    shop, accepted, task = in_conflict(shop)
    sh(task.folder, "grep -v '^[<>]' list >kept; mv kept list")
    assert shop.hand_in(task, accepted.branch) == {"marked": "list"}
    own = shop.task(r"printf '<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> z\n' >a; printf 'Install\n=======\n' >doc")
    assert shop.hand_in(own) == {"marked": "a"}


def test_an_ignored_build_folder_goes_back_where_nothing_builds(shop):
    shop = shop("echo build/ >.gitignore")
    assert shop.hand_in(shop.task("mkdir build; touch new build/Dockerfile")) == {
        "ignored": "build/Dockerfile"
    }


def test_a_file_among_a_builds_output_is_kept_when_the_worktree_goes(shop):
    shop = shop("echo build/ >.gitignore; touch Makefile", test="mkdir -p build; touch build/app")
    task = shop.task("mkdir build; touch new build/app; echo FROM scratch >build/Dockerfile")
    assert shop.hand_in(task) == {} and task.remove() == [] and task.notes.output == ["build/Dockerfile"]
    assert (task.output_folder / "build/Dockerfile").read_text() == "FROM scratch\n"


@pytest.mark.parametrize(
    "rename",
    [
        # A hard link stands in for a file system on which the old name still opens the file.
        "git mv Ui/Button.js Ui/button.js; test -e Ui/Button.js || ln Ui/button.js Ui/Button.js",
        "mv Ui/Button.js Ui/button.js",
    ],
)
def test_a_rename_that_only_changes_case_is_committed_whole(shop, rename):
    shop = shop("git config core.ignoreCase true; mkdir Ui; echo x >Ui/Button.js")
    task = shop.task(rename)
    assert shop.hand_in(task) == {} and shop.files(task) == ["Ui/button.js", "a"]


def test_batons_merges_leave_the_users_stash_alone(shop):
    shop = shop(setup="echo set up >>a")
    sh(shop.repo, "git config merge.autoStash true; echo draft >a; git stash -q")
    before = sh(shop.repo, "git stash list --format=%H")
    other, task = shop.task("echo other >a", "other"), shop.task("touch mine")
    assert shop.hand_in(other) == shop.hand_in(task, other.branch) == {}
    assert sh(shop.repo, "git stash list --format=%H") == before and task.git("show", "HEAD:a") == "other"
