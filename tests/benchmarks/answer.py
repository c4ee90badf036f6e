"""What the summary adds to a run, on a real gateway through Telegram.

Three agents review a release with results as long as real ones, and finish after the main agent's turn has
ended. An owner's run is summed up by a fresh session that the script job starts. For comparison, anyone
else's is summed up in a woken turn. The runs take turns, so that none slows another. The chains with one
final result, which need no summary, are in gateway.py.
"""

import tempfile
from pathlib import Path

from rigs.gateway import CODER, real_gateway
from rigs.gateway_model import worker
from rigs.main_agent import SUMMED_UP, Lead
from rigs.scenes import Hold, plan
from rigs.tools import REPO

REVIEWERS = ["pm", "architect", "qa"]
ROUNDS = 2  # of each kind, after one that lets the gateway warm up


def three_reviews(gateway, main, owner=True):
    review, hold = (REPO / "tests/data/results/architecture-review.md").read_text(encoding="utf-8"), Hold()
    gateway.model.scripts.update(dict.fromkeys(REVIEWERS, worker(hold.then(f"{review}\n[DONE]"))))
    fields = plan(*((agent, agent) for agent in REVIEWERS))
    lead = Lead(gateway, fields, chat=gateway.chats.private(main, owner), hurry=True)
    lead.say("让产品经理、架构师、测试各自评审，告诉我能不能发")
    lead.await_turn()
    hold.release()
    (outcome,) = lead.until(lead.outcomes)
    assert SUMMED_UP in outcome.text and outcome.file
    lead.until(lambda: not gateway.jobs(lead.run), what="the job to leave")
    return lead


def last_result(lead):
    results = (path for agent in REVIEWERS for path in Path(lead.run).glob(f"results/{agent}-*"))
    return max(path.stat().st_mtime for path in results)


def summing_up(lead):
    """The model calls that came after the last result."""
    return [request for request in lead.requests + lead.summaries if request.at > last_result(lead)]


def seconds(spans):
    return f"{min(spans):.1f} to {max(spans):.1f} s"


def call_rows(runs):
    for main, leads in runs.items():
        calls = max(lead.calls_after_reading + len(lead.summaries) for lead in leads)
        mode = " in Code Mode" if main == CODER else ""
        yield f"Model calls for three reviews{mode}, with the summary", str(calls), "at most 6", calls <= 6


def delay_rows(leads):
    """A scripted model replies as soon as it is asked."""
    before = [lead.summaries[0].at - last_result(lead) for lead in leads]
    after = [lead.outcomes()[0].at - lead.summaries[-1].at for lead in leads]
    yield "From the last result to the summary's request", seconds(before), "at most 3 s", max(before) <= 3
    yield "From the summary's reply to the chat", seconds(after), "at most 3 s", max(after) <= 3


def comparison(fresh, woken):
    def size(leads):
        return max(sum(request.size for request in summing_up(lead)) for lead in leads)

    def about(leads):
        calls = max(len(summing_up(lead)) for lead in leads)
        spans = [lead.outcomes()[0].at - last_result(lead) for lead in leads]
        return f"{size(leads) / 1000:,.0f} KB in {calls} call(s), {seconds(spans)}"

    measure = "From the last result to the chat, by a fresh session against a woken turn"
    return measure, f"{about(fresh)} against {about(woken)}", "fewer bytes", size(fresh) < size(woken)


def rows():
    with tempfile.TemporaryDirectory() as name, real_gateway(Path(name), REVIEWERS, telegram=True) as gateway:
        three_reviews(gateway, "main")
        runs = {main: [three_reviews(gateway, main) for _ in range(ROUNDS)] for main in ("main", CODER)}
        woken = [three_reviews(gateway, "main", owner=False) for _ in range(ROUNDS)]
        assert not gateway.model.errors
        return [*call_rows(runs), *delay_rows(runs["main"] + runs[CODER]), comparison(runs["main"], woken)]
