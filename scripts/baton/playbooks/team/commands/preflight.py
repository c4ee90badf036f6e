"""What would stall the night, found while the user is still there to settle it."""

from __future__ import annotations

import os
import shlex
import signal
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from baton import git
from baton.base.errors import BatonError
from baton.base.findings import FAIL, OK, WARN, Check
from baton.base.process import script
from baton.base.results import read_result
from baton.base.text import duration, one_line
from baton.core.step import slow
from baton.core.store.model import Spec
from baton.core.transport import Transports, transport_for
from baton.git import preconditions, trial
from baton.git.copies import copied
from baton.playbooks.team.model import Project, Rules
from baton.playbooks.team.spec import parse_spec
from baton.policy import permissions
from baton.terminal.profile import profile


def check_project(project: Project, push: bool) -> Iterator[Check]:
    repo = project.repo
    yield from preconditions.problems(project.repository, ["feature", "baton"])
    if project.base and not project.branch:
        yield Check(
            "branch", FAIL, f"{repo} is on no branch. Switch to the one that the work should start from."
        )
    if push and not git.ask(repo, "remote", "get-url", "origin"):
        yield Check("push", FAIL, f"{repo} has no remote named origin. Add one, or leave out --push.")
    if git.ask(repo, "config", "--bool", "commit.gpgsign") == "true":
        yield Check("signing", WARN, f"commits in {repo} are signed. Keep the key unlocked all night.")
    if project.base and git.ask(repo, "status", "--porcelain", "-uno"):
        yield Check(
            "changes",
            WARN,
            f"the team will not see the uncommitted changes in {repo}. Commit those it needs.",
        )
    yield from _check_spec(project)
    yield _check_tests(project)


def _check_spec(project: Project) -> Iterator[Check]:
    spec = parse_spec(project.spec)
    parts = {
        "CONSTRAINTS": spec.constraints,
        "DELIVERABLES": spec.deliverables,
        "SUCCESS CRITERIA": spec.success,
    }
    if missing := ", ".join(label for label, text in parts.items() if not text):
        yield Check("spec", WARN, f"the spec of {project.name} has no {missing}, so that is left to its PM.")
    for pattern in project.copy:
        names = copied(project.repository, [pattern])
        if not names:
            yield Check("copy", WARN, f"COPY names {pattern}, but {project.repo} has no such untracked file.")
        elif git.ask(project.repo, "check-ignore", "-q", "--", names[0]) is None:
            yield Check(
                "copy", WARN, f"git does not ignore {names[0]}. Baton will not commit it, but you might."
            )


def _check_tests(project: Project) -> Check:
    if not project.test:
        return Check("tests", WARN, f"{project.name} will go untested. Add a line such as `TEST: npm test`.")
    if program := script.missing_program(project.setup or project.test):
        label = "SETUP" if project.setup else "TEST"
        detail = f"the {label} command of {project.name} starts with {program!r}, which was not found."
        return Check("tests", FAIL, f"{detail} Install it, or correct the spec.")
    return Check("tests", OK, f"each task of {project.name} must pass: {project.test}")


def try_out(project: Project, rules: Rules) -> list[Check]:
    """Try the set-up, a commit and the tests. A time-out or Ctrl-C ends the hooks and the tests too."""
    with tempfile.TemporaryDirectory(prefix="baton-trial-") as name:
        repo, log = project.repository, Path(name, "log")
        on_sigterm = signal.signal(signal.SIGTERM, signal.default_int_handler)  # as when `exec` times out
        try:
            found = slow.wait_for(
                Path(name), run_trial, repo, rules.push, str(log), timeout=rules.test_timeout
            )
            return [Check(*fields) for fields in found]
        except TimeoutError:
            how = f"did not end in {duration(rules.test_timeout)}: raise --test-timeout if that is usual."
        except BatonError as error:
            how = f"broke off. {error}"
        finally:
            signal.signal(signal.SIGTERM, on_sigterm)
            trial.tidy(repo)
        said = one_line(read_result(log).text[-600:], 600)
    return [Check("trial", FAIL, f"the set-up, a commit or the tests of {project.name} {how} {said}".strip())]


def run_trial(fields: Sequence[Any], push: bool, log: str) -> list[Check]:
    """Runs in a process of its own, where the repository arrives as JSON."""
    os.environ["LANGUAGE"] = "en"  # the trial tells a missing program by the shell's English message
    return list(trial.attempt(git.Repo(*fields), push, Path(log)))


def check_clis(
    roles: Mapping[str, Spec],
    transports: Transports,
    projects: Sequence[Project],
    out: Path,
    level: str | None,
) -> Iterator[Check]:
    """A plain command shows no dialog, and gets its permissions from its own arguments."""
    specs = [spec for spec in roles.values() if spec.get("cli", "generic") != "generic"]
    in_windows = {
        profile(spec["cli"]).name for spec in specs if transport_for(transports, spec).has_window(spec)
    }
    for name in sorted(in_windows):
        # Claude Code and Codex trust a worktree if they trust its repository. Gemini goes by its path.
        for folder in (
            [out] if name == "gemini" else dict.fromkeys(Path(project.repo) for project in projects)
        ):
            if not profile(name).trusts(folder):
                place = shlex.quote(str(folder))
                fix = f"{'' if folder.is_dir() else f'mkdir -p {place} && '}cd {place} && {name}"
                detail = f"{name} would stop at its trust dialog. Run `{fix}`"
                yield Check("trust", FAIL, f"{detail}, sign in if asked, trust the folder and quit.")
    levels = [(permissions.level_of(spec) or level, spec["cli"] == "claude") for spec in specs]
    for chosen in dict.fromkeys(chosen for chosen, _ in levels):
        yield _check_permissions(chosen, (chosen, True) in levels)


def _check_permissions(level: str | None, claude: bool) -> Check:
    if level is None:
        detail = (
            "the user must choose what agents may do unasked. Pass --permissions ask (a prompt for every "
            "change), edits (edit, commit and run the tests), auto (also what the CLI's own review passes) "
            "or all (anything: only in a sandbox)."
        )
        return Check("permissions", FAIL, detail)
    is_root = sys.platform != "win32" and os.geteuid() == 0
    if level == "all" and claude and is_root and os.environ.get("IS_SANDBOX") != "1":
        return Check(
            "permissions",
            FAIL,
            "claude refuses to run as root with its checks off. Use edits, or another user.",
        )
    notes = {
        "ask": "every edit and command will wait for a person. For a night's work, pass --permissions edits.",
        "edits": "commands besides git, Baton's and the tests may wait for a person. Add some with --allow.",
        "auto": "what the CLI's own review does not pass will wait for a person, or be refused.",
        "all": "agents can run anything that you can."
        + claude * " Run `claude --dangerously-skip-permissions` once beforehand, and accept its warning.",
    }
    return Check("permissions", WARN, notes[level])
