"""The default team: the real Claude Code in real tmux, with a scripted model."""

import json
import os
import signal

import pytest

from playbooks.project.crew import hand
from playbooks.project.shop import CREW, PLANNING, RELAY, real_shop, role_in
from rigs.clis import add_claude_command
from rigs.tools import until

pytestmark = pytest.mark.real


@pytest.fixture
def shop(tmp_path):
    with real_shop(tmp_path) as shop:
        yield shop


def windows(shop):
    return [name.partition(":")[2] for name in shop.tmux.windows() if name.startswith("baton-")]


def tasks_heard(shop):
    return [one for one in shop.model.heard if one.text.startswith("[baton:") and one.tool_result is None]


def earlier_tasks(heard):
    return [text for text in heard.earlier if text.startswith("[baton:")]


def settles(shop, state):
    return until(
        lambda: (run := shop.manage("status"))["state"] == state and run, 180, f"the run to be {state}"
    )


def kill_driver(shop):
    panes = shop.tmux("list-panes", "-a", "-F", "#{window_name} #{pane_pid}").splitlines()
    [pid] = [line.split()[1] for line in panes if line.startswith("driver-")]
    os.kill(int(pid), signal.SIGKILL)


def test_a_project_goes_from_brief_to_three_reviewed_stories_though_its_driver_is_killed(shop):
    shop.tmux.open("cat", session="mine")
    shop.tmux("set-option", "-g", "base-index", "1")

    assert shop.flow("plan")["state"] == "done"
    assert shop.turns() == PLANNING
    assert [len(earlier_tasks(one)) for one in tasks_heard(shop)] == [0, 0, 0, 1]  # only po goes on
    assert shop.tmux.windows() == ["mine:main"]

    shop.script({"dev *develop-story 1.1": [{"gate": "gate"}]})
    with shop.driver("develop"):  # killed while dev works, so that the handoff comes with nobody watching
        shop.reaches("dev *develop-story 1.1")
        assert windows(shop) == ["architect", "sm", "dev", "qa"]
    assert shop.manage("status")["holder"]["role"] == "dev"
    shop.open()
    until((shop.project / "src/1.1.txt").exists)

    first = shop.flow("develop", "--detach")
    for turn in ("architect *review 1.2", "dev *apply-qa-fixes 1.2"):  # killed just as a handoff lands
        shop.reaches(turn)
        kill_driver(shop)
        assert shop.manage("resume")["run"] == first["run"]
    run = settles(shop, "done")

    assert shop.turns() == PLANNING + RELAY
    assert [f"{one['to']} {one['command']}" for one in run["handoffs"]] == RELAY[1:]
    assert {task["attempt"] for task in run["tasks"]} == {1}
    assert [(one["id"], one["passed"]) for one in run["stories"]] == [
        ("1.1", True),
        ("1.2", True),
        ("1.3", True),
    ]
    assert run["warnings"] == []
    assert not any(map(earlier_tasks, tasks_heard(shop)[len(PLANNING) :]))
    until(lambda: windows(shop) == ["architect", "sm", "dev", "qa"], what="the driver's window to close")
    shop.manage("stop")
    assert shop.tmux.windows() == ["mine:main"]


def test_the_sender_is_reloaded_and_stop_ends_a_turn_that_resume_takes_up(shop):
    shop.script({"architect *review 1.1": [{"gate": "gate"}, {"say": "Enough.\n[DONE]"}]})
    shop.flow("develop", "--detach")
    shop.reaches("architect *review 1.1")
    until(lambda: role_in(shop.model.prompts).count("sm") == 2, what="sm to be reloaded")
    assert not earlier_tasks([one for one in shop.model.heard if role_in([one.text]) == ["sm"]][-1])

    assert shop.manage("stop")["state"] == "cancelled"
    assert windows(shop) == []

    shop.manage("resume")
    run = settles(shop, "done")
    assert shop.turns() == ["sm *draft", "architect *review 1.1", "architect *review 1.1"]
    assert "1.1" in run["warnings"][0]


def test_a_stuck_role_is_cleared_and_given_its_task_again(shop):
    shop.script({"sm *draft": [{"gate": "gate"}, {"say": "[DONE]"}]})
    run = shop.flow("develop", "--detach")
    shop.reaches("sm *draft")
    shop.json("retry", run["run"], "1-sm", "--force")
    settles(shop, "done")
    assert [earlier_tasks(one) for one in tasks_heard(shop)] == [[], []]


