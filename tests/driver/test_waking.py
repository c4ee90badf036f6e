"""Long runs: the trigger, timed wake-ups, and the driver that OpenClaw must keep."""

import calendar
import os
import shlex
import subprocess
import time

from baton.driver import drive
from baton.driver.chat.state import Chat
from rigs.desk import WORKER, states, task
from rigs.stand_in import OLD, prompt, sends, tools
from rigs.tools import script


def job(run):
    (found,) = (call["args"]["job"] for call in run["calls"] if call["args"].get("action") == "add")
    return found


def at_work(office, *tasks, **options):
    """Start a run whose first tasks have been taken up, and wait until the job is asked for."""
    for one in office.start(*tasks, **options)["tasks"]:
        if one["attempt"]:
            office.gateway.show(one["agent"], "running", prompt(office.brief(one["id"])))
    return office.wait()


def change(office, **settings):
    run = office.open()
    with run.change():
        for key, value in settings.items():
            run.put(key, value)


def test_scenario_cost_ten_idle_minutes_wake_nobody_and_the_end_leaves_no_timer(office):
    added = job(at_work(office, "pm", "dev"))
    assert f"{office.run} --trigger" in added["trigger"]["script"]
    office.finish("dev")
    assert {office.trigger(after=30) for _ in range(20)} == {"QUIET"}
    office.finish("pm")
    orders = office.trigger()
    assert "--woken removed" in orders and '"action":"remove"' in orders
    run = office.wait(woken="removed")
    assert (run["state"], run["calls"]) == ("done", [])
    assert "NO_REPLY" in office.trigger() and '"action":"remove"' in office.trigger()  # had it stayed


def test_a_woken_turn_that_lost_its_flag_is_still_told_how_to_finish(office):
    at_work(office, "pm")
    office.finish("pm")
    told = office.wait()["next"]
    assert "file's path" in told and f"MEDIA:{office.run}" in told


def test_the_trigger_changes_nothing(office):
    at_work(office, "pm", {"agent": "dev", "after": ["pm"]})
    office.gateway.show("pm", "done", prompt(office.brief("pm")), "Good.\n[DONE]")

    def files():
        return {path: path.read_bytes() for path in office.run.rglob("*") if path.is_file()}

    before = files()
    done = script("check_status", office.run, "--trigger", env=office.env)
    assert (done.returncode, done.stdout[:4], files()) == (0, "WAKE", before)


def test_each_new_thing_has_a_first_line_of_its_own_until_it_is_done(office):
    at_work(office, "pm", "architect", {"agent": "dev", "after": ["pm"]})
    office.finish("pm")
    ready = office.trigger()
    assert ready.startswith("WAKE") and office.trigger(after=30) == ready
    office.finish("architect", "Which database?\n[BLOCKED]")
    assert office.trigger().split()[1] != ready.split()[1]
    run = office.wait(woken="kept")
    assert tools(run) == ["sessions_send"] and "ask the user" in run["next"]  # no `wait` delays the question
    assert office.trigger() == "QUIET"
    office.command("retry", "--answer", "SQLite")
    office.finish("architect", "Which database?\n[BLOCKED]", 2)
    assert office.trigger().startswith("WAKE")


def test_a_question_that_no_output_has_shown_ends_a_wait(office):
    at_work(office, "pm", "dev")
    office.finish("pm", "Which market?\n[BLOCKED]")
    office.command("report")  # takes the question in, as a driver would
    run = office.wait(timeout=3600)
    assert [question["text"] for question in run["questions"]] == ["Which market?"]
    assert tools(run) == ["automations"]  # dev's result must still be heard of


def test_the_trigger_holds_an_agent_to_its_deadline(office):
    office.start("pm")
    office.wait()
    office.gateway.show("pm", "running", {**prompt(office.brief("pm")), "timestamp": time.time() * 1000})
    assert office.trigger(after=1700) == "QUIET"
    assert office.trigger(after=200).startswith("WAKE")


def test_a_lost_send_wakes_the_model(office):
    office.start("pm")
    office.wait()
    assert office.trigger(after=90).startswith("WAKE")
    assert sends(office.wait(woken="kept")) and office.trigger(after=90) == "QUIET"


def test_a_task_that_waits_for_room_wakes_the_model_only_when_there_is_some(office):
    at_work(office, "pm", "dev", max_parallel=1)
    assert office.trigger() == "QUIET"
    office.finish("pm")
    assert office.trigger().startswith("WAKE")


def test_a_playbook_is_woken_for_a_wave_and_keeps_its_job(office):
    at_work(office, "pm", "dev")
    change(office, playbook="any")
    office.finish("pm")
    assert office.trigger() == "QUIET"
    assert office.trigger(after=150).startswith("WAKE")
    office.finish("dev")
    assert "--woken kept" in office.trigger() and "remove" not in office.trigger()
    assert [call["args"]["action"] for call in office.wait(woken="kept")["calls"]] == ["remove"]


