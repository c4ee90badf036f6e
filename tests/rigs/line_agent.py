"""A terminal agent that reads lines, for the `generic` profile.

It asks the scripted model of rigs/cli_model.py for each answer, so one callback scripts every kind of agent:

    {"via": "pane", "cli": "generic", "argv": line_agent(model)}

`heard.cli` is "generic", and `heard.body` has the agent's `cwd` and its `env` (the BATON_ variables).
`/clear` empties `heard.earlier` without asking the model. An `HttpError` makes the agent exit with status 1.
"""

import json
import os
import select
import subprocess
import sys
import urllib.request
from pathlib import Path


def line_agent(model):
    return [sys.executable, "-BS", __file__, model.url]


def read_message():
    """The lines that arrive together."""
    data = os.read(0, 65536)
    while data and select.select([0], [], [], 0.1)[0]:
        data += os.read(0, 65536)
    return data.decode()


def ask(url, entries):
    own = {name: value for name, value in os.environ.items() if name.startswith("BATON_")}
    body = json.dumps({"entries": entries, "cwd": os.getcwd(), "env": own}).encode()
    with urllib.request.urlopen(f"{url}/lines", body) as response:
        return json.load(response)


def use_tool(call):
    if "command" in call:
        return subprocess.getoutput(call["command"]) or "(no output)"
    Path(call["path"]).parent.mkdir(parents=True, exist_ok=True)
    Path(call["path"]).write_text(call["content"], encoding="utf-8")
    return "written"


def main(url):
    entries = []
    while print("> ", end="", flush=True) or (text := read_message()):
        if text.strip() == "/clear":
            entries.clear()
            continue
        entries.append(["user", text])
        while not isinstance(answer := ask(url, entries), str):
            entries.append(["tool", use_tool(answer)])
        print(answer)


if __name__ == "__main__":
    main(sys.argv[1])
