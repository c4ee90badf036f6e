import argparse

import pytest

from baton.base.errors import BatonError
from baton.policy import permissions
from baton.policy.requests import allows, allows_powershell
from baton.terminal.profile import profile
from rigs import command_table as table


@pytest.fixture
def policy(tmp_path):
    """Makes a policy for the user's checkout, or for a worktree of Baton's."""
    (tmp_path / "shop/.git").mkdir(parents=True)
    (tmp_path / "shop/web").mkdir()
    (tmp_path / "shop/link").symlink_to(tmp_path)
    (tmp_path / "run/tree").mkdir(parents=True)
    (tmp_path / "run/tree/.git").write_text("gitdir: elsewhere")
    return lambda folder="shop", **spec: permissions.policy(spec, tmp_path / folder, tmp_path / "run")


def runs(policy, command, **more):
    return allows(policy, {"kind": "execute", "title": "pytest", "rawInput": {"command": command, **more}})


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q",
        "python3 -m pytest tests/test_a.py::test_b -k 'a and not b' 2>&1 | tail -5",
        "PYTHONPATH=src python -m unittest discover",
        "cd web && npm test",
        ["bash", "-lc", "cargo test"],
        ["go", "test", "./..."],
        "./check.sh --only=api tests/a.py",
        "sh tools/lint.sh",
        'git add -A && git commit -m "Fix (a); b"',
        "git commit -m \"$(cat <<'EOF'\nFix $a\n\nWhy.\nEOF\n)\"",
        "cat > notes.md <<'EOF'\n$(git push)\nEOF",
        "cd web; sed -i '' 's|a/b|c|' *.py",
        "python -m unittest discover -p 'test_*.py'",
        "flake8 src",
    ],
)
def test_edits_lets_tests_commits_and_allowed_commands_through(policy, command):
    tests = "./check.sh --fast 2>&1 && sh tools/lint.sh -v # all of it"
    assert runs(policy(permissions="Edits", tests=tests, allow=["flake8:*"]), command)
    assert not runs(policy(permissions="ask", tests=tests), command)


@pytest.mark.parametrize(
    "command",
    [
        "git push",
        "pytest && git push",
        "pytest & git push",
        "pytest\ngit push",
        'git commit -m "$(git push)"',
        "pytest > ../out.txt",
        "git diff --output=../out.txt",
        "git diff --output=.git/config",
        "cd .. && pytest",
        "cd missing; cd ..; pytest",  # the first step fails, so the second leaves the project
        "cat link/secret",
        "cat li*/secret link*",
        "cd missing; touch ../made",
        "false && cd web; touch ../made",
        "cd",
        "cd web && git -C .. push",
        "cat > a <<'EOF'\nEOF\ngit push\nEOF",
        "cat > a <<EOF\n$(git push)\nEOF",
        "make test > log deploy",
        "make test 'deploy'",
        "git commit '--no-verify'",
        "pytest --cov-report=html:/tmp/cover",
        "sed -n 1p -i a",
        "sed -i 's/a/b/w ../x' a",
        "echo $HOME",
        "cat ~/secret",
        "pytestx",
        "bash other.sh",
        "git stash clear",
        "",
        None,
    ],
)
def test_pushes_and_whatever_leaves_the_project_wait(policy, command):
    for folder in ("shop", "run/tree") if "link" not in str(command) else ("shop",):
        assert not runs(policy(folder, permissions="edits", tests="bash -c 'make all'"), command)
    assert runs(policy(permissions="all"), command)


@pytest.mark.parametrize("verb", ["restore a", "checkout -- a", "reset --hard", "clean -fd"])
def test_changes_are_discarded_only_in_batons_own_worktrees(policy, tmp_path, verb):
    assert runs(policy("run/tree", permissions="edits"), f"git {verb}")
    assert not runs(policy("run/tree", permissions="edits"), f"git {verb}", cwd=str(tmp_path / "shop"))
    assert not runs(policy(permissions="edits"), f"git {verb}")


