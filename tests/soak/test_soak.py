"""A slice of the soak for each way to reach an agent. `tests/run.py --bench soak` runs it at length."""

import pytest

from baton.base import environment
from baton.core.step import watcher
from baton.core.work import secrets
from baton.replies import limits, markers, verdicts
from soak.keyed import KeyedSoak
from soak.soak import SPECS, Soak


def faults(folder, kind, seeds):
    for seed in seeds:
        (folder / str(seed)).mkdir()
        yield from (f"seed {seed}: {fault}" for fault in Soak(folder / str(seed), seed, [kind]).play())


@pytest.mark.heavy
@pytest.mark.parametrize("kind", SPECS)
def test_no_false_done_no_lost_result_and_no_work_twice_at_once(tmp_path, kind):
    assert list(faults(tmp_path, kind, range(3))) == []


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(4))
def test_nor_in_plans_that_follow_their_results(tmp_path, seed):
    assert KeyedSoak(tmp_path, seed, list(SPECS)).play() == []


def gullible(text):
    return markers.Marker(markers.DONE, text, True) if "[DONE]" in text else None


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("expected", "owner", "name", "broken"),
    [
        ("false done", markers, "ending", gullible),
        ("false done", verdicts, "passed", lambda text, answer: "VERDICT: PASS" in text + answer),
        ("blind retry", limits, "obstacle", lambda *_: None),
        ("leak", secrets, "_hidden", lambda text, known: text),
        ("leak", environment, "withheld", list),
        ("lost result", watcher.Watcher, "take_late_result", lambda self, task: None),
        ("twice at once", watcher.Watcher, "stop", lambda self, job: True),
    ],
)
def test_the_soak_notices_a_broken_engine(tmp_path, monkeypatch, expected, owner, name, broken):
    monkeypatch.setattr(owner, name, broken)
    assert any(expected in fault for fault in faults(tmp_path, "acp", range(30)))
