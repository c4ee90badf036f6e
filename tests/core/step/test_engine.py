import pytest

from baton.base.errors import BatonError
from baton.core.control import answers
from baton.core.playbook import Playbook
from baton.core.store.model import Task
from baton.core.transport import ENDED, ERROR, NEEDS_PERSON, QUEUED, REFUSED, UNKNOWN, WORKING, Seen
from baton.replies.markers import ending
from rigs.puppet import Puppet, Stage

THEN = Task("then", "then", "Do then.", ["a"])


def test_a_half_written_file_is_not_done(tmp_path):
    stage = Stage(tmp_path, "a")
    stage.write("a", "First half")
    assert stage.state("a") == "running"
    stage.write("a", "First half, second half.\n[DONE]")
    assert stage.run.state == "done"


def test_a_brief_starts_with_its_tag_and_never_ends_with_a_marker(tmp_path):
    for lang in ("en", "zh"):
        stage = Stage(tmp_path, Task("a", "a", "Costs $result. Say [DONE]\n[DONE]"), lang=lang)
        brief = stage.brief("a", 1)
        assert brief.startswith(stage.run.attempts("a")[0].tag)
        assert "Costs $result." in brief
        assert ending(brief) is None


def test_the_prompt_said_back_is_no_result(tmp_path):
    stage = Stage(tmp_path, Task("a", "a", "Count the files.\n[DONE]"))
    stage.show("a", ENDED, reply="Count the files.\n[DONE]")
    assert stage.puppet.sent == [("a", 1), ("a", 2)]


def test_dependents_wait_for_a_working_agent_to_stop(tmp_path):
    stage = Stage(tmp_path, "a", THEN)
    stage.show("a", WORKING)
    stage.write("a", "[DONE]")
    assert (stage.state("a"), stage.state("then")) == ("running", "waiting")
    stage.show("a", ENDED)
    assert str(stage.run.result_path("a", 1)) in stage.brief("then", 1)


def test_a_file_without_a_marker_is_kept_with_the_reply_that_ends_it(tmp_path):
    stage = Stage(tmp_path, "a")
    stage.write("a", "The findings.")
    stage.show("a", ENDED, reply="Written. [DONE]")
    assert stage.run.result_of(stage.run.tasks["a"]).read_text() == "The findings.\n\nWritten. [DONE]"
    assert stage.run.result_path("a", 1).read_text() == "The findings."


def test_the_deadline_runs_from_when_the_agent_takes_the_task(tmp_path):
    puppet = Puppet()
    puppet.seen["a", 1] = Seen(QUEUED)
    stage = Stage(tmp_path, "a", puppet=puppet)
    stage.settle(1700)
    stage.show("a", WORKING)
    stage.settle(1700)
    assert stage.run.state == "running"


@pytest.mark.parametrize("status", [WORKING, QUEUED])
def test_a_slow_agent_is_a_question_and_not_a_retry(tmp_path, status):
    stage = Stage(tmp_path, "a")
    stage.show("a", status)
    stage.settle(1801)
    assert (stage.run.state, stage.puppet.sent) == ("needs_user", [("a", 1)])
    answers.retry(stage.engine)
    stage.settle(1700)
    assert (stage.run.state, stage.puppet.sent) == ("running", [("a", 1)])


def test_force_gives_up_on_an_attempt_that_is_still_out(tmp_path):
    stage = Stage(tmp_path, "a")
    with pytest.raises(BatonError, match="twice"):
        answers.retry(stage.engine, ["a"])
    answers.retry(stage.engine, ["a"], force=True)
    stage.settle()
    assert (stage.puppet.stopped, stage.puppet.sent) == ([("a", 1)], [("a", 1), ("a", 2)])


def test_scenario_silent_stall_gets_three_attempts_then_the_user_hears(tmp_path):
    stage = Stage(tmp_path, "a")
    for _ in range(3):
        stage.show("a", UNKNOWN)
        stage.settle(1801)
    assert (stage.run.state, len(stage.puppet.sent)) == ("failed", 3)
    assert stage.run.report_path.read_text().count("failed · 30m01s · No result") == 3


