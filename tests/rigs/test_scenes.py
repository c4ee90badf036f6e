"""Which cases get a new gateway. No gateway starts here: only its log is written."""

import contextlib
from types import SimpleNamespace

import pytest

from rigs import gateway, scenes

JAM = "lane task error: another OpenClaw process owns state-lifecycle\n"


@contextlib.contextmanager
def unstarted_gateway(folder, *_, **__):
    (folder / "home").mkdir(parents=True)
    (folder / "home/openclaw.log").touch()
    yield gateway.Gateway(folder / "home", SimpleNamespace(url="", scripts={}), {"main": {}})


class Case:
    """What `play_all` reads of a pytest item."""

    def __init__(self, function):
        self.function, self.name = function, function.__name__

    def iter_markers(self, _):
        return []


@pytest.fixture
def play(tmp_path, monkeypatch):
    monkeypatch.setattr(scenes, "real_gateway", unstarted_gateway)
    monkeypatch.setattr(scenes, "AT_ONCE", 1)
    monkeypatch.setattr(gateway, "program", tmp_path.joinpath)
    monkeypatch.setattr(gateway.Gateway, "install", lambda self: self.config.parent.mkdir())
    return lambda *tests: list(scenes.play_all(list(map(Case, tests)), tmp_path).values())


def jam(scene):
    (scene.gateway.home / "openclaw.log").write_text(JAM)
    scene.lead().until(lambda: True)


def test_only_the_cases_that_a_jam_stopped_are_played_again(play):
    played = []

    def races(scene):
        played.append("races")
        assert played.count("races") > 1, "a rare race"

    def jams_once(scene):
        played.append("jams")
        if played.count("jams") == 1:
            jam(scene)

    def comes_after(scene):
        played.append("after")

    with pytest.warns(UserWarning, match="jams_once: OpenClaw has jammed: lane task error"):
        raced, jammed, later = play(races, jams_once, comes_after)
    assert played == ["races", "jams", "jams", "after"]
    assert "a rare race" in str(raced.error) and not jammed.error and not later.error


def test_a_case_that_jams_every_gateway_fails(play):
    with pytest.warns(UserWarning) as warned:
        [scene] = play(jam)
    assert len(warned) == scenes.GATEWAYS
    with pytest.raises(gateway.Jammed):
        scene.verify()
