"""From a handoff to the next role having its task, with the real Claude Code, timed at the model."""

import random
import statistics
import tempfile
import time
from pathlib import Path

from playbooks.project.shop import RELAY, play, real_shop

RUNS = 3
TARGET = 1.0


def relay_gaps(rng):
    """For each handoff of a three-story relay: the seconds from the model's reply to its next task."""
    asked, answered = [], []

    def timed(heard):
        is_task = heard.text.startswith("[baton:")
        if is_task and heard.tool_result is None:
            asked.append(time.monotonic())
            # Long enough for the driver to reach its slowest polling, and ending at any point of it.
            time.sleep(rng.uniform(2, 3))
        answer = play(heard)
        if is_task and isinstance(answer, str):
            answered.append(time.monotonic())
        return answer

    with tempfile.TemporaryDirectory() as folder, real_shop(Path(folder), timed) as shop:
        with shop.driver("develop") as driver:
            printed, _ = driver.communicate(timeout=600)
        assert shop.turns() == RELAY, (shop.turns(), printed)
    return [task - reply for reply, task in zip(answered, asked[1:])]


def rows():
    rng = random.Random(0)
    gaps = [gap for _ in range(RUNS) for gap in relay_gaps(rng)]
    figures = {"median": statistics.median(gaps), "slowest": max(gaps)}
    return [
        (
            f"Handoff to the next role having its task, {name} of {len(gaps)}",
            f"{gap:.2f} s",
            "1 s",
            gap <= TARGET,
        )
        for name, gap in figures.items()
    ]
