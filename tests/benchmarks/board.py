"""What `ask` and the live board cost, with the real Claude Code and a real terminal."""

import contextlib
import json
import statistics
import tempfile
import threading
import time
from pathlib import Path

from benchmarks.engine import cpu_share
from rigs.cli_model import Read
from rigs.person import Person
from rigs.terminals import terminals
from rigs.tools import until

ROUNDS = 15


@contextlib.contextmanager
def at_a_shell():
    with tempfile.TemporaryDirectory() as folder, terminals(folder) as rig, contextlib.redirect_stdout(None):
        person = Person(rig)
        person.commit({f"file{number}.txt": "text\n" for number in range(ROUNDS)})
        yield person


def one_question():
    def seconds(line):
        start = time.perf_counter()
        person.run(line).check_returncode()
        return time.perf_counter() - start

    with at_a_shell() as person:
        person.rig.model.answer = lambda heard: "Fine.\n[DONE]"
        pairs = [(seconds("claude -p 'Why?'"), seconds("baton ask claude 'Why?'")) for _ in range(ROUNDS)]
    bare, ours = map(statistics.median, zip(*pairs))
    figure = f"{ours - bare:.2f} s ({ours:.2f} s, {bare:.2f} s)"
    return [(f"What `ask` adds to `claude -p`, medians of {ROUNDS}", figure, "0.3 s", ours - bare <= 0.3)]


def tool_call_shown():
    """From the model's asking for the tool to its line in the terminal."""
    turns, asked = threading.Semaphore(0), []

    def answer(heard):
        turns.acquire(timeout=60)
        asked.append(time.time())
        return Read(f"file{len(asked) - 1}.txt") if len(asked) <= ROUNDS else "Fine.\n[DONE]"

    delays = []
    with at_a_shell() as person:
        person.rig.model.answer = answer
        person.sit_down()
        person.types("baton ask claude 'Look around'; echo status=$?")
        for number in range(ROUNDS):
            time.sleep(2 + number * 0.037 % 0.2)  # the driver is at its slowest polling by then
            turns.release()
            person.sees(f"file{number}.txt")
            delays.append(time.time() - asked[number])
        turns.release()
        person.sees("status=0")
    return [
        (
            f"A tool call to the board, slowest of {ROUNDS}",
            f"{max(delays):.2f} s",
            "0.5 s",
            max(delays) <= 0.5,
        )
    ]


def eight_agents():
    with at_a_shell() as person:
        rig = person.rig
        rig.model.answer = lambda heard: rig.held("Fine.\n[DONE]") if heard.tool_result else Read("file0.txt")
        spec = {"via": "command", "cli": "claude", "permissions": "ask"}
        agents = {f"agent{number}": spec for number in range(8)}
        plan = {
            "goal": "Look",
            "agents": agents,
            "tasks": [{"id": "a", "agent": list(agents), "prompt": "Go"}],
        }
        (person.project / "plan.json").write_text(json.dumps(plan))
        person.sit_down()
        person.types("baton run plan.json; echo status=$?")
        until(lambda: person.screen().count("file0.txt") == 8)
        shell = rig.tmux("display-message", "-p", "-t", person.pane, "#{pane_pid}").strip()
        share = cpu_share(int(Path(f"/proc/{shell}/task/{shell}/children").read_text()))
        rig.gate.set()
        person.sees("status=0")
    return [
        ("The driver with its board, over eight Claude Codes", f"{share:.2f}% of a core", "2%", share < 2)
    ]


def rows():
    return [*one_question(), *tool_call_shown(), *eight_agents()]
