"""A scripted main agent that runs only what SKILL.md and Baton's scripts print.

The test supplies what a real model would judge: the plan, or which command a message calls for.
"""

import json
import os
import re
import shlex
import time
import uuid
from pathlib import Path

from rigs.gateway_model import Call, worker
from rigs.tools import until

PROGRESS, DELIVERED = "Working on it.", "The result comes separately."
SUMMED_UP = "In sum, it is fine."
_CALL = re.compile(r"^(exec|write|tool_call|automations|cron|subagents|sessions_\w+) (\{.*\})$", re.M)
_BATON_JOB = re.compile(r"^\[cron:(\S+) baton-")
_NO_SCHEDULER = re.compile(r"Unknown tool id: automations|automations is not defined|automations not found")


def orchestrate(*words):
    """A `command` for a Lead, written as SKILL.md writes it."""
    return f"python3 {{baseDir}}/scripts/orchestrate.py {shlex.join(map(str, words))}"


def join(gateway, main, agent="main"):
    """Add a script for one conversation of a main agent. Woken turns go to the one whose run they name."""

    def route(request):
        woken = [other for other in gateway.mains if other.run and f"{other.run} " in request.prompt]
        woken = woken or [other for other in gateway.mains if f"[cron:{other.job} " in request.prompt]
        own = [other for other in gateway.mains if request.session.startswith(other.session)]
        if not (woken or own) and "[Inter-session message]" in json.dumps(request.body["messages"][-2:]):
            return "REPLY_SKIP"  # a job's send has failed, and OpenClaw tells the job's own session
        return (woken or own)[-1](request)

    def sum_up(request):
        token = re.search(r"\[baton:(\w+):", request.prompt)[1]
        (lead,) = (other for other in gateway.mains if other.run and token_of(other.run) == token)
        lead.summaries.append(request)
        is_whole = "/brief.md" not in request.prompt
        return worker(lambda brief: f"{lead.sums_up(brief)}\n[DONE]", in_reply=is_whole)(request)

    gateway.mains.append(main)
    gateway.model.scripts.update({agent: route, "summary": sum_up})


def token_of(run):
    briefs = Path(run).glob("attempts/*/brief.md")
    return next((re.search(r"\[baton:(\w+):|$", path.read_text("utf-8"))[1] for path in briefs), None)


