"""The terminal rigs put together: a scripted model, a prepared HOME, a project folder and a private tmux."""

import contextlib
import json
import threading
from pathlib import Path

from rigs.cli_model import cli_model
from rigs.clis import add_claude_command, cli_env
from rigs.line_agent import line_agent
from rigs.tmux import tmux_server
from rigs.tools import script_json

CLIS = ["claude", "codex", "gemini"]
_ARGV = {"claude": ["claude"], "codex": ["codex", "--no-daemon"], "gemini": ["gemini"]}
_READY = {"claude": "for shortcuts", "codex": "Ask Codex", "gemini": "Type your message", "generic": ">"}


class Terminals:
    def __init__(self, folder, model, tmux):
        self.folder, self.project, self.model, self.tmux = folder, folder / "project", model, tmux
        self.env = tmux.env
        self.gate = threading.Event()

    def open(self, cli, window=None, **where):
        """Start a CLI as a user would, wait for its prompt, and return the pane's id."""
        argv = _ARGV.get(cli) or line_agent(self.model)
        pane = self.tmux.open(*argv, window=window or cli, cwd=self.project, **where)
        self.tmux.shows(pane, _READY[cli])
        return pane

    def held(self, answer):
        """For a model's script: give this answer once the test has set `gate`."""
        self.gate.wait(120)
        return answer

    def call(self, name, *args, **options):
        arguments = ["--socket", self.tmux.socket, *args]
        return script_json(name, *arguments, env=self.env, cwd=self.project, **options)

    def send(self, pane, *args, **options):
        return self.call("tmux_send", pane, *args, **options)

    def detect(self, pane, *args):
        return self.call("detect_done", "--target", pane, *args)

    def plan(self, agents, *tasks, **settings):
        """Write a plan whose pane agents use this server, and return its path."""
        own = {"via": "pane", "socket": self.tmux.socket}
        agents = {name: spec if "via" in spec else {**own, **spec} for name, spec in agents.items()}
        path = self.folder / f"plan-{len(list(self.folder.glob('plan-*')))}.json"
        path.write_text(json.dumps({"goal": "Ship it", "agents": agents, "tasks": tasks, **settings}))
        return path

    def orchestrate(self, *args):
        return script_json("orchestrate", *args, env=self.env, cwd=self.project)


@contextlib.contextmanager
def terminals(folder):
    folder = Path(folder).resolve()
    (folder / "project").mkdir(parents=True)
    with cli_model() as model:
        env = cli_env(folder / "home", model, trusted=[folder / "project"])
        add_claude_command(folder / "home")
        with tmux_server(env) as tmux:
            rig = Terminals(folder, model, tmux)
            try:
                yield rig
            finally:
                rig.gate.set()
