"""Seeded runs of tests/soak on every transport at once, until there have been 10,000 attempts."""

import collections
import itertools
import sys
import tempfile
from pathlib import Path

from soak.keyed import KeyedSoak
from soak.soak import SPECS, Soak

ATTEMPTS = 10_000
FAULTS = {
    "false done": "Tasks falsely done",
    "lost result": "Results lost, or work done again",
    "twice at once": "Two attempts of a task at work at once",
    "stuck": "Runs that got stuck",
}


def rows():
    counts, faults = collections.Counter(), collections.Counter()
    for seed in itertools.takewhile(lambda _: counts["attempts"] < ATTEMPTS, itertools.count()):
        with tempfile.TemporaryDirectory() as folder:
            soak = (KeyedSoak if seed % 4 else Soak)(Path(folder), seed, list(SPECS))
            for fault in soak.play():
                print(f"seed {seed}: {fault}", file=sys.stderr)
                faults[fault.partition(":")[0]] += 1
        counts.update(soak.counts, runs=1)
    print(", ".join(f"{name} {count:,}" for name, count in sorted(counts.items())), file=sys.stderr)
    among = f"in {counts['attempts']:,} attempts ({counts['runs']} runs)"
    return [(title, f"{faults[kind]} {among}", "0", not faults[kind]) for kind, title in FAULTS.items()]
