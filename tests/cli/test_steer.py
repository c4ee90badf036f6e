"""Gates, steering, files and saved plans through the real commands."""

import json
import os
import stat
import subprocess
from pathlib import Path

import pytest

from rigs.desk import is_alive, report, states, task
from rigs.tools import REPO

pytestmark = pytest.mark.heavy


def shell(script, **spec):
    return {"via": "command", "argv": ["sh", "-c", script], **spec}


ECHO = shell('cat >"$BATON_ARTIFACTS/brief"; echo "Result of $BATON_TASK."; echo [DONE]')


def brief(run, index=-1):
    return Path(run["tasks"][index]["artifacts"][0]).read_text(encoding="utf-8")


def job(name, **fields):
    return {"id": name, "agent": name, "prompt": f"Do {name}.", **fields}


def test_a_check_runs_in_the_agents_folder_and_an_approval_notifies_once(desk):
    (desk.folder / "code").mkdir()
    dev = shell(
        'echo $BATON_ATTEMPT >tries; touch "$BATON_ARTIFACTS/图.png"; echo Built.; echo [DONE]', cwd="code"
    )
    check = ["sh", "-c", 'grep Built "$BATON_RESULT" && ls "$BATON_ARTIFACTS"/图.png && grep 2 tries']
    notify = ["sh", "-c", "(echo STATE $BATON_STATE; cat) >>notices; exit 3"]
    run = desk.run(job("dev", check=check, approve=True), agents={"dev": dev}, notify=notify)
    assert [verdict["passed"] for verdict in run["tasks"][0]["verdicts"]] == [False, True]
    assert desk.json("wait")["questions"][0]["kind"] == "approve"
    assert desk.json("accept", run["run"], "--task", "dev")["state"] == "done"
    run = desk.json("drive")
    notices = (desk.folder / "notices").read_text(encoding="utf-8")
    assert [line for line in notices.split("\n") if line.startswith("STATE")] == [
        "STATE needs_user",
        "STATE done",
    ]
    assert "Built." in notices and "exit status 3" in run["warnings"][0]
    assert [Path(path).name for path in run["tasks"][0]["artifacts"]] == ["图.png"]


def test_add_amend_drop_and_log(desk):
    run = desk.run(job("a"), job("b", after=["a"]), agents={"*": ECHO})["run"]
    more = {"agents": {"slow": shell("sleep 300")}, "tasks": [job("slow")]}
    assert "Added: slow" in desk.plain("add", run, "-", stdin=json.dumps(more)).stdout
    assert (
        "To be done again, as they built on it: b"
        in desk.plain("amend", run, "--task", "a", "--prompt", "海外").stdout
    )
    assert desk.plain("cancel", run, "--task", "slow").returncode == 0
    done = desk.json("wait")
    assert (done["state"], states(done)) == ("done", {"a": "done", "b": "done", "slow": "cancelled"})
    assert "海外" in brief(done, 0) and done["tasks"][1]["attempt"] == 2
    assert "amended" in [event["kind"] for event in desk.json("log")["events"]]


def test_inputs_and_earlier_results_are_kept_with_the_run(desk):
    (desk.folder / "需求.md").write_text("登录要快。", encoding="utf-8")
    first = desk.run(job("a"), agents={"*": ECHO}, inputs=["需求.md"])
    assert "登录要快。" in brief(first) and f"{first['run']}/inputs/需求.md" in brief(first)
    for reference in ("last:a", f"{Path(first['run']).name}:A"):
        second = desk.start(job("b", after=[reference]), agents={"*": ECHO}, tier=2)
    assert desk.json("prune", "--days", 0)["removed"] == [first["run"]]
    assert "Result of a." in brief(desk.json("run", second["run"], "--confirmed"))


