"""A transport, a playbook and a profile, written outside Baton against the released interfaces."""

import json
import shutil
import subprocess
import sys

import pytest

from baton.base.errors import BatonError
from baton.core.control import answers
from baton.core.playbook import Outcome, Playbook
from baton.core.step.engine import Engine
from baton.core.store.folders import create_run
from baton.core.store.model import Attempt, Task
from baton.core.store.run import Run
from baton.core.transport import (
    ENDED,
    ERROR,
    NEEDS_PERSON,
    QUEUED,
    REFUSED,
    UNKNOWN,
    UNSENT,
    WORKING,
    Job,
    Seen,
    Transport,
)
from rigs.tools import SCRIPTS


class Mailbox(Transport):
    keys = frozenset({"address"})
    expires = True

    def __init__(self):
        self.letters, self.shown, self.stopped, self.released = {}, {}, [], []

    def check(self, name, spec):
        if "address" not in spec:
            raise BatonError(f"{name} needs an address.")
        return name

    def can_send(self, spec):
        return True

    def closing(self, spec):
        return "answer-reply"

    def send(self, job):
        assert isinstance(job, Job) and isinstance(job.attempt, Attempt) and isinstance(job.run, Run)
        assert job.brief.startswith(job.tag) and (job.folder / "brief.md").is_file()
        assert job.result_path == job.run.result_path(job.task.id, job.number)
        assert (job.spec["address"], job.spec["agent"]) == ("box-1", job.agent)
        assert job.run.get("token") in job.tag and job.run.settings["cwd"]
        if not job.handle.get("posted"):
            job.remember(posted=job.run.now())
            self.letters[job.task.id, job.number] = job.brief
        return self.observe(job)

    def observe(self, job):
        if not job.handle.get("posted"):
            return Seen(UNSENT)
        return self.shown.get((job.task.id, job.number), Seen(WORKING, since=job.handle["posted"]))

    def stop(self, job):
        self.stopped.append((job.task.id, job.number))
        return True

    def release(self, job):
        self.released.append((job.task.id, job.number))


class Editor(Playbook):
    """Has every hook of a playbook. It wants long drafts, and asks before it prints."""

    reviews = True

    def __init__(self, run):
        self.run = run

    def tick(self, engine):
        job = engine.job("draft")
        is_calm = not (engine.is_held() or engine.is_stuck() or engine.ready())
        if job and is_calm and engine.run.get("watched") != job.number:
            engine.run.put("watched", job.number)

    def prepare(self, task):
        return task._replace(data={**task.data, "style": "plain"})

    def context(self, task):
        return f"House style: {task.data['style']}."

    def review(self, task, outcome):
        if outcome.kind == "done" and len(outcome.text) < 20:
            return Outcome("rejected", outcome.text, "Too short.", outcome.marker, outcome.stopped, 0.0)
        return outcome

    def finished(self, task, text):
        self.run.log("edited", task=task.id, words=len(text.split()))
        if task.id == "draft":
            self.run.save(task._replace(title="The draft"))
            self.run.ask("print", "How many copies?")

    def answer(self, key, text):
        if not text.isdecimal():
            raise BatonError("Give a number.")
        self.run.put("copies", int(text))
        self.run.add(Task("print", "printer", f"Print {text}.", ["draft"], 60.0))

    def conclude(self, state):
        return state if self.run.get("copies", 0) else None

    def ending(self):
        self.run.put("closed_as", self.run.get("ended"))

    def status(self):
        return {"copies": self.run.get("copies")}

    def sections(self):
        return [("Edition", [f"{self.run.get('copies')} copies"])]


