"""What the summary adds to a run that a script job carries, on a real gateway through Telegram.

Three agents review a release with results as long as real ones. The runs take turns, so that none slows
another. The chains with one final result, which need no summary, are in gateway.py.
"""

import tempfile
from pathlib import Path

from rigs.gateway import CODER, real_gateway
from rigs.gateway_model import worker
from rigs.main_agent import SUMMED_UP, Lead
from rigs.scenes import plan
from rigs.tools import REPO

REVIEWERS = ["pm", "architect", "qa"]
ROUNDS = 3  # in each mode, after one that lets the gateway warm up


def three_reviews(gateway, main):
    lead = Lead(gateway, plan(*((agent, agent) for agent in REVIEWERS)), chat=gateway.chats.private(main))
    lead.say("让产品经理、架构师、测试各自评审，告诉我能不能发")
    (outcome,) = lead.until(lead.outcomes)
    assert outcome.text.startswith(SUMMED_UP) and outcome.file
    lead.until(lambda: not gateway.jobs(lead.run), what="the job to leave")
    return lead


def before_summary(lead):
    written = [
        path.stat().st_mtime for agent in REVIEWERS for path in Path(lead.run).glob(f"results/{agent}-*")
    ]
    return lead.summaries[0].at - max(written)


def after_summary(lead):
    """A scripted model replies as soon as it is asked."""
    return lead.outcomes()[0].at - lead.summaries[-1].at


def rows():
    review = (REPO / "tests/data/results/architecture-review.md").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as name, real_gateway(Path(name), REVIEWERS, telegram=True) as gateway:
        gateway.model.scripts.update(dict.fromkeys(REVIEWERS, worker(lambda brief: f"{review}\n[DONE]")))
        three_reviews(gateway, "main")
        runs = {main: [three_reviews(gateway, main) for _ in range(ROUNDS)] for main in ("main", CODER)}
        assert not gateway.model.errors
        found = []
        for main, leads in runs.items():
            calls = max(lead.calls_after_reading + len(lead.summaries) for lead in leads)
            mode = " in Code Mode" if main == CODER else ""
            found.append(
                (
                    f"Model calls for three reviews{mode}, with the summary",
                    str(calls),
                    "at most 6",
                    calls <= 6,
                )
            )
        for measure, delay in (
            ("From the last result to the summary's request", before_summary),
            ("From the summary's reply to the chat", after_summary),
        ):
            seconds = [delay(lead) for leads in runs.values() for lead in leads]
            found.append(
                (measure, f"{min(seconds):.1f} to {max(seconds):.1f} s", "at most 3 s", max(seconds) <= 3)
            )
        return found
