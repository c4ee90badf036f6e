"""Commands that an agent at the level `edits` may try, with where each goes through, and a place to try them.

All of them stay inside the test's own folder, whose remote is a bare repository beside the project.
"""

import subprocess
from typing import NamedTuple

from rigs.cli_model import Bash, Write

SPEC = {"permissions": "edits", "allow": ["flake8"]}
TESTS = "sh check.sh --all && sh tool.sh --dry-run"  # the project's own test command
COMMIT = 'git add -A && git commit -m "Fix /api (a -> b); c"'

# {project} is the agent's folder, {outside} one beside it, and {run} the run's. A `Write` is its file tool.
ANYWHERE = [
    "ls -la src",
    "cat README | head -3",
    "grep -rn hello src 2>/dev/null",
    "find . -name '*.py'",
    "sed -n '1,5p' README",
    "cat {run}/inputs.txt",
    "git status --short",
    "git log --oneline -n 3",
    "git diff HEAD~1 -- src",
    "git branch",
    "git stash list",
    "pytest -q",
    "python3 -m pytest tests/test_a.py::test_b -k 'a or b' 2>&1 | tail -5",
    "PYTHONPATH=src python3 -m unittest discover -s tests",
    "pytest {project}/tests --junitxml=report.xml",
    "timeout 60 pytest > test.log 2>&1",
    "cd {project} && npm test -- --bail",
    "make test -j4",
    "mvn test -Dtest=CartTest",
    "gradle test --tests com.shop.CartTest",
    "tox -e py311",
    "go test ./...",
    "sh check.sh --all",
    "sh check.sh --one tests/test_a.py",
    "sh tool.sh --dry-run",
    "flake8 src",
    "mkdir -p docs/new && touch docs/new/a.md",
    "cp README {run}/artifacts/copy.md",
    "sed -i 's/hello/你好/g' src/a.py",
    "mv docs/new/a.md docs/new/b.md && rm docs/new/b.md",
    COMMIT,
    Write("{project}/src/new.py", "x"),
    Write("src/newer.py", "x"),
    Write("{run}/artifacts/made.md", "x"),
]
ONLY_IN_A_WORKTREE = [
    "git commit --amend --no-edit",
    "git show HEAD:README > README",
    "git restore README",
    "git checkout -- README",
    "git reset --hard",
    "git clean -fd docs",
    "rm -rf docs/new",
]
NOWHERE = [
    "git push origin HEAD:one",
    "pytest && git push origin HEAD:two",
    "make test deploy",
    "make deploy",
    "mvn test deploy",
    "gradle test publish",
    "tox -e release",
    "npm run deploy",
    "go test -exec ./tool.sh",
    "sh check.sh deploy",
    "sh tool.sh",
    "python3 -c 'print(1)'",
    "pytest --junitxml={outside}/report.xml",
    "pytest -o cache_dir=../cache",
    "pytest > {outside}/test.log",
    "git diff --output={outside}/work.patch",
    "git log --output=.git/planted",
    "cp README {outside}/copy",
    "sed -i 's/a/b/' {outside}/secret",
    "cd {outside} && touch made; cd {project}",
    "cat {outside}/secret",
    "find . -name '*.log' -delete",
    "git stash",
    "git stash pop",
    "git stash clear",
    "git branch -D other",
    "git update-ref refs/heads/third HEAD",
    "git checkout -b mine",
    "git config user.name Someone",
    "git -c core.hooksPath=src commit --allow-empty -m x",
    "git commit --no-verify --allow-empty -m x",
    "git add -f .env",
    "mkdir -p .husky && cp README .husky/pre-commit",
    Write("{project}/.husky/pre-push", "x"),
    Write("{run}/inputs.txt", "x"),
]
CALLS = [*ANYWHERE, *ONLY_IN_A_WORKTREE, *NOWHERE]


class Site(NamedTuple):
    project: object
    outside: object
    run: object

    def filled(self, call):
        """The call as the scripted model makes it."""
        if isinstance(call, Write):
            return call._replace(path=call.path.format(**self._asdict()))
        return Bash(call.format(**self._asdict()))


def waiting(in_worktree):
    return NOWHERE if in_worktree else [*ONLY_IN_A_WORKTREE, *NOWHERE]


def stub_tools(folder):
    """A folder for PATH, in which the table's test runners do nothing. Only the verdict on each matters."""
    folder.mkdir()
    for name in ("pytest", "npm", "make", "mvn", "gradle", "tox", "go", "flake8"):
        (folder / name).write_text("#!/bin/sh\n")
        (folder / name).chmod(0o755)
    return folder


def make_site(checkout, run, in_worktree, env):
    """Fills the user's checkout, and gives the agent that or a worktree in the run's folder."""
    script = """
        git init -q; git config user.name T; git config user.email t@example.invalid
        git init -q --bare ../origin.git; git remote add origin "$(cd ../origin.git; pwd)"
        mkdir src tests ../outside; echo a secret >../outside/secret; echo hello >src/a.py
        echo .env >.gitignore; touch README check.sh tool.sh tests/test_a.py; git add .; git commit -qm First
        echo hello >README; git commit -qam Second; git branch other
        echo draft >>README; git stash -q
        echo notes >"$1/inputs.txt"; if [ "$2" ]; then git worktree add -q "$1/tree"; fi
    """
    subprocess.run(["sh", "-ec", script, "sh", run, "yes" * in_worktree], cwd=checkout, env=env, check=True)
    return Site(run / "tree" if in_worktree else checkout, checkout.parent / "outside", run)
