"""Adding, amending, dropping and cancelling."""

import pytest

from baton.base.errors import BatonError
from baton.core.control import answers, steering
from baton.core.plan.parse import parse_addition
from baton.core.playbook import Playbook
from baton.core.transport import ERROR
from baton.report import history
from rigs.scene import Scene, Talker

B, C = {"id": "b", "after": ["a"]}, {"id": "c", "after": ["b"]}


def add(scene, value):
    plan = parse_addition(value, scene.engine.transports, scene.run)
    steering.add(scene.run, plan.tasks, plan.settings, plan.needs_consent)
    scene.settle()


def test_a_task_added_to_an_ended_run_builds_on_its_results(tmp_path):
    scene = Scene(tmp_path, "a")
    scene.reply("a", "The findings.\n[DONE]")
    add(scene, [{"agent": "sec", "prompt": "Look too.", "after": ["A"]}])
    assert (scene.run.state, scene.state("task-2")) == ("running", "running")
    assert "The findings." in scene.puppet.briefs[-1]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([{"id": "A", "agent": "x", "prompt": "p"}], "duplicate"),
        ([{"agent": "x", "prompt": "p"}, {"agent": "x", "prompt": "p", "after": ["z"]}], "no task"),
        ({"tasks": [{"agent": "a", "prompt": "p"}], "agents": {"a": {"via": "pane"}}}, "already reaches"),
    ],
)
def test_a_bad_addition_is_refused_whole(tmp_path, value, message):
    scene = Scene(tmp_path, "a")
    with pytest.raises(BatonError, match=message):
        add(scene, value)
    assert list(scene.run.tasks) == ["a"]


def test_only_the_added_tasks_wait_for_consent(tmp_path):
    scene = Scene(tmp_path, "a", B)
    add(scene, {"chosen_by": "model", "tasks": [{"id": "new", "agent": "sec", "prompt": "p"}]})
    scene.reply("a", "[DONE]")
    assert (scene.asked(), scene.state("b")) == ({"consent": "consent"}, "running")
    for names in (["new"], ["consent"], []):
        with pytest.raises(BatonError, match="consent"):
            answers.retry(scene.engine, names)
    scene.do(steering.amend, "new", "Other words.")
    assert scene.state("new") == "blocked"
    answers.confirm(scene.run)
    scene.settle()
    assert scene.state("new") == "running"


@pytest.mark.parametrize("is_whole_plan", [False, True])
def test_cancel_and_retry_do_not_stand_for_consent(tmp_path, is_whole_plan):
    scene = Scene(tmp_path, "a", B)
    if is_whole_plan:
        scene.run.ask("consent", "Agreed?")
    else:
        add(scene, {"tier": 2, "tasks": [{"id": "new", "agent": "sec", "prompt": "p"}]})
    scene.reply("a", "[DONE]")
    scene.do(answers.cancel)
    scene.do(answers.retry, ["b" if is_whole_plan else "new"])
    assert scene.asked() == {"consent": "consent"}
    assert scene.puppet.sent[-1] == ("a" if is_whole_plan else "b", 1)


def test_amend_withdraws_the_attempt_and_redoes_what_built_on_it(tmp_path):
    scene = Scene(tmp_path, "a", B, C, "other")
    (scene.run.artifacts_folder(scene.run.tasks["a"]) / "old.csv").touch()
    scene.reply("a", "Domestic.\n[DONE]")
    change = scene.do(steering.amend, "a", "Overseas.")
    assert change == (["a"], ["b"], ["b"])
    assert "Overseas." in scene.puppet.briefs[-1] and "Domestic" not in scene.puppet.briefs[-1]
    scene.write("b", "Built on the old one.\n[DONE]", number=1)
    scene.reply("a", "Abroad.\n[DONE]")
    assert (scene.puppet.sent[-1], scene.puppet.stopped) == (("b", 2), [("b", 1)])
    assert "Abroad." in scene.puppet.briefs[-1] and "Files" not in scene.puppet.briefs[-1]
    assert (
        "old instruction, whose result will not count: b"
        in history.change_lines(scene.run, "amend", change)[2]
    )


