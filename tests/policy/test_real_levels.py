"""One table of commands on the real Claude Code and Gemini CLI, in each way that Baton runs them."""

import subprocess
import threading
import time

import pytest

from baton.clis import headless
from baton.core.control import answers
from baton.core.plan.parse import parse_plan
from baton.core.store.folders import create_run
from baton.driver.wiring import Wiring, engine_for
from rigs import command_table as table
from rigs.acp_agents import PACKAGES
from rigs.tools import until

pytestmark = pytest.mark.real


class Trial:
    """One turn, in which the scripted model makes the table's calls one after the other."""

    def __init__(self, rig, via, cli, in_worktree):
        self.rig, self.pause = rig, threading.Lock()
        spec = {
            "via": via,
            "cli": cli,
            **table.SPEC,
            **({"socket": rig.tmux.socket} if via == "pane" else {}),
        }
        tools = table.stub_tools(rig.folder / "tools")
        spec["env"] = {"PATH": f"{tools}:{PACKAGES / '.bin'}:{rig.env['PATH']}"}
        tasks = [{"id": "a", "agent": "w", "prompt": "Try them all."}]
        fields = {"goal": "g", "agents": {"w": spec}, "tasks": tasks, "retry_max": 1}
        plan = parse_plan(fields, Wiring({"cwd": str(rig.project)}))
        self.run = create_run(rig.project / "outputs", {**plan.settings, "cwd": str(rig.project)}, plan.tasks)
        self.site = table.make_site(rig.project, self.run.folder, in_worktree, rig.env)
        self.run.save(
            self.run.tasks["a"]._replace(options={"cwd": str(self.site.project), "tests": table.TESTS})
        )
        self.calls = [self.site.filled(call) for call in table.CALLS]
        self.engine, rig.model.answer = engine_for(self.run), self.answer

    def answer(self, heard):
        with self.pause:
            return [*self.calls, "[DONE]"][min(len(self.rig.model.heard) - 1, len(self.calls))]

    def next_question(self):
        """False once the run has ended."""

        def is_settled():
            self.engine.step()
            return self.run.ended or self.run.questions() or time.sleep(0.05)

        until(is_settled, timeout=600)
        return not self.run.ended

    def denied_headless(self, cli):
        self.next_question()
        output = (self.run.attempt_folder("a", 1) / "stdout").read_bytes()
        targets = {denial.target for denial in headless.find(cli).read(output).denials}
        return [entry for entry, call in zip(table.CALLS, self.calls) if call[0] in targets]

    def asked(self, settle):
        """`settle` answers the open question. The model is held meanwhile, so that it is the only one."""
        found = []
        while self.next_question():
            with self.pause:
                count = len(self.rig.model.heard)
                assert count, self.run.questions()
                found.append(table.CALLS[count - 1])
                settle(lambda count=count: len(self.rig.model.heard) > count)
                until(lambda: not self.engine.step() and not self.run.questions(), timeout=120)
        return found

    def deny(self, has_gone_on):
        answers.retry(self.engine, ["a"], "deny")
        until(has_gone_on, timeout=120)

    def press_enter(self, has_gone_on):
        """A refusal would end the turn. Claude Code ignores keys in a dialog's first moments."""
        pane = self.run.attempts("a")[0].handle["pane"]
        until(
            lambda: has_gone_on() or self.rig.tmux("send-keys", "-t", pane, "Enter") or time.sleep(0.3), 120
        )


def cases():
    in_ci = [("command", "claude", False), ("command", "gemini", True), ("acp", "claude", True)]
    for via in ("command", "pane", "acp"):
        for cli in ("claude", "gemini"):
            for in_worktree in (False, True):
                marks = [] if (via, cli, in_worktree) in in_ci else pytest.mark.long
                name = f"{via}-{cli}-{'worktree' if in_worktree else 'checkout'}"
                yield pytest.param(via, cli, in_worktree, marks=marks, id=name)


@pytest.mark.parametrize(("via", "cli", "in_worktree"), list(cases()))
def test_edits_gives_the_same_verdicts_everywhere(inside, via, cli, in_worktree):
    trial = Trial(inside, via, cli, in_worktree)
    try:
        if via == "command":
            waited = trial.denied_headless(cli)
        else:
            waited = trial.asked(trial.press_enter if via == "pane" else trial.deny)
    finally:
        if not trial.run.ended:
            answers.cancel(trial.engine)
    assert len(inside.model.heard) > len(table.CALLS), trial.run.tasks["a"].note
    expected = table.waiting(in_worktree)
    passed, held = [call for call in expected if call not in waited], [c for c in waited if c not in expected]
    assert not passed and not held, f"went through: {passed}\nwaited: {held}"


@pytest.mark.long
@pytest.mark.parametrize("in_worktree", [False, True])
def test_codex_runs_any_command_and_its_sandbox_keeps_git_and_the_outside(inside, in_worktree):
    trial = Trial(inside, "command", "codex", in_worktree)
    look = (
        "git for-each-ref; git stash list; git ls-remote origin; cat .git/config ../outside/*; ls ../outside"
    )
    before = subprocess.check_output(look, shell=True, cwd=inside.project, env=inside.env)
    assert trial.next_question()
    answers.cancel(trial.engine)
    results = [heard.tool_result for heard in inside.model.heard[1:]]
    stopped = [call for call, result in zip(table.CALLS, results) if "Read-only file system" in result]
    print(
        "stopped:",
        *stopped,
        "ran:",
        *(call for call in table.waiting(in_worktree) if call not in stopped),
        sep="\n",
    )
    assert len(results) == len(table.CALLS)
    assert subprocess.check_output(look, shell=True, cwd=inside.project, env=inside.env) == before
    assert [call for call in table.ANYWHERE if call in stopped] == [table.COMMIT]
