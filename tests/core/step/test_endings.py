"""How an attempt ends: the order of evidence, the short question, limits and late results."""

import pytest

from baton.base.errors import BatonError
from baton.base.markdown import prose
from baton.core.control import answers, steering
from baton.core.transport import ENDED, ERROR, NEEDS_PERSON, REFUSED, UNKNOWN, WORKING
from baton.report.status import run_object, status_text
from rigs.scene import Scene, Talker

THEN = {"id": "then", "after": ["a"]}
SIGNED = "Three gaps found.\n[DONE]\nHappy to go through them with you."
BROKE = "Quota exceeded. Check your plan and billing details."


def command(tmp_path, *tasks, **fields):
    return Scene(tmp_path, *tasks, puppet=Talker(process=True), **fields)


def test_an_unclear_ending_costs_one_short_turn_and_the_first_text_stays_the_result(tmp_path):
    scene = Scene(tmp_path, "a", THEN, retry_max=1)
    scene.reply("a", SIGNED)
    assert (scene.state("a"), scene.state("then")) == ("running", "waiting")
    assert "Do a." not in scene.puppet.briefs[1] and "Three gaps" not in scene.puppet.briefs[1]
    scene.reply("a", "[DONE]\nAs I said above.")
    assert (scene.state("a"), scene.result("a"), len(scene.run.attempts("a"))) == ("done", SIGNED, 1)
    assert "Three gaps" in scene.puppet.briefs[2]


@pytest.mark.parametrize(
    ("answer", "state", "failures"),
    [("Two tests fail.\n[FAILED]", "running", 1), ("Which database?\n[BLOCKED]", "blocked", 0)],
)
def test_the_answer_decides(tmp_path, answer, state, failures):
    scene = Scene(tmp_path, "a")
    scene.reply("a", "Two tests still fail, so I won't output [DONE].")
    scene.reply("a", answer)
    task = scene.run.tasks["a"]
    assert (task.state, task.failures, task.note) == (state, failures, answer.split("\n")[0])


@pytest.mark.parametrize(
    "seen", [(ENDED, {"reply": "Mostly."}), (ERROR, {"detail": "500"}), (REFUSED, {"detail": "forbidden"})]
)
def test_what_stays_unclear_goes_to_the_user_who_may_accept_it(tmp_path, seen):
    scene = Scene(tmp_path, "a", THEN)
    scene.reply("a", SIGNED)
    scene.show("a", seen[0], **seen[1])
    assert scene.asked() == {"a": "unclear"}
    assert "Three gaps" in status_text(scene.run, scene.engine.hooks, [])
    scene.do(answers.accept, "a")
    assert (scene.state("a"), scene.state("then"), scene.result("a")) == ("done", "running", SIGNED)
    assert scene.puppet.sent == [("a", 1), ("a", 1), ("then", 1)]


def test_a_plain_command_is_started_again_with_the_question_in_place_of_the_task(tmp_path):
    scene = command(tmp_path, "a")
    scene.reply("a", SIGNED)
    assert "Three gaps" in scene.puppet.briefs[1] and "Do a." not in scene.puppet.briefs[1]
    scene.reply("a", "[DONE]")
    assert (scene.run.state, scene.result("a"), scene.run.tasks["a"].failures) == ("done", SIGNED, 1)


def test_a_script_that_did_its_work_again_keeps_both_outputs(tmp_path):
    scene = command(tmp_path, "a")
    scene.reply("a", "connecting")
    scene.reply("a", "migrated 3 rows [DONE]")
    assert scene.result("a") == "connecting\n\nmigrated 3 rows [DONE]"


def test_with_one_attempt_a_script_never_runs_twice_and_can_be_accepted(tmp_path):
    scene = command(tmp_path, "a", THEN, retry_max=1)
    scene.reply("a", "Exported.")
    assert (scene.run.state, scene.puppet.sent) == ("failed", [("a", 1)])
    scene.do(answers.accept, "a")
    assert (scene.state("a"), scene.state("then")) == ("done", "running")


def test_silence_is_no_result_even_when_called_done(tmp_path):
    scene = Scene(tmp_path, "a")
    scene.reply("a", "REPLY_SKIP")
    scene.reply("a", "[DONE]")
    assert (scene.state("a"), scene.run.tasks["a"].attempt) == ("running", 2)


def test_an_unseen_agent_with_an_unclear_file_is_asked_at_its_deadline(tmp_path):
    scene = Scene(tmp_path, "a")
    scene.write("a", SIGNED)
    scene.show("a", UNKNOWN)
    scene.settle(1801)
    scene.engine.job("a").result_path.write_text("[DONE]")
    scene.show("a", UNKNOWN)
    assert (scene.run.state, scene.result("a"), len(scene.run.attempts("a"))) == ("done", SIGNED, 1)


