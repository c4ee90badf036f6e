"""What a run costs the main agent, on a real gateway through Telegram, beside the first release.

That release is installed in the workspace of a second main agent. Its plans are the cheapest that it takes:
all rounds in one plan. Bytes written are those of the tool calls, since a scripted model's prose says nothing
about a real one's. That leaves out the summary, which answer.py measures.

The short cases take turns while the long ones wait. BATON_BENCH_SECONDS shortens those, for a trial.
"""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks import polling
from rigs.gateway import CODER, real_gateway
from rigs.gateway_model import result_path, worker
from rigs.main_agent import Lead
from rigs.tools import REPO

RELEASE, RELEASED = "83ccb8c", "released"  # the commit, and the main agent that has it
SECONDS = int(os.environ.get("BATON_BENCH_SECONDS") or polling.LONG)
CHAINS = [(5, "main"), (5, CODER), (5, RELEASED), (1, "main"), (1, CODER), (1, RELEASED)]
CHAIN_CALLS = 3  # start, add the job, say who has what. One final result needs no summary.
FIVE = ["pm", "architect", "dev", "qa", "sec"]
GOAL = "评审登录改版"
REVIEW = "从你的职责出发评审登录改版方案：改用手机验证码登录，保留密码登录。列出风险和建议。"
SECOND_ROUND = "读完其他人的意见，说明你同意什么、反对什么，并给出最终建议。"
VOTE = "读完大家的意见，在方案 A（只留验证码）和方案 B（两种都留）中选一个，并说明理由。"


def plan(tasks):
    return {"goal": GOAL, "tier": 1, "chosen_by": "user", "tasks": tasks}


def two_reviews(main):
    return plan([{"id": agent, "agent": agent, "prompt": REVIEW} for agent in FIVE[:2]])


def two_rounds(main, prompt=SECOND_ROUND, **more):
    if main == RELEASED:  # it has no lists of agents and no choices
        first = [{"id": agent, "agent": agent, "prompt": REVIEW} for agent in FIVE]
        second = [{"id": f"{agent}2", "agent": agent, "prompt": prompt, "after": FIVE} for agent in FIVE]
        return plan(first + second)
    first = {"id": "ideas", "agent": FIVE, "prompt": REVIEW}
    return plan([first, {"id": "second", "agent": FIVE, "prompt": prompt, "after": ["ideas"], **more}])


def vote(main):
    return two_rounds(main, VOTE, choices=["A", "B"])


# The plan, and the share of the first release's bytes that Baton may write.
SHORT_CASES = {
    "two parallel reviews": (two_reviews, 2, 3),
    "two rounds among five agents": (two_rounds, 1, 3),
    "five agents, then a vote": (vote, 1, 5),
}


def install_release(gateway, folder):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=REPO, capture_output=True, check=True)
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    gateway.install(folder, gateway.workspace.with_name(f"workspace-{RELEASED}"))


def begin(gateway, main, fields):
    lead = Lead(gateway, fields, chat=gateway.chats.private(main))
    lead.say(GOAL)
    return lead


def start_chain(gateway, length, main):
    agent, began = f"chain{length}-{main}", {}

    def work(brief):  # the gateway repeats a request that stays silent for long
        time.sleep(max(0, began.setdefault(result_path(brief), time.time()) + SECONDS / length - time.time()))
        return "A step.\n[DONE]"

    gateway.model.scripts[agent] = worker(work)
    tasks = [{"id": f"step{number}", "agent": agent, "prompt": REVIEW} for number in range(length)]
    for earlier, task in zip(tasks, tasks[1:]):
        task["after"] = [earlier["id"]]
    lead = begin(gateway, main, plan(tasks))
    lead.until(lambda: gateway.model.heard(agent), what="the chain to start")
    return lead


def report(lead):
    def documents():
        return [post for post in lead.chat.posts() if post.file]

    (post,) = lead.until(documents if f":{RELEASED}:" in lead.session else lead.outcomes, SECONDS + 600)
    return post


def run_short(gateway, main, fields):
    lead = begin(gateway, main, fields)
    assert report(lead).content.count("A finding.") >= len(fields["tasks"])
    return lead


def written(lead):
    answers = [request.answer for request in lead.requests[1:] if isinstance(request.answer, list)]
    calls = [call for answer in answers for call in answer]
    return sum(len(json.dumps(call, ensure_ascii=False, separators=(",", ":")).encode()) for call in calls)


def delay(lead):
    return report(lead).at - max(path.stat().st_mtime for path in Path(lead.run, "results").glob("*.md"))


def chain_rows(chains):
    for (length, main), lead in chains.items():
        if main == RELEASED:
            continue
        calls = lead.calls_after_reading + len(lead.summaries)
        before = chains[length, RELEASED].calls_after_reading
        mode, beside = (" in Code Mode", "cannot run") if main == CODER else ("", before)
        measure = f"Model calls{mode}, a chain of {length} that lasts {SECONDS} s"
        yield measure, f"{calls} ({RELEASE}: {beside})", f"at most {CHAIN_CALLS}", calls <= CHAIN_CALLS
    ours, theirs = (
        [delay(lead) for (_, main), lead in chains.items() if (main == RELEASED) == released]
        for released in (False, True)
    )
    figure = f"{min(ours):.1f} to {max(ours):.1f} s ({RELEASE}: {min(theirs):.1f} to {max(theirs):.1f} s)"
    yield "From the last result to the chat, in those chains", figure, "at most 5 s", max(ours) <= 5


def short_rows(pairs):
    for name, (lead, released) in pairs.items():
        make, parts, whole = SHORT_CASES[name]
        ours, theirs = written(lead), written(released)
        figure = f"{ours:,} in {lead.calls_after_reading} calls against {theirs:,} in "
        figure += f"{released.calls_after_reading}: {ours / theirs:.2f}"
        target, met = f"at most {parts}/{whole}", ours * whole <= theirs * parts
        if make is vote:
            target, met = f"{target}, and 5 calls", met and lead.calls_after_reading <= 5
        yield f"Bytes that the main agent writes, {name}", figure, target, met


def rows():
    durations = sorted({min(polling.SHORT, SECONDS), SECONDS})
    agents = [*FIVE, *(f"chain{length}-{main}" for length, main in CHAINS)]
    agents += [agent for seconds in durations for team in polling.teams(seconds) for agent in team]
    with tempfile.TemporaryDirectory() as name:
        folder, mains = Path(name), ["main", CODER, RELEASED]
        with real_gateway(folder, agents, telegram=True, mains=mains) as gateway:
            install_release(gateway, folder / RELEASE)
            answer = worker(lambda brief: "A finding.\n" + "CHOICE: A\n" * (VOTE in brief) + "[DONE]")
            gateway.model.scripts.update(dict.fromkeys(FIVE, answer))
            chains = {chain: start_chain(gateway, *chain) for chain in CHAINS}
            polled = {seconds: polling.start_pair(gateway, seconds) for seconds in durations}
            short = {
                name: [run_short(gateway, main, make(main)) for main in ("main", RELEASED)]
                for name, (make, *_) in SHORT_CASES.items()
            }
            for lead in chains.values():
                report(lead)
            for seconds, pair in polled.items():
                polling.await_pair(*pair, seconds)
            time.sleep(20)  # turns that follow a report count too
            assert not gateway.model.errors and not gateway.jobs()
            return [*chain_rows(chains), *short_rows(short), *polling.rows(polled)]
