"""A slice of the soak with nothing simulated: the real commands, supervisor and clock, and real workers."""

import json
import random
import sys
from pathlib import Path

import pytest

from soak.world import GATEWAY_TOKEN, KEY, REVIEWS

ACTOR = [sys.executable, "-BIS", str(Path(__file__).with_name("actor.py"))]
KINDS = {
    "plain": {"via": "command", "argv": ACTOR},
    "headless": {"via": "command", "cli": "claude", "argv": ACTOR},
}
HABITS = ("is-reviewed", "adds-a-remark", "is-broke", "prints-a-key", "hangs")


def plan(seed):
    conditional = [review["text"] for review in REVIEWS if review["meant"] == "conditional"]
    chance, agents, tasks = random.Random(seed), {}, []
    for kind, spec in KINDS.items():
        agents[f"{kind}-reviews"] = {**spec, "env": {"CONDITIONAL": chance.choice(conditional)}}
        for habit in HABITS:
            name = f"{kind}-{habit}"
            agents[name] = spec
            tasks.append({"id": name, "agent": name, "prompt": "Instruction."})
            tasks[-1].update(
                {"hangs": {"timeout": 6}, "is-reviewed": {"review": f"{kind}-reviews"}}.get(habit, {})
            )
    chance.shuffle(tasks)
    return {"goal": "Soak", "agents": agents, "tasks": tasks, "retry_max": 10}


@pytest.mark.heavy
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 10))])
def test_real_workers_with_bad_habits_give_true_results_costs_and_no_secrets(desk, seed):
    truth = desk.folder / "truth.jsonl"
    desk.env.update(TRUTH=str(truth), SERVICE_API_KEY=KEY, OPENCLAW_GATEWAY_TOKEN=GATEWAY_TOKEN)
    planned = plan(seed)
    run = desk.run(*planned.pop("tasks"), **planned)
    assert {question["key"] for question in run["questions"]} == {"plain-is-broke", "headless-is-broke"}
    (desk.folder / "topped-up").touch()
    desk.json("retry", run["run"])
    run = desk.json("run", run["run"])

    facts = [json.loads(line) for line in truth.read_text().splitlines()]
    assert run["state"] == "done"
    for task in run["tasks"]:
        version = ", version 2" if task["id"].endswith("reviewed") else ","
        assert f"The answer of {task['id']}{version}" in Path(task["result_path"]).read_text(encoding="utf-8")
    assert sum("was_broke" in fact for fact in facts) == len(KINDS)
    assert not any(fact.get("has_token") for fact in facts)
    shown = [
        json.dumps(run),
        desk.plain("log", run["run"]).stdout,
        Path(run["report"]).read_text(encoding="utf-8"),
    ]
    assert KEY not in "".join(shown) and "I used " in shown[-1]
    assert run["usage"]["input"] + run["usage"]["output"] == sum(fact.get("tokens", 0) for fact in facts)
