"""Drivers killed at seeded points, and several drivers at once."""

import json
import os
import random
import signal
import sys
from pathlib import Path

import pytest

from baton.base.files import SCRIPTS
from baton.core.store.folders import find_run
from baton.driver.wiring import engine_for
from rigs.desk import report, task

KILLS_A_SEED = 10
SEEDS = [pytest.param(seed, marks=pytest.mark.heavy if seed else ()) for seed in range(20)]
EXPECTED = [("a", 1), ("b", 1), ("b", 2), ("c", 1), ("d", 1)]


def held_run(desk):
    """A run with a retry, a reply, a result file and two levels of dependents. Nothing is sent yet."""
    flaky = task("b", {"exit": 1}, {"write": "result of b\n[DONE]"})
    tasks = [task("a"), flaky, task("c", after=["a", "b"]), task("d", after=["c"], agent="a-agent")]
    run = find_run(desk.start(*tasks, tier=2)["run"])
    with run.change():
        run.unask("consent")
    run.ledger.close()
    return run.folder


def drive_and_die(folder, env, step):
    """Drive in a child that gets SIGKILL at the `step`th line that Baton runs. True if it got that far."""
    pid = os.fork()
    if pid:
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status != 0

    def count(frame, event, _):
        nonlocal step
        if not frame.f_code.co_filename.startswith(str(SCRIPTS)):
            return None
        step -= 1
        if not step:
            os.kill(os.getpid(), signal.SIGKILL)
        return count

    try:
        os.environ.update(env)
        engine = engine_for(find_run(str(folder)))
        sys.settrace(count)
        engine.drive(timeout=120)
        os._exit(0)
    finally:
        os._exit(1)


def assert_whole(desk, run):
    assert run["state"] == "done"
    assert sorted((start["task"], start["attempt"]) for start in desk.starts()) == EXPECTED
    assert [report(run).count(f"\nresult of {name}\n") for name in "abcd"] == [1, 1, 1, 1]
    assert len(list(Path(run["run"]).glob("report*.md"))) == 1
    os.unlink(desk.env["WORKER_LOG"])


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_scenario_duplicate_dispatch_a_killed_driver_loses_and_repeats_nothing(desk, seed):
    chance, kills = random.Random(seed), 0
    while kills < KILLS_A_SEED:
        folder = held_run(desk)
        while drive_and_die(folder, desk.env, chance.randrange(1, 1500 + 100 * kills)):
            kills += 1
        assert_whole(desk, desk.json("report", folder))


@pytest.mark.heavy
@pytest.mark.parametrize("round_", range(3))
def test_four_drivers_share_one_run(desk, round_):
    folder = held_run(desk)
    drivers = [desk.spawn(verb, folder, "--json") for verb in ("wait", "wait", "drive", "drive")]
    runs = [json.loads(driver.communicate(timeout=120)[0]) for driver in drivers]
    assert [run["state"] for run in runs] == ["done"] * 4
    assert_whole(desk, runs[0])
