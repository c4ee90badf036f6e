import json
import os
from unittest import mock

import pytest

from baton.core.step import slow
from baton.git import jobs
from baton.keys.repo import RepoKey, hand_in
from playbooks.team.night import Night
from rigs.terminals import terminals


@pytest.fixture
def night_in(tmp_path, monkeypatch):
    """The driver runs in the test's own process, so that process takes on the clean environment."""
    nights, call = [], slow.call

    def call_here(run, key, function, *args, timeout=0):
        """Spares a process for each. A team that a command drives has the real ones."""
        if function.__module__ != jobs.__name__ or nights[0].has_slow_hooks:
            return call(run, key, function, *args, timeout=timeout)
        return slow.Done(function(*json.loads(json.dumps(args))))

    monkeypatch.setattr(slow, "call", call_here)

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
def night(night_in, env, request, monkeypatch):
    """Unless the test is marked real, its specs name no tests and its gates are worked in this process."""
    night, judge = night_in(env), RepoKey.judge
    if request.node.get_closest_marker("real"):
        return night

    def judge_here(key, task, gate, outcome):
        with mock.patch.object(hand_in, "Run", lambda folder: key.run):
            hand_in.hand_in(key.run.folder, task.id)
        return judge(key, task, gate, outcome)

    night.test, gate = "", RepoKey._gate
    monkeypatch.setattr(RepoKey, "_gate", lambda *args: gate(*args)._replace(argv=["true"]))
    monkeypatch.setattr(RepoKey, "judge", judge_here)
    return night


@pytest.fixture
def rig(tmp_path):
    with terminals(tmp_path / "rig") as rig:
        yield rig
