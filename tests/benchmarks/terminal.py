"""How fast Baton drives a real Claude Code in tmux."""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time

from benchmarks.engine import cpu_share
from rigs.terminals import terminals
from rigs.tools import SCRIPTS, TOOLS, until

ROUNDS = 11
TEXT = "Review the login page, then say what you would change and why. " * 3

# The peer's own send, as its terminal service calls it. The clock runs inside its process, so its
# start-up and its server cost it nothing, while Baton's figure includes starting Python.
PEER_SEND = """
import sys, time
from cli_agent_orchestrator.clients.tmux import TmuxClient
from cli_agent_orchestrator.providers.claude_code import ClaudeCodeProvider
client, provider = TmuxClient(), ClaudeCodeProvider("0000aaaa", "work", "claude")
start = time.perf_counter()
client.send_keys("work", "claude", sys.argv[1], enter_count=provider.paste_enter_count,
                 force_bracketed_paste=True, submit_delay=provider.paste_submit_delay)
print(time.perf_counter() - start)
"""


@contextlib.contextmanager
def claude():
    with tempfile.TemporaryDirectory() as folder, terminals(folder) as rig:
        yield rig, rig.open("claude")


def median_send(rig, pane, send, rounds=ROUNDS):
    """`send` returns the seconds that it took. Each text must reach the model once and whole."""
    seconds, before = [], len(rig.model.prompts)
    texts = [f"{TEXT}{before + number}" for number in range(rounds)]
    for text in texts:
        assert rig.detect(pane, "--wait", 60)["state"] == "idle"
        seconds.append(send(rig, pane, text))
        until(lambda text=text: text in rig.model.prompts)
    assert rig.model.prompts[before:] == texts
    return statistics.median(seconds)


def baton_send(rig, pane, text):
    start = time.perf_counter()
    assert rig.send(pane, text)["sent"]
    return time.perf_counter() - start


def peer_send(rig, pane, text):
    env = {**rig.env, "TMUX": f"{rig.tmux.socket},0,0"}
    return float(subprocess.check_output([TOOLS / "peer/bin/python", "-c", PEER_SEND, text], env=env))


def send_to_idle():
    with claude() as (rig, pane):
        seconds = median_send(rig, pane, baton_send)
    return [("Confirmed send to an idle Claude Code (median)", f"{seconds:.2f} s", "≤ 0.4 s", seconds <= 0.4)]


def beside_the_peer():
    with claude() as (rig, pane):
        ours, theirs = median_send(rig, pane, baton_send), median_send(rig, pane, peer_send, 5)
    figure = f"{theirs / ours:.1f}× faster ({ours:.2f} s against {theirs:.2f} s)"
    return [("One send, beside cli-agent-orchestrator (median)", figure, "≥ 5×", theirs / ours >= 5)]


def end_of_turn():
    """From the model's answer to the exit of the command that waited for it."""

    def by_detect_done(rig, pane):
        return rig.send(pane, TEXT)["sent"] and rig.detect(pane, "--wait", 60)["done"]

    def by_driver(rig, pane):
        plan = rig.plan({"dev": {"target": pane}}, {"id": "a", "agent": "dev", "prompt": TEXT})
        return rig.orchestrate("run", plan)["state"] == "done"

    rows = []
    with claude() as (rig, pane):
        # Long enough for a waiter to have slowed to its longest pause.
        rig.model.answer = lambda heard: time.sleep(3 + len(rig.model.heard) % 5 / 25) or "Fine.\n[DONE]"
        for name, wait in (("detect_done.py", by_detect_done), ("a driver", by_driver)):
            delays = []
            for _ in range(5):
                assert wait(rig, pane)
                delays.append(time.time() - rig.model.answered_at)
            delay = statistics.median(delays)
            rows.append((f"End of a turn seen by {name} (median)", f"{delay:.2f} s", "≤ 0.5 s", delay <= 0.5))
    return rows


def waiting_cost(cli="claude", seconds=40):
    with tempfile.TemporaryDirectory() as folder, terminals(folder) as rig:
        rig.model.answer = lambda heard: rig.held("Fine.\n[DONE]")
        names = [f"agent{number}" for number in range(8)]
        agents = {name: {"target": rig.open(cli, name), "cli": cli} for name in names}
        plan = rig.plan(agents, *({"id": name, "agent": name, "prompt": TEXT} for name in names))
        argv = [sys.executable, SCRIPTS / "orchestrate.py", "run", plan]
        with subprocess.Popen(argv, env=rig.env, cwd=rig.project, stdout=subprocess.DEVNULL) as driver:
            try:
                until(lambda: len(rig.model.prompts) == len(names))
                time.sleep(10)
                share = cpu_share(driver.pid, seconds)
                rig.gate.set()
                assert driver.wait(60) == 0
            finally:
                driver.kill()
    measure = f"A driver waiting on eight {cli} panes, with its tmux calls"
    return [(measure, f"{share:.2f}% of a core", "< 1%", share < 1)]


def rows():
    return [*send_to_idle(), *end_of_turn(), *beside_the_peer(), *waiting_cost()]
