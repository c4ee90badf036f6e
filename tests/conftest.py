"""Real-program tests run only with loopback alone, and in CI no test may be skipped."""

import os

import pytest

from rigs.desk import Desk
from rigs.tools import TOOLS, clean_env, loopback_only


def pytest_runtest_setup(item):
    if item.get_closest_marker("real") and not (TOOLS.is_dir() and loopback_only()):
        pytest.skip("needs the real programs and a network namespace: run `python3 tests/run.py`")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"


@pytest.fixture
def env(tmp_path):
    return clean_env(tmp_path / "home")


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    yield desk
    desk.open()  # lets any worker that still waits at the gate end
