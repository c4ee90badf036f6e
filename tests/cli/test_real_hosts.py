"""Claude Code and Codex load the installed skill, and run a plan through it. Only the model is scripted."""

import json
import re

import pytest

from rigs.bundle import NAME
from rigs.cli_model import Bash

pytestmark = pytest.mark.real

PLAN = {
    "goal": "Is the export safe?",
    "tasks": [{"id": "look", "agent": ["claude", "codex"], "prompt": "Is the export safe?"}],
}
HOSTS = {
    "claude": f"claude -p --allowedTools Bash,Read -- '/{NAME} Ask claude and codex'",
    "codex": f"codex exec --skip-git-repo-check -s danger-full-access '${NAME} Ask claude and codex'",
}


def start_command(skill_text, folder):
    """The command of step 4, as SKILL.md tells a model outside OpenClaw to change it."""
    line = re.search(r"(?m)^python3 .* start - .*$", skill_text)[0]
    line = line.replace("{baseDir}", folder).replace(" --from SESSION", "")
    return f"{line}\n{json.dumps(PLAN)}\nPLAN"


def texts(value):
    if isinstance(value, dict):
        value = list(value.values())
    return "\n".join(map(texts, value)) if isinstance(value, list) else str(value)


@pytest.mark.parametrize("host", HOSTS)
def test_a_host_runs_a_plan_with_the_coding_clis_as_its_agents(person, rig, host):
    def answer(heard):
        if heard.text.startswith("[baton:"):
            return f"{heard.cli} finds it safe.\n[DONE]"
        shown = texts(heard.body)
        if heard.tool_result is None:
            folder = re.search(rf"/[^\s<>]+/skills/{NAME}", shown)[0]
            return Bash(start_command(shown, folder))
        output = texts(json.loads(heard.tool_result))
        outputs.append(output)
        if session := re.search(r"running with session ID (\d+)", output):
            return Bash(f"python3 {person.skill}/scripts/orchestrate.py wait  # after {session[1]}")
        following = re.search(r"(?m)^Next: (\S+python.* wait .*)$", output)
        return Bash(following[1]) if following else f"Both agree.\n{output}"

    outputs = []
    (person.home / ".agents").mkdir()
    (person.home / ".agents/skills").symlink_to(person.skill.parent)
    person.commit({"export.py": "pass\n"})
    rig.model.answer = answer
    done = person.run(HOSTS[host])
    assert done.returncode == 0
    assert "claude finds it safe." in done.stdout and "codex finds it safe." in done.stdout
    assert not re.search("sessions_send|automations|MEDIA:|OpenClaw", "\n".join(outputs))
