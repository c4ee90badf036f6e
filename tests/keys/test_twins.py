"""A batch after another over the same items."""

import pytest

from baton.base.errors import BatonError
from baton.core.control import answers, steering
from baton.core.plan.parse import parse_addition
from baton.core.transport import ERROR
from rigs.scene import Scene

TICKETS = ["A", "B", "C"]
TRIAGE = {"id": "triage", "each": TICKETS, "choices": ["bug", "feature"]}
FIX = {"id": "fix", "each": TICKETS, "when": {"triage": "bug"}}
STORY = {"id": "story", "each": TICKETS, "when": {"triage": "feature"}}


def finish(scene):
    while scene.run.open_attempts():
        name = scene.run.open_attempts()[0].task
        scene.reply(name, f"The result of {name}.\n[DONE]")


def done(scene, batch):
    return [task.item for task in scene.run.work() if task.group == batch and task.state == "done"]


def classify(scene, *choices):
    for number, choice in enumerate(choices, 1):
        scene.reply(f"triage.{number}", f"CHOICE: {choice}\n[DONE]")


def test_an_item_waits_for_its_twin_alone_and_fails_only_with_it(tmp_path):
    tests = {"id": "tests", "each": TICKETS, "after": "design"}
    scene = Scene(tmp_path, {"id": "design", "each": TICKETS}, tests, retry_max=1)
    scene.reply("design.1", "Use a queue.\n[DONE]")
    assert scene.state("tests.1") == "running" and "Use a queue." in scene.brief("tests.1", 1)
    scene.show("design.2", ERROR, detail="400")
    finish(scene)
    assert done(scene, "tests") == ["A", "C"] and "Use a queue." not in scene.brief("tests.3", 1)
    scene.do(answers.retry, ["design.2"])
    finish(scene)
    assert scene.run.state == "done" and [scene.run.tasks[f"tests.{n}"].attempt for n in "123"] == [1, 1, 1]


def test_both_follow_a_list_that_changes(tmp_path):
    design = {"id": "design", "each": {"from": "find"}}
    scene = Scene(tmp_path, "find", design, {**design, "id": "tests", "after": "design"})
    scene.reply("find", "ITEM: A\nITEM: B\n[DONE]")
    finish(scene)
    for items, sent in (("BC", ["design.3", "tests.3"]), ("AB", ["design.1", "tests.1"])):
        scene.do(steering.amend, "find", f"List {items}.")
        before = {task.id: task.attempt for task in scene.run.work()}
        scene.reply("find", "".join(f"ITEM: {item}\n" for item in items) + "[DONE]")
        finish(scene)
        assert [
            task.id for task in scene.run.work() if task.attempt > before.get(task.id, 0) and task.item
        ] == sent
        assert scene.run.state == "done" and sorted(done(scene, "tests")) == list(items)


def test_each_item_takes_the_branch_of_its_own_choice(tmp_path):
    scene = Scene(tmp_path, TRIAGE, FIX, STORY, {"id": "sum", "after": ["fix", "story"]})
    classify(scene, "bug", "feature", "bug")
    finish(scene)
    assert (scene.run.state, done(scene, "fix"), done(scene, "story")) == ("done", ["A", "C"], ["B"])
    assert all(name in scene.brief("sum", 1) for name in ("fix.1", "story.2", "fix.3"))
    assert "triage chose for each item. Taken: fix × 2, story × 1." in str(scene.engine.hooks.sections())

    scene.do(steering.amend, "triage.1", "Look again.")
    classify(scene, "feature")
    finish(scene)
    assert (scene.run.state, done(scene, "fix"), done(scene, "story")) == ("done", ["C"], ["A", "B"])


def test_a_batch_that_is_added_later_goes_by_the_choices_made(tmp_path):
    scene = Scene(tmp_path, TRIAGE)
    classify(scene, "bug", "feature", "feature")
    added = [{"agent": "fix", "prompt": "Fix {{item}}.", **FIX}]
    plan = parse_addition(added, scene.engine.transports, scene.run)
    steering.add(scene.run, plan.tasks, plan.settings, plan.needs_consent)
    scene.settle()
    finish(scene)
    assert (scene.run.state, done(scene, "fix")) == ("done", ["A"])


@pytest.mark.parametrize("each", [{}, {"each": ["A"]}])
def test_other_tasks_cannot_hang_on_a_batchs_choices(tmp_path, each):
    with pytest.raises(BatonError, match="the same `each`"):
        Scene(tmp_path, TRIAGE, {"id": "fix", "when": {"triage": "bug"}, **each})
