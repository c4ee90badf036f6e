"""An agent's spec for the `pane` transport."""

from __future__ import annotations

import os
import re
from pathlib import Path

from baton.base.errors import BatonError
from baton.core.plan.fields import spec_fields
from baton.core.store.model import Spec
from baton.core.store.run import Run
from baton.core.transport import Job
from baton.policy import permissions
from baton.terminal import launch
from baton.terminal.profile import profile

_LAUNCH_KEYS = ("session", "window", "cwd", "args", "argv", "env", *sorted(permissions.KEYS))
KEYS = frozenset({"target", "cli", "socket", "clear", "activate", "reload", *_LAUNCH_KEYS})


def check_fields(name: str, spec: Spec) -> None:
    fields = spec_fields(
        name, spec, texts=("target", "cli", "socket", "activate", "session", "window", "cwd")
    )
    fields.argv("argv")
    fields.words("args")
    fields.variables("env")
    fields.flag("clear")
    fields.flag("reload")
    extra = [key for key in _LAUNCH_KEYS if key in spec]
    if "target" in spec and extra:
        raise BatonError(
            f"the agent {name!r} has a target, so {extra[0]} would not apply. Remove one of them."
        )
    if "target" not in spec and "cli" not in spec:
        raise BatonError(f'the agent {name!r} needs a "target", such as "shop:dev", or a "cli" to start.')
    if "target" not in spec:
        permissions.check(name, spec, list(profile(spec["cli"]).permissions))


def role(spec: Spec) -> tuple[bool, str]:
    """Whether to clear the context before a brief, and the text that activates the role."""
    return bool(spec.get("clear", spec.get("reload"))), spec.get("activate", "")


def reads_lines(spec: Spec) -> bool:
    return "cli" in spec and profile(spec["cli"]).reads_lines


def folder(spec: Spec, base: str) -> str:
    return os.path.join(base, os.path.expanduser(spec.get("cwd", "")))


def window(agent: str, spec: Spec, session: str, base: str) -> launch.Window:
    """`session` is the default one, and a relative `cwd` starts at `base`."""
    place = spec.get("session", session), spec.get("window", agent), folder(spec, base)
    found = launch.cli_window(spec["cli"], *place, spec.get("args", ()), spec.get("argv", ()))
    return found._replace(env=spec.get("env", {}))


def window_for(run: Run, agent: str, spec: Spec, base: str) -> launch.Window:
    """The window in which this agent works for the run."""
    found = with_policy(window(agent, spec, default_session(run), base), spec, run.folder)
    return found._replace(env={**found.env, "BATON_AGENT": agent, "BATON_RUN": str(run.folder)})


def default_session(run: Run) -> str:
    return f"baton-{run.token}"


def with_policy(found: launch.Window, spec: Spec, run_folder: Path) -> launch.Window:
    """The window with the flags of its policy. The user's `args` follow, and have the last word."""
    cli, args = profile(found.cli), spec.get("args", [])
    policy = permissions.policy(spec, found.cwd, run_folder)
    if "session" in spec and policy.is_local:  # later runs reuse the pane, so it must read theirs too
        policy = policy._replace(reads=[run_folder.resolve().parent, *policy.reads[1:]])
    # A command line of the user's may be a wrapper, such as ssh, behind which the run's folder is not.
    if "argv" in spec and not re.search(cli.program, found.argv[0]):
        policy = policy.elsewhere()
    start, flags = found.argv[: len(found.argv) - len(args)], cli.without_untrusted(cli.policy_args(policy))
    identity = [*start, *filter(None, [policy.level]), *policy.commands, *policy.exact, *args]
    return found._replace(argv=[*start, *flags, *args], identity=identity)


def lacks_run_folder(job: Job) -> bool:
    """Whether the CLI was not given the run's files: it is the user's own, or would not trust them."""
    spec, run_folder = job.spec, job.run.folder.resolve()
    if reads_lines(spec) or not job.attempt.folder or run_folder.is_relative_to(job.attempt.folder):
        return False
    if "target" in spec:
        return True
    cli = profile(spec["cli"])
    return cli.reads_only_added and not cli.trusts(run_folder.parent if "session" in spec else run_folder)
