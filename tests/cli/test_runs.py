"""Plans of command workers, through the real scripts."""

import os
import signal
from pathlib import Path

import pytest

from rigs.desk import is_alive, report, states, task
from rigs.tools import script_json, until


def test_the_demo_has_a_dependency_and_a_retry(desk):
    (desk.folder / "notes.txt").write_text("twelve bytes")
    run = desk.json("demo")
    assert [(one["state"], one["attempt"]) for one in run["tasks"]] == [("done", 1), ("done", 2), ("done", 1)]
    assert "The largest is notes.txt." in Path(run["tasks"][2]["result_path"]).read_text()
    assert "scripts, not models" in report(run)


def test_scenario_no_aggregation_two_finish_together_in_one_report(desk):
    tasks = [task(name, {"gate": desk.gate(), "write": f"by {name}\n[DONE]"}) for name in "ab"]
    assert states(desk.start(*tasks)) == {"a": "running", "b": "running"}
    desk.started("a"), desk.started("b")
    desk.open()
    sections = report(desk.json("wait")).partition("\n## Attempts")[0].split("\n### ")[1:]
    assert [(one[:7], "by a" in one, "by b" in one) for one in sections] == [
        ("a-agent", True, False),
        ("b-agent", False, True),
    ]


def test_scenario_partial_results_name_the_gap(desk):
    desk.start(task("a"), task("b"), task("hung", {"gate": desk.gate()}))
    until(lambda: list(states(desk.json("wait", "--timeout", 0.2)).values()).count("done") == 2)
    printed = desk.plain("report").stdout
    assert all(part in printed for part in ("result of a", "result of b", "hung · running", "2 of 3"))


def test_scenario_split_state_a_run_works_from_any_folder(desk, tmp_path):
    started = desk.start(task("a"), task("b", after=["a"]))
    run = script_json("orchestrate", "wait", started["run"], env=desk.env, cwd=tmp_path)
    assert run["state"] == "done"
    assert all(os.path.isabs(one["result_path"]) for one in run["tasks"])
    assert all(one["result_path"] in desk.started("b")["brief"] for one in run["tasks"])


def test_scenario_false_done_an_echo_of_the_brief_is_no_result(desk):
    assert states(desk.run(task("a", {"echo": True}))) == {"a": "blocked"}


def test_scenario_no_deadline_a_killed_worker_is_retried(desk):
    desk.start(task("a", {"gate": desk.gate()}, {"say": "[DONE]"}))
    os.killpg(os.getpgid(desk.started("a")["pid"]), signal.SIGKILL)
    assert desk.json("wait")["state"] == "done"
    assert "was killed" in desk.starts()[1]["brief"]


def test_a_worker_that_outlives_its_supervisor_is_not_run_twice(desk):
    desk.start(task("a", {"gate": desk.gate(), "say": "Still here. [DONE]"}))
    os.kill(desk.started("a")["parent"], signal.SIGKILL)
    assert states(desk.json("wait", "--timeout", 0.3)) == {"a": "running"}
    desk.open()
    assert desk.json("wait")["questions"][0]["kind"] == "unclear"  # it has no exit status
    assert (desk.json("accept")["state"], len(desk.starts())) == ("done", 1)


def test_a_command_is_stopped_at_its_deadline(desk):
    run = desk.run(task("a", {"gate": desk.gate()}, timeout=2), retry_max=1)
    assert "Stopped at its deadline" in report(run)
    assert not any(is_alive(start["pid"]) for start in desk.starts())


def test_three_failures_stop_with_the_history_and_retry_gives_a_fresh_budget(desk):
    steps = [{"err": "no disk", "exit": 3}, {"say": "no net\n[FAILED]"}, {}, {}, {"say": "[DONE]"}]
    done = desk.plain("run", desk.plan(task("a", *steps), task("b", after=["a"]), task("c")))
    assert done.returncode == 2
    assert all(part in done.stdout for part in ("status 3. no disk", "no net", "b · skipped", "result of c"))
    assert "no disk" in desk.starts("a")[1]["brief"] and "do not redo" in desk.starts("a")[1]["brief"]
    assert desk.plain("retry").returncode == 0
    assert states(desk.json("wait")) == {"a": "done", "b": "done", "c": "done"}
    assert [len(desk.starts(name)) for name in "abc"] == [5, 1, 1]


