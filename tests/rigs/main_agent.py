"""A scripted main agent that runs only what SKILL.md and Baton's scripts print.

The test supplies what a real model would judge: the plan, or for a playbook the first command.
"""

import json
import re
import shlex
import uuid

from rigs.gateway_model import Call
from rigs.tools import until

PROGRESS = "Working on it."
_CALL = re.compile(r"^(exec|tool_call) (\{.*\})$", re.M)
_JOB = re.compile(r"^\[cron:(\S+) ")


def orchestrate(*words):
    """A `command` for a Lead, written as SKILL.md writes it."""
    return f"python3 {{baseDir}}/scripts/orchestrate.py {shlex.join(map(str, words))}"


def join(gateway, main):
    """Add a script for one conversation of the main agent. Woken turns go to the one whose run they name."""

    def route(request):
        woken = [one for one in gateway.mains if one.run and one.run in request.prompt]
        return (woken or [one for one in gateway.mains if one.session == request.session])[0](request)

    gateway.mains.append(main)
    gateway.model.scripts["main"] = route


class Lead:
    """One conversation with the main agent. `command` may use {baseDir} and SESSION, as SKILL.md does."""

    def __init__(self, gateway, plan=None, command=None, hurry=False):
        self.gateway, self.plan, self.command = gateway, plan, command
        self.hurry = hurry  # add --timeout to each `wait`, to get to the trigger sooner
        self.session = f"agent:main:chat-{uuid.uuid4().hex[:6]}"
        self.requests = []  # its model calls, woken turns included
        self.outputs = []  # what Baton printed, in order
        self.replies = []  # what it told the user
        self.job = None
        self.run = None  # the run's folder
        join(gateway, self)

    @property
    def calls_after_reading(self):
        return len(self.requests) - 1

    def say(self, message):
        self.gateway.chat(self.session, message)

    def ask(self, message, timeout=400):
        """Say something, and return the reply that ends the matter: a report, a question or an error."""
        known = len(self.replies)
        self.say(message)
        return self.await_reply(known, timeout)

    def await_reply(self, known=0, timeout=400):
        def final():
            assert not self.gateway.model.errors, self.gateway.model.errors[0]
            return [text for text in self.replies[known:] if text != PROGRESS]

        return until(final, timeout, "the main agent's reply")[0]

    def __call__(self, request):
        self.requests.append(request)
        woken = _JOB.search(request.prompt)
        if woken:
            self.job = woken[1]
        elif not request.rounds and "[Inter-session message]" in json.dumps(request.body["messages"][-2:]):
            return "REPLY_SKIP"
        if not request.rounds:
            return self._printed_calls(request.prompt) if woken else self._read_skill(request)
        if not woken and len(request.rounds) == 1:
            return [Call("exec", {"command": self._first_command(request)})]
        return self._obey(request)

    def _read_skill(self, request):
        path = re.search(r"<location>(.*baton-orchestrator/SKILL\.md)</location>", request.system)[1]
        return [Call("read", {"path": path})]

    def _first_command(self, request):
        command = self.command
        if not command:
            example = re.search(r"```sh\n(.*?<<'PLAN'\n).*?(\nPLAN)\n```", request.rounds[0][0], re.S)
            command = example[1] + json.dumps(self.plan, ensure_ascii=False) + example[2]
        command = command.replace("{baseDir}", str(self.gateway.skill), 1)
        return command.replace("SESSION", request.session, 1)

    def _obey(self, request):
        for text in request.rounds[-1]:
            if added := re.search(r'"job": \{\s*"id": "([^"]+)"', text):
                self.job = added[1]
        if any("Unknown tool id: automations" in text for text in request.rounds[-1]):
            instead = self.outputs[-1].rpartition("make this call instead: ")[2]
            restarted = "gateway restart" in request.prompt
            return self._end_turn(self.outputs[-1]) if restarted else self._printed_calls(instead)
        fresh = [text for text in request.rounds[-1] if "\nRun: " in text or text.startswith("error:")]
        self.outputs += fresh
        if fresh and "\nRun: " in fresh[-1]:
            self.run = fresh[-1].rpartition("\nRun: ")[2].partition("\n")[0]
        calls = self._printed_calls(fresh[-1].rpartition("\nRun: ")[2]) if fresh else []
        return calls or self._end_turn(self.outputs[-1])

    def _printed_calls(self, text):
        if self.hurry:
            text = re.sub(r"orchestrate\.py wait ", r"\g<0>--timeout 5 ", text)
        found = _CALL.findall(text)
        return [Call(tool, json.loads(args.replace("JOB_ID", str(self.job)))) for tool, args in found]

    def _end_turn(self, output):
        summary, _, foot = output.rpartition("\nRun: ")
        if "end your turn with NO_REPLY" in foot:
            return "NO_REPLY"
        report = re.search(r"^Report: (.*)", foot, re.M)
        reply = (summary or output) + (f"\nMEDIA:{report[1]}" if report else "")
        self.replies.append(PROGRESS if "end your turn" in foot else reply)
        return self.replies[-1]
