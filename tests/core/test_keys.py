"""A plan key is one module in keys/. These tests add one, as its author would."""

import sys

import pytest

from baton import keys
from baton.base.errors import BatonError
from baton.core import key
from baton.core.plan import parse
from baton.report.status import run_object
from rigs.scene import Scene

PROOF = """
from baton.base.stored import State, Stored
from baton.core.key import Key
from baton.core.store.model import Task


class Notes(State):
    remark = Stored("proof", "")


class Proof(Key):
    on_plan = on_task = True

    @classmethod
    def read(cls, fields, reading):
        return reading.agent(fields.text("proof"))

    def context(self, task):
        return f"{self.of(task)} will read it." if self.of(task) else ""

    def finished(self, task, text):
        if self.of(task):
            self.start_chore(Task(f"{task.id}.proof", self.of(task), f"Proofread: {text}", serves=task.id))

    def chore_finished(self, chore, text):
        Notes(self.run.notes(chore.serves)).remark = text.split()[0] if chore.state == "done" else "none"

    def holds(self, task):
        before = (self.run.tasks[name] for name in task.after)
        return any(self.of(one) and not Notes(self.run.notes(one.id)).remark for one in before)

    def task_status(self, task):
        return {"proof": Notes(self.run.notes(task.id)).remark}


KEY = Proof
"""


@pytest.fixture(autouse=True)
def proof(tmp_path, monkeypatch):
    (tmp_path / "proof.py").write_text(PROOF)
    monkeypatch.setattr(keys, "__path__", [*keys.__path__, str(tmp_path)])
    monkeypatch.setattr(parse, "key_names", lambda: [*key.key_names(), "proof"])
    yield
    sys.modules.pop("baton.keys.proof", None)


def remarks(scene):
    return {task["id"]: task["proof"] for task in run_object(scene.run, scene.engine.hooks)["tasks"]}


def test_a_key_words_briefs_sends_a_chore_holds_a_task_and_adds_fields(tmp_path):
    scene = Scene(tmp_path, {"id": "draft", "proof": "ed"}, {"id": "print", "after": "draft"})
    assert "ed will read it." in scene.brief("draft", 1)
    scene.reply("draft", "Teh text.\n[DONE]")
    assert "Proofread: Teh text." in scene.brief("draft.proof", 1)
    assert "Overall goal" not in scene.brief("draft.proof", 1)
    assert scene.state("print") == "waiting"
    scene.reply("draft.proof", "Typo.\n[DONE]")
    assert (scene.state("print"), remarks(scene)) == ("running", {"draft": "Typo.", "print": ""})


@pytest.mark.parametrize("reply", ["No.\n[FAILED]", "Which dictionary?\n[BLOCKED]"])
def test_a_chore_that_goes_wrong_asks_nothing_and_fails_no_run(tmp_path, reply):
    scene = Scene(tmp_path, "draft", proof="ed", retry_max=1)
    scene.reply("draft", "Text.\n[DONE]")
    scene.reply("draft.proof", reply)
    assert (scene.run.state, remarks(scene)) == ("done", {"draft": "none"})


def test_a_plan_without_the_key_does_not_import_it(tmp_path):
    Scene(tmp_path, "draft")
    assert "baton.keys.proof" not in sys.modules


def test_a_misspelt_key_is_told_the_right_one(tmp_path):
    with pytest.raises(BatonError, match="Did you mean 'proof'"):
        Scene(tmp_path, {"id": "draft", "prof": "ed"})
