"""What each release stored in mid-flight opens whole, and goes on to its end."""

import re
from pathlib import Path

import pytest

from released import golden, snapshot
from released.plan_stories import PLANS
from released.stories import GOLDEN, IN_TMUX
from released.user import User


@pytest.fixture
def user(tmp_path):
    with User(tmp_path) as user:
        yield user


@pytest.fixture(params=snapshot.RELEASES)
def release(request):
    return request.param


def progress(run):
    return run["state"], [(task["id"], task["state"], task["attempt"]) for task in run["tasks"]]


@pytest.mark.heavy
@pytest.mark.parametrize("name", GOLDEN)
def test_a_stored_run_ends_as_a_fresh_one_does_and_no_work_is_done_twice(release, name, user):
    snapshot.restore(release, name, user)
    before = {path: path.read_bytes() for path in user.run.glob("results/*")}
    GOLDEN[name].finish(user)

    fresh, _ = golden.recorded(name)
    for moment in ("in flight", "end"):
        assert progress(user.seen[moment]["json"]) == progress(fresh["commands"][moment]["json"])
        assert user.seen[moment]["exit"] == fresh["commands"][moment]["exit"]
    assert user.started() == fresh["started"]
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.heavy
@pytest.mark.parametrize("name", PLANS)
def test_a_stored_plan_goes_on_from_its_gate_or_vote_and_keeps_its_files(name, user):
    snapshot.restore("6021714", name, user)
    story = PLANS[name]
    story.finish(user)

    end = user.seen["end"]["json"]
    assert (end["state"], user.started()) == ("done", story.starts)
    listed = {task["id"]: map(Path, task["artifacts"]) for task in end["tasks"]}
    for task, files in story.artifacts.items():
        assert files.items() <= {path.name: path.read_text() for path in listed[task]}.items()


@pytest.mark.real
def test_an_attempt_in_a_pane_is_followed_and_not_sent_again(release, user):
    snapshot.restore(release, "panes", user)
    IN_TMUX["panes"].finish(user)
    assert progress(user.seen["end"]["json"]) == ("done", [("build", "done", 1), ("polish", "done", 1)])
    assert user.started() == ["build-1", "polish-1"]
    assert "The result of build." in (user.run / "results/build-1.md").read_text()


@pytest.mark.real
def test_a_stored_reminder_is_delivered_once(release, user):
    snapshot.restore(release, "reminder", user, later=3600)
    IN_TMUX["reminder"].finish(user)
    assert user.seen["end"]["json"]["failed"] == []
    assert user.tmux.screen("work:dev").count("Noted:") == 1


def test_no_recording_holds_a_path_of_the_machine_that_made_it():
    paths = [*golden.FOLDER.iterdir(), *snapshot.FOLDER.glob("*/*")]
    own = re.compile(r"(?<![\w>])/(?:tmp|home|root|Users|work)/")
    assert paths and not [path.name for path in paths if own.search(path.read_text(encoding="utf-8"))]
