import os

import pytest

from rigs.terminals import terminals


@pytest.fixture
def rig(tmp_path):
    with terminals(tmp_path) as rig:
        yield rig


@pytest.fixture
def inside(rig, monkeypatch):
    """The rig, for a test that calls Baton's functions in its own process."""
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in rig.env.items():
        monkeypatch.setenv(name, value)
    return rig
