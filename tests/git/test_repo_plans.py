"""The plan key `repo`, through the command line, on real repositories."""

import json
import shlex

import pytest

from rigs.repos import sh

pytestmark = pytest.mark.heavy

PASS = "echo VERDICT: PASS"


def files(user, run):
    return sh(user.repo, f"git ls-tree -r --name-only {run['branches'][0]['branch']}").split()


def meet(user, name):
    """So that two tasks start from the same commit."""
    return f"(cd '{user.folder}'; touch {name}.in; until test -e one.in -a -e two.in; do sleep 0.05; done)"


def test_parallel_changes_are_reviewed_as_patches_and_end_in_one_branch(user):
    sh(user.repo, "echo draft >>a")
    reviewer = user.agent("qa", f"test -e one; echo mine >>one; touch scratch; {PASS}")
    one = user.task(
        "one", f"{meet(user, 'one')}; echo '<b>1' >one", check=["test", "-e", "one"], review=reviewer
    )
    two = user.task("two", f"{meet(user, 'two')}; test ! -e one; echo 2 >two", check=["test", "-e", "two"])
    run = user.run(one, two, user.task("read", "cat one two", after=["one", "two"]), repo="shop")

    assert run["state"] == "done" and files(user, run) == ["a", "one", "two"] and "a" in run["warnings"][0]
    changes = {task["id"]: task["changes"] for task in run["tasks"]}
    assert (changes["one"]["files"], changes["one"]["added"], changes["read"]) == (["one"], 1, None)
    assert "+<b>1" in user.briefs("qa") and "+<b>1" in user.briefs("read") and "+2" in user.briefs("read")
    assert "Read it and run it there" in user.briefs("qa") and "merge · passed" not in user.report(run)
    assert '<span class="added">+&lt;b&gt;1</span>' in user.report(run, ".html")
    said = "\n".join(user.notices(run))
    assert (
        "tests pass" in said and "test -e one" in said and "test -e two" in said and "2 files changed" in said
    )
    assert sh(user.repo, "git status -s; git log --format=%s; git worktree list | wc -l") == "M a\nBegin\n1"
    sh(user.folder, run["branches"][0]["take"])
    assert sh(user.repo, "cat one") == "<b>1" and user.json("report")["branches"][0]["take"] is None


def test_a_check_that_passed_for_one_task_holds_for_those_merged_after_it(user):
    first = user.task("first", "touch one", check=["test", "-e", "one"])
    second = user.task("second", "touch two one; test $BATON_ATTEMPT = 2 || rm one", after=["first"])
    run = user.run(first, second, repo="shop")
    assert run["tasks"][1]["attempt"] == 2 and "$ test -e one" in user.briefs("second")


def test_a_task_with_its_own_check_may_undo_an_earlier_one_and_the_report_says_so(user):
    red = user.task("red", "touch bug", check=["test", "-e", "bug"])
    run = user.run(
        red, user.task("green", "rm bug; touch fix", after=["red"], check=["test", "-e", "fix"]), repo="shop"
    )
    said = user.notices(run)[0]
    assert run["state"] == "done" and "NOW FAILS (test -e bug)" in said and "checkout (test -e fix)" in said


def test_work_that_fails_its_check_stays_out_until_the_user_accepts_it(user):
    run = user.run(user.task("one", "touch one", check=["false"], approve=True), repo="shop", retry_max=1)
    assert (run["state"], run["branches"][0]["take"]) == ("failed", None)
    user.call("accept", run["run"], "--task", "one")
    run = user.finish(run)
    assert files(user, run) == ["a", "one"] and "FAIL" in user.notices(run)[0]


def test_amending_a_merged_task_takes_its_work_and_what_was_built_on_it_out_of_the_branch(user):
    export = user.task(
        "export", "if test $BATON_ATTEMPT = 1; then touch csv; else test ! -e csv; touch pdf; fi"
    )
    docs = user.task("docs", "touch doc-$BATON_ATTEMPT", after=["export"])
    run = user.run(export, docs, user.task("other", "touch other"), repo="shop")
    user.call("amend", run["run"], "--task", "export", "--prompt", "Export as PDF")
    run = user.finish(run)
    assert run["state"] == "done" and files(user, run) == ["a", "doc-2", "other", "pdf"]
    assert "Earlier work on export was set aside" in user.report(run) and "still has" not in user.report(run)


def test_work_that_is_replaced_and_then_dropped_leaves_the_branch_too(user):
    export = user.task("export", "test $BATON_ATTEMPT = 1; touch csv")
    run = user.run(export, user.task("other", "touch other"), repo="shop", retry_max=1)
    user.call("amend", run["run"], "--task", "export", "--prompt", "Export as PDF")
    assert "still has the work for an earlier instruction" in user.report(user.finish(run))
    user.call("cancel", run["run"], "--task", "export")
    assert files(user, user.finish(run)) == ["a", "other"]


def test_the_report_names_what_stands_in_the_way_of_the_merge_and_what_changed_in_the_checkout(user):
    run = user.run(user.task("one", f"echo one >a; touch new; echo stray >'{user.repo}/new'"), repo="shop")
    assert "changed during the run, and are not in the branch: new" in user.report(run)
    sh(user.repo, "echo mine >a; git commit -qam Mine")
    run = user.json("report")
    assert run["branches"][0]["conflicts"] == ["a", "new"]
    assert "conflicts in: a" in user.report(run) and "git will refuse: new" in user.report(run)


