"""Whole nights in real tmux."""

import os
import re
import shlex
import shutil
import signal
import uuid
from pathlib import Path

import pytest

from playbooks.team.night import CREW, TEST, facts
from rigs.cli_model import Bash, Write
from rigs.clis import cli_env
from rigs.line_agent import line_agent
from rigs.tools import until

pytestmark = pytest.mark.real


@pytest.fixture
def night(night_in, rig):
    """Each member is a program in a pane, which has crew.py carry out the brief that it was sent."""

    def answer(heard):
        if heard.tool_result is not None:
            return heard.tool_result
        brief = rig.folder / uuid.uuid4().hex
        brief.write_text(heard.text, encoding="utf-8")
        return Bash(f"{shlex.join(CREW)} < {brief}")

    rig.model.answer = answer
    night = night_in(rig.env)
    agents = night.cast({"*": {"via": "pane", "cli": "generic", "argv": line_agent(rig.model)}})
    night.agents = [*agents, "--socket", rig.tmux.socket]
    return night


def windows(rig):
    return sorted(window.partition(":")[2] for window in rig.tmux.windows())


def test_two_projects_survive_a_killed_and_a_stalled_engineer(night, rig):
    shop = ("cart: Cart {draft hang; write}", "pay: Pay {write commit}", "e2e after cart,pay: Both {write}")
    blog = ("feed: Feed {draft hang; hang; write}", "tags: Tags {write break; fix}")
    specs = night.project(*shop, hire=2), night.project(*blog, name="blog", hire=2)
    bases = {name: night.git(name, "rev-parse", "main") for name in ("shop", "blog")}
    rig.tmux.open("cat", window="mine")
    run = night.up(*specs)

    doomed, _ = night.hung("shop.cart"), night.hung("blog.feed")
    night.reach("shop.pay", "done")
    night.reach("blog.tags", "done")
    assert windows(rig) == ["eng-1", "eng-2", "eng-3", "eng-4", "mine", "orchestrator", "pm-blog", "pm-shop"]
    os.killpg(os.getpgid(doomed), signal.SIGKILL)
    night.reach("shop.e2e", "done")
    for attempt in (1, 2):
        night.hung("blog.feed", attempt)
        while not run.attempts("blog.feed")[attempt - 1].outcome:
            night.wait(5)
    status = night.finish()

    (killed, _), (restarted, _) = night.history("shop.cart")
    stalled, nudged, successor = (agent for agent, _ in night.history("blog.feed"))
    assert (restarted, nudged, successor) == (killed, stalled, "eng-5")
    assert night.merged() == {"draft-1.txt", "cart.txt", "pay.txt", "e2e.txt"}
    assert night.merged("blog") == {"draft-1.txt", "feed.txt", "tags.txt"}
    report = night.report().partition("\n## Results")[0]
    for project in status["projects"]:
        name = project["name"]
        assert night.git(name, "rev-parse", "main") == bases[name] and not night.git(name, "status", "-s")
        branches = night.git(name, "for-each-ref", "--format=%(refname:short)", "refs/heads/feature").split()
        assert sorted(project["awaiting_review"]) == branches and project["blockers"] == []
        commits = night.git(name, "log", "--no-merges", "--format=%h %s", "--branches", "^main").splitlines()
        assert sorted(line for task in project["tasks"] for line in task["commits"]) == sorted(commits)
        assert all(word in report for word in (*branches, *(line[:7] for line in commits)))
    assert status["state"] == "done" and report.count("tests passed at") == 5 and "bogus" not in report
    assert "Checkpoint" in facts(status)["blog.feed"]["commits"][0]
    assert f"{killed} broke off" in report and "was nudged" in report and "eng-5 took over" in report
    assert windows(rig) == ["mine"]