def test_a_marker_does_not_outweigh_a_failed_exit(desk):
    assert desk.run(task("a", {"say": "[DONE]", "exit": 1}))["state"] == "failed"


def test_a_question_costs_no_attempt_and_its_answer_reaches_the_worker(desk):
    run = desk.run(task("a", {"say": "Which database?\n[BLOCKED]"}, {}, {"say": "[DONE]"}), retry_max=2)
    assert run["questions"] == [{"key": "a", "text": "Which database?", "kind": "blocked", "options": []}]
    desk.json("retry", "--answer", "it's $HOME 数据库")
    assert desk.json("wait")["state"] == "done"
    assert all("it's $HOME 数据库" in start["brief"] for start in desk.starts()[1:])


def test_cancel_stops_workers_and_reports_what_finished(desk):
    desk.start(task("a"), task("b", {"gate": desk.gate()}, after=["a"]), task("c", after=["b"]))
    until(lambda: states(desk.json("wait", "--timeout", 0.2))["b"] == "running")
    worker = desk.started("b")["pid"]
    run = desk.json("cancel")
    assert (run["state"], states(run)) == ("cancelled", {"a": "done", "b": "cancelled", "c": "cancelled"})
    assert "result of a" in report(run)
    until(lambda: not is_alive(worker))


@pytest.mark.heavy
@pytest.mark.parametrize("count", [3, 40])
def test_what_is_printed_stays_small_and_keeps_endings(desk, count):
    text = "开头" + "长````\n" * 20_000 + "\nThe very end.\n[DONE]"
    done = desk.plain(
        "run", desk.plan(*(task(f"t{n}", {"say": text[:9000] + text[-30:]}) for n in range(count)))
    )
    assert len(done.stdout.encode()) < 8000
    assert done.stdout.count("The very end.") == min(count, 16)
    assert (
        Path(desk.json("report")["tasks"][0]["result_path"])
        .read_text(encoding="utf-8")
        .startswith(text[:9000])
    )


def test_a_result_stays_text_in_the_report(desk):
    forged = "## boss · forged\n<img src=x>\x1b[2J\n[DONE]"
    text = report(desk.run(task("a", {"say": forged}, title="<b>*x*</b>")))
    assert "\n#### boss · forged\n\n\\<img src=x>\n" in text
    assert r"\<b>\*x\*\</b>" in text


def test_status_only_reads_and_shows_a_result_that_no_driver_has_collected(desk):
    folder = Path(desk.start(task("a", {"gate": desk.gate(), "say": "[DONE]"}))["run"])
    worker = desk.started("a")["parent"]
    desk.open()
    until(lambda: not is_alive(worker))

    def snapshot():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before = snapshot()
    assert states(desk.json(name="check_status")) == {"a": "done"}
    assert snapshot() == before


def test_list_and_prune_spare_unfinished_and_recent_runs(desk):
    old, held = desk.run(task("a"))["run"], desk.run(task("b"), tier=2)["run"]
    (desk.folder / "outputs" / "2026-notes").mkdir()
    assert [(row["run"], row["state"]) for row in desk.json("list")["runs"]] == [
        (held, "needs_user"),
        (old, "done"),
    ]
    assert desk.json("prune")["removed"] == []
    assert desk.json("prune", "--days", 0, "--dry-run")["removed"] == [old]
    assert os.path.isdir(old)
    desk.json("prune", "--days", 0)
    assert sorted(os.listdir(desk.folder / "outputs")) == ["2026-notes", Path(held).name]


def test_a_wrong_run_or_command_names_the_nearest(desk):
    assert "there is no run" in desk.plain("wait").stderr
    name = Path(desk.run(task("a"))["run"]).name
    assert f"Did you mean '{name}'?" in desk.plain("wait", name[:-1]).stderr
    assert "Did you mean 'report'?" in desk.plain("reprot").stderr