def test_a_late_result_ends_the_task_and_is_the_one_passed_on(tmp_path):
    stage = Stage(tmp_path, "a", THEN)
    stage.show("a", UNKNOWN)
    stage.settle(1801)
    stage.write("a", "Late but good.\n[DONE]", number=1)
    assert [one.outcome for one in stage.run.attempts("a")] == ["done", "superseded"]
    assert str(stage.run.result_path("a", 1)) in stage.brief("then", 1)


def test_a_retry_takes_a_result_that_came_after_the_last_failure(tmp_path):
    stage = Stage(tmp_path, "a", retry_max=1)
    stage.show("a", ERROR, detail="lost")
    stage.write("a", "It got there.\n[DONE]")
    answers.retry(stage.engine)
    stage.settle()
    assert (stage.run.state, stage.puppet.sent) == ("done", [("a", 1)])


def test_waiting_for_a_person_costs_no_attempt_and_no_time(tmp_path):
    stage = Stage(tmp_path, "a")
    stage.show("a", NEEDS_PERSON, detail="Allow rm?")
    stage.settle(90_000)
    assert [question[:2] for question in stage.run.questions()] == [("a", "Allow rm?")]
    stage.show("a", WORKING)
    stage.settle(1700)
    assert (stage.run.state, stage.puppet.sent) == ("running", [("a", 1)])


def test_a_refusal_costs_no_attempt(tmp_path):
    puppet = Puppet()
    puppet.seen["a", 1] = Seen(REFUSED, detail="forbidden")
    stage = Stage(tmp_path, "a", puppet=puppet)
    assert (stage.run.state, stage.run.tasks["a"].attempt, stage.run.attempts("a")) == ("needs_user", 0, [])


def test_a_rate_limit_holds_the_retry_back(tmp_path):
    stage = Stage(tmp_path, "a")
    stage.show("a", ERROR, detail="429", retry_after=60)
    stage.settle(59)
    assert stage.state("a") == "waiting"
    stage.settle(1)
    assert stage.state("a") == "running"


def test_cancel_names_the_agents_it_could_not_stop_and_keeps_results(tmp_path):
    stage = Stage(tmp_path, "a", "b", THEN)
    stage.run.result_path("a", 1).write_text("Just finished.\n[DONE]")
    assert answers.cancel(stage.engine) == ["b"]
    assert [task.state for task in stage.run.tasks.values()] == ["done", "cancelled", "cancelled"]
    assert "could not stop b" in stage.run.report_path.read_text()


def test_a_retry_after_cancel_waits_for_an_agent_that_was_not_stopped(tmp_path):
    stage = Stage(tmp_path, "a")
    answers.cancel(stage.engine)
    answers.retry(stage.engine)
    stage.settle()
    assert (stage.state("a"), stage.puppet.sent) == ("running", [("a", 1)])


def test_foresee_changes_nothing(tmp_path):
    stage = Stage(tmp_path, "a", THEN)
    stage.puppet.seen["a", 1] = Seen(ENDED, "Here. [DONE]")
    ahead = stage.engine.foresee()
    assert [task.id for task in ahead.ready()] == ["then"]
    assert stage.state("a") == "running"
    assert not stage.run.result_path("a", 1).exists()


class Chain(Playbook):
    broken = False

    def finished(self, task, text):
        if task.id == "a":
            self.run.add(Task("next", "next", text))
        if self.broken:
            raise OSError("killed")


def test_a_playbooks_changes_and_the_result_are_recorded_together(tmp_path):
    stage = Stage(tmp_path, "a", playbook=Chain)
    stage.engine.hooks.playbook.broken = True
    with pytest.raises(OSError):
        stage.write("a", "[DONE]")
    assert (list(stage.run.tasks), stage.state("a")) == (["a"], "running")
    stage.engine.hooks.playbook.broken = False
    stage.settle()
    assert stage.puppet.sent == [("a", 1), ("next", 1)]