def test_an_amended_task_waits_for_a_process_that_could_not_be_stopped(tmp_path):
    scene = Scene(tmp_path, "a", puppet=Talker(process=True, stoppable=False))
    scene.do(steering.amend, "a", "Other.")
    assert scene.puppet.sent == [("a", 1)]
    scene.reply("a", "The old answer.\n[DONE]")
    assert (scene.state("a"), scene.puppet.sent[-1]) == ("running", ("a", 2))


def test_a_run_is_done_without_a_dropped_task_and_retry_passes_it_over(tmp_path):
    scene = Scene(tmp_path, "a", B, C, "other", retry_max=1)
    assert scene.do(answers.drop, "a") == (["a"], ["b", "c"], ["a"])
    scene.write("a", "Too late.\n[DONE]", number=1)
    scene.show("other", ERROR, detail="400")
    scene.do(answers.retry)
    scene.reply("other", "[DONE]")
    assert scene.run.state == "done" and "1 of 1 tasks done, 3 dropped" in scene.report()
    scene.do(answers.retry, ["a"])
    assert [scene.state(name) for name in "abc"] == ["running", "waiting", "waiting"]


def test_a_run_with_everything_dropped_is_not_done(tmp_path):
    scene = Scene(tmp_path, "a")
    scene.do(answers.drop, "a")
    assert scene.run.state == "cancelled"


def test_dropping_one_of_several_agents_lets_the_rest_go_on(tmp_path):
    scene = Scene(tmp_path, {"id": "a", "agent": ["pm", "qa"]}, B, retry_max=1)
    scene.reply("a.pm", "Mine.\n[DONE]")
    scene.show("a.qa", ERROR, detail="400")
    assert scene.run.state == "failed"
    scene.do(answers.drop, "a.qa")
    assert scene.state("b") == "running" and "a.qa" not in scene.puppet.briefs[-1]


def test_a_run_with_a_cancelled_task_is_never_done(tmp_path):
    scene = Scene(tmp_path, "a", "b", puppet=Talker(process=True))
    scene.do(answers.cancel)
    scene.do(answers.retry, ["a"])
    scene.reply("a", "[DONE]")
    assert scene.run.state == "cancelled"


class Broken(Playbook):
    def ending(self):
        raise UnicodeDecodeError("utf-8", b"\xff", 0, 1, "a note")


def test_cancel_ends_a_run_whose_playbook_is_broken(tmp_path):
    scene = Scene(tmp_path, "a", "b", puppet=Talker(process=True), playbook=Broken)
    assert answers.cancel(scene.engine) == []
    assert (scene.run.state, scene.puppet.stopped) == ("cancelled", [("a", 1), ("b", 1)])


def test_cancel_stops_the_workers_when_nothing_can_be_written(tmp_path):
    scene = Scene(tmp_path, "a", "b", puppet=Talker(process=True))
    scene.run.ledger._db.execute("PRAGMA query_only = ON")
    with pytest.raises(BatonError, match="workers are stopped, but"):
        answers.cancel(scene.engine)
    assert scene.puppet.stopped == [("a", 1), ("b", 1)]


def test_no_other_question_can_be_taken_for_a_tasks(tmp_path):
    scene = Scene(tmp_path, "paused")
    scene.reply("paused", "Which one?\n[BLOCKED]")
    answers.pause(scene.run)
    assert scene.asked() == {"run:paused": "paused", "paused": "blocked"}
    scene.do(answers.retry, ["paused"], "The first.")
    assert (scene.asked(), scene.state("paused")) == ({"run:paused": "paused"}, "waiting")
    scene.do(answers.retry, ["run:paused"])
    assert scene.state("paused") == "running"


def test_every_change_of_state_leaves_an_event(tmp_path):
    scene = Scene(tmp_path, "a", "b")
    scene.show("a", ERROR, detail="400")
    scene.reply("a", "[DONE]")
    events = history.events(scene.run, ["a"])
    assert [event["state"] for event in events if event["kind"] == "task"] == [
        "running",
        "waiting",
        "running",
        "done",
    ]
    assert "attempt a#1 failed (agent a): 400" in history.log_text(scene.run, events)


def test_a_question_about_the_whole_run_is_in_its_log(tmp_path):
    run = Scene(tmp_path, "a").run
    with run.change():
        run.ask("colour", "Red or blue?")
    assert [event.data["detail"] for event in run.ledger.events() if event.kind == "question"] == [
        "Red or blue?"
    ]