def test_after_cancel_the_job_wakes_the_model_once_to_be_removed(office):
    at_work(office, "pm")
    assert office.command("cancel")["calls"] == []  # the only id that this turn can see may be another job's
    assert '"action":"remove"' in office.trigger() and f"baton-{office.open().token}]" in office.trigger()


def test_an_old_release_gets_timed_wake_ups_that_back_off(office):
    run, delays = at_work(office, {"agent": "pm", "timeout": 90_000}, release=OLD), []
    assert job(office.wait()) == job(run)  # asking again starts no second chain
    for _ in range(6):
        assert tools(run) == ["cron"] and "trigger" not in job(run)
        delays.append(minutes_to_wake(office, run))
        run = office.wait(after=delays[-1] * 60, woken="removed")
    assert delays == [2, 4, 8, 16, 30, 30]


def test_where_removing_a_job_ends_its_turn_the_report_goes_first(office):
    at_work(office, "pm", release="2026.8.2")
    office.finish("pm")
    assert "--woken kept" in (woke := office.trigger()) and "remove" not in woke
    run = office.wait(woken="kept")
    assert (run["state"], run["calls"]) == ("done", []) and "MEDIA:" in run["next"]
    assert "remove this job" in office.trigger()


def minutes_to_wake(office, run):
    due = calendar.timegm(time.strptime(job(run)["schedule"]["at"], "%Y-%m-%dT%H:%M:%SZ"))
    return round((due - office.open().now()) / 60)


def test_timed_wake_ups_come_soon_again_with_new_work_or_a_new_start(office):
    at_work(office, "pm", {"agent": "dev", "after": ["pm"]}, release=OLD)
    assert minutes_to_wake(office, office.wait(after=120, woken="removed")) == 4
    office.write("pm")
    office.gateway.show("pm", "done", prompt(office.brief("pm"), OLD), "Written.", release=OLD)
    assert sends(office.wait(after=240, woken="removed"))
    office.gateway.show("dev", "running", prompt(office.brief("dev"), OLD), release=OLD)
    assert minutes_to_wake(office, office.wait(woken="removed")) == 2
    assert minutes_to_wake(office, office.wait(after=120, woken="removed")) == 4
    office.command("cancel")
    assert Chat(office.open()).timer == [0, 0.0]


def test_a_model_with_no_scheduler_may_wait_again_but_not_for_ever(office):
    assert "--no-job" in at_work(office, "pm")["next"].partition("instead: exec")[2]
    runs = [office.wait(no_job=True) for _ in range(5)]
    assert [tools(run) for run in runs] == [["exec"]] * 4 + [[]]
    assert "cannot schedule a job" in runs[-1]["next"] and "they can ask" in runs[-1]["next"]


def test_switches_that_turn_waking_off_are_respected(office):
    office.configure(cron={"triggers": {"enabled": False}})
    assert job(at_work(office, "pm"))["schedule"]["kind"] == "at"
    assert office.wait(woken="removed")["calls"] == []
    office.configure(cron={"enabled": False})
    run = office.wait()
    assert run["calls"] == [] and "cron.enabled" in run["next"]


def test_under_exec_only_a_background_driver_starts_commands(office):
    os.environ["OPENCLAW_SHELL"] = office.env["OPENCLAW_SHELL"] = "exec"
    office.env["WORKER_LOG"] = str(office.folder / "starts")
    run = office.start(task("lint"), agents={"*": {"via": "command", "argv": WORKER}})
    drive, wait = (call["args"] for call in run["calls"])
    assert states(run) == {"lint": "waiting"} and "background" not in wait
    assert (drive["background"], drive["timeoutSeconds"]) == (True, 0)
    assert tools(office.wait()) == ["automations"]
    assert office.trigger(after=40).startswith("WAKE")  # the driver never came
    assert office.wait()["calls"][0]["args"] == office.wait(after=40)["calls"][0]["args"] == drive
    assert "no driver would start" in office.wait(after=40)["next"]
    done = subprocess.run(shlex.split(drive["command"]), env=office.env, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")
    assert "--woken removed" in office.trigger()


def test_a_run_that_was_handed_over_wakes_for_questions_and_for_a_lost_driver(office):
    office.start("pm")
    run = office.open()
    with run.driving():
        assert "--trigger" in drive.advance(run, False, detach=True).text and office.trigger() == "QUIET"
        change(office, questions={"gate": "Go on?"})
        assert office.trigger().startswith("WAKE")
        office.wait(woken="kept")
        assert office.trigger() == "QUIET"
    assert office.trigger(after=40).startswith("WAKE")


def test_a_person_at_a_terminal_gets_no_calls(office):
    os.environ["WORKER_LOG"] = str(office.folder / "starts")
    run = office.start(task("lint"), agents={"*": {"via": "command", "argv": WORKER}})
    assert run["calls"] == [] and office.command("wait")["state"] == "done"
