"""Slow work outside the lock, in real processes."""

import subprocess

import pytest

from baton.base.errors import BatonError
from baton.base.files import read_text
from baton.core.control import answers
from baton.core.step import slow
from rigs.puppet import Stage
from rigs.tools import until


def test_a_result_is_worked_out_once(tmp_path):
    run, note = Stage(tmp_path, "a").run, tmp_path / "note"
    note.write_text("first")
    assert until(lambda: slow.call(run, "read", read_text, str(note), "note")).value == "first"
    note.write_text("second")
    assert slow.call(run, "read", read_text, str(note), "note").value == "first"


def test_its_error_reaches_the_caller(tmp_path):
    run = Stage(tmp_path, "a").run
    with pytest.raises(BatonError, match="cannot read the note"):
        until(lambda: slow.call(run, "read", read_text, "/missing", "note"))


def test_it_is_stopped_at_its_time_limit_and_by_cancel(tmp_path):
    stage = Stage(tmp_path, "a")
    for key in ("limited", "endless"):
        assert slow.call(stage.run, key, subprocess.call, ["sleep", "300"], timeout=60) is None
    stage.time += 61
    with pytest.raises(BatonError, match="stopped after 1m00s"):
        until(lambda: slow.call(stage.run, "limited", subprocess.call, [], timeout=60))
    assert len(slow.running(stage.run)) == 1
    answers.cancel(stage.engine)
    assert slow.running(stage.run) == []


def test_work_that_keeps_dying_is_given_up(tmp_path):
    run = Stage(tmp_path, "a").run
    with pytest.raises(BatonError, match="died 3 times"):
        until(lambda: slow.call(run, "bad", subprocess.call, 7))
