"""Every command in the READMEs, SKILL.md and install.md, given to a shell as it is written.

Only placeholders are filled in. The reader has several agents and a workspace, and no gateway is up.
The lines that need a coding CLI's model are in tests/cli/test_real_ask.py.
"""

import json
import re
import subprocess
from pathlib import Path

import pytest

from baton import VERSION
from baton.cli.orchestrate import COMMANDS
from released.stories import COMMANDS as SCRIPTED
from released.stories import GOLDEN, task
from released.user import User
from rigs.bundle import NAME, bundle_files, copy_files, source_files
from rigs.manual import blocks
from rigs.registry import registry
from rigs.tools import REPO, TOOLS, as_installed, clean_env, until

pytestmark = pytest.mark.real

ORCHESTRATE = "python3 {baseDir}/scripts/orchestrate.py"


def commands(page):
    """The lines of `sh` blocks (a heredoc is one), and code spans that give a program or a verb arguments."""
    found = []
    pieces = re.findall(r"(?s)```(\w*)\n(.*?)```|`([^`\n]+)`", (REPO / page).read_text(encoding="utf-8"))
    for language, block, span in pieces:
        program, _, arguments = span.partition(" ")
        if language == "sh":
            found += [match[0] for match in re.finditer(r"(?s)[^\n]*<<'(\w+)'.*?\n\1|[^\n]+", block)]
        elif arguments and program in COMMANDS:
            found.append(f"{ORCHESTRATE} {span}")
        elif arguments and program in ("python3", "openclaw", "clawhub", "npx") and span != ORCHESTRATE:
            found.append(span)
    return list(dict.fromkeys(re.sub(r"\s+# .*", "", command) for command in found))


class Reader:
    def __init__(self, user, hub):
        self.user, self.hub, self.state = user, hub, Path(user.env["HOME"], ".openclaw")
        self.checkout = copy_files(source_files(), user.folder.parent / "baton")
        self.workspace = self.state / "workspace"
        self.workspace.mkdir(parents=True)
        entries = {"main": {"workspace": str(self.workspace)}, "pm": {}, "architect": {}, "sec": {}}
        agents = {
            "defaults": {"systemAgent": {"agentId": "main"}},
            "ownership": "explicit",
            "entries": entries,
        }
        config = {"gateway": {"mode": "local", "port": user.port}, "agents": agents}
        (self.state / "openclaw.json").write_text(json.dumps(config))
        path = f"{user.env['HOME']}/.local/bin:{clean_env(user.env['HOME'])['PATH']}"
        self.env = {**as_installed(user.env), **hub.env, "PATH": path, "BATON_TEST_TOOLS": str(TOOLS)}
        self.env["PYTEST_ADDOPTS"] = (
            "tests/core/step/test_scheduler.py"  # or tests/run.py would run this test
        )

    def types(self, command, folder, statuses=(0,), stdin="", **values):
        for placeholder, value in values.items():
            command = re.sub(rf"\{{{placeholder}\}}|\b{placeholder}\b(?!\.md)", str(value), command)
        command = command.replace("npx clawhub@latest", "clawhub")  # npm's registry is out of reach
        options = {"env": self.env, "cwd": folder, "input": stdin, "timeout": 300}
        done = subprocess.run(["bash", "-c", command], capture_output=True, encoding="utf-8", **options)
        assert done.returncode in statuses and "Traceback" not in done.stderr, (
            command,
            done.stdout,
            done.stderr,
        )
        return done.stdout

    def commits(self):
        for words in (["init", "-q"], ["add", "-f", "."], ["commit", "-m", "Baton"]):
            self.user.git("-C", self.checkout, *words)

    def installed(self):
        """The copies of the skill where OpenClaw looks for the main agent's."""
        places = (self.state / "skills" / NAME, self.workspace / "skills" / NAME)
        return [place for place in places if (place / "scripts/orchestrate.py").exists()]


@pytest.fixture
def reader(tmp_path):
    with User(tmp_path) as user, registry() as hub:
        yield Reader(user, hub)


def test_the_readmes(reader):
    assert commands("README.zh-CN.md") == commands("README.md")
    reader.commits()
    lines = [command for command in commands("README.md") if not command.startswith("baton ask")]
    printed = "".join(reader.types(command, reader.checkout) for command in [*lines, "baton --version"])
    assert "report.md" in printed and " passed" in printed and reader.installed()


def is_install(command):
    return " install " in command


OTHER_WAYS = [line for line in commands("references/install.md") if line not in commands("README.md")]


@pytest.mark.parametrize("command", list(filter(is_install, OTHER_WAYS)))
def test_each_way_to_install(reader, command):
    reader.commits()
    reader.types(command, reader.checkout, PATH="../baton", URL=reader.checkout.as_uri())
    assert reader.installed()


