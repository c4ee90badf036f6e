"""Stands in for tmux and for a CLI in each pane, with its screen, its input box and its transcript."""

import json
import os
from datetime import datetime, timezone

from baton.terminal import processes, profile, tmux
from baton.terminal.processes import Process
from baton.terminal.profile import Event, Profile
from baton.terminal.tmux import Pane, Tmux

_BLANK = Pane(*("" if "str" in str(kind) else 0 for kind in Pane.__annotations__.values()))


class Quill(Profile):
    name, program = "quill", "^quill$"
    box_prompt, placeholder, folded_paste = "» ", "Ask Quill", r"\[Pasted text\]"
    echo, bullet, spinner, error, duration = "you: ", "◆ ", "◌ ", "✕ ", "✻ "

    def transcripts(self, process, cwd):
        return [path] if (path := self.folder / f"{process.pid}.jsonl").exists() else []

    def event(self, record):
        return Event(record["kind"], record["text"])


class Cli:
    """A user's own pane. Killing its CLI brings up a new one."""

    is_process, after_file = False, "I have written the file."

    def __init__(self, world, folder, name, number):
        self.world, self.folder, self.lines, self.draft, self.said = world, folder, [], "", ""
        self.pane = _BLANK._replace(id=f"%{number}", pid=number * 1000 + 1, session="work", window=name)
        self.pane = self.pane._replace(
            window_index=number, command="quill", socket=str(folder / "tmux"), width=200
        )

    def screen(self):
        box = "[Pasted text]" if self.draft else "Ask Quill"
        return "\n".join([*self.lines[-40:], "", "──────", f"» {box}", "──────", ""])

    def enter(self):
        if self.draft:
            brief, self.draft = self.draft, ""
            self._show("prompt", brief, [f"you: {brief[:80]}".split("\n")[0], "", "◌ thinking"])
            self.world.begin(self.world.receive(brief, self))

    def say(self, text):
        self.said = f"{text}\n\n"

    def end(self, turn, reply, error, killed):
        reply, self.said = self.said + reply, ""
        self.lines.pop()
        if killed:
            self.lines, self.pane = [], self.pane._replace(pid=self.pane.pid + 1, note="", claim="")
        elif error:
            self._show("error", error, [f"✕ {error}"])
        else:
            self._show("end", reply, ("◆ " + reply.replace("\n", "\n  ") + "\n\n✻ Finished").split("\n"))

    def _show(self, kind, text, lines):
        now, path = self.world.now(), self.folder / f"{self.pane.pid}.jsonl"
        self.lines += lines
        self.pane = self.pane._replace(history=len(self.lines), activity=int(now))
        with open(path, "a", encoding="utf-8") as transcript:
            stamp = datetime.fromtimestamp(now + 0.001, timezone.utc).isoformat()
            print(json.dumps({"kind": kind, "text": text, "timestamp": stamp}), file=transcript)
        os.utime(path, (now, now))


class Panes:
    def __init__(self, world, folder, names):
        self.clis = {f"%{number}": Cli(world, folder, name, number) for number, name in enumerate(names)}
        self.profile, self._buffer = Quill(), ""
        self.profile.folder = folder

    def patches(self):
        known = {**profile.profiles(), "quill": self.profile}
        return [
            (profile, "profiles", lambda: known),
            (tmux, "require_tmux", lambda: "tmux"),
            (Tmux, "panes", lambda _: [cli.pane for cli in self.clis.values()]),
            (Tmux, "capture", lambda _, pane, *flags: (self.clis[pane].pane, self.clis[pane].screen())),
            (Tmux, "run", lambda _, *commands, stdin="": self._run(commands, stdin)),
            (processes, "foreground", lambda pane: [Process(pane.pid, ["quill"])]),
            (os, "kill", self._probe),
        ]

    def _probe(self, pid, signal):
        if pid not in [cli.pane.pid for cli in self.clis.values()]:
            raise ProcessLookupError

    def _run(self, commands, stdin):
        for verb, *words in commands:
            cli = self.clis[words[words.index("-t") + 1]] if "-t" in words else None
            if verb == "load-buffer":
                self._buffer = stdin
            elif verb == "paste-buffer":
                cli.draft += self._buffer
            elif verb == "set-option":
                cli.pane = cli.pane._replace(**{words[-2].removeprefix("@baton_"): words[-1]})
            elif verb == "send-keys":
                assert words[2:] == ["Enter"], f"{words} was typed in a user's own pane"
                cli.enter()
            else:
                assert verb == "copy-mode", verb
        return ""
