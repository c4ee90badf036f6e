"""How soon the end of an ACP turn is in the ledger, with the driver at its slowest polling."""

import statistics
from pathlib import Path

from baton.core.store.run import Run
from benchmarks.engine import fresh_desk
from rigs.acp_agents import AcpPuppet

TURNS = 40


def rows():
    with fresh_desk() as desk:
        names = [f"t{number}" for number in range(TURNS)]
        work = [[["sleep", 1 + number * 0.037 % 0.2], ["say", "[DONE]"]] for number in range(TURNS)]
        puppet = AcpPuppet(
            desk.folder, *([*steps, ["stamp", desk.gate(name)]] for steps, name in zip(work, names))
        )
        tasks = [{"id": name, "agent": "x", "prompt": "Go."} for name in names]
        done = desk.json("run", desk.plan(*tasks, agents={"x": puppet.spec}), timeout=600)
        assert done["state"] == "done"
        run = Run(Path(done["run"]))
        gaps = [run.attempts(name)[0].ended - float(Path(desk.gate(name)).read_text()) for name in names]
    slow = statistics.quantiles(gaps, n=20)[-1]
    return [(f"End of an ACP turn to its record, p95 of {TURNS}", f"{slow:.3f} s", "0.1 s", slow <= 0.1)]
