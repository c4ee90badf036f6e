"""The agent in every story. It knows its brief, and a step for each task from script.json in $STORY.

A task has one step, or a list with one for each attempt. A step may have: hold (wait for the file `go`),
files, artifacts, team (commands to give as a member of a team), say and exit.
With --pane it reads briefs as lines, and with --check it is a check, which gets no brief.
"""

import json
import os
import re
import select
import shlex
import subprocess
import sys
import time
from pathlib import Path

STORY = Path(os.environ["STORY"])


def usual_reply(task, brief):
    """A line of text, and one under each heading that the mission asks for."""
    headings = re.findall(r"`(## [^`]+)`", brief.partition("\n## Your role")[0])
    parts = [f"{heading}\nThe {heading[3:].lower()} of {task}." for heading in headings]
    return "\n".join([f"The result of {task}.", *parts, "[DONE]"])


def work(brief):
    task, attempt = re.match(r"\[baton:\w+:(.+?):(\d+)\]", brief).groups()
    own = {name: value for name, value in os.environ.items() if name.startswith("BATON_")}
    start = {"attempt": f"{task}-{attempt}", "cwd": os.getcwd(), "env": own, "flags": sys.argv[1:]}
    with open(STORY / "starts.jsonl", "a", encoding="utf-8") as log:
        print(json.dumps(start), file=log)
    step = json.loads((STORY / "script.json").read_bytes()).get(task, {})
    if isinstance(step, list):
        step = step[min(int(attempt), len(step)) - 1]
    give_up = time.monotonic() + 300
    while step.get("hold") and not (STORY / "go").exists() and time.monotonic() < give_up:
        time.sleep(0.02)
    artifacts = {Path(own["BATON_ARTIFACTS"], name): text for name, text in step.get("artifacts", {}).items()}
    for name, text in {**step.get("files", {}), **artifacts}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())
    for words in step.get("team", ()):
        prefix = re.search(r"`([^`]+ team as [^`]+?) (?:status|tell)\b", brief)[1]
        subprocess.run([*shlex.split(prefix), *words], check=True, stdout=subprocess.DEVNULL)
    sys.stdout.buffer.write(step.get("say", usual_reply(task, brief)).encode() + b"\n")
    return step.get("exit", 0)


def read_message():
    """The lines that arrive together."""
    print("> ", end="", flush=True)
    data = os.read(0, 65536)
    while data and select.select([0], [], [], 0.5)[0]:
        data += os.read(0, 65536)
    return data.decode()


if "--check" in sys.argv:
    sys.exit(work("[baton:check:{BATON_TASK}.check:{BATON_ATTEMPT}]".format(**os.environ)))
if "--pane" not in sys.argv:
    sys.exit(work(sys.stdin.buffer.read().decode()))
while message := read_message():
    print(f"Noted: {message.strip()}") if not message.startswith("[baton:") else work(message)