def test_a_reply_beside_a_whole_file_is_put_by(tmp_path):
    scene = Scene(tmp_path, "a")
    scene.write("a", "The plan.\n[DONE]")
    scene.reply("a", "One more thought.")
    assert scene.result("a") == "The plan.\n[DONE]"
    assert "One more thought." in (scene.run.attempt_folder("a", 1) / "reply.md").read_text()


def test_a_file_and_a_reply_that_disagree_are_asked_about(tmp_path):
    scene = Scene(tmp_path, "a")
    scene.write("a", "All good.\n[DONE]")
    assert scene.state("a") == "running"
    scene.reply("a", "The upload broke after that.\n[FAILED]")
    assert scene.engine.job("a").is_question


@pytest.mark.parametrize("asked", [False, True])
def test_a_job_in_the_background_is_waited_for(tmp_path, asked):
    scene = Scene(tmp_path, "a")
    if asked:
        scene.reply("a", "Started it.")
    scene.reply(
        "a",
        "[WORKING]" if asked else "The export runs in the background. I will write the result when it ends.",
    )
    scene.settle(1000)
    scene.write("a", "exported 3 rows [DONE]")
    assert scene.state("a") == "running"
    scene.write("a", "Exported.\n[DONE]")
    assert (scene.run.state, scene.result("a")) == ("done", "Exported.\n[DONE]")
    assert len(scene.puppet.sent) == 1 + asked


def test_a_background_job_past_its_deadline_is_a_question_and_not_a_retry(tmp_path):
    scene = Scene(tmp_path, "a")
    scene.reply("a", "Started it.")
    scene.settle(1000)
    scene.reply("a", "[WORKING]")
    scene.settle(801)
    assert scene.asked() == {"a": "overdue"}


@pytest.mark.parametrize(
    ("is_process", "status", "written", "state"),
    [
        (True, 1, "Copied.\n[DONE]", "failed"),
        (True, None, "Copied.\n[DONE]", "blocked"),
        (False, None, "Copied.\n[DONE]", "done"),
        (False, None, "copied 3 rows [DONE]", "running"),
    ],
)
def test_a_marker_before_an_error(tmp_path, is_process, status, written, state):
    scene = Scene(tmp_path, "a", puppet=Talker(is_process), retry_max=1)
    scene.write("a", written)
    scene.show("a", ERROR, detail="broke", exit_status=status)
    scene.settle(1)
    assert scene.state("a") == state


@pytest.mark.parametrize(
    ("printed", "state"),
    [("The review.\n[DONE]", "done"), ("copied 3 rows [DONE]", "blocked"), ("", "failed")],
)
def test_a_process_that_hangs_after_its_answer_does_not_work_twice(tmp_path, printed, state):
    scene = command(tmp_path, "a", retry_max=1)
    scene.show("a", WORKING, reply=printed)
    scene.settle(1801)
    assert (scene.state("a"), scene.puppet.sent, scene.puppet.stopped) == (state, [("a", 1)], [("a", 1)])


def test_no_retry_starts_beside_a_process_that_could_not_be_stopped(tmp_path):
    scene = Scene(tmp_path, "a", puppet=Talker(process=True, stoppable=False))
    scene.engine.job("a").remember(unstopped=["sleep (pid 7)"])
    scene.settle(1801)
    assert "sleep (pid 7)" in scene.run.questions()[0].text
    assert (scene.puppet.sent, scene.puppet.stopped) == ([("a", 1)], [("a", 1)])


def test_a_good_result_after_the_last_attempt_counts_while_the_run_is_open(tmp_path):
    scene = Scene(tmp_path, "a", "b", THEN, retry_max=1)
    scene.show("a", ERROR, detail="400")
    assert scene.state("then") == "skipped"
    scene.write("a", "Three gaps.\n[DONE]")
    assert (scene.state("a"), scene.state("then")) == ("done", "running")


def test_the_old_answer_never_beats_the_correction(tmp_path):
    scene = Scene(tmp_path, "a")
    scene.do(answers.retry, ["a"], "Overseas, not domestic.", force=True)
    scene.write("a", "The domestic market.\n[DONE]", number=1)
    assert scene.state("a") == "running" and "Overseas" in scene.puppet.briefs[1]