def test_a_conflict_goes_back_to_its_author_at_no_cost(user):
    settle = "if grep -q '^<' a; then printf 'one\\ntwo\\n' >a; else echo $BATON_TASK >a; fi"
    tasks = [user.task(name, f"{meet(user, name)}; {settle}") for name in ("one", "two")]
    run = user.run(*tasks, repo="shop", retry_max=1, lang="zh")
    assert sh(user.repo, f"git show {run['branches'][0]['branch']}:a") == "one\ntwo"
    assert sorted(task["attempt"] for task in run["tasks"]) == [1, 2] and "合并命令" in user.report(run)
    briefs = user.briefs("one") + user.briefs("two")
    assert "有冲突" in briefs and "检查未通过" not in briefs and "不要做任何改动" not in briefs


def test_lines_that_stay_dropped_are_a_question_for_the_user(user):
    keep_own = "git checkout -q --ours a; test $BATON_ATTEMPT != 1 || echo $BATON_TASK >a"
    run = user.run(
        *(user.task(name, f"{meet(user, name)}; {keep_own}") for name in ("one", "two")), repo="shop"
    )
    (question,) = run["questions"]
    assert "has not put them back" in question["text"]
    user.call("accept", run["run"])
    assert sh(user.repo, f"git show {user.finish(run)['branches'][0]['branch']}:a") == question["key"]


def test_a_folder_of_the_repository_and_its_installed_packages_need_no_set_up(user):
    sh(
        user.repo,
        "mkdir -p web/node_modules; touch web/x web/node_modules/dep; echo node_modules >.gitignore",
    )
    sh(user.repo, "git add .; git commit -qm Web")
    run = user.run(user.task("one", "touch one", check=["test", "-e", "node_modules/dep"]), repo="shop/web")
    assert run["tasks"][0]["changes"]["files"] == ["web/one"]


@pytest.mark.parametrize(
    ("repo", "words"),
    [
        ("nowhere", "no git repository"),
        (7, "must be a path"),
        ({"path": "shop", "setpu": "x"}, "setup"),
        ({"path": "shop", "test": "echo 'x"}, "no shell command"),
        ({"path": "shop", "test": "sh\xa0test.sh"}, "U+00A0"),
        ({"path": "shop", "test": "true\0"}, "U+0000"),
        ({"path": "shop", "test": "pyetst -q"}, "'pyetst', which was not found"),
        ({"path": "shop", "copy": ["../x"]}, "inside the repository"),
        ({"path": "shop", "base": "mian"}, "main"),
    ],
)
def test_a_bad_repo_is_refused_before_anything_starts(user, repo, words):
    done = user.call("run", user.plan(user.task("one", "true"), repo=repo))
    assert done.returncode == 2 and words in done.stderr and not (user.folder / "outputs").exists()


def test_a_command_that_would_test_the_users_own_checkout_is_refused(user):
    there = shlex.quote(str(user.repo))
    for check, repo in (
        (["cat", f"{user.repo}/a"], {}),
        (["sh", "-c", f"cd {there}; make"], {}),
        (["true"], {"test": f"true\npytest --rootdir={there}"}),
        (["true"], {"setup": f"(cd {there} && npm ci)"}),
    ):
        plan = user.plan(user.task("one", "true", check=check), repo={"path": "shop", **repo})
        done = user.call("run", plan)
        assert done.returncode == 2 and "your own checkout" in done.stderr
    sh(user.repo, "touch .env")
    run = user.run(user.task("one", "true", check=["cat", f"{user.repo}/.env"]), repo="shop")
    assert run["state"] == "done"


@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_batch_of_files_works_on_the_branchs_files_and_checks_those(user, is_absolute):
    sh(user.repo, "mkdir src; touch src/old.py src/gone.py src/x.txt; git add .; git commit -qm More")
    each = {"files": f"{user.repo if is_absolute else 'shop'}/src/*.py"}
    move = user.task("move", "mv src/gone.py src/new.py")
    mark = 'echo marked >>"$BATON_ITEM"'
    batch = user.task("mark", mark, each=each, after=["move"], check=["grep", "marked", "{{item}}"])
    run = user.run(move, batch, repo="shop", retry_max=1)

    assert run["state"] == "done" and "inputs" not in user.briefs("mark")
    assert [task["item"] for task in run["tasks"][1:]] == ["src/new.py", "src/old.py"]
    assert "src/new.py: Make mark" in sh(user.repo, "git log --all --format=%s")
    assert sh(user.repo, "git status -s") == "" and files(user, run) == [
        "a",
        "src/new.py",
        "src/old.py",
        "src/x.txt",
    ]


def test_an_agent_on_another_machine_needs_a_task_without_the_repository(user):
    far = user.task("far", "true", after=["one"])
    user.agents["far"]["files"] = False
    assert (
        '"repo": false'
        in user.call("run", user.plan(user.task("one", "echo 1 >one"), far, repo="shop")).stderr
    )
    run = user.run(user.task("one", "echo 1 >one"), {**far, "repo": False}, repo="shop")
    assert run["state"] == "done" and "+++ b/one" in user.briefs("far")


def test_a_task_that_is_added_later_goes_on_from_the_branch(user):
    run = user.run(user.task("one", "touch one"), repo="shop")
    more = {"tasks": [user.task("two", "cp one two")], "agents": user.agents}
    (user.folder / "more.json").write_text(json.dumps(more))
    user.call("add", run["run"], "more.json")
    assert files(user, user.finish(run)) == ["a", "one", "two"]
