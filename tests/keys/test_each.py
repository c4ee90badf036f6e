"""`each` and `copies`: a task for every item, shared by whoever is free."""

import pytest

from baton.base.errors import BatonError
from baton.core.control import answers, steering
from baton.core.plan.parse import parse_addition
from baton.core.plan.variables import filled
from baton.core.transport import ERROR
from baton.report.status import run_object
from rigs.scene import Scene, Talker

DONE = "Looked.\n[DONE]"
STUDY = {"id": "study", "agent": ["pm", "ops"], "each": {"from": "find"}, "prompt": "Study {{item}}."}
SUM = {"id": "sum", "after": ["study"]}


def listing(*items):
    return "\n".join(["These.", *(f"ITEM: {item}" for item in items), "[DONE]"])


def batch(each, **more):
    return {"id": "b", "agent": "pm", "each": each, "prompt": "Do {{item}}.", **more}


def shown(scene):
    tasks = run_object(scene.run, scene.engine.hooks)["tasks"]
    return {task["id"]: (task["item"], task["agent"], task["state"]) for task in tasks}


def finish(scene):
    while scene.run.open_attempts():
        scene.reply(scene.run.open_attempts()[0].task, DONE)


def test_the_items_that_a_task_finds_go_to_whoever_is_free(tmp_path):
    scene = Scene(tmp_path, "find", STUDY, SUM)
    assert "`ITEM: `" in scene.brief("find", 1) and list(shown(scene)) == ["find", "study", "sum"]
    scene.reply("find", listing("Notion", "语雀", "notion", "Coda"))
    scene.reply("study.2", DONE)
    assert list(shown(scene).items()) == [
        ("find", (None, "find", "done")),
        ("study.1", ("Notion", "pm", "running")),
        ("study.2", ("语雀", "ops", "done")),
        ("study.3", ("Coda", "ops", "running")),
        ("sum", (None, "sum", "waiting")),
    ]
    assert "Study 语雀." in scene.brief("study.2", 1)
    finish(scene)
    assert scene.run.state == "done" and all(item in scene.brief("sum", 1) for item in ("Notion", "Coda"))


def test_a_changed_list_redoes_what_changed_and_no_more(tmp_path):
    scene = Scene(tmp_path, "find", STUDY, SUM)
    scene.reply("find", listing("A", "B"))
    finish(scene)
    for items, sent in (("BC", ["study.3", "sum"]), ("CB", []), ("ABC", ["study.1", "sum"])):
        scene.do(steering.amend, "find", f"List {items}.")
        before = len(scene.puppet.sent)
        scene.reply("find", listing(*items))
        finish(scene)
        assert ([name for name, _ in scene.puppet.sent[before:]], scene.run.state) == (sent, "done")
        assert sorted(item for item, _, state in shown(scene).values() if item and state == "done") == sorted(
            items
        )


def test_amending_the_batch_redoes_every_item_with_the_new_words(tmp_path):
    scene = Scene(tmp_path, batch(["A", "B"]))
    finish(scene)
    scene.do(steering.amend, "b", "Price {{ item }}.")
    finish(scene)
    assert ["Price A." in scene.brief("b.1", 2), "Price B." in scene.brief("b.2", 2)] == [True, True]
    assert (scene.run.state, list(shown(scene))) == ("done", ["b.1", "b.2"])


@pytest.mark.parametrize("names", [[], ["b"]])
def test_retry_takes_up_only_the_items_that_failed(tmp_path, names):
    scene = Scene(tmp_path, batch([1, 2, 3]), retry_max=1)
    scene.show("b.1", ERROR, detail="400")
    finish(scene)
    assert scene.run.state == "failed"
    scene.do(answers.retry, names)
    finish(scene)
    assert (scene.run.state, scene.puppet.sent[3:]) == ("done", [("b.1", 2)])


def test_no_items_is_a_result(tmp_path):
    scene = Scene(tmp_path, "find", STUDY, SUM)
    scene.reply("find", "The market is empty.\nITEM: none\n[DONE]")
    assert "no items" in scene.result("study") and "The market is empty." in scene.result("study")
    assert "no items" in scene.brief("sum", 1)
    finish(scene)
    scene.do(steering.amend, "find", "Look abroad.")
    scene.reply("find", listing("A"))
    finish(scene)
    assert scene.run.state == "done" and "no items" not in scene.brief("sum", 2)


def test_a_list_without_item_lines_is_asked_for_them(tmp_path):
    scene = Scene(tmp_path, "find", STUDY)
    scene.reply("find", "Notion and Coda.\n[DONE]")
    assert "ITEM" in scene.puppet.briefs[-1] and scene.state("study") == "waiting"
    scene.reply("find", listing("Notion", "Coda"))
    assert [item for item, *_ in shown(scene).values()] == [None, "Notion", "Coda"]