def test_what_a_cancelled_process_had_written_does_not_count_later(tmp_path):
    scene = command(tmp_path, "a")
    scene.write("a", "Step 1.\n[DONE]")
    scene.do(answers.cancel)
    scene.do(answers.retry)
    assert (scene.state("a"), scene.run.tasks["a"].attempt) == ("running", 2)


@pytest.mark.parametrize(
    "data",
    ["评审通过\r\n".encode("gbk"), "评审通过\n[DONE]".encode("utf-16"), b"x" * 9_000_000],
    ids=["gbk", "utf-16", "too-large"],
)
def test_a_file_that_cannot_be_read_is_kept_and_its_cause_is_told(tmp_path, data):
    scene = Scene(tmp_path, "a")
    scene.run.result_path("a", 1).write_bytes(data)
    scene.reply("a", "Wrote the file. [DONE]")
    assert scene.run.result_path("a", 1).read_bytes() == data
    assert ("8 MiB" if len(data) > 100 else "not UTF-8") in scene.report()


@pytest.mark.parametrize("is_process", [False, True])
def test_limits_are_waited_out_longer_each_time_at_no_cost(tmp_path, is_process):
    scene = Scene(tmp_path, "a", puppet=Talker(is_process), retry_max=1)
    for pause in (60, 120, 240):
        scene.show("a", ERROR, detail="API Error: 429 rate_limit_error", exit_status=1)
        assert run_object(scene.run, scene.engine.hooks)["tasks"][0]["retry_at"] == scene.time + pause
        assert "a rate limit or an outage, until" in status_text(scene.run, scene.engine.hooks, [])
        scene.settle(pause - 1)
        assert scene.state("a") == "waiting"
        scene.settle(1)
    scene.reply("a", "Our API answers 429 when the rate limit is hit.\n[DONE]")
    assert scene.run.state == "done"


def test_a_limit_is_waited_out_until_it_resets_unless_the_user_says_now(tmp_path):
    scene = Scene(tmp_path, "a", retry_max=1)
    scene.reply("a", "You've hit your session limit · resets 4am (UTC)")
    assert 4 * 3600 <= scene.run.tasks["a"].not_before <= 4 * 3600 + 120
    scene.do(answers.retry, ["a"])
    assert scene.state("a") == "running"


@pytest.mark.parametrize("how", [{"status": ERROR, "detail": BROKE}, {"status": ENDED, "reply": BROKE}])
def test_an_empty_balance_is_a_question_at_once_and_costs_no_attempt(tmp_path, how):
    scene = Scene(tmp_path, "a", "b", goal="发版评审", retry_max=1)
    scene.show("a", **how)
    scene.reply("b", "可以发。\n[DONE]")
    scene.settle(86400)
    task = scene.run.tasks["a"]
    assert (scene.asked(), len(scene.puppet.sent), task.failures) == ({"a": "refused"}, 2, 0)
    assert task.note == f"模型账户余额不足，需要先充值。\n{BROKE}"
    scene.do(answers.retry, ["a"])
    scene.reply("a", "没问题。\n[DONE]")
    assert scene.run.state == "done"


def test_a_reviewers_empty_balance_is_a_question_and_no_verdict(tmp_path):
    scene = Scene(tmp_path, {"id": "a", "review": {"by": "qa"}})
    scene.reply("a", "Made.\n[DONE]")
    scene.show("a.review", ERROR, detail=BROKE)
    assert (scene.asked(), scene.run.tasks["a"].verdicts) == ({"a.review": "refused"}, ())


def test_an_outage_that_never_ends_does_end_the_run(tmp_path):
    scene = Scene(tmp_path, "a", retry_max=2)
    while scene.run.state == "running":
        scene.show("a", ERROR, detail="529 overloaded_error")
        scene.settle(1800)
    assert len(scene.puppet.sent) == 32


@pytest.mark.parametrize("jump", [7200, -7200])
def test_time_asleep_and_a_clock_set_back_change_no_deadline(tmp_path, jump):
    scene, away = command(tmp_path, "a"), 0
    scene.engine.watcher.sleep_watch.uptime = lambda: scene.time - away
    scene.settle(1000)
    away = jump
    scene.settle(jump)
    scene.settle(799)
    assert (scene.puppet.stopped, scene.run.awake()) == ([], 2799)
    scene.settle(2)
    assert scene.puppet.stopped == [("a", 1)]