@pytest.mark.long
def test_idle_agents_are_closed_after_twelve_hours_and_come_back_for_work(night, rig):
    rig.tmux.open("cat", window="mine")
    night.up(night.project("a: A {ask; write}"))
    night.drive(night.engine.is_stuck)
    night.ahead += 11.9 * 3600
    night.engine.step()
    assert windows(rig) == ["eng-1", "mine", "pm-shop"]
    night.wait(10)
    assert windows(rig) == ["mine"]

    night.team("answer", "a", "Euros")
    assert night.finish()["state"] == "done"


def test_up_returns_at_once_restarts_a_lost_driver_and_down_ends_only_batons_own(night, rig):
    spec = night.project("a: A {draft hang}")
    started = night.json("up", spec, *night.agents)
    until((night.home / "shop.a-1.pid").exists)
    session = rig.tmux.windows()[0].partition(":")[0]
    driver = next(window for window in rig.tmux.windows() if ":driver" in window)
    rig.tmux("kill-window", "-t", driver)
    until(lambda: "Nothing is driving" in night.team("status").stdout)
    assert night.json("up", spec, *night.agents, cwd=night.home)["run"] == started["run"]
    assert "Nothing is driving" not in night.team("status").stdout
    rig.tmux.open("cat", session=session, window="mine")

    status = night.json("down")
    assert (status["state"], windows(rig)) == ("cancelled", ["mine"])
    assert "Checkpoint" in facts(status)["shop.a"]["commits"][0] and status["tasks"][1]["attempt"] == 1


def test_a_reminder_reaches_a_member_of_a_team(night, rig):
    night.up(night.project("a: A {ask}"))
    night.drive(night.engine.is_stuck)
    pm = next(window for window in rig.tmux.windows() if window.endswith("pm-shop"))
    rig.model.answer = lambda heard: "Noted."
    rig.orchestrate("remind", 0, "Look at the cart", "--target", pm, "--socket", rig.tmux.socket)

    rig.tmux.shows(pm, "Noted.")
    assert rig.model.prompts[-1] == "Look at the cart"


class Scripted:
    """A PM and an engineer that use a CLI's own tools, with the commands that their briefs give."""

    def __init__(self, *extra):
        self.extra, self.steps = extra, {}

    def __call__(self, heard):
        tag = heard.text.partition("]")[0]
        if heard.tool_result is None:
            self.steps[tag] = iter(self.plan(tag, heard.text))
        return next(self.steps[tag])

    def plan(self, tag, brief):
        team = re.search(r"`([^`]+ team as [^`]+?) tell\b", brief)[1]
        if ".plan:" in tag:
            yield from (Bash(f"{team} add page 'Write the page'"), Bash(f"{team} hire"))
        elif ":shop.page:" in tag:
            yield from self.extra
            folder = re.search("Work only in (.+)", brief)[1]
            yield from (Write(f"{folder}/page.txt", "hello"), Bash(TEST))
            if "Do not commit" not in brief:
                yield from (Bash("git add -A"), Bash("git commit -m '[Web] Add the page'"))
            yield Bash(f"{team} learn 'Pages are text'")
        yield "Finished.\n[DONE]"


def set_up_clis(night, rig, script):
    spec = night.project("A page")
    cli_env(night.home, rig.model, trusted=[night.folder / "shop", night.folder / "outputs"])
    rig.model.answer = script
    return spec


def start_cli(night, rig, script, *options):
    spec = set_up_clis(night, rig, script)
    return night.json("up", spec, "--permissions", "edits", "--socket", rig.tmux.socket, *options)


def outcome(night):
    return until(lambda: (now := night.json("status"))["state"] != "running" and now, 240)


