"""Many cases on one real gateway at the same time, so that they share its start and their waits overlap.

A test that takes `scene` has chats and workers of its own. When pytest comes to the first such test, all
that were selected are played, and each then reports its own outcome. The `gateway` mark can ask for more:

    release="2026.8.2"    an older OpenClaw
    config={...}          a change to the config; the tests with the same change play together
    alone=True            nothing else at the same time, and last
    more_chats=True       Feishu and WeChat too: see more_chats.py
    slack=True            and Slack
    slow=True             starts before the others

A case is played again, on a new gateway, only if it ended in `Jammed`. Any other failure stands. So wait
with `lead.until`, which raises that as soon as OpenClaw jams.
"""

import contextlib
import itertools
import json
import re
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from baton.core.store.run import Run
from baton.driver.chat.state import Chat
from rigs.gateway import CODER, Jammed, real_gateway
from rigs.gateway_model import briefs, worker
from rigs.main_agent import Lead

AT_ONCE = 4  # with more, a gateway on two cores is apt to jam
GATEWAYS = 3  # for one release, if they keep jamming
STAFF = [f"staff{number:02}" for number in range(1, 25)]
_ROLES = {"product": "产品经理", "architect": "架构师", "qa": "测试"}
# Each is for one case only, by id and name: an agent that has run out of credit stays shut out for minutes.
REVIEW_TEAMS = [{f"{role}{n}": f"{name}{n}号" for role, name in _ROLES.items()} for n in range(1, 5)]
AGENTS = {"pm": {"name": "产品经理"}, **{name: {} for name in STAFF}}
AGENTS.update({agent: {"name": name} for team in REVIEW_TEAMS for agent, name in team.items()})
OPEN = {"sessions": {"visibility": "all"}, "agentToAgent": {"enabled": True}}  # the default from 2026.9.2
PROTOCOL_WORDS = ("REPLY_SKIP", "NO_REPLY", "ANNOUNCE_SKIP", "Next:", "orchestrate.py", "[baton:")
# Who asks: the main agent, which is in Code Mode if it is CODER, and whether the user is an owner.
ASKERS = {
    "owner": ("main", True),
    "owner_code_mode": (CODER, True),
    "guest": ("main", False),
    "guest_code_mode": (CODER, False),
}


def every_asker(*, long=()):
    """Parametrizes a case by `main` and `owner`. The askers named in `long` are left out of CI."""
    cases = [
        pytest.param(*asker, id=name, marks=[pytest.mark.long] if name in long else [])
        for name, asker in ASKERS.items()
    ]
    return pytest.mark.parametrize(("main", "owner"), cases)


class Hold:
    """Keeps workers at work until it is released."""

    def __init__(self):
        self._reached, self._released = threading.Event(), threading.Event()
        self.release = self._released.set
        self.is_reached = self._reached.is_set

    def then(self, text):
        """A result for `worker`."""

        def result(brief):
            self._reached.set()
            assert self._released.wait(800)
            return text

        return result

    def command(self, folder, text):
        """An agent that is a command, which notes each start in `folder`/starts."""
        flag = folder / "released"
        threading.Thread(target=lambda: self._released.wait() and flag.touch(), daemon=True).start()
        code = f"import os, time; open({str(folder / 'starts')!r}, 'a').write('x')\n"
        code += f"while not os.path.exists({str(flag)!r}): time.sleep(0.2)\nprint({text!r})"
        return {"via": "command", "argv": [sys.executable, "-c", code]}