def test_linking_checking_and_publishing(reader):
    copy_files(source_files(), reader.state / "skills" / NAME)
    lines = [command for command in commands("references/install.md") if not is_install(command)]
    printed = "".join(reader.types(command, reader.checkout) for command in lines)
    assert re.search(r"ready.*baton-", printed) and f"Baton {VERSION}" in printed
    for host in (".claude", ".agents"):
        assert Path(reader.env["HOME"], host, "skills", NAME, "SKILL.md").is_file()
    assert f"--version {VERSION}" in commands("references/install.md")[-1]
    assert sorted(reader.hub.published) == sorted(bundle_files())


def test_checking_the_config(reader):
    command = commands("references/agent_to_agent.md")[0]
    assert "Open: main -> pm" in reader.types(command, reader.checkout, (0, 1))


STORY = {"docs/stories/1.1.export.md": "# Story 1.1: Export\n\nStatus: Done\n"}
# For each playbook: the file that its page says to fill in, what goes there, and what the agents then do.
PLAYS = {
    "project": (
        "~/shop/docs/project-brief.md",
        "# Brief\nA library that exports orders.",
        {
            "1-pm": {"files": {"docs/prd.md": "# PRD"}},
            "2-architect": {"files": {"docs/architecture.md": "# Architecture"}},
            "4-po": {"files": {"docs/shards/epic-1.md": "1.1"}},
            "5-sm": {"say": "🎯 HANDOFF TO qa: *review 1.1\n[DONE]", "files": STORY},
        },
    ),
    "team": (
        "~/shop/spec.md",
        blocks("references/team.md", "markdown")[0],
        {
            "pm-shop.plan": {"team": [["add", "csv", "Export"], ["hire"]]},
            "shop.csv": {"files": {"a.js": "1"}},
        },
    ),
    "room": (
        "war-rooms/shop/BRIEF.md",
        "# Brief\n\n## Project\nUsed books.\n\n" + blocks("references/room.md", "markdown")[0],
        {"wave-0": {"say": "People do buy used books.\nVERDICT: PASS\n[DONE]"}},
    ),
}


@pytest.mark.parametrize("name", PLAYS)
def test_the_steps_of_a_playbook_lead_to_its_end(reader, name):
    """The page's commands, with `--agents` added so that scripted workers play the roles."""
    user, home, (path, text, script) = reader.user, Path(reader.env["HOME"]), PLAYS[name]
    user.write("script.json", script)
    user.write("agents.json", SCRIPTED)
    user.write(home / "code/shop/.gitignore", ".env")
    user.write(home / "code/shop/.env", "PORT=1")
    reader.types("git init -q && git add . && git commit -qm Begin", home / "code/shop")
    for program in ("npm", "pytest"):
        user.write(home / ".local/bin" / program, "#!/bin/sh\n")
        (home / ".local/bin" / program).chmod(0o755)

    values = {"baseDir": reader.checkout, "SESSION": "agent:main:main", "LEVEL": "edits"}
    init, *steps, status = blocks(f"references/{name}.md", "sh")[0].splitlines()
    reader.types(init, user.folder, **values)
    user.write(path.replace("~", str(home)), text)
    for step in steps:
        reader.types(f"{step} --agents agents.json", user.folder, (0, 1), **values)
    until(lambda: user.checks_status("so far")["state"] != "running", 240)
    assert json.loads(reader.types(f"{status} --json", user.folder, **values))["state"] == "done"


def run_for(command, user):
    """A run whose task `prd` is in the state that the command is meant for."""
    verb = command.split()[2]
    ending = {"accept": "[DONE]", "retry": "[BLOCKED]" if "--answer" in command else "[FAILED]"}.get(verb)
    tasks = [task("prd", "pm", **({"approve": True} if verb == "accept" else {})), task("api", "architect")]
    user.write("plan.json", {"goal": "Review the login", "retry_max": 1, "tasks": tasks})
    user.runs("start", "start", "plan.json", "--from", "main", "--openclaw-version", "2026.9.6")
    if ending:
        user.write(user.run / "results/prd-1.md", f"Some words.\n{ending}\n")
        user.runs("wait", "wait", "--timeout", "0")
    return user.run


@pytest.mark.parametrize("command", commands("SKILL.md"), ids=lambda text: text.split("/")[-1][:50])
def test_each_command_of_the_skill(reader, command):
    user, values = reader.user, {"SESSION": "agent:main:main", "TASK": "prd", "NAME": "shop"}
    values.update(baseDir=reader.checkout, DIR="shop", FILE="spec.md")
    if " RUN" in command:
        values["NAME"] = "sec"
        values["RUN"] = run_for(command, user)
    if "room next" in command:
        GOLDEN["room"].begin(user)
        GOLDEN["room"].finish(user)
    more = json.dumps({"tasks": [task("sec", "sec")]})
    assert reader.types(command, user.folder, (0, 1) if ".py" in command else (0,), more, **values)
