"""What comes first in a report, and what a summary leaves out."""

from baton.core.playbook import Playbook
from baton.core.store.model import Task
from baton.core.transport import ENDED
from baton.report.documents.content import gather
from baton.report.excerpts import excerpts
from rigs.puppet import Stage


def finish(stage, *names):
    for name in names:
        stage.time += 10
        stage.show(name, ENDED, reply=f"Words of {name}.\nVERDICT: PASS\n[DONE]")


def test_a_managers_last_word_opens_the_final_results_and_its_plan_does_not(tmp_path):
    stage = Stage(
        tmp_path,
        Task("plan", "pm", "Plan.", chore=True),
        Task("work", "dev", "Work.", ["plan"]),
        Task("more", "dev", "More."),
    )
    finish(stage, "more", "plan", "work")
    with stage.run.change():
        stage.run.add(Task("check-in", "pm", "Look.", chore=True))
    stage.settle()
    finish(stage, "check-in")
    content = gather(stage.run, Playbook(stage.run))
    assert [entry.task.id for entry in content.final] == ["check-in", "work", "more"]
    assert [entry.task.id for entry in content.earlier] == ["plan"]


def test_a_playbooks_gate_is_summed_up_once_under_its_task(tmp_path):
    stage = Stage(tmp_path, Task("work", "dev", "Work.", review={"by": "qa"}))
    with stage.run.change():
        stage.run.playbook_name = "any"
    finish(stage, "work", "work.review")
    text = excerpts(stage.run, 5500)
    assert text.count("## ") == 1 and "qa" in text


def test_a_vote_is_shown_without_its_label_for_code(tmp_path):
    stage = Stage(tmp_path, Task("vote", "pm", "Vote.", choices=["A", "B"]))
    stage.show("vote", ENDED, reply="Cheaper.\nCHOICE: A\n[DONE]")
    assert gather(stage.run, Playbook(stage.run)).final[0].result == "Cheaper.\nVote: A"