@pytest.mark.parametrize(("answer", "count"), [("all", 51), ("first", 50)])
def test_a_long_list_from_a_worker_asks_the_user_first(tmp_path, answer, count):
    scene = Scene(tmp_path, "find", STUDY)
    scene.reply("find", listing(*range(51)))
    assert scene.asked() == {"study": "items"} and scene.engine.is_stuck()
    with pytest.raises(BatonError, match="--answer all"):
        answers.retry(scene.engine)
    scene.do(answers.cancel)
    scene.do(answers.retry)
    assert scene.asked() == {"study": "items"}
    scene.do(answers.retry, ["study"], answer)
    assert len(shown(scene)) == count + 1 and bool(scene.engine.hooks.notices()) == (count == 50)
    assert "has listed" not in scene.brief("study.1", 1)


def test_files_are_found_when_the_batch_starts_and_travel_as_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene = Scene(tmp_path / "outputs", "make", batch({"files": "**/*.csv"}, after="make", output="seen.md"))
    (tmp_path / "shops").mkdir()
    for name in ("shops/10.csv", "shops/2.csv", "shops/.own.csv", "shops/notes.txt"):
        (tmp_path / name).write_text(f"rows of {name}")
    (scene.engine.job("make").artifacts / "draft.csv").touch()
    scene.reply("make", DONE)
    assert [(task.item, task.output) for task in scene.run.work()[1:]] == [
        ("shops/2.csv", "seen.1.md"),
        ("shops/10.csv", "seen.2.md"),
    ]
    assert "rows of shops/2.csv" in scene.brief("b.1", 1) and str(tmp_path / "shops/2.csv") in scene.brief(
        "b.1", 1
    )


def test_each_item_passes_its_own_gates(tmp_path):
    scene = Scene(tmp_path, batch(["A", "B"], check=["ls", "{{item}}.md"], review="qa"))
    scene.reply("b.1", DONE)
    check = scene.engine.job("b.1.check")
    assert (check.spec["argv"], check.environment["BATON_ITEM"]) == (["ls", "A.md"], "A")
    scene.exit("b.1.check", 0)
    assert "Do A." in scene.brief("b.1.review", 1)


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (batch("find"), "must be a list of texts"),
        (batch({"from": "a", "files": "*"}), "must be a list of texts"),
        (batch({"from": "finder"}), "Did you mean 'find'"),
        (batch({"from": "find"}, output="{{item}}.md"), "only in `prompt` and `title`"),
        (batch({"from": "find"}, check=["ls", "{{item}}"]), "only in `prompt` and `title`"),
        (batch({"files": "*.csv"}, check=["sh", "-c", "wc {{item}}"]), "BATON_ITEM"),
        (batch({"files": "no-such/*.csv"}), "no folder"),
        (batch(list(range(10_000))), "under 10,000 items"),
    ],
)
def test_a_bad_batch_is_refused(tmp_path, task, message):
    with pytest.raises(BatonError, match=message):
        Scene(tmp_path, "find", task)


def test_an_added_batch_waits_for_consent_and_needs_item_lines(tmp_path):
    scene = Scene(tmp_path, "find", "other")
    scene.reply("find", listing("A"))
    scene.reply("other", DONE)
    with pytest.raises(BatonError, match="no `ITEM:` lines"):
        parse_addition([batch({"from": "other"})], scene.engine.transports, scene.run)
    plan = parse_addition({"tier": 2, "tasks": [STUDY]}, scene.engine.transports, scene.run)
    steering.add(scene.run, plan.tasks, plan.settings, plan.needs_consent)
    scene.settle()
    assert scene.asked() == {"consent": "consent"} and "study.1" not in scene.run.tasks
    answers.confirm(scene.run)
    scene.settle()
    assert scene.state("study.1") == "running"


def test_a_saved_plans_vars_leave_the_item_to_the_batch():
    assert filled({"vars": {"n": 7}, "goal": "{{n}} {{item}}"}, []) == {"goal": "7 {{item}}"}


@pytest.mark.parametrize(("copies", "most", "out"), [(3, 32, 3), (8, 2, 2)])
def test_copies_work_at_once_within_max_parallel(tmp_path, copies, most, out):
    agents = {"pm": {"via": "command", "copies": copies}}
    scene = Scene(
        tmp_path, batch(list("abcde")), agents=agents, max_parallel=most, puppet=Talker(process=True)
    )
    assert len(scene.run.open_attempts()) == out
    scene.reply("b.2", DONE)
    assert len(scene.run.open_attempts()) == out


def test_an_agent_with_one_conversation_has_no_copies(tmp_path):
    with pytest.raises(BatonError, match='cannot have "copies"'):
        Scene(tmp_path, "pm", agents={"pm": {"via": "pane", "copies": 2}})
