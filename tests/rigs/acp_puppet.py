"""An ACP agent that does as a file says, however wrong that is: `acp_puppet.py FOLDER`.

FOLDER/script.json has `turns`, a list of steps for each prompt in order, and may replace the `greeting` or
the `session`. With `needs_login` it wants `authenticate` first.
All that the agent receives is added to FOLDER/heard.jsonl.
"""

import json
import os
import subprocess
import sys
import time

FOLDER = sys.argv[1]
with open(f"{FOLDER}/script.json") as file:
    SCRIPT = json.load(file)
KINDS = ("allow_always", "allow_once", "reject_always", "reject_once")


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    line = sys.stdin.readline() or sys.exit()
    with open(f"{FOLDER}/heard.jsonl", "a") as file:
        file.write(line)
    return json.loads(line)


def update(kind, /, session="s1", **fields):
    send(method="session/update", params={"sessionId": session, "update": {"sessionUpdate": kind, **fields}})


def request(method, **params):
    send(id=f"{method}#{time.monotonic()}", method=method, params={"sessionId": "s1", **params})


def chunk(kind):
    return lambda text, more={}: update(kind, content={"type": "text", "text": text}, **more)


def ask(call, kinds=KINDS):
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in kinds]
    request("session/request_permission", toolCall={"toolCallId": "t1", **call}, options=options)


def note(path, value):
    with open(path, "w") as file:
        file.write(str(value))


def wait_for(path):
    while not os.path.exists(path):
        time.sleep(0.01)


STEPS = {
    "say": chunk("agent_message_chunk"),
    "think": chunk("agent_thought_chunk"),
    "update": lambda kind, fields: update(kind, **fields),
    "ask": ask,
    "call": request,
    "listen": lambda count: [receive() for _ in range(count)],
    "print": lambda text: print(text, flush=True),
    "child": lambda path: note(path, subprocess.Popen(["sleep", "600"], start_new_session=True).pid),
    "await": wait_for,
    "sleep": time.sleep,
    "stamp": lambda path: note(path, time.time()),
    "exit": sys.exit,
}


def take_turn(steps):
    """Gives the answer to the prompt."""
    for verb, *values in steps:
        if verb in ("result", "error"):
            return {verb: values[0]}
        STEPS[verb](*values)
    return {"result": {"stopReason": "end_turn"}}


while True:
    message = receive()
    method = message.get("method")
    if method == "initialize":
        greeting = {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
        send(id=message["id"], result={**greeting, **SCRIPT.get("greeting", {})})
    elif method == "authenticate":
        SCRIPT.pop("needs_login", None)
        send(id=message["id"], result={})
    elif SCRIPT.get("needs_login"):
        send(id=message["id"], error={"code": -32000, "message": "Authentication required"})
    elif method == "session/prompt":
        with open(f"{FOLDER}/heard.jsonl") as file:
            number = file.read().count('"session/prompt"')
        send(id=message["id"], **take_turn(SCRIPT["turns"][number - 1]))
        take_turn(SCRIPT.get("afterwards", []))
    elif method and "id" in message:
        send(id=message["id"], result={"sessionId": "s1", **SCRIPT.get("session", {})})
        if method == "session/load":
            take_turn([["say", "An old answer.\n[DONE]"]])
