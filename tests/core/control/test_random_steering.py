"""Random plans and random commands. Whatever was done, the run can be finished, and on fresh results."""

import contextlib
import random
import re

import pytest

from baton.base.errors import BatonError
from baton.core.control import answers, steering
from baton.core.transport import ERROR
from rigs.scene import Scene, Talker

AGENTS = ["pm", "qa", "sec"]


def random_task(chance, earlier):
    task = {"id": f"t{len(earlier)}", "agent": chance.choice([*AGENTS, AGENTS[:2]])}
    task["after"] = [one["id"] for one in earlier if chance.random() < 0.4]
    return {**task, **chance.choice([{}, {}, {"approve": True}, {"review": {"by": "sec", "rounds": 1}}])}


def work(scene, attempt, chance=None):
    """An agent ends its turn: well, or as luck has it."""
    good = f"Result {attempt.task}#{attempt.number}.\nVERDICT: PASS\n[DONE]"
    bad = ["No.\n[FAILED]", "Which?\n[BLOCKED]", "Hmm.", "Bad.\nVERDICT: FAIL\n[DONE]", ""]
    reply = chance.choice([good] * 6 + bad) if chance else good
    scene.reply(attempt.task, reply) if reply else scene.show(attempt.task, ERROR, detail="400")


def steer(scene, chance):
    task = chance.choice(list(scene.run.tasks.values()))
    name = chance.choice([task.id, task.group or task.id])
    command = chance.choice(
        [
            (steering.amend, name, "Other words."),
            (steering.drop, name),
            (steering.drop, name),
            (answers.retry, [name]),
            (answers.retry, [name], "Like this."),
            (answers.retry, [name], "", True),
            (answers.retry,),
            (answers.accept_all, [name]),
            (answers.cancel,),
        ]
    )
    with contextlib.suppress(BatonError):
        scene.do(*command)


def finish(scene):
    """Do only what a status suggests, and bring back what the user dropped."""
    run = scene.run
    for _ in range(300):
        dropped = [task.id for task in run.work() if task.dropped and not task.dropped_with]
        if run.open_attempts():
            work(scene, run.open_attempts()[0])
        elif run.questions():
            question = run.questions()[0]
            scene.do(answers.retry, [question.key], (question.option_keys or ["Like this."])[0])
        elif dropped or run.state != "done":
            assert run.ended, "it waits for nothing"
            scene.do(answers.retry, dropped[:1])
        else:
            return
    pytest.fail("the run goes round in circles")


def check_fresh(scene):
    run = scene.run
    for task in run.work():
        assert task.state == "done"
        attempt = run.attempt_of(task)
        brief = scene.brief(task.id, attempt.clarifies or attempt.number)
        given = set(re.findall(r"^- (\S+) \(\w+\): \S+?-(\d+)(?:\.md|/reply.md)$", brief, re.M))
        assert {(name, int(number)) for name, number in given if name != task.id} == {
            (name, run.tasks[name].attempt) for name in task.after
        }


@pytest.mark.parametrize(
    "seed", [*range(8), *(pytest.param(n, marks=pytest.mark.heavy) for n in range(8, 40))]
)
def test_no_order_of_commands_leaves_a_run_with_no_way_on(tmp_path, seed):
    chance, tasks = random.Random(seed), []
    for _ in range(chance.randint(2, 5)):
        tasks.append(random_task(chance, tasks))
    scene = Scene(tmp_path, *tasks, retry_max=1, puppet=Talker(stoppable=chance.random() < 0.5))
    scene.run.ledger._db.execute("PRAGMA synchronous = OFF")
    scene.engine.write_report = lambda run, hooks: None
    for _ in range(30):
        if scene.run.open_attempts() and chance.random() < 0.6:
            work(scene, chance.choice(scene.run.open_attempts()), chance)
        else:
            steer(scene, chance)
    finish(scene)
    check_fresh(scene)
