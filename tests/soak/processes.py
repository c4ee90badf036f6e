"""Stands in for the supervisor: the programs behind plain commands, headless CLIs and ACP agents."""

import json
from pathlib import Path

from baton.base.process import supervisor
from baton.base.process.supervisor import State


class Killed(BaseException):
    """The driver dies here."""


class Program:
    is_process, after_file = True, ""

    def __init__(self, folder, argv):
        self.folder, self.argv, self.state, self.turn = folder, argv, State("running"), None

    def end(self, turn, reply, error, killed):
        self.state = State("ended", None if killed else int(bool(error)))
        if killed:
            return
        if any(word.endswith("client.py") for word in self.argv):
            self._write("ending.json", json.dumps({"reply": reply, "error": error}))
        elif "--output-format" in self.argv:
            result = {
                "type": "result",
                "subtype": "success",
                "is_error": bool(error),
                "result": error or reply,
            }
            result.update(session_id=self.argv[-1], usage={"input_tokens": 9, "output_tokens": 3})
            self._write("stdout", json.dumps(result))
        else:
            self._write("stdout", reply)
            self._write("stderr", error)

    def _write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")


class Processes:
    def __init__(self, world, on_stop):
        self.world, self.on_stop, self.programs = world, on_stop, {}

    def patches(self):
        return [(supervisor, name, getattr(self, name)) for name in ("start", "state", "stop")]

    def start(self, folder, argv, cwd, env):
        if folder in self.programs:
            return
        program = self.programs[folder] = Program(folder, argv)
        program.turn = self.world.receive((folder / "brief.md").read_text(encoding="utf-8"), program)
        self.world.begin(program.turn)
        if self.world.random.random() < 0.05:
            raise Killed

    def state(self, folder):
        return self.programs[Path(folder)].state if Path(folder) in self.programs else State("unstarted")

    def stop(self, folder, known_by=""):
        program = self.programs.setdefault(folder, Program(folder, []))
        if program.turn:
            self.on_stop(program.turn)
            if not self.world.stop(program.turn):
                return ["worker (pid 1)"]
        if program.state.phase == "running":
            program.state = State("ended")
        return []
