"""Nothing made for a rejected attempt, a replaced instruction or an earlier run passes for new work."""

import pytest

from baton.base.errors import BatonError
from baton.core.control import answers, steering
from baton.core.plan.inputs import Inputs
from baton.core.transport import ERROR, UNKNOWN
from baton.core.work import results
from baton.report import facts
from rigs.scene import Scene, Talker

DONE = "Made.\n[DONE]"


def make(scene, name, *files):
    for file in files:
        path = scene.engine.job(name).artifacts / file
        path.parent.mkdir(exist_ok=True)
        path.write_text(file)


def delivered(scene, name="a"):
    paths = results.artifacts(scene.run, scene.run.tasks[name])
    return [path.relative_to(scene.run.folder).as_posix() for path in paths]


@pytest.mark.parametrize("cause", ["review", "crash", "approval", "amend"])
def test_only_the_files_of_the_attempt_that_counts_are_delivered(tmp_path, cause):
    gate = {"review": {"review": "qa"}, "approval": {"approve": True}}.get(cause, {})
    scene = Scene(tmp_path, {"id": "a", **gate})
    make(scene, "a", "v1.pdf")
    if cause == "crash":
        scene.show("a", ERROR, detail="400")
    else:
        scene.reply("a", DONE)
    if cause == "review":
        scene.reply("a.review", "Wrong.\nVERDICT: FAIL\n[DONE]")
    elif cause == "approval":
        scene.do(answers.retry, ["a"], "Cheaper.")
    elif cause == "amend":
        scene.do(steering.amend, "a", "Other.")
    make(scene, "a", "v2.pdf")
    kept = scene.run.folder / "artifacts/a@attempt-1"
    assert delivered(scene) == ["artifacts/a/v2.pdf"] and (kept / "v1.pdf").exists()
    assert (str(kept) in scene.brief("a", 2)) == (cause != "amend")


def test_files_stay_where_they_are_across_the_agents_question(tmp_path):
    scene = Scene(tmp_path, "a")
    make(scene, "a", "half.csv")
    scene.reply("a", "Which currency?\n[BLOCKED]")
    scene.do(answers.retry, ["a"], "Euros.")
    assert delivered(scene) == ["artifacts/a/half.csv"] and "attempt-" not in scene.brief("a", 2)


@pytest.mark.parametrize("winner", [1, 2])
def test_an_agent_that_may_still_write_shares_no_folder_with_the_next_attempt(tmp_path, winner):
    scene = Scene(tmp_path, "a")
    first = scene.engine.job("a").artifacts
    scene.show("a", UNKNOWN)
    scene.settle(1801)
    make(scene, "a", "new.md")
    (first / "late.md").touch()
    scene.write("a", DONE, number=1) if winner == 1 else scene.reply("a", DONE)
    assert delivered(scene) == ["artifacts/a/late.md" if winner == 1 else "artifacts/a@attempt-2/new.md"]


def test_an_attempt_is_followed_the_way_it_was_sent(tmp_path):
    scene = Scene(tmp_path, "a", agents={"a": {"via": "command", "env": {"OLD": "1"}}})
    with scene.run.change():
        scene.run.agents = {"a": {"via": "pane"}}
    assert scene.engine.job("a").spec["via"] == "command"


@pytest.mark.parametrize("output", ["out/report.md", "out"])
def test_an_output_counts_only_if_this_attempt_wrote_it(tmp_path, output):
    file = tmp_path / "out/report.md"
    file.parent.mkdir()
    file.write_text("last month")
    scene = Scene(tmp_path / "runs", {"id": "a", "output": str(tmp_path / output)})

    def is_there():
        scene.reply("a", DONE)
        return results.output_exists(scene.run, scene.run.tasks["a"])

    assert is_there() is False and "was not written for it" in facts.warnings(scene.run)[0]
    scene.do(steering.amend, "a", "This month.")
    file.write_text("this month")
    assert is_there() is True
    scene.do(steering.amend, "a", "Next month.")
    assert is_there() is False


@pytest.mark.parametrize(
    ("output", "paths"),
    [
        ("review.md", ["review.pm.md", "review.qa.md"]),
        ("reviews/", ["reviews/pm", "reviews/qa"]),
        ("a table", ["a table", "a table"]),
    ],
)
def test_each_of_several_agents_gets_its_own_output(tmp_path, output, paths):
    scene = Scene(tmp_path, {"id": "a", "agent": ["pm", "qa"], "output": output})
    assert [task.output for task in scene.run.tasks.values()] == paths


def test_two_tasks_write_one_file_only_one_after_the_other(tmp_path):
    first, second = {"id": "a", "output": "plan.md"}, {"id": "b", "output": "./Plan.md"}
    with pytest.raises(BatonError, match="'a' and 'b' would both write"):
        Scene(tmp_path, first, second)
    assert Scene(tmp_path, first, {**second, "after": "a"}).state("a") == "running"


def test_files_past_the_limit_are_counted_and_all_travel_in_their_folders(tmp_path):
    scene = Scene(tmp_path, "a")
    names = ["en/index.html", "zh/index.html", *(f"{number}.html" for number in range(203))]
    make(scene, "a", *names)
    scene.reply("a", DONE)
    assert len(delivered(scene)) == 200 and "a made 205 files" in facts.warnings(scene.run)[0]
    assert set(Inputs("en", tmp_path).earlier("last:a", ())) == {
        f"inputs/{name}" for name in ("a.md", *names)
    }


def test_an_answer_about_the_old_instruction_is_not_in_the_new_brief(tmp_path):
    scene = Scene(tmp_path, "a")
    scene.reply("a", "Which market?\n[BLOCKED]")
    scene.do(answers.retry, ["a"], "The home market.")
    scene.do(steering.amend, "a", "Size the overseas market.")
    assert "home" not in scene.puppet.briefs[-1]


@pytest.mark.parametrize("votes", [True, False])
def test_a_late_vote_redoes_what_was_built_on_the_count(tmp_path, votes):
    vote = {"id": "v", "agent": ["pm", "qa"], "choices": ["A", "B"]}
    scene = Scene(tmp_path, vote, {"id": "b", "after": "v"}, retry_max=1, puppet=Talker(stoppable=True))
    scene.reply("v.pm", "CHOICE: A\n[DONE]")
    scene.do(steering.drop, "v.qa")
    scene.reply("b", DONE)
    scene.do(answers.retry, ["v.qa"])
    scene.reply("v.qa", "CHOICE: B\n[DONE]" if votes else "No.\n[FAILED]")
    assert (scene.state("b"), scene.run.tasks["b"].attempt) == (("running", 2) if votes else ("done", 1))
    assert ("B: qa" in scene.puppet.briefs[-1]) == votes


def test_accept_of_a_group_passes_over_its_dropped_member(tmp_path):
    scene = Scene(tmp_path, {"id": "a", "agent": ["pm", "qa"], "approve": True})
    scene.reply("a.pm", DONE)
    scene.reply("a.qa", DONE)
    scene.do(steering.drop, "a.qa")
    scene.do(answers.accept_all, ["a"])
    assert (scene.run.state, scene.state("a.qa")) == ("done", "cancelled")


def test_amending_a_dropped_task_brings_back_those_dropped_with_it(tmp_path):
    scene = Scene(tmp_path, "a", {"id": "b", "after": "a"})
    scene.do(steering.drop, "a")
    scene.do(steering.amend, "a", "Smaller.")
    scene.reply("a", DONE)
    assert scene.state("b") == "running"
