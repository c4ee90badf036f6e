"""The main agent's model calls and request bytes on a real gateway: Baton against polling.

The polling agent keeps the books itself, as cheaply as that can be done: it sends all three tasks at
once, makes one batched poll each 45 s, and answers every reply-back with REPLY_SKIP. Filler of the same
size stands in for its skill. gateway.py runs this beside its own cases.
"""

import time

from rigs.gateway_model import Call, worker
from rigs.main_agent import Lead, join
from rigs.tools import until

SHORT, LONG = 130, 600
SHARES = {SHORT: 3, LONG: 10}  # Baton may use one part in this many
POLL_SECONDS = 45
SKILL_BYTES = 8_688  # xiaoyaoclaw-agent-orchestrator's SKILL.md
RESULT = "A finding. " * 186 + "END OF RESULT\n[DONE]"  # 2 KB
REQUEST, PROMPT = "让这三个 agent 并行评审登录改版", "评审登录改版，给出结论。"


def hidden(tool, **args):
    return Call("tool_call", {"id": tool, "args": args})


class Poller:
    def __init__(self, gateway, agents):
        self.keys = [f"agent:{agent}:main" for agent in agents]
        self.chat = gateway.chats.private()
        self.session = self.chat.session
        self.skill = gateway.home / "polling.md"
        self.skill.write_text(("filler " * SKILL_BYTES)[:SKILL_BYTES])
        self.requests, self.run, self.job, self.finished = [], None, None, False
        join(gateway, self)

    def __call__(self, request):
        self.requests.append(request)
        step = len(request.rounds)
        if REQUEST not in request.prompt:
            return "REPLY_SKIP"
        if step == 0:
            return [Call("read", {"path": str(self.skill)})]
        if step == 1:
            message = f"TASK {PROMPT} End with the marker."
            return [
                hidden("sessions_send", sessionKey=key, message=message, timeoutSeconds=0)
                for key in self.keys
            ]
        if step % 2:  # four rows are what it would see with the gateway to itself
            histories = [hidden("sessions_history", sessionKey=key) for key in self.keys]
            return [hidden("sessions_list", limit=4), *histories]
        if sum("END OF RESULT" in text for text in request.rounds[-1]) < len(self.keys):
            return [Call("exec", {"command": f"sleep {POLL_SECONDS}", "yieldMs": 120_000})]
        self.finished = True
        return "\n".join([RESULT] * len(self.keys))


def teams(seconds):
    return [[f"{side}{seconds}-{number}" for number in range(3)] for side in ("baton", "polling")]


def start_pair(gateway, seconds):
    def work(agent):
        # The gateway repeats a request that stays silent for long, and that must not restart the work.
        time.sleep(max(0, gateway.model.heard(agent)[0].at + seconds - time.time()))
        return RESULT

    ours, theirs = teams(seconds)
    for agent in ours:
        gateway.model.scripts[agent] = worker(lambda _, agent=agent: work(agent))
    for agent in theirs:
        gateway.model.scripts[agent] = lambda one: (
            work(one.agent) if "TASK" in one.prompt else "ANNOUNCE_SKIP"
        )
    tasks = [{"id": agent, "agent": agent, "prompt": PROMPT} for agent in ours]
    lead = Lead(gateway, {"goal": REQUEST, "tasks": tasks}, chat=gateway.chats.private())
    poller = Poller(gateway, theirs)
    lead.say(REQUEST)
    poller.chat.say(REQUEST)
    return lead, poller


def await_pair(lead, poller, seconds):
    (outcome,) = lead.until(lead.outcomes, seconds + 300)
    assert outcome.content.count("END OF RESULT") >= 3
    until(lambda: poller.finished, 300, "the polling agent")


def rows(pairs):
    """`pairs` has Baton's main agent and the polling one for each length of work."""
    for seconds, pair in pairs.items():
        ours, theirs = (sum(request.size for request in main.requests) / 1000 for main in pair)
        calls, their_calls = (len(main.requests) for main in pair)
        share = SHARES.get(seconds, 1)
        figure = f"{ours:,.0f} KB in {calls} calls against {theirs:,.0f} KB in {their_calls}"
        figure += f": 1/{theirs / ours:.1f}"
        target, met = f"1/{share}", ours * share <= theirs
        if seconds > SHORT:
            target += f", and no more calls than for {SHORT} s"
            met = met and calls <= len(pairs[SHORT][0].requests)
        yield f"Main agent's requests against polling, three agents, {seconds} s of work", figure, target, met
