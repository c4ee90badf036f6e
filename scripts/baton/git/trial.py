"""Trying beforehand what every task will need: a fresh checkout, its set-up, a commit, the tests."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from baton import git
from baton.base.errors import BatonError
from baton.base.findings import FAIL, OK, WARN, Check
from baton.base.text import one_line
from baton.git import Repo, commits, loose
from baton.git.checkout import Checkout, clean_checkout, sweep

_PROBE = "baton-check.md"
_NO_RUNNER = re.compile(r"python\S*: No module named|is not recognized as an internal")


def attempt(repo: Repo, push: bool, log: Path) -> Iterator[Check]:
    with clean_checkout(repo, _label(repo), _branch(repo)) as checkout:
        try:
            checkout.open(repo.base, log)
        except BatonError as error:
            detail = f"a fresh checkout of {repo.name} cannot be made ready: {one_line(str(error), 800)}"
            yield Check("setup", FAIL, detail + _copy_hint(repo))
            return
        yield Check("setup", OK, f"a fresh checkout of {repo.name} can be made ready.")
        refusal = _try_commit(checkout)
        tests = [_try_tests(checkout, log)] if repo.test else []
        if refusal:
            # A hook that runs the tests refuses every commit for as long as they are red.
            status = WARN if tests and tests[0].status == WARN else FAIL
            fix = "Put what the hooks need in SETUP, or the form that messages must have in COMMIT."
            yield Check("commit", status, f"a commit in a fresh checkout was refused: {refusal} {fix}")
        else:
            yield Check("commit", OK, f"the hooks of {repo.name}, if any, take Baton's commits.")
        yield from tests
        if push and git.ask(checkout.folder, "push", "--dry-run", "origin", "HEAD") is None:
            yield Check(
                "push", FAIL, f"git cannot push {repo.name} unattended. Sign in, or leave out --push."
            )


def tidy(repo: Repo) -> None:
    """Remove the trial's checkout and branch, also after it was killed."""
    sweep(repo, _label(repo))
    git.ask(repo.path, "branch", "-D", _branch(repo))


def _label(repo: Repo) -> str:
    return f"baton-check-{repo.name}"


def _branch(repo: Repo) -> str:
    """Named as a task's is, since a hook may look at that."""
    return f"feature/{_label(repo)}"


def _try_commit(checkout: Checkout) -> str:
    (checkout.folder / _PROBE).write_bytes(b"# Check\n")
    try:
        checkout.git("add", "--force", _PROBE)
        commits.commit(checkout, commits.Subject("Task", "check", "Check that a commit can be made"))
    except git.GitError as error:
        return one_line(str(error), 800)
    finally:
        (checkout.folder / _PROBE).unlink(missing_ok=True)
        checkout.git("reset", "--quiet", checkout.repo.base)
    return ""


def _try_tests(checkout: Checkout, log: Path) -> Check:
    repo = checkout.repo
    status, output = checkout.run(repo.test, log)
    if not status:
        return Check("tests", OK, f"the tests of {repo.name} pass in a fresh checkout.")
    said = f"(exit status {status}): {one_line(output, 600)}"
    # A script that is not there yet may be part of the work. A program that is missing is not.
    if (status in (126, 127) and "No such file" not in output) or _NO_RUNNER.search(output):
        fix = "Install what they need in SETUP, or correct TEST."
        return Check("tests", FAIL, f"the tests of {repo.name} cannot run in a fresh checkout {said} {fix}")
    then = "That is fine if the work is to fix them: no task counts until they pass."
    detail = f"the tests of {repo.name} fail in a fresh checkout before any work {said} {then}"
    return Check("tests", WARN, detail + _copy_hint(repo))


def _copy_hint(repo: Repo) -> str:
    ignored = [path for path, file in loose.files(Path(repo.path), {}).items() if file.kind == "ignored"]
    likely = sorted(set(ignored).difference(repo.copy), key=lambda path: (path.count("/"), path))[:5]
    return f" If an ignored file is needed, name it in COPY: you have {', '.join(likely)}." if likely else ""
