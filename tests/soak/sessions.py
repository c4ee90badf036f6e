"""Stands in for the gateway behind its HTTP call, and for the courier that makes the sends."""

import json
import re
import types
from pathlib import Path

from baton.openclaw.gateway import monitor
from baton.openclaw.gateway.client import Gateway

SENDER = "agent:main:main"


def config(agents):
    return {
        "gateway": {"port": 1, "auth": {"mode": "token", "token": "made-up"}},  # never connected to
        "agents": {"list": [{"id": "main", "default": True}, *({"id": name} for name in agents)]},
        "tools": {"sessions": {"visibility": "all"}, "agentToAgent": {"enabled": True}},
    }


class Inline:
    """A thread that has finished when `start` returns, so that a seed always gives the same run."""

    def __init__(self, target, args=(), daemon=True):
        self.start = lambda: target(*args)

    def is_alive(self):
        return False

    def join(self, seconds):
        pass


class Session:
    """It takes one message at a time, and queues the others."""

    is_process, after_file = False, "REPLY_SKIP"

    def __init__(self, world, key, **row):
        self.world, self.row, self.messages, self.queue, self.turn = world, {"key": key, **row}, [], [], None

    def receive(self, message):
        pointer = re.search(r"/\S+/brief\.md", message)
        brief = Path(pointer[0]).read_text(encoding="utf-8") if pointer else message
        self.queue.append((message, self.world.receive(brief, self)))
        if not (self.turn and self.turn.is_busy):
            self._take_next()

    def _take_next(self):
        message, self.turn = self.queue.pop(0)
        self._add("running", role="user", content=message)
        self.world.begin(self.turn)

    def say(self, text):
        self._add("running", role="assistant", content=text, stopReason="stop")

    def end(self, turn, reply, error, killed):
        stop = "aborted" if killed else "error" if error else "stop"
        status = {"aborted": "killed", "error": "failed", "stop": "done"}[stop]
        self._add(status, role="assistant", content=reply, stopReason=stop, errorMessage=error)
        if self.queue:
            self._take_next()

    def cancel(self):
        self.turn.is_stopped, self.turn.is_busy, self.turn.is_at_work = True, False, False
        self.end(self.turn, "", "", killed=True)

    def _add(self, status, **message):
        self.row.update(status=status, updatedAt=self.world.now() * 1000)
        self.messages.append({**message, "timestamp": self.world.now() * 1000})

    def history(self):
        queued = [{"state": "queued", "message": {"content": message}} for message, _ in self.queue]
        return {"messages": self.messages, "hasMore": False, "pendingInputs": {"items": queued}}


class Sessions:
    def __init__(self, world):
        self.world, self.sessions, self._lost = world, {}, set()

    def patches(self):
        return [
            (Gateway, "_invoke", lambda _, tool, requester, **args: self._answer(tool, args)),
            (Gateway, "call", lambda *_, **__: None),
            (monitor, "threading", types.SimpleNamespace(Thread=Inline)),
        ]

    def _answer(self, tool, args):
        if tool == "sessions_history":
            session = self.sessions.get(args["sessionKey"])
            return session.history() if session else {"error": "No session found"}
        rows = [session.row for session in self.sessions.values()]
        if tool == "subagents":
            return {"tasks": [{**row, "taskId": row["key"]} for row in rows]}
        return {"sessions": sorted(rows, key=lambda row: -row["updatedAt"])}

    def make(self, call):
        """Make one call as a model would, which forgets some the first time."""
        args, mark = call["args"], json.dumps(call)
        if call["tool"] == "subagents":
            self.sessions[args["taskId"]].cancel()
        elif mark not in self._lost and self.world.random.random() < 0.05:
            self._lost.add(mark)
        elif call["tool"] == "sessions_spawn":
            key = f"agent:main:subagent:{len(self.sessions)}"
            self.sessions[key] = Session(self.world, key, label=args["label"], parentSessionKey=SENDER)
            self.sessions[key].receive(args["task"])
        else:
            key = args["sessionKey"]
            self.sessions.setdefault(key, Session(self.world, key)).receive(args["message"])
