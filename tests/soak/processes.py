"""Stands in for the supervisor: the programs behind plain commands, headless CLIs and ACP agents."""

import collections
import json
from pathlib import Path

from baton.base.process import supervisor
from baton.base.process.supervisor import State
from soak.world import GATEWAY_TOKEN

USAGE = {"input_tokens": 9, "output_tokens": 3}  # of each model call that a headless CLI makes


class Killed(BaseException):
    """The driver dies here."""


class Program:
    is_process, after_file = True, ""

    def __init__(self, folder, argv, calls):
        self.folder, self.argv, self.state, self.turn = folder, argv, State("running"), None
        self.is_headless, self.said, self.calls = "--output-format" in argv, "", calls

    def say(self, text):
        """A message before the last. A headless CLI prints each as an event, with what it cost."""
        if not self.is_headless:
            self.said += f"{text}\n\n"
            return
        self.calls[self.argv[-1]] += 1
        message = {
            "id": f"m{self.calls[self.argv[-1]]}",
            "content": [{"type": "text", "text": text}],
            "usage": USAGE,
        }
        self._print({"type": "assistant", "message": message, "parent_tool_use_id": None})

    def end(self, turn, reply, error, killed):
        self.state = State("ended", None if killed else int(bool(error)))
        if killed:
            return
        if any(word.endswith("client.py") for word in self.argv):
            self._write("ending.json", json.dumps({"reply": self.said + reply, "error": error}))
        elif self.is_headless:
            self.say(error or reply)
            result = {"type": "result", "subtype": "success", "is_error": bool(error)}
            calls = self.calls[self.argv[-1]]
            totals = {
                "inputTokens": USAGE["input_tokens"] * calls,
                "outputTokens": USAGE["output_tokens"] * calls,
            }
            self._print({**result, "result": error or reply, "modelUsage": {"model": totals}})
        else:
            self._write("stdout", self.said + reply)
            self._write("stderr", error)

    def _print(self, event):
        with open(self.folder / "stdout", "a", encoding="utf-8") as stdout:
            print(json.dumps({**event, "session_id": self.argv[-1]}), file=stdout)

    def _write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")


class Processes:
    def __init__(self, world, on_stop):
        self.world, self.on_stop, self.programs = world, on_stop, {}
        self.calls = collections.Counter()  # to the model, by conversation: a CLI reports its running totals

    def patches(self):
        return [(supervisor, name, getattr(self, name)) for name in ("start", "state", "stop")]

    def start(self, folder, argv, cwd, env, room=0):
        if folder in self.programs:
            return
        program = self.programs[folder] = Program(folder, argv, self.calls)
        if GATEWAY_TOKEN in env.values():
            self.world.faults.append(f"leak: the worker in {folder.name} has the gateway's token")
        if program.is_headless:
            program.say("I will look into it.")  # so an attempt that is stopped has cost something
        program.turn = self.world.receive((folder / "brief.md").read_text(encoding="utf-8"), program)
        self.world.begin(program.turn)
        if self.world.random.random() < 0.05:
            raise Killed

    def tokens(self):
        return sum(USAGE.values()) * sum(self.calls.values())

    def state(self, folder):
        return self.programs[Path(folder)].state if Path(folder) in self.programs else State("unstarted")

    def stop(self, folder, known_by=""):
        program = self.programs.setdefault(folder, Program(folder, [], self.calls))
        if program.turn:
            self.on_stop(program.turn)
            if not self.world.stop(program.turn):
                return ["worker (pid 1)"]
        if program.state.phase == "running":
            program.state = State("ended")
        return []
