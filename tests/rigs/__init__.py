"""Set-ups that tests and benchmarks share."""

import sys
from pathlib import Path

# Benchmarks run without pytest, which is what puts the skill's package on the path for tests.
sys.path.append(str(Path(__file__).resolve().parents[2] / "scripts"))
