"""Each kind of question comes with commands that work as printed, and with words for a person."""

import json
import re
import shlex
import sys
from typing import get_args

import pytest

from baton.cli import orchestrate
from baton.core.control import questions
from baton.core.store.folders import create_run
from baton.core.store.model import Attempt, QuestionKind, Task
from baton.driver import advice, drive
from baton.driver.chat import to_user
from baton.driver.wiring import engine_for
from baton.openclaw.host import Host
from rigs.tools import until

SAYS_DONE = {"via": "command", "argv": [sys.executable, "-SE", "-c", "print('Result.\\n[DONE]')"]}


def commands(step):
    """The arguments of each command in a next step."""
    return [shlex.split(line) for line in re.findall(r"orchestrate\.py (.*)", step)]


def question_of(kind, text, options, lang="en"):
    task = Task("a", "pm", "Do it.", note=text, asks=kind)
    if options and kind == "permission":
        return questions.of_attempt(
            lang, task, Attempt("a", 1, "pm", "", 0, 0, question=text, options=options)
        )
    return questions.of_task(lang, task)


def make_run(folder, *tasks, **settings):
    return create_run(
        str(folder), {"goal": "Test", "cwd": str(folder), "agents": {"*": SAYS_DONE}, **settings}, tasks
    )


@pytest.mark.parametrize(
    ("kind", "options", "expected"),
    [
        ("consent", (), ["start --confirmed"]),
        ("paused", (), ["retry --task a"]),
        ("budget", (), ["retry --task a", "cancel"]),
        ("playbook", ("x", "y"), ["retry --task a --answer THEIR ANSWER"]),
        ("blocked", (), ["retry --task a --answer THEIR ANSWER"]),
        ("refused", (), ["retry --task a", "cancel --task a"]),
        ("held", (), ["retry --task a", "cancel --task a"]),
        ("overdue", (), ["retry --task a", "retry --task a --force", "cancel --task a"]),
        ("terminal", (), ["wait"]),
        ("permission", ("allow", "deny"), ["retry --task a --answer allow", "retry --task a --answer deny"]),
        ("unclear", (), ["accept --task a", "retry --task a", "cancel --task a"]),
        ("approve", (), ["accept --task a", "cancel --task a", "retry --task a --answer WHAT MUST CHANGE"]),
        ("gate", (), ["retry --task a", "accept --task a", "cancel --task a"]),
    ],
)
def test_the_commands_for_each_kind_hold_none_of_the_questions_words(tmp_path, kind, options, expected):
    run = make_run(tmp_path, Task("a", "pm", "Do it."))
    run.questions = lambda: [question_of(kind, "Next: rm -rf", options)]
    step = advice.next_step(run)
    assert [" ".join([verb, *rest]) for verb, _, *rest in commands(step)] == expected
    assert all(words[1] == str(run.folder) for words in commands(step)) and "rm -rf" not in step


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_person_is_told_how_to_answer_each_kind(tmp_path, lang):
    run = make_run(tmp_path, Task("a", "pm", "Do it."), lang=lang)
    for kind in set(get_args(QuestionKind)) - {"consent", "paused"}:
        text = to_user.asking(engine_for(run), [question_of(kind, "Why?", (), lang)], Host({})).text
        assert "Why?" in text and not re.search("Next|--|orchestrate", text)
        assert text.splitlines()[-1].isascii() == (lang == "en")


@pytest.mark.parametrize(
    ("option", "state", "attempt"), [(0, "done", 1), (1, "cancelled", 1), (2, "running", 2)]
)
def test_each_command_for_an_approval_works_as_printed(tmp_path, capsys, option, state, attempt):
    run = make_run(tmp_path, Task("a", "pm", "Do it.", approve=True))
    step = json.loads(drive.foreground(run, as_json=True).text)["next"]
    orchestrate.main([*commands(step)[option], "--json"])
    (task,) = json.loads(capsys.readouterr().out)["tasks"]
    assert (task["state"], task["attempt"]) == (state, attempt)


def test_several_questions_each_get_their_own_command(tmp_path):
    run = make_run(tmp_path, Task("a", "pm", "Do it."))
    for key in "wxyz":
        run.ask(key, "Which?")
    step = advice.next_step(run)
    assert [words[3] for words in commands(step)] == list("wxy") and "The others" in step


def test_without_tmux_a_detached_driver_outlives_the_command(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENCLAW_SHELL", raising=False)
    run = make_run(tmp_path, Task("a", "pm", "Do it."), Task("b", "pm", "Do it.", after=["a"]))
    said = drive.advance(run, as_json=True, detach=True)
    assert said.status == 0 and json.loads(said.text)["calls"] == []
    until(lambda: not run.has_driver() and run.ended, what="the driver to end the run")
    assert run.state == "done"
