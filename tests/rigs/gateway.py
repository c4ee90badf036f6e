"""A real OpenClaw gateway on loopback, with the skill installed and only the model scripted.

    with real_gateway(folder, ["pm"]) as gateway:
        gateway.model.scripts["pm"] = worker(lambda brief: "The PRD.\\n[DONE]")
        lead = Lead(gateway, plan)            # main_agent.py
        reply = lead.ask("让 pm 写 PRD")

With `telegram=True`, `gateway.chats` hands out Telegram chats, and a second main agent, `coder`, has a
model that OpenClaw puts in Code Mode.

One gateway takes up to 2 GB, so a lock in the tools folder lets one run at a time.
"""

import contextlib
import http.client
import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import threading

from baton.base import locks
from rigs.chats import BOTS, Chats
from rigs.gateway_model import Model, text_of
from rigs.more_chats import WECHAT_AGENT, MoreChats
from rigs.telegram import Telegram
from rigs.tools import BINS, REPO, TOOLS, as_installed, clean_env, program, until

TOKEN = "made-up-gateway-token"
CODER = "coder"
_JAMMED = re.compile(rb"lane task error.{0,400}another OpenClaw process owns state-lifecycle")
PRICES = {"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 0}  # dollars for a million tokens


class Jammed(Exception):
    """OpenClaw is stuck on a lock of its own, so the case says nothing about Baton."""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def merged(base, change):
    """`base` with the keys of `change`, map by map. None takes a key out."""
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    both = {**base, **{key: merged(base.get(key), value) for key, value in change.items()}}
    return {key: value for key, value in both.items() if value is not None}


def _model_entry(agent):
    # OpenClaw asks an endpoint that it does not know for token counts only if told that it may.
    compat = {"supportsUsageInStreaming": True, **({"codeMode": "preferred"} if agent == CODER else {})}
    limits = {"contextWindow": 1_000_000, "maxTokens": 16_000}
    return {"id": agent, "name": agent, **limits, "cost": PRICES, "compat": compat}


def _config(home, port, model_url, agents, bins):
    models = [_model_entry(agent) for agent in agents]
    provider = {"baseUrl": model_url, "apiKey": "made-up", "api": "openai-completions", "models": models}
    provider["timeoutSeconds"] = 900  # a scripted agent is slow by staying silent
    defaults = {
        "model": {"primary": "mock/main"},
        "heartbeat": {"every": "0m"},
        "skipBootstrap": True,
        "maxConcurrent": 32,  # the default depends on the machine
        "systemAgent": {"agentId": "main"},
    }
    entries = {name: {"model": f"mock/{name}", **settings} for name, settings in agents.items()}
    entries["main"]["workspace"] = str(home / ".openclaw/workspace")
    auth = {"mode": "token", "token": TOKEN}
    doors = {"controlUi": {"enabled": False}, "http": {"endpoints": {"chatCompletions": {"enabled": True}}}}
    # OpenClaw puts the system's folders first in an `exec` call's PATH, where other copies may be.
    ours = [*map(str, bins), os.path.dirname(sys.executable)]
    return {
        "gateway": {"mode": "local", "port": port, "auth": auth, **doors},
        "update": {"checkOnStart": False},
        "discovery": {"mdns": {"mode": "off"}},
        "logging": {"file": str(home / "openclaw.log")},
        "browser": {"enabled": False},
        "plugins": {"allow": ["telegram"], "slots": {"memory": "none"}},  # the others only cost time
        "models": {"mode": "replace", "providers": {"mock": provider}, "catalogRefresh": {"enabled": False}},
        "agents": {"defaults": defaults, "ownership": "explicit", "entries": entries},
        "tools": {"exec": {"pathPrepend": ours}},
        "skills": {"workshop": {"autonomous": {"mode": "off"}}},
    }


class Gateway:
    def __init__(self, home, model, agents, release=None):
        self.home, self.model, self.port = home, model, free_port()
        folder = TOOLS / f"openclaw-{release}/node_modules/.bin"
        self.program = folder / "openclaw" if release else program("openclaw")
        self.env = as_installed(clean_env(home, OPENCLAW_DISABLE_BONJOUR="1", OPENCLAW_NO_AUTO_UPDATE="1"))
        # As an installed service, the usual way to run, it stops what each `exec` call leaves behind.
        self.env.update(OPENCLAW_SERVICE_MARKER="openclaw")
        self.env["NODE_COMPILE_CACHE"] = str(TOOLS / "node-cache")  # so that later starts are quicker
        self.env["PATH"] = os.pathsep.join([str(self.program.parent), self.env["PATH"]])
        self.config = home / ".openclaw/openclaw.json"
        self.workspace = home / ".openclaw/workspace"
        self.skill = home / ".openclaw/skills/baton-orchestrator"
        self.process = self.chats = self.more_chats = None
        self._reading, self._read, self._jam = threading.Lock(), 0, None
        self.mains = []  # the main agent's conversations: see main_agent.py
        self.install()
        config = _config(home, self.port, model.url, agents, [self.program.parent, *BINS])
        self.config.write_text(json.dumps(config))

    def install(self, source=REPO, workspace=None):
        """Install the skill for every agent, or in one agent's workspace, where it takes precedence."""
        target = workspace / "skills" / self.skill.name if workspace else self.skill
        for name in ("scripts", "templates", "references"):
            unwanted = shutil.ignore_patterns("__pycache__")
            shutil.copytree(source / name, target / name, ignore=unwanted, dirs_exist_ok=True)
        shutil.copy(source / "SKILL.md", target)

    def configure(self, change):
        """Edit the config file, as its owner would."""
        self._write_config(json.dumps(merged(json.loads(self.config.read_text()), change)))

    def _write_config(self, text):
        draft = self.config.with_name("draft.json")
        draft.write_text(text)
        draft.replace(self.config)

    def start(self):
        polling = self.chats.telegram.polling if self.chats else None
        if polling:
            polling.clear()
        with open(self.home / "gateway.log", "ab") as log:
            self.process = subprocess.Popen(
                [self.program, "gateway", "run"],
                env=self.env,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        until(self._is_ready, 400, "the gateway to start")
        until(lambda: not self.chats or polling == set(BOTS.values()), 400, "the bots to connect")
        until(lambda: not self.more_chats or self.more_chats.is_connected(), 400, "the plugins to connect")

    def _is_ready(self):
        assert self.process.poll() is None, (self.home / "gateway.log").read_text()[-3000:]
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=5)) as connection:
            try:
                connection.request("GET", "/readyz")
                return connection.getresponse().status == 200
            except OSError:
                return False

    def raise_if_jammed(self):
        """Short of CPU, 2026.9.6 can fail turns, or drop a job's message, over locks of its own."""
        with self._reading, open(self.home / "openclaw.log", "rb") as log:
            log.seek(self._read)
            lines = log.read().rpartition(b"\n")[0]
            self._read += len(lines)
            self._jam = self._jam or _JAMMED.search(lines)
        if self._jam:
            raise Jammed(f"OpenClaw has jammed: {self._jam[0].decode(errors='replace')}")

    def stop(self, how=signal.SIGTERM):
        for number in (how, signal.SIGKILL) if self.process else ():
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(self.process.pid, number)
                self.process.wait(15)

    def call(self, method, **params):
        """A gateway method, called as the operator."""
        argv = [self.program, "gateway", "call", method, "--json", "--timeout", "90000"]
        done = subprocess.run(
            [*argv, "--params", json.dumps(params)], env=self.env, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    def chat(self, session, message):
        """Start a turn as the owner, who alone may schedule jobs. It returns at once."""
        body = json.dumps({"model": "openclaw/main", "messages": [{"role": "user", "content": message}]})
        headers = {"Authorization": f"Bearer {TOKEN}", "x-openclaw-session-key": session}
        link = http.client.HTTPConnection("127.0.0.1", self.port)
        link.request("POST", "/v1/chat/completions", body, {"Content-Type": "application/json", **headers})
        threading.Thread(target=_stay_connected, args=[link], daemon=True).start()

    def history(self, session):
        return self.call("chat.history", sessionKey=session, limit=200, maxChars=100_000)["messages"]

    def said(self, session):
        """The texts of the agent's messages in a conversation."""
        messages = self.history(session)
        return [text_of(message) for message in messages if message["role"] == "assistant"]

    def jobs(self, run=None):
        """The state of each of Baton's jobs, enabled or not; with `run`, of those that name its folder."""
        # `cron.list` has the same rows, but each call of it takes seconds.
        store = f"{(self.config.parent / 'state/openclaw.sqlite').as_uri()}?mode=ro"
        with contextlib.closing(sqlite3.connect(store, uri=True, timeout=60)) as database:
            rows = database.execute(
                "SELECT job_json, state_json FROM cron_jobs WHERE name LIKE 'baton%'"
            ).fetchall()
        return [json.loads(state) for job, state in rows if not run or f"{run} " in job]

    @contextlib.contextmanager
    def reconfigured(self, change):
        """A change to the config of the running gateway, for the time of a block."""
        before = self.config.read_text()
        self._reload(json.dumps(merged(json.loads(before), change)))
        yield
        self._reload(before)

    def _reload(self, text):
        def reloads():
            log = (self.home / "gateway.log").read_text()
            return len(re.findall("config (?:hot reload|change) applied", log))

        known = reloads()
        self._write_config(text)
        until(lambda: reloads() > known, 200, "the gateway to reload its config")


def _stay_connected(link):
    with contextlib.closing(link), contextlib.suppress(OSError):
        link.getresponse().read()


@contextlib.contextmanager
def real_gateway(
    folder,
    agents=(),
    tools=None,
    *,
    config=None,
    telegram=False,
    release=None,
    mains=None,
    more_chats=False,
    slack=False,
):
    """`agents` are those besides main: ids, or a map from id to settings.

    `tools` is the config's block, and `config` any other change to it. `release` names an older OpenClaw.
    `mains` are the agents that have Telegram chats. `more_chats` adds Feishu and WeChat to Telegram,
    and `slack` adds Slack to those.
    """
    agents = agents if isinstance(agents, dict) else {name: {} for name in agents}
    agents = {**agents, WECHAT_AGENT: {}} if more_chats else agents
    mains = mains or (["main", CODER] if telegram and not release else ["main"])
    with contextlib.ExitStack() as stack:
        stack.callback(locks.release, locks.acquire(TOOLS / "gateway.lock"))
        model = stack.enter_context(Model())
        stack.callback(model.shutdown)
        gateway = Gateway(folder / "home", model, {**{name: {} for name in mains}, **agents}, release)
        if telegram:
            gateway.chats = Chats(stack.enter_context(Telegram()), mains)
            stack.callback(gateway.chats.telegram.shutdown)
            gateway.configure(gateway.chats.config())
        if more_chats:
            gateway.more_chats = MoreChats(gateway, stack, slack)
            gateway.configure(gateway.more_chats.config(gateway.chats.config()))
        gateway.configure(merged({"tools": tools or {}}, config or {}))
        stack.callback(gateway.stop)
        gateway.start()
        yield gateway