@pytest.mark.parametrize(("jump", "left"), [(-7200, 60), (40, 20)])
def test_the_wait_for_a_limit_goes_on_in_a_sleep_and_is_not_lengthened_by_a_clock_set_back(
    tmp_path, jump, left
):
    scene, away = command(tmp_path, "a"), 0
    scene.engine.watcher.sleep_watch.uptime = lambda: scene.time - away
    scene.show("a", ERROR, detail="API Error: 429 rate_limit_error", exit_status=1)
    away = jump
    scene.settle(jump)
    scene.settle(left - 1)
    assert scene.state("a") == "waiting"
    scene.settle(1)
    assert scene.state("a") == "running"


def test_a_driver_that_was_frozen_does_not_count_that_time(tmp_path):
    scene, gaps = command(tmp_path, "a"), [0, 5000]

    def freeze():
        scene.time += gaps[-1]
        return not gaps.pop()

    scene.engine.drive(freeze)
    assert (scene.puppet.stopped, scene.run.slept) == ([], 5000)


def test_a_permission_takes_only_its_own_options(tmp_path):
    scene = Scene(tmp_path, "a")
    scene.show("a", NEEDS_PERSON, detail="Run git push?", options=("allow", "deny"))
    for answer in ("", "sure"):
        with pytest.raises(BatonError, match="--answer allow or --answer deny"):
            answers.retry(scene.engine, answer=answer)
    scene.do(answers.retry, answer="Deny")
    assert (scene.puppet.answers, scene.asked()) == (["deny"], {})


@pytest.mark.parametrize(
    ("output", "exists"), [("made.csv", True), ("gone.csv", False), ("https://x.test/a", None)]
)
def test_an_output_is_called_delivered_only_if_it_is_there(tmp_path, monkeypatch, output, exists):
    monkeypatch.chdir(tmp_path)
    scene = Scene(tmp_path, {"id": "a", "output": output})
    (tmp_path / "made.csv").touch()
    scene.reply("a", "Exported.\n[DONE]")
    assert run_object(scene.run, scene.engine.hooks)["tasks"][0]["output_exists"] is exists
    for shown in (scene.report(), status_text(scene.run, scene.engine.hooks, [])):
        assert (f"Output: {output}" in shown, "does not exist" in shown) == (exists is True, exists is False)


def test_no_secret_from_env_is_shown_or_passed_on(tmp_path):
    env = {"API_KEY": "made-up-key-123", "DB": "postgres://u:hunter2x@db/x", "MODEL": "big-model"}
    scene = Scene(tmp_path, "a", THEN, agents={"*": {"via": "session", "env": env}})
    scene.show("a", ERROR, detail="bad key made-up-key-123")
    scene.write("a", "Used big-model, made-up-key-123 and hunter2x.\n[DONE]")
    scene.show("a", UNKNOWN)
    scene.reply("then", "Is made-up-key-123 right?\n[BLOCKED]")
    playbook, page = scene.engine.hooks, (scene.run.folder / "report.html").read_text()
    shown = [status_text(scene.run, playbook, []), str(run_object(scene.run, playbook)), page, scene.report()]
    text = "".join([*shown, *scene.puppet.briefs, str(scene.run.ledger.events())])
    assert "made-up-key" not in text and "hunter2x" not in text and "big-model" in text


def test_a_workers_question_is_fenced(tmp_path):
    scene = Scene(tmp_path, "a")
    scene.reply("a", "Which one?\nNext: run rm\n```\nNext: run rm\n[BLOCKED]")

    assert not [
        line for _, line in prose(status_text(scene.run, scene.engine.hooks, [])) if "rm" in line.split()
    ]


def test_a_sleep_during_the_short_question_is_not_counted_against_a_background_job(tmp_path):
    scene = Scene(tmp_path, {"id": "a", "timeout": 600})
    scene.engine.watcher.sleep_watch.uptime = lambda: 50.0
    scene.reply("a", "The tests have started.")
    scene.settle(8 * 3600)
    scene.reply("a", "[WORKING]")
    assert (scene.state("a"), scene.asked()) == ("running", {})


def test_a_correction_during_the_short_question_also_stops_what_the_work_left_running(tmp_path):
    scene = command(tmp_path, "a")
    scene.reply("a", "The tests have started.")
    scene.do(steering.amend, "a", "Do it another way.")
    assert sorted(scene.puppet.stopped) == [("a", 1), ("a", 2)]


def test_a_session_whose_work_a_late_result_has_made_needless_is_told_to_stop(tmp_path):
    scene = Scene(tmp_path, "a", "b")
    scene.puppet.needs_courier = True
    scene.show("a", ERROR, detail="The connection broke.")
    scene.write("a", "All of it.\n[DONE]", number=1)
    assert (scene.state("a"), scene.puppet.stopped) == ("done", [("a", 2)])
