"""A question owns its options: each has its label, and a command that does what the label says."""

import typing

import pytest

from baton.core.control import questions
from baton.core.store.model import QuestionKind, Task
from baton.core.transport import NEEDS_PERSON
from rigs.scene import Scene


@pytest.mark.parametrize("kind", typing.get_args(QuestionKind))
def test_every_option_of_a_chinese_run_has_chinese_words(kind):
    question = questions.of_task("zh", Task("a", "pm", "做", state="blocked", asks=kind))
    assert question.option_keys == list(questions.OPTIONS[kind])
    assert not any(char.isascii() and char.isalpha() for option in question.options for char in option.label)


def test_an_option_that_only_its_transport_knows_is_offered_under_its_own_name(tmp_path):
    scene = Scene(tmp_path, "a")
    scene.show("a", NEEDS_PERSON, detail="The line is down.", options=["redial", "deny"])
    assert [tuple(option) for option in scene.run.questions()[0].options] == [
        ("redial", "redial", ("retry", "--task", "a", "--answer", "redial")),
        ("deny", "deny it", ("retry", "--task", "a", "--answer", "deny")),
    ]


def test_dropping_at_a_reviewers_question_drops_the_task_under_review():
    chore = Task("a.review", "qa", "", state="blocked", asks="refused", owner="review", serves="a")
    assert [option.argv for option in questions.of_task("en", chore).options] == [
        ("retry", "--task", "a.review"),
        ("cancel", "--task", "a"),
    ]
