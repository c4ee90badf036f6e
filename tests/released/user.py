"""A person who works with one copy of the skill, through its command line alone."""

import contextlib
import json
import socket
import sqlite3
import subprocess
import sys
from pathlib import Path

from rigs.tmux import Server
from rigs.tools import BINS, REPO, clean_env, until

WORKER = [sys.executable, "-BIS", str(Path(__file__).with_name("worker.py"))]


class User:
    """`seen` holds the exit status and JSON of every command, under the name that the story gave it."""

    def __init__(self, folder, skill=REPO):
        # A pane's note holds the last letters of a path. With a long name, they are the same anywhere.
        self.folder = folder.resolve() / "the-folder-of-this-story"
        self.skill, self.seen = Path(skill).resolve(), {}
        self.folder.mkdir()
        path = f"{BINS[0]}:/usr/bin:/bin"  # tmux, but no openclaw
        self.env = clean_env(folder / "home", PATH=path, STORY=str(self.folder), TZ="UTC")
        Path(self.env["HOME"], ".gitconfig").write_text(
            "[user]\nname = Baton Test\nemail = test@example.com\n"
        )
        self.tmux = Server(f"{self.env['TMPDIR']}/tmux", self.env)
        self._gateway = socket.socket()  # bound and never listening: a gateway that cannot be read
        self._gateway.bind(("127.0.0.1", 0))
        self.port = self._gateway.getsockname()[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release()
        self._gateway.close()
        if Path(self.tmux.socket).exists():
            self.tmux.kill()

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        path.write_text(text, encoding="utf-8")

    def git(self, *words):
        return subprocess.check_output(["git", *words], env=self.env, cwd=self.folder, encoding="utf-8")

    def _launch(self, args, script="orchestrate"):
        argv = [sys.executable, self.skill / f"scripts/{script}.py", *args, "--json"]
        return subprocess.Popen(argv, env=self.env, cwd=self.folder, stdout=subprocess.PIPE)

    def runs(self, name, *args, script="orchestrate"):
        with self._launch(args, script) as process:
            try:
                printed = json.loads(process.communicate(timeout=240)[0])
            finally:
                process.kill()
        self.seen[name] = {"exit": process.returncode, "json": printed}
        return printed

    def checks_status(self, name):
        return self.runs(name, script="check_status")

    def drives_until(self, states, *args, attempt=None):
        """Run a command until these tasks are in these states and all work is out, then kill its driver."""

        def is_there():
            return attempt in (None, *self.started()) and self._has_reached(states)

        with self._launch(args) as process:
            try:
                until(lambda: is_there() or process.poll() is not None, 240, attempt or states)
            finally:
                process.kill()
            assert is_there(), process.stdout.read()

    def drives_until_started(self, attempt, *args):
        """The same, until a worker has begun this attempt, such as `build-2`."""
        self.drives_until({}, *args, attempt=attempt)

    def _has_reached(self, states):
        if not self.run:
            return False
        tasks, attempts = self.records("tasks"), self.records("attempts")
        out = [attempt for attempt in attempts if attempt.get("phase") != "closed"]
        is_held = [attempt.get("phase") == "sent" and not attempt.get("outcome") for attempt in out]
        began = all(f"{attempt['task']}-{attempt['number']}" in self.started() for attempt in out)
        return (
            states.items() <= {task["id"]: task.get("state") for task in tasks}.items()
            and all(is_held)
            and began
        )

    @property
    def run(self):
        return max(self.folder.glob("outputs/[0-9]*"), default=None)

    def records(self, table):
        with contextlib.closing(sqlite3.connect(self.run / "ledger.db", timeout=60)) as ledger:
            return [
                json.loads(row) for (row,) in ledger.execute(f"SELECT record FROM {table} ORDER BY rowid")
            ]

    def starts(self):
        log = self.folder / "starts.jsonl"
        return list(map(json.loads, log.read_text().split("\n")[:-1])) if log.exists() else []

    def started(self):
        """The attempts that a worker really began, such as `build-1`, in order."""
        return [start["attempt"] for start in self.starts()]

    def release(self):
        """Let the workers that hold go on."""
        (self.folder / "go").touch()