def test_a_tracked_fix_runs_in_one_window(shop):
    run = shop.flow("bugfix", "库存出现负数 $(id)", "--lang", "en")
    assert run["state"] == "done"
    expected = ["dev *develop-story 0.1", "qa *review 0.1", "qa *finalize-commit 0.1"]
    assert shop.turns() == ['sm *draft-bugfix "库存出现负数 $(id)"', *expected]
    assert windows(shop) == []


def test_a_role_whose_window_has_gone_is_activated_again(shop):
    shop.script({"po *shard": [{"gate": "gate"}]})
    shop.flow("plan", "--detach")
    shop.reaches("po *shard")
    shop.manage("stop")
    assert shop.flow("plan")["state"] == "done"
    assert shop.turns() == [*PLANNING, "po *shard"]


def test_orchestrix_roles_are_activated_with_its_command(shop):
    assert "npx orchestrix install" in shop.flow("develop", "--orchestrix")["error"]
    add_claude_command(shop.env["HOME"])
    shop.script(
        {"architect *review 1.1": [{"say": "🎯 HANDOFF TO sm: *draft"}], "sm *draft": [{}, {"say": "[DONE]"}]}
    )
    assert shop.flow("develop", "--orchestrix")["state"] == "done"
    assert shop.turns() == ["sm *draft", "architect *review 1.1", "sm *draft"]
    assert "Become the agent named qa" in "\n".join(shop.model.prompts)
    assert "Scrum master" not in json.dumps([one.body for one in shop.model.heard])


@pytest.mark.parametrize("cli", ["codex", "gemini"])
def test_another_cli_can_relay(shop, cli):
    if cli == "codex":  # a user's Codex has run before; four first runs at once race to make its database
        shop.tmux.shows(shop.tmux.open("codex", "--no-daemon", session="mine", cwd=shop.project), "Ask Codex")
    shop.script(
        {"sm *draft": [hand("qa", "*status"), {"say": "[DONE]"}], "qa *status": [hand("sm", "*draft")]}
    )
    assert shop.flow("develop", "--cli", cli, "--permissions", "edits")["state"] == "done"
    assert shop.turns() == ["sm *draft", "qa *status", "sm *draft"]
    assert {one.cli for one in shop.model.heard} == {cli}


def test_extra_windows_come_and_go(shop):
    added = shop.flow("add-window", "ux-expert", "Sketch the basket.")
    assert (added["window"], added["sent"]) == ("extra-ux-expert", True)
    until(lambda: "Sketch the basket." in shop.model.prompts)
    assert role_in(shop.model.heard[-1].earlier) == ["ux-expert"]
    assert shop.flow("add-window", "UX-expert")["window"] == "extra-ux-expert-2"

    assert "extra-ux-expert" in shop.flow("remove-window", "dev")["error"]
    shop.flow("remove-window", "ux-expert")
    assert windows(shop) == ["extra-ux-expert-2"]


def test_an_untrusted_folder_is_put_to_the_user_once(tmp_path):
    with real_shop(tmp_path, trusted=False) as shop:
        run = shop.flow("develop")
        assert run["state"] == "needs_user"
        assert "trust" in run["questions"][0]["text"]
        assert (windows(shop), shop.model.prompts) == (["sm"], [])


def test_a_detached_driver_waits_through_a_question(shop):
    shop.options += ["--agents", shop.agents({"*": CREW})]
    shop.script({"sm *draft": [{"say": "Which epic first?\n[BLOCKED]"}, hand("qa", "*status")]})
    run = shop.flow("develop", "--detach")
    assert "Which epic" in settles(shop, "needs_user")["questions"][0]["text"]
    assert len(windows(shop)) == 1
    shop.json("retry", run["run"], "--answer", "The first.")
    settles(shop, "done")
    assert shop.turns() == ["sm *draft", "sm *draft", "qa *status"]


def test_a_driver_that_cannot_start_says_why(shop):
    shop.options += ["--agents", shop.agents({"*": CREW})]
    shop.tmux.open("cat")
    shop.tmux("set-environment", "-g", "PYTHONIOENCODING", "no-such-encoding")
    assert "no-such-encoding" in shop.flow("develop", "--detach")["error"]
    assert shop.turns() == []
