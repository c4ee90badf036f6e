"""Every command in the READMEs, SKILL.md and install.md, given to a shell as it is written.

Only placeholders are filled in. The reader has several agents and a workspace, and no gateway is up.
"""

import json
import re
import subprocess
from pathlib import Path

import pytest

from baton.cli.orchestrate import COMMANDS
from released.stories import GOLDEN, task
from released.user import User
from rigs.bundle import NAME, bundle_files, copy_files, source_files
from rigs.registry import registry
from rigs.tools import REPO, TOOLS, as_installed, clean_env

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
        elif arguments and program in ("python3", "openclaw", "clawhub") and span != ORCHESTRATE:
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
        path = clean_env(user.env["HOME"])["PATH"]
        self.env = {**as_installed(user.env), **hub.env, "PATH": path, "BATON_TEST_TOOLS": str(TOOLS)}
        self.env["PYTEST_ADDOPTS"] = (
            "tests/core/step/test_scheduler.py"  # or tests/run.py would run this test
        )

    def types(self, command, folder, statuses=(0,), stdin="", **values):
        for placeholder, value in values.items():
            command = re.sub(rf"\{{{placeholder}\}}|\b{placeholder}\b(?!\.md)", str(value), command)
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
    printed = "".join(reader.types(command, reader.checkout) for command in commands("README.md"))
    assert "report.md" in printed and " passed" in printed and reader.installed()


def is_install(command):
    return " install " in command


@pytest.mark.parametrize("command", list(filter(is_install, commands("references/install.md"))))
def test_each_way_to_install(reader, command):
    reader.commits()
    reader.types(command, reader.user.folder, PATH="../baton", URL=reader.checkout.as_uri())
    assert reader.installed()


def test_checking_and_publishing(reader):
    skill, printed = copy_files(source_files(), reader.state / "skills" / NAME), ""
    for command in commands("references/install.md"):
        if not is_install(command):
            statuses = (0, 1) if "check_config" in command else (0,)  # it warns that no gateway is up
            printed += reader.types(command, reader.checkout, statuses, SKILL=skill, ID="main")
    assert re.search(r"ready.*baton-", printed) and "architect" in printed
    assert sorted(reader.hub.published) == sorted(bundle_files())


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
