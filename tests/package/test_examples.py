"""The manual's plans and code run, and what it shows is what Baton prints."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from baton.core.plan.agents import parse_agents
from baton.driver.wiring import Wiring
from rigs.bundle import bundle_files, copy_files
from rigs.desk import WORKER, task
from rigs.manual import PAGES, blocks
from rigs.repos import GIT_CONFIG
from rigs.script_job import begin
from rigs.stand_in import failure, prompt
from rigs.tools import SCRIPTS, until

# What the scripted models say in each README's chat. The tester's account is empty.
CHATS = {
    "README.md": {
        "goal": "Can 2.3 ship tomorrow?",
        "names": {"pm": "Product", "architect": "Architect", "qa": "QA"},
        "pm": "It can ship once the price is corrected.\n"
        "FLAG: The member page says $8, and the store charges $9.",
        "architect": "It cannot ship.\nFLAG: Migration 0042 cannot be rolled back.",
        "summary": "Not tomorrow. Migration 0042 cannot be rolled back, "
        "and fixing that takes about a day [F2].",
    },
    "README.zh-CN.md": {
        "goal": "2.3 明天能不能发",
        "names": {"pm": "产品经理", "architect": "架构师", "qa": "测试"},
        "pm": "改掉价格文案后可以发。\nFLAG: 会员页写的是 25 元，商店里却是 28 元。",
        "architect": "不能发。\nFLAG: 迁移脚本 0042 无法回滚。",
        "summary": "明天不能发：迁移脚本 0042 无法回滚，改完大约需要一天 [F2]。",
    },
}


@pytest.mark.parametrize("page", CHATS)
def test_the_readmes_answer_is_the_message_that_a_chat_gets(office, page):
    chat = CHATS[page]
    agents = [{"id": key, "name": name} for key, name in chat["names"].items()]
    office.configure(agents={"list": [{"id": "main", "default": True}, *agents]})
    job = begin(office, *chat["names"], goal=chat["goal"])
    job.shift()
    for name in ("pm", "architect"):
        office.finish(name, f"{chat[name]}\n[DONE]")
    until(lambda: job.shift() and [task.state for task in office.open().work()].count("done") == 2)
    office.gateway.show("qa", "failed", prompt(office.brief("qa")), failure("402 Insufficient Balance"))
    job.reply(job.spawned(), f"{chat['summary']}\n[DONE]")
    message = re.sub(r'MEDIA:"?(.*?)"?$', lambda line: f"📎 {Path(line[1]).name}", job.word()["notify"])
    assert f"{message}\n" in blocks(page, "text")


def shell(desk, script):
    """Its output, with the `baton` link on PATH and no terminal."""
    tools = desk.folder.parent / "bin"
    if not tools.exists():
        tools.mkdir()
        (tools / "baton").symlink_to(SCRIPTS / "orchestrate.py")
        desk.env["PATH"] = f"{tools}:{desk.env['PATH']}"
    options = {"cwd": desk.folder, "env": desk.env, "input": "", "encoding": "utf-8", "timeout": 120}
    return subprocess.run(["sh", "-c", script], stdout=subprocess.PIPE, **options).stdout


@pytest.mark.heavy
def test_the_walkthrough(desk):
    start, approve = blocks("references/walkthrough.md", "sh")
    events, brief, answer = blocks("references/walkthrough.md", "text")
    assert "awaits your approval" in shell(desk, start)
    shell(desk, approve)
    run, log = desk.json("report"), shell(desk, "baton log")
    assert (run["state"], run["answer"]) == ("done", answer.strip())
    assert all(line in log for line in events.splitlines())
    sent = Path(run["run"], "attempts/decide-1/brief.md").read_text(encoding="utf-8")
    assert sent.partition("]")[2].startswith(brief.partition("]")[2])


EXAMPLES = {
    f"{Path(page).stem}-{number}": json.loads(block)
    for page in PAGES
    for number, block in enumerate(blocks(page, "json"), 1)
}
# It has a line for whatever a brief may ask, and changes the file that its task is about.
OBLIGING = """
brief=$(cat)
case "$BATON_TASK" in fix | search.*) echo 1 >>export.js ;; docs) echo 1 >>README.md ;; esac
echo "It is in hand."
case "$brief" in *'`ITEM: `'*) printf 'ITEM: Acme\\nITEM: Globex\\n' ;; esac
case "$brief" in *'`VERDICT: PASS`'*) echo "VERDICT: PASS" ;; esac
echo "$brief" | sed -n 's/.*`CHOICE: `.*: \\([A-Za-z]*\\) |.*/CHOICE: \\1/p'
echo "[DONE]"
"""


@pytest.mark.parametrize("name", [name for name, example in EXAMPLES.items() if "agents" in example])
def test_each_spec_is_accepted(name):
    specs = EXAMPLES[name]["agents"]
    assert parse_agents(specs, Wiring({"cwd": ""})).keys() == specs.keys()


def run_example(desk, name):
    """In a repository named shop, with scripted agents in place of the plan's own and an npm that passes."""
    desk.folder = desk.folder.rename(desk.folder.with_name("shop"))
    Path(desk.env["HOME"], ".gitconfig").write_text(GIT_CONFIG)
    shell(desk, "touch export.js README.md && git init -q && git add . && git commit -qm Begin")
    (desk.folder.parent / "bin/npm").write_text("#!/bin/sh\n")
    (desk.folder.parent / "bin/npm").chmod(0o755)
    plan = desk.folder.parent / "plan.json"
    agents = {"*": {"via": "command", "argv": ["sh", "-c", OBLIGING]}}
    plan.write_text(json.dumps({**EXAMPLES[name], "agents": agents}))
    return desk.json("run", plan)


@pytest.mark.heavy
@pytest.mark.parametrize("name", [name for name, example in EXAMPLES.items() if "tasks" in example])
def test_each_plan_runs_to_its_answer(desk, name):
    run = run_example(desk, name)
    if [question["kind"] for question in run["questions"]] == ["approve"]:
        run = desk.json("accept")
    assert run["state"] == "done", run
    assert not any(run["abstentions"].values())


@pytest.mark.heavy
def test_a_plan_with_a_repository_ends_as_the_manual_shows(desk):
    def without_ids(text):
        return re.sub(r"\b[0-9a-f]{6,7}\b", "ID", text.replace(str(desk.folder), "/home/you/shop"))

    run_example(desk, "code-1")
    printed = without_ids(desk.plain("report").stdout)
    (shown,) = blocks("references/code.md", "text")
    assert [line for line in without_ids(shown).splitlines() if line not in printed] == []


@pytest.mark.heavy
def test_a_plan_key_and_a_cli_are_added_as_the_manual_shows(desk, tmp_path):
    key, cli = blocks("references/architecture.md", "python")
    scripts = copy_files(bundle_files(), tmp_path / "skill") / "scripts"
    (scripts / "baton/clis/acme").mkdir()
    for name, text in (("keys/deadline.py", key), ("clis/acme/acp.py", cli), ("clis/acme/__init__.py", "")):
        (scripts / "baton" / name).write_text(text)
    orchestrate = f"{sys.executable} {scripts}/orchestrate.py"

    desk.plan(task("a", deadline="Friday"))
    shell(desk, f"{orchestrate} run plan.json")
    assert "It is due on Friday." in desk.starts("a")[0]["brief"]

    desk.plan(task("b", agent="acme"), agents={"other": {"via": "command", "argv": WORKER}})
    assert "acme-cli" in shell(desk, f"{orchestrate} run plan.json 2>&1")  # it says what to install
