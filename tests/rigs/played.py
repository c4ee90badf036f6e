"""Lets a model play the user, the main agent and the workers, to see what a chat really gets.

    python -m rigs.played FOLDER...     in tests/, with scripts/ on PYTHONPATH

Each FOLDER is one chat. The model writes these files, and runs this again until nothing waits:

    request.txt             the user's message
    plan.json               the plan that the main agent starts, with the user's consent if it needs that
    replies/NAME.md         a reply to the brief waiting/NAME.md; files in replies/NAME/ are its artifacts
    user-1.txt, user-2.txt  the user's next message, and on the last line the main agent's arguments for it

The run is played from its start each time, by script job against the stand-in gateway. chat.txt is what the
user sees, and the files that were attached lie beside it.
"""

import json
import os
import re
import shlex
import shutil
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from baton.driver.chat.state import Chat
from rigs.script_job import Job
from rigs.stand_in import Office, prompt, text_of

AGENTS = {
    "zh": {"pm": "产品经理", "architect": "架构师", "qa": "测试", "ops": "运营", "finance": "财务"},
    "en": {"pm": "Product", "architect": "Architect", "qa": "QA", "ops": "Marketing", "finance": "Finance"},
}
QUIET_SECONDS = 3.0  # with no news for so long, the run is taken to wait for a reply


class Play:
    def __init__(self, folder, office):
        self.folder, self.office = folder, office
        self.chat = [f"--- user\n{(folder / 'request.txt').read_text(encoding='utf-8').strip()}"]

    def run(self):
        office = self.office
        names = AGENTS["en" if self.chat[0].isascii() else "zh"]
        agents = [
            {"id": "main", "default": True},
            *({"id": key, "name": name} for key, name in names.items()),
        ]
        office.configure(agents={"list": agents})
        office.gateway.written_to("agent:main:main")
        plan = json.loads((self.folder / "plan.json").read_bytes())
        started = office.begin(*plan.pop("tasks"), flags=["--confirmed"], **plan)
        if started.stderr:
            return started.stderr
        for turn in [*sorted(self.folder.glob("user-*.txt")), None]:
            if not self.carry(Job(office, Chat(office.open()).job_number)) or not turn:
                break
            *said, arguments = turn.read_text(encoding="utf-8").strip().split("\n")
            self.chat.append("\n".join(["--- user", *said]))
            done = office.plain(*(office.run if word == "RUN" else word for word in shlex.split(arguments)))
            if done.stderr:
                return done.stderr
        waiting = [path.name for path in self.folder.glob("waiting/*")]
        return f"{office.open().state}; waiting for {waiting or 'no reply'}"

    def carry(self, job):
        """Whether the job has nothing more to do until the user speaks."""
        answered, last_news = 0, time.monotonic()
        while time.monotonic() - last_news < QUIET_SECONDS:
            word = job.shift()
            for call in job.calls[answered:]:
                self.reply(job, call)
                answered, last_news = answered + 1, time.monotonic()
            if word.get("notify"):
                self.chat.append("--- bot\n" + re.sub(r'(?m)^MEDIA:"?(.*?)"?$', self.attach, word["notify"]))
            if word.get("end"):
                return True
        return not (self.folder / "waiting").exists()

    def attach(self, line):
        return f"[attached: {Path(shutil.copy(line[1], self.folder)).name}]"

    def reply(self, job, call):
        if call["tool"] not in ("sessions_send", "sessions_spawn"):
            return
        brief, run = text_of(call["args"]), self.office.open()
        task, number = re.match(r"\[baton:\w+:(.+?):(\w+)\]", brief).groups()
        name = f"{task}-{number}"
        reply = self.folder / "replies" / f"{name}.md"
        if not reply.exists():
            (self.folder / "waiting").mkdir(exist_ok=True)
            (self.folder / "waiting" / reply.name).write_text(brief, encoding="utf-8")
            return
        if (reply.parent / name).is_dir():
            shutil.copytree(reply.parent / name, run.artifacts_folder(run.tasks[task]), dirs_exist_ok=True)
        text = reply.read_text(encoding="utf-8")
        if call["tool"] == "sessions_spawn":
            job.reply(call["args"], text)
        else:
            self.office.gateway.show(call["args"]["sessionKey"], "done", prompt(brief), text)


if __name__ == "__main__":
    for folder in (Path(name).resolve() for name in sys.argv[1:]):
        shutil.rmtree(folder / "waiting", ignore_errors=True)
        with tempfile.TemporaryDirectory() as scratch:
            play = Play(folder, Office(Path(scratch)))
            with mock.patch.dict(os.environ, {**play.office.env, "OPENCLAW_SHELL": "exec"}, clear=True):
                print(f"{folder.name}: {play.run()}")
            play.office.gateway.close()
        (folder / "chat.txt").write_text("\n\n".join(play.chat) + "\n", encoding="utf-8")
