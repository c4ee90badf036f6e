"""A scripted command worker. Its task's prompt holds a line `SCRIPT {json}` with a step for each attempt.

A step may have: gate (wait for that file), write (to the result file), say, err, exit, linger (a gate after
writing), echo. The last step repeats. Every start is appended to $WORKER_LOG.
"""

import json
import os
import re
import sys
import time


def wait_for(path):
    deadline = time.monotonic() + 300
    while path and not os.path.exists(path) and time.monotonic() < deadline:
        time.sleep(0.01)


def main():
    brief = sys.stdin.buffer.read().decode()
    attempt = int(os.environ["BATON_ATTEMPT"])
    start = {"task": os.environ["BATON_TASK"], "attempt": attempt, "brief": brief, "pid": os.getpid()}
    with open(os.environ["WORKER_LOG"], "a") as log:
        log.write(json.dumps({**start, "agent": os.environ["BATON_AGENT"], "parent": os.getppid()}) + "\n")
    steps = json.loads(re.search(r"^SCRIPT (.*)$", brief, re.M)[1])
    step = steps[min(attempt, len(steps)) - 1]
    wait_for(step.get("gate"))
    if "write" in step:
        with open(os.environ["BATON_RESULT"], "wb") as result:
            result.write(step["write"].encode())
    wait_for(step.get("linger"))
    sys.stdout.buffer.write(
        (brief if step.get("echo") else step.get("say", "") * step.get("times", 1)).encode()
    )
    sys.stderr.write(step.get("err", ""))
    sys.exit(step.get("exit", 0))


main()
