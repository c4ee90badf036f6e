"""The real ACP agents from npm, with only the model scripted."""

import contextlib
import re
from pathlib import Path

import pytest

from rigs.acp_agents import agent_env
from rigs.cli_model import Bash, HttpError, Write, cli_model
from rigs.desk import is_alive, report, states
from rigs.tools import until

pytestmark = pytest.mark.real
AGENTS = ["claude", "codex", "gemini", "opencode", "qwen"]
# Each of these starts its agent afresh, so only one runs every time.
EACH = pytest.mark.parametrize(
    "cli", [pytest.param(cli, marks=[] if cli == "claude" else pytest.mark.long) for cli in AGENTS]
)


@pytest.fixture
def model(desk, tmp_path):
    (desk.folder / "project").mkdir()
    with cli_model() as model:
        desk.env = agent_env(tmp_path / "home", model, [desk.folder / "project"])
        yield model
    desk.plain("cancel")


def plan(desk, clis, **spec):
    agents = {
        cli: {"via": "acp", "cli": cli, "cwd": "project", "permissions": "edits", **spec} for cli in clis
    }
    tasks = [{"id": cli, "agent": cli, "prompt": "Do your part."} for cli in clis]
    return desk.plan(*tasks, agents=agents, retry_max=1)


def script(*answers):
    """Answers in order, whatever is asked."""
    left = list(answers)
    return lambda heard: left.pop(0) if left[1:] else left[0]


def processes_in(home):
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if f"\0HOME={home}\0".encode() in b"\0" + path.read_bytes() and is_alive(path.parent.name):
                found.append(path.with_name("cmdline").read_bytes())
    return found


def test_one_plan_on_five_agents_each_writes_a_file_and_answers_the_question(desk, model):
    def answer(heard):
        if "A question from Baton" in heard.text:
            return "[DONE]" if any("Do your part." in text for text in heard.earlier) else "[FAILED]"
        calls = sum(earlier.cli == heard.cli for earlier in model.heard)
        if calls == 1:
            return Write(desk.folder / f"project/{heard.cli}.txt", f"by {heard.cli}")
        if calls == 2:
            return Write(re.findall(r"/.*/results/.*\.md", heard.text)[-1], f"The part of {heard.cli}.")
        return "Have a nice day."

    model.answer = answer
    run = desk.json("run", plan(desk, AGENTS), timeout=600)
    assert states(run) == dict.fromkeys(AGENTS, "done"), report(run)
    for cli, task in zip(AGENTS, run["tasks"]):
        assert (desk.folder / f"project/{cli}.txt").read_text() == f"by {cli}"
        assert f"The part of {cli}." in report(run) and (task["attempt"], task["tool_calls"]) == (1, 2)
    tokens = {task["id"]: task["usage"]["output"] for task in run["tasks"]}
    assert tokens == {"claude": 20, "codex": 20, "gemini": 20, "opencode": None, "qwen": 20}
    # Four calls, and in each turn it may ask for a title.
    assert round(run["tasks"][0]["usage"]["usd"] / 0.00014, 3) in (4, 5, 6)
    until(lambda: not processes_in(desk.env["HOME"]), what="the agents to exit")


@EACH
def test_one_permission_is_allowed_once_and_the_same_one_then_denied(desk, model, cli):
    step = Bash("echo x >> ../outside.txt", escalate=True)
    model.answer = script(step, step, "One line is in.\n[DONE]")
    run, outside = desk.json("run", plan(desk, [cli], permissions="ask")), desk.folder / "outside.txt"
    for option, before in (("allow", None), ("deny", "x\n")):
        assert "outside.txt" in run["questions"][0]["text"]
        assert (outside.read_text() if outside.exists() else None) == before
        desk.json("retry", "--task", cli, "--answer", option)
        run = desk.json("wait")
    assert (run["state"], run["tasks"][0]["attempt"], outside.read_text()) == ("done", 1, "x\n")


@EACH
def test_cancel_leaves_no_process(desk, model, cli):
    model.answer = script(Bash("setsid sleep 600 & touch begun; sleep 601"))
    driver = desk.spawn("run", plan(desk, [cli], permissions="all"))
    until((desk.folder / "project/begun").exists, 120)
    run = desk.json("cancel")
    assert run["state"] == "cancelled" and (cli == "opencode" or run["usage"]["output"] >= 5)
    driver.communicate()
    assert processes_in(desk.env["HOME"]) == []


@pytest.mark.parametrize(
    "cli", [pytest.param(cli, marks=[] if cli == "codex" else pytest.mark.long) for cli in AGENTS]
)
def test_a_providers_error_is_a_failure_with_its_text(desk, model, cli):
    model.answer = script(HttpError(400, "The request was not valid"))
    run = desk.json("run", plan(desk, [cli]))
    assert run["state"] == "failed" and "The request was not valid" in report(run)
    assert not any("A question from Baton" in text for text in model.prompts)


def test_codex_with_only_a_key_in_its_environment_is_logged_in(desk, model):
    settings = Path(desk.env["HOME"], ".codex/config.toml")
    settings.write_text(
        settings.read_text().replace('env_key = "SCRIPTED_KEY"', "requires_openai_auth = true")
    )
    model.answer = script("Made.\n[DONE]")
    run = desk.json("run", plan(desk, ["codex"]))
    assert run["state"] == "done", report(run)
