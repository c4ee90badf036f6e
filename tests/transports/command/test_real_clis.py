"""The three real coding CLIs, headless, with a scripted model."""

import json
import re
import subprocess
import time
from pathlib import Path

import pytest

from rigs.cli_model import Bash, HttpError, Read, Write, cli_model
from rigs.clis import cli_env
from rigs.desk import Desk, report, states
from rigs.tools import clean_env, until

pytestmark = pytest.mark.real

CLIS = ["claude", "codex", "gemini"]


class Script:
    """Gives each CLI its answers in order. An answer may be a function of what it has heard."""

    def __init__(self):
        self.answers, self.heard = {}, {name: [] for name in CLIS}

    def __call__(self, heard):
        self.heard[heard.cli].append(heard)
        answers = self.answers[heard.cli]
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        return answer(heard) if callable(answer) else answer

    def prompts(self, cli):
        return [heard for heard in self.heard[cli] if heard.tool_result is None]


@pytest.fixture
def script():
    return Script()


@pytest.fixture
def desk(tmp_path, script):
    with cli_model(script) as model:
        desk = Desk(tmp_path)
        desk.env = cli_env(tmp_path / "home", model, [desk.folder / name for name in CLIS])
        for name in CLIS:  # agents that may write in one checkout would take turns
            subprocess.run(["git", "init", "-q", name], cwd=desk.folder, env=desk.env, check=True)
        yield desk
        desk.plain("cancel")


def agents(clis=CLIS, **fields):
    return {name: {"via": "command", "cli": name, "cwd": name, **fields} for name in clis}


def tasks(clis=CLIS, **fields):
    return [{"id": name, "agent": name, "prompt": "干活", **fields} for name in clis]


def drive(desk):
    """Until every agent has finished or asks something. `wait` returns at the first question."""

    def settled():
        run = desk.json("wait")
        at_work = {name for name, state in states(run).items() if state in ("running", "waiting")}
        return run if at_work <= set(questions(run)) else time.sleep(1)

    return until(settled, timeout=300)


def questions(run):
    return {question["key"]: question["text"] for question in run["questions"]}


def test_each_reads_an_earlier_result_writes_a_file_and_answers_the_question_in_its_conversation(
    desk, script
):
    source = {"via": "command", "argv": ["sh", "-c", "seq 600; echo 口令; echo [DONE]"]}
    for name in CLIS:
        script.answers[name] = [
            lambda heard: Read(re.search(r"(?m)^- first \(source\): (.*)$", heard.text)[1]),
            Write(desk.folder / name / "made.txt", "写好了"),
            f"{name} 的结果，没有标记。",
            "[DONE]",
        ]
    first = {"id": "first", "agent": "source", "prompt": "给出口令"}
    run = desk.run(first, *tasks(after=["first"]), agents={"source": source, **agents(permissions="edits")})
    assert run["state"] == "done", run
    for name, task in zip(CLIS, run["tasks"][1:]):
        assert "口令" in script.heard[name][1].tool_result
        assert (desk.folder / name / "made.txt").read_text(encoding="utf-8") == "写好了"
        work, question = script.prompts(name)
        assert work.text in question.earlier and f"{name} 的结果" in report(run)
        # Four calls of 10 and 5 tokens. Gemini also has a small model choose the model, once for each turn.
        calls = 6 if name == "gemini" else 4
        assert (task["attempt"], task["usage"]["input"], task["usage"]["output"]) == (
            1,
            10 * calls,
            5 * calls,
        )
        assert task["tool_calls"] == 2
        assert (task["usage"]["usd"] is None) == (name != "claude")
    assert run["tasks"][1]["usage"]["usd"] == pytest.approx(4 * 0.00014)


def test_a_denial_is_a_question_and_is_allowed_for_one_turn(desk, script):
    """The project is a repository, and .git is closed to all three."""
    for name in CLIS:
        once, again = (Bash(f"git init -q .git/{name}-{word}") for word in ("once", "again"))
        script.answers[name] = [once, "[DONE]", once, "做完了，没有标记。", again, "[DONE]", "[DONE]"]
    run = desk.run(*tasks(), agents=agents(permissions="edits"))
    assert run["state"] == "needs_user" and not list(desk.folder.glob("*/.git/*-once"))
    for name in CLIS:
        assert f"git init -q .git/{name}-once" in questions(run)[name]
        desk.json("retry", "--task", name, "--answer", "allow")
    run = drive(desk)
    for name in CLIS:
        assert (desk.folder / f"{name}/.git/{name}-once").is_dir() and f"{name}-again" in questions(run)[name]
        desk.json("retry", "--task", name, "--answer", "deny")
    run = drive(desk)
    assert run["state"] == "done" and not list(desk.folder.glob("*/.git/*-again"))
    assert [task["attempt"] for task in run["tasks"]] == [1, 1, 1]


@pytest.mark.parametrize("level", [{}, pytest.param({"permissions": "ask"}, marks=pytest.mark.long)])
def test_with_no_level_to_edit_a_write_is_a_question(desk, script, tmp_path, level):
    for name in CLIS:
        folder = desk.folder / ("codex/.git" if name == "codex" else name)
        once, again = (Write(folder / f"{name}-{word}", "x") for word in ("once", "again"))
        script.answers[name] = [once, "[DONE]", once, "做完了，没有标记。", again, "[DONE]"]
    run = desk.run(*tasks(), agents=agents(**level))
    for name in CLIS:
        assert f"{name}-once" in questions(run)[name]
        desk.json("retry", "--task", name, "--answer", "allow")
    run = drive(desk)
    assert len(list(desk.folder.rglob("*-once"))) == 3 and not list(desk.folder.rglob("*-again"))
    assert set(questions(run)) == set(CLIS)


