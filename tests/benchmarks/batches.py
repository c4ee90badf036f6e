"""What `each` and `copies` save the main agent and the user, through the real scripts."""

import json
import os
import subprocess
import sys
import time

from benchmarks.engine import PEAK_MEMORY, fresh_desk
from rigs.tools import SCRIPTS

AGENTS = ["pm", "ops", "qa"]
GOAL, PROMPT = "巡检各门店今天的数据", "巡检{}：核对今天的销售、库存和投诉记录，有异常就写明。"


def plan_bytes():
    """Each plan is written as tightly as JSON allows, and must be accepted."""

    def size(desk, *tasks):
        text = json.dumps({"goal": GOAL, "tasks": tasks}, ensure_ascii=False, separators=(",", ":"))
        run = desk.json("start", desk.plan(*tasks, tier=2))
        assert run["state"] == "needs_user", run
        return len(text.encode())

    stores = [f"{number} 号店" for number in range(1, 25)]
    batch = {"id": "store", "agent": AGENTS, "prompt": PROMPT.format("{{item}}")}
    with fresh_desk() as desk:
        (desk.folder / "stores").mkdir()
        for number in range(200):
            (desk.folder / f"stores/{number}.csv").touch()
        one_by_one = (
            {"agent": AGENTS[at % 3], "prompt": PROMPT.format(name)} for at, name in enumerate(stores)
        )
        before = size(desk, *one_by_one)
        sizes = {
            "24 stores in a list": size(desk, {**batch, "each": stores}),
            "200 stores in a file pattern": size(desk, {**batch, "each": {"files": "stores/*.csv"}}),
        }
    return [
        (
            f"Bytes of a plan for {name}, against 24 tasks written out",
            f"{after / before:.2f} ({after}, {before})",
            "0.5",
            after <= before / 2,
        )
        for name, after in sizes.items()
    ]


def run_batch(count, script):
    """The seconds, the CPU seconds with those of the workers, and the driver's megabytes."""
    agent = {"via": "command", "argv": ["sh", "-c", f'{script}; echo "$BATON_ITEM is fine."; echo [DONE]']}
    batch = {"id": "b", "agent": "w", "prompt": "Look at {{item}}.", "each": list(range(count))}
    with fresh_desk() as desk:
        plan = desk.plan(batch, agents={"w": {**agent, "copies": 8}})
        driver = [sys.executable, SCRIPTS / "orchestrate.py", "run", plan]
        started, before = time.perf_counter(), os.times()
        kilobytes = subprocess.check_output(
            [*PEAK_MEMORY, *driver], env=desk.env, cwd=desk.folder, stderr=subprocess.DEVNULL
        )
        seconds, after = time.perf_counter() - started, os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return seconds, cpu, int(kilobytes) / 1024


def copies():
    seconds, _, _ = run_batch(200, "sleep 1")
    figure = f"{seconds / 25:.2f} times ({seconds:.1f} s)"
    return [("200 one-second items on 8 copies, against 25 s", figure, "1.15 times", seconds <= 25 * 1.15)]


def scale():
    (_, small, _), (_, large, megabytes) = run_batch(200, ":"), run_batch(2000, ":")
    figure = f"{large / small:.1f} times ({large:.1f} s, {small:.1f} s)"
    return [
        ("CPU for 2,000 items against 200", figure, "11 times", large <= 11 * small),
        ("Peak memory at 2,000 items", f"{megabytes:.0f} MB", "60 MB", megabytes < 60),
    ]


def rows():
    return [*plan_bytes(), *copies(), *scale()]
