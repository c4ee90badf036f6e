"""Seeded random plans, with random luck, checked against what the scheduler promises."""

import random

import pytest

from baton.core.store.model import Task
from baton.core.transport import ENDED, ERROR
from rigs.puppet import Puppet, Stage


def random_tasks(chance):
    names = [f"t{number}" for number in range(chance.randint(1, 9))]
    tasks = [
        Task(name, chance.choice("wxyz"), "Go.", chance.sample(names[:at], min(at, chance.randrange(3))))
        for at, name in enumerate(names)
    ]
    return chance.sample(tasks, len(tasks))


def check_moment(run):
    out = run.open_attempts()
    agents = {attempt.agent for attempt in out}
    assert len(agents) == len(out) <= run.get("max_parallel")
    for task in run.tasks.values():
        is_free = all(run.tasks[needed].state == "done" for needed in task.after)
        assert is_free or not task.attempt
        if task.state == "waiting" and is_free:
            assert task.agent in agents or len(out) == run.get("max_parallel")


@pytest.mark.parametrize("seed", range(60))
def test_random_plans_keep_the_rules_and_end(tmp_path, seed):
    chance = random.Random(seed)
    tasks, limit = random_tasks(chance), chance.randint(1, 3)
    stage = Stage(tmp_path, *tasks, puppet=Puppet(), retry_max=limit, max_parallel=chance.randint(1, 4))
    run, succeeded = stage.run, set()
    while run.open_attempts():
        check_moment(run)
        name = chance.choice(run.open_attempts()).task
        if chance.random() < 0.6:
            succeeded.add(name)
            stage.show(name, ENDED, reply="[DONE]")
        else:
            stage.show(name, chance.choice([ENDED, ERROR]), reply="[FAILED]")
    assert len(set(stage.puppet.sent)) == len(stage.puppet.sent)
    assert run.state == ("done" if len(succeeded) == len(tasks) else "failed")
    for task in run.tasks.values():
        expected = "done" if task.id in succeeded else "failed" if succeeded >= set(task.after) else "skipped"
        assert task.state == expected
        assert task.attempt == limit if expected == "failed" else task.attempt <= limit