def test_real_claude_code_runs_a_project_with_no_prompt(night, rig):
    start_cli(night, rig, Scripted(), "--pm-model", "claude-pm", "--engineer-model", "claude-eng")
    status = outcome(night)

    assert (status["state"], status["questions"]) == ("done", [])
    page = facts(status)["shop.page"]
    assert (page["tests"], [line[8:] for line in page["commits"]]) == ("passed", ["[Web] Add the page"])
    assert night.git("shop", "show", f"{page['branch']}:page.txt") == "hello"
    assert night.git("shop", "log", "--format=%s", "main") == "Begin"
    models = {(":shop.page:" in heard.text, heard.body["model"]) for heard in rig.model.heard}
    assert models == {(False, "claude-pm"), (True, "claude-eng")}
    until(lambda: not rig.tmux.windows(), what="every window to close")


@pytest.mark.parametrize("cli", ["codex", "gemini"])
@pytest.mark.long
def test_the_other_clis_run_a_project_with_no_prompt(night, rig, cli):
    start_cli(night, rig, Scripted(), "--cli", cli)
    status = outcome(night)

    assert (status["state"], status["questions"]) == ("done", []), [h.tool_result for h in rig.model.heard]
    assert night.git("shop", "show", f"{status['projects'][0]['integration']}:page.txt") == "hello"
    assert "Pages are text" in Path(status["run"], "LEARNINGS.md").read_text(encoding="utf-8")


def test_a_codex_engineer_cannot_write_gits_hooks_or_config_and_its_work_is_committed(night, rig):
    shared = night.folder / "shop/.git"
    tries = Bash(f"touch {shlex.quote(str(shared / 'hooks/pre-commit'))}"), Bash("git config baton.test 1")
    start_cli(night, rig, Scripted(*tries), "--cli", "codex")
    status = outcome(night)

    assert (status["state"], status["questions"]) == ("done", [])
    assert facts(status)["shop.page"]["commits"][0].endswith("[Task] page: Write the page")
    assert not (shared / "hooks/pre-commit").exists() and "baton" not in (shared / "config").read_text()


def test_without_tmux_the_team_is_headless(night, rig, tmp_path):
    spec, programs = night.project("A page"), tmp_path / "bin"
    cli_env(night.home, rig.model, trusted=[night.folder / "shop"])
    rig.model.answer = Scripted()
    programs.mkdir()
    for name in ("claude", "node", "git", "bash", "sh", "env", "cat"):
        (programs / name).symlink_to(shutil.which(name))
    night.env = {**night.env, "PATH": str(programs)}
    night.json("up", spec, "--permissions", "edits")
    status = outcome(night)

    assert (status["state"], status["projects"][0]["integration_tests"]) == ("done", "passed")
    assert status["usage"]["output"] > 0 and "Cost" in Path(status["report"]).read_text(encoding="utf-8")
    assert not rig.tmux.windows()


@pytest.mark.long
def test_a_hung_claude_code_is_interrupted_and_nudged_without_a_restart(night, rig):
    script, spec = Scripted(), night.project("A page")
    cli_env(night.home, rig.model, trusted=[night.folder / "shop"])
    rig.model.answer = lambda heard: rig.held("") if ":shop.page:1]" in heard.text else script(heard)
    night.agents = ["--socket", rig.tmux.socket]
    run = night.up(spec, "--permissions", "edits")
    night.drive(lambda: any(":shop.page:1]" in prompt for prompt in rig.model.prompts))
    while not run.attempts("shop.page")[0].outcome:
        assert night.ahead < 7200
        night.wait(5)

    assert night.finish()["state"] == "done"
    first, second = run.attempts("shop.page")
    assert first.handle["pid"] == second.handle["pid"] and "was nudged" in night.report()


@pytest.mark.long
def test_a_permission_prompt_is_reported_and_never_answered(night, rig):
    start_cli(night, rig, Scripted(Bash('python3 -c \'open("ran", "w")\'')))
    status = outcome(night)

    assert status["state"] == "needs_user" and "proceed" in status["projects"][0]["blockers"][0]
    assert [one["state"] for one in status["team"]] == ["idle", "needs_user"]
    assert facts(night.json("down"))["shop.page"]["commits"] == []
