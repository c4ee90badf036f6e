"""Stalls, crashes, rate limits, quiet hours and check-ins, on a clock that the test turns."""

import time

import pytest

from baton.base.errors import BatonError
from baton.playbooks.team.model import parse_quiet_hours
from rigs.desk import is_alive

pytestmark = pytest.mark.heavy


def test_a_stalled_engineer_is_nudged_and_then_replaced_by_one_that_gets_the_history(night):
    night.up(night.project("api: API {draft commit hang; hang; write}"))
    first = night.hung("shop.api")
    night.wait(25)
    assert is_alive(first)
    night.wait(15)
    night.hung("shop.api", 2)
    assert not is_alive(first) and "stalled, or ended without a result" in night.brief("shop.api", 2)
    night.wait(40)
    night.finish()

    assert night.history("shop.api") == [("eng-1", "failed"), ("eng-1", "failed"), ("eng-2", "done")]
    takeover = night.brief("shop.api", 3)
    assert "over from eng-1" in takeover and "Build api" in takeover and "No sign of progress" in takeover
    assert night.files("shop.api") == {"draft-1.txt", "api.txt"}
    assert "was nudged" in night.report() and "eng-2 took over" in night.report()


def test_an_ending_that_stays_unclear_is_for_the_user_and_what_they_accept_is_still_tested(night):
    run = night.up(night.project("api: API {write mumble}", test="true"))
    night.reach("shop.api", "blocked")
    assert (
        run.questions()[0].kind == "unclear" and night.member("pm-shop", "answer", "api", "accept").returncode
    )

    night.team("answer", "api", "accept")
    assert night.finish()["projects"][0]["integration_tests"] == "passed" and night.merged() == {"api.txt"}


def test_a_slow_engineer_and_a_sleeping_machine_are_no_stall(night):
    run = night.up(night.project("api: API {hang write}"))
    night.hung("shop.api")
    for turn in range(4):
        (run.folder / f".worktrees/shop.api/part-{turn}.txt").touch()
        night.wait(20)
    night.engine.watcher.sleep_watch.last_look = run.now()  # as in a driver that never stops
    night.ahead += 2 * 3600
    night.engine.step()

    assert night.history("shop.api") == [("eng-1", "")]


def test_a_rate_limit_is_waited_out_and_costs_no_attempt(night):
    run = night.up(night.project("api: API {limit; limit; limit; crash; write}"))
    for number, pause in ((1, 60), (2, 120), (3, 240)):
        night.drive(lambda n=number: [outcome for _, outcome in night.history("shop.api")] == ["limited"] * n)
        task = run.tasks["shop.api"]
        assert (task.state, task.failures) == ("waiting", 0)
        assert task.not_before - run.attempts(task.id)[-1].ended == pytest.approx(pause, abs=20)
        night.ahead += pause

    assert night.finish()["state"] == "done" and run.tasks["shop.api"].failures == 1
    assert "met a rate limit" in night.report() and "broke off" in night.report()


def test_quiet_hours_hold_new_work_and_let_running_work_finish(night):
    hour = time.localtime().tm_hour
    spec = night.project("a: A {hang write}", "b: B {write}")
    run = night.up(spec, "--quiet-hours", f"{(hour + 2) % 24}:00-{(hour + 5) % 24}:00")
    night.hung("shop.a")
    night.ahead += 2 * 3600
    (night.home / "gate").touch()
    night.reach("shop.a", "done")
    night.wait(30)

    assert (run.tasks["shop.b"].attempt, run.open_attempts()) == (0, [])
    night.ahead += 3 * 3600
    assert night.finish()["state"] == "done"


@pytest.mark.parametrize(
    ("text", "minutes"), [("23:30-07:00", [1410, 420]), ("0-8", [0, 480]), ("22：00～24：00", [1320, 0])]
)
def test_quiet_hours_as_people_write_them(text, minutes):
    assert parse_quiet_hours(text) == minutes


@pytest.mark.parametrize("text", ["night", "25:00-03:00", "8-8", "0-24", "1:75-3"])
def test_bad_quiet_hours_are_refused(text):
    with pytest.raises(BatonError, match="23:00-07:00"):
        parse_quiet_hours(text)


def test_check_ins_come_on_time_and_only_with_news(night):
    specs = (
        night.project("a: A {hang write}", "b: B {hang write}"),
        night.project("c: C {hang write}", name="blog"),
    )
    run = night.up(*specs, "--stall", 6000)
    night.hung("shop.a")
    night.hung("blog.c")
    night.reach("orchestrator.plan", "done")

    def check_ins():
        return [task.agent for task in run.tasks.values() if task.data.get("kind") == "check-in"]

    night.wait(60)
    assert check_ins() == []
    (night.home / "shop.a.gate").touch()
    night.hung("shop.b")
    assert check_ins() == []
    night.wait(30)
    night.reach("pm-shop.check-in-1", "done")
    assert "shop.a (eng-" in night.brief("pm-shop.check-in-1")
    night.wait(30)
    night.reach("orchestrator.check-in-1", "done")
    night.wait(125)
    assert check_ins() == ["pm-shop", "orchestrator"]