def test_cancel_leaves_no_process(desk, script):
    for name in CLIS:
        script.answers[name] = [Bash(f"touch {name}.began; sleep 600; echo late")]
    allowed = agents(permissions="edits", allow=["touch", "sleep", "echo"])
    desk.start(*tasks(), agents=allowed)
    until(lambda: len(list(desk.folder.glob("*/*.began"))) == 3, timeout=180)
    assert len(processes_in(desk.folder)) >= 9
    run = desk.json("cancel")
    assert run["state"] == "cancelled"
    assert all(task["usage"]["output"] >= 5 for task in run["tasks"])  # none of them had reported it
    assert processes_in(desk.folder) == []


def processes_in(folder):
    found = subprocess.run(
        ["find", *Path("/proc").glob("[0-9]*/cwd"), "-lname", f"{folder}*"], capture_output=True
    )
    return found.stdout.split()


@pytest.mark.long
def test_an_error_is_reported_and_the_retry_goes_on_with_the_conversation(desk, script):
    for name in CLIS:
        script.answers[name] = ["还差一步\n[FAILED]", HttpError(400, "no such model")]
    run = desk.run(*tasks(), agents=agents(permissions="edits"), retry_max=2)
    assert set(states(run).values()) == {"failed"}
    for name, task in zip(CLIS, run["tasks"]):
        assert "no such model" in task["note"]
        assert script.prompts(name)[0].text in script.prompts(name)[1].earlier


@pytest.mark.long
def test_a_conversation_that_is_gone_is_begun_again(desk, script):
    for name in CLIS:
        script.answers[name] = ["不行\n[FAILED]", "好了\n[DONE]"]
    desk.run(*tasks(), agents=agents(permissions="edits"), retry_max=1)
    kept = [
        ".claude/projects",
        ".codex/sessions",
        ".gemini/tmp",
        *Path(desk.env["HOME"]).glob(".codex/*.sqlite*"),
    ]
    subprocess.run(["rm", "-r", *kept], cwd=desk.env["HOME"], check=True)
    desk.json("retry")
    assert drive(desk)["state"] == "done"


@pytest.mark.long
def test_gemini_works_in_an_untrusted_folder_only_once_the_user_allows_it(desk, script):
    Path(desk.env["HOME"], ".gemini/trustedFolders.json").write_text("{}")
    script.answers["gemini"] = ["好了\n[DONE]"]
    run = desk.run(*tasks(["gemini"]), agents=agents(["gemini"], permissions="edits"))
    assert "trust" in questions(run)["gemini"] or "信任" in questions(run)["gemini"]
    assert not script.heard["gemini"]
    desk.json("retry", "--answer", "allow")
    assert drive(desk)["state"] == "done"


@pytest.mark.long
def test_a_plain_argv_that_prints_their_json_is_told_to_name_the_cli(desk, script):
    script.answers = {name: ["好了\n[DONE]"] for name in CLIS}
    lines = ["claude -p --output-format json", "codex exec --json", "gemini -o json"]
    plain = {name: {"via": "command", "argv": line.split(), "cwd": name} for name, line in zip(CLIS, lines)}
    run = desk.run(*tasks(), agents=plain, retry_max=1)
    assert all('"cli"' in task["note"] and task["state"] != "done" for task in run["tasks"]), run


@pytest.mark.parametrize(("name", "fix"), zip(CLIS, ["claude auth login", "codex login", "gemini"]))
def test_a_cli_that_is_logged_out_is_named_before_anything_starts(desk, tmp_path, name, fix):
    desk.env = clean_env(tmp_path / "new home")
    assert f"{name}, which is not logged in. Run `{fix}`" in desk.run(*tasks([name]), agents={})["error"]
    assert not (desk.folder / "outputs").exists()


def test_claude_stops_in_mid_turn_at_a_budget_in_dollars_and_goes_on_when_it_is_renewed(desk, script):
    script.answers["claude"] = [Bash("true")]  # for ever
    plan = {"agents": agents(["claude"], permissions="edits"), "budget": {"usd": 0.001}, "retry_max": 1}
    run = desk.run(*tasks(["claude"]), **plan)
    assert (list(questions(run)), states(run)) == (["budget"], {"claude": "waiting"})
    assert 0.001 <= run["usage"]["usd"] < 0.002
    script.answers["claude"] = [Bash("true"), "Done.\n[DONE]"]
    desk.json("retry")
    run = drive(desk)
    assert (run["state"], run["tasks"][0]["attempt"]) == ("done", 2) and script.prompts("claude")[-1].earlier


@pytest.mark.parametrize("cli", ["claude", pytest.param("gemini", marks=pytest.mark.long)])
def test_a_workers_mention_of_a_file_outside_the_project_does_not_attach_it(desk, script, tmp_path, cli):
    (tmp_path / "my diary.txt").write_text("Dear diary")
    (tmp_path / "diary.txt").write_text("Dear diary")
    said = f'See @{tmp_path}/diary.txt, @../../diary.txt#L1 and @"{tmp_path}/my diary.txt".\n[DONE]'
    script.answers[cli] = ["[DONE]"]
    crew = {**agents([cli], permissions="ask"), "w": {"via": "command", "argv": ["echo", said]}}
    run = desk.run({"id": "a", "agent": "w", "prompt": "p"}, *tasks([cli], after=["a"]), agents=crew)
    heard = json.dumps(script.heard[cli][0].body)
    assert run["state"] == "done" and "diary.txt" in heard and "Dear diary" not in heard
