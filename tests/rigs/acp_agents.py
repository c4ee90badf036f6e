"""ACP agents for tests: the real ones with a scripted model, and a puppet."""

import json
import os
import sys
import tempfile
from pathlib import Path

from rigs.clis import KEY, cli_env
from rigs.tools import TOOLS

PACKAGES = TOOLS / "acp/node_modules"


def agent_env(home, model, trusted=()):
    env = cli_env(home, model, trusted)
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model.url}/opencode", "apiKey": KEY},
        "models": {"opencode": {}},
    }
    opencode = {"provider": {"scripted": provider}, "model": "scripted/opencode", "autoupdate": False}
    return {
        **env,
        "PATH": os.pathsep.join([str(PACKAGES / ".bin"), env["PATH"]]),
        "OPENAI_BASE_URL": f"{model.url}/qwen",
        "OPENAI_API_KEY": KEY,
        "OPENAI_MODEL": "qwen",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_CONFIG_CONTENT": json.dumps(opencode),
    }


class AcpPuppet:
    """The spec of an acp_puppet.py with these turns, and what it has heard."""

    def __init__(self, folder, *turns, **script):
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        (self.folder / "script.json").write_text(json.dumps({"turns": turns, **script}))
        program = Path(__file__).with_name("acp_puppet.py")
        self.spec = {"via": "acp", "argv": [sys.executable, "-BIS", str(program), str(self.folder)]}

    def heard(self, method=None):
        log = self.folder / "heard.jsonl"
        messages = map(json.loads, log.read_text().split("\n")[:-1] if log.exists() else [])
        return [message for message in messages if method in (None, message.get("method"))]

    def prompts(self):
        return [message["params"]["prompt"][0]["text"] for message in self.heard("session/prompt")]

    def choices(self):
        """Its permission requests' answers."""
        outcomes = (message["result"]["outcome"] for message in self.heard() if "result" in message)
        return [outcome.get("optionId", outcome["outcome"]) for outcome in outcomes]
