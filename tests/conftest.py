"""Which tests run where. Real programs run only with loopback alone, and in CI no test may be skipped."""

import itertools
import os
import signal
from pathlib import Path
from unittest import mock

import pytest

from rigs.desk import Desk
from rigs.scenes import play_all
from rigs.stand_in import Office
from rigs.terminals import terminals
from rigs.tools import TOOLS, clean_env, loopback_only, precompile


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also run the tests that are too long for CI")
    parser.addoption("--lane", choices=("gateway", "rest"), help="only the gateway tests, or only the rest")
    parser.addoption("--share", metavar="DIR", help="share the test files with others given this folder")


def pytest_sessionstart():
    # A shell starts a background job with Ctrl-C ignored, and every program under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    precompile()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.get_closest_marker("gateway"):
            item.add_marker("real")
    config.hook.pytest_deselected(items=[item for item in items if not _is_wanted(item, config.option)])
    items[:] = [item for item in items if _is_wanted(item, config.option)]


def _is_wanted(item, options):
    lane = "gateway" if item.get_closest_marker("gateway") else "rest"
    return options.lane in (None, lane) and (options.long or not item.get_closest_marker("long"))


def pytest_runtestloop(session):
    """With --share, each file is run by whichever process comes to it first."""
    claims = session.config.option.share
    if not claims or session.testsfailed or session.config.option.collectonly:
        return None
    for name, group in itertools.groupby(session.items, lambda item: item.nodeid.partition("::")[0]):
        try:
            Path(claims, name.replace("/", "-")).touch(exist_ok=False)
        except FileExistsError:
            continue
        items = list(group)
        for item, following in zip(items, [*items[1:], None]):
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            if session.shouldfail:
                raise session.Failed(session.shouldfail)
    return True


def pytest_runtest_setup(item):
    if item.get_closest_marker("real") and not (TOOLS.is_dir() and loopback_only()):
        pytest.skip("needs the real programs and a network namespace: run `python3 tests/run.py --all`")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"


@pytest.fixture(scope="session")
def scene(request, tmp_path_factory):
    """Plays all the tests that take a `scene`: see rigs/scenes.py. The hook below gives each its own."""
    items = [item for item in request.session.items if _takes_scene(item)]
    return play_all(items, tmp_path_factory.mktemp("scenes"))


def _takes_scene(item):
    return "scene" in item.fixturenames and item.get_closest_marker("gateway")


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not _takes_scene(pyfuncitem):
        return None
    played = pyfuncitem.funcargs["scene"][pyfuncitem]
    print(played.transcript())
    played.verify()
    return True


@pytest.fixture
def env(tmp_path):
    return clean_env(tmp_path / "home")


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    yield desk
    desk.open()  # lets any worker that still waits at the gate end


@pytest.fixture
def office(tmp_path):
    office = Office(tmp_path)
    with mock.patch.dict(os.environ, office.env, clear=True):
        yield office
    office.gateway.close()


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