class Post:
    """A run of one task, driven as a program drove it then."""

    def __init__(self, folder, playbook=None):
        self.time, self.mailbox = 1000.0, Mailbox()
        settings = {"goal": "Publish", "lang": "en", "agents": {"*": {"via": "mail", "address": "box-1"}}}
        self.run = create_run(folder, settings, [Task("draft", "writer", "Write.")], lambda: self.time)
        self.playbook = playbook and playbook(self.run)
        self.engine = Engine(self.run, lambda via: self.mailbox, self.playbook)
        self.settle()

    def settle(self, seconds=0):
        for _ in range(seconds // 10 + 1):
            while self.engine.step():
                pass
            self.time += 10 if seconds else 0

    def show(self, name, seen):
        self.mailbox.shown[name, self.run.task(name).attempt] = seen
        self.settle()


def test_a_playbook_runs_to_its_end_over_a_transport(tmp_path):
    post = Post(tmp_path, Editor)
    run, letters = post.run, post.mailbox.letters
    post.show("draft", Seen(ENDED, "Brief.\n[DONE]"))
    assert "House style: plain." in letters["draft", 1] and "Too short." in letters["draft", 2]
    assert (run.get("watched"), [attempt.outcome for attempt in run.attempts("draft")]) == (
        2,
        ["rejected", ""],
    )

    post.show("draft", Seen(ENDED, "A draft that is long enough.\n[DONE]"))
    [(key, text, *_)] = run.questions()
    assert (run.state, key, text) == ("needs_user", "print", "How many copies?")
    answers.retry(post.engine, ["print"], "3")
    post.settle()
    post.show("print", Seen(ENDED, "Three copies are on the table.\n[DONE]"))

    assert (run.state, run.get("closed_as"), run.lang, run.open_attempts()) == ("done", "done", "en", [])
    assert [event.data["task"] for event in run.ledger.events("edited")] == ["draft", "print"]
    assert set(post.mailbox.released) == set(letters) == {("draft", 1), ("draft", 2), ("print", 1)}
    assert (run.task("draft").title, post.playbook.status()) == ("The draft", {"copies": 3})


@pytest.mark.parametrize(
    ("seen", "state", "attempts"),
    [
        (Seen(QUEUED), "running", 1),
        (Seen(UNKNOWN), "running", 1),
        (Seen(NEEDS_PERSON, "", "Sign for it."), "needs_user", 1),
        (Seen(REFUSED, detail="No such box."), "needs_user", 0),
        (Seen(ERROR, "", "Lost in the post.", 0.0, True, 0.0), "running", 2),
        (Seen(ERROR, detail="Closed for lunch.", retry_after=60), "running", 1),
        (Seen(ENDED, "Which title?\n[BLOCKED]"), "needs_user", 1),
        (Seen(ENDED, "Written.\n[DONE]"), "done", 1),
    ],
)
def test_what_a_transport_sees_means_what_it_did(tmp_path, seen, state, attempts):
    post = Post(tmp_path)
    post.show("draft", seen)
    assert (post.run.state, len(post.run.attempts("draft"))) == (state, attempts)


def test_a_transport_that_knows_no_short_question_still_gets_its_task_done(tmp_path):
    post = Post(tmp_path)
    post.show("draft", Seen(ENDED, "I wrote it."))
    assert post.run.state == "running" and len(post.mailbox.letters) == 2
    post.show("draft", Seen(ENDED, "[DONE]"))
    assert post.run.state == "done"


def test_work_past_its_deadline_is_stopped_through_the_transport(tmp_path):
    post = Post(tmp_path)
    post.settle(1810)
    assert (post.mailbox.stopped, post.run.task("draft").attempt) == ([("draft", 1)], 2)


PROFILE = """
from baton.terminal.processes import Process, settings_folder
from baton.terminal.profile import NEVER, Event, Profile, Record, Status, joined_text, read_object

class Quill(Profile):
    name, program, argv = "quill", r"(?:^|/)quill$", ["quill"]
    permissions = {"ask": [], "edits": ["--write"], "all": ["--any"]}
    box_prompt, placeholder, echo, bullet, spinner, dialog = "» ", "Ask Quill", "you: ", "◆ ", "◌ ", NEVER

    def status(self, file):
        return Status("idle", None, False) if read_object(file) else None

    def transcripts(self, process: Process, cwd):
        return list(process.folder("QUILL_HOME", ".quill").glob("*.jsonl"))

    def event(self, record: Record):
        return Event("reply", joined_text(record["content"]))

PROFILE = Quill()
"""
CALLER = """
from baton.terminal.profile import profile, profiles
quill = profile("Quill")
assert profiles()["quill"] is quill and quill.permission_args("edits") == ["--write"]
assert quill.event({"content": [{"text": "a"}, {"text": "b"}]}) == ("reply", "ab")
"""


def test_a_profile_in_its_folder_is_found_and_reads_screens(tmp_path, env):
    scripts = shutil.copytree(SCRIPTS, tmp_path / "skill/scripts")
    shutil.copytree(SCRIPTS.parent / "templates", tmp_path / "skill/templates")
    (scripts / "baton/clis/quill").mkdir()
    (scripts / "baton/clis/quill/screen.py").write_text(PROFILE, encoding="utf-8")

    def python(*argv, stdin=""):
        argv = [sys.executable, "-B", *argv]
        return subprocess.run(argv, env=env, cwd=scripts, input=stdin, capture_output=True, encoding="utf-8")

    assert python("-c", CALLER).stderr == ""
    box = "\n\n──────\n» Ask Quill\n──────\n"
    for screen, status in (("you: Write.\n\n◆ Written.\n  [DONE]", 0), ("you: Write.\n\n◌ thinking", 1)):
        done = python("detect_done.py", "--cli", "quill", "--screen", "-", "--json", stdin=screen + box)
        assert (done.returncode, "error" in json.loads(done.stdout)) == (status, False), done.stdout