def test_a_folder_of_inputs_keeps_its_shape_and_leaves_hidden_files_and_links(desk):
    for name in ("docs/a.md", "docs/api/a.md", "docs/.env", "docs/.git/config", "private.txt"):
        (desk.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (desk.folder / name).write_text(f"Text of {name}.")
    (desk.folder / "docs/link").symlink_to(desk.folder / "private.txt")
    run = desk.run(job("a", inputs=["docs/"]), agents={"*": ECHO})
    kept = sorted(str(path.relative_to(run["run"])) for path in Path(run["run"]).glob("inputs/**/*.*"))
    assert kept == ["inputs/docs/a.md", "inputs/docs/api/a.md"]
    assert "- docs/api/a.md: " in brief(run) and "Text of docs/api/a.md." in brief(run)
    assert "private" not in brief(run)
    (desk.folder / "empty").mkdir()
    assert "with no files" in desk.plain("run", desk.plan(job("a", inputs=["empty"]))).stderr


def test_vars_fill_in_numbers_and_may_have_chinese_names(desk):
    failing = shell("echo [FAILED]")
    plan = desk.plan(job("调研"), agents={"*": failing}, retry_max="{{次数}}", vars={"次数": 3})
    assert desk.json("run", plan, "--set", "次数=2")["tasks"][0]["attempt"] == 2


def test_an_agent_on_another_machine_gets_everything_in_its_brief(desk):
    (desk.folder / "long.txt").write_text("line\n" * 2000)
    agents = {"a": shell("echo Result of a.; echo [DONE]"), "far": {**ECHO, "files": False}}
    run = desk.run(job("a"), job("far", after=["a"], inputs="long.txt"), agents=agents)
    assert "line\n" * 1999 in brief(run) and "Result of a." in brief(run) and run["run"] not in brief(run)
    (desk.folder / "long.txt").write_bytes(b"\x89PNG\0")
    assert "cannot read files" in desk.plain("run", "plan.json").stderr


def test_no_link_leads_out_of_the_artifacts(desk):
    (desk.folder / "private.txt").write_text("x")
    links = 'cd "$BATON_ARTIFACTS"; ln -s "$OLDPWD" up; ln -s "$OLDPWD/private.txt" .; mkdir d; touch d/own'
    run = desk.run(job("a"), agents={"a": shell(f"{links}; echo [DONE]")})
    assert [Path(path).name for path in run["tasks"][0]["artifacts"]] == ["own"]


def test_a_saved_plan_takes_vars_as_text(desk):
    plan = desk.plan(
        job("a", prompt="{{topic}} for {{days}} days, {{date}}"),
        agents={"*": ECHO},
        vars={"topic": None, "days": 7},
    )
    assert "Pass --set topic=VALUE" in desk.plain("run", plan).stderr
    assert '"x" {{days}} \\1 a=b for 7 days, 20' in brief(
        desk.json("run", plan, "--set", 'topic="x" {{days}} \\1 a=b')
    )
    assert "{{date}}" in brief(desk.run(job("a", prompt="{{date}}"), agents={"*": ECHO}))


@pytest.mark.parametrize("name", sorted(path.name for path in (REPO / "templates/plans").iterdir()))
def test_the_plans_to_copy_run(desk, name):
    plan = json.loads((REPO / "templates/plans" / name).read_bytes())
    (desk.folder / "登录").write_text("A file to inspect.")
    needed = [f"--set={key}=登录" for key, default in plan["vars"].items() if default is None]
    agent = shell("echo Fine.; echo VERDICT: PASS; echo CHOICE: A; echo ITEM: one; echo [DONE]")
    (desk.folder / "plan.json").write_text(json.dumps({**plan, "agents": {"*": agent}}))
    assert desk.json("run", "plan.json", *needed)["state"] == "done"


def test_a_run_is_safe_from_the_git_commands_of_its_agents(desk):
    git = "git -c user.name=n -c user.email=n@example.test"
    subprocess.run(
        f"git init -q && {git} commit -q --allow-empty -m start", shell=True, cwd=desk.folder, env=desk.env
    )
    steps = f"git add -A; {git} commit -qm work; touch x; {git} stash -uq; git clean -fdq"
    tidy = shell(f"{steps}; git ls-files; echo [DONE]")
    run = desk.run(job("a"), job("b", after=["a"]), agents={"*": tidy})
    assert run["state"] == "done" and "\nplan.json\n" in report(run) and "ledger" not in report(run)
    assert stat.S_IMODE(os.stat(run["run"]).st_mode) == 0o700


def test_cancel_stops_the_workers_of_a_damaged_run(desk):
    run = desk.start(task("a", {"gate": desk.gate()}))
    worker = desk.started("a")["pid"]
    Path(run["run"], "ledger.db").write_bytes(b"garbage" * 999)
    assert "is damaged" in desk.plain("cancel").stderr
    assert not is_alive(worker)


def test_last_means_this_conversations_run_before_a_later_one_of_another_chat(desk):
    def run_from(chat, *tasks):
        plan = desk.plan(*tasks, agents={"*": ECHO})
        return desk.json("run", plan, "--from", f"agent:main:telegram:direct:{chat}")

    run_from(1, job("a", prompt="Alice's secret."))
    run_from(2, job("a", prompt="Bob's secret."))
    for chat, owner in ((1, "Alice"), (2, "Bob"), (3, "Bob")):
        run = run_from(chat, job("b", after=["last:a"]))
        assert f"{owner}'s secret." in Path(run["run"], "inputs/brief").read_text("utf-8")
