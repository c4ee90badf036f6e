import os

import pytest

from playbooks.team.night import Night
from rigs.terminals import terminals


@pytest.fixture
def night_in(tmp_path, monkeypatch):
    """The driver runs in the test's own process, so that process takes on the clean environment."""
    nights = []

    def begin(env):
        for name in list(os.environ):
            monkeypatch.delenv(name)
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        nights.append(Night(tmp_path, env))
        return nights[0]

    yield begin
    (nights[0].home / "gate").touch()


@pytest.fixture
def night(night_in, env):
    return night_in(env)


@pytest.fixture
def rig(tmp_path):
    with terminals(tmp_path / "rig") as rig:
        yield rig
