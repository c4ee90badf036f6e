"""A batch on the real coding CLIs, one of which meets its usage limit."""

import re
import time

import pytest

from rigs.cli_model import HttpError, cli_model
from rigs.clis import cli_env
from rigs.desk import Desk

RIVALS = ["语雀", "飞书文档", "石墨文档", "Notion"]


@pytest.mark.real
def test_claude_code_at_its_limit_hands_a_batch_to_codex(tmp_path):
    day = time.strftime("%Y-%m-%d", time.gmtime(time.time() + 2 * 86400))
    limit = f"You have reached your specified API usage limits. You will regain access on {day} at 00:00 UTC."

    def answer(heard):
        [rival] = re.findall("本项是：(.*)", heard.text)
        is_limited = heard.cli == "claude" and rival != RIVALS[0]
        return HttpError(400, limit) if is_limited else f"{rival}主打协作。\n[DONE]"

    desk = Desk(tmp_path)
    with cli_model(answer) as model:
        desk.env = cli_env(tmp_path / "home", model, [desk.folder])
        batch = {"id": "b", "agent": "claude", "each": RIVALS, "prompt": "调研 {{item}}", "fallback": "codex"}
        run = desk.run(
            batch,
            goal="逐个调研",
            agents={name: {"via": "command", "cli": name} for name in ("claude", "codex")},
        )
    assert run["state"] == "done", run
    assert [(task["item"], task["agent"], task["attempt"]) for task in run["tasks"]] == list(
        zip(RIVALS, ["claude", "codex", "codex", "codex"], [1, 2, 1, 1])
    )