class GatewayScene:
    def __init__(self, gateway, free, folder):
        self.gateway, self.chats, self.folder = gateway, gateway.chats, folder
        self._free, self._heard, self._holds, self._leads = free, {}, [], []
        self._checks = []
        self.error = None
        folder.mkdir(parents=True)

    def hire(self, result=None, *, script=None, agent=None, **how):
        """The id of a resident agent that is this case's alone. See `worker` for `result` and `how`."""
        agent = agent or self._free.pop()
        script = script or worker(result or (lambda brief: f"Work of {agent}.\n[DONE]"), **how)
        heard = self._heard[agent] = []

        def answer(request):
            if not heard and "announce step" in request.prompt:  # left over from the agent's last case
                return "ANNOUNCE_SKIP"
            heard.append(request)
            return script(request)

        self.gateway.model.scripts[agent] = answer
        return agent

    def sub_agents(self, prefix, script):
        """Answer for the sub-agents of the tasks whose ids begin with `prefix`."""
        scripts = self.gateway.model.scripts
        others, heard = scripts.get("subagent"), self._heard.setdefault(prefix, [])

        def route(request):
            if f":{prefix}" not in request.prompt:
                return others(request)
            heard.append(request)
            return script(request)

        scripts["subagent"] = route

    def heard(self, agent):
        return self._heard[agent]

    def briefs(self, agent):
        return briefs(self._heard[agent])

    def hold(self):
        self._holds.append(Hold())
        return self._holds[-1]

    def lead(self, plan=None, chat=None, **how):
        self._leads.append(Lead(self.gateway, plan, chat=chat, **how))
        return self._leads[-1]

    def post(self, lead, text):
        """The first message in the lead's chat that holds `text`, once it is there."""
        found = lead.until(lambda: [post for post in lead.chat.posts() if text in post.text], what=repr(text))
        return found[0]

    def report(self, lead, number=1):
        """The chat's `number`th outcome, once it is there. No other may ever follow it."""
        lead.until(lambda: len(lead.outcomes()) >= number, what="the outcome in the chat")
        self.at_the_end(lambda: len(lead.outcomes()) == number, "an outcome came twice", key=lead)
        return lead.outcomes()[number - 1]

    def at_the_end(self, condition, failure, key=None):
        """Check something when all the cases are over, so that what comes late is seen with no wait."""
        self._checks = [check for check in self._checks if key is None or check[0] is not key]
        self._checks.append((key, condition, failure))

    def play(self, test, arguments):
        began = time.monotonic()
        try:
            self.gateway.raise_if_jammed()
            test(scene=self, **arguments)
            for lead in self._leads:
                lead.until(lambda lead=lead: self._is_tidy(lead), 200, "no job")
            self._free.extend(agent for agent in self._heard if agent in STAFF)
        except Exception as error:
            self.error = error
        finally:
            for hold in self._holds:
                hold.release()
            self.seconds = time.monotonic() - began
            (self.folder / "transcript.txt").write_text(f"{self.error!r}\n{self.transcript()}", "utf-8")

    def _is_tidy(self, lead):
        """A job stays only to remind the user of a question."""
        if not lead.run or not self.gateway.jobs(lead.run):
            return True
        with contextlib.closing(Run(Path(lead.run))) as run:
            return bool(run.questions() and Chat(run).remind_at)

    def verify(self):
        if self.error:
            raise self.error
        for request in self._requests():
            assert not request.error, request.error
        for _, condition, failure in self._checks:
            assert condition(), failure
        for post in self._posts():
            assert not [word for word in PROTOCOL_WORDS if word in post.text], post.text

    def transcript(self):
        lines = [(post.at, f"CHAT {post.file or ''} {post.text}") for post in self._posts()]
        for request in self._requests():
            given = request.rounds[-1] if request.rounds else [request.prompt]
            given = "\n".join(text[:100] if "name: baton-orch" in text else text[:2500] for text in given)
            lines.append((request.at, f"{request.agent} GOT {given}\n  SAID {str(request.answer)[:500]}"))
        lines = [f"{time.strftime('%X', time.localtime(at))} {text}" for at, text in sorted(lines)]
        text = "\n".join([f"{self.seconds:.0f} s", *lines]).replace(str(self.gateway.home), "~")
        return re.sub(r"\s*Runtime: .*|let a=.*?return a|\"telemetry\":.*?\]\},", "", text)

    def _posts(self):
        return [post for lead in self._leads if lead.chat for post in lead.chat.posts()]

    def _requests(self):
        return list(
            itertools.chain(*(lead.requests + lead.summaries for lead in self._leads), *self._heard.values())
        )


def play_all(items, folder):
    """The finished scene of each of these pytest items."""
    scenes = {}
    for release, tests in _grouped(items, lambda item: _wish(item, "release") or ""):
        more = any(_wish(item, "more_chats") for item in tests)
        for number in range(GATEWAYS):
            home = folder / f"{release or 'latest'}-{number}"
            with real_gateway(
                home,
                AGENTS,
                OPEN if release else None,
                config=None if release else one_store(home),
                telegram=True,
                release=release or None,
                more_chats=more,
                slack=any(_wish(item, "slack") for item in tests),
            ) as gateway:
                _play_on(gateway, home, tests, scenes)
            tests = [item for item in tests if isinstance(scenes[item].error, Jammed)]
            if not tests:
                break
            errors = [f"{item.name}: {scenes[item].error}" for item in tests]
            warnings.warn("\n".join([f"These cases met a jam; see {home}", *errors]), stacklevel=1)
    return scenes


def one_store(folder):
    """A config that keeps all agents' sessions in one database, which Baton cannot tell from the default.

    With one for each agent, 2026.9.6 starts a thread and a process whenever another agent's turn comes. The
    gateway tests that take no scene have the default.
    """
    return {"session": {"store": str(folder / "home/.openclaw/sessions.sqlite")}}


def _play_on(gateway, home, tests, scenes):
    free = STAFF[::-1]
    for _, batch in _grouped(tests, _batch):
        scenes.update({item: GatewayScene(gateway, free, home / _folder_name(item)) for item in batch})
        _play_together(gateway, batch, scenes)


def _play_together(gateway, batch, scenes):
    change = _wish(batch[0], "config")
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(Jammed):  # a jammed gateway may not reload, and each case will say so itself
            gateway.raise_if_jammed()
            if change:
                stack.enter_context(gateway.reconfigured(change))
        pool = stack.enter_context(ThreadPoolExecutor(AT_ONCE))
        for item in sorted(batch, key=lambda item: not _wish(item, "slow")):
            arguments = item.callspec.params if hasattr(item, "callspec") else {}
            pool.submit(scenes[item].play, item.function, arguments)


def _batch(item):
    return item.nodeid if _wish(item, "alone") else "", json.dumps(_wish(item, "config") or "")


def _wish(item, name):
    return next((mark.kwargs[name] for mark in item.iter_markers("gateway") if name in mark.kwargs), None)


def _grouped(items, key):
    return [(value, list(group)) for value, group in itertools.groupby(sorted(items, key=key), key)]


def _folder_name(item):
    return "".join(letter if letter.isalnum() else "_" for letter in item.name)


def plan(*tasks, **more):
    """Each task is its id, its agent, and the ids that it comes after."""
    tasks = [
        {"id": name, "agent": agent, "prompt": f"做 {name}", **({"after": after} if after else {})}
        for name, agent, *after in tasks
    ]
    return {"goal": "评审登录改版", "tier": 1, "chosen_by": "user", "tasks": tasks, **more}


def report_of(lead):
    return Path(lead.run, "report.md").read_text(encoding="utf-8")
