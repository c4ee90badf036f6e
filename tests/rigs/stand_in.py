"""A loopback stand-in for the gateway's read calls, built from replies captured on real ones."""

import io
import json
import os
import re
import subprocess
import sys
import threading
import time
from http.server import ThreadingHTTPServer
from pathlib import Path
from unittest import mock

import pytest

from baton.base.console import run_command
from baton.cli import orchestrate
from baton.core.store.run import Run
from baton.driver import drive
from baton.driver.chat import trigger
from rigs.cli_model import Handler
from rigs.tools import REPO, clean_env

SECRET = "made-up-secret"
NEW, OLD = "2026.9.6", "2026.4.15"
CAPTURES = REPO / "tests/data/gateway"


def capture(name):
    return json.loads((CAPTURES / f"{name}.json").read_text(encoding="utf-8"))


class _Handler(Handler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append({**body, "authorization": self.headers["Authorization"]})
        if server.fault:
            return server.fault(self)
        found = getattr(server, body["tool"])(**body["args"])
        result = {"content": [{"type": "text", "text": json.dumps(found)}], "details": found}
        return self.reply(200, "application/json", json.dumps({"ok": True, "result": result}))


class StandIn(ThreadingHTTPServer):
    block_on_close = False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.rows, self.histories, self.requests = {}, {}, []
        self.routes = {}  # where each session last had a message from
        self.tasks = []  # what the `subagents` tool lists
        self.pages = True  # old releases cannot page
        self.fault = None  # a function that answers in the gateway's place
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def sessions_list(self, limit, offset, agentId=None):
        rows = [row for row in self.rows.values() if agentId in (None, row.get("agentId"))]
        first = {}  # of rows with one key, as under the global scope, the gateway lists one
        for row in sorted(rows, key=lambda row: -row["updatedAt"]):
            first.setdefault(row["key"], row)
        return self._page("sessions", list(first.values()), limit, offset, 1)

    def sessions_history(self, sessionKey, limit, offset=0):
        found = self.histories.get(
            sessionKey, {"status": "error", "error": f"No session found: {sessionKey}"}
        )
        if "messages" not in found:
            return found
        page = self._page("messages", found["messages"][::-1], limit, offset, -1)
        return {
            **found,
            **page,
            "messages": [item for item in page["messages"] if item["role"] != "toolResult"],
        }

    def session_status(self, sessionKey):
        return {"ok": True, "deliveryContext": self.routes.get(sessionKey)}

    def written_to(self, key, user="111", owner=True, account="default", to=None):
        """A person has written to this session on Telegram."""
        sender = {"senderIsOwner": owner, "senderId": user, "senderIdentity": {"accountId": account}}
        notes = {**sender, "transport": {"channel": "telegram"}}
        self.histories[key] = {"messages": [{"role": "user", "content": "Go.", "__openclaw": notes}]}
        self.routes[key] = {"channel": "telegram", "to": to or f"telegram:{user}", "accountId": account}

    def subagents(self, action):
        assert action == "list"
        return {"status": "ok", "tasks": self.tasks}

    def _page(self, name, items, limit, offset, order):
        more = offset + limit < len(items)
        marks = {"hasMore": more, **({"nextOffset": offset + limit} if more else {})}
        return {name: items[offset : offset + limit][::order], **(marks if self.pages else {})}

    def show(self, agent, status, /, *messages, pending=(), release=NEW, **row):
        """Set a session. A message is a reply's text, or a `prompt`."""
        key = agent if ":" in agent else f"agent:{agent}:main"
        model = capture(f"{NEW}_failure_e500")["row"] if release == NEW else capture(f"{OLD}_list_row")
        reply = {"role": "assistant", "stopReason": "stop", "timestamp": 1000}
        messages = [
            {**reply, "content": [{"type": "text", "text": one}]} if isinstance(one, str) else one
            for one in messages
        ]
        items = [{"state": state, "message": {"role": "user", "content": text}} for state, text in pending]
        self.histories[key] = {"messages": messages, "pendingInputs": {"items": items, "total": len(items)}}
        self.rows[key] = {**model[0], "key": key, "status": status, "updatedAt": 1000, **row}


def prompt(text, release=NEW):
    """An incoming message, as that release shows it."""
    model = capture(f"{release}_history_long")["messages"][0]
    content = text if release == NEW else [{"type": "text", "text": text}]
    return {"role": model["role"], "provenance": model["provenance"], "content": content}


def failure(text):
    """The message by which history shows that the model's provider turned a call down."""
    return {"role": "assistant", "content": [{"type": "text", "text": text}], "stopReason": "error"}


def sends(run):
    return [call["args"] for call in run["calls"] if call["tool"] in ("sessions_send", "sessions_spawn")]


def text_of(send):
    """What the worker reads: the brief that a send points to, or the send's own text."""
    text = send.get("message") or send["task"]
    pointer = re.search(r"(/.*/brief\.md)\n", text)
    return Path(pointer[1]).read_text(encoding="utf-8") if pointer else text


def tools(run):
    return [call["tool"] for call in run["calls"]]


class Office:
    """A main agent's workspace, with a config that points at a stand-in.

    Commands run in this process, so its environment must be `env`. `wait` and `trigger` run on a clock
    that the test moves.
    """

    def __init__(self, folder):
        self.folder, self.gateway, self.skipped = folder, StandIn(), 0.0
        (folder / "bin").mkdir()
        self.env = {**clean_env(folder / "home"), "PATH": str(folder / "bin")}
        self.config = folder / "openclaw.json"
        self.configure()

    def configure(self, **more):
        agents = [{"id": "main", "default": True}, {"id": "architect", "name": "架构师"}]
        agents += [{"id": name} for name in ("pm", "dev", *(f"w{number}" for number in range(40)))]
        config = {
            "gateway": {"port": self.gateway.server_port, "auth": {"mode": "token", "token": SECRET}},
            "agents": {"list": agents},
            "tools": {"sessions": {"visibility": "all"}, "agentToAgent": {"enabled": True}},
        }
        for key, value in more.items():
            config[key] = {**config.get(key, {}), **value}
        self.config.write_text(json.dumps(config))

    def install_cli(self, answer):
        """An `openclaw` that prints this, and notes how it was called."""
        path, log = self.folder / "bin/openclaw", str(self.folder / "cli.jsonl")
        note = f"print(json.dumps([sys.argv, dict(os.environ)]), file=open({log!r}, 'a'))"
        path.write_text(
            f"#!{sys.executable} -BIS\nimport json, os, sys\n{note}\nprint({json.dumps(answer)!r})\n"
        )
        os.chmod(path, 0o755)

    def begin(self, *tasks, release=NEW, flags=(), **fields):
        """`start`, as the finished process. A task is an object, or an agent's name."""
        tasks = [{"agent": one} if isinstance(one, str) else one for one in tasks]
        tasks = [{"id": one["agent"], "prompt": "Do it.", **one} for one in tasks]
        plan = json.dumps({"goal": "Test", "tasks": tasks, **fields})
        flags = ("--config", self.config, "--openclaw-version", release, *flags)
        done = self._orchestrate(self.folder, "start", "-", *flags, stdin=plan)
        self.run = max(self.folder.glob("outputs/*"), default=None)
        return done

    def start(self, *tasks, **options):
        return json.loads(self.begin(*tasks, flags=["--json"], **options).stdout)

    def command(self, verb, *args):
        """From another folder and with no flags, since the run remembers them."""
        return json.loads(self._orchestrate(self.env["HOME"], verb, self.run, *args, "--json").stdout)

    def plain(self, *args):
        """Any command, in the workspace."""
        return self._orchestrate(self.folder, *args)

    def _orchestrate(self, cwd, *args, stdin=""):
        streams = {name: io.TextIOWrapper(io.BytesIO(), "utf-8") for name in ("stdout", "stderr")}
        given = {
            "argv": ["orchestrate.py", *map(str, args)],
            "stdin": io.TextIOWrapper(io.BytesIO(stdin.encode())),
        }
        with mock.patch.multiple(sys, **streams, **given), pytest.MonkeyPatch.context() as patch:
            patch.chdir(cwd)
            status = run_command(orchestrate.main)
        for stream in streams.values():
            stream.seek(0)
        return subprocess.CompletedProcess(args, status, streams["stdout"].read(), streams["stderr"].read())

    def open(self):
        return Run(self.run, lambda: time.time() + self.skipped)

    def wait(self, after=0, timeout=0.001, woken="", plain=False, no_job=False):
        """One look, `after` seconds later."""
        return self._printed(after, lambda run: drive.wait(run, not plain, timeout, woken, no_job), plain)

    def trigger(self, after=0):
        return self._printed(after, lambda run: trigger.check(run, False), True).strip()

    def _printed(self, after, action, plain):
        self.skipped += after
        text = action(self.open()).text
        return text + "\n" if plain else json.loads(text)

    def brief(self, task, number=1):
        return Path(self.run, f"attempts/{task}-{number}/brief.md").read_text(encoding="utf-8")

    def write(self, task, text="Result.\n[DONE]", number=1):
        Path(self.run, f"results/{task}-{number}.md").write_text(text, encoding="utf-8")

    def finish(self, task, text="Result.\n[DONE]", number=1):
        """The agent of the task's name writes its result, and its turn ends."""
        self.write(task, text, number)
        self.gateway.show(task, "done", prompt(self.brief(task, number)))

    def report(self):
        return Path(self.run, "report.md").read_text(encoding="utf-8")