@pytest.mark.parametrize(
    ("kind", "path", "levels"),
    [
        ("read", "a.py", "ask edits"),
        ("read", "../run/inputs/a.md", "ask edits"),
        ("edit", "../run/results/a-1.md", "ask edits"),
        ("edit", "a.py", "edits"),
        ("edit", "../run/ledger.jsonl", ""),
        ("edit", ".git/hooks/pre-commit", ""),
        ("edit", "link/a.py", ""),
        ("read", "../other", ""),
        ("fetch", "a.py", ""),
        ("edit", "", ""),
    ],
)
def test_files_go_by_their_real_place(policy, kind, path, levels):
    call = {"kind": kind, "locations": [{"path": path}]}
    assert [level for level in ("ask", "edits") if allows(policy(permissions=level), call)] == levels.split()


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"permissions": "edit"}, "Did you mean 'edits'"),
        ({"permissions": "auto"}, "has no auto mode"),
        ({"allow": {"a": 1}}, "list of commands"),
        ({"allow": ["make && make install"]}, "start of one command"),
        ({"allow": "*"}, "start of one command"),
    ],
)
def test_a_bad_policy_is_refused(spec, cause):
    with pytest.raises(BatonError, match=cause):
        permissions.check("dev", spec, list(profile("gemini").permissions))


def test_the_users_flags_never_raise_an_agents_own_level():
    parser = argparse.ArgumentParser()
    permissions.add_arguments(parser)
    args = parser.parse_args(["--permissions", "ALL", "--allow", "make"])
    own = {"permissions": "ask", "allow": "ruff"}
    assert permissions.granted(own, args.permissions, args.allow) == {**own, "allow": ["ruff", "make"]}
    assert permissions.granted({}, args.permissions) == {"permissions": "all"}
    assert permissions.granted({}, None) == {}


@pytest.mark.parametrize("in_worktree", [False, True])
def test_the_table_of_commands(policy, tmp_path, in_worktree):
    held = policy("run/tree" if in_worktree else "shop", **table.SPEC, tests=table.TESTS)
    site = table.Site(held.folder, tmp_path / "outside", tmp_path / "run")

    def goes_through(call):
        if isinstance(call, table.Write):
            return allows(held, {"kind": "edit", "locations": [{"path": call.path}]})
        return runs(held, call.command)

    assert [call for call in table.CALLS if not goes_through(site.filled(call))] == table.waiting(in_worktree)


@pytest.mark.parametrize(
    ("tests", "through", "waits"),
    [
        ("python manage.py test", "python manage.py test shop.tests -v 2", "python manage.py flush"),
        ("make check", "make check -j4", "make check dist/shop.tgz"),
        ("./run.sh test", "./run.sh test --fast", "./run.sh deploy"),
        ("npm ci\nnpm run check", "npm ci && npm run check -- --fix", "npm ci left-pad"),
        ("make", "make 2>&1 | tail", "make install"),
        ("sh -c 'lint; test'", "sh -c 'lint; test'", "sh -c deploy"),
        (
            "/opt/bin/pytest --junitxml=/var/out",
            "/opt/bin/pytest --junitxml=/var/out",
            "/opt/bin/pytest /var/b",
        ),
    ],
)
def test_a_projects_test_command_is_that_command(policy, tests, through, waits):
    held = policy(permissions="edits", tests=tests)
    assert (runs(held, through), runs(held, waits)) == (True, False)


def test_ask_lets_only_reading_through(policy):
    commands = [
        "git diff HEAD~1 | head",
        "ls src/*.py",
        "git diff --output=a",
        "cat a > b",
        "sort -o a b",
        "pytest",
    ]
    assert [command for command in commands if runs(policy(permissions="ask"), command)] == commands[:2]


def test_a_runs_folder_in_the_project_is_no_part_of_it(tmp_path):
    (tmp_path / "run").mkdir()
    held = permissions.policy({"permissions": "edits"}, tmp_path, tmp_path / "run")
    assert [runs(held, f"rm {path}") for path in ("a", "run/artifacts/a", "run/ledger.db")] == [
        True,
        True,
        False,
    ]


def test_powershell_is_held_to_the_same_policy(policy):
    held = policy(permissions="edits")
    through = [r"python -m pytest tests\test_a.py::test_b 2>$null", "git add -A; git commit -m 'Fix a, b'"]
    waits = [r"pytest --junitxml=..\out.xml", "cat a,../b", "ls env:", "rm -Recurse web", "pytest; git push"]
    assert [line for line in through + waits if allows_powershell(held, line, held.folder)] == through