class Lead:
    """One conversation with a main agent: in a Telegram `chat`, or else in OpenClaw's own.

    A message starts `plan`, or runs `command`, which may use {baseDir} and SESSION as SKILL.md does.
    """

    def __init__(self, gateway, plan=None, command=None, hurry=False, chat=None):
        self.gateway, self.plan, self.command, self.chat = gateway, plan, command, chat
        self.hurry = hurry  # add --timeout to each `wait` in the foreground, to get to the next step sooner
        self.session = chat.session if chat else f"agent:main:chat-{uuid.uuid4().hex[:6]}"
        self.requests = []  # its model calls, woken turns included
        self.outputs = []  # what Baton printed, in order
        self.replies = []  # what it told the user
        self.message = self.skill = self.base = self.job = None
        self.run = None  # the latest run's folder
        self.stdin = None  # the plan that `command` reads
        self.sums_up = lambda brief: SUMMED_UP  # its answer, in its own turn or as a fresh session
        self.summaries = []  # the model calls of those fresh sessions
        join(gateway, self, self.session.split(":")[1])

    @property
    def calls_after_reading(self):
        return len(self.requests) - 1

    @property
    def decisions(self):
        """The same, less the calls that only wait for a cell that took over 10 s."""
        return len([request for request in self.requests[1:] if not request.unfinished_cell])

    def outcomes(self):
        """The chat's posts that end a run. Each has the document's name, and all its words in `content`.

        A document comes with the message as its caption or, if the message is long, just before it.
        """
        found, document = [], None
        for post in self.chat.posts():
            document = post if post.file and post.file.endswith((".docx", ".md")) else document
            if re.search("^✓ |：已取消$", post.text, re.M) and not post.text.startswith("⏳"):
                name, content = (document.file, document.content) if document else (None, "")
                found.append(post._replace(file=name, content=f"{post.text}\n{content}"))
                document = None
        return found

    def start_afresh(self):
        """`/new`, after which the model knows neither the skill nor the run."""
        self.skill = None
        self.chat.say("/new")

    def say(self, message):
        self.message = message
        if self.chat:
            self.chat.say(message)
        else:
            self.gateway.chat(self.session, message)

    def steer(self, message, verb, *words, stdin=None):
        """Say something that SKILL.md has a command for."""
        assert f"`{verb} RUN" in self.skill
        self.command, self.stdin = orchestrate(verb, self.run, *words), stdin
        self.say(message)

    def ask(self, message, timeout=400):
        """Say something, and return the reply that ends the matter: a report, a question or an error."""
        known = len(self.replies)
        self.say(message)
        return self.await_reply(known, timeout)

    def await_reply(self, known=0, timeout=400):
        def final():
            return [text for text in self.replies[known:] if text not in (PROGRESS, DELIVERED)]

        return self.until(final, timeout, "the main agent's reply")[0]

    def await_turn(self, known=0, timeout=400):
        """The words with which it ends a turn, whatever they are."""
        return self.until(lambda: self.replies[known:], timeout, "the turn to end")[0]

    def until(self, condition, timeout=400, what="the condition"):
        def checked():
            self.gateway.raise_if_jammed()
            errors = [request.error for request in self.requests if request.error]
            assert not errors, errors[0]
            return condition() or time.sleep(0.4)  # many cases poll at once, and the gateway needs the CPU

        return until(checked, timeout, what)

    def __call__(self, request):
        self.requests.append(request)
        if woken := _BATON_JOB.search(request.prompt):
            self.job = woken[1]
        if not request.rounds:
            return self._printed_calls(request.prompt) if woken else self._begin(request)
        if request.unfinished_cell:
            return [Call("wait", {"runId": request.unfinished_cell})]
        if request.results[0].startswith("---\nname: baton-orchestrator"):
            self.skill = request.results[0]
            return self._act(request)
        return self._obey(request)

    def _begin(self, request):
        if "no command output was found. Reply NO_REPLY only" in request.prompt:  # 2026.8.2, as a driver ends
            return "NO_REPLY"
        if request.prompt.startswith("An async command"):
            return self._run(
                request, orchestrate() + re.search(r"orchestrate\.py (wait .*)", request.prompt)[1]
            )
        if "gateway restart" in request.prompt:
            return self._run(request, orchestrate("wait", self.run, "--timeout", 0))
        if "[Inter-session message]" in json.dumps(request.body["messages"][-2:]):
            return "REPLY_SKIP"
        if pressed := re.findall(r"baton (press \S+ \w+ \d+)", request.prompt):
            assert "`baton press" in self.skill
            return self._run(request, orchestrate(*pressed[-1].split()))
        assert self.message in request.prompt, f"no user asked for this turn: {request.prompt}"
        if self.skill:
            return self._act(request)
        path = re.search(r"<location>(.*baton-orchestrator/SKILL\.md)</location>", request.system)[1]
        self.base = os.path.dirname(re.sub("^~", str(self.gateway.home), path))
        if request.code_mode:
            return [Call("exec", {"code": 'return await skills.read("baton-orchestrator")'})]
        return [Call("read", {"path": path})]

    def _act(self, request):
        if self.command:
            return self._run(request, self.command, self.stdin)
        if request.code_mode:
            cell = self._example("js").replace("SESSION", request.session)
            return [Call("exec", {"code": cell.replace("{...}", _compact(self.plan))})]
        return self._run(request, self._example("sh").partition(" <<'PLAN'")[0], self.plan)

    def _example(self, language):
        return re.search(f"```{language}\n(.*?)\n```", self.skill, re.S)[1].replace("{baseDir}", self.base)

    def _run(self, request, command, stdin=None):
        command = command.replace("{baseDir}", self.base, 1).replace("SESSION", request.session, 1)
        if stdin:
            command += f" <<'PLAN'\n{_compact(stdin)}\nPLAN"
        if request.code_mode:
            start, end = re.split(r"(?<=command: )`[^`]*`", self._example("js").splitlines()[-1])
            return [Call("exec", {"code": start + _compact(command) + end})]
        patience = re.search(r'"yieldMs": (\d+)', self.skill)
        return [Call("exec", {"command": command, **({"yieldMs": int(patience[1])} if patience else {})})]

    def _obey(self, request):
        results = request.results
        for text in results:
            if added := re.search(r'"job": \{\s*"id": "([^"]+)"', text):
                self.job = added[1]
        if any(map(_NO_SCHEDULER.search, results)):
            foot, _, instead = self.outputs[-1].rpartition("make this call instead: ")
            excused = foot.endswith("restarted, ") and "gateway restart" in request.prompt
            return self._end_turn(self.outputs[-1]) if excused else self._printed_calls(instead)
        fresh = [text for text in results if re.search(r"\nRun: |^error:| runs\. Next: ", text)]
        self.outputs += fresh
        if not fresh:
            tidied = "The user has the result." in request.prompt
            return "NO_REPLY" if tidied else self._end_turn(self.outputs[-1] if self.outputs else results[-1])
        if found := re.search(r" runs\. Next: (.* report .*)", fresh[-1]):
            return self._run(request, found[1])
        head, has_run, foot = fresh[-1].rpartition("\nRun: ")
        if has_run:
            self.run = foot.partition("\n")[0]
        if "in place of YOUR_ANSWER" in foot:
            return self._answer(request, head, foot)
        return self._printed_calls(foot) or self._end_turn(fresh[-1])

    def _answer(self, request, brief, foot):
        """The printed calls with its own words in them. It takes a long brief as read."""
        long = re.match(r"Read all of this brief first: (.*)", brief)
        words = _compact(self.sums_up(Path(long[1]).read_text("utf-8") if long else brief))
        if request.code_mode:
            return self._printed_calls(foot.replace("'YOUR_ANSWER'", _compact(words)[1:-1]))
        return self._printed_calls(foot.replace('"YOUR_ANSWER"', words))

    def _printed_calls(self, text):
        if self.hurry:
            text = re.sub(r"orchestrate\.py wait (?!\S+ --background)", r"\g<0>--timeout 5 ", text)
        found = _CALL.findall(text)
        return [Call(tool, json.loads(args.replace("JOB_ID", str(self.job)))) for tool, args in found]

    def _end_turn(self, output):
        summary, _, foot = output.rpartition("\nRun: ")
        if "end your turn with NO_REPLY" in foot:
            return "NO_REPLY"
        if "delivered to the user separately" in foot:
            reply = DELIVERED
        elif "Tell the user only this: " in foot:
            reply = foot.rpartition("only this: ")[2].split("\n")[0]
        elif "end your turn with one line" in foot:
            reply = " ".join([PROGRESS, *re.findall(r"^Tell the user that (.*)", foot, re.M)])
        else:
            if "without its fence" in foot:
                summary = "\n".join(summary.split("\n")[1:-1])
            reply = "\n".join([summary or output, *self._attachments(foot)])
        self.replies.append(reply)
        return reply

    def _attachments(self, foot):
        if "`MEDIA:` lines" in self.skill:
            return re.findall(r"^MEDIA:.*", foot, re.M)
        return [f"MEDIA:{path}" for path in re.findall(r"^Report: (.*)", foot, re.M)]  # as 83ccb8c asks


def _compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
